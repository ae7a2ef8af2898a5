"""The study lead's side of work packets: planning a round and issuing it."""

import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oculoop.errors import OculoopError
from oculoop.formats import archives
from oculoop.formats.packets import (
    PACKET_SUFFIX,
    PacketImage,
    PacketManifest,
    Redaction,
    contact_sheet,
    encode_bare,
)
from oculoop.operations import models
from oculoop.operations.destinations import check_destination
from oculoop.operations.device_profiles import pixel_scale
from oculoop.operations.graders import plan_round
from oculoop.operations.images import list_images, load_pixels, thumbnail
from oculoop.operations.scan_queue import scan_queue
from oculoop.progress import Progress, silent, track
from oculoop.store import annotations, files, packets, records, settings, votes
from oculoop.store.images import Image, Kind
from oculoop.store.packets import Packet as Packet
from oculoop.store.project import Project

Redactions = Mapping[tuple[int, int] | None, Redaction]
"""By image size (width, height), which tells devices apart. The key None serves every other size."""

_CARRIED_SETTINGS = "scale", "protocol"


@dataclass(frozen=True)
class PacketPlan:
    kind: Kind
    images: dict[str, list[Image]]
    """By grader."""


def list_packets(project: Project) -> list[Packet]:
    with project.read() as db:
        return packets.issued(db)


def give_up_packet(project: Project, packet_id: str) -> None:
    """Stop waiting for a packet, so that its images can be issued again. A late return still merges."""
    with project.write() as db:
        if packet_id not in {packet.id for packet in packets.issued(db)}:
            raise OculoopError(f"This project issued no packet {packet_id}.")
        packets.close(db, packet_id)


def plan_packets(
    project: Project, kind: Kind, graders: Sequence[str], *, most: int | None = None, readers: int = 1
) -> PacketPlan:
    """Share out the next round, at most `most` images each, less what is still out in other packets.

    Photographs get the reads that the protocol asks for. Scans go in queue order, each to `readers` people.
    """
    graders = list({votes.grader_key(name): records.name_of(name) for name in graders}.values())
    if not graders or not 1 <= readers <= len(graders):
        raise OculoopError("Name at least one grader, and no fewer than there are readers of each scan.")
    by_id = {image.id: image for image in list_images(project, kind)}
    with project.read() as db:
        outstanding = packets.outstanding(db, kind)
    if kind == "photo":
        shares = plan_round(project, graders, outstanding=outstanding, most=most)
    else:
        away = {image_id for image_id, _ in outstanding}
        queue = scan_queue(project, top=len(by_id) if most is None else len(away) + most * len(graders))
        turns = [entry.image.id for entry in queue if entry.image.id not in away for _ in range(readers)]
        shares = {grader: turns[i :: len(graders)][:most] for i, grader in enumerate(graders)}
    return PacketPlan(kind, {name: [by_id[i] for i in ids] for name, ids in shares.items() if ids})


def packet_thumbnail(project: Project, image: Image, redactions: Redactions) -> NDArray[np.uint8]:
    """A tile of the contact sheet: the image as its grader would get it."""
    tile = _redaction(image, redactions).apply(thumbnail(project, image.id), keep_size=image.kind == "scan")
    return np.asarray(tile, dtype=np.uint8)


def write_contact_sheets(
    project: Project,
    plan: PacketPlan,
    folder: Path | str,
    redactions: Redactions,
    progress: Progress = silent,
) -> list[Path]:
    """Pictures of everything that the plan would send, a hundred images to a sheet."""
    listed = sorted(
        {image for share in plan.images.values() for image in share}, key=lambda i: (i.width, i.id)
    )
    paths: list[Path] = []
    for start in track(range(0, len(listed), 100), "Drawing contact sheets", progress):
        tiles = [packet_thumbnail(project, image, redactions) for image in listed[start : start + 100]]
        paths.append(Path(folder, f"contact-sheet-{len(paths) + 1}.jpg"))
        check_destination(project, paths[-1])
        files.write_file(paths[-1], encode_bare(contact_sheet(tiles), lossless=False))
    return paths


def issue_packets(
    project: Project,
    plan: PacketPlan,
    folder: Path | str,
    person: str,
    *,
    redactions: Redactions | None = None,
    with_model: bool = False,
    progress: Progress = silent,
) -> dict[str, Path]:
    """Write one file for each grader, all or none. `with_model` adds the current segmenter."""
    if not plan.images:
        raise OculoopError("There is nothing to issue: every image is finished or out in a packet.")
    card = models.current_model(project, "segmenter") if with_model else None
    if with_model and (card is None or plan.kind != "scan"):
        raise OculoopError("Only packets of scans carry a model, and only once a segmenter is trained.")
    ids = {grader: uuid.uuid4().hex[:12] for grader in plan.images}
    paths = {
        g: Path(folder, re.sub(r"\W+", "-", f"{g[:40]}-{ids[g]}").strip("-") + PACKET_SUFFIX) for g in ids
    }
    check_destination(project, *paths.values())
    readers: dict[Image, list[str]] = {}
    for grader, share in plan.images.items():
        for image in share:
            readers.setdefault(image, []).append(grader)
    with ExitStack() as stack:
        partials = {grader: stack.enter_context(files.replacing(path)) for grader, path in paths.items()}
        out = {grader: stack.enter_context(archives.writing(path)) for grader, path in partials.items()}
        entries = {}
        for image in track(sorted(readers, key=lambda image: image.id), "Packing images", progress):
            entries[image.id], data = _pack_image(project, image, redactions or {})
            for grader in readers[image]:
                out[grader].add(f"images/{image.id}", data)
        for grader, archive in out.items():
            listed = [entries[image.id] for image in plan.images[grader]]
            archive.add_manifest(_manifest(project, ids[grader], grader, plan.kind, listed, card))
            if card:
                archive.add(models.WEIGHTS_NAME, models.read_weights(project, card))
    with project.write() as db:
        for grader, share in plan.images.items():
            packets.add(db, ids[grader], grader, plan.kind, (image.id for image in share), person)
    return paths


def _redaction(image: Image, redactions: Redactions) -> Redaction:
    return redactions.get((image.width, image.height)) or redactions.get(None) or Redaction()


def _pack_image(project: Project, image: Image, redactions: Redactions) -> tuple[PacketImage, bytes]:
    is_scan = image.kind == "scan"
    pixels = _redaction(image, redactions).apply(load_pixels(project, image.id), keep_size=is_scan)
    scale = pixel_scale(project, image)
    spacing_x_um, spacing_y_um = scale.spacing_um or (None, None)
    entry = PacketImage(
        id=image.id,
        width=pixels.shape[1],
        height=pixels.shape[0],
        spacing_x_um=spacing_x_um,
        spacing_y_um=spacing_y_um,
        spacing_source=scale.source,
        refraction=scale.refraction,
    )
    return entry, encode_bare(pixels, lossless=is_scan)


def _manifest(
    project: Project,
    packet_id: str,
    grader: str,
    kind: Kind,
    images: list[PacketImage],
    card: models.ModelCard | None,
) -> PacketManifest:
    with project.read() as db:
        return PacketManifest(
            study_id=settings.get(db, "project_id"),
            packet_id=packet_id,
            grader=grader,
            kind=kind,
            classes=[(tissue.name, tissue.retired) for tissue in annotations.all_classes(db)],
            settings={key: value for key in _CARRIED_SETTINGS if (value := settings.get(db, key))},
            images=sorted(images, key=lambda image: image.id),
            model=asdict(card) if card else None,
        )
