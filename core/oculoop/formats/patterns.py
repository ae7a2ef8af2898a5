"""Reading the patient and the eye from a file's path."""

import re
from collections.abc import Sequence
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.formats.names import folded, stem

BY_FOLDER = "{patient}/*"

EYES = {
    **dict.fromkeys(("od", "r", "re", "right", "right eye"), "OD"),
    **dict.fromkeys(("os", "l", "le", "left", "left eye"), "OS"),
}

_WILDCARDS = {"{patient}": "(?P<patient>[^/]+?)", "{eye}": f"(?P<eye>{'|'.join(EYES)})", "*": "[^/]*"}


def apply_pattern(pattern: str, paths: Sequence[Path]) -> dict[Path, tuple[str, str | None]]:
    """The (patient, eye) of each path whose end fits a pattern such as {patient}_{eye}_* or {patient}/*/*."""
    pieces = re.split(r"(\{\w*\}|\*)", re.sub(r"\*+", "*", stem(pattern.strip().replace("\\", "/"))))
    unknown = [piece for piece in pieces[1::2] if piece not in _WILDCARDS]
    if unknown or pieces.count("{patient}") != 1 or pieces.count("{eye}") > 1:
        raise OculoopError(
            "A pattern holds {patient} once, and may hold {eye}, * for any text and / between folders, "
            "as in {patient}_{eye}_* or {patient}/*."
        )
    fits = re.compile("".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces), re.IGNORECASE)
    depth = "".join(pieces).count("/") + 1
    found = {}
    for path in paths:
        folders, eye = list(path.parts[:-1]), None
        # A folder called OD is not a patient.
        if "{eye}" not in pieces and depth > 1 and folders and folded(folders[-1]) in EYES:
            eye = folders.pop()
        if match := fits.fullmatch("/".join([*folders, stem(path.name)][-depth:])):
            found[path] = match["patient"], EYES.get(folded(match.groupdict().get("eye") or eye or ""))
    return found


def eye_in_name(path: Path) -> str | None:
    """OD or OS, if just one of them stands as a word in the file's name, or else names its folder."""
    words = set(re.findall(r"(?<![A-Za-z])O[DS](?![A-Za-z])", path.name)) or {path.parent.name} & {"OD", "OS"}
    return words.pop() if len(words) == 1 else None
