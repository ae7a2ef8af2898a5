"""Importing and exporting votes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculoop.errors import OculoopError
from oculoop.formats.tables import read_table, write_table
from oculoop.formats.votes import parse_value_map
from oculoop.operations import voting
from oculoop.operations.projects import create_project
from oculoop.operations.vote_export import export_votes
from oculoop.operations.vote_import import Layout, import_votes, plan_votes
from oculoop.store import votes
from tests.ballots import add_photo_rows

VOTES = {("0", "A"): 1, ("0", "B"): 2, ("1", "A"): 2, ("1", "B"): 2, ("1", "C"): 4, ("2", "C"): 1}
NAMES = {1: "unlikely", 2: "suspect", 4: "poor quality"}


@pytest.fixture
def photos(project):
    return add_photo_rows(project, 3)


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "votes.csv").write_text(text, encoding="utf-8")
        return tmp_path / "votes.csv"

    return write


@pytest.fixture(scope="module")
def unchanged(tmp_path_factory):
    with create_project(tmp_path_factory.mktemp("votes") / "project") as project:
        yield project, add_photo_rows(project, 3)


@given(
    header=st.sampled_from(
        [("image", "grader", "grade"), ("Item", "Rater", "Rating"), ("File name", "Doctor", "LABEL")]
    ),
    wide=st.booleans(),
    name=st.sampled_from(["{}.jpg", "{}", "{}.JPG", "{}'", "C:\\photos\\{}.jpg"]),
    spell=st.sampled_from([str, str.upper, lambda text: text.replace(" ", "_")]),
    blank=st.sampled_from(["", "NA", "-"]),
    extra=st.sampled_from([None, "Patient ID", "Seen on", ""]),
    suffix=st.sampled_from([".csv", ".xlsx"]),
    order=st.randoms(),
)
def test_any_layout_gives_the_same_votes(unchanged, header, wide, name, spell, blank, extra, suffix, order):
    project, photos = unchanged
    texts = {key: spell(NAMES[grade]) for key, grade in VOTES.items()}
    if wide:
        rows = [
            [header[0], *"ABC"],
            *([name.format(i), *(texts.get((i, g), blank) for g in "ABC")] for i in "012"),
        ]
    else:
        rows = [list(header), *([name.format(i), grader, text] for (i, grader), text in texts.items())]
    if extra is not None and (wide or header[1] != "Doctor"):
        rows = [[*row, f"x{i}" if i else extra] for i, row in enumerate(rows)]
    columns = order.sample(range(len(rows[0])), len(rows[0]))
    rows = [[row[column] for column in columns] for row in rows]
    write_table(path := project.folder.parent / f"votes{suffix}", rows[0], rows[1:])
    plan = plan_votes(project, path)
    assert {(str(photos.index(v.image_id)), v.person): v.grade_id for v in plan.records} == VOTES
    assert (plan.new, plan.unknown_values, plan.unmatched) == (len(VOTES), {}, {})


def test_unknown_values_and_unmatched_images_are_listed_and_the_rest_imported(project, photos, table):
    path = table("image,A,B\n0,1.0,-1\n1,0,2\n9,1,1\n,1,\n")
    plan = import_votes(project, path, "tester", Layout(values=parse_value_map("1=Suspect, -1=unlikely,0=")))
    assert (plan.new, plan.unknown_values, list(plan.unmatched)) == (2, {"2": 1}, ["9"])
    assert plan.problems == ["Row 5 names no image or no grader: left out."]
    assert voting.tally_votes(project).counts.sum(axis=0).tolist() == [1, 1, 0]


def test_a_second_import_adds_nothing_and_repeats_are_not_votes(project, photos, table):
    path = table("image,grader,grade\n0,A,unlikely\n0.jpg,a,suspect\n0,A,suspect\n0,Z,certain\n")
    assert import_votes(project, path, "tester", Layout(adjudicator="z")).new == 4
    assert import_votes(project, path, "tester", Layout(adjudicator="z")).present == 4
    with project.read() as db:
        assert len(votes.live(db)) == 4
    tally = voting.tally_votes(project)
    assert (tally.counts.sum(axis=0).tolist(), tally.label.max()) == ([1, 0, 0], 2)


def test_a_corrected_table_replaces_imported_votes_but_not_a_graders_own(project, photos, table):
    import_votes(project, table("image,A,B\n0,unlikely,unlikely\n"), "tester")
    voting.cast_vote(project, photos[0], 2, "B")
    plan = import_votes(project, table("image,A,B\n0,certain,certain\n"), "tester")
    assert (plan.new, plan.changed, plan.kept) == (0, 1, 1)
    assert voting.tally_votes(project).counts.sum(axis=0).tolist() == [0, 1, 1]


def test_a_grader_who_uses_other_words_is_not_dropped(project, photos, table):
    plan = plan_votes(project, table("image,A,B,C\n0,unlikely,unlikely,certain\n1,suspect,suspect,certain\n"))
    assert plan.new == 6


@pytest.mark.parametrize(
    ("text", "layout", "cause"),
    [
        ("0,A,unlikely\n0,B,unlikely\n1,A,suspect\n", Layout(), "no header"),
        ("image,grade\n0,unlikely\n0,suspect\n", Layout(), "names no graders"),
        ("image,grader\n0,A\n", Layout(), "none with the grades"),
        ("image,A\n0,unlikely\n", Layout(graders=("B",)), "no column called 'B'"),
        ("image,A\n0,1\n", Layout(values={"1": "glaucoma"}), "grades are unlikely"),
        ("image,A\n0,1\n", Layout(), "(?s)no usable vote.*Unknown value '1'"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(project, photos, table, text, layout, cause):
    with pytest.raises(OculoopError, match=cause):
        import_votes(project, table(text), "tester", layout)


def test_exported_votes_import_as_they_were(project, photos, tmp_path):
    voting.cast_vote(project, photos[0], 2, "=A1", seconds=4.5, note="@disc, <b>pale</b>", vcdr=0.75)
    voting.cast_vote(project, photos[0], 1, "007")
    voting.adjudicate(project, photos[0], 3, "Z")
    export_votes(project, tmp_path / "first.csv")
    with create_project(tmp_path / "copy") as copy:
        add_photo_rows(copy, 3)
        import_votes(copy, tmp_path / "first.csv", "tester")
        export_votes(copy, tmp_path / "second.csv")
    first, second = (read_table(tmp_path / name) for name in ("first.csv", "second.csv"))
    assert first.cells(first.find("grader")) == ["=A1", "007", "Z"]
    for column in set(first.columns) - {"origin", "time"}:
        assert first.cells(first.find(column)) == second.cells(second.find(column))
    export_votes(project, tmp_path / "shared.csv", pseudonymise=True)
    assert not any(word in (tmp_path / "shared.csv").read_text() for word in ("0.jpg", "pale"))


def test_two_graders_and_an_adjudicator_from_the_command_line(tmp_path, oculoop_cli, table):
    with create_project(folder := tmp_path / "study", scale="referable") as project:
        add_photo_rows(project, 3)
    path = table(
        "Eye ID;Final Label;Label G1;Label G2;Label G3\n0;RG;RG;NRG;RG\n1;NRG;NRG;NRG;\n2;RG;U;RG;\n"
    )
    assert "with an adjudicator" in oculoop_cli("protocol", folder, "adjudicated").out
    assert (
        "6 votes by 2 graders"
        in oculoop_cli("import", "votes", folder, path, "--adjudicator", "Label G3").out
    )
    assert "your own files" in oculoop_cli("export", "labels", folder, "--out", path, status=1).err

    def labels():
        oculoop_cli("export", "labels", folder, "--out", tmp_path / "labels.csv")
        return [row[:5] for row in read_table(tmp_path / "labels.csv").rows]

    assert labels() == [
        ["0.jpg", "2", "1.0", "referable", "true"],
        ["1.jpg", "2", "0.0", "non-referable", "false"],
        ["2.jpg", "2", "0.0", "", ""],
    ]
    oculoop_cli("adjudicate", folder, "2", "U")
    assert labels()[2] == ["2.jpg", "2", "0.0", "ungradable", ""]
