"""A project: one movable folder with a database and files."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from oculoop.store import database, location
from oculoop.store.database import Database

DATABASE_NAME = "project.sqlite"


class Project:
    """An open project. Any thread may use it; another process opens its own from `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder = folder.resolve()
        self.database = folder / DATABASE_NAME
        self.images = folder / "images"
        self.masks = folder / "masks"
        self.models = folder / "models"
        self.cache = folder / "cache"
        self.backups = folder / "backups"
        self.spare_masks = self.backups / "masks"
        self.logs = folder / "logs"
        self.changed = False  # Since the last backup.
        self.engine = database.connect(self.database, write_ahead=not location.on_network_share(folder))

    def read(self) -> AbstractContextManager[Database]:
        """One consistent view of the project."""
        return database.transaction(self.engine, writing=False)

    def write(self) -> AbstractContextManager[Database]:
        """One transaction, on the disk when the block ends. Keep it short: other writers wait."""
        self.changed = True
        return database.transaction(self.engine, writing=True)

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
