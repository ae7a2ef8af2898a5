"""The landmarks that people place or import. They share a scan's history, so undo covers them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.formats.names import match_names
from oculoop.formats.tables import parse_number, read_table
from oculoop.operations.destinations import remember_inputs
from oculoop.segmentation.biometry.landmarks import TITLES, Landmark, Name, check_points
from oculoop.segmentation.biometry.outlines import SIDES, Point
from oculoop.store import annotations, images
from oculoop.store.annotations import Edit
from oculoop.store.project import Project

Points = Mapping[Name, Point | None]
"""None says that the landmark is not visible."""


@dataclass(frozen=True)
class LandmarkImport:
    added: int
    unchanged: int
    problems: list[str]
    """One for each row that was left out."""


def place_landmarks(
    project: Project,
    image_id: str,
    points: Points,
    person: str,
    *,
    assisted: bool = False,
    seconds: float | None = None,
) -> None:
    """Confirm landmarks, as one step of undo. `assisted` says that a proposal was visible."""
    with project.write() as db:
        image = images.get(db, image_id)
        if image.kind != "scan" or not points or not points.keys() <= TITLES.keys():
            raise OculoopError(f"Landmarks go on scans, and are called {', '.join(TITLES)}.")
        earlier = {name: mark.xy for name, mark in _standing(annotations.of_image(db, image_id)).items()}
        check_points({**earlier, **points}, (image.height, image.width))
        body = _body(points, "confirmed")
        annotations.add(db, image_id, "landmark", body, person, assisted=assisted, seconds=seconds)


def load_landmarks(project: Project, image_id: str) -> dict[Name, Landmark]:
    """Those that a person placed or imported. Proposals are never stored."""
    with project.read() as db:
        return _standing(annotations.of_image(db, image_id))


def import_landmarks(project: Project, path: Path | str, person: str) -> LandmarkImport:
    """Read spurs in the AGE challenge's layout: ASOCT_Name, X1, Y1 (left), X2, Y2; -1 where not visible."""
    table = read_table(path, expected=("ASOCT_Name", "image", "X1", "Y1", "X2", "Y2"))
    names = table.cells(table.require("ASOCT_Name", "image"))
    columns = [table.cells(table.require(column)) for column in ("X1", "Y1", "X2", "Y2")]
    problems, claims = [], defaultdict(list)
    with project.write() as db:
        remember_inputs(db, [Path(path)])
        matches = match_names(names, images.of_kind(db, "scan"))
        for line, name, *cells in zip(table.lines, names, *columns, strict=True):
            try:
                if (image := matches.found.get(name)) is None:
                    raise OculoopError(matches.ambiguous.get(name, "No scan has this name."))
                points = _spurs(cells)
                check_points(points, (image.height, image.width))
                claims[image.id].append((f"Row {line}, {name}", _body(points, "imported")))
            except OculoopError as problem:
                problems.append(f"Row {line}, {name}: {problem}")
        added = unchanged = 0
        for image_id, rows in claims.items():
            body = rows[0][1]
            if any(other != body for _, other in rows):
                problems += [f"{row}: Another row gives this scan other spurs." for row, _ in rows]
            elif any(edit.body == body for edit in annotations.of_image(db, image_id)):
                # Importing a sheet again must not undo the corrections made since.
                unchanged += 1
            else:
                annotations.add(db, image_id, "landmark", body, person)
                added += 1
    return LandmarkImport(added, unchanged, problems)


def _spurs(cells: list[str]) -> Points:
    points: dict[Name, Point | None] = {}
    for side, pair in zip(SIDES, (cells[:2], cells[2:]), strict=True):
        x, y = map(parse_number, pair)
        if x is not None and y is not None:
            points[side] = None if -1 in (x, y) else (x, y)
        elif any(pair):
            raise OculoopError(f"The {side} spur is '{pair[0]}', '{pair[1]}'. It needs two numbers.")
    if not points:
        raise OculoopError("It gives no spur.")
    return points


def _body(points: Points, state: str) -> dict[str, object]:
    plain = {name: None if xy is None else [float(xy[0]), float(xy[1])] for name, xy in points.items()}
    return {"points_xy": plain, "state": state}


def _standing(edits: Iterable[Edit]) -> dict[Name, Landmark]:
    return {
        name: Landmark(tuple(xy), edit.body["state"]) if xy else Landmark(None, "not visible")
        for edit in edits
        if edit.kind == "landmark"
        for name, xy in edit.body["points_xy"].items()
    }
