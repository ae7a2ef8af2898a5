"""A scan's measures with their intervals. Choosing a row picks out its construction on the scan."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from oculoop.segmentation.biometry.measures import (
    ANGLE_QUANTITIES,
    EYE_QUANTITIES,
    Measure,
    Measurements,
    Part,
)
from oculoop_app.theme import MUTED, TEXT
from oculoop_app.widgets.basics import tooltip

_UNITS = {"mm": ("mm", 3), "mm2": ("mm²", 3), "deg": ("°", 1), "px": ("px", 1), "px2": ("px²", 0)}
_ROWS = (*ANGLE_QUANTITIES, *EYE_QUANTITIES)
_ROW_PX, _HEADER_PX = 19, 22


class MeasureTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__(len(_ROWS), 3)
        self._scaled = True
        self.setAccessibleName("Measures")
        self.setStyleSheet("* { font-size: 11px; } QHeaderView::section { padding: 0; }")
        self.setHorizontalHeaderLabels(["", "Left", "Right"])
        self.horizontalHeader().setFixedHeight(_HEADER_PX)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setMinimumSectionSize(_ROW_PX)
        self.verticalHeader().setDefaultSectionSize(_ROW_PX)
        self.verticalHeader().hide()
        self.setFixedHeight(len(_ROWS) * _ROW_PX + _HEADER_PX + 2)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self._cells = [[QTableWidgetItem() for _ in range(3)] for _ in _ROWS]
        for row, cells in enumerate(self._cells):
            for column, cell in enumerate(cells):
                self.setItem(row, column, cell)
                if column:
                    cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            if _ROWS[row] in EYE_QUANTITIES:
                self.setSpan(row, 1, 1, 2)

    @property
    def chosen(self) -> str | None:
        """The key of the selected measure."""
        return next((_ROWS[cell.row()].key(self._scaled) for cell in self.selectedItems()), None)

    def show_measures(self, measurements: Measurements) -> None:
        self._scaled = "acw_px" not in measurements.parts["eye"]
        for quantity, (title, *cells) in zip(_ROWS, self._cells, strict=True):
            key = quantity.key(self._scaled)
            unit, decimals = _UNITS[key.rpartition("_")[2]]
            title.setText(f"{quantity.title} {unit}")
            title.setToolTip(quantity.meaning)
            parts: tuple[Part, ...] = ("eye",) if quantity in EYE_QUANTITIES else ("left", "right")
            for part, cell in zip(parts, cells, strict=False):
                _show(cell, measurements.parts[part][key], decimals)


def _show(cell: QTableWidgetItem, measure: Measure, decimals: int) -> None:
    text, detail = "–", measure.reason or ""
    if measure.value is not None:
        text = f"{measure.value:.{decimals}f}"
        # A measure between two landmarks is the same in every pass, which does not make it exact.
        if measure.interval and measure.interval[1] - measure.interval[0] >= 10**-decimals:
            low, high = measure.interval
            places = max(decimals - 1, 0)
            text += f" ±{max(high - measure.value, 10**-places):.{places}f}"
            detail = f"The model's 95% interval: {low:.{decimals}f} to {high:.{decimals}f}"
    cell.setText(text)
    cell.setToolTip(tooltip(detail))
    cell.setForeground(QColor(MUTED if measure.value is None else TEXT))
