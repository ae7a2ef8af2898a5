"""Grading photographs: votes, skips, undo and adjudication. Each call is on the disk when it returns."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from oculoop.errors import OculoopError
from oculoop.grading.protocols import REPEAT_AFTER_READS, Protocol
from oculoop.grading.scales import Scale, load_scale
from oculoop.grading.tally import Tally, pool_ungradable
from oculoop.operations.ledger import load_ledger, protocol_of, scale_of
from oculoop.store import images, records, settings, votes
from oculoop.store.database import Database
from oculoop.store.project import Project
from oculoop.store.votes import Vote, VoteKind, grader_key


def get_scale(project: Project) -> Scale:
    with project.read() as db:
        return scale_of(db)


def revise_scale(project: Project, name_or_path: str | Path) -> Scale:
    """Take names, rubrics and new grades from a scale. A grade that it lacks is retired, with its votes."""
    new = load_scale(name_or_path)
    with project.write() as db:
        scale = scale_of(db).revised(new) if votes.last_added(db) else new
        settings.put(db, "scale", scale.to_json())
    return scale


def get_protocol(project: Project) -> Protocol:
    with project.read() as db:
        return protocol_of(db)


def set_protocol(project: Project, protocol: Protocol) -> None:
    with project.write() as db:
        settings.put(db, "protocol", asdict(protocol))


def tally_votes(project: Project) -> Tally:
    """Counts, label and entropy of every photograph, in order of id. Not masked: not for a grader's eyes."""
    with project.read() as db:
        return load_ledger(db).tally


def owed_photos(project: Project, grader: str | None = None) -> list[str]:
    """The photographs that need a read which this grader has neither given nor skipped, in order of id."""
    with project.read() as db:
        ledger = load_ledger(db)
        if grader is None:
            return ledger.ids(ledger.tally.reads_needed > 0)
        if grader_key(grader) in votes.withdrawn(db):
            return []
    return ledger.ids(ledger.owed(grader) & ~ledger.touched(grader, "skip"))


def due_repeats(db: Database, grader: str) -> list[str]:
    """The photographs that the grader should now be shown again, without being told."""
    protocol, key = protocol_of(db), grader_key(grader)
    if not protocol.repeat_share:
        return []
    reads = votes.latest_reads(db, grader, None)
    settled = {r.image_id for i, r in enumerate(reads) if i < REPEAT_AFTER_READS or r.kind != "vote"}
    chosen = (read.image_id for read in reversed(reads) if protocol.repeats(key, read.image_id))
    return [image_id for image_id in dict.fromkeys(chosen) if image_id not in settled]


def cast_vote(
    project: Project,
    image_id: str,
    grade_id: int,
    person: str,
    *,
    seconds: float | None = None,
    note: str = "",
    vcdr: float | None = None,
) -> None:
    """Record a grader's vote. Another on the same photograph replaces it, unless it is a hidden repeat."""
    if vcdr is not None and not 0 <= vcdr <= 1:
        raise OculoopError(f"A cup/disc ratio lies between 0 and 1, not at {vcdr:.2f}. Measure it again.")
    with project.write() as db:
        _check(db, image_id, person, grade_id)
        history = votes.history(db, image_id, person)
        kind = _kind_of_read(db, image_id, person) if history else "vote"
        assisted = kind == "vote" and _saw_other_opinions(db, image_id, person, history)
        first_reads = protocol_of(db).first_reads
        vote = Vote(
            image_id,
            person,
            kind,
            grade_id,
            "graded",
            first_reads,
            None,
            note or None,
            vcdr,
            assisted,
            seconds,
        )
        votes.add(db, [vote])


def skip(
    project: Project, image_id: str, person: str, *, seconds: float | None = None, note: str = ""
) -> None:
    """Take a photograph out of this grader's queue. It stays open to the others."""
    with project.write() as db:
        _check(db, image_id, person)
        votes.add(db, [Vote(image_id, person, "skip", note=note or None, seconds=seconds)])


def restore_skipped(project: Project, person: str) -> int:
    """Put a grader's skipped photographs back in their queue, and return how many there were."""
    with project.write() as db:
        skips = [read for read in votes.latest_reads(db, person, None) if read.kind == "skip"]
        for read in skips:
            records.withdraw(db, read.id, read.image_id, person)
    return len(skips)


def undo_vote(project: Project, person: str) -> str | None:
    """Withdraw the grader's last vote or skip. Returns its photograph's id, or None if there is none."""
    with project.write() as db:
        for read in votes.latest_reads(db, person, 1):
            records.withdraw(db, read.id, read.image_id, person)
            return read.image_id
    return None


def adjudicate(project: Project, image_id: str, grade_id: int | None, person: str, *, note: str = "") -> None:
    """Give a photograph its final label, or with None take that back. The votes stay as they are."""
    with project.write() as db:
        _check(db, image_id, person, grade_id)
        if grade_id is not None:
            votes.add(
                db, [Vote(image_id, person, "adjudication", grade_id, note=note or None, assisted=True)]
            )
            return
        for ruling in votes.live(db, image_id):
            if ruling.kind == "adjudication":
                records.withdraw(db, ruling.id, image_id, person)


def enter_panel(project: Project, image_id: str, grade_ids: Mapping[str, int | None], person: str) -> None:
    """Type in several graders' votes on one photograph. None takes back a vote that was typed in."""
    with project.write() as db:
        _check(db, image_id, person)
        for grader, grade_id in grade_ids.items():
            _check(db, image_id, grader, grade_id)
            own = [vote for vote in _standing(db, image_id, grader) if vote.kind == "vote"]
            if grade_id == (own[-1].grade_id if own else None):
                continue
            if own and own[-1].origin == "graded":
                raise OculoopError(
                    f"{grader} graded this photograph in person, and only they can change that."
                )
            for vote in own:
                records.withdraw(db, vote.id, image_id, person)
            if grade_id is not None:
                votes.add(db, [Vote(image_id, grader, "vote", grade_id, "panel", entered_by=person)])
        # Whoever types a panel's votes has seen them.
        if not any(record.kind == "unmask" for record in _standing(db, image_id, person)):
            votes.add(db, [Vote(image_id, person, "unmask")])


def _check(db: Database, image_id: str, grader: str, grade_id: int | None = None) -> None:
    if images.get(db, image_id).kind != "photo":
        raise OculoopError("That image is a scan. Only photographs are graded.")
    if grader_key(grader) in votes.withdrawn(db):
        raise OculoopError(f"{grader} was withdrawn from this study. The study's lead can reinstate them.")
    if grade_id is not None and (grade := scale_of(db).grade(grade_id)).retired:
        raise OculoopError(f"The grade '{grade.name}' is no longer in use. Choose another.")


def _standing(db: Database, image_id: str, grader: str) -> list[Vote]:
    return [vote for vote in votes.live(db, image_id) if grader_key(vote.person) == grader_key(grader)]


def _kind_of_read(db: Database, image_id: str, grader: str) -> VoteKind:
    repeated = any((v.kind, v.origin) == ("repeat", "graded") for v in _standing(db, image_id, grader))
    return "repeat" if repeated or image_id in due_repeats(db, grader) else "vote"


def _saw_other_opinions(db: Database, image_id: str, grader: str, history: list[Vote]) -> bool:
    """By asking to, or in Review, which shows a photograph once it is settled or they have voted on it."""
    if any(record.kind in ("unmask", "adjudication") for record in history):
        return True
    if not (look := votes.last_look(db, grader)):
        return False
    if any(record.kind == "vote" and record.created_at < look for record in history):
        return True
    earlier = [record for record in votes.live(db, image_id) if record.created_at < look]
    if any(record.kind == "adjudication" for record in earlier):
        return True
    said = list({grader_key(v.person): v.grade_id for v in earlier if v.kind == "vote"}.values())
    scale = scale_of(db)
    counts = np.array([[said.count(grade.id) for grade in scale.grades]])
    return not protocol_of(db).reads_needed(pool_ungradable(counts, len(scale.gradable)))[0]
