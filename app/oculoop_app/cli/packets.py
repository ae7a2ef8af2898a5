"""Commands for graders on their own PCs: issuing, opening, returning and merging work packets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from oculoop.errors import OculoopError
from oculoop_app.cli.common import (
    AsPerson,
    Out,
    Paths,
    ProjectFolder,
    group,
    opened,
    person,
    progress_bar,
    warn,
)

if TYPE_CHECKING:
    from oculoop.formats.packets import Region

packet_app = group("packet", "Send work to graders on other PCs, and merge what they return.")

_REGION = "LEFT,TOP,RIGHT,BOTTOM"


@packet_app.command()
def issue(
    folder: ProjectFolder,
    graders: Annotated[str, typer.Option(metavar="'NAME,NAME'")],
    out: Annotated[Path, typer.Option(help="The folder for the packets.")],
    kind: Annotated[Literal["photos", "scans"], typer.Option()] = "photos",
    most: Annotated[int | None, typer.Option(min=1, help="The most images for one grader.")] = None,
    readers: Annotated[int, typer.Option(help="How many people get each scan.")] = 1,
    crop: Annotated[str, typer.Option(metavar=_REGION, help="The part to keep, in fractions.")] = "0,0,1,1",
    blank: Annotated[
        list[str] | None, typer.Option(metavar=_REGION, help="A part to hide; repeatable.")
    ] = None,
    with_model: Annotated[bool, typer.Option("--with-model", help="Add the current segmenter.")] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Only write the contact sheets.")] = False,
    name: AsPerson = None,
) -> None:
    """Write the next round: one packet for each grader, and contact sheets to check before sending."""
    from oculoop.formats.packets import Redaction
    from oculoop.operations import packets

    redactions: packets.Redactions = {None: Redaction(_region(crop), tuple(map(_region, blank or ())))}
    with opened(folder) as project, progress_bar() as progress:
        plan = packets.plan_packets(
            project, "photo" if kind == "photos" else "scan", graders.split(","), most=most, readers=readers
        )
        sheets = packets.write_contact_sheets(project, plan, out, redactions, progress)
        if not preview:
            paths = packets.issue_packets(
                project,
                plan,
                out,
                person(name),
                redactions=redactions,
                with_model=with_model,
                progress=progress,
            )
            for grader, path in paths.items():
                print(f"{grader}: {len(plan.images[grader])} images in {path}")
    print(f"Look for names in the pixels before sending: {', '.join(map(str, sheets)) or 'nothing to issue'}")


@packet_app.command("open")
def unpack(
    path: Annotated[Path, typer.Argument(metavar="PACKET")],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder on this computer.")],
) -> None:
    """Unpack a packet into a project, to work in with `oculoop open`."""
    from oculoop.operations.packet_work import open_packet

    with progress_bar() as progress, open_packet(path, folder, progress) as project:
        print(f"The packet is ready in {project.folder}")


@packet_app.command("return")
def send_back(folder: ProjectFolder, out: Out) -> None:
    """Write the work done on a packet as one small file for the study's lead."""
    from oculoop.operations.packet_work import return_packet

    with opened(folder) as project:
        print(f"Wrote {return_packet(project, out)} records to {out}")


@packet_app.command()
def merge(folder: ProjectFolder, paths: Paths) -> None:
    """Add the graders' returned files to the study."""
    from oculoop.operations.merging import merge_returns

    with opened(folder) as project, progress_bar() as progress:
        result = merge_returns(project, paths, progress)
    for file_name, added in result.added.items():
        print(f"{file_name}: {added} new records")
    for message in (*result.notes, *result.refused):
        warn(message)
    raise typer.Exit(1 if result.refused else 0)


@packet_app.command("list")
def show(
    folder: ProjectFolder,
    give_up: Annotated[str | None, typer.Option(metavar="ID", help="Stop waiting for this packet.")] = None,
) -> None:
    """List the packets that were issued."""
    from oculoop.operations.packets import give_up_packet, list_packets

    with opened(folder) as project:
        if give_up:
            give_up_packet(project, give_up)
        for p in list_packets(project):
            print(
                p.id,
                p.created_at[:10],
                p.grader,
                f"{p.images} {p.kind}s",
                "closed" if p.closed else "out",
                sep="  ",
            )


def _region(text: str) -> "Region":
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise OculoopError(f"'{text}' is not a region. Give four fractions, such as 0,0,0.3,0.1.") from None
    return left, top, right, bottom
