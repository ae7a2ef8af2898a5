"""A grader's side of a work packet: opening it, and returning the work."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import platformdirs
from PySide6.QtWidgets import QWidget

from oculoop.formats.packets import PACKET_SUFFIX, RETURN_SUFFIX
from oculoop.operations.packet_work import open_packet, return_packet
from oculoop.progress import Progress
from oculoop_app.session import Session
from oculoop_app.widgets.dialogs import choose_file, choose_new_file, tell
from oculoop_app.widgets.progress import ProgressDialog


def choose_packet(parent: QWidget, then: Callable[[Path], object]) -> None:
    choose_file(parent, "Open a work packet", f"Work packets (*{PACKET_SUFFIX})", then)


def unpack(parent: QWidget, packet: Path, then: Callable[[Path], object]) -> None:
    """Opening the same packet again carries on with its work."""

    def work(progress: Progress) -> Path:
        # The packets of two rounds may share a name.
        with packet.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        folder = platformdirs.user_data_path("oculoop") / "packets" / digest / packet.stem
        open_packet(packet, folder, progress).close()
        return folder

    ProgressDialog(parent, "Opening the packet", work, then)


def return_work(parent: QWidget, session: Session) -> None:
    def write(out: Path) -> None:
        advice = f"Send {out} to the study's lead. You can carry on, and return your work again later."
        ProgressDialog(
            parent,
            "Writing your work",
            lambda _: return_packet(session.project, out),
            lambda _: tell(parent, "Your work is ready to send", advice),
        )

    choose_new_file(parent, "Return my work", session.project.folder.name + RETURN_SUFFIX, write)
