"""Importing folders as they really are: junk, copies, odd names, and files that move."""

import shutil

import numpy as np
import pytest

from oculoop.errors import OculoopError
from oculoop.operations.images import list_images, load_pixels
from oculoop.operations.importing import import_images, plan_import
from oculoop.operations.projects import create_project, open_project
from oculoop.progress import Cancelled
from oculoop.store import files
from tests.core.clinic_files import noise, save, save_scans


def test_images_go_in_and_the_rest_are_listed_with_reasons(project, tmp_path):
    folder = tmp_path / "眼科 Århus øjne"
    save_scans(folder, "a.JPG", "深/b æ.png", "c.tiff", "d.bmp")
    (folder / "readme.txt").write_text("Scans")
    (folder / "Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0" * 99)
    (folder / "._a.JPG").write_bytes(b"\0\5\x16\7")
    (folder / "empty.png").touch()
    for name in ("cut.jpg", "cut.png", "cut.tif"):
        whole = save(folder / name, noise(9, (400, 400))).read_bytes()
        (folder / name).write_bytes(whole[: len(whole) // 2])
    plan = plan_import(project, [folder])
    assert not list_images(project, "scan") and not files.digests(project.images)
    result = import_images(project, "scan", [folder])
    assert (len(result.added), len(plan.new), plan.skipped) == (4, 4, result.skipped)
    reasons = {file.path.name: file.reason for file in result.skipped}
    assert len(reasons) == 7 and "macOS" in reasons["._a.JPG"] and "not a PNG" in reasons["Thumbs.db"]
    assert all("cut short" in reasons[f"cut.{suffix}"] for suffix in ("jpg", "png", "tif"))
    shutil.rmtree(folder)
    assert np.array_equal(load_pixels(project, result.added[-1]), noise(1))


def test_a_copy_is_one_image_in_one_split(project, tmp_path):
    for name in ("A_1.png", "B_1.png"):
        save(tmp_path / "in" / name, noise(0))
    first = import_images(project, "scan", [tmp_path / "in"], pattern="{patient}_*")
    assert [file.path.name for file in first.duplicates] == ["B_1.png"]
    assert "another patient's image" in first.changes[0]
    before = list_images(project, "scan")
    (tmp_path / "m.csv").write_text("image,patient,split\nC,C,test\n")
    again = import_images(project, "scan", [save(tmp_path / "C.png", noise(0))], manifest=tmp_path / "m.csv")
    assert not again.added and "as the scan A_1.png" in again.duplicates[0].reason
    assert not import_images(project, "photo", [tmp_path / "C.png"]).added
    assert list_images(project, "scan") == before and len(before) == 1


def test_a_project_inside_the_folder_is_not_imported_into_itself(tmp_path):
    save_scans(tmp_path, "a.png")
    with create_project(tmp_path / "study") as project:
        import_images(project, "scan", [tmp_path])
        again = import_images(project, "scan", [tmp_path])
    assert (len(again.added), len(again.duplicates), len(again.skipped)) == (0, 1, 0)


def test_a_cancelled_import_leaves_nothing_and_removes_nothing(project, tmp_path):
    paths = save_scans(tmp_path / "in", *(f"{i}.png" for i in range(9)))
    (kept,) = import_images(project, "scan", paths[:1]).added

    def cancel(update):
        if update.done == 4:
            raise Cancelled

    with pytest.raises(Cancelled):
        import_images(project, "scan", paths, progress=cancel)
    assert [scan.id for scan in list_images(project, "scan")] == [kept]
    assert files.digests(project.images) == {kept}
    assert [path.stem for path in (project.cache / "thumbnails").iterdir()] == [kept]


def test_a_damaged_copy_is_an_error_until_the_file_is_imported_again(project, tmp_path):
    paths = save_scans(tmp_path, "Jane Roe.png")
    (image_id,) = import_images(project, "scan", paths).added
    save(files.content_path(project.images, image_id), noise(5), format="PNG")
    with pytest.raises(OculoopError, match="missing or damaged") as refusal:
        load_pixels(project, image_id)
    assert "Roe" not in str(refusal.value)
    import_images(project, "scan", paths)
    assert np.array_equal(load_pixels(project, image_id), noise(0))


@pytest.mark.parametrize("move", ["folder renamed", "file renamed", "moved with the project", "swapped"])
def test_linked_files_are_found_again_by_hash(tmp_path, move):
    home = tmp_path / "pc" / "users" / "study"
    a, b = save_scans(home / "scans", "a.bmp", "b.bmp")
    with create_project(home / "project") as project:
        added = import_images(project, "scan", [a, b], link=True).added
        assert not files.digests(project.images)
    if move == "folder renamed":
        a.parent.rename(home / "scans 2")
    elif move == "file renamed":
        a.rename(a.with_name("z.bmp"))
    elif move == "swapped":
        spare = a.rename(home / "spare")
        b.rename(a)
        spare.rename(b)
    else:
        home = home.rename(tmp_path / "elsewhere")
    with open_project(home / "project") as project:
        for seed, image_id in enumerate(added):
            assert np.array_equal(load_pixels(project, image_id), noise(seed))
        assert [scan.name for scan in list_images(project, "scan")] == ["a.bmp", "b.bmp"]


def test_a_linked_file_far_away_is_found_by_importing_its_folder(tmp_path):
    (path,) = save_scans(tmp_path / "pc" / "study" / "scans", "a.png")
    with create_project(tmp_path / "pc" / "study" / "project") as project:
        (image_id,) = import_images(project, "scan", [path], link=True).added
        drive = tmp_path / "drive"
        drive.mkdir()
        path.rename(drive / "b.png")
        with pytest.raises(OculoopError, match="moved or changed"):
            load_pixels(project, image_id)
        import_images(project, "scan", [drive], link=True)
        assert np.array_equal(load_pixels(project, image_id), noise(0))
        import_images(project, "scan", [drive])
        shutil.rmtree(drive)
        assert np.array_equal(load_pixels(project, image_id), noise(0))


def test_the_command_reports_and_fails_only_if_nothing_could_be_used(project, tmp_path, oculoop_cli):
    save_scans(tmp_path / "in", "P1/a.png", "P1/b.png", "P2/a.png")
    (tmp_path / "in" / "notes.txt").write_text("x")
    printed = oculoop_cli("import", "photos", project.folder, tmp_path / "in", "--by-folder")
    assert "3 new, 0 duplicate, 1 skipped" in printed.out and "notes.txt" in printed.err
    assert len({photo.patient_id for photo in list_images(project, "photo")}) == 2
    assert "3 duplicate" in oculoop_cli("import", "photos", project.folder, tmp_path / "in").out
    for path, cause in (("in/notes.txt", "No scans were imported"), ("nowhere", "no file or folder")):
        assert cause in oculoop_cli("import", "scans", project.folder, tmp_path / path, status=1).err
