"""Tables as people save them, and tables that Excel will open."""

import csv
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculoop.errors import OculoopError
from oculoop.formats import tables
from oculoop.formats.tables import parse_number, read_table, write_table

HEADER = ["image", "grader", "grade"]
ROWS = [["007", "Søren Müller", "1,5"], ["b.jpg", "Grader; B", "−1"], ["c.jpg", 'the "C"', ""]]


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@given(
    separator=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "xlsx"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    titles=st.lists(
        st.sampled_from([["Glaucoma study, 2026"], ["Site:", "North"], [], ["", ""]]), max_size=3
    ),
    margins=st.tuples(st.integers(0, 2), st.integers(0, 2)),
    space=st.sampled_from(["", " ", "\xa0"]),
    between=st.sampled_from([[], [[]], [HEADER]]),
    footer=st.sampled_from([[], [[]], [["Total", "3", ""]]]),
)
def test_any_layout_gives_the_clean_table(
    tmp_path_factory, separator, newline, encoding, quoting, titles, margins, space, between, footer
):
    rows = [*titles, HEADER, ROWS[0], *between, *ROWS[1:], *footer]
    rows = [[""] * margins[0] + [space + cell + space for cell in row] + [""] * margins[1] for row in rows]
    path = tmp_path_factory.getbasetemp() / "layout"
    if encoding == "xlsx":
        workbook(path, Sheet=rows)
    else:
        csv.writer(
            text := io.StringIO(), delimiter=separator, lineterminator=newline, quoting=quoting
        ).writerows(rows)
        saved(path, text.getvalue(), encoding)
    table = read_table(path, HEADER)
    assert (table.columns, table.rows) == (HEADER, ROWS)
    assert table.lines[0] == len(titles) + 2


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Søren", "cp1252"),
        ("José Núñez", "cp1252"),
        ("王医生", "gb18030"),
        ("−1", "utf-8"),
        ("Ann", "utf-16-le"),
    ],
)
def test_encodings(tmp_path, name, encoding):
    path = saved(tmp_path / "t.csv", f"image,grader\na.jpg,{name}\nb.jpg,{name}\n", encoding)
    assert read_table(path).cells(1) == [name, name]


def test_columns_are_found_whatever_their_case_and_never_by_a_guess(tmp_path):
    table = read_table(saved(tmp_path / "t.csv", "sep=;\nPatient ID;eye;EYE \n01;R;L\n"))
    assert table.cells(table.find("patient", "patient_id")) == ["01"]
    assert table.cells(table.find("split")) == [""]
    with pytest.raises(OculoopError, match="2 columns called 'Eye'"):
        table.find("Eye")
    with pytest.raises(OculoopError, match=r"no column called 'image'.*Patient ID"):
        table.require("image")


def test_a_workbook_gives_the_sheet_with_the_table_and_whole_numbers(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx", About=[["Read", "me"], ["first", "please"]], Votes=[HEADER, [12, "A", 1.0]]
    )
    assert read_table(path, HEADER).rows == [["12", "A", "1"]]
    workbook(path, North=[HEADER, ROWS[0]], South=[HEADER, ROWS[1]])
    with pytest.raises(OculoopError, match="several sheets"):
        read_table(path, HEADER)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n,,\n", "is empty"),
        (b'image,grade\na,1\nb,"2\nc,3\n', "Row 3.*quotation"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"a\n" * 12, "limit of 10 rows"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(tmp_path, monkeypatch, data, cause):
    monkeypatch.setattr(tables, "MAX_TABLE_ROWS", 10)
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(OculoopError, match=cause):
        read_table(tmp_path / "t.csv")


def test_numbers():
    assert [parse_number(text) for text in ("7,5", " −1", "1e3", "1.2.3", "nan", "")] == [
        7.5,
        -1,
        1000,
        *[None] * 3,
    ]


FRAGILE = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "0012", "1234567890123456", "12E3", "3-4", "'=quoted"]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_written_text_reads_back_unchanged(tmp_path, name):
    texts = [*FRAGILE, "-1", "'tis", "Åse, 王", "two\nlines"]
    write_table(tmp_path / name, ["id", "n"], [[text, np.float32(-0.5)] for text in texts])
    assert read_table(tmp_path / name).rows == [[text, "-0.5"] for text in texts]


def test_excel_finds_no_formula_and_no_number_in_text(tmp_path):
    for name in ("t.csv", "t.xlsx"):
        write_table(tmp_path / name, ["id"], [[text] for text in FRAGILE])
    assert (tmp_path / "t.csv").read_text().split()[1:] == [f"'{text}" for text in FRAGILE]
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"][1:-1]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in FRAGILE[:-1]]


def test_blanks_booleans_and_the_byte_order_mark(tmp_path):
    write_table(path := tmp_path / "t.csv", "abcd", [[None, np.nan, np.True_, 0.1 + 0.2]])
    assert path.read_bytes() == b"a,b,c,d\r\n,,true,0.3\r\n"
    write_table(path, ["Åse"], [])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
