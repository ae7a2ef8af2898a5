"""Simulated scans of known geometry: the error from strokes through to AOD500, and of proposed landmarks."""

import numpy as np

from oculoop.formats.images import encode_png, to_grey
from oculoop.operations.annotating import set_scribbles
from oculoop.operations.importing import import_images
from oculoop.operations.projects import create_project
from oculoop.operations.segmenter import predict_scan, train_segmenter
from oculoop.segmentation.biometry.landmarks import TITLES, Landmark
from oculoop.segmentation.biometry.measures import measure
from oculoop.segmentation.biometry.outlines import SIDES, Grid, trace
from oculoop.segmentation.biometry.proposals import examples_from, propose
from oculoop.segmentation.preview import Previewer
from oculoop.segmentation.refine import full_mask
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_scribbles
from tests.benchmarks.harness import timed

SHAPE = 800, 1600
GRID = Grid.of(SHAPE, (10, 10))


def truth(scan):
    return dict(zip(TITLES, map(Landmark, (*scan.spurs_xy, scan.lens_xy)), strict=True))


def report_aod(bench, source, scans, outlines, samples=None):
    errors_um, covered = [], []
    for scan, traced, passes in zip(scans, outlines, samples or [()] * len(scans), strict=True):
        parts = measure(traced, truth(scan), passes).parts
        for side, exact in zip(SIDES, scan.aod500_mm, strict=True):
            if (aod := parts[side]["aod500_mm"]).value is not None:
                errors_um.append(1000 * abs(aod.value - exact))
                covered.append(bool(aod.interval) and aod.interval[0] <= exact <= aod.interval[1])
    bench.report(f"{source}: angles measured", 100 * len(errors_um) / (2 * len(scans)), "%")
    if errors_um:
        bench.report(f"{source}: AOD500 error given the true spur (target 30)", errors_um, "um")
    if errors_um and samples:
        bench.report(f"{source}: intervals that hold the true AOD500", 100 * np.mean(covered), "%")


def report_proposals(bench, source, scans, outlines):
    """The first five scans are the ones confirmed; the rest are scored."""
    for count in (0, 1, 5):
        examples = [e for i in range(count) for e in examples_from(outlines[i], truth(scans[i]))]
        errors_um = {"spur": [], "lens": []}
        for scan, traced in zip(scans[5:], outlines[5:], strict=True):
            for name, proposal in propose(traced, examples).items():
                error_um = 1000 * abs(GRID.to_mm(proposal.xy) - GRID.to_mm(truth(scan)[name].xy))
                errors_um["lens" if name == "lens" else "spur"].append(error_um)
        for name, errors in errors_um.items():
            if errors:
                bench.report(f"{source}: proposed {name} error, {count} scans confirmed", errors, "um")


def add_scans(project, folder, scans):
    folder.mkdir()
    for number, scan in enumerate(scans):
        (folder / f"{number:03}.png").write_bytes(encode_png(scan.pixels))
    return import_images(project, "scan", [folder]).added


def run(bench):
    scans = [make_scan(9000 + seed, SHAPE) for seed in range(max(7, round(30 * bench.scale)))]
    exact = [trace(scan.mask, GRID) for scan in scans]
    report_aod(bench, "true masks", scans, exact)
    report_proposals(bench, "true masks", scans, exact)
    bench.report("trace a mask", np.multiply(timed(lambda: trace(scans[0].mask, GRID), 10), 1000), "ms")
    bench.report(
        "measure again", np.multiply(timed(lambda: measure(exact[0], truth(scans[0])), 50), 1000), "ms"
    )

    previews = [Previewer(to_grey(s.pixels)).mask(simulate_scribbles(s.mask, i)) for i, s in enumerate(scans)]
    report_aod(bench, "preview from own strokes", scans, [trace(mask, GRID) for mask in previews])

    with create_project(bench.work / "project") as project:
        taught = [make_scan(seed, SHAPE) for seed in range(16)]
        for seed, image_id in enumerate(add_scans(project, bench.work / "taught", taught)):
            set_scribbles(project, image_id, simulate_scribbles(taught[seed].mask, seed), "simulated")
        train_segmenter(project, seconds=max(20, 90 * bench.scale), seed=0)
        predictions = [predict_scan(project, i) for i in add_scans(project, bench.work / "unseen", scans)]
    pairs = zip(scans, predictions, strict=True)
    predicted = [trace(full_mask(to_grey(s.pixels), p.probabilities), GRID) for s, p in pairs]
    samples = [[trace(sample, GRID) for sample in prediction.samples] for prediction in predictions]
    report_aod(bench, "model from 16 scribbled scans", scans, predicted, samples)
    report_proposals(bench, "model from 16 scribbled scans", scans, predicted)
