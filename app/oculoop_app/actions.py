"""Every action and its keys, as one table. Menus, tool buttons and the F1 sheet are made from it."""

from typing import NamedTuple


class Action(NamedTuple):
    id: str
    text: str
    keys: str = ""
    """Alternatives are separated by spaces. Two screens may give one key different meanings."""
    icon: str = ""
    checked: bool | None = None
    """The starting state of an action that is on or off."""
    repeats: bool = False
    """Whether holding the key repeats it. Nothing that records a judgement does."""


SCREENS = (
    Action("go_welcome", "Welcome", "Ctrl+0", "home-outline", False),
    Action("go_scribble", "Scribble", "Ctrl+1", "draw", False),
    Action("go_grade", "Grade", "Ctrl+2", "eye-check-outline", False),
    Action("go_review", "Review", "Ctrl+3", "poll", False),
    Action("go_models", "Models", "Ctrl+4", "chart-line", False),
    Action("go_study", "Study", "Ctrl+5", "clipboard-text-outline", False),
)

SCREEN_NAMES = [action.id.removeprefix("go_") for action in SCREENS]

DIGITS = tuple(Action(f"digit_{digit}", f"Choice {digit}", str(digit)) for digit in (*range(1, 10), 0))
"""A screen names these after its classes or grades."""

_TABLES = Action("import_votes", "Import votes…"), Action("import_landmarks", "Import scleral spurs…")
_RESULTS = Action("export", "Export…", "Ctrl+E"), Action("report", "Write the report…")
_RUNNING = (
    Action("issue_packets", "Issue work packets…"),
    Action("merge_packets", "Merge returned work…"),
    Action("protocol", "Change the protocol…"),
    Action("grading_scale", "Change the grading scale…"),
    Action("erase", "Erase a patient…"),
)
STUDY = (*_TABLES, *_RESULTS, *_RUNNING)
"""On offer everywhere. Where the current screen does not handle one, the Study screen does."""

# A menu is a list of groups. It shows the actions that the window or the current screen handles.
MENUS: dict[str, list[tuple[Action, ...]]] = {
    "&File": [
        (
            Action("new_project", "New project…", "Ctrl+N", "folder-plus-outline"),
            Action("open_project", "Open project…", "Ctrl+O", "folder-open-outline"),
            Action("open_packet", "Open a work packet…", "", "package-variant"),
            Action("open_demo", "Try the demo", "", "flask-outline"),
        ),
        (
            Action("import_scans", "Import scans…", "Ctrl+I", "tray-arrow-down"),
            Action("import_photos", "Import photographs…", "Ctrl+Shift+I"),
            Action("import_scribbles", "Import scribbles…"),
            Action("import_masks", "Import masks…"),
            *_TABLES,
        ),
        _RESULTS,
        (Action("return_packet", "Return my work…", "", "send-outline"),),
        (
            Action("back_up", "Back up now"),
            Action("save_copy", "Save a copy…"),
            Action("check", "Check the project"),
            Action("restore", "Restore a backup…"),
        ),
        (Action("change_person", "Change who is working…", "Ctrl+Shift+W", "account-outline"),),
        (Action("quit", "Quit", "Ctrl+Q"),),
    ],
    "&Edit": [
        (
            Action("undo", "Undo", "Ctrl+Z", "undo"),
            Action("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y", "redo"),
        ),
        DIGITS,
        (Action("edit_classes", "Classes…", "", "pencil-outline"),),
    ],
    "&Draw": [
        (
            Action("brush", "Brush", "B", "brush", True),
            Action("eraser", "Eraser", "E", "eraser", False),
            Action("polygon", "Polygon", "P", "vector-polygon", False),
            Action("fill", "Fill", "F", "format-color-fill", False),
            Action("measure", "Angles", "M", "angle-acute", False),
        ),
        (
            Action("smaller_brush", "Smaller brush", "[", repeats=True),
            Action("larger_brush", "Larger brush", "]", repeats=True),
            Action("cancel_gesture", "Abandon this stroke or polygon", "Esc"),
        ),
        (
            Action("accept_mask", "Accept as full mask", "Ctrl+Return Ctrl+Enter", "check-decagram-outline"),
            Action("empty_mask", "Start a full mask from nothing"),
            Action("done_and_next", "Done, next scan", "Return Enter", "check"),
            Action("reopen_scan", "Mark as not done"),
        ),
    ],
    "&Angles": [
        (
            Action("confirm_landmarks", "Confirm landmarks", "L"),
            Action("scan_scale", "Scan scale…"),
        )
    ],
    "&Photograph": [
        (
            Action("skip", "Skip", "S D", "debug-step-over"),
            Action("note", "Add a note", "N", "note-edit-outline"),
            Action("caliper", "Cup/disc caliper", "C", "ruler", False),
            Action("rubric", "Rubric", "H", "book-open-outline", True),
        ),
        (
            Action("unmask", "Show the other opinions…", "O", "eye-outline"),
            Action("adjudicate", "Adjudicate", "J", "gavel"),
            Action("panel", "Enter a panel's votes", "P", "account-group-outline"),
        ),
    ],
    "&View": [
        (
            Action("zoom_in", "Zoom in", "+ =", "magnify-plus-outline", repeats=True),
            Action("zoom_out", "Zoom out", "-", "magnify-minus-outline", repeats=True),
            Action("fit", "Fit to window", "Ctrl+F", "fit-to-screen-outline"),
            Action("disc", "Zoom to the optic disc", "Z", "target", False),
        ),
        (
            Action("show_strokes", "Strokes", "T", "", True),
            Action("show_mask", "Mask", "S", "", True),
            Action("outline_mask", "Mask as outline", "O", "", False),
            Action("show_uncertainty", "Uncertainty", "U", "", False),
            Action("red_free", "Red-free view", "R", "invert-colors", False),
            Action("heat_map", "Heat map", "U", "fire", False),
        ),
        (
            Action("reset_levels", "Reset brightness and contrast", "", "restore"),
            Action("show_worklist", "Worklist", "W", "dock-left", True),
        ),
    ],
    "&Model": [
        (
            Action("retrain", "Retrain", "Ctrl+R", "autorenew"),
            Action("stop_training", "Stop training and keep the best", "Ctrl+."),
            Action("cancel_training", "Cancel training"),
        ),
        (
            Action("use_model", "Use the picked model"),
            Action("roll_back", "Roll back to the earlier model"),
        ),
        (
            Action("import_model", "Import a model…", "", "tray-arrow-down"),
            Action("export_model", "Export the picked model…", "", "tray-arrow-up"),
        ),
    ],
    "&Study": [_RUNNING],
    "G&o": [
        (
            Action("previous", "Previous image", "A PgUp", "chevron-left", repeats=True),
            Action("next", "Next image", "D PgDown", "chevron-right", repeats=True),
            Action("sort_by_next", "Sort by the next column", "T"),
            Action("reverse_order", "Reverse the order", "Shift+T"),
            Action("search", "Find in the list", "Ctrl+L"),
        ),
        SCREENS,
    ],
    "&Help": [
        (
            Action("show_keys", "Keyboard and mouse", "F1", "keyboard-outline"),
            Action("show_hint", "What to draw"),
            Action("about", "About Oculoop"),
        )
    ],
}

GESTURES = (
    ("Zoom", "Wheel"),
    ("Pan", "Space+drag, or right drag"),
    ("Brush size", "Shift+wheel"),
    ("Close a polygon", "Double-click"),
)
