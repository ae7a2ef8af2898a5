"""Telling and asking the user. Nothing here waits for the answer: it arrives through a callback."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QLayout, QWidget

from oculoop.progress import Cancelled
from oculoop_app.failures import explain
from oculoop_app.preferences import recent, remember
from oculoop_app.widgets.basics import Part, button, column, label, row

TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.xls *.ods)"

_DIALOG_FRAME_PX = 230


class Dialog(QDialog):
    """A title, some content and a row of buttons. Show it with `open`; it is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str, *content: Part, width: int = 460) -> None:
        super().__init__(parent)
        self.setWindowTitle("Oculoop")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.title = label(title, "heading", wrap=True)
        self.title.setMinimumWidth(width)
        self._problem = label(role="warning", wrap=True)
        self._problem.hide()
        self._buttons = row(None)
        layout = column(self.title, *content, self._problem, 6, self._buttons, margin=20, spacing=10)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)

    def add_button(
        self, text: str, act: Callable[[], object] | None = None, *, primary: bool = False
    ) -> None:
        """The dialog closes after `act`, unless that raises an error, which is then shown in place."""
        made = button(text, self.reject if act is None else lambda: self._attempt(act), "primary" * primary)
        self._buttons.addWidget(made)
        made.setDefault(primary)

    def _attempt(self, act: Callable[[], object]) -> None:
        try:
            act()
        except Exception as error:
            self._problem.setText(str(explain(None, error)))
            self._problem.show()
        else:
            self.accept()


def room_for(parent: QWidget, height: int) -> int:
    """This height for a dialog's content, or less if the title and buttons would then leave the screen."""
    return min(height, parent.screen().availableSize().height() - _DIALOG_FRAME_PX)


def tell(parent: QWidget, title: str, text: str) -> Dialog:
    return ask(parent, title, text, {"OK": None}, cancel="")


def ask(
    parent: QWidget,
    title: str,
    text: str,
    answers: Mapping[str, Callable[[], object] | None],
    cancel: str = "Cancel",
) -> Dialog:
    """Offer a button for each answer. The last one is the default."""

    def afterwards(act: Callable[[], object] | None) -> Callable[[], object] | None:
        """The answer may well open another dialog, so this one closes first."""
        return act and (lambda: dialog.accepted.connect(lambda: reporting(parent)(act)()))

    body = label(text, wrap=True)
    body.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    dialog = Dialog(parent, title, body)
    if cancel:
        dialog.add_button(cancel)
    for number, (answer, act) in enumerate(answers.items(), start=1):
        dialog.add_button(answer, afterwards(act), primary=number == len(answers))
    dialog.open()
    return dialog


class Reporter:
    """The main window, as what it holds sees it."""

    def report(self, error: BaseException) -> None:
        raise NotImplementedError


def report(owner: QObject, error: BaseException) -> None:
    """Show an error over the window that the owner belongs to."""
    if isinstance(error, Cancelled):
        return
    ancestor: QObject | None = owner
    while not isinstance(ancestor, Reporter):
        if ancestor is None:
            raise error
        ancestor = ancestor.parent()
    ancestor.report(error)


@contextmanager
def reporting(owner: QObject) -> Iterator[None]:
    """Show an error raised in the block, and skip the rest of the block."""
    try:
        yield
    except Exception as error:
        report(owner, error)


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def choose_files(parent: QWidget, title: str, then: Callable[[list[Path]], object]) -> None:
    _choose(parent, title, lambda *paths: then(list(paths)), QFileDialog.FileMode.ExistingFiles)


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    _choose(parent, title, then, QFileDialog.FileMode.Directory)


def choose_file(parent: QWidget, title: str, kinds: str, then: Callable[[Path], object]) -> None:
    """`kinds` is a filter such as TABLES."""
    _choose(parent, title, then, QFileDialog.FileMode.ExistingFile, kinds)


def choose_new_file(parent: QWidget, title: str, name: str, then: Callable[[Path], object]) -> None:
    """Ask where to save, suggesting `name`, whose ending is kept."""
    _choose(parent, title, then, QFileDialog.FileMode.AnyFile, f"*{Path(name).suffix}", name)


def _choose(
    parent: QWidget,
    title: str,
    then: Callable[..., object],
    mode: QFileDialog.FileMode,
    kinds: str = "",
    name: str = "",
) -> None:
    def chosen() -> None:
        paths = [Path(name) for name in dialog.selectedFiles()]
        remember("folders", paths[0].parent)
        with reporting(parent):
            then(*paths)

    dialog = QFileDialog(parent, title, next(iter(recent("folders")), str(Path.home())), kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == QFileDialog.FileMode.Directory)
    if name:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(name).suffix)
        dialog.selectFile(name)
    dialog.accepted.connect(chosen)
    dialog.open()
