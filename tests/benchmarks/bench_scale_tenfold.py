"""The scale benchmark on ten times the rows. It is apart because it takes minutes."""

from tests.benchmarks import bench_scale


def run(bench):
    bench_scale.run(bench, sizes=("tenfold",))
