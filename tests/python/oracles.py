"""Meshes to test with, and brute force in float64 that shares no code with gridray."""

from typing import Any

import gridray as gr
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[Array, Array]

BOX_QUADS = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


def box(half: Any = 1.0, center: Any = 0.0) -> Shape:
    corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
    return corners * half + center, BOX_QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def torus(around: int = 24, across: int = 12, bumps: float = 0.0) -> Shape:
    """Closed, about the z axis, with the radii 1 and 0.4."""
    i, j = np.meshgrid(np.arange(around), np.arange(across), indexing="ij")
    u, v = 2 * np.pi * i / around, 2 * np.pi * j / across
    thickness = 0.4 + bumps * np.sin(5 * u) * np.cos(3 * v)
    reach = 1 + thickness * np.cos(v)
    vertices = np.stack([reach * np.cos(u), reach * np.sin(u), thickness * np.sin(v)], -1)
    a, b, c, d = (
        (i + di) % around * across + (j + dj) % across
        for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1))
    )
    return vertices.reshape(-1, 3), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def floor(half: float) -> Shape:
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], float)
    return corners * half, np.array([[0, 1, 2], [0, 2, 3]])


def joined(shapes: list[Shape]) -> Shape:
    starts = np.cumsum([0] + [len(vertices) for vertices, _ in shapes])
    faces = [faces + start for (_, faces), start in zip(shapes, starts, strict=False)]
    return np.concatenate([vertices for vertices, _ in shapes]), np.concatenate(faces)


def scene_of(device: str, *shapes: Shape) -> gr.Scene:
    scene = gr.Scene(device)
    for shape in shapes:
        scene.add(gr.Mesh(*shape))
    return scene


def pose(position: Any = 0.0, linear: Any = None) -> Array:
    matrix = np.eye(4)
    matrix[:3, 3] = position
    matrix[:3, :3] = np.eye(3) if linear is None else linear
    return matrix


def rotation(random: np.random.Generator) -> Array:
    turn, _ = np.linalg.qr(random.normal(size=(3, 3)))
    return turn * np.sign(np.linalg.det(turn))


def moved(points: Array, matrix: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def aimed_rays(random: np.random.Generator, count: int, size: float = 1.5) -> tuple[Array, Array]:
    origins = 3 * size * unit(random.normal(size=(count, 3)))
    return origins, random.uniform(-size, size, (count, 3)) - origins


def dot(a: Array, b: Array) -> Array:
    return (a * b).sum(-1)


def crossings(corners: Array, origins: Array, directions: Array) -> tuple[Array, Array]:
    """For each ray and triangle, `t` or infinity, and how far inside the edges the line passes."""
    a, b, c = (corners[None, :, corner] for corner in range(3))
    origins, directions = origins[:, None], directions[:, None]
    normal = np.cross(b - a, c - a)
    with np.errstate(all="ignore"):
        along = dot(directions, normal)
        t = dot(a - origins, normal) / along
        turn = np.cross(directions, origins - a)
        u, v = -dot(turn, c - a) / along, dot(turn, b - a) / along
    u, v = -u, -v
    inside = np.minimum(np.minimum(u, v), 1 - u - v)
    return np.where((inside >= 0) & (t > 0), t, np.inf), np.nan_to_num(inside, nan=-1.0)


def first_hits(corners: Array, origins: Array, directions: Array) -> tuple[Array, Array, Array]:
    """Each ray's `t` and triangle, and whether it stays clear of all edges, as rounding needs."""
    t, inside = crossings(corners, origins, directions)
    first = t.min(1)
    return first, np.where(first < np.inf, t.argmin(1), -1), (abs(inside) > 1e-3).all(1)


def distances(corners: Array, points: Array) -> Array:
    """From each point to the nearest triangle: to its plane if it lies over it, else to an edge."""
    a, b, c = (corners[None, :, corner] - points[:, None] for corner in range(3))
    normal = np.cross(b - a, c - a)
    nearest, is_over = np.inf, dot(normal, normal) > 0
    with np.errstate(all="ignore"):
        for start, end in ((a, b), (b, c), (c, a)):
            edge = end - start
            along = np.nan_to_num(np.clip(-dot(start, edge) / dot(edge, edge), 0, 1))
            nearest = np.minimum(nearest, np.linalg.norm(start + along[..., None] * edge, axis=-1))
            is_over &= dot(np.cross(start, edge), normal) >= 0
        to_plane = abs(dot(a, normal)) / np.linalg.norm(normal, axis=-1)
    return np.where(is_over, to_plane, nearest).min(1)


def winding_numbers(corners: Array, points: Array) -> Array:
    """The solid angle of the triangles around each point, in whole spheres."""
    a, b, c = (unit(corners[None, :, corner] - points[:, None]) for corner in range(3))
    angles = 2 * np.arctan2(dot(a, np.cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a))
    return np.round(angles.sum(1) / (4 * np.pi))
