"""The table of files, with what will happen to each."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from oculoop_app import theme
from oculoop_app.views.importing.rows import DUPLICATE, NEW, SKIPPED, Row
from oculoop_app.widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

FILE, STATUS, PATIENT, EYE, REMARK = range(5)
_HEADINGS = "File", "Status", "Patient", "Eye", "Details"
_WIDTHS_PX = 300, 90, 130, 50
_COLOURS = {NEW: theme.GOOD, DUPLICATE: theme.MUTED, SKIPPED: theme.WARNING}
_TOP = QModelIndex()


class FileModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.rows: Sequence[Row] = []
        self._shared_folder = ""

    def show_rows(self, rows: Sequence[Row]) -> None:
        """The selection survives if the files are the same."""
        if [row.path for row in rows] == [row.path for row in self.rows]:
            self.rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, REMARK))
            return
        self.beginResetModel()
        self.rows = rows
        shared = os.path.commonprefix([row.path.parent.parts for row in rows])  # noqa: RUF071
        self._shared_folder = str(Path(*shared)) if shared else ""
        self.endResetModel()

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        shown = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _HEADINGS[section] if shown else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, column = self.rows[index.row()], index.column()
        if role == Role.DisplayRole:
            name = str(row.path).removeprefix(self._shared_folder).lstrip("/\\")
            patient = row.patient or ("Not known" if row.status == NEW else "")
            return (name, row.status, patient, row.eye, row.remark)[column]
        if role == Role.ToolTipRole:
            return tooltip(f"{row.path}\n{row.remark}")
        if role == Role.ForegroundRole and column == STATUS:
            return QColor(_COLOURS[row.status])
        if role == Role.ForegroundRole and (row.status != NEW or (column == PATIENT and not row.patient)):
            return QColor(theme.MUTED)
        return None


class FileTable(QTableView):
    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.files = FileModel(self)
        self.setModel(self.files)
        self.setAccessibleName("Files")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setStyleSheet("QTableView::item { padding-left: 5px; }")
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        for column, width in enumerate(_WIDTHS_PX):
            self.setColumnWidth(column, width)
        self.selectionModel().selectionChanged.connect(self.selection_changed)
        self.files.modelReset.connect(self.selection_changed)

    def show_rows(self, rows: Sequence[Row], *, with_patients: bool) -> None:
        self.files.show_rows(rows)
        for column in (PATIENT, EYE):
            self.setColumnHidden(column, not with_patients)

    def selected(self) -> list[Row]:
        spans = self.selectionModel().selection()
        ranges = (spans.at(i) for i in range(spans.count()))
        return [row for span in ranges for row in self.files.rows[span.top() : span.bottom() + 1]]
