"""The dark neutral look, its icons, and colours that colour-blind users can tell apart."""

from importlib.resources import files
from string import Template

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from oculoop.colours import SERIES as SERIES
from oculoop.colours import class_hex

SURROUND = "#111214"
WINDOW = "#1b1d20"
PANEL = "#23262a"
CONTROL = "#31353b"
BORDER = "#3b4047"
TEXT = "#e6e8eb"
MUTED = "#a0a7b0"
DISABLED = "#656c75"
ACCENT = "#56b4e9"
SELECTED = "#27465a"
GOOD = "#3cc79b"
WARNING = "#f0b84a"

_BACKGROUND_CLASS = "#c9ccd1"

_RESOURCES = files("oculoop_resources")


def class_colour(class_id: int) -> QColor:
    return QColor(class_hex(class_id) if class_id else _BACKGROUND_CLASS)


def icon(name: str, colour: str = TEXT) -> QIcon:
    """A Material Design icon, by its name without a prefix."""
    drawn: QIcon = qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled=DISABLED)
    return drawn


def artwork(name: str) -> QIcon:
    """One of the product's own drawings."""
    return QIcon(str(_RESOURCES / "icons" / f"{name}.svg"))


def apply_theme(application: QApplication) -> None:
    application.setApplicationName("Oculoop")
    application.setWindowIcon(artwork("oculoop"))
    application.setStyle("Fusion")
    application.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    role = QPalette.ColorRole
    palette = QPalette(QColor(CONTROL), QColor(WINDOW))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText), TEXT),
        ((role.Base,), SURROUND),
        ((role.AlternateBase, role.ToolTipBase), PANEL),
        ((role.Highlight,), SELECTED),
        ((role.Link, role.Accent), ACCENT),
        ((role.PlaceholderText,), MUTED),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(DISABLED))
    application.setPalette(palette)
    colours = {name: value for name, value in globals().items() if name.isupper()}
    sheet = Template((_RESOURCES / "theme.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(colours, ICONS=str(_RESOURCES / "icons").replace("\\", "/")))
