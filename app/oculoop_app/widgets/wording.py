"""Turning values into words for the screen, and a typed line into names."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oculoop.operations.images import Image

SPLITS = {"train": "training", "validation": "validation", "test": "test"}


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest of a user's text alone."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def first_lines(lines: list[str], most: int = 10) -> str:
    return "\n".join(lines[:most] + [f"And {len(lines) - most:,} more."] * (len(lines) > most))


def split_names(text: str) -> list[str]:
    return [name for part in text.split(",") if (name := " ".join(part.split()))]


def frame_of(image: "Image") -> str:
    """What follows a name, to tell the frames of one file apart."""
    return f", frame {image.frame + 1}" if image.frame_count > 1 else ""


def with_interval(value: float | None, ci: Sequence[float] | None, decimals: int = 2) -> str:
    if value is None:
        return "–"
    return f"{value:.{decimals}f}" + (f"  ({ci[0]:.{decimals}f} to {ci[1]:.{decimals}f})" if ci else "")
