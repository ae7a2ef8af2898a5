"""The study's report: one HTML file, written from the records. It names no file and no patient."""

from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

import numpy as np

from oculoop.grading.agreement import TITLES
from oculoop.grading.entropy import HARD_ABOVE
from oculoop.operations.agreement import SAMPLES, grader_quality, project_agreement
from oculoop.operations.annotating import list_scans
from oculoop.operations.destinations import check_destination
from oculoop.operations.graders import grading_status
from oculoop.operations.learning_curve import correction_trend, learning_curve
from oculoop.operations.mask_agreement import mask_agreement
from oculoop.operations.models import ModelKind, current_model, list_models
from oculoop.operations.projects import list_classes
from oculoop.operations.status import project_status
from oculoop.operations.voting import get_protocol, tally_votes
from oculoop.progress import Progress, Update, silent
from oculoop.store import counts, erasures, files, packets, records, settings
from oculoop.store.images import Kind
from oculoop.store.project import Project


def write_report(project: Project, out: Path | str, progress: Progress = silent) -> None:
    import jinja2

    from oculoop.formats import charts

    check_destination(project, out)
    facts = _study(project) | _scans(project, progress) | _grading(project, progress) | _models(project)
    progress(Update("Drawing the report"))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("oculoop_resources", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["number"] = lambda value, digits=3: "–" if value is None else f"{value:,.{digits}f}"
    page = templates.get_template("report.html").render(facts, charts=charts)
    files.write_file(Path(out), page.encode())


def _study(project: Project) -> dict[str, Any]:
    with project.read() as db:
        stored = {
            "splits": [counts.by_split(db, kind) for kind in (None, *get_args(Kind))],
            "erased": erasures.count(db),
            "packets": len(packets.issued(db)),
            "origins": counts.votes_by_origin(db),
            "synthetic": settings.get(db, "demo", False),
        }
    return stored | {
        "status": project_status(project),
        "date": records.now()[:10],
        "version": version("oculoop"),
    }


def _scans(project: Project, progress: Progress) -> dict[str, Any]:
    rows = list_scans(project)
    return {
        "classes": [tissue.name for tissue in list_classes(project)],
        "mask_origins": Counter(row.mask_origin for row in rows),
        "only_scribbled": sum(row.scribbled and not row.mask_origin for row in rows),
        "mask_dice": [pair.dice for pair in mask_agreement(project, progress) if not pair.assisted],
        "corrections": [(n, c.gestures) for n, c in enumerate(correction_trend(project), start=1)],
    }


def _grading(project: Project, progress: Progress) -> dict[str, Any]:
    tally, grading = tally_votes(project), grading_status(project)
    return {
        "grading": grading,
        "scale": tally.scale,
        "protocol": get_protocol(project),
        "entropy": tally.entropy[~np.isnan(tally.entropy)],
        "provisional": int((tally.provisional & ~np.isnan(tally.entropy)).sum()),
        "hard_above": HARD_ABOVE,
        "agreement": project_agreement(project, progress=progress) if grading.graders > 1 else None,
        "titles": TITLES,
        "samples": SAMPLES,
        "graders": grader_quality(project) if grading.votes else [],
    }


def _models(project: Project) -> dict[str, Any]:
    kinds = get_args(ModelKind)
    return {
        "cards": list_models(project),
        "current": {kind: card for kind in kinds if (card := current_model(project, kind))},
        "curves": {kind: learning_curve(project, kind) for kind in kinds},
    }
