"""Opening a project or a packet, with whatever has to be asked first."""

from pathlib import Path
from typing import TYPE_CHECKING

from oculoop.errors import OculoopError
from oculoop.formats.packets import PACKET_SUFFIX
from oculoop.operations.packet_work import assignment
from oculoop.operations.projects import is_project, open_project
from oculoop_app.session import Session
from oculoop_app.views import packet, upkeep
from oculoop_app.views.models.prompts import follow_training
from oculoop_app.views.welcome.forms import ask_person

if TYPE_CHECKING:
    from oculoop_app.window import Window


def open_path(window: "Window", path: Path) -> None:
    """The current project stays open if this one cannot be."""
    if path.suffix == PACKET_SUFFIX:
        packet.unpack(window, path, window.open_project)
        return
    if not is_project(path):
        raise OculoopError(
            f"There is no Oculoop project in {path}. If it was moved, or is on a drive that is not "
            "connected, choose its folder with Open project."
        )
    try:
        project = open_project(path)
    except OculoopError as error:
        upkeep.offer_restore(window, path, str(error))
        return

    def open_as(name: str) -> None:
        window.set_person(name)
        window.open_project(path)

    if not window.person and not assignment(project):
        project.close()
        ask_person(window, open_as)
        return
    session = Session(project, window.person, window.menus, window)
    follow_training(window, session)
    window.set_session(session)
    upkeep.offer_move(window, session)
