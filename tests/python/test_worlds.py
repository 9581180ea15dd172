"""Instances, worlds, moving things, and far-apart detail."""

import gridray as gr
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import (
    aimed_rays,
    box,
    first_hits,
    floor,
    joined,
    moved,
    pose,
    rotation,
    scene_of,
    torus,
)

Random = np.random.Generator


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_instances_agree_with_brute_force_and_with_their_flat_twin(
    device: str, random: Random, scale: float
) -> None:
    vertices, faces = torus(12, 8)
    linears = [rotation(random) @ np.diag(random.uniform(0.2, 0.6, 3)) for _ in range(9)]
    linears[1] *= -1
    linears[2][0, 1] += 0.5
    matrices = [pose(random.uniform(-1, 1, 3) * scale, linear * scale) for linear in linears]
    mesh, scenes = gr.Mesh(vertices, faces), [gr.Scene(device), gr.Scene(device)]
    for matrix in matrices:
        scenes[0].add(mesh, matrix)
        scenes[1].add(mesh, matrix, moving=True)
    origins, directions = aimed_rays(random, 1500, scale)
    corners = np.concatenate([moved(vertices, matrix)[faces] for matrix in matrices])
    t, face, clear = first_hits(corners, origins, directions)
    assert (clear & (face >= 0)).sum() > 500
    for scene in scenes:
        hits = scene.cast(origins, directions)
        found = np.where(hits.face < 0, -1, hits.instance * len(faces) + hits.face)
        assert_array_equal(found[clear], face[clear])
        assert_allclose(hits.t[clear], t[clear], rtol=3e-5)


def test_each_world_has_its_own_poses(device: str, random: Random) -> None:
    worlds, movers = 5, 37
    scene, mesh = gr.Scene(device, worlds=worlds), gr.Mesh(*box(0.2))
    scene.add(gr.Mesh(*floor(3)), pose((0, 0, -2)))
    for label in range(movers):
        scene.add(mesh, moving=True, label=100 + label)
    places = random.uniform(-1.5, 1.5, (worlds, movers, 3))
    matrices = np.array([[pose(place, rotation(random)) for place in own] for own in places])
    scene.set_poses(matrices)
    assert_array_equal(scene.poses, matrices)
    origins, directions = aimed_rays(random, 400)
    hits = scene.cast(origins[None], directions, fields=("t", "instance", "label"))

    for world in range(worlds):
        shapes = [(moved(box(0.2)[0], matrix), box()[1]) for matrix in matrices[world]]
        vertices, faces = joined([(floor(3)[0] - [0, 0, 2], floor(3)[1]), *shapes])
        t, face, clear = first_hits(vertices[faces], origins, directions)
        instance = np.where(face < 0, -1, (face + 10) // 12)
        assert_array_equal(hits.instance[world, clear], instance[clear])
        assert_allclose(hits.t[world, clear], t[clear], rtol=3e-5)
        assert_array_equal(scene.cast(origins, directions, world=world).t, hits.t[world])
    assert_array_equal(hits.label, np.where(hits.instance > 0, hits.instance + 99, hits.instance))
    chosen = random.integers(worlds, size=400)
    assert_array_equal(scene.cast(origins, directions, world=chosen).t, hits.t[chosen, range(400)])


def test_quaternions_turn_as_named(device: str) -> None:
    scene = gr.Scene(device, worlds=2)
    scene.add(gr.Mesh(*box((1, 2, 3))), moving=True)
    # A quarter turn about z, not of unit length.
    for turn in ({"quat_wxyz": [[3, 0, 0, 3]]}, {"quat_xyzw": [[0, 0, 3, 3]]}):
        scene.set_poses(position=[[[0, 0, 0]], [[1, 0, 0]]], **turn)
        assert_allclose(scene.poses[1, 0], pose((1, 0, 0), [[0, -1, 0], [1, 0, 0], [0, 0, 1]]))
        assert scene.cast([9, 0, 0], [-1, 0, 0]).t.tolist() == [7, 6]


def test_a_bad_pose_hides_only_its_instance(device: str) -> None:
    scene, mesh = gr.Scene(device), gr.Mesh(*box(0.4))
    matrices = np.array([pose((x, 0, 0)) for x in range(6)])
    for _ in matrices:
        scene.add(mesh, moving=True)
    matrices[1, 0, 3], matrices[2, 1, 1], matrices[3, 0, 0] = np.nan, 0, np.inf
    matrices[4, 2, 3] = -np.inf
    scene.set_poses(matrices)
    origins = np.array([[x, 0, 5.0] for x in range(6)])
    assert scene.cast(origins, [0, 0, -1]).instance.tolist() == [0, -1, -1, -1, -1, 5]
    assert_allclose(scene.bounds, [[-0.4, -0.4, -0.4], [5.4, 0.4, 0.4]])
    assert_allclose(scene.closest_point([2, 0, 0]).distance, 1.6, rtol=1e-6)


def test_instances_may_be_in_some_worlds_and_be_skipped(device: str) -> None:
    scene, mesh = gr.Scene(device, worlds=3), gr.Mesh(*floor(1))
    scene.add(mesh)
    scene.add(mesh, pose((0, 0, 1)))
    scene.add(mesh, pose((0, 0, 2)), worlds=[2, 1])
    scene.add(mesh, pose((0, 0, 3)), worlds=[2], moving=True)
    ray = ([0.1, 0.2, 9], [0, 0, -1])
    assert scene.cast(*ray).instance.tolist() == [1, 2, 3]
    assert scene.cast(*ray, skip=[1, -1, 3]).instance.tolist() == [0, 2, 2]
    assert scene.count_hits(*ray, skip=0).tolist() == [1, 2, 3]


def test_adding_more_keeps_what_has_moved(device: str) -> None:
    scene, mesh = gr.Scene(device, worlds=2), gr.Mesh(*floor(1), deformable=True)
    scene.add(mesh, moving=True)
    scene.set_poses([[pose((0, 0, 1))], [pose((0, 0, 2))]])
    scene.set_vertices(mesh, floor(1)[0] + [0, 0, 0.5])
    scene.add(gr.Mesh(*floor(1)), pose((0, 0, 2)), moving=True)
    assert scene.all_hits([0.1, 0.2, 9], [0, 0, -1], 2).t.tolist() == [[7, 7.5], [6.5, 7]]


def test_many_copies_take_little_memory(device: str, random: Random) -> None:
    scene, mesh = gr.Scene(device), gr.Mesh(*torus(200, 100))
    places = np.stack(np.meshgrid(np.arange(250), np.arange(200), 0), -1).reshape(-1, 3) * 3.0
    for place in places:
        scene.add(mesh, pose(place))
    chosen = random.integers(len(places), size=1000)
    hits = scene.cast(places[chosen] + [1, 0, 5], [0, 0, -1])
    assert_array_equal(hits.instance, chosen)
    assert_allclose(hits.t, 4.6, rtol=1e-6)
    assert scene.nbytes < 200e6


def test_a_deformed_mesh_gives_the_bits_of_a_new_one(device: str, random: Random) -> None:
    vertices, faces = torus(40, 20)
    scene, mesh = gr.Scene(device), gr.Mesh(vertices, faces, deformable=True)
    scene.add(mesh)
    scene.closest_point([0, 0, 0])
    origins, directions = aimed_rays(random, 3000)
    # Also far outside its first bounds, and as a tangle in which each face spans the whole.
    tangle = random.uniform(-1, 1, vertices.shape)
    for shape, place in ((torus(40, 20, 0.2)[0], 0), (vertices * 1.2, 1e5), (tangle, -7)):
        scene.set_vertices(mesh, shape + place)
        fresh = scene_of(device, (shape + place, faces))
        ours, theirs = (own.cast(origins + place, directions) for own in (scene, fresh))
        assert (ours.face >= 0).sum() > 1000
        assert_array_equal(ours.face, theirs.face)
        assert_allclose(ours.t, theirs.t, rtol=1e-5)
        near = [own.closest_point(origins[:200] + place).distance for own in (scene, fresh)]
        assert_allclose(*near, rtol=1e-6)
        assert_array_equal(scene.bounds, fresh.bounds)
    assert_array_equal(mesh.vertices, vertices)


def test_a_vertex_that_is_not_finite_hides_only_its_faces(device: str) -> None:
    vertices, faces = floor(1)
    scene, mesh = gr.Scene(device), gr.Mesh(vertices, faces, deformable=True)
    scene.add(mesh)
    for hidden, seen in ((1, [-1, 1]), (3, [0, -1]), (0, [-1, -1])):
        scene.set_vertices(mesh, np.where(np.arange(4)[:, None] == hidden, np.nan, vertices))
        assert scene.cast([[0.5, 0, 1], [-0.5, 0, 1]], [0, 0, -1]).face.tolist() == seen


def test_spheres_move(device: str, random: Random) -> None:
    scene, radii = gr.Scene(device), random.uniform(0.1, 0.4, 500)
    scene.add(gr.Mesh(*floor(1)))
    balls = scene.add_spheres(np.zeros((500, 3)), radii)
    for shift in (2.0, 1e4):
        centers = np.stack([random.permutation(500) + shift, np.zeros(500), np.zeros(500)], -1)
        scene.set_centers(balls, centers)
        hits = scene.cast(centers + [0, 0, 2], [0, 0, -1])
        assert_array_equal(hits.face, np.arange(500))
        assert_allclose(hits.t, 2 - radii, atol=1e-4)


def test_far_apart_detail_keeps_its_precision(device: str, random: Random) -> None:
    vertices, faces = torus(24, 12)
    places = random.uniform(-5e4, 5e4, (30, 3)) * [1, 1, 0] + [0, 0, 1]
    small = [(vertices * 0.1 + place, faces) for place in places]
    scene = scene_of(device, joined([*small, floor(6e4)]))
    origins, directions = aimed_rays(random, 300, 0.15)
    t, face, clear = first_hits(vertices[faces] * 0.1, origins, directions)
    clear &= face >= 0
    hits = scene.cast(origins + places[:, None], directions)
    assert_array_equal(hits.face[:, clear], face[clear] + len(faces) * np.arange(30)[:, None])
    assert_allclose(hits.t[:, clear], np.tile(t[clear], (30, 1)), rtol=3e-5)
    assert_allclose(scene.cast(places, [0, 0, -1]).t, 1, rtol=1e-6)


def test_a_vast_floor_is_exact_near_the_origin(device: str, random: Random) -> None:
    scene = scene_of(device, (torus()[0] + [0, 0, 50], torus()[1]), floor(1e7))
    directions = random.normal(size=(500, 3)) * [1, 1, 0] - [0, 0, 1]
    hits = scene.cast([0.3, 0.2, 1.7], directions)
    assert (hits.instance == 1).all()
    assert_allclose(hits.t, 1.7, rtol=1e-5)


@pytest.mark.parametrize("is_tilted", [False, True])
def test_a_moving_floor_is_met_from_a_hair_above_it(
    device: str, random: Random, is_tilted: bool
) -> None:
    matrix = pose([3, -2, 0.5], rotation(random) if is_tilted else None)
    scene = gr.Scene(device)
    scene.add(gr.Mesh(*floor(500)), matrix, moving=True)
    # The lowest is a millionth of the floor's size, which is the finest detail that f32 keeps.
    heights = 10 ** random.uniform(-3, 1, 2000)
    origins = np.column_stack([random.uniform(-2, 2, (2000, 2)), heights])
    down = (random.normal(size=(2000, 3)) * [1, 1, 0] - [0, 0, 1]) @ matrix[:3, :3].T
    assert_allclose(scene.cast(moved(origins, matrix), down).t, heights, rtol=0, atol=2e-4)
    assert not scene.occluded(moved(origins, matrix), -down).any()


def test_stray_points_cost_a_survey_nothing(device: str, random: Random) -> None:
    lattice = np.stack(np.meshgrid(np.arange(60), np.arange(60), 0), -1).reshape(-1, 3) * 0.05
    survey = lattice + [5e5, 4e6, 100]
    scene = gr.Scene(device)
    scene.add_spheres(np.concatenate([np.zeros((300, 3)), survey]), 0.02)
    hits = scene.cast(survey + [0, 0, 1], [0, 0, -1])
    assert_array_equal(hits.face, 300 + np.arange(3600))
    assert_allclose(hits.t, 0.98, rtol=1e-5)


def test_a_seam_without_shared_vertices_is_never_split(device: str) -> None:
    vertices, faces = torus(60, 30)
    place = np.array([3e4, 0, 0])
    soup = (vertices[faces].reshape(-1, 3) + place, np.arange(faces.size).reshape(-1, 3))
    scene = scene_of(device, joined([soup, box(0.1)]))
    origins = vertices * [1, 1, 0] / np.hypot(*vertices.T[:2])[:, None]
    assert (scene.count_hits(origins + place, vertices - origins, far=1.1) == 1).all()
