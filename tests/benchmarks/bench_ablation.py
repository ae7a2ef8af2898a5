"""The paper's ablation table on 1+16, and its sweep over the share of full masks, in short trainings."""

import random
from dataclasses import replace

from tests.benchmarks.segmenting import few_masks, report_training, study, with_masks

SECONDS = 10
MASK_COUNTS = (2, 4, 8, 17)
ROWS = {
    "micro model alone, plainly mixed": {"method": "mixing", "fill_weight": 0.0},
    "with the scribbles' fills as targets, which the paper lacks": {"method": "mixing"},
    "with the macro model, no flow": {"macroscopic_flow": "off", "microscopic_flow": "off"},
    "with the macroscopic flow, without uncertainty": {
        "macroscopic_flow": "plain",
        "microscopic_flow": "off",
    },
    "with the macroscopic flow": {"macroscopic_flow": "uncertainty", "microscopic_flow": "off"},
    "with the microscopic flow too, without uncertainty": {"microscopic_flow": "plain"},
    "with both flows: UAMM, 1 mask of 17": {},
}


def run(bench):
    few = replace(few_masks(bench), read_before=True)
    for name, switches in ROWS.items():
        report_training(bench, name, few, SECONDS, **switches)
    others = [mask for mask in study(bench, masks="masks").masks if mask.name != few.masks[0].name]
    random.Random(0).shuffle(others)
    for count in MASK_COUNTS:
        report_training(
            bench, f"{count} masks of 17", with_masks(few, [*few.masks, *others][:count]), SECONDS
        )
