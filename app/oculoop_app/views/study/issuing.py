"""Issuing a round of work packets: who gets what, a look at the images, then the files."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from oculoop.errors import OculoopError
from oculoop.operations.images import Kind
from oculoop.operations.packets import PacketPlan, Redactions, issue_packets, list_packets, plan_packets
from oculoop.operations.status import project_status
from oculoop_app.session import Session
from oculoop_app.views.study.contact_sheet import ContactSheet
from oculoop_app.views.study.packets import NOUNS
from oculoop_app.widgets.basics import label
from oculoop_app.widgets.choices import Choice
from oculoop_app.widgets.dialogs import Dialog, choose_folder, tell
from oculoop_app.widgets.progress import ProgressDialog
from oculoop_app.widgets.wording import counted, first_lines, split_names

_WORK: dict[Kind, str] = {"photo": "Grading photographs", "scan": "Scribbling on scans"}


class Issuing:
    """It keeps the regions from one round to the next, since the devices stay the same."""

    def __init__(self, parent: QWidget, session: Session, on_issued: Callable[[], object]) -> None:
        self._parent, self._session, self._on_issued = parent, session, on_issued
        self._redactions: Redactions = {}

    def start(self) -> None:
        project = self._session.project
        status = project_status(project)
        earlier = dict.fromkeys(packet.grader for packet in list_packets(project))
        kind: Choice[Kind] = Choice(_WORK, "photo" if status.photos or not status.scans else "scan")
        graders = QLineEdit(", ".join(earlier), placeholderText="Names, separated by commas")
        most, readers = QSpinBox(maximum=1_000_000, singleStep=50), QSpinBox(minimum=1, maximum=100)
        most.setSpecialValueText("An equal share of all that is needed")
        with_model = QCheckBox("Include the model, to start each scan from its mask")
        form = QFormLayout()
        for name, field in (
            ("Work", kind),
            ("Graders", graders),
            ("Most images each", most),
            ("People per scan", readers),
            ("", with_model),
        ):
            form.addRow(name, field)

        def fit_to_kind() -> None:
            form.setRowVisible(readers, kind.value == "scan")
            form.setRowVisible(with_model, kind.value == "scan" and status.segmenter is not None)

        def plan() -> None:
            scans, names, chosen = kind.value == "scan", split_names(graders.text()), kind.value
            if not names:
                raise OculoopError("Name at least one grader.")
            cap, people = most.value() or None, readers.value() if scans else 1
            model = scans and with_model.isChecked()
            ProgressDialog(
                self._parent,
                "Sharing out the work",
                lambda _: plan_packets(project, chosen, names, most=cap, readers=people),
                lambda found: self._look(found, model),
            )

        kind.currentIndexChanged.connect(fit_to_kind)
        advice = "Photographs get the reads that the protocol still needs. Next, you check the images."
        dialog = Dialog(self._parent, "Issue work packets", form, label(advice, "muted", wrap=True))
        dialog.add_button("Cancel")
        dialog.add_button("Next", plan, primary=True)
        fit_to_kind()
        dialog.open()
        graders.setFocus()

    def _look(self, plan: PacketPlan, with_model: bool) -> None:
        if not plan.images:
            text = "Every image is finished, out in a packet, or already read by these graders."
            tell(self._parent, "Nothing to issue", text)
            return
        sheet = ContactSheet(self._session.project, plan, self._redactions)
        self._redactions = sheet.redactions
        dialog = Dialog(self._parent, "Is a name burnt into any of these images?", sheet)
        dialog.add_button("Cancel")
        dialog.add_button(
            f"Issue {counted(len(plan.images), 'packet')}…",
            lambda: choose_folder(
                self._parent,
                "Choose a folder for the packets",
                lambda folder: self._issue(plan, with_model, folder),
            ),
            primary=True,
        )
        dialog.open()
        sheet.show_page(0)

    def _issue(self, plan: PacketPlan, with_model: bool, folder: Path) -> None:
        project, person = self._session.project, self._session.person

        def done(paths: dict[str, Path]) -> None:
            self._on_issued()
            lines = [
                f"{grader}: {path.name}, {counted(len(plan.images[grader]), NOUNS[plan.kind])}"
                for grader, path in paths.items()
            ]
            tell(
                self._parent,
                "Send each grader their file",
                first_lines([f"The files are in {folder}", "", *lines], most=25),
            )

        ProgressDialog(
            self._parent,
            "Writing the packets",
            lambda progress: issue_packets(
                project,
                plan,
                folder,
                person,
                redactions=self._redactions,
                with_model=with_model,
                progress=progress,
            ),
            done,
        )
