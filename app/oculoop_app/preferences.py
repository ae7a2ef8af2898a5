"""What the window remembers on this computer: its layout, recent projects and who worked last."""

from pathlib import Path
from typing import cast

import platformdirs
from PySide6.QtCore import QSettings

_RECENT_KEPT = 8


def preferences() -> QSettings:
    return QSettings(str(platformdirs.user_config_path("oculoop") / "window.ini"), QSettings.Format.IniFormat)


def recent(key: str) -> list[str]:
    """Newest first."""
    return cast(list[str], preferences().value(f"recent/{key}", [], list))


def remember(key: str, value: str | Path) -> None:
    others = [each for each in recent(key) if each != str(value)]
    preferences().setValue(f"recent/{key}", [str(value), *others][:_RECENT_KEPT])
