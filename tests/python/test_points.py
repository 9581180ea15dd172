"""Closest points, inside tests and signed distances."""

import gridray as gr
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import (
    box,
    distances,
    floor,
    joined,
    moved,
    pose,
    rotation,
    scene_of,
    torus,
    unit,
    winding_numbers,
)

Random = np.random.Generator


@pytest.mark.parametrize("moving", [False, True])
def test_distances_and_signs_are_those_of_brute_force(
    device: str, random: Random, moving: bool
) -> None:
    vertices, faces = torus(16, 8)
    matrices = [
        pose(),
        pose((0.5, 0, 0), 0.7 * rotation(random)),
        pose((0, 1, 0), rotation(random) @ np.diag([-1.5, 0.3, 1])),
    ]
    scene, mesh = gr.Scene(device), gr.Mesh(vertices, faces)
    for matrix in matrices:
        scene.add(mesh, matrix, moving=moving)
    solids = [moved(vertices, matrix)[faces] for matrix in matrices]
    corners = np.concatenate(solids)
    # On corners, edges and faces, near them, and a thousand sizes away.
    weights = np.concatenate([np.eye(3), [[0.5, 0.5, 0]], random.dirichlet([1, 1, 1], 2)])
    on = (weights @ corners[::13]).reshape(-1, 3)
    far = 3000 * unit(random.normal(size=(100, 3)))
    points = np.concatenate([on, random.uniform(-2, 2, (1500, 3)), far])
    fields = ("distance", "position", "instance", "face", "barycentric")
    found = scene.closest_point(points, fields=fields)

    expected = distances(corners, points)
    assert_allclose(found.distance, expected, rtol=3e-7, atol=1e-6)
    assert_allclose(np.linalg.norm(found.position - points, axis=1), expected, rtol=3e-7, atol=1e-6)
    named = corners[found.instance * len(faces) + found.face]
    assert_allclose((found.barycentric[:, :, None] * named).sum(1), found.position, atol=2e-6)
    off = expected > 1e-5
    inside = np.any([winding_numbers(solid, points[off]) != 0 for solid in solids], axis=0)
    assert inside.sum() > 100
    assert_array_equal(scene.contains(points)[off], inside)
    assert_array_equal(scene.signed_distance(points)[off], found.distance[off] * (1 - 2 * inside))


def test_a_lattice_that_lines_up_with_a_box_with_a_cavity(device: str) -> None:
    inner, faces = box(0.5)
    scene = scene_of(device, joined([box(), (inner, faces[:, ::-1])]))
    side = np.linspace(-2, 2, 33, dtype=np.float32)
    points = np.stack(np.meshgrid(side, side, side), -1)

    def to_box(half: float) -> np.ndarray:
        beyond = abs(points) - half
        return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(-1), 0)

    expected = np.maximum(to_box(1), -to_box(0.5))
    assert_allclose(scene.signed_distance(points), expected, atol=1e-6)
    assert_array_equal(scene.contains(points)[expected != 0], expected[expected != 0] < 0)


def test_no_sign_is_wrong_in_a_million_points(device: str, random: Random) -> None:
    # An octahedron has a closed form, and the lines from these points run through its edges.
    vertices = np.concatenate([np.eye(3), -np.eye(3)])
    octants = [(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)]
    faces = [face if np.linalg.det(vertices[list(face)]) > 0 else face[::-1] for face in octants]
    points = random.integers(-40, 41, (1_000_000, 3)).astype(np.float32) / 32
    points[::2, 2] = 0
    reach = abs(points).sum(1)
    inside = scene_of(device, (vertices, np.array(faces))).contains(points)
    assert_array_equal(inside[reach != 1], reach[reach != 1] < 1)


def test_spheres_have_closed_forms_also_when_stretched(device: str, random: Random) -> None:
    centers, radii = np.array([[0, 0, 0], [3, 0, 0.0]]), np.array([1, 0.5])
    scene = gr.Scene(device)
    scene.add_spheres(centers, radii)
    points = np.concatenate([centers, random.uniform(-2, 4, (2000, 3))])
    expected = (np.linalg.norm(points[:, None] - centers, axis=-1) - radii).min(1)
    assert_allclose(scene.signed_distance(points), expected, atol=1e-6)

    axes, turn = np.array([2, 1, 0.25]), rotation(random)
    stretched = gr.Scene(device)
    stretched.add_spheres([[0, 0, 0]], 1.0, pose=pose(1.0, turn * axes))
    on = unit(random.normal(size=(1000, 3)))
    # Inwards, less far than the least radius of curvature.
    offsets = random.uniform(-0.03, 5, 1000)
    points = (on * axes + offsets[:, None] * unit(on / axes)) @ turn.T + 1
    assert_allclose(stretched.signed_distance(points), offsets, atol=3e-6)


def test_degenerate_triangles_are_lines_and_points(device: str, random: Random) -> None:
    vertices = np.array([[0, 0, 0], [1, 0, 0], [2, 0, 0], [0, 2, 0], [0, 3, 1.0]])
    faces = np.array([[0, 1, 2], [3, 3, 3], [3, 4, 4]])
    points = random.uniform(-2, 4, (500, 3))
    found = scene_of(device, (vertices, faces)).closest_point(points)
    assert_allclose(found.distance, distances(vertices[faces], points), rtol=1e-6)


def test_limits_worlds_and_nans(device: str) -> None:
    scene = gr.Scene(device, worlds=2)
    scene.add(gr.Mesh(*box()), moving=True)
    scene.set_poses([[pose()], [pose((10, 0, 0))]])
    points = np.array([[[0, 0, 0], [3, 0, 0], [np.nan, 0, 0]]])
    assert scene.signed_distance(points).tolist() == [[-1, 2, np.inf], [9, 6, np.inf]]
    assert scene.signed_distance(points, max_distance=0.5)[0].tolist() == [-np.inf, np.inf, np.inf]
    found = scene.closest_point(points[0], max_distance=[0.9, 2, 9], world=0)
    assert found.distance.tolist() == [np.inf, 2, np.inf] and found.face[0] == -1
    assert np.isnan(found.position[[0, 2]]).all() and found.position[1].tolist() == [1, 0, 0]
    assert scene.contains(points).tolist() == [[True, False, False], [False] * 3]


def test_sorting_many_points_changes_no_answer(device: str, random: Random) -> None:
    scene, points = scene_of(device, torus()), random.uniform(-2, 2, (70_000, 3))
    parts = [scene.signed_distance(part) for part in np.split(points, 7)]
    assert_array_equal(scene.signed_distance(points), np.concatenate(parts))


def test_an_open_mesh_gives_one_warning(device: str, recwarn: pytest.WarningsRecorder) -> None:
    vertices, faces = box()
    unwelded = (vertices[faces].reshape(-1, 3), np.arange(36).reshape(-1, 3))
    scene = scene_of(device, unwelded)
    assert scene.contains([0, 0, 0]) and not recwarn
    scene.add(gr.Mesh(*floor(1)), pose(9.0))
    scene.closest_point([0, 0, 0])
    assert not recwarn
    assert scene.contains([0, 0, 0]) and scene.signed_distance([0, 0, 0]) == -1
    assert ["not closed" in str(warning.message) for warning in recwarn] == [True]
    assert recwarn[0].filename == __file__
