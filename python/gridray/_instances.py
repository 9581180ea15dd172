"""What a scene tells of its instances."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ._mesh import Mesh

IDENTITY = np.eye(4)
IDENTITY.flags.writeable = False


class Instance(NamedTuple):
    """One entry of `Scene.instances`."""

    name: str | None = None
    """Its name in the file that it came from."""
    mesh: Mesh | None = None
    """`None` for spheres, and for what came from a file."""
    pose: NDArray[np.float64] = IDENTITY
    """The pose that it was added with."""
    moving: bool = False
    worlds: tuple[int, ...] | None = None
    """`None` is all of them."""
    label: int = 0
    node: int | None = None
    """The index of its node in a glTF file."""
    copy: int = 0
    """Which of the copies that its file makes of that object it is."""


class Instances(Sequence[Instance]):
    """Each instance by its number. Those of a file may be millions, so they are made on demand."""

    def __init__(self, objects: list[tuple[str, int | None, int]]) -> None:
        self._objects = objects
        self._firsts = [0, *accumulate(copies for _, _, copies in objects)]
        self._added: list[Instance] = []

    def __len__(self) -> int:
        return self._firsts[-1] + len(self._added)

    @overload
    def __getitem__(self, index: int) -> Instance: ...

    @overload
    def __getitem__(self, index: slice) -> list[Instance]: ...

    def __getitem__(self, index: int | slice) -> Instance | list[Instance]:
        number = range(len(self))[index]
        if isinstance(number, range):
            return [self[each] for each in number]
        if number >= self._firsts[-1]:
            return self._added[number - self._firsts[-1]]
        place = bisect_right(self._firsts, number) - 1
        name, node, _ = self._objects[place]
        return Instance(name, node=node, copy=number - self._firsts[place])

    def __repr__(self) -> str:
        return f"<{len(self)} instances>"
