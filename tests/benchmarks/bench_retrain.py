"""Retraining after three more scribbled scans: from the current model, against starting anew.

Both start in the same project, with the same cache. Starting anew sets the Dice to reach.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from oculoop.operations.label_import import import_scribbles
from tests.benchmarks.segmenting import copy_of, dice_of, few_masks, first_to_reach, train_copy, trained

COLD_SECONDS = 30
WARM_SECONDS = (3, 7, 15)


def run(bench):
    few = few_masks(bench)
    earlier = replace(few, scribbles=few.scribbles[:-3])
    before, cold, brief, warm = [], [], [], []
    for seed in bench.seeds:
        before.append(trained(earlier, seed, COLD_SECONDS * bench.scale))
        with copy_of(before[-1].folder) as project:
            import_scribbles(project, few.scribbles[-3:], "benchmark")
        retrain = partial(train_copy, project.folder, few, seed=seed)
        cold.append(retrain(seconds=COLD_SECONDS * bench.scale, warm_start=False))
        brief.append(retrain(seconds=COLD_SECONDS / 4 * bench.scale, warm_start=False))
        ladder = (retrain(seconds=seconds * bench.scale) for seconds in WARM_SECONDS)
        warm.append(first_to_reach(dice_of(cold[-1]), ladder))

    bench.report("before the three scans: Dice", map(dice_of, before))
    bench.report("anew: Dice", map(dice_of, cold))
    bench.report("anew", [model.seconds for model in cold], "s")
    bench.report("anew in a quarter of that time: Dice", map(dice_of, brief))
    reached = [model for model in warm if model]
    bench.report("seeds with which going on matched that in half the time", len(reached), f"of {len(warm)}")
    if reached:
        bench.report("going on, where it did: Dice", map(dice_of, reached))
        bench.report("going on, where it did", [model.seconds for model in reached], "s")
    if all(warm):
        cold_seconds, warm_seconds = (np.mean([m.seconds for m in models]) for models in (cold, warm))
        bench.report("ratio of the means", cold_seconds / warm_seconds, "times faster")
