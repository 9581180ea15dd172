"""Loading, rendering, the command, and the examples."""

import subprocess
import sys
from pathlib import Path

import gridray as gr
import numpy as np
import pytest
from conftest import PROGRAM
from gltf import Gltf
from numpy.testing import assert_allclose, assert_array_equal
from oracles import box, pose, rotation, scene_of, torus

ROOT = Path(__file__).parents[2]

HOUSE = """mtllib house.mtl
v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nv -1 -1 1\nv 1 -1 1\nv 0 1 1\nv -1 -1 2\nv 1 -1 2\nv 0 1 2
o floor\nusemtl stone\nf 1 2 3 4
o loft\nusemtl clear glass\nf 5 6 7
o roof\nusemtl stone\nf 8 9 10
"""


def test_a_file_is_placed_and_parts_are_left_out(device: str, tmp_path: Path) -> None:
    path = tmp_path / "house.obj"
    path.write_text(HOUSE)
    (tmp_path / "house.mtl").write_text("newmtl stone\nKd 1 0 0\nnewmtl clear glass\nKd 0 0 1\n")

    def seen(**keys: object) -> list[tuple[str | None, float]]:
        scene = gr.Scene.load(path, device, **keys)
        hits = scene.all_hits([0.1, 0, 9], [0, 0, -1], 3)
        found = zip(hits.instance[: hits.count], hits.t, strict=False)
        return [(scene.instances[instance].name, t) for instance, t in found]

    assert seen() == [("roof", 7), ("loft", 8), ("floor", 9)]
    assert seen(exclude=["roof"], scale=2) == [("loft", 7), ("floor", 9)]
    assert seen(exclude=["*glass"]) == [("roof", 7), ("floor", 9)]
    with pytest.raises(ValueError, match="rofo"):
        seen(exclude=["rofo"])


def test_instances_tell_their_node_and_copy(device: str, tmp_path: Path) -> None:
    file = Gltf()
    mesh = file.mesh((np.eye(3, k=-1), np.array([[0, 1, 2]])), {"name": "paint"})
    copies = {"attributes": {"TRANSLATION": file.array([[0, 0, 0], [5, 0, 0]])}}
    file.add("nodes", children=[1])
    file.add("nodes", name="leaves", mesh=mesh, extensions={"EXT_mesh_gpu_instancing": copies})
    file.save(tmp_path / "tree.gltf")
    scene = gr.Scene.load(tmp_path / "tree.gltf", device)
    hits = scene.cast([5.2, 0.2, 1], [0, 0, -1])
    leaves = scene.instances[hits.instance]
    assert (leaves.name, leaves.node, leaves.copy, hits.face) == ("leaves", 1, 1, 0)
    assert [each.copy for each in scene.instances] == [0, 1]
    assert gr.Scene.load(tmp_path / "tree.gltf", device, exclude="paint").bounds is None


def test_warnings_of_a_file_go_through_warnings(tmp_path: Path) -> None:
    (tmp_path / "a.obj").write_text(HOUSE)
    with pytest.warns(UserWarning, match="house.mtl"):
        gr.Scene.load(tmp_path / "a.obj", "cpu")


def test_render_gives_the_bits_of_the_command(device: str, tmp_path: Path) -> None:
    cornell = ROOT / "scenes/cornell.toml"
    flags = ["--size", "40x30", "--spp", "3", "--seed", "5", "--fov", "50", "--device", "cpu"]
    subprocess.run([PROGRAM, cornell, *flags, "-o", tmp_path / "theirs.pfm"], check=True)
    image = gr.Scene.load(cornell, device).render(size=(40, 30), spp=3, seed=5, fov=50)
    image.save(tmp_path / "ours.pfm")
    theirs = np.frombuffer((tmp_path / "theirs.pfm").read_bytes()[-14400:], "<f4")
    assert_array_equal(image.pixels, theirs.reshape(30, 40, 3)[::-1])
    assert (tmp_path / "ours.pfm").read_bytes()[-14400:] == theirs.tobytes()
    assert image._repr_png_().startswith(b"\x89PNG")


def test_the_command_fails_with_a_status_and_submits_itself(tmp_path: Path) -> None:
    failed = subprocess.run([PROGRAM, "missing.obj"], capture_output=True, text=True, check=False)
    assert failed.returncode == 1 and "missing.obj" in failed.stderr
    command = [PROGRAM, "submit", ROOT / "scenes/cornell.toml", "--shards", "2", "--dry-run"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert str(PROGRAM) in shown.stdout


@pytest.mark.parametrize("axes", ["opencv", "opengl"])
def test_a_picture_lines_up_with_a_capture(
    device: str, random: np.random.Generator, axes: str
) -> None:
    scene = gr.Scene(device, worlds=2)
    scene.add(gr.Mesh(*box(6)), material=(0.9, 0.1, 0.1))
    scene.add(gr.Mesh(*torus()), moving=True)
    scene.set_poses([[pose(20.0)], [pose(0.0, rotation(random))]])
    turn = rotation(random)
    view = pose(turn @ [0, 0, -4 if axes == "opencv" else 4], turn)
    pinhole = gr.Camera([[50, 4, 20.3], [0, 41, 17.8], [0, 0, 1]], 48, 32, axes=axes)
    for camera in (pinhole, gr.Camera.orthographic(4, 48, 32, axes=axes)):
        image = scene.render(camera, cam_to_world=view, world=1, aovs=["depth", "id"], spp=1)
        hits = scene.capture(camera, cam_to_world=view, world=1, fields=("depth", "instance"))
        assert set(hits.instance.flat) == {0, 1}
        assert_array_equal(image.channels["id.object"], hits.instance)
        assert_allclose(image.channels["depth.Z"], hits.depth, rtol=1e-3)
        red, green, _ = image.pixels[hits.instance == 0].mean(0)
        assert red > 3 * green


def test_a_picture_follows_what_moves_and_may_be_transparent(device: str) -> None:
    scene = scene_of(device, box(0.1, 9.0))
    scene.add_spheres([[0, 0, 0]], 1, moving=True)
    keys = {"from_": (0, 0, 9), "at": (0, 0, 0), "fov": 30, "size": (9, 9), "transparent": True}
    assert scene.render(**keys).pixels[4, 4, 3] == 1
    scene.set_poses([pose((2, 0, 0))])
    assert scene.render(**keys).pixels[4, 4, 3] == 0


EXAMPLES = ["lidar_sweep", "depth_maps", "sun_hours", "signed_distance", "mujoco_worlds"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_and_its_own_checks_hold(device: str, name: str, tmp_path: Path) -> None:
    if name == "mujoco_worlds":
        pytest.importorskip("mujoco")
    command = [sys.executable, "-W", "error::UserWarning", ROOT / f"examples/{name}.py", device]
    subprocess.run(command, check=True, cwd=tmp_path)
    (saved,) = tmp_path.iterdir()
    with np.load(saved) as arrays:
        assert all(np.isfinite(array).any() for array in arrays.values())
