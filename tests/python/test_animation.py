"""Animated glTF files, against closed forms."""

import subprocess
from pathlib import Path
from typing import Any

import gridray as gr
import numpy as np
import pytest
from conftest import PROGRAM
from gltf import Gltf
from numpy.testing import assert_allclose

TRIANGLE = (np.array([[1.0, 0, 0], [2, 0, 0], [1, 1, 0]]), np.array([[0, 1, 2]]))
QUARTER_TURN = [[0, 0, 0, 1], [0, 0, np.sqrt(0.5), np.sqrt(0.5)]]


def animate(file: Gltf, node: int, path: str, values: Any, curve: str = "LINEAR") -> None:
    """From the time 1 to the time 3."""
    sampler = {"input": file.array([1, 3]), "output": file.array(values), "interpolation": curve}
    channel = {"sampler": 0, "target": {"node": node, "path": path}}
    file.add("animations", name=path, samplers=[sampler], channels=[channel])


def corners(path: Path, time: float, **keys: Any) -> Any:
    """Where the triangle's corners are, worked out from three points of it and their weights."""
    scene = gr.Scene.load(path, "cpu", animation_time=time, **keys)
    points = np.random.default_rng(0).uniform(*scene.bounds, (400, 3))
    hits = scene.closest_point(points, fields=("position", "barycentric"))
    return np.linalg.lstsq(hits.barycentric, hits.position, rcond=None)[0]


def about_z(points: Any, degrees: float) -> Any:
    sin, cos = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    return points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


@pytest.mark.parametrize(("time", "degrees"), [(0, 0), (1.5, 22.5), (2, 45), (3, 90)])
def test_a_skin_blends_its_joints(tmp_path: Path, time: float, degrees: float) -> None:
    file, elbow, weights = Gltf(), np.array([1, 0, 0]), np.array([[0], [1], [0.25]])
    joints = file.array([[0, 1, 0, 0]] * 3, "uint16")
    shares = file.array(np.hstack([1 - weights, weights, 0 * weights, 0 * weights]))
    # A skinned mesh ignores its own node's place.
    mesh = file.mesh(TRIANGLE, JOINTS_0=joints, WEIGHTS_0=shares)
    file.add("nodes", mesh=mesh, skin=0, translation=[9, 9, 9])
    file.add("nodes", children=[2], translation=[0, 0, 5])
    file.add("nodes", translation=elbow.tolist())
    unbind = np.stack([np.eye(4)] * 2)
    unbind[1, 3, :3] = -elbow
    file.add("skins", joints=[1, 2], inverseBindMatrices=file.array(unbind))
    animate(file, 2, "rotation", QUARTER_TURN)
    bent = about_z(TRIANGLE[0] - elbow, degrees) + elbow
    expected = (1 - weights) * TRIANGLE[0] + weights * bent + [0, 0, 5]
    assert_allclose(corners(file.save(tmp_path / "arm.gltf"), time), expected, atol=1e-5)


def test_each_curve_and_morph_target_has_its_closed_form(tmp_path: Path) -> None:
    file, lift = Gltf(), np.array([[0, 0, 1], [0, 0, 2], [0, 0, 0]])
    file.add("nodes", mesh=file.mesh(TRIANGLE))
    file.document["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": file.array(lift)}]
    animate(file, 0, "weights", [0, 1])
    animate(file, 0, "scale", [[2, 2, 2], [5, 5, 5]], "STEP")
    # Each key has a slope before it, a value and a slope after it.
    keys = np.outer([0, 0, 3, 0, 8, 0], [0, 0, 1])
    animate(file, 0, "translation", keys, "CUBICSPLINE")
    path = file.save(tmp_path / "curves.gltf")
    assert_allclose(corners(path, 1.5), TRIANGLE[0] + lift / 4, atol=1e-5)
    assert_allclose(corners(path, 2.9, animation="scale"), TRIANGLE[0] * 2, atol=1e-5)
    halfway = 8 / 2 + 2 * 3 / 8
    assert_allclose(
        corners(path, 2, animation="translation"), TRIANGLE[0] + [0, 0, halfway], atol=1e-5
    )
    with pytest.raises(ValueError, match="no animation"):
        corners(path, 1, animation="walk")


def test_a_movie_has_a_frame_for_each_time(tmp_path: Path) -> None:
    file = Gltf()
    file.add("nodes", mesh=file.mesh(TRIANGLE))
    animate(file, 0, "rotation", QUARTER_TURN)
    view = ["--size", "24x24", "--spp", "1", "--from", "0,0,7", "--at", "0,0,0", "--device", "cpu"]
    command = [PROGRAM, file.save(tmp_path / "turn.gltf"), *view]
    subprocess.run(
        [*command, "--frames", "all", "--fps", "2", "-o", tmp_path / "f##.pfm"], check=True
    )
    subprocess.run([*command, "--animation-time", "2", "-o", tmp_path / "still.pfm"], check=True)
    frames = [path.read_bytes()[-24 * 24 * 12 :] for path in sorted(tmp_path.glob("f*.pfm"))]
    assert (len(frames), len(set(frames))) == (7, 5)
    assert (tmp_path / "still.pfm").read_bytes().endswith(frames[4])
