"""Reading many image files at once, to learn what each is and, in an import, to keep it."""

import io
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from oculoop.errors import OculoopError
from oculoop.formats.header import Header
from oculoop.formats.images import UnreadableFile, decode_frames, decode_header, reading
from oculoop.formats.pictures import upright_size
from oculoop.formats.sources import Skipped
from oculoop.limits import MAX_FILE_BYTES
from oculoop.operations.images import THUMBNAIL_PX, keep_thumbnail, thumbnail_path
from oculoop.progress import Progress, track
from oculoop.store import files, images
from oculoop.store.project import Project


@dataclass(frozen=True, slots=True)
class Examined:
    path: Path
    content_hash: str
    size_bytes: int
    header: Header
    sizes_wh: tuple[tuple[int, int], ...]


def image_id(content_hash: str, frame: int, frame_count: int) -> str:
    return content_hash if frame_count == 1 else f"{content_hash}-{frame + 1:04}"


class Intake:
    """With a project it keeps thumbnails and, if `copy`, the files themselves."""

    def __init__(self, project: Project | None = None, *, copy: bool = False) -> None:
        self._project, self._copy = project, copy
        self._frame_counts: dict[str, int] = {}
        self._stored: dict[str, Path] = {}

    def examine(self, paths: Sequence[Path], stage: str, progress: Progress) -> list[Examined | Skipped]:
        # Hashing, decoding and waiting for the disk all release the interpreter's lock.
        pool = ThreadPoolExecutor(min(4, 2 * (os.cpu_count() or 1)))
        try:
            results = pool.map(self._examine, paths)
            return [next(results) for _ in track(paths, stage, progress)]
        finally:
            pool.shutdown(cancel_futures=True)

    @contextmanager
    def tidied(self) -> Iterator[None]:
        """Afterwards, however the block ended, remove what was kept for files that did not get in."""
        assert self._project is not None
        try:
            yield
        finally:
            with self._project.read() as db:
                strays = self._frame_counts.keys() - images.first_frames(db).keys()
            for digest in strays:
                files.content_path(self._project.images, digest).unlink(missing_ok=True)
                for frame in range(self._frame_counts[digest]):
                    name = image_id(digest, frame, self._frame_counts[digest])
                    thumbnail_path(self._project, name).unlink(missing_ok=True)

    def _examine(self, path: Path) -> Examined | Skipped:
        try:
            with reading(path) as file:
                header = _admit(path, file)
                file.seek(0)
                # One reading serves the hash, the decoder and the copy, so they cannot disagree.
                data = file.read()
                digest = files.content_hash(data)
                sizes = self._decode(data, digest, header.frame_count)
        except UnreadableFile as error:
            return Skipped(path, error.reason)
        # Windows refuses to replace a file that another thread has open, so one of several copies is stored.
        if self._project and self._copy and self._stored.setdefault(digest, path) == path:
            files.put(self._project.images, data)
        return Examined(path, digest, len(data), header, sizes)

    def _decode(self, data: bytes, digest: str, frame_count: int) -> tuple[tuple[int, int], ...]:
        """Decode every frame, so that a damaged file is found now. A reduced JPEG is enough."""
        self._frame_counts[digest] = frame_count
        sizes = []
        for frame, pixels in enumerate(decode_frames(io.BytesIO(data), range(frame_count), THUMBNAIL_PX)):
            sizes.append((pixels.shape[1], pixels.shape[0]))
            if self._project:
                keep_thumbnail(self._project, image_id(digest, frame, frame_count), pixels)
        return (upright_size(io.BytesIO(data)),) if data.startswith(b"\xff\xd8") else tuple(sizes)


def _admit(path: Path, file: BinaryIO) -> Header:
    if any("\ud800" <= letter <= "\udfff" for letter in str(path)):
        raise OculoopError("Its path is not valid text. Rename the file or its folder.")
    if path.name.startswith("._"):
        raise OculoopError("It is a macOS companion file, not an image.")
    header = decode_header(file)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise OculoopError(f"It is larger than {MAX_FILE_BYTES >> 30} GB. Export it as several files.")
    return header
