import numpy as np

from oculoop.formats.tables import read_table
from oculoop.operations import backups
from oculoop.operations.annotating import add_stroke, load_annotation, set_mask, undo
from oculoop.operations.checking import check_project
from oculoop.operations.images import get_image, list_images, thumbnail
from oculoop.operations.logs import log_failure
from oculoop.operations.voting import cast_vote
from tests.studies import add_model, add_noise_images, block_mask, dot


def traces(folder, *words):
    """The files that hold any of the words, in name or content."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return [p for p in paths if any(w in p.name or w.encode() in p.read_bytes() for w in words)]


def test_an_erased_patient_leaves_no_trace_and_the_others_stay_whole(project, oculoop_cli):
    theirs, kept = add_noise_images(project, "scan", ["ERASEME_1", "kept_1"])
    (photo,) = add_noise_images(project, "photo", ["ERASEME_2"])
    for scan, rows in (theirs, 9), (theirs, 5), (kept, 5):
        set_mask(project, scan, block_mask(rows), "drawn", "tester")
        thumbnail(project, scan)
    cast_vote(project, photo, 1, "tester", note="ERASEME has a notch")
    saw = add_model(project, 0.5, patients=[get_image(project, theirs).patient_id]).card
    other = add_model(project, 0.6, patients=[get_image(project, kept).patient_id]).card
    (project.cache / "everyone.bin").write_text(theirs)
    old = backups.back_up(project)
    backups.back_up(project).path.write_bytes(b"a damaged backup with ERASEME in it")

    printed = oculoop_cli("erase", project.folder, "ERASEME", "--yes").out
    assert saw.id in printed and other.id not in printed
    assert traces(project.folder, "ERASEME", theirs, photo) == []
    assert len(list(project.masks.glob("*/*"))) == len(list(project.spare_masks.glob("*/*"))) == 1
    assert traces(project.cache, kept)
    backups.restore(project.folder, old.path)
    assert [image.id for image in list_images(project, "scan")] == [kept]
    assert np.array_equal(load_annotation(project, kept).mask, block_mask(5))
    assert check_project(project) == []


def test_an_unknown_patient_is_not_guessed(project, oculoop_cli):
    add_noise_images(project, "scan", ["anna_1"])
    assert "not in this project" in oculoop_cli("erase", project.folder, "ann", "--yes", status=1).err
    assert len(list_images(project, "scan")) == 1


def test_the_audit_lists_undone_work_too_and_names_no_file(project, tmp_path, oculoop_cli):
    (scan,) = add_noise_images(project, "scan", ["SECRET_1"])
    add_stroke(project, scan, dot(1, 3, 3), "=Grader A")
    undo(project, scan, "=Grader A")
    add_model(project)
    oculoop_cli("export", "audit", project.folder, "--out", out := tmp_path / "audit.csv")
    table = read_table(out)
    _, stroke, withdrawal, _ = (dict(zip(table.columns, row, strict=True)) for row in table.rows)
    assert table.cells(table.find("action")) == ["import scan", "stroke", "withdrawal", "use model"]
    assert (withdrawal["withdraws"], withdrawal["person"]) == (stroke["subject"], "=Grader A")
    assert b"SECRET" not in out.read_bytes() and b",=Grader" not in out.read_bytes()


def test_the_log_says_where_a_failure_arose_but_not_on_whose_file(project):
    try:
        (project.folder / "SECRET.png").read_bytes()
    except OSError as error:
        text = log_failure(project, error).read_text()
    assert "FileNotFoundError" in text and "test_erasing.py" in text and "SECRET" not in text
