"""A process to be killed: it works on a project without pause, and prints each action once it is saved."""

import itertools
import json
import random
import sys

from oculoop.operations.annotating import add_stroke, set_mask
from oculoop.operations.backups import back_up
from oculoop.operations.images import list_images
from oculoop.operations.projects import open_project
from oculoop.operations.voting import cast_vote
from tests.studies import add_noise_images, block_mask, dot


def work(project, run, training):
    chance = random.Random(run)
    scan, photo = (min(image.id for image in list_images(project, kind)) for kind in ("scan", "photo"))
    for step in itertools.count():
        person = f"tester {run}-{step}"
        action = "train" if training else chance.choice(["stroke", "vote"] * 4 + ["mask", "import", "backup"])
        if action == "stroke":
            add_stroke(project, scan, dot(1, 3, 3), person)
        elif action == "mask":
            set_mask(project, scan, block_mask(chance.randrange(1, 20)), "drawn", person)
        elif action == "vote":
            cast_vote(project, photo, 1, person)
        if action == "import":
            names = [f"p{run}x{step}_{n}" for n in range(3)]
            yield from add_noise_images(project, "photo", names, seed=1000 * (run + 1) + step)
        elif action == "backup":
            back_up(project)
        elif action == "train":
            from oculoop.operations.segmenter import train_segmenter
            from tests.tiny_segmenter import TINY

            yield train_segmenter(project, preset=TINY, seconds=0.15).card.id
        else:
            yield person


if __name__ == "__main__":
    for saved in work(open_project(sys.argv[1]), int(sys.argv[2]), json.loads(sys.argv[3])):
        print(saved, flush=True)
