"""A read-only table that asks only for the cells on screen, so that its length costs nothing."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from oculoop_app.widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex
Cell = Callable[[int, int], str]
"""The text at a row and column."""

_ROOT = QModelIndex()
_ROW_POINTS = 26


class _Cells(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.headers: Sequence[str] = ()
        self.meanings: Sequence[str] = ()
        self.count = 0
        self.cell: Cell = lambda row, column: ""
        self.colour: Cell = lambda row, column: ""

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.headers)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.cell(index.row(), index.column())
        if role == Qt.ItemDataRole.ForegroundRole and (colour := self.colour(index.row(), index.column())):
            return QColor(colour)
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self.cell(index.row(), index.column()))
        return None

    def headerData(self, section: int, _: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and section < len(self.headers):
            return self.headers[section]
        if role == Qt.ItemDataRole.ToolTipRole and section < len(self.meanings):
            return tooltip(self.meanings[section])
        return None


class Table(QTableView):
    picked = Signal(int)
    """With the row that has become selected."""

    def __init__(self, headers: Sequence[str] = (), meanings: Sequence[str] = ()) -> None:
        super().__init__()
        self._cells = _Cells(self)
        self._cells.headers, self._cells.meanings = headers, meanings
        self.setModel(self._cells)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setStyleSheet("QTableView::item { padding: 0 5px }")
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_POINTS)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setResizeContentsPrecision(30)
        header.setStretchLastSection(True)

    @property
    def row(self) -> int | None:
        return self.currentIndex().row() if self.currentIndex().isValid() else None

    def show_cells(self, count: int, cell: Cell, headers: Sequence[str] | None = None) -> None:
        self._cells.beginResetModel()
        self._cells.count, self._cells.cell = count, cell
        self._cells.headers = self._cells.headers if headers is None else headers
        self._cells.endResetModel()

    def show_rows(self, rows: Sequence[Sequence[str]], headers: Sequence[str] | None = None) -> None:
        self.show_cells(len(rows), lambda row, column: rows[row][column], headers)
        self.horizontalHeader().resizeSections(QHeaderView.ResizeMode.ResizeToContents)

    def pick(self, row: int) -> None:
        """The nearest row that exists."""
        self.setCurrentIndex(self._cells.index(max(0, min(row, self._cells.count - 1)), 0))

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not selected.isEmpty():
            self.picked.emit(selected.indexes()[0].row())
