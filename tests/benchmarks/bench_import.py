"""Time and memory of importing 1,000 photographs, beside only hashing, copying and decoding them."""

import hashlib
import io
import multiprocessing
import shutil
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil
from PIL import Image

from oculoop.operations.images import list_images, thumbnail
from oculoop.operations.importing import import_images
from oculoop.operations.projects import create_project
from tests.benchmarks.harness import timed


def run(bench):
    originals = sorted((bench.data / "drishti" / "images").iterdir())
    (folder := bench.work / "photos").mkdir()
    paths = [folder / f"{number:04}.jpg" for number in range(max(8, round(1000 * bench.scale)))]
    for number, path in enumerate(paths):
        # Decoders ignore what follows the picture, but it makes each copy a different file.
        path.write_bytes(originals[number % len(originals)].read_bytes() + str(number).encode())

    plain, product, processor, thumbnails = [], [], [], []
    for _ in bench.seeds:
        start = time.process_time()
        plain += timed(lambda: hash_copy_decode(paths, bench.work / "out"))
        plain_processor = time.process_time() - start
        shutil.rmtree(bench.work / "out")
        with create_project(bench.work / "out") as project:
            start = time.process_time()
            product += timed(lambda: import_images(project, "photo", [folder], person="tester"))
            processor.append((time.process_time() - start) / plain_processor)
            photos = list_images(project, "photo")
            assert len(photos) == len(paths)
            thumbnails += timed(lambda photos=photos: [thumbnail(project, photo.id) for photo in photos])
        shutil.rmtree(bench.work / "out")
    bench.report(f"hash, copy and decode {len(paths)} photographs", plain, "s")
    bench.report(f"import {len(paths)} photographs", product, "s")
    bench.report("import over baseline (target: at most 1.5)", np.divide(product, plain), "x")
    bench.report("import over baseline, processor time", processor, "x")
    bench.report("cached thumbnail", np.divide(thumbnails, len(paths) / 1000), "ms")

    for count in (len(paths) // 4, len(paths)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peak_mb = fresh.submit(peak_memory_mb, paths[:count], bench.work / f"memory {count}").result()
        bench.report(f"peak memory importing {count}", peak_mb, "MB")


def hash_copy_decode(paths, folder):
    folder.mkdir()
    for path in paths:
        data = path.read_bytes()
        (folder / hashlib.sha256(data).hexdigest()).write_bytes(data)
        Image.open(io.BytesIO(data)).load()


def peak_memory_mb(paths, folder):
    peak_bytes = 0
    with create_project(folder) as project:
        importing = threading.Thread(target=import_images, args=(project, "photo", paths))
        importing.start()
        while importing.is_alive():
            peak_bytes = max(peak_bytes, psutil.Process().memory_info().rss)
            importing.join(0.01)
    return peak_bytes / 1e6
