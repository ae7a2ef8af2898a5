"""File names: finding the image that a name means, and giving every image a name of its own."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Generic, Protocol, TypeVar

# Not any suffix: DICOM files are often named by a dotted number, with no extension.
_EXTENSION = re.compile(r"\.(png|jpe?g|jpe|jfif|tiff?|bmp|dcm|dicom|json)$", re.IGNORECASE)


class Named(Protocol):
    """A project's `Image`, or a frame of a file outside any project."""

    @property
    def name(self) -> str: ...
    @property
    def source_folder(self) -> str: ...
    @property
    def frame(self) -> int: ...
    @property
    def frame_count(self) -> int: ...


N = TypeVar("N", bound=Named)


@dataclass(frozen=True)
class Matches(Generic[N]):
    found: dict[str, N]
    missing: list[str]
    ambiguous: dict[str, str]
    """For each name that could mean several images, a sentence that gives their paths."""


def stem(name: str) -> str:
    return _EXTENSION.sub("", name)


def folded(text: str) -> str:
    """Text as it is compared: Windows ignores case, and macOS stores accents apart from their letters."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def listed(items: Sequence[object], most: int = 5) -> str:
    """A list for a message, cut short if it is long."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most} more" if items[most:] else "")


def unique_stems(images: Sequence[Named]) -> list[str]:
    """A stem to write each image's results under: its own, plus the frame or folder where needed.

    Pass all images of a kind, not only those being written, so that every export uses the same names.
    """
    own = [stem(i.name) + (f"_{i.frame + 1:03}" if i.frame_count > 1 else "") for i in images]
    stems, taken, clashes = own.copy(), Counter(map(folded, own)), defaultdict(list)
    for position, name in enumerate(map(folded, own)):
        if taken[name] > 1:
            clashes[name].append(position)
    for group in clashes.values():
        folders = _telling_folders([images[position] for position in group])
        bases = ["_".join([*telling, own[p]]) for p, telling in zip(group, folders, strict=True)]
        counts = Counter(map(folded, bases))
        for position, base in zip(group, bases, strict=True):
            if counts[folded(base)] > 1:
                base += _extension(images[position]).replace(".", "_")
            name, number = base, 0
            while folded(name) in taken:
                name = f"{base}_{(number := number + 1)}"
            taken[folded(name)] = 1
            stems[position] = name
    return stems


def unique_names(images: Sequence[Named]) -> list[str]:
    """What a table's `image` column holds: the file's name, made unique as in `unique_stems`."""
    return [s + _extension(i) for s, i in zip(unique_stems(images), images, strict=True)]


def match_names(names: Iterable[str], images: Sequence[N], *, by_extension: bool = True) -> Matches[N]:
    """Find the image that each name or path means, never by a guess between two.

    Case, stray spaces and quotes, the extension, and leading zeros lost in a spreadsheet do not matter.
    """
    index: dict[tuple[str, str], list[N]] = defaultdict(list)
    for image, written in zip(images, unique_stems(images), strict=True):
        own = folded(stem(image.name))
        keys = {
            "name": folded(image.name),
            "stem": own,
            "written": folded(written),
            "number": plain_number(own),
        }
        for entry in keys.items():
            index[entry].append(image)

    @cache
    def namesakes(bare: str) -> dict[str, list[tuple[N, set[str]]]]:
        """The images of one stem with their telling folders, by the nearest of those."""
        by_folder = defaultdict(list)
        group = index.get(("stem", bare), [])
        for image, telling in zip(group, _telling_folders(group), strict=True):
            if telling:
                by_folder[folded(telling[-1])].append((image, set(map(folded, telling))))
        return dict(by_folder)

    @cache
    def either(key: tuple[str, str]) -> str:
        return _either(index[key])

    matches = Matches[N]({}, [], {})
    for name in dict.fromkeys(names):
        *folders, last = _parts(folded(name).strip("'\"‘’“” ")) or [""]
        bare = stem(last).strip()
        last = last if by_extension else bare
        # With a folder to go by, P01/OD.png may be the mask of P01/OD.jpg rather than of P02/OD.png.
        near = [pair for folder in set(folders) for pair in namesakes(bare).get(folder, [])]
        placed = [image for image, telling in near if telling.issubset(folders)]
        tries = ("written", bare), ("name", last), ("stem", bare), ("number", plain_number(bare))
        key = next((key for key in tries if key in index), None)
        if key is None:
            matches.missing.append(name)
        elif len(options := [i for i in placed if folded(i.name) == last] or placed or index[key]) == 1:
            matches.found[name] = options[0]
        else:
            matches.ambiguous[name] = _either(options) if placed else either(key)
    _drop_namesakes(matches)
    return matches


def _drop_namesakes(matches: Matches[N]) -> None:
    """If both P01/OD.png and P02/OD.png led to the only OD.png, which is in P01, the second is missing."""
    claims = defaultdict(list)
    for name, image in matches.found.items():
        claims[id(image)].append(name)
    for names in (names for names in claims.values() if len(names) > 1):
        own = _parts(folded(matches.found[names[0]].source_folder))
        folders = {name: _parts(folded(name))[:-1] for name in names}
        shared = {name: len(set(own) & set(parts)) for name, parts in folders.items() if parts}
        for name in (name for name, count in shared.items() if count < max(shared.values())):
            del matches.found[name]
            matches.missing.append(name)


def _extension(image: Named) -> str:
    return image.name[len(stem(image.name)) :]


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", path) if part not in ("", ".") and not part.endswith(":")]


def plain_number(text: str) -> str:
    """What a spreadsheet makes of an id such as 007. Any other text is returned as it is."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text)
    return number[1] if number else text


def _telling_folders(images: Sequence[Named]) -> list[list[str]]:
    """For each of several namesakes, the fewest of its nearest folders that tell it from the others."""
    paths = [_parts(image.source_folder)[::-1] for image in images]
    kept: list[list[str]] = [[] for _ in paths]
    distinct = 1
    for depth in range(max(map(len, paths), default=0)):
        longer = [path[depth : depth + 1] + folders for path, folders in zip(paths, kept, strict=True)]
        if (count := len({folded("/".join(folders)) for folders in longer})) > distinct:
            kept, distinct = longer, count
    return kept


def _either(images: Sequence[Named]) -> str:
    paths = list(dict.fromkeys(f"{image.source_folder}/{image.name}" for image in images))
    if len(paths) == 1 and images[0].frame_count > 1:
        return f"{paths[0]} has several frames. Add the frame's number, as in {unique_stems(images[:1])[0]}."
    return f"It could mean any of {listed(paths)}. Be specific, as in {unique_names(images)[0]}."
