"""Bland-Altman agreement between measures from predicted and from reference masks of real scans.

The data state no scale, so 9.6 um per pixel is assumed. Both masks are measured from the landmarks that
the reference mask proposes.
"""

from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure

from oculoop.operations.segmenter import predict_image
from oculoop.segmentation.biometry.measures import measure
from oculoop.segmentation.biometry.outlines import Grid, trace
from oculoop.segmentation.biometry.proposals import propose
from oculoop.segmentation.refine import full_mask
from tests.benchmarks.segmenting import few_mask_model, scans_in

PLOTTED = "aod500_mm", "aod750_mm", "tisa750_mm2", "tia500_deg"


def run(bench):
    scans = scans_in(bench.data / "asoct" / "test")
    with few_mask_model(bench) as project:
        masks = [full_mask(scan.grey, predict_image(project, scan.grey).probabilities) for scan in scans]

    pairs = defaultdict(list)
    for scan, mask in zip(scans, masks, strict=True):
        grid = Grid.of(mask.shape, (9.6, 9.6))
        outlines = trace(scan.truth, grid)
        landmarks = propose(outlines)
        predicted = measure(trace(mask, grid), landmarks).parts
        for part, measures in measure(outlines, landmarks).parts.items():
            # Width and vault depend on the landmarks alone, so they agree by construction.
            for key in measures.keys() - {"acw_mm", "lens_vault_mm"}:
                pairs[key].append((predicted[part][key].value, measures[key].value))

    figure = Figure(figsize=(14, 3.5), layout="constrained")
    plots = dict(zip(PLOTTED, figure.subplots(1, len(PLOTTED)), strict=True))
    for key, values in sorted(pairs.items()):
        both = np.array([pair for pair in values if None not in pair])
        bench.report(f"{key}: measured in both masks", len(both), f"of {len(values)}")
        if len(both) > 1:
            differences = both[:, 0] - both[:, 1]
            bias, reach = differences.mean(), 1.96 * differences.std(ddof=1)
            bench.report(f"{key}: bias, predicted minus reference", bias)
            bench.report(f"{key}: 95% limits of agreement, bias plus or minus", reach)
            if key in plots:
                plots[key].scatter(both.mean(axis=1), differences)
                plots[key].set(title=key, xlabel="Mean", ylabel="Predicted minus reference")
                for level, style in ((bias, "-"), (bias - reach, "--"), (bias + reach, "--")):
                    plots[key].axhline(level, color="grey", linestyle=style)
    figure.savefig(bench.out / "bland-altman.png")
