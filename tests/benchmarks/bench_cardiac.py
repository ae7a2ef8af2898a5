"""People's scribbles on cardiac MRI, with the same defaults: Dice per patient volume, against all masks."""

from tests.benchmarks.segmenting import report_training, study

SECONDS = 240


def run(bench):
    scribbled = report_training(
        bench, "scribbles only", study(bench, "cardiac", scribbles="scribbles"), SECONDS
    )
    masked = report_training(bench, "all masks", study(bench, "cardiac", masks="masks"), SECONDS)
    bench.report("scribbles against masks", 100 * scribbled.mean() / masked.mean(), "%")
