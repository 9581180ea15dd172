"""The meshes and poses that both sides are given. Y is up, and units are metres."""

import gzip
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
KILOMETRE = 1000.0


class Triangles(NamedTuple):
    vertices: Array
    faces: Array

    @property
    def box(self) -> Array:
        return np.stack([self.vertices.min(0), self.vertices.max(0)])

    @property
    def size(self) -> float:
        """The longest side of its box."""
        return float(np.ptp(self.vertices, axis=0).max())

    def standing(self, size: float) -> "Triangles":
        """Scaled to that size, with the middle of its base at the origin."""
        low, high = self.box
        base = (low + high) / 2
        base[1] = low[1]
        return triangles((self.vertices - base) * (size / self.size), self.faces)


def triangles(vertices: ArrayLike, faces: ArrayLike) -> Triangles:
    return Triangles(
        np.array(vertices, np.float32, order="C"), np.array(faces, np.int32, order="C")
    )


def joined(parts: list[Triangles]) -> Triangles:
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    faces = [part.faces + start for part, start in zip(parts, starts, strict=False)]
    return triangles(np.concatenate([part.vertices for part in parts]), np.concatenate(faces))


def sponza(data: Path) -> Triangles:
    with gzip.open(data / "meshes/sponza_dabrovic.obj.gz", "rt", encoding="latin-1") as file:
        rows = [line.split() for line in file if line[:2] in ("v ", "f ")]
    faces = [[int(word.split("/")[0]) - 1 for word in row[1:]] for row in rows if row[0] == "f"]
    return triangles([row[1:4] for row in rows if row[0] == "v"], faces)


def stanford(file: Path) -> Triangles:
    with gzip.open(file, "rt") as text:
        header, body = text.read().split("end_header\n")
    count = int(header.split("element vertex")[1].split()[0])
    lines = body.splitlines()
    return triangles(np.loadtxt(lines[:count])[:, :3], np.loadtxt(lines[count:])[:, 1:])


def dragon(data: Path) -> Triangles:
    return stanford(data / "meshes/dragon_vrip_res2.ply.gz")


def bunny(data: Path) -> Triangles:
    return stanford(data / "meshes/bun_zipper.ply.gz")


def ground_height(x: Array, z: Array) -> Array:
    hills = 8 * np.sin(x / 70) * np.cos(z / 90) + 2 * np.sin(x / 17 + 1) * np.sin(z / 23)
    height: Array = hills + 0.2 * np.sin(x / 2.1) * np.sin(z / 2.7)
    return height


def terrain(side: int = 1000) -> Triangles:
    """A square kilometre of rolling ground around the origin, in `side` by `side` quads."""
    steps = np.linspace(-KILOMETRE / 2, KILOMETRE / 2, side + 1)
    x, z = np.meshgrid(steps, steps, indexing="ij")
    first = np.arange((side + 1) ** 2).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    faces = first + [0, 1, side + 2, 0, side + 2, side + 1]
    vertices = np.stack([x, ground_height(x, z), z], -1)
    return triangles(vertices.reshape(-1, 3), faces.reshape(-1, 3))


def far_apart(data: Path) -> Triangles:
    """One mesh of flat ground and 40 one-metre scans, of which the first stands at the origin."""
    scans = [dragon(data).standing(1), bunny(data).standing(1), bunny(data).standing(1)]
    places = np.random.default_rng(1).uniform(-KILOMETRE / 2, KILOMETRE / 2, (40, 3)) * [1, 0, 1]
    places[0] = 0
    placed = [
        triangles(scans[number % 3].vertices + place, scans[number % 3].faces)
        for number, place in enumerate(places)
    ]
    ground = terrain(1)
    return joined([triangles(ground.vertices * [1, 0, 1], ground.faces), *placed])


def needles(count: int = 20_000) -> Triangles:
    """Thin triangles that each run a third of the way through a unit cube, near its diagonal."""
    random = np.random.default_rng(2)
    start = random.uniform(0, 2 / 3, (count, 1, 3))
    along = random.normal(1 / 3, 0.03, (count, 1, 3))
    across = random.normal(0, 0.001, (count, 1, 3))
    vertices = np.concatenate([start, start + along, start + across], axis=1)
    return triangles(vertices.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))


def upright(places: Array, turns: Array) -> Array:
    """Poses that turn about Y by those angles."""
    poses = np.zeros((*turns.shape, 4, 4), np.float32)
    poses[..., 0, 0] = poses[..., 2, 2] = np.cos(turns)
    poses[..., 0, 2], poses[..., 2, 0] = np.sin(turns), -np.sin(turns)
    poses[..., 1, 1] = poses[..., 3, 3] = 1
    poses[..., :3, 3] = places
    return poses


def looking(eye: ArrayLike, target: ArrayLike) -> Array:
    """The pose of an upright camera with OpenCV's axes."""
    ahead = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(ahead, [0, 1, 0])
    right /= np.linalg.norm(right)
    pose = np.eye(4, dtype=np.float32)
    pose[:3] = np.stack([right, np.cross(ahead, right), ahead, np.asarray(eye)], axis=1)
    return pose


def near_surface(mesh: Triangles, count: int) -> Array:
    """Points on random faces, moved by a normal spread of a hundredth of the mesh's size."""
    random = np.random.default_rng(3)
    corners = mesh.vertices[mesh.faces[random.integers(len(mesh.faces), size=count)]]
    points = np.einsum("nc,nci->ni", random.dirichlet([1, 1, 1], count), corners)
    return np.array(points + random.normal(0, mesh.size / 100, points.shape), np.float32)


def through_box(mesh: Triangles, count: int) -> Array:
    low, high = mesh.box
    return np.array(np.random.default_rng(4).uniform(low, high, (count, 3)), np.float32)


def blocks(side: int = 24) -> tuple[Triangles, Array]:
    """The closed surface of a random half of a block of unit cubes, and which cubes those are.

    Points on the lattice of half units line up with its faces, edges and corners.
    """
    solid = np.random.default_rng(5).random((side,) * 3) < 0.5
    padded = np.pad(solid, 1).astype(int)
    quads = []
    for axis in range(3):
        u, v, w = np.roll(np.eye(3), -axis, axis=0)[[1, 2, 0]]
        corners = np.stack([w, w + u, w + u + v, w + v]) - 1
        for step, order in ((-1, [0, 1, 2, 3]), (1, [3, 2, 1, 0])):
            cells = np.argwhere(np.diff(padded, axis=axis) == step)
            quads.append(cells[:, None] + corners[order])
    vertices, numbers = np.unique(np.concatenate(quads).reshape(-1, 3), axis=0, return_inverse=True)
    return triangles(vertices, numbers.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)), solid


def points_among(solid: Array, count: int) -> tuple[Array, Array]:
    """Points off the surface of `blocks`, and which are inside.

    Each coordinate is as likely to lie on the lattice of quarter units as anywhere, so rays from
    them along an axis or a diagonal meet edges and corners.
    """
    random = np.random.default_rng(6)
    points = random.uniform(-0.5, len(solid) + 0.5, (2 * count, 3)).astype(np.float32)
    points = np.where(random.random(points.shape) < 0.5, np.round(points * 4) / 4, points)
    # A point is clearly on one side if all the cubes within a thousandth of a unit are.
    nudges = (np.argwhere(np.ones((2, 2, 2))) - 0.5) / 500
    sides = np.pad(solid, 1)[tuple(np.floor(points[:, None] + nudges + 1).astype(int).T)]
    is_clear = sides.all(0) == sides.any(0)
    return points[is_clear][:count], sides[0][is_clear][:count]
