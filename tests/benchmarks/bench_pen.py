"""From lifting the pen to the new mask painted in the real window, beside the forest baseline.

The strokes are simulated, and the 2130x998 scans are synthetic. It needs a screen, or Xvfb.
"""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from oculoop.formats.images import encode_png, read_image, to_grey
from oculoop.formats.manifests import Details
from oculoop.formats.masks import read_labels
from oculoop.operations.annotating import set_mask
from oculoop.operations.images import list_images
from oculoop.operations.importing import import_images
from oculoop.operations.projects import create_project
from oculoop.segmentation.strokes import rasterise
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_strokes
from tests.benchmarks.harness import timed

STATES = "no model", "while training", "with a model"
SECONDS_BETWEEN_STROKES = 0.1


def run(bench):
    count = len(STATES) * max(1, round(2 * bench.scale))
    train = bench.data / "asoct/train"
    real = sorted((train / "images").iterdir())[: count + 1]
    masks = {path: read_labels(train / "masks" / path.name) for path in real}
    for seed in range(count):
        phantom, path = make_scan(seed, (998, 2130)), bench.work / f"synthetic-{seed}.png"
        path.write_bytes(encode_png(phantom.pixels))
        masks[path] = phantom.mask
    with create_project(bench.work / "project") as project:
        import_images(project, "scan", list(masks), edits=dict.fromkeys(masks, Details("one", None, "train")))
        ids = {image.name: image.id for image in list_images(project, "scan")}
        set_mask(project, ids[real[-1].name], masks.pop(real[-1]), "imported", "tester")
    sizes = {"1713x1459": list(masks)[:count], "2130x998": list(masks)[count:]}
    strokes = {path: simulate_strokes(mask, 0) for path, mask in masks.items()}
    for size, (path, *_) in sizes.items():
        bench.report(f"{size}, forest baseline", forest_ms(path, strokes[path], len(bench.seeds)), "ms")
    plan = {
        state: {size: {ids[path.name]: strokes[path] for path in paths[n :: len(STATES)]} for size, paths in sizes.items()}
        for n, state in enumerate(STATES)
    }
    # A process of its own has no torch in it, as the window's has none.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        fresh.submit(measure, bench, project.folder, plan).result()


def forest_ms(path, strokes, repeats):
    """With its features already worked out."""
    from tests.benchmarks.forest import Forest

    grey = to_grey(read_image(path))
    forest, scribbles = Forest(grey), rasterise(strokes, grey.shape)
    return 1000 * np.array(timed(lambda: forest.mask(scribbles), repeats))


def measure(bench, folder, plan):
    os.environ |= dict.fromkeys(("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(bench.work))
    from PySide6.QtCore import QEventLoop, QPointF, QTimer

    from oculoop_app.launch import start_application
    from oculoop_app.window import Window

    application, window = start_application(), Window()
    window.show()
    window.set_person("tester")
    window.open_project(folder)
    screen, training = window.screens["scribble"], window.session.training
    canvas, editor = screen.desk.canvas, screen.desk.editor
    heartbeat = QTimer(interval=20)
    heartbeat.start()

    def wait(condition, seconds=120):
        end = time.monotonic() + seconds
        while not condition() and time.monotonic() < end:
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        return condition()

    def pen_up_ms(stroke):
        screen.desk.toolbox.pick_class(stroke.class_id)
        for point in stroke.points_xy:
            canvas.tool.drag(QPointF(*point))
        wait(lambda: False, SECONDS_BETWEEN_STROKES)
        before, start = editor.scan.mask, time.perf_counter()
        canvas.tool.release(QPointF(*stroke.points_xy[-1]))
        assert wait(lambda: editor.scan.mask is not before)
        application.processEvents()  # The repaint.
        return 1000 * (time.perf_counter() - start)

    for state, sizes in plan.items():
        if state == "while training":
            training.start("segmenter")
            assert wait(lambda: training.curves)
        elif state == "with a model":
            predicted = []
            window.session.predictions_changed.connect(lambda predicted=predicted: predicted.append(True))
            assert training.running
            training.stop()
            assert wait(predicted.copy)
        for size, scans in sizes.items():
            times = []
            for image_id, strokes in scans.items():
                screen.open_scan(image_id)
                assert wait(lambda: editor.scan)
                wait(lambda: False, 5 * SECONDS_BETWEEN_STROKES)
                times += map(pen_up_ms, strokes)
            bench.report(f"{size}, {state}", times, "ms")
    window.close_project()
