"""Vote tables, long (a row per vote) or wide (a column per grader), read into one form."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from oculoop.errors import OculoopError
from oculoop.formats.names import folded
from oculoop.formats.tables import Table, name_key, read_table
from oculoop.grading.scales import value_key

CellKind = Literal["vote", "repeat", "adjudication"]


def _with_suffixes(*names: str) -> tuple[str, ...]:
    return tuple(name + suffix for name in names for suffix in ("", "id", "name"))


_IMAGE = (
    *_with_suffixes("image", "file", "photo", "photograph", "img", "item", "case", "task", "unit"),
    "eyeid",
)
_GRADER = _with_suffixes("grader", "rater", "reader", "annotator", "observer", "coder", "worker", "judge")
_GRADE = ("grade", "rating", "vote", "label", "score", "diagnosis", "class", "category", "answer", "value")
PATIENT = ("patient", "patientid")
_ROW_NUMBER = ("", "no", "nr", "row", "index")
_NO_GRADER = {
    *("id", "eye", "laterality", "split", "age", "sex", "site", "date", "time", "note", "notes", "comment"),
    *("comments", "remarks", "total", "sum", "mean", "majority", "consensus", "final", "finallabel"),
    *("finalgrade", "subject", "entropy", *PATIENT, *_IMAGE),
}
_NO_VOTE = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—", "."}


@dataclass(frozen=True)
class Layout:
    """What a table's columns and values mean. What is left out is worked out from the header."""

    image: str | None = None
    grader: str | None = None
    """With `grade`, the columns of a long table."""
    grade: str | None = None
    graders: tuple[str, ...] = ()
    """The columns of a wide table; in a long one, the graders to take."""
    adjudicator: str | None = None
    """A column of a wide table, or a grader in a long one."""
    values: Mapping[str, str] = field(default_factory=dict)
    """From a cell's text to a grade, or to '' for no vote."""
    first_reads: int | None = None
    """Set if reading stopped once this many agreed, and the votes are in the order they were given."""


class Cell(NamedTuple):
    """One vote as the table has it."""

    row: int
    image: str
    grader: str
    text: str
    kind: CellKind


def read_vote_table(path: Path | str) -> Table:
    return read_table(path, (*_IMAGE, *_GRADER, *_GRADE, *PATIENT))


def parse_value_map(text: str) -> dict[str, str]:
    """Read `1=referable,-1=non-referable,0=`."""
    values: dict[str, str] = {}
    for part in filter(str.strip, text.split(",")):
        source, equals, target = map(str.strip, part.rpartition("="))
        if not equals or not source or value_key(source) in map(value_key, values):
            raise OculoopError(
                f"Cannot use '{part}' in the map. Give each value once, as in '1=referable,0='."
            )
        values[source] = target
    return values


def mapped_values(cells: list[Cell], values: Mapping[str, str]) -> dict[str, str]:
    """Each distinct text of the cells, as the map renames it; '' where it stands for no vote."""
    targets = {value_key(source): target for source, target in values.items()}
    texts = dict.fromkeys(cell.text for cell in cells)
    return {text: targets.get(value_key(text), "" if text.casefold() in _NO_VOTE else text) for text in texts}


def resolve_layout(table: Table, given: Layout, grades: Iterable[str]) -> Layout:
    """The layout with every column named as the table names it. `grades` are values known to be votes."""

    def column(name: str | None, synonyms: tuple[str, ...] = ()) -> str | None:
        position = table.require(name) if name else table.find(*synonyms)
        return None if position is None else table.columns[position]

    named = [c for c in table.columns if name_key(c) not in _ROW_NUMBER and not c.startswith("(column ")]
    image = column(given.image, _IMAGE) or _first_column(table, named)
    grader, grade = column(given.grader, _GRADER), column(given.grade, _GRADE)
    others = [c for c in named if c != image and name_key(c) not in _NO_GRADER]
    if (
        len(others) == 2
        and not given.graders
        and (grader or grade) in others
        and not _overlap(table, *others)
    ):
        grader = grader or next(c for c in others if c != grade)
        grade = grade or next(c for c in others if c != grader)
    wide_asked = given.graders and all(table.find(name) is not None for name in given.graders)
    if grader and grade and not wide_asked:
        return replace(given, image=image, grader=grader, grade=grade)
    if grader and not given.graders and not any(_overlap(table, grader, c) for c in others if c != grader):
        raise OculoopError(
            f"{table.name} has a column '{grader}' but none with the grades. Call that column 'grade'."
        )
    adjudicator, known = column(given.adjudicator), set(map(value_key, (*grades, *given.values)))
    if given.graders:
        graders = [table.columns[table.require(name)] for name in given.graders]
    else:
        graders = [c for c in others if c != grade and any(table.cells(table.find(c)))] or others
        # A column that shares no value with the others or the grades holds something else, such as remarks.
        held = {c: _values(table, c) for c in graders}
        shared = Counter(key for keys in (*held.values(), known) for key in keys)
        alike = [c for c in graders if any(shared[key] > 1 for key in held[c])]
        graders = alike or graders
    graders = [c for c in dict.fromkeys(graders) if c != adjudicator]
    if graders == [grade] and len(set(table.cells(table.find(image)))) < len(table.rows):
        raise OculoopError(
            f"{table.name} grades an image twice, and names no graders. Add a column 'grader'."
        )
    if not (graders or adjudicator) or image in (*graders, adjudicator):
        raise OculoopError(
            f"{table.name} needs the columns image, grader and grade, or the image and then one column per "
            f"grader. Its columns are: {', '.join(table.columns)}."
        )
    return replace(
        given, image=image, grader=None, grade=None, graders=tuple(graders), adjudicator=adjudicator
    )


def unused_columns(table: Table, layout: Layout) -> list[str]:
    """The columns of a wide table that hold something, but are not read as votes."""
    used = (layout.image, layout.adjudicator, *layout.graders)
    return (
        []
        if layout.grader
        else [c for i, c in enumerate(table.columns) if c not in used and any(table.cells(i))]
    )


def vote_cells(table: Table, layout: Layout) -> list[Cell]:
    """The filled cells under a resolved layout, in the table's order. A grader has one spelling."""
    images = table.cells(table.require(layout.image or ""))
    if layout.grader:
        return list(_long_cells(table, layout, images))
    columns = [(name, table.require(name)) for name in (*layout.graders, layout.adjudicator) if name]
    return [
        Cell(i, image, name, row[position], "adjudication" if name == layout.adjudicator else "vote")
        for i, (image, row) in enumerate(zip(images, table.rows, strict=True))
        for name, position in columns
        if row[position]
    ]


def mark_repeats(cells: list[Cell], image_keys: Mapping[str, str]) -> list[Cell]:
    """A grader's first read of an image is their vote, and any later one a repeat."""
    seen, marked = set(), []
    for cell in cells:
        if cell.kind == "vote":
            if (pair := (image_keys[cell.image], cell.grader)) in seen:
                cell = cell._replace(kind="repeat")
            seen.add(pair)
        marked.append(cell)
    return marked


def _long_cells(table: Table, layout: Layout, images: list[str]) -> Iterator[Cell]:
    @cache
    def key(name: str) -> str:
        return folded(" ".join(name.split()))

    graders, grades = (table.cells(table.require(name or "")) for name in (layout.grader, layout.grade))
    spelling = {key(name): name for name, _ in reversed(Counter(graders).most_common())}
    wanted = [name for name in (*layout.graders, layout.adjudicator) if name]
    if absent := [name for name in wanted if key(name) not in spelling]:
        known = ", ".join(sorted(spelling.values())[:30])
        raise OculoopError(f"{table.name} has no grader called '{absent[0]}'. Its graders are: {known}.")
    taken = set(map(key, wanted)) if layout.graders else set(spelling)
    adjudicator = layout.adjudicator and key(layout.adjudicator)
    kinds = map(key, table.cells(table.find("kind")))
    for i, (image, grader, text, kind) in enumerate(
        zip(images, map(key, graders), grades, kinds, strict=True)
    ):
        if text and grader in taken:
            ruling = grader == adjudicator or kind == "adjudication"
            role: CellKind = "adjudication" if ruling else "repeat" if kind == "repeat" else "vote"
            yield Cell(i, image, spelling[grader], text, role)


def _first_column(table: Table, named: list[str]) -> str:
    """The image column of a table that does not name it in any usual way."""
    echoed = [name in table.cells(i) for i, name in enumerate(table.columns)]
    if 2 * sum(echoed) > len(echoed) and table.find("id", "subject", *PATIENT) is None:
        raise OculoopError(
            f"{table.name} seems to have no header: it starts with {', '.join(table.columns)}. "
            "Add a first row such as image, grader, grade."
        )
    first = table.columns[0]
    numbers_rows = first not in named and table.cells(0)[:2] in (["0", "1"], ["1", "2"])
    # Row numbers give way to a column of names, but are themselves the names where there is no such column.
    if numbers_rows and named and len(set(table.cells(table.find(named[0])))) == len(table.rows):
        return named[0]
    return first


def _values(table: Table, column: str) -> set[str]:
    return {
        value_key(text) for text in set(table.cells(table.find(column))) if text.casefold() not in _NO_VOTE
    }


def _overlap(table: Table, first: str, second: str) -> bool:
    return not _values(table, first).isdisjoint(_values(table, second))
