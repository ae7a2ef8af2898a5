"""Creating a project's tables, and bringing those of an older release up to date."""

import importlib
import pkgutil

import sqlalchemy as sa

import oculoop.store
from oculoop.store.database import Database, metadata


def all_tables() -> list[sa.Table]:
    """Every table, each after those that it refers to."""
    for module in pkgutil.iter_modules(oculoop.store.__path__, "oculoop.store."):
        importlib.import_module(module.name)
    return metadata.sorted_tables


def create(db: Database) -> None:
    metadata.create_all(db, all_tables())
