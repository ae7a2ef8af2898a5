"""Agreement between graders and the quality of each, for a project or for a bare table of votes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from oculoop.errors import OculoopError
from oculoop.formats.names import folded, stem
from oculoop.formats.tables import parse_number
from oculoop.formats.votes import (
    PATIENT,
    Layout,
    mapped_values,
    mark_repeats,
    read_vote_table,
    resolve_layout,
    unused_columns,
    vote_cells,
)
from oculoop.grading.agreement import Agreement, measure_agreement
from oculoop.grading.bootstrap import Estimate
from oculoop.grading.entropy import Ints
from oculoop.grading.quality import against_others, self_agreement
from oculoop.grading.reads import Reads
from oculoop.grading.table_grades import infer_grades
from oculoop.operations.ledger import Ledger, load_ledger
from oculoop.progress import Progress, silent
from oculoop.store import votes
from oculoop.store.project import Project

SAMPLES = 1000


@dataclass(frozen=True)
class GraderQuality:
    name: str
    withdrawn: bool
    votes: int
    confusion: Ints
    """(the others' grade, this grader's), in the order of `scale.grades`."""
    sensitivity: Estimate
    specificity: Estimate
    self_agreement: Estimate
    median_seconds: float | None
    assisted: int
    skipped: int


def project_agreement(
    project: Project, samples: int = SAMPLES, graders: Sequence[str] = (), progress: Progress = silent
) -> Agreement:
    """Among all who are not withdrawn, or only those of them that are named."""
    ledger, patients = _load(project)
    if graders:
        chosen = np.isin(np.arange(len(ledger.graders)), [ledger.require(name) for name in graders])
        ledger = replace(ledger, withdrawn=ledger.withdrawn | ~chosen)
    grades, classes = [grade.name for grade in ledger.scale.grades], len(ledger.scale.gradable)
    found = measure_agreement(ledger.reads, patients, ledger.graders, grades, classes, samples, progress)
    if assisted := int(ledger.assisted[ledger.counted()].sum()):
        return replace(
            found, notes=[*found.notes, f"{assisted} votes were cast after seeing other opinions."]
        )
    return found


def grader_quality(project: Project, samples: int = SAMPLES) -> list[GraderQuality]:
    """Everyone who has voted, the withdrawn too, in alphabetical order."""
    ledger, patients = _load(project)
    # Whether a later read exists depends on the grader's own vote, so it cannot help to judge that vote.
    first = ledger.reads.unconditional()
    counts, one_vote = first.counts(), np.eye(first.shape[2], dtype=np.int64)
    skips, rows = ledger.of_kind("skip"), []
    for grader in np.unique(ledger.all_reads.grader):
        own, gone = ledger.all_reads.where(ledger.all_reads.grader == grader), bool(ledger.withdrawn[grader])
        judged = own.votes() if gone else first.where(first.grader == grader)
        others = counts[judged.item] - (0 if gone else one_vote[judged.grade])
        accuracy = against_others(judged, others, ledger.scale, patients, samples)
        cast = ledger.current[ledger.grader[ledger.current] == grader]
        seconds = ledger.seconds[cast][~np.isnan(ledger.seconds[cast])]
        rows.append(
            GraderQuality(
                ledger.graders[grader],
                gone,
                len(cast),
                accuracy.confusion,
                accuracy.sensitivity,
                accuracy.specificity,
                self_agreement(own, patients, samples),
                float(np.median(seconds)) if len(seconds) else None,
                int(ledger.assisted[cast].sum()),
                int((skips & (ledger.grader == grader)).sum()),
            )
        )
    return rows


def table_agreement(
    path: Path | str,
    layout: Layout | None = None,
    order: Sequence[str] = (),
    samples: int = SAMPLES,
    progress: Progress = silent,
) -> Agreement:
    """Agreement in a table with any grades. Intervals are by its `patient` column if it has one."""
    table = read_vote_table(path)
    layout = resolve_layout(table, layout or Layout(), order)
    cells = vote_cells(table, layout)
    values = mapped_values(cells, {name: name for name in order} | dict(layout.values))
    cells = [cell for cell in cells if values[cell.text] and cell.kind != "adjudication"]
    if nameless := [cell for cell in cells if not (cell.image and cell.grader)]:
        line = table.lines[nameless[0].row]
        raise OculoopError(f"Row {line} of {table.name} has a grade but no image or no grader. Fill that in.")
    if not cells:
        raise OculoopError(f"{table.name} holds no votes.")
    keys = _image_keys({cell.image for cell in cells})
    cells = mark_repeats(cells, keys)
    grades, ordered, position = infer_grades(table.name, {values[cell.text] for cell in cells}, order)
    graders, grader = np.unique([cell.grader for cell in cells], return_inverse=True)
    items, first_cell, item = np.unique(
        [keys[c.image] for c in cells], return_index=True, return_inverse=True
    )
    patient_cells, stopping = table.cells(table.find(*PATIENT)), table.cells(table.find("first_reads"))
    numbers = {text: layout.first_reads or int(parse_number(text) or 0) for text in set(stopping)}
    reads = Reads(
        item,
        grader,
        np.array([position[values[cell.text]] for cell in cells]),
        np.array([cell.kind == "repeat" for cell in cells]),
        np.array([numbers[stopping[cell.row]] for cell in cells]),
        (len(items), len(graders), len(grades)),
    )
    patients = _numbered(folded(patient_cells[cells[i].row]) or f"\n{i}" for i in first_cell)
    found = measure_agreement(reads, patients, graders.tolist(), grades, ordered, samples, progress)
    notes = [f"Column '{name}' is not read as votes." for name in unused_columns(table, layout)]
    if repeats := int(reads.repeat.sum()):
        notes.append(f"{repeats} reads repeat an image by the same grader, and count only in Dawid-Skene.")
    return replace(found, notes=notes + found.notes)


def _image_keys(names: set[str]) -> dict[str, str]:
    """A name may lack its extension, but a.png and a.jpg are two images."""
    files = Counter(stem(file) for file in set(map(folded, names)) if file != stem(file))
    return {name: folded(name) if files[bare := stem(folded(name))] > 1 else bare for name in names}


def _load(project: Project) -> tuple[Ledger, Ints]:
    with project.read() as db:
        return load_ledger(db), _numbered(votes.photo_column(db, "patient_id"))


def _numbered(names: Iterable[str]) -> Ints:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int64)
