"""Bringing in a table of votes: first a plan that can be looked at, then the import."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.formats.names import match_names
from oculoop.formats.tables import Table, parse_number
from oculoop.formats.votes import (
    Cell,
    Layout,
    mapped_values,
    mark_repeats,
    read_vote_table,
    resolve_layout,
    unused_columns,
    vote_cells,
)
from oculoop.grading.scales import Scale
from oculoop.operations.destinations import remember_inputs
from oculoop.operations.ledger import scale_of
from oculoop.operations.voting import get_scale
from oculoop.store import images, records, votes
from oculoop.store.database import Database
from oculoop.store.project import Project
from oculoop.store.votes import Vote, grader_key

__all__ = ["Layout", "VotePlan", "apply_votes", "import_votes", "plan_votes", "read_vote_table"]


@dataclass(frozen=True)
class VotePlan:
    table: Table
    layout: Layout
    values: dict[str, str | None]
    """What each text in the table stands for: a grade's name, '' for no vote, or None if unknown."""
    unknown_values: dict[str, int]
    """How often each occurs."""
    unmatched: dict[str, str]
    """Why each of these names stands for no photograph."""
    problems: list[str]
    """Anything else that is left out."""
    records: list[Vote]
    new: int = 0
    changed: int = 0
    """Imported earlier with another grade, which this table's replaces."""
    present: int = 0
    kept: int = 0
    """Given in Oculoop with another grade, which stays."""

    def summary(self) -> list[str]:
        kinds = Counter(record.kind for record in self.records)
        graders = {record.person for record in self.records if record.kind != "adjudication"}
        extras = "".join(f", {kinds[kind]} {kind}s" for kind in ("repeat", "adjudication") if kinds[kind])
        counts = (
            (self.changed, "replace a grade that was imported earlier"),
            (self.kept, "differ from a grade given in Oculoop, which is kept"),
        )
        return [
            f"{kinds['vote']} votes by {len(graders)} graders{extras}: "
            f"{self.new} new, {self.present} already in the project.",
            *(f"{count} {what}." for count, what in counts if count),
            *(f"Unknown value '{text}' ({n} times): left out." for text, n in self.unknown_values.items()),
            *(f"Unmatched image '{name}': {reason}" for name, reason in self.unmatched.items()),
            *self.problems,
        ]


def plan_votes(project: Project, source: Path | str | Table, layout: Layout | None = None) -> VotePlan:
    """What importing the table would do. Nothing is written."""
    table = source if isinstance(source, Table) else read_vote_table(source)
    with project.read() as db:
        scale, photos, gone = scale_of(db), images.of_kind(db, "photo"), votes.withdrawn(db)
    layout = resolve_layout(table, layout or Layout(), scale.spellings)
    cells = vote_cells(table, layout)
    values = _grade_names(scale, cells, layout)
    cells = [cell for cell in cells if values[cell.text] != ""]
    problems = [f"Column '{name}' is not read as votes." for name in unused_columns(table, layout)]
    nameless = dict.fromkeys(table.lines[cell.row] for cell in cells if not (cell.image and cell.grader))
    problems += [f"Row {line} names no image or no grader: left out." for line in nameless]
    cells = [cell for cell in cells if cell.image and cell.grader]
    graders = sorted({cell.grader for cell in cells})
    problems += [
        f"{name} is withdrawn, so their votes do not count." for name in graders if grader_key(name) in gone
    ]
    matches = match_names((cell.image for cell in cells), photos)
    ids = {name: photo.id for name, photo in matches.found.items()}
    matched = mark_repeats([cell for cell in cells if cell.image in ids], ids)
    grade_ids = {text: grade.id for text, name in values.items() if name and (grade := scale.find(name))}
    plan = VotePlan(
        table,
        layout,
        values,
        dict(Counter(cell.text for cell in cells if values[cell.text] is None)),
        dict.fromkeys(matches.missing, "No photograph in the project has this name.") | matches.ambiguous,
        problems,
        list(_records(table, layout, matched, ids, grade_ids)),
    )
    with project.read() as db:
        return _compare(db, plan)[0]


def apply_votes(project: Project, plan: VotePlan, person: str) -> VotePlan:
    """Add what the project lacks, in one transaction. Returns the plan with what was really done."""
    entered_by = records.name_of(person)
    with project.write() as db:
        done, additions = _compare(db, plan)
        votes.add(db, [vote._replace(entered_by=entered_by) for vote in additions])
        remember_inputs(db, [plan.table.path])
    return done


def import_votes(project: Project, path: Path | str, person: str, layout: Layout | None = None) -> VotePlan:
    """Plan and apply. A table that yields no vote at all is an error."""
    plan = plan_votes(project, path, layout)
    if not plan.records:
        grades = ", ".join(grade.name for grade in get_scale(project).offered)
        advice = f"Import the photographs first, and map other values to the grades ({grades}) with --map."
        raise OculoopError(
            "\n".join([f"{plan.table.name} has no usable vote. {advice}", *plan.summary()[1:21]])
        )
    return apply_votes(project, plan, person)


def _grade_names(scale: Scale, cells: list[Cell], layout: Layout) -> dict[str, str | None]:
    if wrong := [target for target in layout.values.values() if target and not scale.find(target)]:
        grades = ", ".join(grade.name for grade in scale.offered)
        raise OculoopError(f"The map names '{wrong[0]}', but this project's grades are {grades}.")
    # A scale may have a grade that is spelt like a marker of no vote.
    own = {name: name for name in scale.spellings}
    mapped = mapped_values(cells, own | dict(layout.values))
    return {
        text: name and (grade.name if (grade := scale.find(name)) else None) for text, name in mapped.items()
    }


def _records(
    table: Table, layout: Layout, cells: list[Cell], ids: dict[str, str], grade_ids: dict[str, int]
) -> Iterator[Vote]:
    """A long table also gives the further columns that an export of votes has."""
    notes, assisted, vcdr, seconds, first_reads = (
        table.cells(table.find(name) if layout.grader else None)
        for name in ("note", "assisted", "vcdr", "seconds", "first_reads")
    )

    def number(text: str, most: float) -> float | None:
        return value if text and (value := parse_number(text)) is not None and 0 <= value <= most else None

    for row, image, grader, text, kind in cells:
        if text in grade_ids:
            yield Vote(
                ids[image],
                grader,
                kind,
                grade_ids[text],
                "imported",
                layout.first_reads or int(number(first_reads[row], 100) or 0) or None,
                note=notes[row] or None,
                vcdr=number(vcdr[row], 1),
                assisted=assisted[row].casefold() == "true",
                seconds=number(seconds[row], 86_400),
            )


def _slot(image_id: str, person: str, kind: str, gone: set[str]) -> tuple[str, str, str]:
    """A photograph has one current vote per grader, and one adjudication that counts."""
    key = grader_key(person)
    return image_id, kind, key if kind == "vote" or key in gone else ""


def _compare(db: Database, plan: VotePlan) -> tuple[VotePlan, list[Vote]]:
    """The plan with its counts against the project as it is now, and the records to add."""
    held, repeats, gone = {}, Counter[tuple[str, str, int | None]](), votes.withdrawn(db)
    for image_id, person, kind, grade_id, origin, *_ in votes.live(db):
        if kind == "repeat":
            repeats[image_id, grader_key(person), grade_id] += 1
        elif grade_id is not None:
            held[_slot(image_id, person, kind, gone)] = grade_id, origin
    last_ruling = {vote.image_id: vote for vote in plan.records if vote.kind == "adjudication"}
    counts, additions = dict.fromkeys(("new", "changed", "present", "kept"), 0), []
    for vote in plan.records:
        if vote.kind == "repeat":
            repeats[key := (vote.image_id, grader_key(vote.person), vote.grade_id)] -= 1
            outcome = "new" if repeats[key] < 0 else "present"
        elif vote.kind == "adjudication" and vote is not last_ruling[vote.image_id]:
            continue
        elif (old := held.get(_slot(vote.image_id, vote.person, vote.kind, gone))) is None:
            outcome = "new"
        else:
            outcome = "present" if old[0] == vote.grade_id else "changed" if old[1] == "imported" else "kept"
        counts[outcome] += 1
        if outcome in ("new", "changed"):
            additions.append(vote)
    new, changed, present, kept = counts.values()
    return replace(plan, new=new, changed=changed, present=present, kept=kept), additions
