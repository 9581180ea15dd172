"""A year's hours of sun on a building's walls: python sun_hours.py [DEVICE] writes sun_hours.npz.

x points east, y north and z up. The sky is always clear.
"""

import sys

import gridray as gr
import numpy as np

LATITUDE = np.radians(48)
STEPS_PER_HOUR, DAYS_PER_STEP = 4, 5

corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (0, 1)], np.float32)
quads = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
box = gr.Mesh(corners, quads)
scene = gr.Scene(sys.argv[1] if len(sys.argv) > 1 else "auto")
scene.add(box, np.diag([10, 10, 30, 1]))
# A lower neighbour stands to the south.
scene.add(box, [[15, 0, 0, 5], [0, 5, 0, -25], [0, 0, 18, 0], [0, 0, 0, 1]])

days, hours = np.meshgrid(
    np.arange(0, 365, DAYS_PER_STEP), np.arange(0.5, 24 * STEPS_PER_HOUR) / STEPS_PER_HOUR
)
declination = np.radians(-23.44) * np.cos(2 * np.pi * (days + 10) / 365)
hour_angle = np.radians(15) * (hours - 12)
to_equator, to_pole = np.cos(declination) * np.cos(hour_angle), np.sin(declination)
east = -np.cos(declination) * np.sin(hour_angle)
north = to_pole * np.cos(LATITUDE) - to_equator * np.sin(LATITUDE)
up = to_pole * np.sin(LATITUDE) + to_equator * np.cos(LATITUDE)
suns = np.stack([east, north, up], axis=-1)[up > 0]

# The points lie right on the walls, which do not shade them.
normals = np.array([[0, -1, 0], [1, 0, 0], [0, 1, 0], [-1, 0, 0]], float)[:, None, None]
along, height = np.meshgrid(np.arange(-9.5, 10), np.arange(0.5, 30))
sideways = np.cross([0, 0, 1], normals)
points = 10 * normals + along[..., None] * sideways + height[..., None] * [0, 0, 1]
step = DAYS_PER_STEP / STEPS_PER_HOUR
sun_hours = scene.exposure(points, normals, suns, weights=step, cosine=False)

# Above the neighbour's roof, the south wall has the sun whenever that is to the south.
assert np.allclose(sun_hours[0, 20:], step * (suns[:, 1] < 0).sum())
np.savez("sun_hours.npz", points=points, hours=sun_hours)
for side, own in zip(["south", "east", "north", "west"], sun_hours, strict=True):
    print(f"{side}: {own.min():.0f} to {own.max():.0f} hours a year")
