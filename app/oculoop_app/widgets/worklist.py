"""The list of scans: the queue first, with filters, and the frames of a file folded into one row."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QHeaderView, QLineEdit

from oculoop.operations.annotating import ScanRow
from oculoop.operations.images import Image
from oculoop_app.widgets.basics import column, label, row
from oculoop_app.widgets.picture import Bytes
from oculoop_app.widgets.scan_list import ROW_HEIGHT, Entry, ScanDelegate
from oculoop_app.widgets.table import Table

_FILTERS: dict[str, Callable[[ScanRow], object]] = {
    "All": lambda scan: True,
    "Not done": lambda scan: not scan.done,
    "Not started": lambda scan: not (scan.done or scan.scribbled or scan.mask_origin),
    "Scribbled": lambda scan: scan.scribbled,
    "Full mask": lambda scan: scan.mask_origin,
    "Done": lambda scan: scan.done,
    "Training": lambda scan: scan.image.split == "train",
    "Validation": lambda scan: scan.image.split == "validation",
    "Test": lambda scan: scan.image.split == "test",
}


class Worklist(QFrame):
    chosen = Signal(str)
    """With the id of the scan that was clicked."""

    def __init__(self, thumbnail: Callable[[str], Bytes]) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.scans: dict[str, ScanRow] = {}
        self.reasons: dict[str, str] = {}
        self.order: list[str] = []
        """The scans that pass the filters, as listed."""
        self._rows: list[str] = []
        self._current = self._unfolded = ""
        self._done = 0
        self.search = QLineEdit(placeholderText="Find a file or patient", clearButtonEnabled=True)
        self.sorting, self.filter = QComboBox(), QComboBox()
        self.sorting.addItems(["Queue", "By name"])
        self.sorting.setToolTip("The queue puts the scans most worth your time first")
        self.filter.addItems(list(_FILTERS))
        self._count = label(role="muted")
        # Unlike a list view, a table never visits the rows that are out of sight.
        self.view = view = Table(["Scans"])
        view.setItemDelegate(ScanDelegate(view.viewport(), self._entry, thumbnail))
        view.setProperty("role", "plain")
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setVerticalScrollMode(Table.ScrollMode.ScrollPerPixel)
        view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        view.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        view.horizontalHeader().hide()
        top = column(self.search, row(self.sorting, self.filter, spacing=6), margin=8, spacing=6)
        self.setLayout(column(top, view, row(self._count, margin=8), spacing=0))
        view.clicked.connect(self._clicked)
        self.search.textChanged.connect(self._arrange)
        self.search.returnPressed.connect(lambda: self.chosen.emit(self.order[0]) if self.order else None)
        for choice in (self.sorting, self.filter):
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            choice.currentIndexChanged.connect(self._arrange)

    def _entry(self, number: int) -> Entry:
        scan = self.scans[self._rows[number]]
        return Entry(scan, self.reasons.get(scan.image.id, ""), self._folds(scan.image))

    def set_scans(self, scans: list[ScanRow]) -> None:
        self.scans = {scan.image.id: scan for scan in scans}
        self._done = sum(scan.done for scan in scans)
        self._arrange()

    def set_queue(self, reasons: dict[str, str]) -> None:
        """In order. The scan on screen goes on top, so that the head of the new queue comes next."""
        self.reasons = ({self._current: ""} if self._current else {}) | reasons
        self._arrange()

    def update_scan(self, scan: ScanRow) -> None:
        """Show its new status. It keeps its place until the list is next arranged."""
        if scan.image.id in self.scans:
            self._done += scan.done - self.scans[scan.image.id].done
            self.scans[scan.image.id] = scan
            self._show_count()
            self.view.viewport().update()

    def set_current(self, image_id: str) -> None:
        self._current = image_id
        if self._file_to_unfold() != self._unfolded:
            self._fold()
        self._select()

    def beside(self, step: int) -> str | None:
        """The scan that many places from the current one."""
        place = self.order.index(self._current) + step if self._current in self.order else 0
        return self.order[place] if 0 <= place < len(self.order) else None

    def next_to_do(self) -> str | None:
        place = self.order.index(self._current) + 1 if self._current in self.order else 0
        return next((i for i in self.order[place:] + self.order[:place] if not self.scans[i].done), None)

    def _queued(self) -> dict[str, str]:
        return self.reasons if self.sorting.currentIndex() == 0 else {}

    def _folds(self, image: Image) -> bool:
        return (
            image.frame_count > 1 and image.content_hash != self._unfolded and image.id not in self._queued()
        )

    def _file_to_unfold(self) -> str:
        scan = self.scans.get(self._current)
        return scan.image.content_hash if scan and scan.image.frame_count > 1 else ""

    def _arrange(self) -> None:
        passes, words = _FILTERS[self.filter.currentText()], self.search.text().strip().casefold()
        ranked = {i: self.scans[i] for i in self._queued() if i in self.scans} | self.scans
        self.order = [
            image_id
            for image_id, scan in ranked.items()
            if passes(scan)
            and (not words or words in f"{scan.image.name} {scan.image.patient_id}".casefold())
        ]
        self._fold()
        self._select()
        self._show_count()

    def _fold(self) -> None:
        self._unfolded = self._file_to_unfold()
        rows: dict[tuple[bool, str], str] = {}
        for image_id in self.order:
            folds = self._folds(image := self.scans[image_id].image)
            rows.setdefault((folds, image.content_hash if folds else image_id), image_id)
        self._rows = list(rows.values())
        self.view.show_cells(len(rows), lambda number, _: self._entry(number).text)

    def _select(self) -> None:
        if self._current in self._rows:
            self.view.pick(self._rows.index(self._current))
            self.view.scrollTo(self.view.currentIndex())

    def _show_count(self) -> None:
        shown = f", {len(self.order):,} listed" if len(self.order) < len(self.scans) else ""
        self._count.setText(f"{self._done:,} of {len(self.scans):,} done{shown}")

    def _clicked(self, index: QModelIndex) -> None:
        self.chosen.emit(self._rows[index.row()])
