"""`gridray dataset`, whose files are read by OpenCV and checked against the meshes that went in."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

import cv2
import gridray as gr
import numpy as np
import pytest
from conftest import PROGRAM
from gltf import Gltf
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Array, Shape, box, distances, moved, rotation, torus, unit

SMALL = ["--size", "16x16", "--spp", "2", "--views", "3"]


def write_obj(path: Path, shape: Shape) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"v {x} {y} {z}" for x, y, z in shape[0]] + [
        f"f {a} {b} {c}" for a, b, c in shape[1] + 1
    ]
    path.write_text("\n".join(lines) + "\n")


@pytest.fixture
def objects(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Shape:
    """Makes a working folder with `objects/ring.obj`, and gives that mesh."""
    monkeypatch.chdir(tmp_path)
    vertices, faces = torus(12, 6, 0.1)
    shape = (vertices * [30, 20, 40] @ rotation(np.random.default_rng(1)) + [500, -70, 9], faces)
    write_obj(Path("objects/ring.obj"), shape)
    return shape


def run(*words: Any, status: int = 0, device: str = "cpu") -> str:
    command = [PROGRAM, "dataset", *map(str, words), "--device", device.replace("cuda", "gpu")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def read(path: Any) -> Array:
    if not cv2.haveImageWriter(str(path)):
        pytest.skip("this OpenCV was built without OpenEXR")
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert image is not None, path
    return image


def transforms(folder: Any) -> Any:
    return json.loads(Path(folder, "transforms.json").read_text())


def report(path: str = "out/report.jsonl") -> dict[str, Any]:
    lines = map(json.loads, Path(path).read_text().splitlines())
    return {Path(line["file"]).name: line for line in lines}


def pictures(folder: str) -> dict[Path, bytes]:
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        path.relative_to(folder): path.read_bytes() for path in files if path.suffix != ".jsonl"
    }


def unprojected(depth: Array, keys: Any, frame: Any) -> Array:
    """Each pixel's point in the world. OpenCV has the first pixel's centre at 0, and y down."""
    keys = {**keys, **frame}
    matrix = [[keys["fl_x"], 0, keys["cx"] - 0.5], [0, keys["fl_y"], keys["cy"] - 0.5], [0, 0, 1]]
    pixels = np.dstack(np.mgrid[: keys["h"], : keys["w"]][::-1]).reshape(-1, 1, 2).astype(float)
    plane = cv2.undistortPoints(pixels, np.array(matrix, float), None).reshape(*depth.shape, 2)
    points = np.dstack([plane, np.ones_like(depth)]) * depth[..., None] * [1, -1, -1]
    return moved(points, np.array(frame["transform_matrix"]))


def normalized(shape: Shape, keys: Any) -> Array:
    """The corners of a Y-up mesh's triangles, where `transforms.json` says that they are."""
    vertices = shape[0][:, [0, 2, 1]] * [1, -1, 1] * keys["scale"] + keys["offset"]
    return vertices[shape[1]]


def assert_depths_lie_on(shape: Shape, folder: str) -> None:
    keys = transforms(folder)
    for frame in keys["frames"]:
        depth = read(Path(folder, frame["file_path"].replace(".png", "_depth.exr")))
        points = unprojected(depth, keys, frame)[depth > 0]
        assert len(points) > 50 and distances(normalized(shape, keys), points).max() < 1e-4


def test_layers_agree_with_the_mesh_and_with_each_other(device: str, objects: Shape) -> None:
    run(
        "objects",
        "--views",
        5,
        "--size",
        "96x64",
        "--spp",
        32,
        "--layers",
        "-o",
        "out",
        device=device,
    )
    assert_depths_lie_on(objects, "out/ring")
    keys = transforms("out/ring")
    corners = normalized(objects, keys).reshape(-1, 3)
    assert_allclose(keys["aabb"], [corners.min(0), corners.max(0)], atol=1e-6)
    assert_allclose(
        [*(corners.min(0) + corners.max(0)), np.ptp(corners, axis=0).max()], [0, 0, 0, 1], atol=1e-6
    )
    for view, frame in enumerate(keys["frames"]):
        color, mask, ids, albedo, depth, normal = (
            read(f"out/ring/{view:03}{ending}")
            for ending in (
                ".png",
                "_mask.png",
                "_id.png",
                "_albedo.png",
                "_depth.exr",
                "_normal.exr",
            )
        )
        for layer in (ids, depth, normal.any(-1), albedo.any(-1)):
            assert_array_equal(layer > 0, mask == 255)
        alpha, square = color[..., 3], np.ones((3, 3), np.uint8)
        assert (alpha[cv2.erode(mask, square) > 0] > 200).all()
        assert (alpha[cv2.dilate(mask, square) == 0] < 55).all()
        assert abs(alpha.mean() / mask.mean() - 1) < 0.03

        # Where three neighbours lie on one face, the slope of the depths is that face's normal.
        points = unprojected(depth, keys, frame)
        own, down, right = np.s_[:-1, :-1], np.s_[1:, :-1], np.s_[:-1, 1:]
        is_flat = (
            (mask[own] > 0)
            & (normal[own] == normal[down]).all(-1)
            & (normal[own] == normal[right]).all(-1)
        )
        slopes = np.cross(points[down] - points[own], points[right] - points[own])[is_flat]
        assert len(slopes) > 50
        assert_allclose(unit(slopes), normal[own][is_flat][:, ::-1], atol=2e-3)


def test_views_are_upright_and_spread_evenly(objects: Shape) -> None:
    run("objects", *SMALL[:4], "--views", 150, "--distance", 3, "--fov", 30, "-o", "out")
    keys = transforms("out/ring")
    poses = np.array([frame["transform_matrix"] for frame in keys["frames"]])
    assert_allclose(poses[:, :3, 3], 3 * poses[:, :3, 2], atol=1e-9)
    assert_allclose(np.linalg.det(poses), 1)
    assert (abs(poses[:, 2, 0]) < 1e-9).all() and (poses[:, 2, 1] > 0).all()
    assert_allclose(
        [keys["camera_angle_x"], keys["fl_x"]], [np.radians(30), 8 / np.tan(np.radians(15))]
    )
    anywhere = unit(np.random.default_rng(0).normal(size=(5000, 3)))
    assert np.degrees(np.arccos((anywhere @ poses[:, :3, 2].T).max(1))).max() < 16

    run("objects", *SMALL, "--elevation-range", "10,30", "-o", "band")
    heights = [frame["transform_matrix"][2][2] for frame in transforms("band/ring")["frames"]]
    assert all(10 <= angle <= 30 for angle in np.degrees(np.arcsin(heights)))


def test_given_cameras_are_kept(device: str, objects: Shape) -> None:
    turns = [rotation(np.random.default_rng(seed)) for seed in range(3)]
    poses = np.array([np.vstack([np.c_[turn, 2 * turn[:, 2]], [0, 0, 0, 1]]) for turn in turns])
    frames = [
        {"transform_matrix": pose.tolist(), "fl_x": 70 + 9 * n} for n, pose in enumerate(poses)
    ]
    given = {"w": 60, "h": 44, "fl_y": 61, "cx": 25.3, "cy": 24, "frames": frames}
    Path("cameras.json").write_text(json.dumps(given))
    np.save("cameras.npy", poses)
    for name, size in (("json", []), ("npy", ["--size", "48x48"])):
        flags = ["--cameras", f"cameras.{name}", *size, "--spp", 1, "--layers", "depth"]
        run("objects", *flags, "-o", name, device=device)
        assert_depths_lie_on(objects, f"{name}/ring")
        kept = [frame["transform_matrix"] for frame in transforms(f"{name}/ring")["frames"]]
        assert_allclose(kept, poses, atol=1e-12)
    assert [frame["fl_x"] for frame in transforms("json/ring")["frames"]] == [70, 79, 88]
    Path("cameras.json").write_text(json.dumps({**given, "cx": "25.3"}))
    assert "`cx` must be a number" in run(
        "objects", "--cameras", "cameras.json", "-o", "x", status=1
    )


def test_other_forms_of_depths_normals_and_the_mesh(objects: Shape) -> None:
    trimesh = pytest.importorskip("trimesh")
    common = ["objects", "--size", "32x32", "--spp", 1, "--views", 1, "--normalize", "sphere"]
    run(*common, "--layers", "depth,normal", "-o", "usual")
    run(*common, "--depth-png", 1000, "--normals", "camera", "--save-mesh", "-o", "other")
    depth = read("other/ring/000_depth.png")
    assert depth.dtype == np.uint16
    assert_allclose(depth, read("usual/ring/000_depth.exr") * 1000, atol=0.501)
    keys = transforms("other/ring")
    turn = np.array(keys["frames"][0]["transform_matrix"])[:3, :3]
    own, world = (read(f"{name}/ring/000_normal.exr")[..., ::-1] for name in ("other", "usual"))
    assert_allclose(own @ turn.T, world, atol=2e-3)
    saved = trimesh.load("other/ring/mesh.ply", process=False).triangles
    assert_allclose(saved, normalized(objects, keys), atol=1e-6)
    assert_allclose(np.linalg.norm(saved, axis=-1).max(), 0.5, atol=1e-6)


def test_the_middle_of_an_environment_map_lies_towards_x(objects: Shape) -> None:
    write_obj(Path("objects/ring.obj"), box())
    sky = np.zeros((16, 32, 3), np.float32)
    # OpenCV's order is blue, green, red. Seen from inside, +Y is a quarter turn left of +X.
    sky[6:10, 14:18, 2] = sky[6:10, 6:10, 1] = sky[:3, :, 0] = 5
    cv2.imwrite("sky.hdr", sky)
    np.save(
        "axes.npy",
        [np.c_[np.roll(np.eye(3), axis + 1, 0), 2 * np.eye(3)[axis]] for axis in range(3)],
    )
    run(
        "objects", "--cameras", "axes.npy", "--size", "8x8", "--environment", "sky.hdr", "-o", "out"
    )
    assert [read(f"out/ring/00{axis}.png")[4, 4, 2::-1].argmax() for axis in range(3)] == [0, 1, 2]


def test_bad_files_are_reported_and_the_rest_is_rendered(device: str, objects: Shape) -> None:
    for name in ("two words/стул 椅子.obj", "twin.obj", "$(x)'\".obj"):
        write_obj(Path("objects", name), box())
    file = Gltf()
    file.add("nodes", mesh=file.mesh(box()))
    text = file.save(Path("objects/twin.gltf")).read_text()
    bad = {
        "cut.gltf": text[:200],
        "empty.glb": "",
        "page.ply": "<html>",
        "dot.obj": "v 0 0 0\nf 1 1 1",
    }
    for name, contents in {**bad, "huge.stl": "", "notes.md": "hello"}.items():
        Path("objects", name).write_text(contents)
    os.truncate("objects/huge.stl", 3_000_000_000)
    assert "5 done, 0 skipped, 5 failed" in run(
        "objects", *SMALL, "-o", "out", status=1, device=device
    )
    lines = report()
    assert {name for name, line in lines.items() if line["status"] == "failed"} == {
        *bad,
        "huge.stl",
    }
    assert (
        all(lines[name]["error"] for name in bad) and "max-file-size" in lines["huge.stl"]["error"]
    )
    assert lines["twin.obj"]["triangles"] == 12
    done = {str(path.parent.relative_to("out")) for path in Path("out").rglob("transforms.json")}
    assert done == {"ring", "two words/стул 椅子", "twin.obj", "twin.gltf", "$(x)'\""}


def test_running_again_does_only_what_is_due(objects: Shape) -> None:
    write_obj(Path("objects/box.obj"), box())
    run("objects", *SMALL, "-o", "out")
    first = pictures("out")
    assert "0 done, 2 skipped" in run("objects", *SMALL, "-o", "out")
    assert "other settings" in run("objects", *SMALL, "--seed", 1, "-o", "out", status=2)
    assert pictures("out") == first
    write_obj(Path("objects/box.obj"), box([1, 2, 3]))
    run("objects", *SMALL, "-o", "out")
    assert {name: line["status"] for name, line in report().items()} == {
        "box.obj": "done",
        "ring.obj": "skipped",
    }

    Path("mine/ring").mkdir(parents=True)
    Path("mine/ring/000.png").write_text("a photograph")
    assert "no part of a dataset" in run("objects", *SMALL, "-o", "mine", status=2)
    assert pictures("mine") == {Path("ring/000.png"): b"a photograph"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_ends_as_an_undisturbed_one(objects: Shape, stop: int) -> None:
    for number in range(12):
        write_obj(Path(f"objects/{number}.obj"), box([1, 2, 1 + number]))
    flags = ["objects", "--size", "48x48", "--spp", "8", "--views", "6", "--layers"]
    run(*flags, "-o", "calm")
    with subprocess.Popen([PROGRAM, "dataset", *flags, "--device", "cpu", "-o", "out"]) as process:
        while process.poll() is None and not any(Path("out").glob("*/transforms.json")):
            time.sleep(0.002)
        process.send_signal(stop)
    assert process.returncode != 0
    assert " 0 skipped" not in run(*flags, "-o", "out")
    assert pictures("out") == pictures("calm")


def test_shards_lists_python_and_devices_give_the_same_files(device: str, objects: Shape) -> None:
    for number in range(4):
        write_obj(Path(f"objects/more/{number}.obj"), box([1, 2, 1 + number]))
    run("objects", *SMALL, "--layers", "depth", "-o", "whole")
    names = sorted(
        (str(path.relative_to("objects")) for path in Path("objects").rglob("*.obj")), reverse=True
    )
    Path("objects/list.txt").write_text("\r\n".join(names), encoding="utf-8-sig")
    for shard in range(2):
        flags = ["--layers", "depth", "--shard", f"{shard}/2"]
        run("objects/list.txt", *SMALL, *flags, "-o", "out", device=device)
    assert [len(report(f"out/report.{shard}.jsonl")) for shard in range(2)] == [3, 2]
    summary = gr.dataset(
        "objects", "python", size=(16, 16), spp=2, views=3, layers="depth", device=device
    )
    assert summary == (5, 0, 0)
    assert pictures("out") == pictures("whole") == pictures("python")
    turns = [transforms(f"out/more/{number}")["frames"] for number in range(2)]
    assert turns[0] != turns[1]


def test_the_script_for_slurm_renders_a_shard(objects: Shape) -> None:
    write_obj(Path("objects/box.obj"), box())
    flags = [*SMALL, "--device", "cpu", "-o", "it's out"]
    command = [PROGRAM, "submit", "--shards", "2", "--dataset", "objects", *flags, "--dry-run"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "--array=0-1" in shown and not Path("it's out").exists()
    # Only the task's own script is run, and not the call of sbatch that follows it.
    script = shown[shown.index("#!") : shown.index("\nsbatch ")]
    environment = {**os.environ, "SLURM_ARRAY_TASK_ID": "1"}
    subprocess.run(["sh"], input=script, text=True, env=environment, check=True)
    assert list(report("it's out/report.1.jsonl")) == ["ring.obj"]
