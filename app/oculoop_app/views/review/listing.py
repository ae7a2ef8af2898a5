"""The list of photographs, with its sorting and filters."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from oculoop.grading.entropy import Ints
from oculoop.operations.reviewing import Review
from oculoop_app.views.review.columns import GRADERS_COLUMNS, GRADERS_FILTERS, MODEL_COLUMNS, MODEL_FILTERS
from oculoop_app.widgets.basics import button, column, label, row
from oculoop_app.widgets.choices import Choice
from oculoop_app.widgets.grades import grade_colours
from oculoop_app.widgets.table import Index, Table

_COLUMNS = GRADERS_COLUMNS + MODEL_COLUMNS
_TYPING_MS = 200


class Listing(QWidget):
    picked = Signal(object)
    """With the selected photograph's id, or None when nothing passes the filters."""
    range_cleared = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.review: Review | None = None
        self.rows: Ints = np.zeros(0, np.int64)
        """The review's rows, as listed."""
        self._picked: str | None = None
        self._place = 0
        self._entropy: tuple[float, float] | None = None
        self.table = Table([c.title for c in _COLUMNS], [c.meaning for c in _COLUMNS])
        self.table.setItemDelegateForColumn(1, _VoteBar(self))
        self.table.setStyleSheet(
            "QTableView, QHeaderView::section { font-size: 12px }"
            "QHeaderView::section { padding: 3px 0 3px 6px }"
            "QTableView::item { padding-left: 3px }"
        )
        self.table.picked.connect(self._pick)
        header = self.table.horizontalHeader()
        for number, each in enumerate(_COLUMNS):
            header.resizeSection(number, each.width)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(lambda: self._select(from_top=True))
        self.search = QLineEdit(placeholderText="Find by name (Ctrl+L)", clearButtonEnabled=True)
        self.search.setFixedWidth(180)
        typed = QTimer(self, singleShot=True, interval=_TYPING_MS)
        typed.timeout.connect(self._select)
        self.search.textChanged.connect(lambda: typed.start())
        self.search.returnPressed.connect(self.table.setFocus)
        self.graders_filter, self.model_filter = Choice(GRADERS_FILTERS), Choice(MODEL_FILTERS)
        for box in (self.graders_filter, self.model_filter):
            box.currentIndexChanged.connect(lambda: self._select(from_top=True))
        self._range, self._count = button("", self.range_cleared.emit), label(role="muted")
        self._range.hide()
        filters = row(self.graders_filter, self.model_filter, self.search, self._range, None, self._count)
        filters.setContentsMargins(8, 6, 12, 6)
        self.setLayout(column(filters, self.table, spacing=0))
        self.setFocusProxy(self.table)

    def show_review(self, review: Review, *, keep_rows: bool) -> None:
        """With `keep_rows`, what the user has just changed stays in its place, whatever the filters say."""
        same = self.review is not None and self.review.image_ids == review.image_ids
        self.review = review
        predicted = bool((review.stream != "").any())
        self.model_filter.setVisible(predicted or self.model_filter.currentIndex() > 0)
        for number in range(len(GRADERS_COLUMNS), len(_COLUMNS)):
            self.table.setColumnHidden(number, not predicted)
        if keep_rows and same:
            self.table.viewport().update()
        else:
            self._select()

    def limit_entropy(self, entropy: tuple[float, float] | None) -> None:
        self._entropy = entropy
        self._range.setVisible(entropy is not None)
        if entropy:
            self._range.setText(f"Entropy {entropy[0]:.1f} to {entropy[1]:.1f}  ×")
        self._select()

    def neighbours(self) -> list[str]:
        """The ids of the next photograph and the previous one."""
        assert self.review is not None
        places = (self._place + by for by in (1, -1))
        return [self.review.image_ids[self.rows[place]] for place in places if 0 <= place < len(self.rows)]

    def step(self, by: int) -> None:
        self.table.pick(self._place + by)

    def sort_by_next(self) -> None:
        header = self.table.horizontalHeader()
        shown = header.count() - header.hiddenSectionCount()
        header.setSortIndicator((header.sortIndicatorSection() + 1) % shown, header.sortIndicatorOrder())

    def reverse_order(self) -> None:
        header = self.table.horizontalHeader()
        header.setSortIndicator(
            header.sortIndicatorSection(), Qt.SortOrder(1 - header.sortIndicatorOrder().value)
        )

    def _select(self, *, from_top: bool = False) -> None:
        if (review := self.review) is None:
            return
        header = self.table.horizontalHeader()
        self.rows = review.select(
            _COLUMNS[header.sortIndicatorSection()].sort,
            header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
            [box.value for box in (self.graders_filter, self.model_filter) if box.value],
            self.search.text(),
            self._entropy,
        )
        self.table.show_cells(len(self.rows), self._cell)
        self._count.setText(f"{len(self.rows):,} of {len(review.image_ids):,}")
        if not len(self.rows):
            self._picked = None
            self.picked.emit(None)
        elif from_top or self._picked not in review.image_ids:
            self.table.pick(0)
        else:
            self.table.pick(int(np.argmax(self.rows == review.image_ids.index(str(self._picked)))))

    def _cell(self, place: int, number: int) -> str:
        assert self.review is not None
        return _COLUMNS[number].text(self.review, self.rows[place])

    def _pick(self, place: int) -> None:
        assert self.review is not None
        self._place, self._picked = place, self.review.image_ids[self.rows[place]]
        self.picked.emit(self._picked)


class _VoteBar(QStyledItemDelegate):
    """The number of votes, then their shares in the grades' colours."""

    def __init__(self, listing: Listing) -> None:
        super().__init__(listing)
        self._listing = listing

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        review = self._listing.review
        assert review is not None
        counts, track = (
            review.counts[self._listing.rows[index.row()]],
            QRectF(option.rect).adjusted(24, 8, -4, -8),
        )
        left = track.left()
        for count, colour in zip(counts.tolist(), grade_colours(review.scale), strict=True):
            if count:
                width = track.width() * count / counts.sum()
                painter.fillRect(QRectF(left, track.top(), width - 1, track.height()), QColor(colour))
                left += width
