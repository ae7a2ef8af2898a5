"""What every benchmark is given: the data, the seeds, a scratch folder and a place for its figures."""

import json
import statistics
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Bench:
    name: str
    data: Path  # Holds asoct/, cardiac/, drishti/ and the other public sets.
    work: Path  # An empty folder that is deleted afterwards.
    out: Path  # Figures and plots are kept here.
    seeds: range
    scale: float  # Multiplies training budgets and input counts; only 1 gives figures worth quoting.

    def report(self, figure, values, unit=""):
        """Record one figure: a number, or one number per seed or repeat."""
        values = [float(v) for v in values] if hasattr(values, "__iter__") else [float(values)]
        spread = f" ({min(values):.4g} to {max(values):.4g}, n={len(values)})" if len(values) > 1 else ""
        print(f"{self.name}: {figure}: {statistics.mean(values):.4g} {unit}{spread}", flush=True)
        with (self.out / "figures.jsonl").open("a", encoding="utf-8") as file:
            row = {
                "benchmark": self.name,
                "figure": figure,
                "unit": unit,
                "scale": self.scale,
                "values": values,
            }
            file.write(json.dumps(row) + "\n")


def timed(function, repeats=1):
    """The seconds that each of several calls took."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start)
    return seconds
