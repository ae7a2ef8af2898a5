"""The table of files, with what will happen to each."""

import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal

from oculoop_app import theme
from oculoop_app.views.importing.rows import DUPLICATE, NEW, SKIPPED, Row
from oculoop_app.widgets.table import Table

_FILE, _STATUS, _PATIENT, _EYE, _REMARK = range(5)
_WIDTHS_PX = 300, 90, 130, 50
_COLOURS = {NEW: theme.GOOD, DUPLICATE: theme.MUTED, SKIPPED: theme.WARNING}


class FileTable(Table):
    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__(["File", "Status", "Patient", "Eye", "Details"])
        self.files: Sequence[Row] = []
        self._shared_folder = ""
        self._cells.colour = self._colour
        self.setAccessibleName("Files")
        self.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for column, width in enumerate(_WIDTHS_PX):
            self.setColumnWidth(column, width)
        self.selectionModel().selectionChanged.connect(self.selection_changed)
        self._cells.modelReset.connect(self.selection_changed)

    def show_files(self, files: Sequence[Row], *, with_patients: bool) -> None:
        """The selection survives if the files are the same."""
        before, self.files = self.files, files
        if [file.path for file in files] == [file.path for file in before]:
            self.viewport().update()
        else:
            shared = os.path.commonprefix([file.path.parent.parts for file in files])  # noqa: RUF071
            self._shared_folder = str(Path(*shared)) if shared else ""
            self.show_cells(len(files), self._text)
        for column in (_PATIENT, _EYE):
            self.setColumnHidden(column, not with_patients)

    def selected(self) -> list[Row]:
        spans = self.selectionModel().selection()
        ranges = (spans.at(i) for i in range(spans.count()))
        return [file for span in ranges for file in self.files[span.top() : span.bottom() + 1]]

    def _text(self, row: int, column: int) -> str:
        file = self.files[row]
        name = str(file.path).removeprefix(self._shared_folder).lstrip("/\\")
        patient = file.patient or ("Not known" if file.status == NEW else "")
        return (name, file.status, patient, file.eye, file.remark)[column]

    def _colour(self, row: int, column: int) -> str:
        file = self.files[row]
        if column == _STATUS:
            return _COLOURS[file.status]
        return theme.MUTED if file.status != NEW or (column == _PATIENT and not file.patient) else ""
