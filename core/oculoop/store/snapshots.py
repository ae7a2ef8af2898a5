"""Copying, checking and compacting whole database files, also while they are in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.store.database import LOCK_WAIT_SECONDS, explained


def _open(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None))


def save(database: Path, snapshot: Path) -> None:
    """Write one consistent, self-contained copy."""
    with explained(), _open(database) as source:
        source.execute("VACUUM INTO ?", (str(snapshot),))


def load(snapshot: Path, database: Path) -> None:
    """Replace the database's content under its own locks, so that other programs may keep it open."""
    with explained(), _open(snapshot) as source, _open(database) as target:
        source.backup(target)


def is_sound(database: Path) -> bool:
    try:
        with _open(database) as db:
            return (
                db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                and not db.execute("PRAGMA foreign_key_check").fetchall()
                and bool(db.execute("SELECT name FROM sqlite_master").fetchall())
            )
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return False
        with explained():
            raise


def compact(database: Path) -> None:
    """Rewrite the file, so that no deleted row lingers in a free page or in the log."""
    with explained(), _open(database) as db:
        db.execute("VACUUM")
        blocked, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        raise OculoopError("Another program is reading this project. Close it and try again.")
