"""Creating a project's tables, and bringing those of an older release up to date."""

import importlib
import pkgutil
from pathlib import Path

import sqlalchemy as sa

import oculoop.store
from oculoop.errors import OculoopError
from oculoop.store.database import DAMAGED, Database, metadata

FORMAT = 1
"""The newest migration. It is repeated here so that opening a current project does not load Alembic."""

MIGRATIONS = Path(__file__).parent / "migrations"

_version = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


def all_tables() -> list[sa.Table]:
    """Every table, each after those that it refers to."""
    for module in pkgutil.iter_modules(oculoop.store.__path__, "oculoop.store."):
        importlib.import_module(module.name)
    return metadata.sorted_tables


def record_tables() -> list[sa.Table]:
    """The tables of human input."""
    return [table for table in all_tables() if table.info.get("record")]


def create(db: Database) -> None:
    metadata.create_all(db, all_tables())
    _version.create(db)
    db.execute(_version.insert().values(version_num=str(FORMAT)))


def is_outdated(db: Database) -> bool:
    """Whether the project needs `upgrade`. One from a newer release is refused."""
    if not sa.inspect(db).has_table(_version.name):
        raise OculoopError(DAMAGED)
    found = int(db.execute(_version.select()).scalar_one())
    if found > FORMAT:
        raise OculoopError(
            f"This project was saved by a newer Oculoop (format {found}; this one reads up to {FORMAT}). "
            "Update Oculoop to open it. Nothing was changed."
        )
    return found < FORMAT


def upgrade(db: Database) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
