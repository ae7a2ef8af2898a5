"""The sheet of keys, and what the program is."""

from importlib.metadata import version

from PySide6.QtWidgets import QFormLayout, QWidget

from oculoop_app.actions import GESTURES, MENUS
from oculoop_app.menus import Menus, keys_of
from oculoop_app.widgets.basics import label, row
from oculoop_app.widgets.dialogs import Dialog, tell

_COLUMNS = 3


def show_keys(parent: QWidget, menus: Menus) -> None:
    """List the keys that work on the current screen."""
    sections = {"Mouse and pen": list(GESTURES)}
    for title, groups in MENUS.items():
        actions = [menus[each.id] for group in groups for each in group if each.keys]
        keys = [(a.text().replace("&&", "&").rstrip("…"), keys_of(a)) for a in actions if a.isVisible()]
        if keys:
            sections[title.replace("&", "")] = keys
    forms = [QFormLayout(horizontalSpacing=18, verticalSpacing=3) for _ in range(_COLUMNS)]
    for title, keys in sorted(sections.items(), key=lambda section: -len(section[1])):
        form, heading = min(forms, key=QFormLayout.rowCount), label(title, "heading")
        heading.setContentsMargins(0, 10, 0, 0)
        form.addRow(heading)
        for text, key in keys:
            form.addRow(label(text), label(key, "muted"))
    dialog = Dialog(parent, "Keys on this screen", row(*forms, spacing=40))
    dialog.add_button("Close", primary=True)
    dialog.open()


def show_about(parent: QWidget) -> None:
    tell(
        parent,
        f"Oculoop {version('oculoop')}",
        "Scribble on AS-OCT scans, grade fundus photographs, and retrain with one click. "
        "Images and labels stay on this computer.\n\nFor research only: it gives no diagnosis.",
    )
