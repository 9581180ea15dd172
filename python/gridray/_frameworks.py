"""Where each framework's arrays lie, which stream it is on, and how it allocates.

No framework is imported here: one that a caller's array belongs to is already loaded.
"""

import math
import sys
from typing import Any

import numpy as np

from . import _devices, _native
from ._devices import HOST

# An array's location, address, type, shape, and strides in bytes unless it is contiguous.
Raw = tuple[int, int, int, Any, Any]

TYPES = ("bool", "int32", "uint32", "int64", "float32", "float64")
SIZES = (1, 4, 4, 8, 4, 8)
FLOAT32 = TYPES.index("float32")
_NUMPY_TYPES = {np.dtype(name): number for number, name in enumerate(TYPES)}


def _element(known: dict[Any, int], dtype: Any, name: str) -> int:
    if dtype not in known:
        raise TypeError(f"{name} must be {', '.join(TYPES[1:-1])} or float64, not {dtype}")
    return known[dtype]


class Framework:
    """NumPy, and what the others have in common with it."""

    def location(self, array: Any) -> int:
        return HOST

    def current_stream(self, location: int) -> int | None:
        """`None` is our own."""
        return None

    def describe(self, array: Any, name: str, stream: int | None) -> tuple[Raw, Any]:
        """Also gives what must stay alive for as long as the array is read."""
        if not (array.flags.aligned and array.dtype.isnative):
            array = array.astype(array.dtype.newbyteorder("="))
        element = _element(_NUMPY_TYPES, array.dtype, name)
        strides = None if array.flags.c_contiguous else array.strides
        return (HOST, array.__array_interface__["data"][0], element, array.shape, strides), array

    def is_writable(self, array: Any) -> bool:
        return bool(array.flags.writeable and array.flags.aligned and array.dtype.isnative)

    def empty(
        self, shape: tuple[int, ...], element: int, location: int, stream: int | None
    ) -> tuple[Raw, Any]:
        """A new array, for `stream` if the caller named one."""
        return self.describe(np.empty(shape, TYPES[element]), "out", None)

    def finish(self, array: Any, stream: int | None) -> Any:
        """The result for an array from `empty`, once the work on it is queued."""
        return array


class Torch(Framework):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.types = [getattr(self.torch, name, None) for name in TYPES]
        self.numbers = {dtype: number for number, dtype in enumerate(self.types)}
        self.devices: dict[int, Any] = {}

    def location(self, array: Any) -> int:
        return int(array.get_device()) if array.is_cuda else HOST

    def current_stream(self, location: int) -> int | None:
        return int(self.torch.cuda.current_stream(location).cuda_stream)

    def describe(self, array: Any, name: str, stream: int | None) -> tuple[Raw, Any]:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise ValueError(
                f"{name} wants gradients, which would be lost; "
                "use gridray.torch.cast, or detach() it"
            )
        if not (array.is_cuda or array.is_cpu) or array.layout is not self.torch.strided:
            raise TypeError(f"{name} must be a dense tensor on the CPU or a CUDA GPU")
        if array.is_neg():
            array = array.resolve_neg()
        element = _element(self.numbers, array.dtype, name)
        size = SIZES[element]
        strides = None if array.is_contiguous() else [step * size for step in array.stride()]
        return (array.get_device(), array.data_ptr(), element, array.shape, strides), array

    def is_writable(self, array: Any) -> bool:
        return not array.is_neg()

    def empty(
        self, shape: tuple[int, ...], element: int, location: int, stream: int | None
    ) -> tuple[Raw, Any]:
        if location not in self.devices:
            self.devices[location] = self.torch.device(_devices.name_of(location))
        device = self.devices[location]
        if stream is not None:
            cuda = self.torch.cuda
            own = cuda.ExternalStream(stream, device) if stream else cuda.default_stream(device)
            with cuda.stream(own):
                return self.empty(shape, element, location, None)
        array = self.torch.empty(shape, dtype=self.types[element], device=device)
        return (location, array.data_ptr(), element, shape, None), array


class CuPy(Framework):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def location(self, array: Any) -> int:
        return int(array.device.id)

    def current_stream(self, location: int) -> int | None:
        with self.cupy.cuda.Device(location):
            return int(self.cupy.cuda.get_current_stream().ptr)

    def describe(self, array: Any, name: str, stream: int | None) -> tuple[Raw, Any]:
        element = _element(_NUMPY_TYPES, array.dtype, name)
        strides = None if array.flags.c_contiguous else array.strides
        return (array.device.id, array.data.ptr, element, array.shape, strides), array

    def is_writable(self, array: Any) -> bool:
        return True

    def empty(
        self, shape: tuple[int, ...], element: int, location: int, stream: int | None
    ) -> tuple[Raw, Any]:
        cuda = self.cupy.cuda
        with (
            cuda.Device(location),
            cuda.get_current_stream() if stream is None else cuda.ExternalStream(stream),
        ):
            return self.describe(self.cupy.empty(shape, TYPES[element]), "out", None)


class Result:
    """An array in a GPU's memory that we own, which any framework can take through DLPack."""

    def __init__(self, shape: tuple[int, ...], element: int, location: int) -> None:
        self._device = _devices.at(location)
        self._buffer = self._device.allocate(math.prod(shape) * SIZES[element])
        self._written = self._device.mark(None)
        self.raw: Raw = (location, self._buffer.address, element, shape, None)
        self.shape = shape
        self.dtype = np.dtype(TYPES[element])

    def __dlpack_device__(self) -> tuple[int, int]:
        return (2, self.raw[0])

    def __dlpack__(self, *, stream: int | None = None, **_: Any) -> Any:
        if stream != -1:
            self._device.wait_for(stream or 0, self._written)
        return _native.lend(self._buffer, self.raw)


class DLPack(Framework):
    """JAX, and any other framework whose arrays have `__dlpack__`."""

    def __init__(self, namespace: Any) -> None:
        self.namespace = namespace

    def location(self, array: Any) -> int:
        kind, number = array.__dlpack_device__()
        return int(number) if kind == 2 else HOST

    def describe(self, array: Any, name: str, stream: int | None) -> tuple[Raw, Any]:
        location = self.location(array)
        if location == HOST:
            borrowed = _native.Borrowed(array.__dlpack__(), name)
        else:
            handle = _devices.at(location).own_stream if stream is None else stream
            # DLPack spells the default stream 1.
            borrowed = _native.Borrowed(array.__dlpack__(stream=handle or 1), name)
        return borrowed.raw, borrowed

    def is_writable(self, array: Any) -> bool:
        return False

    def empty(
        self, shape: tuple[int, ...], element: int, location: int, stream: int | None
    ) -> tuple[Raw, Any]:
        if location == HOST:
            return NUMPY.empty(shape, element, location, None)
        result = Result(shape, element, location)
        if stream is not None:
            result._device.wait_for(stream, result._written)
        return result.raw, result

    def finish(self, array: Any, stream: int | None) -> Any:
        if isinstance(array, Result):
            array._written = array._device.mark(stream)
        return array if self.namespace is None else self.namespace.from_dlpack(array)


NUMPY = Framework()
_of_type: dict[type, Framework | None] = {np.ndarray: NUMPY, list: None, tuple: None}


def framework_of(array: Any) -> Framework | None:
    """`None` for what is no array, such as a list."""
    kind = type(array)
    if kind not in _of_type:
        _of_type[kind] = _identify(array)
    return _of_type[kind]


def _identify(array: Any) -> Framework | None:
    if isinstance(array, np.ndarray):
        return NUMPY
    if "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor):
        return Torch()
    if "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray):
        return CuPy()
    if "jax" in sys.modules and isinstance(array, sys.modules["jax"].core.Tracer):
        raise TypeError("gridray cannot be called under jax.jit, jax.vmap or jax.grad")
    if hasattr(array, "__dlpack__"):
        has_namespace = hasattr(array, "__array_namespace__")
        return DLPack(array.__array_namespace__() if has_namespace else None)
    return None
