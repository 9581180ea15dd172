"""The arrays of one call: where they lie, their stream, and how long they are kept."""

import threading
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _devices, _native
from ._devices import HOST
from ._frameworks import NUMPY, TYPES, DLPack, Framework, Raw, framework_of

# What queued work still reads, where no framework's allocator knows of that work.
_in_use: deque[tuple[_native.Event, list[Any]]] = deque()
_in_use_lock = threading.Lock()


def on_host(name: str, value: Any, dtype: Any = np.float64) -> NDArray[Any]:
    """A small array of any framework, or a list, as a NumPy array of numbers."""
    plain = value.tolist() if framework_of(value) not in (None, NUMPY) else value
    try:
        array = np.asarray(plain)
        if array.dtype.kind not in ("iu" if np.dtype(dtype).kind == "i" else "fiu") and array.size:
            raise TypeError(f"its type is {array.dtype}")
    except (TypeError, ValueError) as error:
        what = "whole numbers" if np.dtype(dtype).kind == "i" else "numbers"
        raise TypeError(f"{name} must be an array of {what}: {error}") from None
    return array.astype(dtype)


class Table:
    """A host array that a sensor keeps, with a copy on each GPU that has needed it."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = np.array(values, order="C")
        self.values.flags.writeable = False
        self._copies: dict[int, tuple[Raw, Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.values,)

    def at(self, location: int) -> tuple[Raw, Any]:
        if location not in self._copies:
            raw, kept = NUMPY.describe(self.values, "table", None)
            if location != HOST:
                kept = _devices.at(location).upload(self.values.tobytes())
                raw = (location, kept.address, *raw[2:])
            self._copies.setdefault(location, (raw, kept))
        return self._copies[location]


class Call:
    """Its first array decides the framework, the device and the stream."""

    __slots__ = (
        "framework",
        "given_stream",
        "is_on_gpu",
        "kept",
        "location",
        "needs_care",
        "stream",
    )

    def __init__(self, framework: Framework, location: int, stream: Any) -> None:
        self.framework = framework
        self.location = location
        self.is_on_gpu = location != HOST
        self.kept: list[Any] = []
        handle = None if stream is None else _devices.stream_handle(stream)
        self.given_stream = handle if self.is_on_gpu else None
        self.stream = self.given_stream
        if self.is_on_gpu and handle is None:
            self.stream = framework.current_stream(location)
        self.needs_care = False

    @classmethod
    def like(cls, first: Any, stream: Any = None) -> "Call":
        framework = framework_of(first)
        if framework is None:
            return cls(NUMPY, HOST, stream)
        return cls(framework, framework.location(first), stream)

    def array(self, name: str, value: Any, dtype: Any = np.float64) -> Raw:
        """Describes an array. A list becomes one of `dtype`, and is copied to the call's device."""
        framework = framework_of(value)
        if framework is None:
            table = value if isinstance(value, Table) else Table(on_host(name, value, dtype))
            raw, kept = table.at(self.location)
        else:
            raw, kept = framework.describe(value, name, self.stream)
            self.needs_care |= type(framework) is DLPack
        self.kept.append(kept)
        return raw

    def numbers(self, name: str, value: Any) -> Raw | float:
        if isinstance(value, (float, int, np.floating, np.integer)):
            return float(value)
        return self.array(name, value)

    def indices(self, name: str, value: Any) -> Raw | float | None:
        if value is None:
            return None
        if isinstance(value, (int, np.integer)):
            return float(_devices.whole(name, value, -(1 << 31), 1 << 31))
        return self.array(name, value, np.int64)

    def output(self, field: str, out: Any, shape: tuple[int, ...], element: int) -> Raw:
        """Describes an earlier result that is to be written again."""
        framework, name = framework_of(out), f"out's {field}"
        if framework is None or not framework.is_writable(out):
            raise TypeError(f"{name} must be a writable array of NumPy, PyTorch or CuPy")
        raw, _ = framework.describe(out, name, self.stream)
        if tuple(raw[3]) != shape or raw[2] != element or raw[4] is not None:
            raise ValueError(f"{name} must be contiguous {TYPES[element]} of shape {shape}")
        return raw

    def end(self) -> None:
        """Keeps the arrays until the work that was queued has read them."""
        if self.is_on_gpu and self.needs_care:
            event = _devices.at(self.location).mark(self.stream)
            with _in_use_lock:
                while _in_use and _in_use[0][0].has_passed():
                    _in_use.popleft()
                _in_use.append((event, self.kept))
