"""Turning values into words for the screen, and a typed line into names."""


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest of a user's text alone."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def first_lines(lines: list[str], most: int = 10) -> str:
    return "\n".join(lines[:most] + [f"And {len(lines) - most:,} more."] * (len(lines) > most))


def split_names(text: str) -> list[str]:
    return [name for part in text.split(",") if (name := " ".join(part.split()))]
