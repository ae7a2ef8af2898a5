"""The graphics card's path: steps a second against a plain loop, the quick result, and peak memory."""

from dataclasses import replace

import torch

from oculoop.learning.uamm.settings import PRESETS
from tests.benchmarks.segmenting import QUICK, dice_of, few_masks, trained

SECONDS = 20


def run(bench):
    if not torch.cuda.is_available():
        print(f"{bench.name}: not measured: this machine has no CUDA device.")
        return
    few, seconds = few_masks(bench), SECONDS * bench.scale
    read = replace(few, read_before=True)
    trained(read, 0, 1)  # CUDA and cuDNN start up here, at the cost of neither side.
    rates = {}
    for name, accelerated in (("product", True), ("plain float32 eager loop", False)):
        models = [
            trained(read, seed, seconds, replace(QUICK, accelerated=accelerated)) for seed in bench.seeds
        ]
        rates[accelerated] = [model.steps / model.seconds for model in models]
        bench.report(name, rates[accelerated], "steps/s")
    bench.report("ratio of the means", sum(rates[True]) / sum(rates[False]), "times faster")

    for name, budget in (("with its own budget", None), ("in 10 s", 10)):
        models = [trained(few, seed, budget) for seed in bench.seeds]
        bench.report(f"quick {name}", [model.seconds for model in models], "s")
        bench.report(f"quick {name}: Dice", map(dice_of, models))

    for name, settings in PRESETS.items():
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        trained(few, 0, None, replace(settings, seconds=None, steps=100))
        bench.report(f"{name}: peak memory, of 4 GB allowed", torch.cuda.max_memory_reserved() / 2**30, "GB")
