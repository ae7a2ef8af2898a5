"""Where networks run: choosing the device, its number format, and what to do when memory runs out."""

import gc
import shutil
from collections.abc import Callable
from typing import TypeVar

import torch

from oculoop.errors import OculoopError
from oculoop.progress import Progress, Update

T = TypeVar("T")

Device = torch.device
CPU = torch.device("cpu")
_SMALLEST_BATCH = 2  # Batch normalisation needs two images.


def choose_device(name: str = "auto") -> torch.device:
    """The device that the user named, or for `auto` the fastest one that works."""
    usable = (
        [f"cuda:{n}" for n in range(torch.cuda.device_count()) if _card_works(n)] if name != "cpu" else []
    )
    usable += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    for candidate in usable:
        if name in ("auto", candidate, candidate.partition(":")[0]):
            return torch.device(candidate)
    raise OculoopError(
        f"This machine has no usable device '{name}'. Choose auto or {' or '.join(usable)}. "
        f"{unused_card_remedy()}".strip()
    )


def seed_everything(seed: int) -> None:
    torch.manual_seed(seed)


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} graphics card"
    if device.type == "mps":
        return "Apple graphics processor"
    threads = torch.get_num_threads()
    return f"processor ({threads} {'core' if threads == 1 else 'cores'})"


def announce(device: torch.device, progress: Progress) -> None:
    """Tell the user where training runs and, if an NVIDIA card lies idle, how to put it to work."""
    remedy = unused_card_remedy() if device.type == "cpu" else ""
    progress(Update("Starting", notice=f"Training on the {describe(device)}. {remedy}".strip()))


def unused_card_remedy() -> str:
    """Empty unless NVIDIA's driver is installed and torch cannot use the card."""
    if not shutil.which("nvidia-smi") or _card_works(0):
        return ""
    if torch.version.cuda is None:
        return (
            "This PC has an NVIDIA card, but this copy of PyTorch was built without CUDA. To use the card, "
            "install the CUDA build from https://pytorch.org/get-started/locally/."
        )
    return (
        f"This PC has an NVIDIA card that PyTorch (CUDA {torch.version.cuda}) cannot use. Update the NVIDIA "
        "driver or, for an older card, install an older CUDA build from https://pytorch.org/get-started/locally/."
    )


def autocast(device: torch.device, enabled: bool = True) -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    # A CUDA graph would replay cached casts of weights that have since changed.
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and native, cache_enabled=False)


def layout(device: torch.device, accelerated: bool = True) -> torch.memory_format:
    """Channels last is faster, but on MPS some releases of torch get batch norm's gradients wrong in it."""
    return torch.channels_last if accelerated and device.type != "mps" else torch.contiguous_format


def within_memory(
    work: Callable[[torch.device, int], T], device: torch.device, batch_size: int, progress: Progress
) -> T:
    """Call `work(device, batch_size)`; if memory runs out, again with smaller batches, then on the CPU."""
    batch = batch_size
    while True:
        try:
            return work(device, batch)
        except (RuntimeError, MemoryError) as error:
            if not _is_out_of_memory(error):
                raise
        free_memory(device)  # Only now has the traceback let go of the failed attempt's tensors.
        full = f"The {describe(device)} ran out of memory"
        if batch > _SMALLEST_BATCH:
            batch = max(batch // 2, _SMALLEST_BATCH)
            notice = f"{full}, so images now go through {batch} at a time."
        elif device.type != "cpu":
            device, batch = CPU, batch_size
            notice = f"{full}, so the work goes on with the {describe(device)}."
        else:
            raise OculoopError("This PC ran out of memory. Close other programs, or use the quick preset.")
        progress(Update("Starting again", notice=notice))


def _card_works(index: int) -> bool:
    # A card too old for this build of torch is listed as available, and fails at its first kernel.
    try:
        return torch.cuda.is_available() and bool(torch.ones(1, device=f"cuda:{index}").sum())
    except RuntimeError as error:
        return _is_out_of_memory(error)  # It works, and `within_memory` says that it is full.


def _is_out_of_memory(error: Exception) -> bool:
    # Only CUDA's allocator has an exception of its own: MPS, cuDNN and the CPU say it in words.
    signs = ("out of memory", "ALLOC_FAILED", "unable to find an engine", "DefaultCPUAllocator")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(s in str(error) for s in signs)


def free_memory(device: torch.device) -> None:
    """Hand a graphics card's unused memory back, for the other worker and for other programs."""
    if device.type != "cpu":
        gc.collect()
        torch.get_device_module(device).empty_cache()
