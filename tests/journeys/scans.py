"""Small synthetic scans for the window's tests."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from oculoop.formats.images import encode_png
from oculoop.operations.importing import import_images
from oculoop.synthetic.scans import make_scan


def write_scans(folder, count, shape=(128, 256)):
    """Two scans a patient. Returns the phantoms by file name."""
    folder.mkdir(parents=True, exist_ok=True)
    phantoms = {
        f"p{seed // 2}_{seed}.png": make_scan(seed, shape, patient=seed // 2) for seed in range(count)
    }
    for name, phantom in phantoms.items():
        (folder / name).write_bytes(encode_png(phantom.pixels))
    return phantoms


def add_scans(project, folder, count, shape=(128, 256)):
    """Returns the ids, by name."""
    write_scans(folder, count, shape)
    return import_images(project, "scan", [folder], pattern="{patient}_*").added


def scan_on_screen(user):
    return user.screen.desk.editor.scan


def draws(user, *strokes):
    for stroke in strokes:
        user.presses(str(stroke.class_id))
        user.drags(user.screen.desk.canvas, *stroke.points_xy)
    user.rests()


def drops(user, *paths):
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = Qt.DropAction.CopyAction, files, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(user.dialog or user.window, kind(QPointF(600, 300), *how))
    user.rests()
