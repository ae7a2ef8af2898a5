"""Counts over a whole project, taken in the database so that they stay quick in a large one."""

import sqlalchemy as sa

from oculoop.store.database import Database
from oculoop.store.images import Kind, images, patients
from oculoop.store.records import is_live
from oculoop.store.votes import votes


def by_split(db: Database, kind: Kind | None = None) -> dict[str, tuple[int, int]]:
    """The patients and the images in each split that has any."""
    query = sa.select(patients.c.split, sa.func.count(patients.c.id.distinct()), sa.func.count()).join(images)
    rows = db.execute((query.where(images.c.kind == kind) if kind else query).group_by(patients.c.split))
    return {split: (people, pictures) for split, people, pictures in rows}


def ungrouped(db: Database) -> int:
    """Images that count as their own patient because nobody said whose they are."""
    return db.execute(
        sa.select(sa.func.count()).join_from(images, patients).where(~patients.c.grouped)
    ).scalar_one()


def votes_by_grader(db: Database) -> dict[str, int]:
    """Each grader's current votes: one for each photograph."""
    query = sa.select(votes.c.grader_key, sa.func.count(votes.c.image_id.distinct()))
    rows = db.execute(query.where(votes.c.kind == "vote", is_live(votes)).group_by(votes.c.grader_key))
    return dict(rows.all())


def votes_by_origin(db: Database) -> dict[str, int]:
    query = sa.select(votes.c.origin, sa.func.count()).where(votes.c.kind == "vote", is_live(votes))
    return dict(db.execute(query.group_by(votes.c.origin)).all())
