"""A rendered picture."""

import os
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


class Image:
    """A picture from `Scene.render`. A notebook shows it."""

    def __init__(self, native: _native.Image) -> None:
        self._native = native

    @cached_property
    def pixels(self) -> NDArray[np.float32]:
        """Linear radiance of shape (H, W, 3), from the top left.

        A transparent picture has a fourth channel, by which the colours are already multiplied.
        """
        shape = self._native.shape
        colors = np.frombuffer(self._native.pixels(), np.float32).reshape(*shape, 3)
        alpha = self._native.alpha()
        if alpha is None:
            return colors
        return np.dstack([colors, np.frombuffer(alpha, np.float32).reshape(shape)])

    @cached_property
    def channels(self) -> dict[str, NDArray[Any]]:
        """Each channel of the AOVs that were asked for, such as "depth.Z". A miss has the id -1."""
        return {
            name: np.frombuffer(values, np.int32 if are_ids else np.float32).reshape(
                self._native.shape
            )
            for name, are_ids, values in self._native.channels()
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .png with exposure and tone mapping, or a linear .exr or .pfm."""
        self._native.save(path)

    def _repr_png_(self) -> bytes:
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "picture.png")
            self.save(path)
            with open(path, "rb") as file:
                return file.read()

    def __repr__(self) -> str:
        height, width = self._native.shape
        return f"Image({width}x{height})"
