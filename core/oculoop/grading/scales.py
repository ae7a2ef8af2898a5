"""Grading scales. A scale is a table with a row per grade, so that a study can bring its own."""

import re
from dataclasses import asdict, dataclass, replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any, Self

from oculoop.errors import OculoopError
from oculoop.formats.names import folded
from oculoop.formats.tables import name_key, parse_number, read_table
from oculoop.limits import MAX_CLASSES

BUILT_IN = ("gon", "referable")
_MEANINGS = ("nonreferable", "referable", "ungradable")


def value_key(text: str) -> str:
    """What spellings of one grade share: 1 is 1.0, and `Poor_Quality` is `poor quality`."""
    if (number := parse_number(text)) is not None:
        return repr(number + 0.0)
    # Other signs stay: 2+ is not 2, and <0.7 is not >0.7.
    return re.sub(r"[\s_]|(?<=[^\W\d])[-‐‑–](?=[^\W\d])", "", folded(text).rstrip("."))


@dataclass(frozen=True)
class Grade:
    id: int
    """Permanent: votes refer to it, whatever becomes of the name or the order."""
    name: str
    gradable: bool
    referable: bool
    rubric: str = ""
    synonyms: tuple[str, ...] = ()
    retired: bool = False


@dataclass(frozen=True)
class Scale:
    name: str
    grades: tuple[Grade, ...]
    """The K gradable classes from healthiest to worst, then the reasons for giving none."""

    @property
    def gradable(self) -> tuple[Grade, ...]:
        return tuple(grade for grade in self.grades if grade.gradable)

    @property
    def offered(self) -> tuple[Grade, ...]:
        """The grades that a grader can give now, in the order of their keys."""
        return tuple(grade for grade in self.grades if not grade.retired)

    @property
    def spellings(self) -> list[str]:
        return [name for grade in self.grades for name in (grade.name, *grade.synonyms)]

    def grade(self, grade_id: int) -> Grade:
        for grade in self.grades:
            if grade.id == grade_id:
                return grade
        known = ", ".join(f"{grade.id} ({grade.name})" for grade in self.offered)
        raise OculoopError(f"There is no grade {grade_id}. The grades are {known}.")

    def find(self, text: str) -> Grade | None:
        """The grade with this name or synonym."""
        key = value_key(text)
        return next((g for g in self.grades if key in map(value_key, (g.name, *g.synonyms))), None)

    def revised(self, new: "Scale") -> "Scale":
        """`new` under this scale's ids. A grade is renamed by listing its old name as a synonym."""
        left = list(self.grades)
        grades, next_id = [], max(grade.id for grade in left) + 1
        for grade in new.grades:
            if old := next((g for g in left if new.find(g.name) is grade), None):
                left.remove(old)
            grades.append(replace(grade, id=old.id if old else next_id))
            next_id += old is None
        for old in left:
            grades.insert(self.grades.index(old), replace(old, retired=True))
        return Scale(new.name, _gradable_first(grades))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        grades = (Grade(**{**grade, "synonyms": tuple(grade["synonyms"])}) for grade in value["grades"])
        return cls(value["name"], tuple(grades))


def load_scale(name_or_path: str | Path) -> Scale:
    """A built-in scale by name, or a table with the columns grade, meaning, and perhaps synonyms, rubric."""
    if name_or_path in BUILT_IN:
        with as_file(files("oculoop_resources") / "scales" / f"{name_or_path}.csv") as path:
            return _read_scale(path)
    if not Path(name_or_path).is_file():
        raise OculoopError(f"There is no scale '{name_or_path}'. Give gon, referable or a scale's file.")
    return _read_scale(Path(name_or_path))


def _read_scale(path: Path) -> Scale:
    table = read_table(path, ("grade", "meaning"))
    columns = table.require("grade"), table.require("meaning"), table.find("synonyms"), table.find("rubric")
    grades: list[Grade] = []
    for line, name, meaning, synonyms, rubric in zip(table.lines, *map(table.cells, columns), strict=True):
        if not name or (kind := name_key(meaning)) not in _MEANINGS:
            raise OculoopError(
                f"Row {line} of {table.name} needs a grade, and as its meaning one of "
                "non-referable, referable and ungradable."
            )
        others = tuple(filter(None, map(str.strip, synonyms.split(","))))
        grades.append(Grade(len(grades) + 1, name, kind != "ungradable", kind == "referable", rubric, others))
    keys = [key for grade in grades for key in set(map(value_key, (grade.name, *grade.synonyms)))]
    if len(set(keys)) < len(keys) or len(grades) > MAX_CLASSES:
        raise OculoopError(f"{table.name} may have up to {MAX_CLASSES} grades, no two with the same name.")
    referable = [grade.referable for grade in grades if grade.gradable]
    if len(set(referable)) < 2 or referable != sorted(referable):
        raise OculoopError(
            f"{table.name} must list its grades from healthiest to worst: "
            "at least one non-referable grade, then at least one referable grade."
        )
    return Scale(path.stem, _gradable_first(grades))


def _gradable_first(grades: list[Grade]) -> tuple[Grade, ...]:
    return tuple(sorted(grades, key=lambda grade: not grade.gradable))
