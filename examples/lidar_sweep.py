"""A spinning lidar drives through a yard: python lidar_sweep.py [DEVICE] writes sweeps.npz."""

import sys

import gridray as gr
import numpy as np

corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (0, 1)], np.float32)
quads = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
box = gr.Mesh(corners, quads)
GROUND, CRATE = 1, 2

scene = gr.Scene(sys.argv[1] if len(sys.argv) > 1 else "auto")
scene.add(box, np.diag([60, 60, -1, 1]), label=GROUND)
for x in range(-20, 21, 8):
    for y in (-5, 5):
        crate = np.diag([1.5, 1, 2.5, 1])
        crate[:2, 3] = x, y
        scene.add(box, crate, label=CRATE)

# Sixteen poses along x, with the sensor 1.8 up. They could as well be a tensor on the GPU.
poses = np.tile(np.eye(4, dtype=np.float32), (16, 1, 1))
poses[:, 0, 3], poses[:, 2, 3] = np.linspace(-15, 15, 16), 1.8
lidar = gr.Lidar.spinning(elevations=np.linspace(-22.5, 22.5, 64), columns=1024)
sweeps = scene.scan(lidar, poses, far=100, fields=("range", "position", "label"))

# The lowest beam meets the ground where trigonometry says.
on_ground = sweeps.label[:, 0] == GROUND
assert np.allclose(sweeps.range[:, 0][on_ground], 1.8 / np.sin(np.radians(22.5)))
returns = sweeps.label >= 0
np.savez("sweeps.npz", points=sweeps.position[returns], labels=sweeps.label[returns])
print(f"{returns.sum()} of {returns.size} rays return, {(sweeps.label == CRATE).sum()} from crates")
