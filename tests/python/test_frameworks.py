"""Arrays of PyTorch, JAX and CuPy, and gradients."""

from collections.abc import Callable
from typing import Any

import gridray as gr
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import aimed_rays, box, pose, rotation, scene_of, torus

Random = np.random.Generator


def converters(framework: str, device: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """From NumPy to the framework on the device, and back."""
    if framework == "cupy" and device == "cpu":
        pytest.skip("CuPy has no arrays on the CPU")
    module = pytest.importorskip(framework)
    if framework == "torch":
        return lambda array: module.tensor(array, device=device), lambda own: own.cpu().numpy()
    if framework == "jax":
        return lambda array: module.device_put(array, module.devices(device)[0]), np.asarray
    return module.asarray, module.asnumpy


@pytest.mark.parametrize("framework", ["torch", "jax", "cupy"])
def test_results_have_the_type_and_device_of_the_input(
    device: str, framework: str, random: Random
) -> None:
    convert, back = converters(framework, device)
    vertices, faces = torus()
    origins, directions = (part.astype(np.float32) for part in aimed_rays(random, 1000))
    poses = np.float32([[pose(random.normal(size=3) / 5, rotation(random))] for _ in range(2)])
    views, far = np.float32([pose((0, 0, -3))] * 2), np.float32(random.uniform(0.7, 2, 1000))
    camera, lidar = gr.Camera.from_fov(60, 20, 12), gr.Lidar.spinning([40, 80], 16)

    def results(own: str, array: Callable[..., Any]) -> list[Any]:
        scene = gr.Scene(own, worlds=2)
        mesh = gr.Mesh(array(np.float32(vertices)), array(np.int32(faces)), deformable=True)
        scene.add(mesh, moving=True)
        scene.add_spheres(array(origins[:50] / 3), array(far[:50] / 20))
        scene.set_poses(array(poses))
        scene.set_vertices(mesh, array(np.float32(vertices * 1.1)))
        starts, ways = array(origins)[None], array(directions)
        return [
            *vars(
                scene.cast(starts, ways, far=array(far), fields=("t", "face", "normal"))
            ).values(),
            scene.occluded(starts[:, ::2], [0.1, 0.2, -1]),
            scene.all_hits(starts, ways, 3).t,
            scene.capture(camera, cam_to_world=array(views)).depth,
            scene.capture(camera, attach=0).depth,
            scene.scan(lidar, array(views)).range,
            scene.signed_distance(starts / 4),
            scene.exposure(starts / 4, ways, directions[:20]),
            *lidar.rays(array(views)),
        ]

    like = convert(origins)
    for ours, expected in zip(results(device, convert), results("cpu", np.asarray), strict=True):
        assert type(ours) is type(like) and ours.device == like.device
        assert back(ours).dtype == expected.dtype
        assert_array_equal(back(ours), expected)


def test_a_tensor_that_wants_gradients_is_refused() -> None:
    torch = pytest.importorskip("torch")
    scene, origins = scene_of("cpu", box()), torch.zeros(2, 3, requires_grad=True)
    with pytest.raises(ValueError, match="origins wants gradients"):
        scene.cast(origins, [0, 0, 1])
    with torch.no_grad():
        assert scene.cast(origins, [0, 0, 1]).t.tolist() == [1, 1]


@pytest.mark.parametrize("moving", [False, True])
def test_gradients_are_those_of_finite_differences(
    device: str, random: Random, moving: bool
) -> None:
    torch = pytest.importorskip("torch")
    import gridray.torch

    vertices, faces = torus(12, 8)
    scene, mesh = gr.Scene(device, worlds=2), gr.Mesh(vertices, faces, deformable=True)
    scene.add_spheres([[0, 0, 0]], 0.5)
    scene.add(mesh, pose(0.1, rotation(random) * [1, 1.2, -0.8]), moving=moving)
    if moving:
        scene.set_poses([[pose(0.1, rotation(random) * [1, 1.2, -0.8])] for _ in range(2)])
    origins, directions = aimed_rays(random, 600)
    inputs = [origins.reshape(2, 300, 3), directions.reshape(2, 300, 3), vertices]
    tensors = [torch.tensor(part, device=device, requires_grad=True) for part in inputs]
    t = gridray.torch.cast(scene, *tensors, miss=0)

    def traced(parts: list[Any]) -> gr.Hits:
        scene.set_vertices(mesh, parts[2])
        return scene.cast(*parts[:2], miss=0, fields=("t", "instance", "face", "normal"))

    plain = traced(inputs)
    assert_array_equal(t.detach().cpu(), plain.t)
    is_steep = abs((plain.normal * inputs[1]).sum(-1)) > 2
    for index, part in enumerate(inputs):
        step = random.uniform(-1e-3, 1e-3, part.shape)
        ahead, behind = (
            traced([*inputs[:index], part + sign * step, *inputs[index + 1 :]]) for sign in (1, -1)
        )
        # The misses are summed too, and must spoil nothing.
        is_used = (ahead.face == behind.face) & (ahead.instance == behind.instance)
        is_used &= is_steep | (plain.face < 0)
        assert {0, 1} < set(plain.instance[is_used])
        change = (ahead.t - behind.t) / 2 * is_used
        weights = torch.tensor(np.sign(change) + (plain.face < 0), device=device)
        (gradient,) = torch.autograd.grad((t * weights).sum(), tensors[index], retain_graph=True)
        assert_allclose((gradient.cpu().numpy() * step).sum(), abs(change).sum(), rtol=2e-3)
