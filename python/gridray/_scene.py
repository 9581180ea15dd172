"""What can be asked of a scene."""

import warnings
from collections.abc import Iterable
from math import inf
from typing import Any

import numpy as np

from . import _native
from ._call import Call, on_host
from ._contents import Contents
from ._devices import HOST, whole
from ._frameworks import FLOAT32, NUMPY, framework_of
from ._hits import Hits
from ._image import Image
from ._mesh import widened
from ._query import answer, field_names
from ._sensors import IDENTITY, Camera, Lidar, Sensor, pose_of

_HIT = ("t", "instance", "face")
# The arguments of `render` that belong to a scene file's [camera]. Python cannot spell `from`.
_CAMERA_KEYS = (
    "from_",
    "at",
    "up",
    "fov",
    "projection",
    "height",
    "aperture",
    "focus",
    "view",
    "azimuth",
    "elevation",
    "zoom",
)


def _limits(call: Call, near: Any, far: Any, world: Any, skip: Any) -> "_native.Limits":
    return (
        call.numbers("near", near),
        call.numbers("far", far),
        call.indices("world", world),
        call.indices("skip", skip),
    )


def _one(field: str, out: Any) -> tuple[tuple[str], Hits | None]:
    """The fields and the `out` of a query that returns a single array."""
    return (field,), None if out is None else Hits(**{field: out})


class Scene(Contents):
    """Meshes and spheres in one or more worlds, on the CPU or on one GPU.

    Worlds share their coordinates and never see each other. With several, the first axis of a
    query's arrays is the world, unless the query is given a `world`.

    Results have the framework and the device of a query's first array. With arrays on the GPU, a
    query is queued on that framework's current stream, or on `stream`, and does not wait. `out` is
    an earlier result to write into, which lets a CUDA graph capture the call.

    Args:
        device: "cpu", "cuda", "cuda:1", "gpu:1" or a `torch.device`. "auto" is the first GPU that
            works, or else the CPU.
        worlds: The number of worlds.
    """

    _has_checked_precision = False

    def _rays(
        self, origins: Any, directions: Any, limits: tuple[Any, ...], coherent: bool, stream: Any
    ) -> tuple[Call, _native.Query, int]:
        call = Call.like(directions if framework_of(origins) is None else origins, stream)
        first, second = call.array("origins", origins), call.array("directions", directions)
        query = _native.Query.rays(first, second, bool(coherent), _limits(call, *limits))
        self._check_precision(first[2])
        return call, query, first[2]

    def _check_precision(self, element: int) -> None:
        if element == FLOAT32 and self._file is not None and not self._has_checked_precision:
            self._has_checked_precision = True
            if warning := self._tracer.precision_warning():
                warnings.warn(warning, stacklevel=4)

    def cast(
        self,
        origins: Any,
        directions: Any,
        *,
        near: Any = 0.0,
        far: Any = inf,
        world: Any = None,
        skip: Any = None,
        fields: Iterable[str] | None = None,
        miss: float = inf,
        coherent: bool = True,
        out: Hits | None = None,
        stream: Any = None,
    ) -> Hits:
        """The closest hit of each ray `origin + t * direction` with `near < t <= far`.

        Args:
            origins: Floats of shape (..., 3). All arrays may be strided, and broadcast.
            directions: The same, of any length. A ray with a NaN is a miss.
            near: `near=hits.t` never returns those hits again.
            far: `far=hits.t` always does.
            world: The world of each ray.
            skip: An instance that each ray ignores; -1 is none.
            fields: By default t, instance and face. There are also label, triangle, barycentric,
                position, normal, shading_normal, uv and color.
            miss: The `t` of a miss. Its indices are -1, its position is NaN, and the rest is 0.
            coherent: Whether neighbouring rays run alike. `False` is faster for rays that scatter,
                and changes no answer.
        """
        rays = self._rays(origins, directions, (near, far, world, skip), coherent, stream)
        return answer(self._tracer, *rays, field_names(fields, _HIT, out), out, miss)

    def occluded(
        self,
        origins: Any,
        directions: Any,
        *,
        near: Any = 0.0,
        far: Any = inf,
        world: Any = None,
        skip: Any = None,
        coherent: bool = True,
        out: Any = None,
        stream: Any = None,
    ) -> Any:
        """Whether each ray hits anything, as bool. The arguments are those of `cast`."""
        rays = self._rays(origins, directions, (near, far, world, skip), coherent, stream)
        return answer(self._tracer, *rays, *_one("occluded", out)).occluded

    def count_hits(
        self,
        origins: Any,
        directions: Any,
        *,
        near: Any = 0.0,
        far: Any = inf,
        world: Any = None,
        skip: Any = None,
        out: Any = None,
        stream: Any = None,
    ) -> Any:
        """How often each ray crosses a surface, as int32. The arguments are those of `cast`.

        A ray through an edge or a corner of a mesh counts once, and one that grazes a closed mesh
        counts an even number.
        """
        rays = self._rays(origins, directions, (near, far, world, skip), True, stream)
        return answer(self._tracer, *rays, *_one("count", out)).count

    def all_hits(
        self,
        origins: Any,
        directions: Any,
        max_hits: int,
        *,
        near: Any = 0.0,
        far: Any = inf,
        world: Any = None,
        skip: Any = None,
        fields: Iterable[str] | None = None,
        miss: float = inf,
        out: Hits | None = None,
        stream: Any = None,
    ) -> Hits:
        """The first `max_hits` crossings of each ray, in order along a further axis.

        Misses follow the last. `count` is that of `count_hits`, and so may exceed `max_hits`. The
        other arguments are those of `cast`.
        """
        most = whole("max_hits", max_hits, 1, 4096)
        names = tuple(dict.fromkeys((*field_names(fields, _HIT, out), "count")))
        rays = self._rays(origins, directions, (near, far, world, skip), True, stream)
        return answer(self._tracer, *rays, names, out, miss, most)

    def _views(
        self,
        sensor: Sensor,
        poses: tuple[str, Any, bool],
        attach: int | None,
        limits: tuple[Any, ...],
        out: Hits | None,
        stream: Any,
    ) -> tuple[Call, _native.Query, int]:
        name, matrices, is_inverted = poses
        if framework_of(matrices) is not None:
            call = Call.like(matrices, stream)
        elif out is not None and vars(out):
            call = Call.like(next(iter(vars(out).values())), stream)
        else:
            call = Call(*(self._poses_kind if attach is not None else (NUMPY, HOST)), stream)
        raw = call.array(name, matrices)
        mount = None if attach is None else whole("attach", attach, 0, 1 << 31)
        own_limits = _limits(call, *limits)
        query = _native.Query.views(sensor._native(call), raw, is_inverted, mount, own_limits)
        self._check_precision(raw[2])
        return call, query, raw[2]

    def capture(
        self,
        camera: Camera,
        *,
        cam_to_world: Any = None,
        world_to_cam: Any = None,
        attach: int | None = None,
        near: Any = 0.0,
        far: Any = inf,
        world: Any = None,
        skip: Any = None,
        fields: Iterable[str] | None = None,
        miss: float = inf,
        out: Hits | None = None,
        stream: Any = None,
    ) -> Hits:
        """Pictures of shape (..., H, W), from poses of shape (..., 4, 4).

        Args:
            camera: The camera.
            cam_to_world: Its poses, which multiply column vectors.
            world_to_cam: Or their inverses.
            attach: An instance that the poses are relative to.
            fields: By default depth, which is along the camera's axis. There are also range, rgb,
                and those of `cast`.

        The other arguments are those of `cast`, with one item for each pose. A pinhole camera's
        `t`, and so `near` and `far`, are depths.
        """
        if not isinstance(camera, Camera):
            raise TypeError(f"camera must be a gridray.Camera, not {type(camera).__name__}")
        names = field_names(
            fields, ("range" if camera._kind == "equirectangular" else "depth",), out
        )
        poses = pose_of(cam_to_world, world_to_cam)
        views = self._views(camera, poses, attach, (near, far, world, skip), out, stream)
        return answer(self._tracer, *views, names, out, miss)

    def scan(
        self,
        lidar: Lidar,
        sensor_to_world: Any = None,
        *,
        attach: int | None = None,
        near: Any = 0.0,
        far: Any = inf,
        world: Any = None,
        skip: Any = None,
        fields: Iterable[str] | None = None,
        miss: float = inf,
        out: Hits | None = None,
        stream: Any = None,
    ) -> Hits:
        """A lidar's sweep from each pose, by default as `range`. See `capture`."""
        if not isinstance(lidar, Lidar):
            raise TypeError(f"lidar must be a gridray.Lidar, not {type(lidar).__name__}")
        names = field_names(fields, ("range",), out)
        poses = ("sensor_to_world", IDENTITY if sensor_to_world is None else sensor_to_world, False)
        views = self._views(lidar, poses, attach, (near, far, world, skip), out, stream)
        return answer(self._tracer, *views, names, out, miss)

    def exposure(
        self,
        points: Any,
        normals: Any,
        directions: Any,
        *,
        weights: Any = None,
        far: Any = inf,
        cosine: bool = True,
        world: Any = None,
        skip: Any = None,
        out: Any = None,
        stream: Any = None,
    ) -> Any:
        """Each point's sum of the weights of the directions that it sees, as float32.

        This gives sun hours, sky view and ambient occlusion, and stores no ray. A point is never
        shaded by a surface that it lies on.

        Args:
            points: Floats of shape (..., 3).
            normals: The side that each sees. With a zero normal it sees all around.
            directions: Floats of shape (N, 3) that point towards the light.
            weights: One for each direction; by default 1.
            far: The distance up to which shapes shade.
            cosine: Whether a weight is multiplied by its direction's cosine with the normal.
        """
        call = Call.like(points, stream)
        first, sides = call.array("points", points), call.array("normals", normals)
        if weights is not None and not np.isscalar(weights):
            weights = widened("weights", weights, np.float64)
        sky = (
            call.array("directions", widened("directions", directions, np.float64)),
            call.numbers("weights", 1.0 if weights is None else weights),
            bool(cosine),
        )
        query = _native.Query.patches(first, sides, sky, _limits(call, 0.0, far, world, skip))
        return answer(self._tracer, call, query, first[2], *_one("exposure", out)).exposure

    def _points(
        self, points: Any, max_distance: Any, world: Any, stream: Any
    ) -> tuple[Call, _native.Query, int]:
        call = Call.like(points, stream)
        first, far = call.array("points", points), call.numbers("max_distance", max_distance)
        self._check_precision(first[2])
        query = _native.Query.points(first, (0.0, far, call.indices("world", world), None))
        return call, query, first[2]

    def _check_closed(self) -> None:
        if self._is_closed is None:
            self._is_closed = self._tracer.is_closed()
            if not self._is_closed:
                message = "a mesh is not closed, so which points are inside is not well defined"
                warnings.warn(message, stacklevel=3)

    def closest_point(
        self,
        points: Any,
        *,
        max_distance: Any = inf,
        world: Any = None,
        fields: Iterable[str] | None = None,
        miss: float = inf,
        out: Hits | None = None,
        stream: Any = None,
    ) -> Hits:
        """The closest point of any surface, for points of shape (..., 3).

        The fields are by default distance, position and face, and may be any of `cast` but t.
        Distances are in the scene's units. A point with a NaN, or with no surface within
        `max_distance`, is a miss.
        """
        names = field_names(fields, ("distance", "position", "face"), out)
        asked = self._points(points, max_distance, world, stream)
        if "signed_distance" in names or "inside" in names:
            self._check_closed()
        return answer(self._tracer, *asked, names, out, miss)

    def contains(
        self, points: Any, *, world: Any = None, out: Any = None, stream: Any = None
    ) -> Any:
        """Whether closed surfaces wind around each point, as bool. Solids may overlap."""
        asked = self._points(points, inf, world, stream)
        self._check_closed()
        return answer(self._tracer, *asked, *_one("inside", out)).inside

    def signed_distance(
        self,
        points: Any,
        *,
        max_distance: Any = inf,
        world: Any = None,
        out: Any = None,
        stream: Any = None,
    ) -> Any:
        """The distance of `closest_point`, but negative where `contains` holds.

        Beyond `max_distance` it is infinite, and still has its sign.
        """
        asked = self._points(points, max_distance, world, stream)
        self._check_closed()
        return answer(self._tracer, *asked, *_one("signed_distance", out)).signed_distance

    def render(
        self,
        camera: Camera | None = None,
        *,
        cam_to_world: Any = None,
        world: int = 0,
        aovs: Iterable[str] = (),
        environment: dict[str, Any] | None = None,
        **render_keys: Any,
    ) -> Image:
        """A picture of one world, as the program renders it.

        Args:
            camera: A pinhole camera without distortion, or an orthographic one. Without it, the
                view is the file's, or is fitted to the scene.
            cam_to_world: The camera's pose.
            world: The world.
            aovs: Any of depth, normal, albedo and id, for `Image.channels`.
            environment: The keys of a scene file's `[environment]`.
            render_keys: The keys of its `[render]` and `[camera]`, such as `spp=64`,
                `size=(640, 480)` or `fov=40`. The key `from` is spelled `from_`.
        """
        view_keys = {key.rstrip("_"): render_keys.pop(key, None) for key in _CAMERA_KEYS}
        keys = {"render": render_keys, "camera": view_keys, "environment": environment}
        view = None
        if camera is not None:
            if not isinstance(camera, Camera):
                raise TypeError(f"camera must be a gridray.Camera, not {type(camera).__name__}")
            given = {**view_keys, **render_keys, "aperture": None, "focus": None}
            for key in (*view_keys, "size"):
                if given.get(key) is not None:
                    raise ValueError(f"{key} follows from camera, so give only one of them")
            pose = np.eye(4) if cam_to_world is None else on_host("cam_to_world", cam_to_world)
            if pose.shape != (4, 4):
                raise ValueError(f"cam_to_world must have the shape (4, 4), not {pose.shape}")
            view = (camera._native(Call(NUMPY, HOST, None)), pose.tolist())
        elif cam_to_world is not None:
            raise ValueError("cam_to_world needs a camera, such as Camera.from_fov(40, 640, 480)")
        names = [aovs] if isinstance(aovs, str) else [str(name) for name in aovs]
        shown = whole("world", world, 0, self._worlds - 1)
        return Image(self._tracer.render(keys, view, shown, names))
