"""A project's settings: JSON values by key."""

from typing import Any

import sqlalchemy as sa

from oculoop.store.database import Database, metadata

settings = sa.Table(
    "settings",
    metadata,
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("value", sa.JSON, nullable=False),
)


def get(db: Database, key: str, default: Any = None) -> Any:
    value = db.scalar(sa.select(settings.c.value).where(settings.c.key == key))
    return default if value is None else value


def put(db: Database, key: str, value: Any) -> None:
    db.execute(settings.delete().where(settings.c.key == key))
    db.execute(settings.insert().values(key=key, value=value))
