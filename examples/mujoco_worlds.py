"""Depth images for many MuJoCo worlds: python mujoco_worlds.py [DEVICE] writes worlds.npz.

MuJoCo moves the bodies, and gridray takes their poses at each step. With MJX or MuJoCo Warp, the
same two arrays are already on the GPU.
"""

import sys

import gridray as gr
import mujoco
import numpy as np

WORLDS = 32
MODEL = """
<mujoco>
  <asset><mesh name="wedge" vertex="0 0 0  .5 0 0  0 .4 0  0 0 .3  .5 .4 0"/></asset>
  <worldbody>
    <geom type="box" size="3 3 .1" pos="0 0 -.1"/>
    <body pos="0 0 .6"><freejoint/><geom type="box" size=".25 .15 .1"/></body>
    <body pos=".5 0 .9"><freejoint/><geom type="mesh" mesh="wedge"/></body>
    <body pos="-.5 0 1.2">
      <freejoint/>
      <geom type="sphere" size=".15"/>
      <geom type="box" size=".05 .05 .2" pos="0 0 .3" euler="20 0 0"/>
    </body>
  </worldbody>
</mujoco>
"""
CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]

model = mujoco.MjModel.from_xml_string(MODEL)
scene = gr.Scene(sys.argv[1] if len(sys.argv) > 1 else "auto", worlds=WORLDS)
for number in range(model.ngeom):
    geom = model.geom(number)
    # Each geom is an instance that moves with its body, so its own place goes into its vertices.
    turn = np.empty(9)
    mujoco.mju_quat2Mat(turn, geom.quat)
    if geom.type[0] == mujoco.mjtGeom.mjGEOM_SPHERE:
        scene.add_spheres([geom.pos], geom.size[0], moving=True)
        continue
    vertices, faces = CORNERS * geom.size, np.array(QUADS)
    if geom.type[0] == mujoco.mjtGeom.mjGEOM_MESH:
        mesh = model.mesh(geom.dataid[0])
        vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        faces = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
    scene.add(gr.Mesh(vertices @ turn.reshape(3, 3).T + geom.pos, faces), moving=True)

random, worlds = np.random.default_rng(0), [mujoco.MjData(model) for _ in range(WORLDS)]
for data in worlds:
    data.qvel[:] = random.normal(size=model.nv)

# Like MuJoCo's own cameras, it looks along its -z. Here that is straight down.
camera, view = gr.Camera.from_fov(50, 64, 48, axes="opengl"), np.eye(4)
view[2, 3] = 2.5
images = None
for _ in range(10):
    for data in worlds:
        mujoco.mj_step(model, data, nstep=20)
        mujoco.mj_forward(model, data)
    scene.set_poses(
        position=np.stack([data.xpos[model.geom_bodyid] for data in worlds]),
        quat_wxyz=np.stack([data.xquat[model.geom_bodyid] for data in worlds]),
    )
    images = scene.capture(camera, cam_to_world=view, fields=("depth", "instance"), out=images)
assert images is not None

# MuJoCo's own rays see the same, one at a time.
origins, directions = camera.rays(cam_to_world=view)
geom_hit, agreeing = np.zeros(1, np.int32), 0
for world, row, column in np.ndindex(WORLDS, 24, 32):
    pixel = (2 * row, 2 * column)
    t = mujoco.mj_ray(
        model, worlds[world], origins[pixel], directions[pixel], None, 1, -1, geom_hit
    )
    is_same = geom_hit[0] == images.instance[world][pixel]
    agreeing += is_same and abs(t - images.depth[world][pixel]) < 1e-4
assert agreeing >= WORLDS * 24 * 32 - 2 and len(np.unique(images.instance)) == model.ngeom

np.savez("worlds.npz", depth=images.depth, geom=images.instance)
print(f"{WORLDS} worlds; mj_ray agrees on {agreeing} of {WORLDS * 24 * 32} pixels")
