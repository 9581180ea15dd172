"""Training data from many objects."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _devices, _native
from ._devices import whole

Path = str | os.PathLike[str]
_CAMERA_KEYS = ("fov", "up", "aperture", "focus")


class DatasetSummary(NamedTuple):
    """The numbers of objects. The report in the output folder has a line for each."""

    done: int
    skipped: int
    failed: int


def dataset(
    input: Path,
    output: Path,
    *,
    views: int | None = None,
    distance: float | None = None,
    elevation_range: tuple[float, float] | None = None,
    cameras: Path | None = None,
    normalize: str = "cube",
    layers: Iterable[str] = (),
    normals: str = "world",
    depth_png: float | None = None,
    environment: Path | None = None,
    keep_lights: bool = False,
    animation_time: float | None = None,
    save_mesh: bool = False,
    shard: tuple[int, int] | None = None,
    device: Any = "auto",
    model: Mapping[str, Any] | None = None,
    **render_keys: Any,
) -> DatasetSummary:
    """Renders each object of a folder or a list from many sides, as `gridray dataset` does.

    Each argument does what the flag of the same name does. Objects that are done are skipped, and
    one that fails is counted and reported.

    Args:
        device: "auto" is every GPU, or else the CPU. It may be one device or a list of them.
        model: The keys of a scene file's `[[model]]` that say how to read each file.
        render_keys: The keys of its `[render]`, such as `size=(256, 256)`, and `fov`, `up`,
            `aperture` and `focus`.
    """
    if normals not in ("world", "camera"):
        raise ValueError(f"normals must be 'world' or 'camera', not {normals!r}")
    listed = device if isinstance(device, (list, tuple)) else [device]
    devices = None if listed == ["auto"] else [_devices.named(own) for own in listed]
    camera = {key: render_keys.pop(key, None) for key in _CAMERA_KEYS}
    options = {
        "views": None if views is None else whole("views", views, 1, 1 << 31),
        "distance": distance,
        "elevation_range": elevation_range,
        "cameras": cameras,
        "normalize": normalize,
        "layers": [layers] if isinstance(layers, str) else list(layers),
        "normals_in_camera": normals == "camera",
        "depth_png": depth_png,
        "environment": environment,
        "keep_lights": bool(keep_lights),
        "save_mesh": bool(save_mesh),
        "shard": shard and [whole("shard", own, 0, 1 << 31) for own in shard],
    }
    keys = (
        {"animation_time": animation_time, **(model or {})},
        {"render": render_keys, "camera": camera},
    )
    return DatasetSummary(*_native.dataset((input, output), options, keys, devices))
