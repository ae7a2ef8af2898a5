import io
import json
import random
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from oculoop.errors import OculoopError
from oculoop.formats.packets import RETURN_SUFFIX, Redaction
from oculoop.operations.annotating import add_stroke, load_annotation, set_mask, undo
from oculoop.operations.erasing import erase_patient
from oculoop.operations.images import list_images, load_pixels
from oculoop.operations.importing import import_images
from oculoop.operations.merging import merge_returns
from oculoop.operations.models import current_model
from oculoop.operations.packet_work import open_packet, return_packet
from oculoop.operations.packets import give_up_packet, issue_packets, list_packets, plan_packets
from oculoop.operations.projects import create_project
from oculoop.operations.status import project_status
from oculoop.operations.voting import adjudicate, cast_vote, owed_photos, tally_votes, undo_vote
from tests.studies import add_model, add_noise_images, block_mask, dot


def issue(project, kind, graders, **options):
    plan = plan_packets(project, kind, graders)
    return issue_packets(project, plan, project.folder.parent / "out", "lead", **options)


def unpack(packet):
    return open_packet(packet, packet.with_suffix(""))


def send_back(work):
    return_packet(work, out := work.folder.with_suffix(RETURN_SUFFIX))
    return out


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def test_a_simulated_study_through_packets_ends_as_it_would_on_one_machine(project, tmp_path):
    names, graders = [f"p{n}_1" for n in range(14)], [f"Grader {n}" for n in range(21)]
    add_noise_images(project, "photo", names)
    chance, cast, rounds = random.Random(0), [], 0
    while owed_photos(project):
        returns = []
        for grader, packet in issue(project, "photo", graders).items():
            with unpack(packet) as work:
                for photo in owed_photos(work, grader):
                    cast.append((photo, chance.choice([1] * 7 + [2, 2, 4]), grader))
                    cast_vote(work, *cast[-1])
                returns.append(send_back(work))
        assert not plan_packets(project, "photo", graders).images
        whole = returns[0].read_bytes()
        returns[0].write_bytes(whole[: len(whole) // 2])
        (refusal,) = merge_returns(project, chance.sample(returns, len(returns))).refused
        assert returns[0].name in refusal
        returns[0].write_bytes(whole)
        again = merge_returns(project, chance.sample(returns, len(returns)))
        assert [name for name, added in again.added.items() if added] == [returns[0].name]
        rounds += 1
    with create_project(tmp_path / "one machine") as direct:
        add_noise_images(direct, "photo", names)
        for vote in cast:
            cast_vote(direct, *vote)
        merged, expected = tally_votes(project), tally_votes(direct)
    assert rounds > 2 and merged.all_counts.sum() == len(cast)
    assert np.array_equal(merged.all_counts, expected.all_counts)
    assert np.array_equal(merged.label, expected.label) and set(merged.status) == {"agreed"}


def test_an_early_and_a_late_return_merge_to_the_same_in_either_order(project):
    (photo,) = add_noise_images(project, "photo", ["a_1"])
    with unpack(issue(project, "photo", ["Grader A"])["Grader A"]) as work:
        cast_vote(work, photo, 1, "Grader A")
        early = send_back(work).rename(work.folder.with_name("early"))
        undo_vote(work, "Grader A")
        cast_vote(work, photo, 2, "Grader A")
        adjudicate(work, photo, 3, "Grader A")
        late = send_back(work)
    merge_returns(project, [late, early])
    tally = tally_votes(project)
    assert tally.counts.tolist() == [[0, 1, 0]] and not tally.adjudicated.any()


def test_scribbles_masks_and_the_model_travel_with_their_coordinates(project):
    (scan,) = add_noise_images(project, "scan", ["a_1"])
    card = add_model(project).card
    redactions = {None: Redaction(crop=(0.25, 0, 1, 1), blanks=((0.5, 0.5, 1, 1),))}
    with unpack(
        issue(project, "scan", ["Grader A"], redactions=redactions, with_model=True)["Grader A"]
    ) as work:
        expected = load_pixels(project, scan).copy()
        expected[:, :8] = expected[12:, 16:] = 0
        assert np.array_equal(load_pixels(work, scan), expected)
        assert current_model(work, "segmenter").id == card.id
        set_mask(work, scan, block_mask(5), "drawn", "Grader A")
        for class_id in (1, 2):
            add_stroke(work, scan, dot(class_id, 20, 7), "Grader A")
        undo(work, scan, "Grader A")
        returned = send_back(work)
    whole = returned.read_bytes()
    rewrite(returned, lambda members: members.update({n: b"?" for n in members if n.startswith("masks/")}))
    assert "damaged" in merge_returns(project, [returned]).refused[0]
    assert project_status(project).scribbled == 0
    returned.write_bytes(whole)
    merge_returns(project, [returned])
    merged = load_annotation(project, scan)
    assert merged.scribbles[7, 20] == 1 and np.array_equal(merged.mask, block_mask(5))


def test_a_packet_holds_no_name_metadata_or_vote(project, tmp_path):
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("Patient", "SECRET")
    Image.new("RGB", (40, 20), "red").save(source := tmp_path / "SECRET_1.png", pnginfo=metadata)
    (photo,) = import_images(project, "photo", [source], pattern="{patient}_*").added
    cast_vote(project, photo, 2, "SECRET grader")
    packet = issue(project, "photo", ["../Grader A"], redactions={(40, 20): Redaction(crop=(0, 0, 0.5, 1))})
    (path,) = packet.values()
    with zipfile.ZipFile(path) as archive:
        assert not any(b"SECRET" in archive.read(name) + name.encode() for name in archive.namelist())
        assert Image.open(io.BytesIO(archive.read(f"images/{photo}"))).size == (20, 20)
    assert path.parent == tmp_path / "out"
    with unpack(path) as work:
        assert project_status(work).votes == 0 and list_images(work, "photo")[0].name == "photo-00001"


def test_a_packet_cannot_write_outside_its_folder(project, tmp_path):
    (photo,) = add_noise_images(project, "photo", ["a_1"])
    packet = issue(project, "photo", ["Grader A"])["Grader A"]

    def escape(members):
        members["manifest.json"] = members["manifest.json"].replace(photo.encode(), b"../../../stray")
        members["images/../../../stray"] = members[f"images/{photo}"]

    rewrite(packet, escape)
    with pytest.raises(OculoopError, match=packet.name):
        unpack(packet)
    assert list(packet.parent.iterdir()) == [packet] and not list(tmp_path.rglob("stray*"))


def test_foreign_files_are_refused_and_an_erased_patient_stays_erased(project, tmp_path):
    (photo,) = add_noise_images(project, "photo", ["a_1"])
    packet = issue(project, "photo", ["Grader A"])["Grader A"]
    with unpack(packet) as work:
        cast_vote(work, photo, 1, "Grader A")
    with unpack(packet) as work:
        returned = send_back(work)
    with create_project(tmp_path / "other") as other:
        assert "another study" in merge_returns(other, [returned]).refused[0]
    assert "it is a work packet" in merge_returns(project, [packet]).refused[0]
    erase_patient(project, "a", "lead")
    assert "1 records are of erased" in merge_returns(project, [returned]).notes[0]
    assert project_status(project).votes == 0


def test_giving_up_on_a_packet_frees_its_images(project):
    add_noise_images(project, "scan", ["a_1", "b_1"])
    issue(project, "scan", ["Grader A"])
    assert not plan_packets(project, "scan", ["Grader B"]).images
    give_up_packet(project, list_packets(project)[0].id)
    twice = plan_packets(project, "scan", ["Grader B", "Grader C"], readers=2).images
    assert len(twice["Grader B"]) == 2 and twice["Grader B"] == twice["Grader C"]


def test_a_round_on_the_command_line_never_loads_torch_for_the_grader(project, tmp_path, oculoop_cli):
    add_noise_images(project, "photo", ["a_1", "b_1"])
    oculoop_cli("packet", "issue", project.folder, "--graders", "Grader A", "--out", tmp_path / "out")
    assert (tmp_path / "out" / "contact-sheet-1.jpg").exists()
    oculoop_cli("packet", "open", next((tmp_path / "out").glob("Grader-A-*")), tmp_path / "work")
    grade = (
        "import sys, oculoop as o; p = o.open_project(sys.argv[1]);"
        "[o.cast_vote(p, photo, 1, 'Grader A') for photo in o.next_reads(p, 'Grader A')];"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", grade, tmp_path / "work"], check=True)
    oculoop_cli("packet", "return", tmp_path / "work", "--out", tmp_path / f"back{RETURN_SUFFIX}")
    oculoop_cli("packet", "merge", project.folder, tmp_path)
    assert json.loads(oculoop_cli("status", project.folder, "--json").out)["votes"] == 2
    assert "closed" in oculoop_cli("packet", "list", project.folder).out
