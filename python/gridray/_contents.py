"""What is in a scene: loading, adding, moving and pickling."""

import os
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _devices, _native
from ._call import Call, on_host
from ._devices import HOST, whole
from ._frameworks import NUMPY, Framework
from ._instances import IDENTITY, Instance, Instances
from ._mesh import Mesh, Spheres

Self = TypeVar("Self", bound="Contents")


class Contents:
    def __init__(self, device: Any = "auto", *, worlds: int = 1) -> None:
        self._open(device, worlds, None)

    @classmethod
    def load(
        cls: type[Self],
        path: str | os.PathLike[str],
        device: Any = "auto",
        *,
        worlds: int = 1,
        exclude: Iterable[str] = (),
        **model_keys: Any,
    ) -> Self:
        """Reads a file in any of the program's formats. Each of its objects is an instance,
        or each copy of one.

        Args:
            path: The file.
            device: As for `Scene`.
            worlds: As for `Scene`. The file's shapes are in all of them.
            exclude: Names of objects or materials to leave out, in which `*` stands for any text.
            model_keys: The keys of a scene file's `[[model]]` that say how to read and place it,
                such as `style="sticks"` or `scale=0.001`.
        """
        names = [exclude] if isinstance(exclude, str) else list(exclude)
        if not all(isinstance(name, str) for name in names):
            raise TypeError(f"exclude must be a list of names, not {exclude!r}")
        if not isinstance(path, (str, os.PathLike)):
            raise TypeError(f"path must be text or a path, not {path!r}")
        scene = cls.__new__(cls)
        scene._open(device, worlds, (os.path.abspath(path), model_keys, names))
        for warning in scene._tracer.warnings:
            warnings.warn(warning, stacklevel=2)
        return scene

    def _open(self, device: Any, worlds: int, file: "_native.File | None") -> None:
        self._worlds = whole("worlds", worlds, 1, 1 << 24)
        self._device = _devices.named(device)
        self._tracer = _native.Tracer(self._device, self._worlds, file)
        self._file = file
        self._instances = Instances(self._tracer.objects)
        # For each added instance, its shapes and its material.
        self._added: dict[int, tuple[Mesh | Spheres, dict[str, Any] | None]] = {}
        self._moved: dict[int, Mesh | Spheres] = {}
        self._adding = threading.Lock()
        self._is_closed: bool | None = None
        # A sensor that is given no array answers in the kind that the poses were set with.
        self._poses_kind: tuple[Framework, int] = (NUMPY, HOST)

    @property
    def device(self) -> str:
        """Either "cpu", or a GPU such as "cuda:0"."""
        return _devices.name_of(self._device.location)

    @property
    def worlds(self) -> int:
        return self._worlds

    @property
    def instances(self) -> Sequence[Instance]:
        """Each instance by its number: the file's objects and copies, and then what was added."""
        return self._instances

    @property
    def bounds(self) -> NDArray[np.float64] | None:
        """The lowest and the highest corner of a box around all shapes, if there are any."""
        corners = self._tracer.bounds()
        return None if corners is None else np.array(corners)

    @property
    def nbytes(self) -> int:
        """The memory that it takes on its device."""
        return self._tracer.device_bytes()

    def add(
        self,
        mesh: Mesh,
        pose: Any = None,
        *,
        moving: bool = False,
        worlds: Iterable[int] | None = None,
        label: int = 0,
        material: Any = None,
    ) -> int:
        """Adds an instance of a mesh, and returns its number.

        Args:
            mesh: The mesh, which other instances may share.
            pose: A 4 x 4 matrix that multiplies column vectors. It may scale, shear and mirror.
            moving: Whether `set_poses` gives it a pose in each world.
            worlds: The worlds that it is in; by default all.
            label: What the field `label` tells of it.
            material: A linear colour, or a dict of the keys of a scene file's material.
        """
        if not isinstance(mesh, Mesh):
            raise TypeError(f"mesh must be a gridray.Mesh, not {type(mesh).__name__}")
        return self._add(mesh, pose, moving, worlds, label, material)

    def add_spheres(
        self,
        centers: Any,
        radii: Any,
        *,
        colors: Any = None,
        pose: Any = None,
        moving: bool = False,
        worlds: Iterable[int] | None = None,
        label: int = 0,
        material: Any = None,
    ) -> int:
        """Adds exact spheres as one instance, and returns its number. A hit's `face` is the sphere.

        Args:
            centers: Floats of shape (N, 3).
            radii: One number, or floats of shape (N,).
            colors: Linear colours from 0 to 1 of shape (N, 3), which multiply the material's.
                That is then white by default.

        The other arguments are those of `add`.
        """
        if material is None and colors is not None:
            material = (1, 1, 1)
        return self._add(Spheres(centers, radii, colors), pose, moving, worlds, label, material)

    def _add(
        self,
        shapes: Mesh | Spheres,
        pose: Any,
        moving: bool,
        worlds: Any,
        label: int,
        material: Any,
    ) -> int:
        matrix = IDENTITY if pose is None else on_host("pose", pose)
        if matrix.shape != (4, 4):
            raise ValueError(f"pose must have the shape (4, 4), not {matrix.shape}")
        if worlds is not None:
            listed = worlds if isinstance(worlds, Iterable) else [worlds]
            worlds = tuple(whole("worlds", world, 0, self._worlds - 1) for world in listed)
        label = whole("label", label, -(1 << 31), (1 << 31) - 1)
        if material is not None:
            material = dict(material) if isinstance(material, Mapping) else {"color": material}
        mesh = shapes if isinstance(shapes, Mesh) else None
        with self._adding:
            place = (matrix.tolist(), bool(moving), worlds, label)
            number = self._tracer.add(shapes._native, place, material)
            self._instances._added.append(Instance(None, mesh, matrix, bool(moving), worlds, label))
            self._added[number] = (shapes, material)
            self._is_closed = None
        return number

    def build(self) -> None:
        """Builds now what the first query would."""
        self._tracer.build()

    def set_poses(
        self,
        poses: Any = None,
        *,
        position: Any = None,
        quat_wxyz: Any = None,
        quat_xyzw: Any = None,
        stream: Any = None,
    ) -> None:
        """Moves the moving instances, in the order in which they were added.

        Give `poses` of shape (W, I, 4, 4), or `position` of shape (W, I, 3) and one kind of
        quaternion of shape (W, I, 4). Without the first axis, all worlds get the same. A pose that
        is not finite or has no inverse hides its instance.
        """
        given = [value is not None for value in (poses, position, quat_wxyz, quat_xyzw)]
        if given not in ([1, 0, 0, 0], [0, 1, 1, 0], [0, 1, 0, 1]):
            raise TypeError("give poses, or else position and one of quat_wxyz and quat_xyzw")
        call = Call.like(position if poses is None else poses, stream)
        if poses is not None:
            self._tracer.set_poses(call.array("poses", poses), None, call.stream)
        else:
            name, turns = (
                ("quat_wxyz", quat_wxyz) if quat_xyzw is None else ("quat_xyzw", quat_xyzw)
            )
            quaternions = (call.array(name, turns), quat_xyzw is not None)
            self._tracer.set_poses(call.array("position", position), quaternions, call.stream)
        call.end()
        self._poses_kind = (call.framework, call.location)

    @property
    def poses(self) -> NDArray[np.float64]:
        """The poses of the moving instances now, of shape (W, I, 4, 4), on the host."""
        poses = np.frombuffer(self._tracer.poses())
        return poses.reshape(self._worlds, poses.size // (16 * self._worlds), 4, 4)

    def set_vertices(self, mesh: Mesh, vertices: Any, *, stream: Any = None) -> None:
        """Moves the vertices of a deformable mesh, in all its instances in this scene.

        They may go anywhere. One that is not finite hides its faces.
        """
        if not isinstance(mesh, Mesh):
            raise TypeError(f"mesh must be a gridray.Mesh, not {type(mesh).__name__}")
        self._move(mesh, "vertices", vertices, stream)

    def set_centers(self, instance: int, centers: Any, *, stream: Any = None) -> None:
        """Moves the spheres of an instance from `add_spheres`, as `set_vertices` does a mesh."""
        shapes, _ = self._added.get(whole("instance", instance, 0, 1 << 31), (None, None))
        if not isinstance(shapes, Spheres):
            raise ValueError(f"instance must be a number from add_spheres, not {instance}")
        self._move(shapes, "centers", centers, stream)

    def _move(self, shapes: Mesh | Spheres, name: str, places: Any, stream: Any) -> None:
        call = Call.like(places, stream)
        self._tracer.set_vertices(shapes._native, call.array(name, places), call.stream)
        call.end()
        self._moved[id(shapes)] = shapes

    def __getstate__(self) -> tuple[Any, ...]:
        added = [(*own, self._instances[number]) for number, own in self._added.items()]
        moved = [
            (shapes, np.frombuffer(self._tracer.vertices(shapes._native)).reshape(-1, 3))
            for shapes in self._moved.values()
        ]
        return self.device, self._worlds, self._file, added, self.poses, moved

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        device, worlds, file, added, poses, moved = state
        self._open(device, worlds, file)
        for shapes, material, own in added:
            self._add(shapes, own.pose, own.moving, own.worlds, own.label, material)
        if poses.size:
            self.set_poses(poses)
        for shapes, places in moved:
            self._move(shapes, "vertices", places, None)

    def __repr__(self) -> str:
        return f"Scene({self.device!r}, worlds={self._worlds}, {len(self._instances)} instances)"
