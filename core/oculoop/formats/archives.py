"""The container of packets, returns and exported models: a zip file with a JSON manifest.

Members are only ever read by name into memory, so no archive can choose where anything is written.
"""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from oculoop.errors import OculoopError
from oculoop.limits import MAX_ARCHIVE_MEMBER_BYTES

FORMAT = 1

_MANIFEST = "manifest.json"


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    content: str
    """What the file is, in words that can be shown."""
    format: int = FORMAT


M = TypeVar("M", bound=Manifest)


class Archive:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file

    def add(self, name: str, data: bytes) -> None:
        self._file.writestr(name, data)

    def add_manifest(self, manifest: Manifest) -> None:
        self._file.writestr(_MANIFEST, manifest.model_dump_json(), zipfile.ZIP_DEFLATED)

    def read(self, name: str) -> bytes:
        if self._file.getinfo(name).file_size > MAX_ARCHIVE_MEMBER_BYTES:
            raise OculoopError(f"it holds a part of over {MAX_ARCHIVE_MEMBER_BYTES >> 20} MB.")
        return self._file.read(name)

    def manifest(self, kind: type[M]) -> M:
        text = self.read(_MANIFEST)
        found, wanted = Manifest.model_validate_json(text), kind.model_fields["content"].default
        if found.content != wanted:
            raise OculoopError(f"it is a {found.content}, not a {wanted}.")
        if found.format > FORMAT:
            raise OculoopError("it was made by a newer Oculoop. Update Oculoop to read it.")
        return kind.model_validate_json(text)


@contextmanager
def writing(path: Path) -> Iterator[Archive]:
    with zipfile.ZipFile(path, "w") as file:
        yield Archive(file)


@contextmanager
def reading(path: Path) -> Iterator[Archive]:
    """Whatever goes wrong within the block is reported with the file's name."""
    if not path.is_file():
        raise OculoopError(f"There is no file {path}.")
    try:
        with zipfile.ZipFile(path) as file:
            yield Archive(file)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        NotImplementedError,
        ValidationError,
    ) as error:
        raise OculoopError(
            f"{path.name} was refused: it is damaged, incomplete or not an Oculoop file. Ask for it again."
        ) from error
    except OculoopError as error:
        raise OculoopError(f"{path.name} was refused: {error}") from error
