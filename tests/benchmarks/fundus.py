"""What the screener's benchmarks share: photographs in a project, their labels, and the linear baseline."""

import shutil
from contextlib import contextmanager

import numpy as np
import timm
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oculoop.formats.manifests import Details
from oculoop.formats.tables import read_table
from oculoop.learning.multistream.networks import Standardise, as_images
from oculoop.learning.weights import fetch, timm_options
from oculoop.operations.importing import import_images
from oculoop.operations.projects import create_project
from oculoop.progress import silent

BASELINE = "vit_small_patch14_dinov2.lvd142m"
BASELINE_SIZE = 224, 224


def labels_of(folder, share=1.0):
    """Whether each photograph of an ACRIMA folder is referable, by path; with `share`, an even sample."""
    rows = read_table(folder / "votes.csv").rows
    kept = np.linspace(0, len(rows) - 1, max(40, round(len(rows) * share))).round().astype(int)
    return {folder / "images" / rows[i][0]: rows[i][2] == "referable" for i in kept}


def photo_project(folder, details, scale="referable"):
    """`details` gives each photograph's patient and split, by path; None leaves them to the import."""
    project = create_project(folder, scale=scale)
    edits = {path: Details(patient=d[0], split=d[1]) for path, d in details.items() if d}
    import_images(project, "photo", list(details), edits=edits, link=True)
    return project


@contextmanager
def sharing_features(bench, project, name):
    """Frozen features know no label, so one data set's serve all its projects, and later runs too."""
    own, kept = project.cache / "photo-features", bench.out / "photo-features" / name
    kept.mkdir(parents=True, exist_ok=True)
    shutil.copytree(kept, own, dirs_exist_ok=True)
    yield
    shutil.copytree(own, kept, dirs_exist_ok=True)


def class_tokens(views):
    """The linear baseline's features of 224-pixel RGB pictures."""
    network = timm.create_model(BASELINE, img_size=BASELINE_SIZE, **timm_options(fetch(BASELINE, silent)))
    network = torch.nn.Sequential(Standardise(network), network).eval()
    with torch.no_grad():
        return torch.cat([network(as_images(b)) for b in torch.from_numpy(np.stack(views)).split(4)]).numpy()


def linear_baseline(features, labels, unseen):
    """The probability of each label, for each of the `unseen`."""
    linear = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return linear.fit(features, labels).predict_proba(unseen)
