"""Training data for a signed distance field: python signed_distance.py [DEVICE] writes sdf.npz.

It samples a ring on a lattice and near its surface. Any closed mesh will do in its place.
"""

import sys

import gridray as gr
import numpy as np

i, j = np.meshgrid(np.arange(128), np.arange(64), indexing="ij")
around, across = 2 * np.pi * i / 128, 2 * np.pi * j / 64
reach = 1 + 0.4 * np.cos(across)
vertices = np.stack([reach * np.cos(around), reach * np.sin(around), 0.4 * np.sin(across)], -1)
quads = [(i + di) % 128 * 64 + (j + dj) % 64 for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1))]
mesh = gr.Mesh(vertices.reshape(-1, 3), np.stack(quads, -1).reshape(-1, 4))
scene = gr.Scene(sys.argv[1] if len(sys.argv) > 1 else "auto")
scene.add(mesh)

side = np.linspace(-1.5, 1.5, 48)
lattice = np.stack(np.meshgrid(side, side, side, indexing="ij"), axis=-1)
on_lattice = scene.signed_distance(lattice)

# Points on the surface, spread by area, and then moved off it a little.
random, corners = np.random.default_rng(0), mesh.vertices[mesh.triangles]
edges = corners[:, 1:] - corners[:, :1]
areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=-1)
chosen = corners[random.choice(len(areas), 100_000, p=areas / areas.sum())]
on_surface = (random.dirichlet([1, 1, 1], len(chosen))[..., None] * chosen).sum(axis=1)
points = on_surface + random.normal(scale=0.02, size=on_surface.shape)
near_surface = scene.signed_distance(points)

# The exact ring differs only by the flatness of the faces.
for where, found in ((lattice, on_lattice), (points, near_surface)):
    x, y, z = np.moveaxis(where, -1, 0)
    assert np.allclose(found, np.hypot(np.hypot(x, y) - 1, z) - 0.4, atol=1e-3)

np.savez("sdf.npz", lattice=on_lattice, points=points, distances=near_surface)
print(f"{(on_lattice < 0).mean():.1%} of the lattice is inside")
