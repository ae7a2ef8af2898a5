"""Files that are written whole or not at all, and named by their content."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oculoop.errors import OculoopError


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` once the block has written it.

    A durable file is on the disk before it gets its name. Caches need not pay for that.
    """
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            if durable:
                with partial.open("r+b") as file:
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OculoopError(
            f"Could not write to {path.parent}: {error.strerror}. "
            "Check that the disk has space and that the folder is not read-only."
        ) from error


def write_file(path: Path, data: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as partial:
        partial.write_bytes(data)


def content_path(folder: Path, digest: str) -> Path:
    return folder / digest[:2] / digest


def put(folder: Path, data: bytes) -> str:
    """Keep the bytes in the folder under their hash, which is returned."""
    digest = content_hash(data)
    if not is_intact(folder, digest):
        write_file(content_path(folder, digest), data)
    return digest


def digests(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("??/[!.]*")}


def is_intact(folder: Path, digest: str) -> bool:
    path = content_path(folder, digest)
    return path.is_file() and content_hash(path.read_bytes()) == digest


def get(folder: Path, digest: str, spare: Path) -> bytes:
    """The bytes that `put` kept, never others. A damaged file is mended from the `spare` folder."""
    if not is_intact(folder, digest):
        if not is_intact(spare, digest):
            raise OculoopError(
                f"The project's file {folder.name}/{digest[:2]}/{digest} is missing or damaged, and has no "
                "backup here. Fetch it from a copy of the project, or import the original again."
            )
        put(folder, content_path(spare, digest).read_bytes())
    return content_path(folder, digest).read_bytes()
