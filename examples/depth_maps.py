"""Depth maps from all around a model: python depth_maps.py [DEVICE [MODEL]] writes depth.npz."""

import sys

import gridray as gr
import numpy as np

device = sys.argv[1] if len(sys.argv) > 1 else "auto"
if len(sys.argv) > 2:
    scene = gr.Scene.load(sys.argv[2], device)
else:
    scene = gr.Scene(device)
    turns = np.linspace(0, 6 * np.pi, 60)
    scene.add_spheres(np.stack([np.cos(turns), turns / 8, np.sin(turns)], axis=-1), 0.2)

# Cameras on a ring, with y up in the scene. In OpenCV's axes, x is right, y down and z ahead.
assert scene.bounds is not None
center, size = scene.bounds.mean(axis=0), np.linalg.norm(np.ptp(scene.bounds, axis=0))
angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
ahead = -np.stack([np.cos(angles), np.full(24, 0.4), np.sin(angles)], axis=-1) / np.hypot(1, 0.4)
right = np.cross(ahead, [0, 1, 0]) * np.hypot(1, 0.4)
poses = np.tile(np.eye(4), (24, 1, 1))
poses[:, :3] = np.stack([right, np.cross(ahead, right), ahead, center - 1.5 * size * ahead], -1)

camera = gr.Camera.from_fov(40, 320, 240)
views = scene.capture(camera, cam_to_world=poses, fields=("depth", "position", "normal"), miss=0)

# A depth map and K give back each point that was hit.
rows, columns = np.nonzero(views.depth[0])
pixels = np.stack([columns, rows, np.ones_like(rows)], axis=-1)
in_camera = pixels @ np.linalg.inv(camera.K).T * views.depth[0, rows, columns, None]
in_scene = in_camera @ poses[0, :3, :3].T + poses[0, :3, 3]
assert np.allclose(in_scene, views.position[0, rows, columns], atol=1e-4 * size)

np.savez("depth.npz", depth=views.depth, normal=views.normal, K=camera.K, cam_to_world=poses)
print(f"24 views, with the model in {(views.depth > 0).mean():.0%} of their pixels")
