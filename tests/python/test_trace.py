"""`gridray trace` for points and for all hits, with NumPy on both sides."""

import subprocess
from pathlib import Path

import numpy as np
from conftest import PROGRAM
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Array

SCENE = "[[box]]\nmin = [-1, -1, -1]\nmax = [1, 1, 1]\n[[sphere]]\nradius = 2\ncenter = [9, 0, 0]"


def trace(folder: Path, device: str, kind: str, asked: object, *flags: str) -> Array:
    (folder / "scene.toml").write_text(SCENE)
    np.save(folder / "in.npy", np.array(asked, float))
    words = [
        "scene.toml",
        kind,
        "in.npy",
        "-o",
        "out.npy",
        "--device",
        device.replace("cuda", "gpu"),
    ]
    subprocess.run([PROGRAM, "trace", *words, *flags], cwd=folder, check=True)
    return np.load(folder / "out.npy")


def test_points_get_their_closest_point_and_their_side(device: str, tmp_path: Path) -> None:
    points = [[0, 0.25, 0, 9], [4, 5, 0, 9], [9, 0, 0.5, 9], [0, 0, 4, 2], [np.nan, 0, 0, 9]]
    found = trace(tmp_path, device, "--points", points, "--fields", "signed_distance")
    assert_allclose(found["signed_distance"], [-0.75, 5, -1.5, np.inf, np.inf], rtol=1e-6)
    assert_allclose(found["position"][:3], [[0, 1, 0], [1, 1, 0], [9, 0, 2]], atol=1e-6)
    assert_array_equal(found["object"].view(np.int32), [0, 0, 1, -1, -1])
    assert_array_equal(trace(tmp_path, device, "--points", points, "--inside"), [1, 0, 1, 0, 0])


def test_all_hits_lie_along_a_further_axis(device: str, tmp_path: Path) -> None:
    rays = [[-5, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 2]]
    hits = trace(tmp_path, device, "--rays", rays, "--all-hits", "3")
    assert_allclose(hits["t"], [[4, 6, 12], [0.5, np.inf, np.inf]], rtol=1e-6)
    assert_array_equal(
        trace(tmp_path, device, "--rays", rays, "--fields", "count")["count"], [4, 1]
    )
