"""The grader's side of a work packet: it unpacks into a small project, whose records are returned."""

import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from oculoop.errors import OculoopError
from oculoop.formats import archives
from oculoop.formats.packets import PacketManifest, ReturnManifest
from oculoop.operations.destinations import check_destination
from oculoop.operations.model_exchange import adopt_model
from oculoop.operations.models import WEIGHTS_NAME, ModelCard
from oculoop.operations.projects import change_class, create_project, is_project, open_project
from oculoop.progress import Progress, silent, track
from oculoop.store import files, images, packets, records, settings
from oculoop.store.images import Kind, Patient
from oculoop.store.project import Project


@dataclass(frozen=True)
class Assignment:
    study_id: str
    packet_id: str
    grader: str
    kind: Kind


def assignment(project: Project) -> Assignment | None:
    """Whose work this is, if the project came from a packet."""
    with project.read() as db:
        packet = settings.get(db, "packet")
    return Assignment(**packet) if packet else None


def open_packet(path: Path | str, folder: Path | str, progress: Progress = silent) -> Project:
    """Unpack a packet into a new folder. If that already holds this packet, the work goes on there."""
    path, folder = Path(path), Path(folder)
    with archives.reading(path) as archive:
        packet = archive.manifest(PacketManifest)
    if is_project(folder):
        with open_project(folder) as project:
            earlier = assignment(project)
        if earlier and earlier.packet_id == packet.packet_id:
            return open_project(folder)
    if folder.exists():
        raise OculoopError(f"{folder} already exists. Choose a new folder for this packet.")
    # It gets its name only when whole, so a damaged packet or a crash leaves no half project to work in.
    partial = folder.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with (
            create_project(partial, [name for name, _ in packet.classes]) as project,
            archives.reading(path) as archive,
        ):
            _unpack(archive, packet, project, progress)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return open_project(folder)


def return_packet(project: Project, out: Path | str) -> int:
    """Write all work so far as one small file for the study's lead. Returns the number of records."""
    if (own := assignment(project)) is None:
        raise OculoopError("This project did not come from a packet, so there is nothing to return.")
    check_destination(project, out)
    with project.read() as db:
        dumped = packets.dump(db)
    with files.replacing(Path(out)) as partial, archives.writing(partial) as archive:
        archive.add_manifest(ReturnManifest(study_id=own.study_id, packet_id=own.packet_id, records=dumped))
        for digest in {row["file"] for row in dumped["annotations"] if row["file"]}:
            archive.add(f"masks/{digest}", files.get(project.masks, digest, project.spare_masks))
    return sum(map(len, dumped.values()))


def _unpack(archive: archives.Archive, packet: PacketManifest, project: Project, progress: Progress) -> None:
    shared = {"kind": packet.kind, "person": packet.grader, "created_at": records.now()}
    rows = []
    for number, image in enumerate(track(packet.images, "Unpacking", progress), start=1):
        data, name = archive.read(f"images/{image.id}"), f"{packet.kind}-{number:05}"
        stored = {"content_hash": files.put(project.images, data), "size_bytes": len(data)}
        rows.append({**image.model_dump(), **shared, **stored, "name": name, "patient_id": name})
    with project.write() as db:
        images.add_patients(db, [Patient(row["name"], row["name"], "train", False) for row in rows])
        images.add(db, [], rows)
        for key, value in packet.settings.items():
            settings.put(db, key, value)
        settings.put(db, "packet", packet.model_dump(include=set(Assignment.__annotations__)))
    for class_id, (name, retired) in enumerate(packet.classes, start=1):
        change_class(project, class_id, name, retired=retired)
    if packet.model:
        card = TypeAdapter(ModelCard).validate_python(packet.model)
        adopt_model(project, card, archive.read(WEIGHTS_NAME), packet.grader)
