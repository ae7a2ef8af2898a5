"""The sheet of keys, and what the program is."""

from importlib.metadata import version

from PySide6.QtWidgets import QGridLayout, QWidget

from oculoop_app.actions import GESTURES, MENUS
from oculoop_app.menus import Menus, keys_of
from oculoop_app.widgets.basics import label
from oculoop_app.widgets.dialogs import Dialog, tell

_COLUMNS = 3


def show_keys(parent: QWidget, menus: Menus) -> None:
    """List the keys that work on the current screen."""
    sections = {"Mouse and pen": list(GESTURES)}
    for title, groups in MENUS.items():
        actions = [menus[row.id] for group in groups for row in group if row.keys]
        keys = [(a.text().replace("&&", "&").rstrip("…"), keys_of(a)) for a in actions if a.isVisible()]
        if keys:
            sections[title.replace("&", "")] = keys
    grid = QGridLayout()
    grid.setHorizontalSpacing(18)
    grid.setVerticalSpacing(3)
    heights = [0] * _COLUMNS
    for title, keys in sorted(sections.items(), key=lambda section: -len(section[1])):
        shortest = heights.index(min(heights))
        heading = label(title, "heading")
        heading.setContentsMargins(0, 8, 0, 0)
        grid.addWidget(heading, heights[shortest], 2 * shortest)
        for line, (text, key) in enumerate(keys, start=heights[shortest] + 1):
            grid.addWidget(label(text), line, 2 * shortest)
            grid.addWidget(label(key + "    ", "muted"), line, 2 * shortest + 1)
        heights[shortest] += len(keys) + 1
    dialog = Dialog(parent, "Keys on this screen", grid)
    dialog.add_button("Close", primary=True)
    dialog.open()


def show_about(parent: QWidget) -> None:
    tell(
        parent,
        f"Oculoop {version('oculoop')}",
        "Scribble on AS-OCT scans, grade fundus photographs, and retrain with one click. "
        "Images and labels stay on this computer.\n\nFor research only: it gives no diagnosis.",
    )
