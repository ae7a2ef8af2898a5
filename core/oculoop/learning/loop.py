"""The training loop of both models: a budget, a schedule, live curves, Stop and Cancel."""

import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace

import torch
from torch import Tensor

from oculoop.errors import OculoopError
from oculoop.progress import Progress, Stopped, Update

_REPORT_SECONDS = 0.5
_CURVE_POINTS = 200
_STEPS_BEFORE_GRAPH = 3
_MOST_STEPS_QUEUED = 2


def warm_cosine(done: float) -> float:
    """The learning rate's factor once this share of a stage is done: a short rise, then a cosine fall."""
    return min(1.0, 0.1 + done / 0.04) * (1 + math.cos(math.pi * done)) / 2


class Run:
    """One training, from reading the data to the saved model. Its clock starts when it is made.

    The budget is `seconds`, or `steps` over all stages, or whichever of the two ends first.
    """

    def __init__(self, progress: Progress, *, seconds: float | None = None, steps: int | None = None) -> None:
        if (seconds is None and steps is None) or (seconds is not None and not 0 < seconds < math.inf):
            raise OculoopError("Training needs a time above zero, such as --seconds 60.")
        self._progress = progress
        self._started = time.perf_counter()
        self._seconds = seconds or math.inf
        self._steps = steps or math.inf
        self._curves: dict[str, list[list[float]]] = {}
        self.steps_done = 0
        self.stopped = False
        self.reserve_seconds = 0.0
        """Kept back from training, for scoring and saving the model."""

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    @property
    def seconds_left(self) -> float:
        """For training; infinite if the budget is in steps alone."""
        return max(0.0, self._seconds - self.reserve_seconds - self.elapsed)

    @property
    def curves(self) -> dict[str, list[list[float]]]:
        """[seconds, value] points by curve name, thinned to suit a model card."""
        return {
            name: points[:: -1 - len(points) // _CURVE_POINTS][::-1] for name, points in self._curves.items()
        }

    def progress(self, update: Update) -> None:
        """A progress callback for all of the run's work. It records curves, and turns Stop into `stopped`."""
        metrics = {name: value for name, value in update.metrics.items() if math.isfinite(value)}
        for name, value in metrics.items():
            self._curves.setdefault(name, []).append([round(self.elapsed, 2), round(value, 5)])
        try:
            self._progress(replace(update, metrics=metrics))
        except Stopped:
            self.stopped = True

    def report(self, stage: str, metrics: Mapping[str, float]) -> None:
        """Show how much of the whole budget is spent, with new points for the curves."""
        done = min(1.0, max(self.elapsed / self._seconds, self.steps_done / self._steps))
        left = self.elapsed * (1 - done) / done if done else None
        self.progress(Update(stage, done, 1.0, left, metrics))

    def fit(
        self,
        stage: str,
        loss: Callable[[], Tensor],
        optimizer: torch.optim.Optimizer,
        *,
        share: float = 1.0,
        schedule: Callable[[float], float] = warm_cosine,
        curve: str = "loss",
        after_step: Callable[[float], None] | None = None,
        graph: bool = False,
    ) -> None:
        """Minimise `loss` for this share of the budget that is left: at least one step, unless stopped.

        `loss` draws its own batch. `schedule` and `after_step` are given the share of the stage that is done.
        With `graph`, CUDA records `loss` once and replays it, so it must be made of tensor operations
        alone, of fixed shapes, with no value read back and no state kept in Python.
        """
        start = reported = self.elapsed
        seconds, steps = share * self.seconds_left, share * (self._steps - self.steps_done)
        gradients = _Gradients(loss, optimizer, graph)
        losses: list[Tensor] = []
        done, step = 0.0, 0
        while done < 1 and not self.stopped:
            for group in optimizer.param_groups:
                group["lr"] = group.setdefault("initial_lr", group["lr"]) * schedule(done)
            losses.append(gradients.compute())
            optimizer.step()
            step += 1
            self.steps_done += 1
            spent = (self.elapsed - start) * (step + 1) / step  # With the next step, which must fit too.
            done = min(1.0, max(spent / max(seconds, 1e-9), step / max(steps, 1)))
            if after_step:
                after_step(done)
            if done == 1 or step == 1 or self.elapsed - reported > _REPORT_SECONDS:
                mean = torch.stack(losses).mean().item()  # The only value read back from the device.
                if not math.isfinite(mean):
                    raise OculoopError("Training became unstable and was abandoned. Try another --seed.")
                self.report(stage, {curve: mean})
                losses, reported = [], self.elapsed
        optimizer.zero_grad()


class _Gradients:
    """Forward and backward passes. Unless they are replayed, a card spends most of a step waiting."""

    def __init__(self, loss: Callable[[], Tensor], optimizer: torch.optim.Optimizer, graph: bool) -> None:
        self._loss, self._optimizer = loss, optimizer
        device = optimizer.param_groups[0]["params"][0].device
        self._stream = torch.cuda.Stream(device) if graph and device.type == "cuda" else None
        self._recorded: tuple[torch.cuda.CUDAGraph, Tensor] | None = None
        self._calls = 0
        self._queued: deque[torch.cuda.Event] = deque()

    def compute(self) -> Tensor:
        if self._stream is None:
            return self._eagerly()
        self._calls += 1
        with torch.cuda.device(self._stream.device):
            if self._calls <= _STEPS_BEFORE_GRAPH:
                # cuDNN and autograd set themselves up in these steps, on the stream that will record.
                self._stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self._stream):
                    value = self._eagerly()
                torch.cuda.current_stream().wait_stream(self._stream)
                return value
            if self._recorded is None:
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph, stream=self._stream):
                    self._recorded = graph, self._eagerly()
            graph, value = self._recorded
            graph.replay()
            # Left to run far ahead of the card, the host would overshoot the budget and be slow to stop.
            self._queued.append(torch.cuda.current_stream().record_event())
            if len(self._queued) > _MOST_STEPS_QUEUED:
                self._queued.popleft().synchronize()
            return value.clone()

    def _eagerly(self) -> Tensor:
        self._optimizer.zero_grad()
        value = self._loss()
        value.backward()
        return value.detach()
