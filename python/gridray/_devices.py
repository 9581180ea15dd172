"""Opening devices, each of them once for a process, and naming their streams."""

import operator
import os
import re
from typing import Any

from . import _native

HOST = -1

_opened: dict[int | None, _native.Device] = {}
_parent_has_gpu = False
_is_forked = False


def _after_fork() -> None:
    global _is_forked, _parent_has_gpu
    _is_forked = True
    _parent_has_gpu |= any(device.location != HOST for device in _opened.values())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def name_of(location: int) -> str:
    return "cpu" if location == HOST else f"cuda:{location}"


def at(location: int | None) -> _native.Device:
    """The device with this number. `None` is the first GPU that works, or else the CPU."""
    advice = "a GPU cannot be used in a forked child; start the process with the 'spawn' method"
    if location != HOST and _parent_has_gpu:
        raise RuntimeError(advice)
    if location not in _opened:
        try:
            device = _native.Device(location)
        except RuntimeError as error:
            if _is_forked:
                raise RuntimeError(f"{error}. If the parent used CUDA: {advice}") from None
            raise
        _opened[location] = _opened.setdefault(device.location, device)
    return _opened[location]


def named(device: Any) -> _native.Device:
    """The device for "auto", "cpu", "cuda", "cuda:1", "gpu:1" or a `torch.device`."""
    name = str(device)
    if name in ("auto", "cpu"):
        return at(None if name == "auto" else HOST)
    match = re.fullmatch(r"(?:cuda|gpu)(?::([0-9]{1,6}))?", name)
    if match is None:
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    return at(int(match[1] or 0))


def stream_handle(stream: Any) -> int:
    """The `CUstream` of an integer, or of any framework's stream."""
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        stream = (protocol() if callable(protocol) else protocol)[1]
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not hasattr(handle, "__index__") or not 0 <= operator.index(handle) < 1 << 64:
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r}")
    return operator.index(handle)


def whole(name: str, value: Any, least: int, most: int) -> int:
    """A whole number within limits."""
    if not hasattr(value, "__index__") or getattr(value, "ndim", 0) != 0:
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= operator.index(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")
    return operator.index(value)
