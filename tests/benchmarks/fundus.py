"""What the screener's benchmarks share: the public photographs in a project, and their reference labels."""

import numpy as np

from oculoop.formats.manifests import Details
from oculoop.formats.tables import read_table
from oculoop.operations.importing import import_images
from oculoop.operations.projects import create_project


def labels_of(folder, share=1.0):
    """Whether each photograph of an ACRIMA folder is referable, by path; with `share`, an even sample."""
    rows = read_table(folder / "votes.csv").rows
    kept = np.linspace(0, len(rows) - 1, max(40, round(len(rows) * share))).round().astype(int)
    return {folder / "images" / rows[i][0]: rows[i][2] == "referable" for i in kept}


def photo_project(folder, details):
    """`details` gives each photograph's patient and split, by path; None leaves them to the import."""
    project = create_project(folder, scale="referable")
    edits = {path: Details(patient=d[0], split=d[1]) for path, d in details.items() if d}
    import_images(project, "photo", list(details), edits=edits, link=True)
    return project
