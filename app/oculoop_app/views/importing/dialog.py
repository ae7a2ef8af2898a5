"""The import dialog: gather files, show what will happen to each, then import in the background."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QStackedWidget, QWidget

from oculoop.errors import OculoopError
from oculoop.operations.grouping import group_files
from oculoop.operations.importing import ImportPlan, ImportResult, import_images, plan_import
from oculoop.operations.label_import import LabelImport, import_labels, plan_labels
from oculoop.progress import Cancelled, Progress, Update
from oculoop_app.failures import explain
from oculoop_app.session import Session
from oculoop_app.views.importing import rows
from oculoop_app.views.importing.grouping import GroupingControls
from oculoop_app.views.importing.table import FileTable
from oculoop_app.widgets.basics import EmptyState, button, column, frame, label, row
from oculoop_app.widgets.dialogs import choose_files, choose_folder, dropped_paths
from oculoop_app.widgets.progress import ProgressBar
from oculoop_app.widgets.wording import counted
from oculoop_app.workers.threads import Latest, Task

What = Literal["scans", "photos", "scribbles", "masks"]
Stage = Literal["choosing", "checking", "importing", "finished"]

_IMAGES = "PNG, JPEG, TIFF, BMP or DICOM. You will see what happens to each file before anything is imported."
_LABELS = "Index PNGs or labelme JSON files, each named like its scan."
# Title, noun and advice.
_KINDS: dict[What, tuple[str, str, str]] = {
    "scans": ("AS-OCT scans", "scan", _IMAGES),
    "photos": ("Fundus photographs", "photograph", _IMAGES),
    "scribbles": ("Scribbles", "scribble file", _LABELS),
    "masks": ("Full masks", "mask", _LABELS),
}
_UNGROUPED = (
    "A file with no patient counts as a patient of its own. If one person has several, say so above: "
    "otherwise a model is tested on people it has learnt from."
)


class ImportDialog(QDialog):
    imported = Signal()

    def __init__(self, parent: QWidget, session: Session, what: What, paths: Sequence[Path]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self.resize(QSize(1040, 620).boundedTo(parent.size() * 0.95))
        self._session, self._paths = session, list(paths)
        self._plan: ImportPlan | None = None
        self._task: Task[Any] | None = None
        self._grouper = Latest(self)
        self.stage: Stage = "choosing"

        self.kind = QComboBox()
        self.kind.setAccessibleName("What the files are")
        self.kind.addItems([title for title, _, _ in _KINDS.values()])
        self.kind.setCurrentIndex(list(_KINDS).index(what))
        self.kind.currentIndexChanged.connect(self._kind_chosen)
        add_files = button("Add files…", lambda: choose_files(self, "Choose files", self.add_paths))
        add_folder = button(
            "Add a folder…", lambda: choose_folder(self, "Choose a folder", lambda f: self.add_paths([f]))
        )
        self._clear = button("Clear", self._forget_paths)
        self._top = frame(
            row(label("Import", "heading"), self.kind, None, add_files, add_folder, self._clear)
        )
        self._empty = EmptyState("tray-arrow-down", "Drop files or folders here", "")
        self.table, self._pages, self.grouping = FileTable(), QStackedWidget(), GroupingControls()
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self.table)
        self.table.selection_changed.connect(lambda: self.grouping.select(self.table.selected()))
        self.grouping.changed.connect(self._regroup)
        self._summary, self._notes, self._bar = (
            label(role="heading"),
            label(role="warning", wrap=True),
            ProgressBar(),
        )
        self._notes.setMaximumHeight(110)
        self.link = QCheckBox("Leave the files where they are")
        self.link.setToolTip("Saves disk space, but the project then needs the drive that holds them.")
        self._close, self._start = button("Cancel", self.reject), button("Import", self._import, "primary")
        bottom = row(self._summary, None, self.link, 8, self._close, self._start)
        layout = column(
            self._top, self._pages, self.grouping, self._notes, self._bar, bottom, margin=16, spacing=10
        )
        layout.setStretchFactor(self._pages, 1)
        self.setLayout(layout)
        self._check()

    @property
    def what(self) -> What:
        return list(_KINDS)[self.kind.currentIndex()]

    @property
    def _of_images(self) -> bool:
        return self.what in ("scans", "photos")

    def add_paths(self, paths: Sequence[Path]) -> None:
        self._paths = [*self._paths, *paths]
        self._check()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self.stage == "choosing" and bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_paths(dropped_paths(event))

    def reject(self) -> None:
        """While files are being imported, stop that first, so that the user sees what came of it."""
        if self._task and self.stage == "importing":
            self._task.cancel()
        else:
            super().reject()

    def _forget_paths(self) -> None:
        self._paths = []
        self._check()
        self.grouping.use_manifest(None)
        self.grouping.discard_edits()

    def _kind_chosen(self) -> None:
        if self._plan and self._of_images:
            self._regroup()
        else:
            self._check()

    def _check(self) -> None:
        project, what, paths = self._session.project, self.what, self._paths
        self._plan = None
        self._grouper.cancel()
        self._empty.advice.setText(_KINDS[what][2])
        self.table.show_files([], with_patients=self._of_images)
        if not paths:
            self._enter("choosing")
        elif what == "scribbles" or what == "masks":
            self._run("checking", lambda progress: plan_labels(project, what, paths, progress), self._planned)
        else:
            self._run("checking", lambda progress: plan_import(project, paths, progress), self._planned)

    def _planned(self, plan: ImportPlan | LabelImport) -> None:
        if isinstance(plan, LabelImport):
            self._show(rows.label_rows(plan), [])
            return
        self._plan = plan
        beside = [f.path for f in plan.skipped if f.path.name.lower() in ("manifest.csv", "manifest.xlsx")]
        if len(beside) == 1 and self.grouping.manifest is None:
            self.grouping.use_manifest(beside[0])
        else:
            self._regroup()

    def _regroup(self) -> None:
        if (plan := self._plan) is None:
            return
        manifest, pattern, edits = self.grouping.manifest, self.grouping.pattern, self.grouping.edits

        def work(_: Progress) -> tuple[list[rows.Row], list[str], bool]:
            paths = [file.path for group in (plan.new, plan.duplicates, plan.skipped) for file in group]
            try:
                grouping = group_files(paths, manifest, pattern, edits)
            except OculoopError as error:
                return rows.image_rows(plan, group_files(paths), manifest), [str(error)], False
            made = rows.image_rows(plan, grouping, manifest)
            alone = sum(each.status == rows.NEW and not each.patient for each in made)
            return made, grouping.notes + [_UNGROUPED] * (alone > 1), True

        self._start.setEnabled(False)
        self._grouper.run(work, lambda result: self._show(*result), self._failed)

    def _show(self, shown: Sequence[rows.Row], notes: Sequence[str], sound: bool = True) -> None:
        self.table.show_files(shown, with_patients=self._of_images)
        summary = rows.summary(shown, _KINDS[self.what][1], with_patients=self._of_images)
        self._enter("choosing", summary, notes)
        # Importing only duplicates is of use too: it regroups them and finds moved files again.
        self._start.setEnabled(sound and any(each.status != rows.SKIPPED for each in shown))

    def _import(self) -> None:
        project, person, what, paths = self._session.project, self._session.person, self.what, self._paths
        manifest, pattern, edits = self.grouping.manifest, self.grouping.pattern, self.grouping.edits
        link = self.link.isChecked()

        def work(progress: Progress) -> ImportResult | LabelImport:
            if what == "scribbles" or what == "masks":
                return import_labels(project, what, paths, person, progress)
            return import_images(
                project,
                "scan" if what == "scans" else "photo",
                paths,
                manifest=manifest,
                pattern=pattern,
                edits=edits,
                link=link,
                person=person,
                progress=progress,
            )

        self._run("importing", work, self._imported)

    def _imported(self, result: ImportResult | LabelImport) -> None:
        """Close, unless something happened that the table did not foretell."""
        self._announce()
        self.imported.emit()
        summary = f"Imported {counted(len(result.added), _KINDS[self.what][1])}."
        self._session.message.emit(summary)
        left_out = rows.left_out(result.duplicates, result.skipped)
        notes = result.changes if isinstance(result, ImportResult) else []
        foretold = {each.path for each in self.table.files if each.status != rows.NEW}
        if notes or any(each.path not in foretold for each in left_out):
            self.table.show_files(left_out, with_patients=False)
            self._enter("finished", summary, notes)
        else:
            self.accept()

    def _failed(self, error: Exception) -> None:
        importing = self.stage == "importing"
        if importing:
            self._announce()
        outcome = "Nothing was imported." if self._of_images else "The files imported so far are kept."
        cause = [] if isinstance(error, Cancelled) else [str(explain(self._session.project, error))]
        self._enter("choosing", outcome if importing else "", cause)
        self._start.setEnabled(importing)

    def _announce(self) -> None:
        (self._session.images_changed if self._of_images else self._session.annotations_changed).emit()

    def _run(self, stage: Stage, work: Callable[[Progress], Any], then: Callable[[Any], None]) -> None:
        self._enter(stage, "Looking for files")
        self._bar.show_update(Update(""))
        self._task = Task(self, work, then, self._failed, self._advance)

    def _advance(self, update: Update) -> None:
        self._summary.setText(f"{update.stage}: {update.done:,.0f} of {update.total:,.0f}")
        self._bar.show_update(update)

    def _enter(self, stage: Stage, summary: str = "", notes: Sequence[str] = ()) -> None:
        self.stage = stage
        self._summary.setText(summary)
        self._notes.setText("\n".join(notes))
        self._notes.setVisible(bool(notes))
        self._pages.setCurrentWidget(self.table if self._paths else self._empty)
        self._bar.setVisible(stage in ("checking", "importing"))
        for control in (self._top, self.grouping, self.link):
            control.setEnabled(stage == "choosing")
        for control in (self.grouping, self.link):
            control.setVisible(self._of_images and bool(self._paths) and stage != "finished")
        self._clear.setVisible(bool(self._paths))
        self._close.setText({"importing": "Stop", "finished": "Close"}.get(stage, "Cancel"))
        self._start.setVisible(stage != "finished")
        self._start.setEnabled(False)
