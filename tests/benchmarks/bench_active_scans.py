"""Active learning on synthetic scans: a simulated annotator follows the queue, or a random order.

One patient in eight has hard scans. Scans and network are small, and every model starts cold with the same
number of steps, so that only the choice of scans differs.
"""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from oculoop.formats.images import encode_png, to_grey
from oculoop.formats.manifests import Details
from oculoop.operations.annotating import set_scribbles
from oculoop.operations.images import list_images
from oculoop.operations.importing import import_images
from oculoop.operations.projects import create_project
from oculoop.operations.scan_queue import scan_queue
from oculoop.operations.segmenter import predict_image, refresh_scan_predictions, train_segmenter
from oculoop.segmentation.metrics import dice
from oculoop.segmentation.refine import full_mask
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_scribbles
from tests.benchmarks.segmenting import QUICK, copy_of

COUNTS = 2, 4, 8, 16
SHAPE = 160, 320
POOL, HELD_OUT, HARD_EVERY = 48, 32, 8
STEPS = 150
GROUPS = "all held-out scans", "hard held-out scans"


def run(bench):
    settings = replace(
        QUICK,
        architecture=replace(QUICK.architecture, size_hw=(96, 192)),
        crop_hw=(64, 96),
        seconds=None,
        steps=max(10, round(STEPS * bench.scale)),
    )
    held_out = [make_scan(5000 + n, SHAPE, hard=n % HARD_EVERY == 0) for n in range(HELD_OUT)]
    curves = {"queue": [], "random": []}
    for seed in range(max(5, len(bench.seeds))) if bench.scale == 1 else bench.seeds:
        folder, masks = make_pool(bench.work / str(seed), seed)
        for order, runs in curves.items():
            with copy_of(folder) as project:
                runs.append(list(learn(project, order, masks, held_out, settings, seed)))

    figure = Figure(figsize=(10, 4), layout="constrained")
    for column, (group, plot) in enumerate(zip(GROUPS, figure.subplots(1, len(GROUPS)), strict=True)):
        scores = {order: np.array(runs)[..., column] for order, runs in curves.items()}
        for order, values in scores.items():
            plot.plot(COUNTS, values.mean(0), marker="o", label=order)
            plot.fill_between(COUNTS, values.min(0), values.max(0), alpha=0.2)
            for count, by_seed in zip(COUNTS, values.T, strict=True):
                bench.report(f"Dice on {group}: {order} after {count}", by_seed)
        plot.set(xlabel="Scans scribbled", ylabel=f"Dice on {group}")
        plot.legend()
        goal = scores["random"][:, -1].mean()
        for order, values in scores.items():
            needed = next((n for n, mean in zip(COUNTS, values.mean(0), strict=True) if mean >= goal), np.inf)
            bench.report(f"{group}: scans that {order} needs for random order's final Dice", needed)
    figure.savefig(bench.out / "active-scans.png")


def make_pool(folder, seed):
    """A project with two scans of each patient, and each scan's true mask by id."""
    folder.mkdir()
    masks, details = {}, {}
    for number in range(POOL):
        patient, path = number // 2, folder / f"{number}.png"
        scan = make_scan(
            100 * seed + number, SHAPE, patient=100 * seed + patient, hard=patient % HARD_EVERY == 0
        )
        path.write_bytes(encode_png(scan.pixels))
        masks[path.name], details[path] = scan.mask, Details(str(patient), None, "train")
    with create_project(folder / "project") as project:
        import_images(project, "scan", list(details), edits=details)
        return project.folder, {image.id: masks[image.name] for image in list_images(project, "scan")}


def learn(project, order, masks, held_out, settings, seed):
    """Yields the Dice of each of GROUPS after each of COUNTS."""
    shuffled = np.random.default_rng(seed).permutation(list(masks)).tolist()
    for done, count in zip((0, *COUNTS), COUNTS, strict=False):
        chosen = shuffled[done:count]
        if order == "queue":
            refresh_scan_predictions(project)
            chosen = [entry.image.id for entry in scan_queue(project, count - done)]
        for image_id in chosen:
            set_scribbles(project, image_id, simulate_scribbles(masks[image_id], seed), "simulated annotator")
        train_segmenter(project, preset=settings, seed=seed, warm_start=False)
        greys = [to_grey(scan.pixels) for scan in held_out]
        found = [full_mask(grey, predict_image(project, grey).probabilities) for grey in greys]
        scores = [dice(mask, scan.mask) for mask, scan in zip(found, held_out, strict=True)]
        yield np.mean(scores), np.mean(scores[::HARD_EVERY])
