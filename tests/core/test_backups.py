import errno
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from oculoop.arrays import UNLABELLED
from oculoop.errors import OculoopError
from oculoop.operations import backups
from oculoop.operations.annotating import add_stroke, load_annotation, set_mask
from oculoop.operations.checking import check_project
from oculoop.operations.images import load_pixels
from oculoop.operations.models import weights_path
from oculoop.operations.projects import create_project, open_project
from oculoop.store import location
from tests.studies import add_model, add_noise_images, block_mask, dot


@pytest.fixture
def scan(project):
    (scan,) = add_noise_images(project, "scan", ["a_1"])
    add_stroke(project, scan, dot(1, 3, 3), "tester")
    set_mask(project, scan, block_mask(5), "drawn", "tester")
    return scan


def only_file(folder):
    (path,) = folder.glob("*/*")
    return path


def with_pragma(project, pragma):
    project.close()
    sa.event.listen(project.engine, "connect", lambda connection, _: connection.execute(f"PRAGMA {pragma}"))


def test_a_damaged_database_is_explained_and_restored(project, scan, oculoop_cli):
    oculoop_cli("backup", project.folder)
    project.close()
    project.database.write_bytes(b"not a database" * 500)
    assert "Restore a backup" in oculoop_cli("check", project.folder, status=1).err
    oculoop_cli("restore", project.folder)
    assert "sound" in oculoop_cli("check", project.folder).out
    assert load_annotation(project, scan).scribbles[3, 3] == 1
    assert next(project.backups.glob("damaged-*/project.sqlite")).read_bytes().startswith(b"not a database")


def test_restoring_can_itself_be_taken_back(project, scan):
    earlier = backups.back_up(project)
    add_stroke(project, scan, dot(2, 9, 9), "tester")
    assert backups.restore(project.folder) == earlier
    assert load_annotation(project, scan).scribbles[9, 9] == UNLABELLED
    backups.restore(project.folder)
    assert load_annotation(project, scan).scribbles[9, 9] == 2


def test_restore_passes_over_a_damaged_backup(project, scan):
    sound = backups.back_up(project)
    backups.back_up(project).path.write_bytes(b"")
    assert backups.restore(project.folder) == sound


def test_backups_roll_but_keep_one_for_each_day(project):
    project.backups.mkdir()
    for day in (1, 2):
        for hour in range(12):
            (project.backups / f"2020-01-0{day}_{hour:02}0000_000000.sqlite").touch()
    backups.back_up(project)
    kept = [(b.time.day, b.time.hour) for b in backups.list_backups(project.folder)[1:]]
    assert kept == [*((2, hour) for hour in range(11, 2, -1)), (1, 11)]


def test_only_a_command_that_changes_the_project_leaves_a_backup(project, scan, oculoop_cli):
    card = add_model(project).card
    oculoop_cli("status", project.folder)
    assert backups.list_backups(project.folder) == []
    oculoop_cli("models", project.folder, "--use", card.id)
    assert len(backups.list_backups(project.folder)) == 1


def test_a_damaged_mask_is_an_error_until_a_backup_can_mend_it(project, scan):
    mask_file = only_file(project.masks)
    whole = mask_file.read_bytes()
    mask_file.write_bytes(b"")
    with pytest.raises(OculoopError, match="missing or damaged"):
        load_annotation(project, scan)
    mask_file.write_bytes(whole)
    backups.back_up(project)
    mask_file.unlink()
    assert (load_annotation(project, scan).mask == block_mask(5)).all()


def test_check_names_each_damaged_file(project, scan):
    card = add_model(project).card
    assert check_project(project) == []
    for path in only_file(project.images), only_file(project.masks), weights_path(project, card):
        path.write_bytes(b"damaged")
    image, mask, model = check_project(project)
    assert image.startswith("a_1.png") and "masks/" in mask and card.id in model


def test_a_full_disk_is_reported_and_loses_nothing_acknowledged(project, scan):
    with_pragma(project, "max_page_count = 1")
    saved = 0
    with pytest.raises(OculoopError, match="disk is full"):
        for x in range(20, 700):
            add_stroke(project, scan, dot(2, x % 32, x // 32), "tester")
            saved += 1
    with open_project(project.folder) as reopened:
        assert (load_annotation(reopened, scan).scribbles == 2).sum() == saved
        assert check_project(reopened) == []


def test_a_mask_that_does_not_fit_on_the_disk_leaves_the_old_one(project, scan, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OculoopError, match="No space left"):
        set_mask(project, scan, block_mask(9), "drawn", "tester")
    assert (load_annotation(project, scan).mask == block_mask(5)).all()
    assert not list(project.folder.rglob("*.partial"))


def test_a_read_only_project_says_so(project, scan):
    with_pragma(project, "query_only = ON")
    with pytest.raises(OculoopError, match="read-only"):
        add_stroke(project, scan, dot(2, 9, 9), "tester")


def test_a_project_from_a_newer_release_is_left_alone(project, oculoop_cli):
    project.close()
    with closing(sqlite3.connect(project.database)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '999'")
    before = project.database.read_bytes()
    assert "newer Oculoop" in oculoop_cli("status", project.folder, status=1).err
    assert project.database.read_bytes() == before


def test_a_project_in_a_synced_folder_is_moved_whole(tmp_path, oculoop_cli):
    with create_project(tmp_path / "OneDrive - Øjenklinik" / "角膜 100% study") as project:
        (scan,) = add_noise_images(project, "scan", ["a_1"])
        set_mask(project, scan, block_mask(5), "drawn", "tester")
    assert "oculoop move" in oculoop_cli("status", project.folder).err
    oculoop_cli("move", project.folder, tmp_path / "local")
    assert "not an Oculoop project" in oculoop_cli("status", project.folder, status=1).err
    shutil.rmtree(project.folder)
    printed = oculoop_cli("status", tmp_path / "local", "--json")
    assert printed.err == "" and json.loads(printed.out)["masked"] == 1
    with open_project(tmp_path / "local") as moved:
        assert check_project(moved) == [] and load_pixels(moved, scan).any()


def test_a_network_share_gets_no_write_ahead_log(tmp_path, monkeypatch):
    mounts = [
        SimpleNamespace(mountpoint=tmp_path.anchor, fstype="ext4", opts="rw"),
        SimpleNamespace(mountpoint=str(tmp_path), fstype="NTFS", opts="rw,remote"),
    ]
    monkeypatch.setattr(location.psutil, "disk_partitions", lambda all: mounts)
    assert not location.on_network_share(Path(tmp_path.anchor))
    with create_project(tmp_path / "shared") as project, project.read() as db:
        assert "network drive" in backups.location_risk(project)
        assert db.exec_driver_sql("PRAGMA journal_mode").scalar() == "delete"
