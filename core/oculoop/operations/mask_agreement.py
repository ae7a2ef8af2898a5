"""Agreement on scans that two people masked."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from oculoop.grading.entropy import Bools
from oculoop.operations.annotating import read_raster
from oculoop.progress import Progress, silent, track
from oculoop.segmentation.metrics import class_dice, dice
from oculoop.store import annotations, images
from oculoop.store.annotations import Edit
from oculoop.store.project import Project
from oculoop.store.votes import grader_key


@dataclass(frozen=True)
class MaskPair:
    image_id: str
    name: str
    first: str
    second: str
    dice: float
    class_dice: dict[int, float]
    assisted: bool
    """One of the two began from a model's answer, so they are not independent."""
    edits: tuple[Edit, Edit] = field(repr=False)


def mask_agreement(project: Project, progress: Progress = silent) -> list[MaskPair]:
    """Dice between each two people's newest full masks of a scan, the lowest first."""
    newest: dict[str, dict[str, Edit]] = defaultdict(dict)
    with project.read() as db:
        for edit in annotations.of_kinds(db, ["mask"]):
            newest[edit.image_id][grader_key(edit.person)] = edit
        names = {scan: images.get(db, scan).name for scan, edits in newest.items() if len(edits) > 1}
    pairs = []
    for scan in track(names, "Comparing masks", progress):
        masks = [(edit, read_raster(project, edit)) for _, edit in sorted(newest[scan].items())]
        for (a, first), (b, second) in combinations(masks, 2):
            scores = dice(first, second), class_dice(first, second)
            pairs.append(
                MaskPair(scan, names[scan], a.person, b.person, *scores, a.assisted or b.assisted, (a, b))
            )
    return sorted(pairs, key=lambda pair: pair.dice)


def mask_difference(project: Project, pair: MaskPair) -> Bools:
    """(H, W): where the two masks differ."""
    first, second = (read_raster(project, edit) for edit in pair.edits)
    different: Bools = first != second
    return different
