"""Image files outside any project, frame by frame, with the names that their results are written under."""

from dataclasses import dataclass
from pathlib import Path

from oculoop.formats.images import Paths, UnreadableFile, find_files, read_header


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    frame: int = 0
    frame_count: int = 1

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def source_folder(self) -> str:
        return str(self.path.parent)


@dataclass(frozen=True, slots=True)
class Skipped:
    path: Path
    reason: str


def find_sources(paths: Paths) -> tuple[list[Source], list[Skipped]]:
    """Every frame of every image under the paths, and the other files. Only headers are read."""
    sources: list[Source] = []
    skipped = []
    for path in find_files(paths):
        try:
            count = read_header(path).frame_count
            sources += [Source(path, frame, count) for frame in range(count)]
        except UnreadableFile as error:
            skipped.append(Skipped(path, error.reason))
    return sources, skipped
