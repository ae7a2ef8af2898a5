"""Connections to a project's SQLite file, and what its failures mean to a user."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from oculoop.errors import OculoopError

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
Database = sa.Connection

LOCK_WAIT_SECONDS = 60

DAMAGED = "The project's database is damaged. Restore a backup (File > Restore, or `oculoop restore`)."
_READ_ONLY = "The project's folder is read-only. Copy the project to a folder that you can write to."
_EXPLANATIONS = {
    sqlite3.SQLITE_FULL: "The disk is full, so the last change was not saved. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "The disk refused the last change. Check that it is connected and not full.",
    sqlite3.SQLITE_BUSY: "Another program is changing this project. Try again when it has finished.",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
}


def connect(path: Path, *, write_ahead: bool) -> sa.Engine:
    """Write-ahead logging lets readers and a writer work at once, but needs a local disk."""
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        # The driver's own transaction handling leaves reads outside it: `transaction` says BEGIN itself.
        connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
        max_overflow=-1,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute(f"PRAGMA journal_mode = {'WAL' if write_ahead else 'DELETE'}")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA cache_size = -32000")

    return engine


@contextmanager
def explained() -> Iterator[None]:
    """Turn a failure of the disk or the file into an error with a remedy."""
    try:
        yield
    except (sa.exc.DBAPIError, sqlite3.Error) as error:
        primary_code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
        if primary_code not in _EXPLANATIONS:
            raise
        raise OculoopError(_EXPLANATIONS[primary_code]) from error


@contextmanager
def transaction(engine: sa.Engine, *, writing: bool) -> Iterator[Database]:
    with explained(), engine.begin() as db:
        # A writer takes the lock first: SQLite does not wait when a reader later tries to upgrade.
        db.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
        yield db
