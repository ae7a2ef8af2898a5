"""Manifests, patients and splits: no patient is ever on both sides of a model's test."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculoop.errors import OculoopError
from oculoop.operations.images import list_images
from oculoop.operations.importing import apply_manifest, import_images
from oculoop.operations.projects import create_project
from oculoop.selection.splits import draw_splits
from oculoop.store import models
from tests.core.clinic_files import noise, save, save_scans


@pytest.fixture
def manifest(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
        return tmp_path / "manifest.csv"

    return write


def scans(project):
    return {scan.name.removesuffix(".png"): scan for scan in list_images(project, "scan")}


def train_on(project, *names):
    seen = [scans(project)[name].patient_id for name in names]
    with project.write() as db:
        models.add(db, {"id": "m", "kind": "segmenter", "created_at": ""}, seen)


@given(st.lists(st.integers(1, 6), min_size=20, max_size=40))
def test_shares_hold_however_patients_arrive(batches):
    splits = []
    for size in batches:
        splits += draw_splits(splits, size)
    for split, share in (("train", 0.7), ("validation", 0.15), ("test", 0.15)):
        assert abs(splits.count(split) - share * len(splits)) < 1


def test_under_five_patients_all_train():
    assert draw_splits([], 4) == ["train"] * 4
    assert Counter(draw_splits([], 5)) == {"train": 3, "validation": 1, "test": 1}


def test_splits_depend_on_content_alone_and_are_never_redrawn(project, tmp_path):
    for seed in range(20):
        save(tmp_path / "a" / f"{seed:02}.png", noise(seed))
        save(tmp_path / "b" / f"{99 - seed}.png", noise(seed))
    import_images(project, "scan", [tmp_path / "a"])
    drawn = {scan.id: scan.split for scan in list_images(project, "scan")}
    assert Counter(drawn.values()) == {"train": 14, "validation": 3, "test": 3}
    with create_project(tmp_path / "other") as other:
        import_images(other, "scan", [tmp_path / "b"])
        assert {scan.id: scan.split for scan in list_images(other, "scan")} == drawn
    save_scans(tmp_path / "a", "x.png", "y.png", first_seed=50)
    import_images(project, "scan", [tmp_path / "a"])
    assert drawn.items() <= {scan.id: scan.split for scan in list_images(project, "scan")}.items()
    import_images(
        project, "photo", save_scans(tmp_path / "c", "1.png", "2.png", "3.png", "4.png", first_seed=70)
    )
    assert {photo.split for photo in list_images(project, "photo")} == {"train"}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "image,patient,eye,split,spacing_x_um,spacing_y_um\n007.png,007,OD,test,7.5,4\n008.png,7,OS,validation,,\n",
            "utf-8",
        ),
        (
            "Øjenklinik 2024;;\r\n\r\n File Name ;Patient ID;EYE;Split;Spacing X (µm);Spacing Y (µm)\r\n"
            "7; 007 ;right;Test;7,5;4,0\r\n;;;;;\r\n008.PNG;7;L;val;NA;NA\r\n",
            "cp1252",
        ),
        (
            "patient\timage\teye\tsplit\tspacing_y_um\tspacing_x_um\n007\t007\tR\ttest\t4\t7.5\n7\t8\tos\tvalidation\n",
            "utf-16",
        ),
    ],
)
def test_a_manifest_is_obeyed_however_it_was_saved(project, tmp_path, manifest, text, encoding):
    paths = save_scans(tmp_path / "in", "007.png", "008.png")
    assert not import_images(project, "scan", paths, manifest=manifest(text, encoding)).notes
    first, second = list_images(project, "scan")
    assert (first.eye, first.split, first.spacing_x_um, first.spacing_y_um) == ("OD", "test", 7.5, 4)
    assert (second.eye, second.split, second.spacing_x_um) == ("OS", "validation", None)
    assert first.patient_id != second.patient_id


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,patient,split\nP1/OD,A,train\nP2/OD,a,test\n", "one patient.*train and test"),
        ("image,patient\nOD.png,A\n", r"Row 2.*P1.OD\.png.*P2.OD\.png"),
        ("image,patient\nP1/OD,A\nP1/OD.png,B\n", "Rows 2 and 3.*disagree"),
        ("image,eye\nP1/OD,up\n", "Row 2.*'up' as its eye. Use OD or OS"),
        ("image,split\nP1/OD,holdout\n", "'holdout' as its split"),
        ("image,spacing_x_um,spacing_y_um\nP1/OD,0.0075,0.004\n", "micrometres"),
        ("image,spacing_x_um\nP1/OD,7\n", "both spacings"),
        ("image,patient\nother.png,A\n", "No row"),
        ("image,diagnosis\nP1/OD,A\n", "needs a column called patient"),
    ],
)
def test_a_faulty_manifest_names_the_cause_and_imports_nothing(project, tmp_path, manifest, text, cause):
    paths = save_scans(tmp_path / "in", "P1/OD.png", "P2/OD.png")
    with pytest.raises(OculoopError, match=cause):
        import_images(project, "scan", paths, manifest=manifest(text))
    assert not scans(project)


def test_unmatched_rows_and_files_are_listed(project, tmp_path, manifest):
    paths = save_scans(tmp_path / "in", "a.png", "b.png")
    notes = import_images(project, "scan", paths, manifest=manifest("image,patient\na,A\nz,A\n")).notes
    assert "row 3 (z)" in notes[0] and "No patient is known for b.png" in notes[1]
    assert [scan.grouped for scan in list_images(project, "scan")] == [True, False]


def test_a_later_manifest_regroups_and_adds_spacing(project, tmp_path, manifest, oculoop_cli):
    import_images(project, "scan", save_scans(tmp_path / "in", *(f"{name}.png" for name in "abcdef")))
    rows = "".join(f"{name},{'AB'[name > 'c']},8,4\n" for name in "abcdef")
    oculoop_cli(
        "import", "manifest", project.folder, manifest(f"image,patient,spacing_x_um,spacing_y_um\n{rows}")
    )
    found = scans(project).values()
    assert len({scan.patient_id for scan in found}) == 2
    assert {(s.split, s.grouped, s.spacing_x_um, s.spacing_source) for s in found} == {
        ("train", True, 8, "manifest")
    }
    apply_manifest(project, manifest("image,split\nf,test\n"))
    assert [scan.split for scan in scans(project).values()] == ["train"] * 3 + ["test"] * 3


def test_what_a_model_has_used_never_changes_split(project, tmp_path, manifest):
    paths = save_scans(tmp_path / "in", "a.png", "b.png", "c.png", "d.png")
    splits = manifest("image,patient,split\na,,train\nb,B,validation\nc,,train\nd,,test\n")
    import_images(project, "scan", paths, manifest=splits)
    train_on(project, "a", "b", "c")
    regrouped = manifest("image,patient,split\na,A,test\nb,B,\nc,B,\nd,A,test\n")
    changes = " ".join(import_images(project, "scan", paths, manifest=regrouped).changes)
    assert "c.png stays with its present patient" in changes and "stays in train, not test" in changes
    a, b, c, d = scans(project).values()
    assert [scan.split for scan in (a, b, c, d)] == ["train", "validation", "train", "train"]
    assert a.patient_id == d.patient_id and b.patient_id != c.patient_id
    with project.read() as db:
        assert models.used_patients(db) == {a.patient_id, b.patient_id, c.patient_id}


def test_a_wrong_pattern_is_put_right_by_importing_again(project, tmp_path):
    paths = save_scans(tmp_path / "in", "P1/scan_a.png", "P2/scan_b.png")
    for pattern, patients in (("{patient}_*", 1), (None, 1), ("{patient}/*", 2)):
        import_images(project, "scan", paths, pattern=pattern)
        assert len({scan.patient_id for scan in scans(project).values()}) == patients


def test_an_id_that_lost_its_zeros_cannot_cross_the_split(project, tmp_path, manifest):
    a, b = save_scans(tmp_path / "in", "a.png", "b.png")
    import_images(project, "scan", [a], manifest=manifest("image,patient,split\na,007,test\n"))
    later = import_images(project, "scan", [b], manifest=manifest("image,patient\nb,7\n"))
    assert scans(project)["b"].split == "test" and "leading zeros" in later.changes[0]
