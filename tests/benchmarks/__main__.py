"""Run the benchmarks: python -m tests.benchmarks DATA [NAME...]"""

import argparse
import importlib
import tempfile
from pathlib import Path

from tests.benchmarks.harness import Bench

if __name__ == "__main__":
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("names", nargs="*", default=known, help=f"any of {', '.join(known)}; default: all")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1.0, help="shrink budgets and inputs, for a trial run")
    parser.add_argument("--out", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.names:
        with tempfile.TemporaryDirectory() as work:
            bench = Bench(
                name, options.data.resolve(), Path(work), options.out, range(options.seeds), options.scale
            )
            importlib.import_module(f"tests.benchmarks.bench_{name}").run(bench)
