"""Where an embedded model runs, and in what precision."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from juryroom.errors import JuryroomError, listed, quoted
from juryroom.models.embedded.catalog import Family

VARIABLE = "JURYROOM_DEVICE"

# Only CUDA has a class for this. Apple's and the CPU's allocators raise a plain RuntimeError.
_NO_MEMORY = ("out of memory", "can't allocate memory", "not enough memory")


def choose() -> torch.device:
    """The device that JURYROOM_DEVICE names, else the first there is of CUDA, Apple's MPS and the CPU."""
    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    present = [*(["cuda", *cards] if cards else []), *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]
    wanted = os.environ.get(VARIABLE, "").strip().lower() or present[0]
    if wanted not in present:
        build = " This build of PyTorch has no CUDA." if wanted.startswith("cuda") and not torch.version.cuda else ""
        raise JuryroomError(
            f"{VARIABLE} is {quoted(wanted)}, and PyTorch finds no such device.{build} "
            f"Unset it or choose from {listed(present)}, and start Juryroom again."
        )
    return torch.device(wanted)


def precision(device: torch.device, family: Family) -> torch.dtype:
    """bfloat16 for a chat model where the hardware has it, else float32.

    Emulated bfloat16 is four times slower than float32. float16 is never used: a model trained in bfloat16 can
    overflow it and write nonsense. The entailment judges keep float32, in which their agreement was measured.
    """
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    elif device.type == "mps":
        native = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native and family == "chat" else torch.float32


@contextmanager
def explained(device: torch.device) -> Iterator[None]:
    """Turn a lack of memory, or a GPU that PyTorch sees but cannot use, into advice that stops the run."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        full = isinstance(error, MemoryError | torch.OutOfMemoryError) or any(words in cause for words in _NO_MEMORY)
        room = "ran out of memory for the model. Close other programs that use it, or choose a smaller model."
        if device.type != "cpu":
            problem = room if full else f"could not run the model: {cause.removesuffix('.')}."
            raise JuryroomError(
                f"The GPU ({device}) {problem} To use the CPU, set {VARIABLE}=cpu and start Juryroom again."
            ) from error
        if full:
            raise JuryroomError(f"This computer {room}") from error
        raise
