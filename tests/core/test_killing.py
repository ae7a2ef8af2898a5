"""Set OCULOOP_KILLS=200 for the long form."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from oculoop.operations.annotating import set_mask
from oculoop.operations.checking import check_project
from oculoop.operations.images import list_images
from oculoop.operations.models import list_models
from oculoop.operations.projects import open_project
from oculoop.store import history
from tests.studies import add_noise_images, block_mask

KILLS = int(os.environ.get("OCULOOP_KILLS", "4"))


def start(project, run, training=False):
    command = [sys.executable, "-m", "tests.core.busy_user", project.folder, str(run), json.dumps(training)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2])


def test_every_acknowledged_action_survives_a_kill_of_two_processes_at_work(project):
    for scan in add_noise_images(project, "scan", ["a_1", "a_2"]):
        set_mask(project, scan, block_mask(9), "drawn", "tester")
    add_noise_images(project, "photo", ["a_3", "a_4", "a_5"])
    project.close()
    chance, acknowledged = random.Random(0), set()
    for run in range(0, KILLS, 2):
        training = run % 20 == 0
        users = [start(project, run, training)]
        first_lines = [users[0].stdout.readline()]
        users.append(start(project, run + 1))
        first_lines.append(users[1].stdout.readline())
        for user, first_line in zip(users, first_lines, strict=True):
            time.sleep(chance.uniform(0, 0.2))
            assert user.poll() is None, "It failed by itself."
            user.kill()
            with user:
                acknowledged.update((first_line + user.stdout.read()).split("\n")[:-1])
        with open_project(project.folder) as reopened:
            with reopened.read() as db:
                found = {name for action in history.actions(db) for name in (action.person, action.image)}
            assert acknowledged <= found | {card.id for card in list_models(reopened)}
            assert len(list_images(reopened, "photo")) % 3 == 0, "An import was half applied."
            assert check_project(reopened) == []
    assert len(acknowledged) > KILLS
