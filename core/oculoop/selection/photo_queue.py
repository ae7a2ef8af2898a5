"""Merging several orders of photographs into one whose sequence tells a grader nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

RANDOM_SHARE = 0.2
NEW_SHARE = 0.45
OPINION_SHARE = 0.35
REPEAT_SHARE = 0.2

Entries = Iterable[tuple[str, str]]
"""Image ids, best first, each with its reason."""


@dataclass(frozen=True)
class Lane:
    share: float
    """Its chance at each place, relative to the other lanes. With 0 it waits until they are empty."""
    entries: Entries


def interleave(lanes: Sequence[Lane], draws: Iterable[float]) -> dict[str, str]:
    """Fill one place per draw in [0, 1), from the lane that it picks. No photograph comes twice."""
    queue: dict[str, str] = {}
    running = [(lane.share + 1e-9, iter(lane.entries)) for lane in lanes]
    for draw in draws:
        entry = None
        while running and entry is None:
            point = draw * sum(share for share, _ in running)
            index = next(i for i, (share, _) in enumerate(running) if (point := point - share) <= 1e-12)
            if (entry := next((e for e in running[index][1] if e[0] not in queue), None)) is None:
                del running[index]
        if entry is None:
            break
        queue[entry[0]] = entry[1]
    return queue
