"""Putting files under their patients, and patients into their splits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from oculoop.formats.manifests import Details, one_split_each
from oculoop.formats.names import folded, plain_number
from oculoop.selection.splits import Split, draw_splits
from oculoop.store import images, models, settings
from oculoop.store.database import Database
from oculoop.store.images import Kind, Patient

_UNGROUPED = "image:"


@dataclass(frozen=True, slots=True)
class Placement:
    content_hash: str
    name: str
    details: Details


def place(db: Database, kind: Kind, placements: Sequence[Placement]) -> tuple[dict[str, str], list[str]]:
    """Create and move patients as the details ask. Returns each file's patient id, and notes for the user.

    A file that a model has used never changes split, so no regrouping can make a model's score dishonest.
    """
    known = images.first_frames(db)
    patients = {folded(patient.key): patient for patient in images.all_patients(db)}
    key_of = {patient.id: key for key, patient in patients.items()}
    frozen: dict[str, Split] = {key_of[p]: patients[key_of[p]].split for p in models.used_patients(db)}
    members: dict[str, list[Placement]] = defaultdict(list)
    notes = []
    # In order of hash, so that neither split nor pseudonym follows file names, which may give the diagnosis.
    for file in sorted(placements, key=lambda file: file.content_hash):
        old = key_of[known[file.content_hash].patient_id] if file.content_hash in known else None
        key = folded(file.details.patient or "") or old or _UNGROUPED + file.content_hash
        if old in frozen and frozen.setdefault(key, frozen[old]) != frozen[old]:
            notes.append(
                f"{file.name} stays with its present patient: a model has used it for {frozen[old]}, "
                f"and its new patient for {frozen[key]}."
            )
            key = old
        members[key].append(file)

    asked = one_split_each((key, f.name, f.details.split) for key, group in members.items() for f in group)
    notes += [
        f"The patient of {members[key][0].name} stays in {frozen[key]}, not {split}: a model has used them."
        for key, split in asked.items()
        if frozen.get(key, split) != split
    ]
    splits = {key: patient.split for key, patient in patients.items()} | asked | frozen
    by_number = {plain_number(key): key for key in patients}
    for key in (key for key in members if key not in splits and plain_number(key) in by_number):
        splits[key] = splits[by_number[plain_number(key)]]
        notes.append(
            f"The patient id of {members[key][0].name} differs from an earlier one only in leading zeros. "
            "They count as two patients, in one split. If they are one, correct the id and import again."
        )
    placed = {file.content_hash for file in placements}
    # Scans and photographs train different models, so each kind has its own shares.
    peers = {key_of[i.patient_id] for h, i in known.items() if i.kind == kind and h not in placed} | set(
        members
    )
    undrawn = [key for key in members if key not in splits]
    settled = [splits[key] for key in peers if key in splits]
    splits.update(zip(undrawn, draw_splits(settled, len(undrawn)), strict=True))

    for key, patient in patients.items():
        if splits[key] != patient.split:
            images.set_split(db, patient.id, splits[key])
    patients |= _add_patients(
        db, {key: group for key, group in members.items() if key not in patients}, splits
    )
    patient_ids = {file.content_hash: patients[key].id for key, group in members.items() for file in group}
    moved = [known[h] for h, patient in patient_ids.items() if h in known and known[h].patient_id != patient]
    for image in moved:
        images.inherit_models(db, image.patient_id, patient_ids[image.content_hash])
        images.update_file(db, image.content_hash, {"patient_id": patient_ids[image.content_hash]})
    if moved:
        notes.append(f"{len(moved)} of the project's files moved to another patient.")
    return patient_ids, notes


def _add_patients(
    db: Database, new: dict[str, list[Placement]], splits: dict[str, Split]
) -> dict[str, Patient]:
    """Pseudonyms count up and are never used again, so nothing can be worked out from one."""
    last: int = settings.get(db, "last_patient", 0)
    added = {}
    for number, (key, (first, *_)) in enumerate(new.items(), start=last + 1):
        given = (first.details.patient or "").strip()
        added[key] = Patient(f"anon-{number:04}", given or key, splits[key], grouped=bool(given))
    images.add_patients(db, list(added.values()))
    settings.put(db, "last_patient", last + len(added))
    return added
