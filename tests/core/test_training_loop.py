"""The loop that both models share, the choice of device, and running out of memory."""

import pytest
import torch

from oculoop.errors import OculoopError
from oculoop.learning import device as devices
from oculoop.learning import loop
from oculoop.learning.device import CPU, choose_device, within_memory
from oculoop.learning.loop import Run
from oculoop.progress import silent


def descend(run, loss=torch.sum, **options):
    """With the default loss, a weight falls by the learning rate at each step."""
    weight = torch.zeros(1, requires_grad=True)
    run.fit("Learning", lambda: loss(weight), torch.optim.SGD([weight], 2), **options)
    return weight.item()


def test_stages_share_the_steps_and_follow_their_schedule():
    run = Run(silent, steps=10)
    assert descend(run, share=0.4, schedule=lambda done: 1 - done) == -2 * (1 + 0.75 + 0.5 + 0.25)
    assert descend(run, schedule=lambda done: 1) == -2 * 6
    assert run.steps_done == 10


def test_no_step_is_begun_that_would_overrun_the_time(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(loop.time, "perf_counter", lambda: now[0])

    def three_seconds(weight):
        now[0] += 3
        return weight.sum()

    updates = []
    run = Run(updates.append, seconds=20)
    run.reserve_seconds = 4
    descend(run, three_seconds)
    assert (run.steps_done, run.elapsed) == (5, 15)
    assert [update.seconds_left for update in updates] == pytest.approx([17, 14, 11, 8, 5])


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf"), None])
def test_a_budget_that_is_no_time_is_refused(seconds):
    with pytest.raises(OculoopError, match="time above zero"):
        Run(silent, seconds=seconds)


def test_a_loss_that_is_not_a_number_ends_the_training():
    with pytest.raises(OculoopError, match="unstable"):
        descend(Run(silent, steps=3), lambda weight: weight.sum() / 0)


def test_a_device_that_is_not_there_is_refused_with_those_that_are():
    assert choose_device("cpu") == CPU
    with pytest.raises(OculoopError, match=r"no usable device 'cuda:99'.*cpu"):
        choose_device("cuda:99")


@pytest.mark.parametrize(
    ("build", "remedy"), [(None, "built without CUDA"), ("13.0", "Update the NVIDIA driver")]
)
def test_an_idle_nvidia_card_gets_its_remedy(monkeypatch, build, remedy):
    monkeypatch.setattr(devices.shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", build)
    updates = []
    devices.announce(CPU, updates.append)
    assert "Training on the processor" in updates[0].notice and remedy in updates[0].notice


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA"),
        RuntimeError("MPS backend out of memory"),
        RuntimeError("CUBLAS_STATUS_ALLOC_FAILED"),
        RuntimeError("GET was unable to find an engine to execute this computation"),
    ],
    ids=str,
)
def test_a_full_card_gets_smaller_batches_and_then_gives_way_to_the_processor(monkeypatch, error):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "Small")
    monkeypatch.setattr(devices, "free_memory", lambda device: None)
    tried, updates = [], []

    def work(device, batch_size):
        tried.append((device.type, batch_size))
        if device != CPU:
            raise error
        return "done"

    assert within_memory(work, torch.device("cuda:0"), 8, updates.append) == "done"
    assert tried == [("cuda", 8), ("cuda", 4), ("cuda", 2), ("cpu", 8)]
    assert all("Small graphics card ran out of memory" in update.notice for update in updates)
    assert "4 at a time" in updates[0].notice and "processor" in updates[-1].notice


def test_a_full_pc_is_an_error_for_the_user_and_other_faults_are_not_taken_for_it():
    with pytest.raises(OculoopError, match="Close other programs"):
        within_memory(lambda device, batch: torch.empty(2**60, dtype=torch.uint8), CPU, 4, silent)
    with pytest.raises(RuntimeError, match="size"):
        within_memory(lambda device, batch: torch.ones(2) + torch.ones(3), CPU, 4, silent)
