"""What only a GPU has: streams, graphs, and the same bits as the CPU."""

from typing import Any

import gridray as gr
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracles import aimed_rays, box, floor, joined, pose, rotation, scene_of, torus

Random = np.random.Generator
FIELDS = ["instance", "label", "face", "triangle", "barycentric", "position"]
FIELDS += ["normal", "shading_normal", "uv", "color"]


@pytest.fixture
def torch(gpu: str) -> Any:
    return pytest.importorskip("torch")


def everything(device: str, kind: str) -> list[Any]:
    random, scene = np.random.default_rng(3), gr.Scene(device, worlds=2)
    vertices, faces = torus(90, 50, bumps=0.1)
    mesh = gr.Mesh(vertices, faces, deformable=kind == "deformable")
    for label in range(5):
        matrix = pose(random.normal(size=3), rotation(random) * random.uniform(-1, 1, 3))
        scene.add(mesh, matrix, moving=kind != "flat" and label > 0, label=label)
    if kind == "spheres":
        stretch = pose(0.0, np.diag([1, 2, 0.5]))
        scene.add_spheres(random.normal(size=(999, 3)), 0.05, pose=stretch)
    if kind == "clusters":
        scene.add(gr.Mesh(*joined([box((1e5, 1e5, 1), (0, 0, -4)), (vertices + 3e4, faces)])))
    if kind == "deformable":
        scene.set_vertices(mesh, vertices * [1, 1.3, 0.7])
    origins, directions = aimed_rays(random, 40_000)
    camera = gr.Camera.from_fov(70, 96, 64)
    lens = gr.Camera(camera.K, 96, 64, distortion=[-0.1, 0.02, 0.001, 0.002, 0.003])
    answers = []
    for dtype in (np.float32, np.float64):
        starts, ways, view = (
            part.astype(dtype) for part in (origins[None], directions, pose((0, 0, -3)))
        )
        for hits in (
            scene.cast(starts, ways),
            scene.cast(starts, ways, coherent=False),
            scene.cast(starts, ways, fields=["t", *FIELDS]),
            scene.all_hits(starts[:, :5000], ways[:5000], 4, fields=["t", *FIELDS], skip=1),
            scene.closest_point(starts / 3, fields=["distance", "signed_distance", *FIELDS]),
            scene.capture(lens, cam_to_world=view),
            scene.capture(camera, world_to_cam=view, attach=2, fields=["range", "rgb", *FIELDS]),
            scene.capture(gr.Camera.equirectangular(64, 32), cam_to_world=view, fields=FIELDS),
        ):
            answers.extend(vars(hits).values())
        answers.append(scene.occluded(starts, ways, far=0.8))
        answers.append(scene.exposure(starts[:, :2000] / 3, ways[:2000], directions[:30]))
    return answers


@pytest.mark.parametrize("kind", ["flat", "moving", "deformable", "spheres", "clusters"])
def test_both_devices_give_the_same_bits(gpu: str, kind: str) -> None:
    for ours, theirs in zip(everything(gpu, kind), everything("cpu", kind), strict=True):
        assert_array_equal(ours, theirs)
        assert ours.tobytes() == theirs.tobytes()


def test_host_arrays_pass_in_pieces(gpu: str, random: Random) -> None:
    origins, directions = (part.reshape(1000, 1500, 3) for part in aimed_rays(random, 1_500_000))
    camera, views = gr.Camera.from_fov(60, 1200, 1000), [pose((0, 0, -z)) for z in range(2, 9)]
    ours, theirs = scene_of(gpu, torus()), scene_of("cpu", torus())
    assert_array_equal(ours.cast(origins, directions).face, theirs.cast(origins, directions).face)
    assert_array_equal(*(own.capture(camera, cam_to_world=views).depth for own in (ours, theirs)))


@pytest.mark.parametrize("how", ["current", "given"])
def test_a_query_follows_a_stream_that_is_still_writing_its_input(torch: Any, how: str) -> None:
    scene, side = scene_of("cuda", floor(9)), torch.cuda.Stream()
    origins, down = torch.zeros(1000, 3, device="cuda"), torch.tensor([0.0, 0, -1], device="cuda")
    hits = scene.cast(origins, down)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(500_000_000)
        origins[:, 2] = 7
        if how == "current":
            hits = scene.cast(origins, down)
    if how == "given":
        hits = scene.cast(origins, down, stream=side)
    assert not side.query(), "the call must not wait"
    side.synchronize()
    assert (hits.t == 7).all()


def test_a_query_follows_poses_that_another_stream_sets(torch: Any) -> None:
    scene, side = gr.Scene("cuda"), torch.cuda.Stream()
    scene.add(gr.Mesh(*floor(9)), moving=True)
    first, second = (torch.tensor(pose((0, 0, z))[None], device="cuda") for z in (1, 2))
    ray = torch.tensor([[0.0, 1, 9], [0, 0, -1]], device="cuda")
    scene.set_poses(first)
    scene.cast(*ray)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(500_000_000)
        scene.set_poses(second)
    hits = scene.cast(*ray)
    assert not side.query(), "the calls must not wait"
    assert hits.t == 7 and scene.cast([0, 1, 9], [0, 0, -1]).t == 7


def test_a_graph_replays_a_whole_step_with_new_inputs(torch: Any, random: Random) -> None:
    vertices, faces = torus()
    camera, lidar = gr.Camera.from_fov(70, 32, 24), gr.Lidar.spinning([-20, 0, 20], 64)

    def inputs() -> list[Any]:
        poses = [[pose(random.normal(size=3) / 3, rotation(random))] for _ in range(4)]
        shape = vertices * random.uniform(0.5, 1.5, 3)
        return [np.float32(part) for part in (poses, shape, *aimed_rays(random, 40_000))]

    def stepper(device: str) -> Any:
        scene, mesh = gr.Scene(device, worlds=4), gr.Mesh(vertices, faces, deformable=True)
        scene.add(gr.Mesh(*box(4)))
        link = scene.add(mesh, moving=True)

        def step(
            poses: Any, shape: Any, origins: Any, directions: Any, out: list[Any]
        ) -> list[Any]:
            scene.set_poses(poses)
            scene.set_vertices(mesh, shape)
            return [
                scene.cast(origins[None], directions, out=out[0]),
                scene.capture(camera, attach=link, fields=("depth", "rgb"), out=out[1]),
                scene.scan(lidar, attach=link, skip=link, out=out[2]),
                scene.closest_point(directions[None], fields="signed_distance", out=out[3]),
            ]

        return step

    on_gpu, on_cpu = stepper("cuda"), stepper("cpu")
    tensors = [torch.tensor(part, device="cuda") for part in inputs()]
    out, graph = on_gpu(*tensors, [None] * 4), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        on_gpu(*tensors, out)
    for _ in range(2):
        new = inputs()
        for tensor, part in zip(tensors, new, strict=True):
            tensor.copy_(torch.from_numpy(part))
        graph.replay()
        for ours, expected in zip(out, on_cpu(*new, [None] * 4), strict=True):
            for field, values in vars(expected).items():
                assert_array_equal(ours[field].cpu(), values)


def test_devices_must_match(torch: Any) -> None:
    origins = torch.zeros(4, 3, device="cuda")
    with pytest.raises(ValueError, match="origins is on gpu:0, but the scene is on the host"):
        scene_of("cpu", box()).cast(origins, origins)
    with pytest.raises(ValueError, match="directions is on the host"):
        scene_of("cuda", box()).cast(origins, np.ones((4, 3)))


def test_a_world_out_of_range_on_the_device_is_a_miss(torch: Any) -> None:
    scene, worlds = gr.Scene("cuda", worlds=2), torch.tensor([0, 1, 2, -1, 1 << 40], device="cuda")
    scene.add(gr.Mesh(*box()))
    hits = scene.cast(torch.zeros(3, device="cuda"), [0, 0, 1], world=worlds)
    assert hits.instance.tolist() == [0, 0, -1, -1, -1]


def test_a_bad_index_on_the_device_is_named(torch: Any) -> None:
    faces = torch.tensor([[0, 1, 2], [0, 1, 3]], device="cuda")
    with pytest.raises(ValueError, match="row 1 of faces"):
        gr.Mesh(torch.eye(3, device="cuda"), faces)
