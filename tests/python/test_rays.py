"""Closest hits, their fields, and all hits along a ray."""

import gridray as gr
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import (
    BOX_QUADS,
    aimed_rays,
    box,
    crossings,
    first_hits,
    floor,
    joined,
    moved,
    pose,
    scene_of,
    torus,
    unit,
)

Random = np.random.Generator


def test_hits_agree_with_embree(device: str, random: Random) -> None:
    pytest.importorskip("embreex")
    from embreex import mesh_construction, rtcore_scene

    vertices, faces = torus(200, 100, bumps=0.1)
    origins, directions = (part.astype(np.float32) for part in aimed_rays(random, 50_000))
    embree = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(embree, vertices.astype(np.float32), faces.astype(np.int32))
    theirs = embree.run(origins, directions, output=1)

    ours = scene_of(device, (vertices, faces)).cast(
        origins, directions, fields=("t", "face", "barycentric")
    )
    same = ours.face == theirs["primID"]
    # They may differ only on an edge.
    assert (ours.barycentric[~same].min(-1) < 1e-3).all() and (~same).sum() < 20
    hit = same & (ours.face >= 0)
    assert hit.sum() > 15_000
    assert_allclose(ours.t[hit], theirs["tfar"][hit], rtol=1e-4)
    assert_allclose(np.median(abs(ours.barycentric[hit, 1] - theirs["u"][hit])), 0, atol=1e-4)


@pytest.mark.parametrize("moving", [False, True])
@pytest.mark.parametrize("mirror", [1, -1])
def test_each_field_has_its_meaning(device: str, random: Random, moving: bool, mirror: int) -> None:
    vertices, faces = torus()
    matrix = pose((0.1, 0.2, 0.3), [[mirror, 0.2, 0], [0, 0.8, 0.1], [0.3, 0, 1.2]])
    scene = gr.Scene(device)
    scene.add(gr.Mesh([], []))
    scene.add(gr.Mesh(vertices, faces), matrix, moving=moving, label=-5, material=(0.1, 0.2, 0.3))
    origins, directions = aimed_rays(random, 1500)
    fields = "t instance label face triangle barycentric position normal shading_normal uv color"
    hits = scene.cast(origins, directions, fields=fields.split(), miss=-1)

    corners = moved(vertices, matrix)[faces]
    t, face, is_clear = first_hits(corners, origins, directions)
    hit, miss = is_clear & (face >= 0), is_clear & (face < 0)
    assert hit.sum() > 400 and miss.sum() > 400
    assert_array_equal(hits.face[is_clear], face[is_clear])
    assert_array_equal(hits.triangle, hits.face)
    assert_allclose(hits.t[hit], t[hit], rtol=2e-5)
    own = corners[face[hit]]
    position = origins[hit] + t[hit, None] * directions[hit]
    assert hits.position.dtype == np.float64
    assert_allclose(hits.position[hit], position, atol=1e-4)
    assert_allclose((hits.barycentric[hit, :, None] * own).sum(1), position, atol=1e-4)
    outward = mirror * unit(np.cross(own[:, 1] - own[:, 0], own[:, 2] - own[:, 0]))
    assert_allclose(hits.normal[hit], outward, atol=1e-5)
    assert_allclose(hits.shading_normal[hit], outward, atol=1e-5)
    assert (hits.instance[hit] == 1).all() and (hits.label[hit] == -5).all()
    assert (hits.color[hit] == np.float32([0.1, 0.2, 0.3])).all() and not hits.uv.any()
    for field in ("t", "instance", "label", "face", "triangle"):
        assert (hits[field][miss] == -1).all()
    for field in ("barycentric", "normal", "shading_normal", "color"):
        assert not hits[field][miss].any()
    assert np.isnan(hits.position[miss]).all()


def test_quads_keep_their_rows_and_a_concave_one_its_notch(device: str) -> None:
    dart = np.array([[0, 0, 5], [1, 0.8, 5], [2, 0, 5], [1, 2, 5]], float)
    mesh = gr.Mesh(np.concatenate([box()[0], dart]), [*BOX_QUADS.tolist(), [8, 9, 10, 11]])
    scene = gr.Scene(device)
    scene.add(mesh)
    origins = [[0.5, -0.3, 3], [1, 1.2, 9], [1.2, 0.3, 9]]
    hits = scene.cast(origins, [0, 0, -1], fields=("face", "triangle", "barycentric", "position"))
    assert hits.face.tolist() == [5, 6, -1]
    corners = mesh.vertices[mesh.triangles[hits.triangle[:2]]]
    assert_allclose((hits.barycentric[:2, :, None] * corners).sum(1), hits.position[:2], atol=1e-6)
    assert mesh.faces.tolist() == [*BOX_QUADS.tolist(), [8, 9, 10, 11]]


def test_spheres_are_exact(device: str, random: Random) -> None:
    centers, radii = random.uniform(-1, 1, (50, 3)), random.uniform(0.05, 0.2, 50)
    colors = random.uniform(size=(50, 3))
    scene = gr.Scene(device)
    scene.add(gr.Mesh(*box(0.1, 50.0)))
    assert scene.add_spheres(centers, radii, colors=colors) == 1
    origins, directions = aimed_rays(random, 2000, 1.0)
    directions = unit(directions)
    hits = scene.cast(origins, directions, far=20, fields=("t", "face", "triangle", "color"))

    ways = centers - origins[:, None]
    along = (ways * directions[:, None]).sum(-1)
    spare = radii**2 - ((ways**2).sum(-1) - along**2)
    t = np.where(spare > 0, along - np.sqrt(abs(spare)), np.inf)
    hit = (abs(spare) > 1e-4).all(1) & (t.min(1) < np.inf)
    assert hit.sum() > 500
    assert_allclose(hits.t[hit], t.min(1)[hit], rtol=1e-5)
    assert_array_equal(hits.face[hit], t.argmin(1)[hit])
    assert_allclose(hits.color[hit], colors[hits.face[hit]], atol=1e-4)
    assert (hits.triangle == -1).all()


@pytest.mark.parametrize("moving", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_limits_hold_for_the_reported_t(
    device: str, random: Random, moving: bool, dtype: type
) -> None:
    vertices, faces = torus()
    scene = gr.Scene(device)
    # Each face is there twice.
    scene.add(gr.Mesh(vertices, np.concatenate([faces, faces])), pose(0.1), moving=moving)
    origins, directions = (part.astype(dtype) for part in aimed_rays(random, 5000, 30.0))
    directions = (random.uniform(-1, 1, origins.shape) - origins).astype(dtype)
    first = scene.cast(origins, directions)
    hit = first.face >= 0
    assert hit.sum() > 1000
    assert_array_equal(scene.cast(origins, directions, far=first.t).face, first.face)
    assert (scene.cast(origins, directions, near=first.t).t[hit] > first.t[hit]).all()
    assert_array_equal(scene.occluded(origins, directions, far=first.t), hit)
    assert not scene.occluded(origins, directions, far=np.nextafter(first.t, 0)).any()


@pytest.mark.parametrize("kind", ["flat", "moving", "deformable"])
def test_no_ray_leaks_through_an_edge_or_a_corner(device: str, kind: str) -> None:
    vertices, faces = torus(60, 30)
    scene = gr.Scene(device)
    scene.add(gr.Mesh(vertices, faces, deformable=kind == "deformable"), moving=kind == "moving")
    edges = (vertices[faces] + vertices[np.roll(faces, 1, axis=1)]).reshape(-1, 3) / 2
    targets = np.concatenate([vertices, edges]).astype(np.float32)
    # Each ray starts inside the tube, on its centre line.
    origins = unit(targets * np.float32([1, 1, 0]))
    assert (scene.cast(origins, targets - origins).t < 1.001).all()
    assert (scene.count_hits(origins, targets - origins, far=1.1) == 1).all()
    assert (scene.count_hits(origins, targets - origins) % 2 == 1).all()
    # From outside, many of these graze it.
    assert (scene.count_hits([5.0, 1.0, 0.5], targets - [5.0, 1.0, 0.5]) % 2 == 0).all()


def test_a_lattice_along_a_box_crosses_it_twice_or_never(device: str) -> None:
    scene = scene_of(device, box())
    side = np.linspace(-2, 2, 17)
    x, y = np.meshgrid(side, side)
    for axis in range(3):
        origins = np.roll(np.stack([np.full_like(x, -3), x, y], -1), axis, -1)
        counts = scene.count_hits(origins, np.eye(3)[axis])
        assert (counts[(abs(x) < 1) & (abs(y) < 1)] == 2).all()
        assert set(counts.flat) == {0, 2}
        # Of two opposite edges, one belongs to the face.
        assert (counts == 2).sum() == 8 * 8


def test_all_hits_are_those_of_brute_force(device: str, random: Random) -> None:
    vertices, faces = torus()
    matrices = [pose(), pose((0.3, 0, 0), np.diag([-1, 0.5, 2]))]
    scene, mesh = gr.Scene(device), gr.Mesh(vertices, faces)
    scene.add(mesh, matrices[0])
    scene.add(mesh, matrices[1], moving=True)
    origins, directions = aimed_rays(random, 1500)
    hits = scene.all_hits(origins, directions, 5, fields=("t", "instance", "face", "normal"))

    corners = np.concatenate([moved(vertices, matrix)[faces] for matrix in matrices])
    t, inside = crossings(corners, origins, directions)
    clear = (abs(inside) > 1e-3).all(1)
    counts, order = np.isfinite(t).sum(1), t.argsort(1)[:, :5]
    assert counts[clear].max() > 5 and hits.normal.shape == (1500, 5, 3)
    assert_array_equal(hits.count[clear], counts[clear])
    assert_allclose(hits.t[clear], np.sort(t, 1)[clear, :5], rtol=3e-5)
    found = np.where(hits.face < 0, -1, hits.instance * len(faces) + hits.face)
    assert_array_equal(found[clear], np.where(np.arange(5) < counts[:, None], order, -1)[clear])


def test_coincident_faces_are_each_listed(device: str) -> None:
    scene = scene_of(device, joined([floor(1), floor(1)]), floor(1))
    hits = scene.all_hits([0.5, 0.1, 1], [0, 0, -1], 4)
    assert hits.t.tolist() == [1, 1, 1, np.inf] and hits.count == 3
    assert list(zip(hits.instance, hits.face, strict=True)) == [(0, 0), (0, 2), (1, 0), (-1, -1)]


def test_arrays_broadcast_and_may_be_strided(device: str, random: Random) -> None:
    scene = scene_of(device, torus())
    origins = random.uniform(-3, 3, (6, 1, 1, 6))[..., ::2]
    directions = np.asfortranarray(random.normal(size=(8, 16, 3)).astype(np.float32))[::-1]
    far = random.uniform(1, 9, 16)
    hits = scene.cast(origins, directions, far=far)
    full = [np.broadcast_to(part, (6, 8, 16, 3)).reshape(-1, 3) for part in (origins, directions)]
    plain = scene.cast(*full, far=np.tile(far, 48))
    assert hits.t.shape == (6, 8, 16) and hits.t.flags.c_contiguous and (hits.face >= 0).sum() > 9
    assert_array_equal(hits.t.ravel(), plain.t)
    assert_array_equal(scene.cast(*full, far=np.tile(far, 48), coherent=False).t, plain.t)
    assert_array_equal(scene.cast(origins.astype(">f8"), directions, far=far).t, hits.t)
    assert scene.cast(np.empty((0, 3)), [0, 0, 1]).t.shape == (0,)


def test_rows_of_float32_give_the_bits_of_strided_ones(device: str, random: Random) -> None:
    scene = scene_of(device, torus())
    origins, directions = aimed_rays(random, 3000)
    # Some rays start far away, and some are long or short enough to be rescaled.
    origins[::5] -= 100 * directions[::5]
    directions[::7] *= 10.0 ** random.choice([-15, 15], (len(directions[::7]), 1))
    rows = [part.astype(np.float32) for part in (origins, directions)]
    near, far = random.uniform([0, 0.8], [0.8, 200], (3000, 2)).astype(np.float32).T.copy()
    for limits in ({}, {"near": near, "far": far}, {"near": 0.7, "far": 0.9}):
        hits, strided = (scene.cast(*own, **limits) for own in (rows, map(np.asfortranarray, rows)))
        assert (hits.face >= 0).sum() > 100
        assert_array_equal(hits.t, strided.t)
        assert_array_equal(hits.face, strided.face)


def test_float64_is_recentred_before_it_is_rounded(device: str, random: Random) -> None:
    vertices, faces = torus()
    place = np.array([4e6, -5e6, 300.0])
    origins, directions = aimed_rays(random, 1000)
    hits = scene_of(device, (vertices + place, faces)).cast(
        origins + place, directions, fields=("face", "position")
    )
    t, face, clear = first_hits(vertices[faces], origins, directions)
    assert_array_equal(hits.face[clear], face[clear])
    hit = clear & (face >= 0)
    expected = origins[hit] + t[hit, None] * directions[hit]
    assert_allclose(hits.position[hit] - place, expected, atol=1e-4)


@pytest.mark.parametrize("moving", [False, True])
def test_unusable_rays_and_empty_scenes_miss(device: str, moving: bool) -> None:
    origins = [[0, 0, 5], [np.nan, 0, 5], [0, 0, 5], [0, 0, np.inf], [0, 0, 5]]
    directions = [[0, 0, -1], [0, 0, -1], [0, 0, 0], [0, 0, -1], [0, np.nan, -1]]
    scene = gr.Scene(device)
    assert (scene.cast(origins, directions).face == -1).all() and scene.bounds is None
    scene.add(gr.Mesh(*box()), moving=moving)
    assert scene.cast(origins, directions).t.tolist() == [4] + [np.inf] * 4
    assert scene.count_hits(origins, directions).tolist() == [2, 0, 0, 0, 0]
    assert scene.bounds.tolist() == [[-1, -1, -1], [1, 1, 1]] and scene.nbytes > 0


def test_out_is_written_again(device: str) -> None:
    scene = scene_of(device, box())
    hits = scene.cast([[0, 0, 5]], [0, 0, -1], fields=("t", "normal"))
    t = hits.t
    assert scene.cast([[7, 0, 0]], [-1, 0, 0], out=hits) is hits
    assert t.tolist() == [6] and hits.normal.tolist() == [[1, 0, 0]]
    flags = np.zeros(1, bool)
    assert scene.occluded([[7, 0, 0]], [-1, 0, 0], out=flags) is flags and flags[0]
