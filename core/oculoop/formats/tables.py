"""The one reader and writer of tables: CSV and spreadsheets, as people save them. Every cell is text."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.limits import MAX_TABLE_ROWS
from oculoop.store.files import write_file

Row = list[str]

_MAX_BYTES = 200 * MAX_TABLE_ROWS
_HEADER_WITHIN_ROWS = 50
_SHEET_ROWS = 1_048_576
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "cp1252", "cp1251", "gb18030", "cp932", "cp949"]
_DECIMAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
# Text that Excel would run as a formula, or rewrite as a number or a date.
_FRAGILE = re.compile(
    r"'*([=@\t\r]|[+-](?!\d+(\.\d+)?$)|0\d+$|\d{12,}$|\d+[eE][+-]?\d+$|\d+[-/:]\d+([-/:]\d+)?$)"
)


def name_key(text: str) -> str:
    """A name without its letter case, spaces and punctuation: `Patient ID` is `patient_id`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def parse_number(text: str) -> float | None:
    """The value of a number written with a decimal point or comma; None for any other text."""
    text = text.strip().replace("−", "-")
    return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[Row]
    """Each as long as `columns`, with no space around a cell."""
    lines: list[int]
    """The number of each row as a spreadsheet shows it, for messages."""

    @property
    def name(self) -> str:
        return self.path.name

    def find(self, *names: str) -> int | None:
        """The position of the column called by the first of these names that the table has."""
        for name in names:
            found = [i for i, column in enumerate(self.columns) if column == name] or [
                i for i, column in enumerate(self.columns) if name_key(column) == name_key(name) != ""
            ]
            if len(found) > 1:
                raise OculoopError(
                    f"{self.name} has {len(found)} columns called '{name}'. Rename all but one."
                )
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> int:
        if (position := self.find(*names)) is None:
            raise OculoopError(
                f"{self.name} has no column called '{names[0]}'. Its columns are: {', '.join(self.columns)}."
            )
        return position

    def cells(self, position: int | None) -> list[str]:
        """One column's cells; all blank for a column that `find` did not find."""
        return [""] * len(self.rows) if position is None else [row[position] for row in self.rows]


def read_table(path: Path | str, expected: Collection[str] = ()) -> Table:
    """Read a table. `expected` column names help to tell the header from a title, and pick the sheet."""
    path = Path(path)
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise _too_long(path)
        data = path.read_bytes()
    except OSError as error:
        raise OculoopError(f"Could not read {path}: {error.strerror}. Check the path.") from error
    keys = set(map(name_key, expected))
    sheets = _sheets(path, data) if data.startswith(_WORKBOOK_SIGNATURES) else [_text_rows(path, data)]
    tables = [table for rows in sheets if (table := _below_header(path, rows, keys))]
    if not tables:
        raise OculoopError(f"{path.name} is empty. A table needs a header row, and rows below it.")
    best = max(
        tables, key=lambda table: (_hits(table.columns, keys), len(table.columns) > 1, bool(table.rows))
    )
    if sum(table.columns == best.columns and bool(table.rows) for table in tables) > 1:
        raise OculoopError(
            f"{path.name} has several sheets with the same columns. Save the one you mean as its own file."
        )
    return best


def write_table(path: Path | str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a workbook if the name ends in .xlsx, else CSV. None and NaN are blank; text stays text."""
    path = Path(path)
    encode = _workbook_bytes if path.suffix.lower() == ".xlsx" else _csv_bytes
    write_file(path, encode([columns, *rows]))


def _too_long(path: Path) -> OculoopError:
    return OculoopError(f"{path.name} is past the limit of {MAX_TABLE_ROWS:,} rows. Split it into parts.")


def _text_rows(path: Path, data: bytes) -> Iterable[Row]:
    from charset_normalizer import from_bytes

    if max(data.count(b"\n"), data.count(b"\r")) > MAX_TABLE_ROWS + 1:
        raise _too_long(path)
    # A table has too few words to tell its language by, so bytes that are valid UTF-8 are taken as that.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    decoded = max(readings, key=lambda r: r.encoding == "utf_8" and r.multi_byte_usage > 0, default=None)
    if decoded is None:
        raise OculoopError(f"{path.name} is neither text nor a workbook. Save it as CSV UTF-8 or XLSX.")
    text = str(decoded)

    def split(part: str, separator: str, *, strict: bool = False) -> Iterable[Row]:
        lines = io.StringIO(part, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in split(text[:20_000], separator) if len(row) > 1)
        return widths.total(), max(widths, default=0)

    rows: list[Row] = []
    try:
        rows.extend(split(text, max(",;\t|", key=regularity), strict=True))
    except csv.Error as error:
        raise OculoopError(
            f"Row {len(rows) + 1} of {path.name} cannot be read ({error}). Check its quotation marks."
        ) from error
    return rows


def _sheets(path: Path, data: bytes) -> list[Iterable[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    def text(value: object) -> str:
        return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
        grids = [sheet.to_python(skip_empty_area=False) for sheet in sheets]
    except CalamineError as error:
        raise OculoopError(
            f"{path.name} is damaged, locked or not a workbook ({error}). Save it again as XLSX or CSV."
        ) from error
    return [([text(value) for value in row] for row in grid) for grid in grids]


def _hits(row: Row, keys: set[str]) -> int:
    return len(keys.intersection(map(name_key, row)))


def _clean(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell.strip("\ufeff\u200b\x1a\0").strip())
    return cell[1:] if cell[:1] == "'" and _FRAGILE.match(cell) else cell


def _below_header(path: Path, raw_rows: Iterable[Row], keys: set[str]) -> Table | None:
    """Drop what surrounds a table: titles, empty rows and columns, repeated headers and a row of totals."""
    clean = cache(_clean)  # Cells repeat, and equal ones then share their memory.
    cleaned = enumerate((list(map(clean, row)) for row in raw_rows), start=1)
    numbered = [(line, row) for line, row in cleaned if any(row)]
    if not numbered:
        return None
    filled = [len(row) - row.count("") for _, row in numbered[:_HEADER_WITHIN_ROWS]]
    usual = max(filled, key=lambda width: (width > 1, filled.count(width), width))
    top = max(
        (i for i, width in enumerate(filled) if 2 * width > usual),
        key=lambda i: (_hits(numbered[i][1], keys), filled[i] >= usual),
    )
    header = numbered[top][1]
    body = [(line, row) for line, row in numbered[top + 1 :] if row != header]
    if body and name_key(next(filter(None, body[-1][1]))) in ("total", "totals", "grandtotal", "sum"):
        body.pop()
    width = max(len(row) for _, row in numbered[top:])
    header, *rows = (row + [""] * (width - len(row)) for row in (header, *(row for _, row in body)))
    used = [i for i in range(width) if header[i] or any(row[i] for row in rows)]
    if len(used) < width:
        rows = [[row[i] for i in used] for row in rows]
    return Table(path, [header[i] or f"(column {i + 1})" for i in used], rows, [line for line, _ in body])


def _plain(value: object) -> object:
    """A cell's value as text, a finite number or None."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return float(f"{value:.10g}") if math.isfinite(value) else None
    return value


def _csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [f"'{v}" if isinstance(v, str) and _FRAGILE.match(v) else v for v in map(_plain, row)] for row in rows
    )
    text = buffer.getvalue()
    # Excel needs the byte-order mark to read UTF-8; scripts are spared it when it makes no difference.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _workbook_bytes(rows: Sequence[Sequence[object]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(rows) > _SHEET_ROWS:
        raise OculoopError(f"A worksheet holds {_SHEET_ROWS:,} rows, not {len(rows):,}. Export as CSV.")

    def as_text(text: str) -> object:
        guard = "'" if text[:1] == "'" and _FRAGILE.match(text) else ""
        cell = WriteOnlyCell(sheet, guard + ILLEGAL_CHARACTERS_RE.sub(" ", text))
        cell.data_type = "s"
        return cell

    book, buffer = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in rows:
        sheet.append([as_text(v) if isinstance(v, str) else v for v in map(_plain, row)])
    book.save(buffer)
    return buffer.getvalue()
