"""A drop-down list whose entries stand for values."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

T = TypeVar("T")


class Choice(QComboBox, Generic[T]):
    def __init__(self, texts: Mapping[T, str], chosen: T | None = None) -> None:
        super().__init__()
        self._values = list(texts)
        self.addItems(list(texts.values()))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(20)
        if chosen is not None and chosen in texts:
            self.choose(chosen)

    @property
    def value(self) -> T:
        return self._values[self.currentIndex()]

    def choose(self, value: T) -> None:
        self.setCurrentIndex(self._values.index(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling past it must not change it.
        event.ignore()
