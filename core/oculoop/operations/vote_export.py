"""Tables of votes and of final labels."""

from pathlib import Path

from oculoop.formats.tables import write_table
from oculoop.operations.images import check_destination, export_names
from oculoop.operations.ledger import load_ledger
from oculoop.store import images, votes
from oculoop.store.project import Project


def export_votes(project: Project, out: Path | str, *, pseudonymise: bool = False) -> int:
    """Write the votes, repeats and adjudications that count, in a form that imports again. Returns how many.

    Notes are free text that may name a patient, so a pseudonymised table has none.
    """
    check_destination(project, Path(out))
    with project.read() as db:
        ledger, records = load_ledger(db), votes.live(db)
        patients = votes.photo_column(db, "patient_id")
    names, grades = export_names(project, "photo", pseudonymise=pseudonymise), ledger.scale.grades
    item, grader, grade = ledger.item.tolist(), ledger.grader.tolist(), ledger.grade.tolist()
    rows = []
    for i in sorted(ledger.counted("repeat", "adjudication"), key=lambda i: names[records[i].image_id]):
        vote = records[i]
        what = names[vote.image_id], ledger.graders[grader[i]], grades[grade[i]].name, vote.kind
        how = vote.origin, vote.first_reads, vote.assisted, vote.seconds, vote.created_at
        rows.append((*what, patients[item[i]], vote.vcdr, None if pseudonymise else vote.note, *how))
    columns = "image grader grade kind patient vcdr note origin first_reads assisted seconds time"
    write_table(out, columns.split(), rows)
    return len(rows)


def export_labels(project: Project, out: Path | str, *, pseudonymise: bool = False) -> int:
    """Write a row per photograph, and return how many. A tie has no label until it is adjudicated."""
    check_destination(project, Path(out))
    with project.read() as db:
        tally, photos = load_ledger(db).tally, {photo.id: photo for photo in images.of_kind(db, "photo")}
    names, grades = export_names(project, "photo", pseudonymise=pseudonymise), tally.scale.grades
    labels = [grades[position] if position >= 0 else None for position in tally.label.tolist()]
    counts = tally.all_counts.sum(axis=1).tolist()
    columns = {
        "image": [names[image_id] for image_id in tally.image_ids],
        "votes": counts,
        "entropy": tally.entropy.tolist(),
        "label": [grade and grade.name for grade in labels],
        "referable": [grade.referable if grade and grade.gradable else None for grade in labels],
        "hard": [hard if count else None for hard, count in zip(tally.hard, counts, strict=True)],
        "provisional": tally.provisional.tolist(),
        "status": tally.status.tolist(),
        "reads_needed": tally.reads_needed.tolist(),
        "patient": [photos[image_id].patient_id for image_id in tally.image_ids],
        "eye": [photos[image_id].eye for image_id in tally.image_ids],
        "split": [photos[image_id].split for image_id in tally.image_ids],
        **{f"votes {grade.name}": tally.all_counts[:, i].tolist() for i, grade in enumerate(grades)},
    }
    write_table(out, list(columns), sorted(zip(*columns.values(), strict=True), key=lambda row: row[0]))
    return len(labels)
