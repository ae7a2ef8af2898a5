"""The peak memory of a training on 3,200 scribbled scans, and on 47,000 graded photographs.

All are taken as read before: the scans are copies of one phantom, and the photographs' features are random.
"""

import copy
import threading
from contextlib import contextmanager

import numpy as np
import psutil

from oculoop.formats.images import to_grey
from oculoop.learning.device import CPU
from oculoop.learning.loop import Run
from oculoop.learning.multistream.cache import EncodedPhotos
from oculoop.learning.uamm.examples import make_example
from oculoop.learning.uamm.network import Network
from oculoop.learning.uamm.settings import PRESETS
from oculoop.learning.uamm.training import Trainer
from oculoop.operations.projects import open_project
from oculoop.operations.screener import train_screener
from oculoop.progress import silent
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_scribbles
from tests.benchmarks.bench_scale import counts_of
from tests.benchmarks.large_project import build_project
from tests.benchmarks.real_window import in_fresh_process

FEATURES = 3 * 8 * 384
"""Blocks, tokens and channels of the default screener."""


def run(bench):
    scans, photos = counts_of(bench, "paper")
    in_fresh_process(segmenter, bench, scans)
    build_project(bench.work / "project", 4, photos)
    in_fresh_process(screener, bench)


@contextmanager
def peak_memory(bench, name):
    sizes, over = [], threading.Event()

    def sample():
        while not over.wait(0.01):
            sizes.append(psutil.Process().memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    yield
    over.set()
    bench.report(f"{name}: peak memory", max(sizes) / 2**20, "MB")


def segmenter(bench, count):
    settings, scan = PRESETS["quick"], make_scan(0)
    example = make_example(
        to_grey(scan.pixels), scan.mask, simulate_scribbles(scan.mask, 0), settings.architecture
    )
    with peak_memory(bench, "segmenter"):
        examples = [copy.deepcopy(example) for _ in range(count)]
        Trainer(Network(settings.architecture, 3), examples, settings, CPU, Run(silent, steps=20)).train()


def screener(bench):
    random = np.random.default_rng(0)
    EncodedPhotos.missing = lambda self, ids: []
    EncodedPhotos.load = lambda self, ids: random.random((len(ids), FEATURES), np.float32).astype(np.float16)
    with open_project(bench.work / "project") as project, peak_memory(bench, "screener"):
        bench.report("screener", train_screener(project).card.seconds, "s")
