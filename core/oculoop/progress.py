"""How a long operation reports its progress, and how it is stopped."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Update:
    stage: str
    done: float = 0
    total: float | None = None
    seconds_left: float | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)
    """Points for the live curves, by curve name."""
    notice: str | None = None
    """Something to tell the user once, such as the device in use."""


Progress = Callable[[Update], None]


class Cancelled(Exception):
    """Raised by a progress callback to abandon the operation."""


class Stopped(Exception):
    """Raised by a progress callback to end training now and keep the best model so far."""


def silent(update: Update) -> None:
    """The progress callback of a caller who does not want to know."""


def track(items: Collection[T], stage: str, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting before each one and after the last."""
    for done, item in enumerate(items):
        progress(Update(stage, done, len(items)))
        yield item
    progress(Update(stage, len(items), len(items)))
