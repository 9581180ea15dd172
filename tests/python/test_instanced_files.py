"""Files that are kept in two levels: those with many copies, and those with far-apart detail."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import gridray as gr
import numpy as np
import pytest
from conftest import PROGRAM
from gltf import Gltf
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Array, first_hits, floor, joined, moved, pose, rotation, torus, unit

Random = np.random.Generator
RING = torus(32, 32, 0.08)
# With so many more copies of the ring, a file is no longer copied out into one grid.
UNSEEN = 8300
VIEW = {"from_": (0.5, -7, 4), "at": (0, 0, 0.6), "up": (0, 0, 1), "fov": 45, "size": (48, 32)}


def poses() -> list[Array]:
    """One that turns, one that mirrors and one that shears."""
    turn = rotation(np.random.default_rng(1))
    shear = [[0.9, 0.4, 0], [0, 0.6, 0.3], [0, 0, 1.3]]
    places = [(-2.6, 0, 1.5), (0, 0, 1.5), (2.6, 0, 0.8)]
    return [pose(*own) for own in zip(places, (turn, turn * [-1, 0.7, 1], shear), strict=True)]


def rings(path: Path, material: dict[str, Any], unseen: int) -> Path:
    """Three rings over a floor, and some specks of the same mesh beneath it."""
    file = Gltf()
    matt = {"pbrMetallicRoughness": {"metallicFactor": 0}}
    file.add("nodes", mesh=file.mesh(floor(30), matt))
    normals = unit(RING[0] - unit(RING[0] * [1, 1, 0]))
    colors = 0.6 + 0.3 * np.sin(3 * RING[0])
    ring = file.mesh(RING, material, NORMAL=file.array(normals), COLOR_0=file.array(colors))
    for matrix in poses():
        file.add("nodes", mesh=ring, matrix=matrix.T.ravel().tolist())
    if unseen:
        places = np.random.default_rng(2).uniform([-9, -9, -2], [9, 9, -1], (unseen, 3))
        copies = {"TRANSLATION": file.array(places), "SCALE": file.array(places * 0 + 1e-3)}
        file.add("nodes", mesh=ring, extensions={"EXT_mesh_gpu_instancing": {"attributes": copies}})
    return file.save(path)


MATERIALS = {
    "metal": {"pbrMetallicRoughness": {"roughnessFactor": 0.3}},
    "lamp": {"emissiveFactor": [1, 0.5, 0.2], "pbrMetallicRoughness": {"metallicFactor": 0}},
    "veil": {"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.6]}},
    "glass": {
        "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0},
        "extensions": {
            "KHR_materials_transmission": {"transmissionFactor": 1},
            "KHR_materials_volume": {"thicknessFactor": 1},
        },
    },
}


def lit(model: Path) -> Path:
    light = "point_light = [{ position = [3, -4, 6], intensity = 60 }]\nenvironment.color = 0.2"
    model.with_suffix(".toml").write_text(f"model = [{{ file = '{model.name}' }}]\n{light}")
    return model.with_suffix(".toml")


@pytest.mark.parametrize("material", MATERIALS)
def test_instances_look_like_their_flat_twin(device: str, tmp_path: Path, material: str) -> None:
    flat, instanced = (
        gr.Scene.load(lit(rings(tmp_path / f"{unseen}.gltf", MATERIALS[material], unseen)), device)
        for unseen in (0, UNSEEN)
    )
    for integrator in ("whitted", "ao", "path"):
        keys = {**VIEW, "integrator": integrator, "spp": 128}
        keys |= {"ao_range": 2} if integrator == "ao" else {}
        ours, twin = (scene.render(**keys) for scene in (instanced, flat))
        other = flat.render(**keys, seed=1)
        assert_allclose(ours.pixels.mean((0, 1)), twin.pixels.mean((0, 1)), rtol=0.01)
        noise = abs(other.pixels - twin.pixels).mean()
        assert abs(ours.pixels - twin.pixels).mean() < 1.5 * noise + 1e-4, integrator

    keys = {**VIEW, "integrator": "whitted", "spp": 1, "aovs": ["depth", "normal", "id"]}
    ours, twin = (scene.render(**keys).channels for scene in (instanced, flat))
    for name in ("depth.Z", "id.object", "id.face"):
        assert_allclose(ours[name], twin[name], rtol=1e-5)
    # An instance blends its normals before it stretches them, and a flat copy afterwards.
    tolerance = np.where(twin["id.object"] > 1, 0.03, 1e-4)
    for name in ("normal.X", "normal.Y", "normal.Z"):
        assert (abs(ours[name] - twin[name]) < tolerance).all()
    assert instanced.nbytes < 30e6


def test_both_devices_render_instances_alike(gpu: str, tmp_path: Path) -> None:
    for name, material in MATERIALS.items():
        file = lit(rings(tmp_path / f"{name}.gltf", material, UNSEEN))
        scenes = [gr.Scene.load(file, device) for device in ("cpu", gpu)]
        for integrator in ("whitted", "ao", "path"):
            keys = {**VIEW, "integrator": integrator, "spp": 4, "aovs": ["normal", "albedo", "id"]}
            first, second = (scene.render(**keys) for scene in scenes)
            assert_array_equal(first.pixels, second.pixels)
            np.testing.assert_equal(first.channels, second.channels)


def test_hits_name_the_node_the_copy_and_the_face(
    device: str, tmp_path: Path, random: Random
) -> None:
    scene = gr.Scene.load(rings(tmp_path / "rings.gltf", {}, UNSEEN), device)
    vertices, faces = joined([(moved(RING[0], matrix), RING[1]) for matrix in poses()])
    origins = random.uniform([-4, -1.5, 9], [4, 1.5, 9], (500, 3))
    t, triangle, is_clear = first_hits(vertices[faces], origins, origins * 0 + [0, 0, -1])
    hits, own = scene.cast(origins, [0, 0, -1]), is_clear & (t < np.inf)
    assert own.sum() > 100
    assert_allclose(hits.t[own], t[own], rtol=1e-5)
    nodes = [scene.instances[instance].node for instance in hits.instance[own]]
    assert_array_equal(
        [nodes, hits.face[own]], np.divmod(triangle[own] + len(RING[1]), len(RING[1]))
    )

    places = np.random.default_rng(2).uniform([-9, -9, -2], [9, 9, -1], (UNSEEN, 3))[::500]
    specks = scene.cast(places + [1e-3, 0, 0.01], [0, 0, -1]).instance
    assert [scene.instances[speck].copy for speck in specks] == list(range(0, UNSEEN, 500))


def test_a_forest_takes_the_memory_of_one_tree(device: str, tmp_path: Path) -> None:
    tree = "[[torus]]\nradius = 1\ntube_radius = 0.4\nsegments = 200\n"
    scatter = "scatter = { count = 50000, disc = { radius = 500 }, size = [0.5, 2], turn = 'any' }"
    (tmp_path / "forest.toml").write_text(tree + scatter)
    program = f"""
import gridray
scene = gridray.Scene.load({str(tmp_path / "forest.toml")!r}, {device!r})
image = scene.render(size=(64, 64), spp=1, aovs=["id"], from_=(0, 90, 9), at=(0, 0, 0))
copies = set(image.channels["id.instance"].flat)
peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
print(len(copies), scene.nbytes, int(peak) * 1024)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    copies, on_device, on_host = map(int, done.stdout.split())
    assert copies > 100 and on_device < 1e8 and on_host < 1e9
    about = subprocess.check_output([PROGRAM, "info", "--json", tmp_path / "forest.toml"])
    assert json.loads(about)["triangles"] >= 50_000 * 40_000


def test_far_apart_detail_in_a_file_keeps_its_faces(
    device: str, tmp_path: Path, random: Random
) -> None:
    ring = torus()
    places = random.uniform(-1e5, 1e5, (200, 3))
    vertices, faces = joined([(ring[0] + place, ring[1]) for place in places])
    lines = [f"v {x} {y} {z}" for x, y, z in vertices] + [f"f {a} {b} {c}" for a, b, c in faces + 1]
    (tmp_path / "apart.obj").write_text("\n".join(lines))
    scene = gr.Scene.load(tmp_path / "apart.obj", device)
    origins = random.uniform([-1.4, -1.4, 3], [1.4, 1.4, 3], (400, 3))
    t, face, is_clear = first_hits(ring[0][ring[1]], origins, origins * 0 + [0, 0, -1])
    own = is_clear & (t < np.inf)
    hits = scene.cast(origins[own] + places[:, None], [0, 0, -1])
    assert_array_equal(hits.face, face[own] + len(ring[1]) * np.arange(200)[:, None])
    assert_allclose(hits.t, np.broadcast_to(t[own], hits.t.shape), rtol=1e-5)

    view = {"size": (32, 32), "spp": 1, "aovs": ["depth"], "fov": 40}
    far = scene.render(from_=places[7] + [0, 0, 5], at=places[7], **view)
    hits = gr.Scene(device)
    hits.add(gr.Mesh(*ring))
    near = hits.render(from_=(0, 0, 5), at=(0, 0, 0), **view)
    assert_allclose(far.channels["depth.Z"], near.channels["depth.Z"], rtol=1e-4)


def test_a_survey_with_strays_at_the_origin_is_seen(device: str, tmp_path: Path) -> None:
    x, y = np.mgrid[:150, :150].reshape(2, -1) * 0.1
    points = np.stack([x + 5e5, y + 5.4e6, 300 + np.sin(x)], -1)
    rows = "\n".join("{:.3f} {:.3f} {:.3f}".format(*row) for row in [*points, *np.zeros((400, 3))])
    (tmp_path / "scan.xyz").write_text(rows)
    image = gr.Scene.load(tmp_path / "scan.xyz", device).render(size=(64, 64), spp=1, aovs=["id"])
    assert len(set(image.channels["id.face"].flat)) > 400
