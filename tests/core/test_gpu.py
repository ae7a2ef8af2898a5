"""The paths that only a graphics card takes. Each test is skipped where there is none."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from oculoop.formats.images import to_grey
from oculoop.learning.loop import Run
from oculoop.learning.uamm.inference import Predictor, predict
from oculoop.operations.segmenter import train_segmenter
from oculoop.progress import silent
from tests.scan_studies import BRIEF, add_phantom, dice_on_unseen, phantom, trainer
from tests.tiny_segmenter import TINY

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
needs_mps = pytest.mark.skipif(not torch.backends.mps.is_available(), reason="no Apple graphics processor")


@pytest.mark.parametrize(
    "device", [pytest.param("cuda", marks=needs_cuda), pytest.param("mps", marks=needs_mps)]
)
@pytest.mark.parametrize("accelerated", [True, False])
def test_the_card_learns_the_phantoms(project, device, accelerated):
    for seed, labels in enumerate(("imported", "scribbles", "scribbles", "scribbles")):
        add_phantom(project, seed, labels)
    add_phantom(project, 5, "imported", "validation")
    card = train_segmenter(
        project, preset=replace(TINY, steps=200, accelerated=accelerated), device=device
    ).card
    assert "graphics" in card.device
    assert dice_on_unseen(project) > 0.6


@needs_cuda
def test_replayed_steps_equal_eager_ones_and_draw_new_random_numbers():
    def descend(graph):
        weight, drawn = torch.ones(8, device="cuda", requires_grad=True), torch.zeros((), device="cuda")
        calls, draws = [], []

        def loss():
            calls.append(drawn.copy_(torch.rand((), device="cuda")))
            return (weight - torch.arange(8, device="cuda")).square().sum()

        optimizer = torch.optim.AdamW([weight], 0.1, fused=True)
        Run(silent, steps=20).fit(
            "", loss, optimizer, after_step=lambda _: draws.append(drawn.item()), graph=graph
        )
        assert len(set(draws)) == 20
        assert (len(calls) < 20) == graph
        return weight

    torch.testing.assert_close(descend(graph=True), descend(graph=False))


@needs_cuda
def test_the_card_answers_as_the_processor_does():
    network, grey = trainer(BRIEF).train().eval(), to_grey(phantom(9).pixels)
    expected, answer = predict(network, grey), Predictor(network)(grey)
    assert network.head.weight.is_cuda
    np.testing.assert_allclose(answer.probabilities, expected.probabilities, atol=0.02)
    np.testing.assert_allclose(answer.uncertainty, expected.uncertainty, atol=0.02)


@needs_cuda
def test_training_on_a_full_card_goes_on_with_the_processor(project):
    add_phantom(project, 0, "imported")
    updates = []
    torch.cuda.empty_cache()
    # Room for one block of small tensors, which shows that the card works, and for no batch.
    room = (torch.cuda.memory_reserved() + 3 * 2**20) / torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(room, 0)
    try:
        settings = replace(BRIEF, crop_hw=(768, 768), steps=1)
        card = train_segmenter(project, preset=settings, device="cuda:0", progress=updates.append).card
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, 0)
    assert card.device.startswith("processor")
    assert any("ran out of memory" in (update.notice or "") for update in updates)
