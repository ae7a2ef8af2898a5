"""What the user says about files being imported: by a manifest, a pattern or by hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.formats.header import Header
from oculoop.formats.manifests import Details, match_manifest
from oculoop.formats.patterns import apply_pattern, eye_in_name
from oculoop.formats.sources import Source

NOTHING = Details()


@dataclass(frozen=True)
class Grouping:
    stated: Mapping[Path, Details]
    """From a manifest or by hand. It may correct what the project already holds."""
    patterned: Mapping[Path, Details]
    notes: list[str]

    def details(self, path: Path, header: Header) -> Details:
        """Everything known about a file, the user's word first."""
        return (
            self.stated.get(path, NOTHING)
            .over(self.patterned.get(path, NOTHING))
            .over(Details(header.patient, header.eye or eye_in_name(path)))
        )


def group_files(
    paths: Sequence[Path],
    manifest: Path | str | None = None,
    pattern: str | None = None,
    edits: Mapping[Path, Details] | None = None,
) -> Grouping:
    # A labelme file shares its image's stem.
    paths = [path for path in paths if path.suffix.lower() != ".json"]
    stated: dict[Path, Details] = {}
    notes: list[str] = []
    if manifest is not None:
        rows, notes = match_manifest(Path(manifest), [Source(path) for path in paths])
        stated = {source.path: details for source, details in rows}
    for path, details in (edits or {}).items():
        stated[path] = details.over(stated.get(path, NOTHING))
    fitting = {} if pattern is None else apply_pattern(pattern, paths)
    if pattern is not None and paths and not fitting:
        example = Path(*paths[0].parts[-2:]).as_posix()
        raise OculoopError(f"No file fits the pattern {pattern}. Their paths end like {example}.")
    return Grouping(stated, {path: Details(*found) for path, found in fitting.items()}, notes)
