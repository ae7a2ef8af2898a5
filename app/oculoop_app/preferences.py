"""What the window remembers on this computer: its layout, recent projects and who worked last."""

from pathlib import Path
from typing import cast

import platformdirs
from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter

_RECENT_KEPT = 8


def preferences() -> QSettings:
    return QSettings(str(platformdirs.user_config_path("oculoop") / "window.ini"), QSettings.Format.IniFormat)


def recent(key: str) -> list[str]:
    """Newest first."""
    return cast(list[str], preferences().value(f"recent/{key}", [], list))


def remember(key: str, value: str | Path) -> None:
    others = [each for each in recent(key) if each != str(value)]
    preferences().setValue(f"recent/{key}", [str(value), *others][:_RECENT_KEPT])


def stored_layout(key: str) -> QByteArray:
    return cast(QByteArray, preferences().value(key, QByteArray()))


def keep_layout(splitter: QSplitter, key: str) -> None:
    """Put it where the user last left it, and note every move."""
    splitter.restoreState(stored_layout(key))
    splitter.splitterMoved.connect(lambda: preferences().setValue(key, splitter.saveState()))
