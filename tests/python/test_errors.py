"""Bad input is refused by name, and leaves the scene as it was."""

from collections.abc import Callable
from typing import Any

import gridray as gr
import numpy as np
import pytest
from oracles import box, pose

V, F = box()
ORIGINS, UP = np.zeros((2, 4, 3)), np.array([0, 0, 1.0])
CAMERA = gr.Camera.from_fov(40, 8, 8)
READ_ONLY = np.zeros((2, 4), np.float32)
READ_ONLY.flags.writeable = False
LOOP: list[Any] = []
LOOP.append(LOOP)

CASES: list[tuple[str, Callable[[gr.Scene], Any]]] = [
    ("device", lambda _: gr.Scene("tpu")),
    ("worlds", lambda _: gr.Scene("cpu", worlds=0)),
    ("worlds", lambda _: gr.Scene("cpu", worlds=1.5)),
    ("faces", lambda _: gr.Mesh(V)),
    ("vertices", lambda _: gr.Mesh(V[:, :2], F)),
    ("vertices", lambda _: gr.Mesh(V[None], F)),
    ("vertices", lambda _: gr.Mesh(V.astype(np.float16), F)),
    ("vertices", lambda _: gr.Mesh("cube", F)),
    ("row 3 of vertices", lambda _: gr.Mesh(np.where(np.arange(8)[:, None] > 2, np.nan, V), F)),
    ("faces", lambda _: gr.Mesh(V, F[:, :2])),
    ("faces", lambda _: gr.Mesh(V, F.astype(float))),
    ("faces", lambda _: gr.Mesh(V, [[0, 1, 2], [0, 1, 2, 3]])),
    ("faces", lambda _: gr.Mesh(V, [[0, 1, 2.5]])),
    ("row 1 of faces", lambda _: gr.Mesh(V, [[0, 1, 2], [0, 1, 8]])),
    ("row 0 of faces", lambda _: gr.Mesh(V, [[0, 1, -1]])),
    ("row 0 of faces", lambda _: gr.Mesh(V, [[0, 1, 1 << 32]])),
    ("mesh", lambda scene: scene.add(V)),
    ("pose", lambda scene: scene.add(gr.Mesh(V, F), np.eye(3))),
    ("pose", lambda scene: scene.add(gr.Mesh(V, F), pose(1.0).T)),
    ("pose", lambda scene: scene.add(gr.Mesh(V, F), pose(np.nan))),
    ("pose", lambda scene: scene.add(gr.Mesh(V, F), pose(0.0, np.zeros((3, 3))))),
    ("worlds", lambda scene: scene.add(gr.Mesh(V, F), worlds=[2])),
    ("label", lambda scene: scene.add(gr.Mesh(V, F), label=1 << 31)),
    ("color", lambda scene: scene.add(gr.Mesh(V, F), material=(2, 0, 0))),
    ("shine", lambda scene: scene.add(gr.Mesh(V, F), material={"shine": 1})),
    ("color", lambda scene: scene.add(gr.Mesh(V, F), material=LOOP)),
    ("radii", lambda scene: scene.add_spheres(V, -1)),
    ("radii", lambda scene: scene.add_spheres(V, np.nan)),
    ("radii", lambda scene: scene.add_spheres(V, [1, 2])),
    ("colors", lambda scene: scene.add_spheres(V, 1, colors=V * 255)),
    ("colors", lambda scene: scene.add_spheres(V, 1, colors=np.ones((8, 4)))),
    ("poses", lambda scene: scene.set_poses(np.eye(4))),
    ("poses", lambda scene: scene.set_poses(np.zeros((3, 1, 4, 4)))),
    ("poses", lambda scene: scene.set_poses(np.zeros((2, 2, 4, 4)))),
    ("quat_wxyz", lambda scene: scene.set_poses(position=[[0, 0, 0]])),
    ("quat_xyzw", lambda scene: scene.set_poses(position=[[0, 0, 0]], quat_xyzw=[[0, 0, 1]])),
    ("deformable", lambda scene: scene.set_vertices(scene.instances[0].mesh, V)),
    ("mesh", lambda scene: scene.set_vertices(gr.Mesh(V, F, deformable=True), V)),
    ("instance", lambda scene: scene.set_centers(0, V)),
    ("origins", lambda scene: scene.cast(None, UP)),
    ("origins", lambda scene: scene.cast(np.zeros((2, 2)), UP)),
    ("origins", lambda scene: scene.cast(np.zeros((2, 3), int), UP)),
    ("origins", lambda scene: scene.cast(np.zeros((5, 3)), UP)),
    ("origins", lambda scene: scene.cast(np.broadcast_to(UP, (2, 1 << 40, 3)), UP)),
    ("directions", lambda scene: scene.cast(ORIGINS, np.zeros((5, 3)))),
    ("directions", lambda scene: scene.cast(ORIGINS, UP.astype(complex))),
    ("near", lambda scene: scene.cast(ORIGINS, UP, near=[1, 2, 3])),
    ("far", lambda scene: scene.cast(ORIGINS, UP, far="far")),
    ("world", lambda scene: scene.cast(ORIGINS, UP, world=2)),
    ("world", lambda scene: scene.cast(ORIGINS, UP, world=[0, 1, -1, 0])),
    ("world", lambda scene: scene.cast(ORIGINS, UP, world=0.5)),
    ("skip", lambda scene: scene.cast(ORIGINS, UP, skip=1)),
    ("fields", lambda scene: scene.cast(ORIGINS, UP, fields=["colour"])),
    ("fields", lambda scene: scene.cast(ORIGINS, UP, fields=5)),
    ("depth", lambda scene: scene.cast(ORIGINS, UP, fields=["depth"])),
    ("miss", lambda scene: scene.cast(ORIGINS, UP, miss=None)),
    ("stream", lambda scene: scene.cast(ORIGINS, UP, stream="side")),
    ("out", lambda scene: scene.cast(ORIGINS, UP, out=np.zeros((2, 4), np.float32))),
    ("out", lambda scene: scene.cast(ORIGINS, UP, out=gr.Hits(t=np.zeros(8, np.float32)))),
    ("out", lambda scene: scene.cast(ORIGINS, UP, out=gr.Hits(t=np.zeros((4, 2), np.float32).T))),
    ("out", lambda scene: scene.cast(ORIGINS, UP, out=gr.Hits(t=READ_ONLY))),
    ("out", lambda scene: scene.cast(ORIGINS, UP, out=gr.Hits(), fields="t")),
    ("max_hits", lambda scene: scene.all_hits(ORIGINS, UP, 0)),
    ("points", lambda scene: scene.contains(np.zeros((2, 4)))),
    ("max_distance", lambda scene: scene.closest_point(ORIGINS, max_distance=[1, 2, 3])),
    ("directions", lambda scene: scene.exposure(ORIGINS, UP, ORIGINS)),
    ("weights", lambda scene: scene.exposure(ORIGINS, UP, V, weights=[1, 2])),
    ("K", lambda _: gr.Camera(np.eye(4), 8, 8)),
    ("K", lambda _: gr.Camera(CAMERA.K.T, 8, 8)),
    ("K", lambda _: gr.Camera(-CAMERA.K, 8, 8)),
    ("width", lambda _: gr.Camera(CAMERA.K, 0, 8)),
    ("width", lambda _: gr.Camera(CAMERA.K, 60_000, 60_000)),
    ("axes", lambda _: gr.Camera(CAMERA.K, 8, 8, axes="ros")),
    ("distortion", lambda _: gr.Camera(CAMERA.K, 8, 8, distortion=[1, 2, 3])),
    ("fov_y", lambda _: gr.Camera.from_fov(180, 8, 8)),
    ("extent", lambda _: gr.Camera.orthographic(0, 8, 8)),
    ("directions", lambda _: gr.Lidar(np.zeros((0, 3)))),
    ("elevations", lambda _: gr.Lidar.spinning([np.nan], 8)),
    ("camera", lambda scene: scene.capture(gr.Lidar(V))),
    ("cam_to_world", lambda scene: scene.capture(CAMERA, cam_to_world=np.eye(3))),
    ("world_to_cam", lambda scene: scene.capture(CAMERA, cam_to_world=pose(), world_to_cam=pose())),
    ("attach", lambda scene: scene.capture(CAMERA, attach=1)),
    ("depth", lambda scene: scene.scan(gr.Lidar(V), fields="depth")),
    ("spp", lambda scene: scene.render(spp=0)),
    ("samples", lambda scene: scene.render(samples=4)),
    ("size", lambda scene: scene.render(CAMERA, size=(4, 4))),
    ("camera", lambda scene: scene.render(gr.Camera.equirectangular(8, 4))),
    ("aovs", lambda scene: scene.render(aovs=["heat"])),
    ("path", lambda _: gr.Scene.load(5)),
    ("stlye", lambda _: gr.Scene.load("a.pdb", stlye="sticks")),
]


@pytest.mark.parametrize(("name", "call"), CASES, ids=[name for name, _ in CASES])
def test_bad_input_is_named_and_harms_nothing(
    device: str, name: str, call: Callable[[gr.Scene], Any]
) -> None:
    scene = gr.Scene(device, worlds=2)
    scene.add(gr.Mesh(V, F), moving=True)
    with pytest.raises((TypeError, ValueError), match=name):
        call(scene)
    assert len(scene.instances) == 1
    assert (scene.cast(ORIGINS, UP).t == 1).all()


def test_a_missing_gpu_and_a_missing_file_say_so() -> None:
    with pytest.raises(RuntimeError, match="gpu:99|driver"):
        gr.Scene("cuda:99")
    with pytest.raises(FileNotFoundError, match="missing.obj"):
        gr.Scene.load("missing.obj", "cpu")
    with pytest.raises(AttributeError, match="ask for 'normal' in `fields`"):
        _ = gr.Scene("cpu").cast(UP, UP).normal
