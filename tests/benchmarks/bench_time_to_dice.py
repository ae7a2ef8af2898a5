"""The time to a Dice of 0.92 on 1+16, from reading the data, beside the paper-size baseline.

The product is trained anew with ever longer budgets. The baseline is trained once for each seed, and
scored every 15 s with its clock stopped. So each time is that of the first check passed.
"""

import numpy as np

from tests.benchmarks.paper_size import PaperSize
from tests.benchmarks.segmenting import few_masks, first_to_reach, mean_dice, scans_in, trained

TARGET = 0.92
BUDGETS = (4, 6, 9, 13, 20, 30, 45, 120)
BASELINE_CAP = 300
BASELINE_CHECKED_EVERY = 15


def run(bench):
    few = few_masks(bench)
    ours = [
        first_to_reach(TARGET, (trained(few, seed, seconds * bench.scale) for seconds in BUDGETS))
        for seed in bench.seeds
    ]
    bench.report("seeds with which the product reached it", sum(map(bool, ours)), f"of {len(ours)}")
    if any(ours):
        bench.report("product", [model.seconds for model in ours if model], "s")
    seconds, dices = np.array([baseline(bench, few, seed) for seed in bench.seeds]).T
    bound = "" if min(dices) >= TARGET else " (at least: it ran out of time short of the target)"
    bench.report(f"paper-size baseline{bound}", seconds, "s")
    bench.report("paper-size baseline: Dice at that time", dices)
    if all(ours):
        ratio = seconds.mean() / np.mean([model.seconds for model in ours])
        bench.report(f"ratio of the means{bound}", ratio, "times faster")


def baseline(bench, few, seed):
    model, scans = PaperSize(seed), scans_in(few.folder / "test")
    for spent in model.train(few, BASELINE_CAP * bench.scale, BASELINE_CHECKED_EVERY):
        result = spent, mean_dice([model.answer(scan.grey)[0] for scan in scans], scans)
        if result[1] >= TARGET:
            break
    return result
