"""Dividing patients between training, validation and test."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

Split = Literal["train", "validation", "test"]

PERCENT: dict[Split, int] = {"train": 70, "validation": 15, "test": 15}
FEWEST_TO_SPLIT = 5


def draw_splits(settled: Iterable[Split], new_count: int) -> list[Split]:
    """Splits for newcomers, who must be in an order that says nothing about them.

    Each joins the split that is furthest below its share, so the shares hold however few arrive at a time.
    """
    counts = Counter(settled)
    if counts.total() + new_count < FEWEST_TO_SPLIT:
        return ["train"] * new_count
    drawn = []
    for total in range(counts.total() + 1, counts.total() + new_count + 1):
        shortfall = {split: percent * total - 100 * counts[split] for split, percent in PERCENT.items()}
        drawn.append(max(shortfall, key=shortfall.__getitem__))
        counts[drawn[-1]] += 1
    return drawn
