"""Meshes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _devices, _native
from ._call import Call, on_host
from ._devices import HOST
from ._frameworks import NUMPY, Raw, framework_of


def widened(name: str, array: Any, dtype: Any) -> Any:
    """A list, or a NumPy array of a type that files use and kernels do not, as `dtype`."""
    if framework_of(array) is None:
        return on_host(name, array, dtype)
    if framework_of(array) is NUMPY and array.dtype.kind in "iu" and array.dtype != np.int32:
        return on_host(name, array, dtype)
    if framework_of(array) is NUMPY and array.dtype.kind == "i" and dtype is np.float64:
        return on_host(name, array, dtype)
    return array


def _rows(name: str, array: Any, dtype: Any) -> Any:
    array = widened(name, array, dtype)
    return np.empty((0, 3), dtype) if tuple(array.shape) == (0,) else array


def describe_together(arrays: dict[str, Any]) -> tuple[Call, list[Raw]]:
    """Arrays that may lie apart, for a call on the GPU if any of them is there."""
    calls = [Call.like(array) for array in arrays.values()]
    call = max(calls, key=lambda call: call.is_on_gpu)
    return call, [call.array(name, array) for name, array in arrays.items()]


class Mesh:
    """A copy of some triangles or quads, which any number of instances and scenes can share.

    Nothing is welded, reordered or left out, and it may be empty. The outside is where a face's
    corners run counter-clockwise. Arrays on a GPU are copied there, and never reach the host.

    Args:
        vertices: Floats of shape (V, 3), or any object with `.vertices` and `.faces`.
        faces: Integers of shape (F, 3) or (F, 4).
        deformable: Whether `Scene.set_vertices` may move it. It then gets a grid that is far
            quicker to build, and slower to trace.
    """

    def __init__(self, vertices: Any, faces: Any = None, *, deformable: bool = False) -> None:
        if faces is None:
            if not (hasattr(vertices, "vertices") and hasattr(vertices, "faces")):
                raise TypeError("faces is missing, and vertices has no .vertices and .faces")
            vertices, faces = vertices.vertices, vertices.faces
        arrays = {
            "vertices": _rows("vertices", vertices, np.float64),
            "faces": _rows("faces", faces, np.int64),
        }
        call, (raw_vertices, raw_faces) = describe_together(arrays)
        device = _devices.at(call.location)
        self._native = _native.Mesh(device, raw_vertices, raw_faces, bool(deformable), call.stream)
        self._has_quads: bool = raw_faces[3][1] == 4
        self._counts: tuple[int, int] = (raw_vertices[3][0], raw_faces[3][0])
        self._deformable = bool(deformable)

    @property
    def deformable(self) -> bool:
        return self._deformable

    @property
    def vertices(self) -> NDArray[np.float64]:
        """The vertices that it was made with, as a new array on the host."""
        return np.frombuffer(self._native.read("vertices"), np.float64).reshape(-1, 3)

    @property
    def triangles(self) -> NDArray[np.int32]:
        """The corners of each triangle. Quad `f` is the triangles `2 * f` and `2 * f + 1`."""
        return np.frombuffer(self._native.read("triangles"), np.int32).reshape(-1, 3)

    @property
    def faces(self) -> NDArray[np.int32]:
        """The faces that it was made with."""
        if not self._has_quads:
            return self.triangles
        # Along either diagonal, a quad's first triangle starts it, and its second ends it.
        return self.triangles.reshape(-1, 6)[:, [0, 1, 4, 5]]

    def __getstate__(self) -> tuple[Any, ...]:
        return self.vertices, self.faces, self._deformable

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Mesh.__init__(self, state[0], state[1], deformable=state[2])

    def __repr__(self) -> str:
        return f"Mesh({self._counts[0]} vertices, {self._counts[1]} faces)"


class Spheres:
    """What `Scene.add_spheres` adds."""

    def __init__(self, centers: Any, radii: Any, colors: Any) -> None:
        arrays = {"centers": _rows("centers", centers, np.float64)}
        if not np.isscalar(radii):
            arrays["radii"] = widened("radii", radii, np.float64)
        if colors is not None:
            arrays["colors"] = widened("colors", colors, np.float64)
        call, described = describe_together(arrays)
        raw = dict(zip(arrays, described, strict=True))
        self._native = _native.Mesh.spheres(
            _devices.at(call.location),
            raw["centers"],
            raw.get("radii") or Call(NUMPY, HOST, None).numbers("radii", radii),
            raw.get("colors"),
            call.stream,
        )

    def __getstate__(self) -> tuple[Any, ...]:
        centers, radii, colors = (
            np.frombuffer(self._native.read(name)) for name in ("vertices", "radii", "colors")
        )
        return centers.reshape(-1, 3), radii, colors.reshape(-1, 3) if colors.size else None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Spheres.__init__(self, *state)
