"""The grades of a table that comes with no scale, and their order where it can be known."""

from collections.abc import Sequence

from oculoop.errors import OculoopError
from oculoop.formats.tables import parse_number
from oculoop.grading.scales import BUILT_IN, load_scale, value_key
from oculoop.limits import MAX_CLASSES


def infer_grades(
    table: str, texts: set[str], order: Sequence[str]
) -> tuple[list[str], int | None, dict[str, int]]:
    """The grades, how many of them have an order (None if unknown), and the position of each text."""
    scales = [load_scale(name) for name in BUILT_IN]
    for scale in () if order else scales:
        if len(found := {text: grade for text in texts if (grade := scale.find(text))}) == len(texts):
            position = {text: scale.grades.index(grade) for text, grade in found.items()}
            return [grade.name for grade in scale.grades], len(scale.gradable), position
    spelling = {value_key(text): text for text in sorted(texts, key=lambda text: (-len(text), text))}
    if len(spelling) > MAX_CLASSES:
        raise OculoopError(
            f"{table} holds {len(spelling)} different values, and the limit is {MAX_CLASSES} grades. "
            "Name the graders' columns with --graders."
        )
    numbers = {number: text for text in spelling.values() if (number := parse_number(text)) is not None}
    ranked = list(order) or [numbers[number] for number in sorted(numbers)]
    rest = [spelling[key] for key in sorted(spelling.keys() - set(map(value_key, ranked)))]
    keys = [value_key(grade) for grade in ranked + rest]
    if len(set(keys)) < len(keys):
        raise OculoopError("The order names a grade twice. Give each once, from lowest to highest.")
    stray = [text for text in rest if not any((g := s.find(text)) and not g.gradable for s in scales)]
    if ranked and stray:
        raise OculoopError(
            f"{table} holds {', '.join(stray)}{', which the order lacks' if order else ' among numbers'}. "
            f"List every grade with --order, or leave one out with --map '{stray[0]}='."
        )
    # Two grades are in order whichever comes first.
    ordered = len(ranked) or (len(rest) if len(rest) <= 2 else None)
    return ranked + rest, ordered, {text: keys.index(value_key(text)) for text in texts}
