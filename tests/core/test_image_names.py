"""Names find their image without guessing, and every image gets a name of its own."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculoop.errors import OculoopError
from oculoop.formats.names import folded, match_names, unique_names, unique_stems
from oculoop.formats.patterns import BY_FOLDER, apply_pattern, eye_in_name
from oculoop.formats.sources import Source


def sources(*paths):
    return [Source(Path(path)) for path in paths]


def test_only_colliding_stems_gain_a_folder():
    files = sources(
        "/d/P1/scans/OD.png", "/d/P2/scans/od.PNG", "/d/P2/scans/OS.png", "/d/1.2.840.7", "/d/1.2.840.8"
    )
    assert unique_stems(files) == ["P1_OD", "P2_od", "OS", "1.2.840.7", "1.2.840.8"]
    assert unique_stems(sources("/d/a.png", "/d/a.jpg")) == ["a_png", "a_jpg"]
    assert unique_names([Source(Path("/d/v.dcm"), frame, 2) for frame in (0, 1)]) == [
        "v_001.dcm",
        "v_002.dcm",
    ]


@given(
    st.lists(
        st.tuples(
            st.lists(st.sampled_from(["a", "B", "b", "a_b"]), max_size=3),
            st.sampled_from(["x.png", "X.jpg", "a_x.png", "x_1.png", "x_001.png", "b_a_x.png"]),
            st.sampled_from([1, 2]),
        ),
        max_size=8,
    )
)
def test_written_names_never_collide_and_never_find_another_image(files):
    images = [
        Source(Path("/", *folders, name), frame, count)
        for folders, name, count in files
        for frame in range(count)
    ]
    names = unique_names(images)
    assert len({folded(stem) for stem in unique_stems(images)}) == len(images)
    found = match_names(names, images).found
    assert all(found.get(name) is image for name, image in zip(names, images, strict=True))


@pytest.mark.parametrize("name", ["007.png", " 007.PNG ", "007", "7", "7.0", "'007'", "C:\\old pc\\007.jpg"])
def test_spreadsheet_forms_of_a_name_find_the_image(name):
    files = sources("/d/007.png", "/d/070.png")
    assert match_names([name], files).found == {name: files[0]}


def test_accents_and_spaces_match_however_they_are_stored():
    assert match_names(["A\u030arhus\u00a02"], sources("/d/\u00c5rhus 2.png")).found


def test_an_ambiguous_name_is_refused_with_both_paths():
    files = sources("/d/P1/OD.png", "/d/P2/OD.png", "/d/07.png", "/d/007.png")
    matches = match_names(["OD.png", "masks/P2/OD.png", "P1/masks/OD", "P3/OD.png", "7", "8"], files)
    assert matches.found == {"masks/P2/OD.png": files[1], "P1/masks/OD": files[0]}
    assert matches.missing == ["8"] and set(matches.ambiguous) == {"OD.png", "P3/OD.png", "7"}
    assert all(str(file.path) in matches.ambiguous["OD.png"] for file in files[:2])


def test_a_row_for_an_absent_namesake_is_missing():
    matches = match_names(["P1/OD.png", "P2/OD.png"], sources("/d/P1/OD.png"))
    assert (list(matches.found), matches.missing) == (["P1/OD.png"], ["P2/OD.png"])


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("{patient}_{eye}_*", "/d/AB_12_os_3.png", ("AB_12", "OS")),
        ("{patient}_*.png", "/d/007_a_b.png", ("007", None)),
        ("{patient}/*/*", "/d/P1/visit 2/a.png", ("P1", None)),
        ("{patient}\\{eye}\\*", "/d/P1/Right/a.png", ("P1", "OD")),
        (BY_FOLDER, "/d/P1/OD/a.png", ("P1", "OD")),
        ("({patient})*", "/d/(9) a.png", ("9", None)),
        ("{patient}_*", "/d/plain.png", None),
    ],
)
def test_patterns(pattern, path, expected):
    assert apply_pattern(pattern, [Path(path)]).get(Path(path)) == expected


@pytest.mark.parametrize("pattern", ["*", "{patient}_{patient}", "{patient}_{visit}"])
def test_a_bad_pattern_is_explained(pattern):
    with pytest.raises(OculoopError, match=r"holds \{patient\} once"):
        apply_pattern(pattern, [])


def test_the_eye_is_taken_from_a_name_only_where_it_is_plain():
    names = "a_OD_1.png", "12OS.png", "OS/a.png", "GOOD.png", "OD_OS.png", "os_x.png"
    assert [eye_in_name(Path(name)) for name in names] == ["OD", "OS", "OS", None, None, None]
