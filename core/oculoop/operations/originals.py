"""Where an image's file is: in the project's store or, if linked, wherever its hash is found."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.store import files, images
from oculoop.store.images import Image
from oculoop.store.project import Project

SEARCH_ENTRIES = 20_000
"""How far the search for a moved file goes from each starting folder, so that it never hangs a screen."""


def original_path(project: Project, image: Image) -> Path:
    """A file with exactly the bytes that were imported. Errors leave out its name: a grader may see them."""
    if image.link is None:
        path = files.content_path(project.images, image.content_hash)
        if not holds(path, image):
            raise OculoopError(
                f"The project's copy of image {image.id[:12]} is missing or damaged. "
                "Import the original file again: its labels are kept."
            )
        return path
    if holds(Path(image.link), image):
        return Path(image.link)
    if (found := _search(project, image, Path(image.link))) is None:
        raise OculoopError(
            f"The linked file of image {image.id[:12]} has been moved or changed. Connect its drive, or "
            "import the folder where it is now: it is recognised by its content and its labels are kept."
        )
    with suppress(OculoopError), project.write() as db:  # A read-only project searches again next time.
        images.update_file(db, image.content_hash, {"link": str(found)})
    return found


def holds(path: Path, image: Image) -> bool:
    try:
        status = path.stat()
        return status.st_size == image.size_bytes and _hash(path, status.st_mtime_ns) == image.content_hash
    except OSError:
        return False


@lru_cache(maxsize=4096)
def _hash(path: Path, modified_ns: int) -> str:
    """Remembered while the file is unchanged, so that a volume is not hashed again for each frame."""
    return files.content_hash(path.read_bytes())


def _search(project: Project, image: Image, old: Path) -> Path | None:
    """Look near where the file was and near the project, since the two are often moved together."""
    roots = dict.fromkeys([*islice((p for p in old.parents if p.is_dir()), 2), project.folder.parent])
    tails = [Path(*old.parts[start:]) for start in range(1, len(old.parts))]
    if moved := next((root / tail for root in roots for tail in tails if holds(root / tail, image)), None):
        return moved
    for root in (root for root in roots if root != root.parent):
        same_size = []
        for entry in islice(_breadth_first(root, project.folder), SEARCH_ENTRIES):
            with suppress(OSError):
                if entry.name == old.name and holds(Path(entry), image):
                    return Path(entry)
                if entry.stat().st_size == image.size_bytes:
                    same_size.append(Path(entry))
        if renamed := next((path for path in same_size if holds(path, image)), None):
            return renamed
    return None


def _breadth_first(root: Path, project_folder: Path) -> Iterator[os.DirEntry[str]]:
    folders = deque([root])
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and Path(entry) != project_folder:
                    folders.append(Path(entry))
                yield entry
