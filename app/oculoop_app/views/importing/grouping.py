"""The controls that say how files group into patients and eyes."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from oculoop.formats.manifests import Details
from oculoop.formats.patterns import BY_FOLDER
from oculoop_app.views.importing.rows import NEW, Row
from oculoop_app.widgets.basics import button, column, frame, label, row
from oculoop_app.widgets.dialogs import TABLES, choose_file
from oculoop_app.widgets.wording import counted

_RULES = {
    "From DICOM headers, where there are any": None,
    "Each folder is one patient": BY_FOLDER,
    "The file name up to the first _": "{patient}_*",
    "The file name up to the first -": "{patient}-*",
    "A pattern of my own": "{patient}_{eye}_*",
}


class GroupingControls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.manifest: Path | None = None
        self.edits: dict[Path, Details] = {}
        self._selected: list[Path] = []
        self.rule, self.own_pattern = QComboBox(), QLineEdit()
        self.rule.addItems(list(_RULES))
        self.rule.setAccessibleName("How files group into patients")
        self.rule.currentIndexChanged.connect(self._rule_chosen)
        self.own_pattern.setAccessibleName("Pattern")
        self.own_pattern.setToolTip("{patient} once, {eye} if you like, * for any text and / between folders")
        self.own_pattern.setMinimumWidth(180)
        self.own_pattern.textEdited.connect(self.changed)
        self.own_pattern.hide()
        self._manifest_name = label(role="muted")
        self._manifest_button = button("Use a manifest…", self._toggle_manifest)
        self._manifest_button.setToolTip(
            "A table with an image column, and any of patient, eye, split and spacing"
        )

        self._which = label(role="muted")
        self.patient = QLineEdit()
        self.patient.setPlaceholderText("Patient")
        self.patient.setAccessibleName("Patient of the selected files")
        self.patient.returnPressed.connect(self._set_patient)
        self._by_hand = frame(
            row(
                self.patient,
                button("Set patient", self._set_patient),
                button("Right eye (OD)", lambda: self._edit(Details(eye="OD"))),
                button("Left eye (OS)", lambda: self._edit(Details(eye="OS"))),
            )
        )
        self._undo = button("Discard my changes", self.discard_edits)
        self._undo.hide()
        rules = row(
            label("Patients"), self.rule, self.own_pattern, None, self._manifest_name, self._manifest_button
        )
        self.setLayout(column(rules, row(self._which, None, self._undo, self._by_hand)))
        self.select([])

    @property
    def pattern(self) -> str | None:
        return None if self.rule.currentIndex() == 0 else self.own_pattern.text()

    def select(self, rows: Sequence[Row]) -> None:
        self._selected = [row.path for row in rows if row.status == NEW]
        self._by_hand.setEnabled(bool(self._selected))
        chosen = counted(len(self._selected), "file") + " selected"
        self._which.setText(chosen if self._selected else "Select files to change their patient or eye.")

    def use_manifest(self, manifest: Path | None) -> None:
        self.manifest = manifest
        self._manifest_name.setText(manifest.name if manifest else "")
        self._manifest_button.setText("Do without it" if manifest else "Use a manifest…")
        self.changed.emit()

    def _toggle_manifest(self) -> None:
        if self.manifest:
            self.use_manifest(None)
        else:
            choose_file(self, "Choose a manifest", TABLES, self.use_manifest)

    def _rule_chosen(self) -> None:
        self.own_pattern.setText(_RULES[self.rule.currentText()] or "")
        self.own_pattern.setVisible(self.rule.currentIndex() == len(_RULES) - 1)
        self.changed.emit()

    def _set_patient(self) -> None:
        if name := " ".join(self.patient.text().split()):
            self._edit(Details(patient=name))
            self.patient.clear()

    def _edit(self, details: Details) -> None:
        self.edits = self.edits | {
            path: details.over(self.edits.get(path, details)) for path in self._selected
        }
        self._undo.show()
        self.changed.emit()

    def discard_edits(self) -> None:
        self.edits = {}
        self._undo.hide()
        self.changed.emit()
