"""Cameras and lidars."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import Call, Table, on_host
from ._devices import whole
from ._frameworks import NUMPY, framework_of
from ._query import answer, empty_tracer, number

IDENTITY = Table(np.eye(4, dtype=np.float32))
NO_LIMITS = (0.0, math.inf, None, None)
_MOST_SIDE = 1 << 16


def _kept(name: str, array: Any) -> Any:
    """An array on a GPU as it is, so that its owner can change it. Any other is copied."""
    if Call.like(array).is_on_gpu:
        return array
    is_narrow = framework_of(array) is not None and str(array.dtype).endswith("float32")
    return Table(on_host(name, array, np.float32 if is_narrow else np.float64))


def _shape(array: Any) -> tuple[int, ...]:
    return tuple((array.values if isinstance(array, Table) else array).shape)


def pose_of(cam_to_world: Any, world_to_cam: Any) -> tuple[str, Any, bool]:
    """The name and the value of the one that is given, and whether it is inverted."""
    if cam_to_world is not None and world_to_cam is not None:
        raise ValueError("give cam_to_world or world_to_cam, not both")
    if world_to_cam is not None:
        return "world_to_cam", world_to_cam, True
    return "cam_to_world", IDENTITY if cam_to_world is None else cam_to_world, False


class Sensor:
    """What cameras and lidars have in common."""

    def _native(self, call: Call) -> _native.Sensor:
        raise NotImplementedError

    def _rays(self, name: str, poses: Any, is_inverted: bool) -> tuple[Any, Any]:
        call = Call.like(poses)
        raw = call.array(name, poses)
        query = _native.Query.views(self._native(call), raw, is_inverted, None, NO_LIMITS)
        fields = ("origin", "direction")
        rays = answer(empty_tracer(call.location), call, query, raw[2], fields, None)
        return rays.origin, rays.direction

    def _check(self) -> None:
        """Has the library check its numbers now, and not at their first use."""
        call = Call(NUMPY, -1, None)
        poses = call.array("poses", IDENTITY)
        query = _native.Query.views(self._native(call), poses, False, None, NO_LIMITS)
        empty_tracer(-1).shape(query, True)


class Camera(Sensor):
    """A pinhole camera. Each pixel has one ray, through its centre, and row 0 is the top.

    Args:
        K: `[[fx, skew, cx], [0, fy, cy], [0, 0, 1]]`, or a batch of them that broadcasts against
            the poses.
        width: Pixels in a row.
        height: Rows.
        axes: "opencv" has y down and z ahead, and "opengl" has y up and z back.
        pixel_center: The coordinate of the first pixel's centre: 0 in OpenCV, 0.5 in COLMAP.
        distortion: 4, 5, 8, 12 or 14 coefficients in OpenCV's order.
    """

    _distortion: list[float]

    def __init__(
        self,
        K: Any,
        width: int,
        height: int,
        *,
        axes: str = "opencv",
        pixel_center: float = 0.0,
        distortion: Any = None,
    ) -> None:
        self._start("pinhole", width, height, axes)
        self._matrices = _kept("K", K)
        shape = _shape(self._matrices)
        if shape[-2:] != (3, 3):
            raise ValueError(f"K must have the shape (..., 3, 3), not {shape}")
        self._pixel_center = number("pixel_center", pixel_center)
        if distortion is not None:
            self._distortion = on_host("distortion", distortion).ravel().tolist()
        if isinstance(self._matrices, Table):
            values = self._matrices.values
            focal_lengths = values[..., [0, 1], [0, 1]]
            if not (np.isfinite(values).all() and (focal_lengths > 0).all()):
                raise ValueError("K must be finite, with fx and fy above 0")
            if not ((values[..., 2, :] == (0, 0, 1)).all() and (values[..., 1, 0] == 0).all()):
                raise ValueError("K must have the rows (fx, skew, cx), (0, fy, cy) and (0, 0, 1)")
            self._check()

    def _start(self, kind: str, width: int, height: int, axes: str) -> None:
        if axes not in ("opencv", "opengl"):
            raise ValueError(f"axes must be 'opencv' or 'opengl', not {axes!r}")
        self._kind = kind
        self._size = (whole("width", width, 1, _MOST_SIDE), whole("height", height, 1, _MOST_SIDE))
        self._axes = axes
        self._extent = 0.0
        self._distortion = []

    @classmethod
    def from_fov(cls, fov_y: float, width: int, height: int, *, axes: str = "opencv") -> "Camera":
        """Square pixels, with `fov_y` degrees from the top edge to the bottom edge."""
        if not 0 < number("fov_y", fov_y) < 180:
            raise ValueError(f"fov_y must be between 0 and 180 degrees, not {fov_y}")
        width, height = whole("width", width, 1, _MOST_SIDE), whole("height", height, 1, _MOST_SIDE)
        focal = height / 2 / math.tan(math.radians(fov_y) / 2)
        matrix = [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]
        return cls(matrix, width, height, axes=axes)

    @classmethod
    def orthographic(
        cls, extent: float, width: int, height: int, *, axes: str = "opencv"
    ) -> "Camera":
        """Parallel rays from the camera's plane, `extent` units from the top edge to the bottom."""
        camera = cls.__new__(cls)
        camera._start("orthographic", width, height, axes)
        camera._extent = number("extent", extent)
        camera._check()
        return camera

    @classmethod
    def equirectangular(cls, width: int, height: int, *, axes: str = "opencv") -> "Camera":
        """All directions by longitude and latitude, with straight ahead in the middle.

        It has a `range` and no `depth`.
        """
        camera = cls.__new__(cls)
        camera._start("equirectangular", width, height, axes)
        camera._check()
        return camera

    @property
    def width(self) -> int:
        return self._size[0]

    @property
    def height(self) -> int:
        return self._size[1]

    @property
    def K(self) -> Any:
        """A pinhole camera's matrices."""
        if self._kind != "pinhole":
            raise AttributeError(f"an {self._kind} camera has no K")
        return self._matrices.values if isinstance(self._matrices, Table) else self._matrices

    def rays(self, *, cam_to_world: Any = None, world_to_cam: Any = None) -> tuple[Any, Any]:
        """The origins and directions that `Scene.capture` traces, each of shape (..., H, W, 3)."""
        return self._rays(*pose_of(cam_to_world, world_to_cam))

    def _native(self, call: Call) -> _native.Sensor:
        if self._kind == "orthographic":
            sensor = _native.Sensor.orthographic(self._extent, self._size)
        elif self._kind == "equirectangular":
            sensor = _native.Sensor.equirectangular(self._size)
        else:
            is_single = isinstance(self._matrices, Table) and self._matrices.values.ndim == 2
            sensor = _native.Sensor.pinhole(
                self.K.tolist() if is_single else [[0.0] * 3] * 3,
                None if is_single else call.array("K", self._matrices),
                self._size,
                self._pixel_center,
                self._distortion,
            )
        return sensor.with_axes(self._axes == "opengl")

    def __repr__(self) -> str:
        return f"Camera({self._kind}, {self.width}x{self.height})"


class Lidar(Sensor):
    """Rays from one point, with x ahead, y left and z up.

    Args:
        directions: Floats of shape (..., 3) and any length. A scan has that shape, less the 3.
    """

    def __init__(self, directions: Any) -> None:
        self._directions = _kept("directions", directions)
        shape = _shape(self._directions)
        if shape[-1:] != (3,) or 0 in shape:
            raise ValueError(f"directions must have the shape (..., 3), with rays, not {shape}")

    @classmethod
    def spinning(cls, elevations: Any, columns: Any) -> "Lidar":
        """One row for each elevation, in degrees above the horizon.

        `columns` is a number of even steps that start straight ahead and turn left, or the
        azimuths themselves in degrees.
        """
        if isinstance(columns, (int, np.integer)):
            columns = np.linspace(0, 360, whole("columns", columns, 1, 1 << 26), endpoint=False)
        angles: list[NDArray[Any]] = []
        for name, degrees in (("elevations", elevations), ("columns", columns)):
            angles.append(np.radians(on_host(name, degrees)))
            if angles[-1].ndim != 1 or not angles[-1].size or not np.isfinite(angles[-1]).all():
                raise ValueError(f"{name} must be a list of finite angles")
        up, around = np.meshgrid(*angles, indexing="ij")
        directions = [np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]
        return cls(np.stack(directions, axis=-1).astype(np.float32))

    @property
    def directions(self) -> Any:
        return self._directions.values if isinstance(self._directions, Table) else self._directions

    def rays(self, sensor_to_world: Any = None) -> tuple[Any, Any]:
        """The origins and directions that `Scene.scan` traces."""
        poses = IDENTITY if sensor_to_world is None else sensor_to_world
        return self._rays("sensor_to_world", poses, False)

    def _native(self, call: Call) -> _native.Sensor:
        return _native.Sensor.lidar(call.array("directions", self._directions))

    def __repr__(self) -> str:
        return f"Lidar({_shape(self._directions)[:-1]})"
