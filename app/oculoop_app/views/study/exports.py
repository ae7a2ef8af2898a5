"""Taking results out: every export, and the report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QGridLayout, QRadioButton, QWidget

from oculoop.operations import exporting, vote_export
from oculoop.operations.audit import export_audit
from oculoop.operations.images import Kind, count_images
from oculoop.operations.measurement_export import export_measurements
from oculoop.operations.projects import Project
from oculoop.operations.reviewing import hidden_opinions, unmask
from oculoop.progress import Progress
from oculoop_app.session import Session
from oculoop_app.views.study.page import totals_would_unmask
from oculoop_app.widgets.basics import label
from oculoop_app.widgets.dialogs import Dialog, ask, choose_folder, choose_new_file
from oculoop_app.widgets.progress import ProgressDialog
from oculoop_app.widgets.wording import counted, first_lines

Write = Callable[[Project, Path, bool, Progress], list[str]]
"""Takes whether to pseudonymise, and returns what to tell the user."""


class Export(NamedTuple):
    title: str
    about: str
    file: str
    """The name to suggest. Without one, it fills a folder."""
    write: Write
    shows_votes: Callable[[Session], bool] = lambda session: False


def _table(export: Callable[..., int]) -> Write:
    return lambda project, out, hide, _: [counted(export(project, out, pseudonymise=hide), "row") + "."]


def _named_table(export: Callable[[Project, Path], int]) -> Write:
    return lambda project, out, *_: [counted(export(project, out), "row") + "."]


def _files(export: Callable[..., exporting.Export]) -> Write:
    def write(project: Project, out: Path, hide: bool, progress: Progress) -> list[str]:
        done = export(project, out, pseudonymise=hide, progress=progress)
        skipped = (f"Left out {each.path.name}: {each.reason}" for each in done.skipped)
        return [f"{counted(len(done.written), 'file')}, listed in {done.table.name}.", *done.notes, *skipped]

    return write


def _measurements(project: Project, out: Path, hide: bool, progress: Progress) -> list[str]:
    return [export_measurements(project, out, pseudonymise=hide, progress=progress).summary]


EXPORTS = {
    "Photographs": (
        Export(
            "Final labels",
            "A row per photograph, with entropy",
            "labels.csv",
            _table(vote_export.export_labels),
            lambda _: True,
        ),
        Export("Votes", "A row per vote", "votes.csv", _table(vote_export.export_votes), lambda _: True),
    ),
    "Scans": (
        Export("Masks", "A PNG of class numbers per scan", "", _files(exporting.export_masks)),
        Export("Scribbles", "The same, for just what was drawn", "", _files(exporting.export_scribbles)),
        Export(
            "Overlay pictures", "Each scan under its mask, for slides", "", _files(exporting.export_overlays)
        ),
        Export("DICOM Segmentations", "For an image archive", "", _files(exporting.export_seg)),
        Export("Angle measurements", "A row per angle, and one per eye", "measurements.csv", _measurements),
    ),
    "Records": (
        Export("Audit trail", "Who did what, and when", "audit.csv", _named_table(export_audit)),
        Export(
            "Pseudonym key",
            "Names the patients: keep it in the clinic",
            "key.csv",
            _named_table(exporting.export_key),
        ),
    ),
}
_KINDS: dict[str, Kind] = {"Photographs": "photo", "Scans": "scan"}


def ask_export(parent: QWidget, session: Session) -> None:
    grid, choices = QGridLayout(), {}
    grid.setHorizontalSpacing(24)
    absent = [group for group, kind in _KINDS.items() if not count_images(session.project, kind)]
    for group, exports in EXPORTS.items():
        if group in absent:
            continue
        grid.addWidget(label(group, "section"), grid.rowCount(), 0)
        for export in exports:
            choices[export] = QRadioButton(export.title)
            grid.addWidget(choices[export], line := grid.rowCount(), 0)
            grid.addWidget(label(export.about, "muted"), line, 1)
    next(iter(choices.values())).setChecked(True)
    hide = QCheckBox("Use pseudonyms in place of file names")

    def choose_place() -> None:
        export = next(export for export, choice in choices.items() if choice.isChecked())
        then = partial(_export, parent, session, export, hide.isChecked())
        if export.file:
            choose_new_file(parent, f"Export: {export.title}", export.file, then)
        else:
            choose_folder(parent, f"Choose a folder for: {export.title}", then)

    dialog = Dialog(parent, "Export", grid, 6, hide)
    dialog.add_button("Cancel")
    dialog.add_button("Choose where…", choose_place, primary=True)
    dialog.open()


def ask_report(parent: QWidget, session: Session) -> None:
    def write(project: Project, out: Path, _: bool, progress: Progress) -> list[str]:
        from oculoop.operations.report import write_report

        write_report(project, out, progress)
        return ["It is one file that opens in any browser, and it names no patient."]

    report = Export("Report", "", "report.html", write, totals_would_unmask)
    choose_new_file(parent, "Write the report", report.file, partial(_export, parent, session, report, True))


def _export(parent: QWidget, session: Session, export: Export, hide: bool, out: Path) -> None:
    project, person = session.project, session.person

    def write(to_unmask: list[str]) -> None:
        def work(progress: Progress) -> list[str]:
            lines = export.write(project, out, hide, progress)
            if to_unmask:
                unmask(project, to_unmask, person)
            return lines

        def done(lines: list[str]) -> None:
            if to_unmask:
                session.votes_changed.emit()
            answers = {"Open": lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(out)), "OK": None}
            ask(parent, f"Written to {out.name}", first_lines(lines), answers, cancel="")

        ProgressDialog(parent, f"Writing {out.name}", work, done)

    def check(hidden: list[str]) -> None:
        text = (
            f"It shows votes on {counted(len(hidden), 'photograph')} that you could still grade. "
            "If you grade one of them afterwards, your vote is recorded as assisted."
        )
        if hidden:
            ask(parent, "This file would unmask you", text, {"Write it anyway": lambda: write(hidden)})
        else:
            write([])

    ProgressDialog(
        parent,
        "Checking",
        lambda _: hidden_opinions(project, person) if export.shows_votes(session) else [],
        check,
    )
