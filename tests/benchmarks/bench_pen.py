"""From lifting the pen to the new mask painted in the real window, beside the forest baseline.

The strokes are simulated, and the 2130x998 scans are synthetic. It needs a screen, or Xvfb. Dragging a
spur is timed too, from a move of the mouse to its numbers and lines painted.
"""

import numpy as np

from oculoop.formats.images import encode_png, read_image, to_grey
from oculoop.formats.manifests import Details
from oculoop.formats.masks import read_labels
from oculoop.operations.annotating import set_mask
from oculoop.operations.device_profiles import set_device_profile
from oculoop.operations.images import list_images
from oculoop.operations.importing import import_images
from oculoop.operations.projects import create_project
from oculoop.segmentation.strokes import rasterise
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_strokes
from tests.benchmarks.harness import timed
from tests.benchmarks.real_window import RealWindow, in_fresh_process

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
        set_device_profile(project, (9.6, 9.6), size=(1713, 1459))
    sizes = {"1713x1459": list(masks)[:count], "2130x998": list(masks)[count:]}
    strokes = {path: simulate_strokes(mask, 0) for path, mask in masks.items()}
    forest = {size: forest_ms(paths[0], strokes[paths[0]], len(bench.seeds)) for size, paths in sizes.items()}
    for size, times in forest.items():
        bench.report(f"{size}, forest baseline", times, "ms")
    plan = {
        state: {
            size: {ids[path.name]: strokes[path] for path in paths[n :: len(STATES)]}
            for size, paths in sizes.items()
        }
        for n, state in enumerate(STATES)
    }
    in_fresh_process(measure, bench, project.folder, plan, forest, ids[real[-1].name])


def forest_ms(path, strokes, repeats):
    """With its features already worked out."""
    from tests.benchmarks.forest import Forest

    grey = to_grey(read_image(path))
    forest, scribbles = Forest(grey), rasterise(strokes, grey.shape)
    return 1000 * np.array(timed(lambda: forest.mask(scribbles), repeats))


def measure(bench, folder, plan, forest, masked_id):
    from PySide6.QtCore import QPointF

    real = RealWindow(bench)
    real.window.open_project(folder)
    screen, session = real.window.screens["scribble"], real.window.session
    canvas, editor, training = screen.desk.canvas, screen.desk.editor, session.training

    def show(image_id):
        screen.open_scan(image_id)
        real.wait(lambda: editor.scan)
        real.pause(10 * SECONDS_BETWEEN_STROKES)

    def pen_up_ms(stroke):
        screen.desk.toolbox.pick_class(stroke.class_id)
        for point in stroke.points_xy:
            canvas.tool.drag(QPointF(*point))
        real.pause(SECONDS_BETWEEN_STROKES)
        before, last = editor.scan.mask, QPointF(*stroke.points_xy[-1])
        return real.ms_until(lambda: canvas.tool.release(last), lambda: editor.scan.mask is not before)

    show(masked_id)
    bench.report("1713x1459, dragging a spur", spur_ms(real, screen.desk), "ms")
    for state, sizes in plan.items():
        if state == "while training":
            training.start("segmenter")
            real.wait(lambda: training.curves)
        elif state == "with a model":
            predicted = []
            session.predictions_changed.connect(lambda predicted=predicted: predicted.append(True))
            assert training.running
            training.stop()
            real.wait(predicted.copy)
        for size, scans in sizes.items():
            times = []
            for image_id, strokes in scans.items():
                show(image_id)
                times += map(pen_up_ms, strokes)
            bench.report(f"{size}, {state}", times, "ms")
            bench.report(
                f"{size}, {state}, faster than the forest", forest[size].mean() / np.mean(times), "x"
            )
    real.window.close_project()


def spur_ms(real, desk):
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    desk.toolbox.pick_tool("measure")
    real.wait(lambda: "left" in desk.angles.landmarks)
    viewport, start = (
        desk.canvas.viewport(),
        desk.canvas.mapFromScene(desk.angles.overlay.handles["left"].pos()),
    )

    def move_ms(step):
        before, to = desk.angles.measurements, start + QPoint(step, -step)
        return real.ms_until(
            lambda: QTest.mouseMove(viewport, to), lambda: desk.angles.measurements is not before
        )

    QTest.mousePress(viewport, Qt.MouseButton.LeftButton, pos=start)
    times = [move_ms(step) for step in range(1, 21)]
    QTest.mouseRelease(viewport, Qt.MouseButton.LeftButton, pos=start)
    return times
