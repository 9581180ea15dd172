"""Cameras, lidars and sums over a sky."""

from pathlib import Path

import gridray as gr
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import box, floor, pose, rotation, scene_of, torus, unit

Random = np.random.Generator
K = np.array([[70, 0, 33.2], [0, 64, 21.7], [0, 0, 1]])
# From above, with y down.
LOOKING_DOWN = np.diag([1.0, -1, -1])
LENS = [
    -0.2,
    0.05,
    0.003,
    -0.002,
    0.01,
    0.02,
    -0.01,
    0.005,
    0.004,
    -0.001,
    0.003,
    0.001,
    0.03,
    -0.02,
]


@pytest.mark.parametrize("terms", [0, 4, 5, 8, 12, 14])
def test_opencv_projects_each_hit_back_to_its_pixel(
    device: str, random: Random, terms: int
) -> None:
    cv2 = pytest.importorskip("cv2")
    scene = scene_of(device, torus(), box(6))
    world_to_cam = pose((0.2, -0.1, 3), rotation(random))
    camera = gr.Camera(K, 64, 48, distortion=LENS[:terms] or None)
    hits = scene.capture(camera, world_to_cam=world_to_cam, fields=("depth", "range", "position"))

    turn, shift = world_to_cam[:3, :3], world_to_cam[:3, 3]
    lens = np.array(LENS[:terms] or [0.0] * 4)
    pixels, _ = cv2.projectPoints(
        hits.position.reshape(-1, 3), cv2.Rodrigues(turn)[0], shift, K, lens
    )
    expected = np.stack(np.meshgrid(np.arange(64), np.arange(48)), -1)
    assert_allclose(pixels.reshape(48, 64, 2), expected, atol=1e-3)
    local = hits.position @ turn.T + shift
    assert_allclose(hits.depth, local[..., 2], rtol=1e-5)
    assert_allclose(hits.range, np.linalg.norm(local, axis=-1), rtol=1e-5)


def test_conventions_of_a_camera() -> None:
    skewed = K + [[0, 5, 0], [0, 0, 0], [0, 0, 0]]
    pixels = np.stack([*np.meshgrid(np.arange(64), np.arange(48)), np.ones((48, 64))], -1)
    _, directions = gr.Camera(skewed, 64, 48).rays()
    assert_allclose(directions @ skewed.T, pixels, atol=1e-4)
    _, colmap = gr.Camera(skewed, 64, 48, pixel_center=0.5).rays()
    assert_allclose(colmap @ skewed.T, pixels + [0.5, 0.5, 0], atol=1e-4)
    assert_array_equal(gr.Camera(skewed, 64, 48, axes="opengl").rays()[1], directions * [1, -1, -1])
    assert_allclose(gr.Camera.from_fov(90, 4, 2).rays()[1][0, 0], [-1.5, -0.5, 1], rtol=1e-6)

    origins, directions = gr.Camera.orthographic(2, 4, 2).rays()
    assert origins[0, 0].tolist() == [-1.5, -0.5, 0] and (directions == [0, 0, 1]).all()
    _, directions = gr.Camera.equirectangular(4, 2).rays()
    assert_allclose(directions[0, 2], [0.5, -(0.5**0.5), 0.5], atol=1e-6)
    assert_allclose(directions[1, 0], [-0.5, 0.5**0.5, -0.5], atol=1e-6)


@pytest.mark.parametrize("moving", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_sensor_traces_the_rays_that_it_shows(
    device: str, random: Random, moving: bool, dtype: type
) -> None:
    scene = gr.Scene(device)
    scene.add(gr.Mesh(*torus()), moving=moving)
    poses = np.array([pose(turn @ [0, 0, -2.5], turn) for turn in map(rotation, [random] * 6)])
    poses = poses.reshape(2, 3, 4, 4).astype(dtype)
    batched = gr.Camera(K * np.array([1, 0.5, 2])[:, None, None] ** [[1], [1], [0]], 61, 47)
    cameras = [batched, gr.Camera.orthographic(3, 30, 9), gr.Camera.equirectangular(40, 20)]
    for camera in cameras:
        hits = scene.capture(camera, cam_to_world=poses, far=3, fields=("t", "face", "normal"))
        cast = scene.cast(*camera.rays(cam_to_world=poses), far=3, fields=vars(hits))
        assert hits.t.shape == (2, 3, camera.height, camera.width) and (hits.face >= 0).sum() > 99
        for field in vars(hits):
            assert_array_equal(hits[field], cast[field])
    lidar = gr.Lidar.spinning(np.linspace(-80, 80, 9), 33)
    assert_array_equal(scene.scan(lidar, poses, fields="t").t, scene.cast(*lidar.rays(poses)).t)
    alone = gr.Camera(batched.K[1], 61, 47)
    both = (scene.capture(camera, cam_to_world=poses).depth[:, 1] for camera in (batched, alone))
    assert_array_equal(*both)


def test_a_lidar_has_x_ahead_y_left_and_z_up(device: str) -> None:
    scene = scene_of(device, box((1, 2, 3), (0.5, 0.25, 1)))
    ranges = scene.scan(gr.Lidar.spinning([0, 90], 4)).range
    assert_allclose(ranges, [[1.5, 2.25, 0.5, 1.75], [4] * 4], rtol=1e-6)
    long = scene.scan(gr.Lidar([[10.0, 0, 0]]), fields=("range", "t"))
    assert_allclose([long.range, long.t], [[1.5], [0.15]], rtol=1e-6)


def test_a_sensor_follows_the_instance_that_it_is_attached_to(device: str) -> None:
    scene = gr.Scene(device, worlds=3)
    scene.add(gr.Mesh(*floor(50)))
    mast = scene.add(gr.Mesh(*box(0.5)), pose((9, 0, 7), LOOKING_DOWN))
    link = scene.add(gr.Mesh(*box(0.5)), moving=True)
    scene.set_poses([[pose((0, 0, height), LOOKING_DOWN)] for height in (2, 3, 4)])
    camera, mount = gr.Camera.from_fov(40, 8, 6), pose((0, 0, 0.25))
    inside = scene.capture(camera, cam_to_world=mount, attach=link).depth
    beyond = scene.capture(camera, cam_to_world=mount, attach=link, skip=link).depth
    assert_allclose(inside, np.full((3, 6, 8), 0.25), rtol=1e-5)
    assert_allclose(beyond.reshape(3, -1).T, [[1.75, 2.75, 3.75]] * 48, rtol=1e-5)
    assert_allclose(scene.capture(camera, attach=mast, skip=mast).depth, 7, rtol=1e-5)


def test_rgb_is_lambertian_with_shadows(device: str, tmp_path: Path) -> None:
    path = tmp_path / "lit.toml"
    path.write_text(
        "[[sphere]]\nradius = 1\ncenter = [50, 50, 0]\n"
        "[[directional_light]]\ndirection = [3, 0, -4]\nintensity = 3.14159265\n"
        "[environment]\ncolor = 0.125\n"
    )
    scene = gr.Scene.load(path, device)
    scene.add(gr.Mesh(*floor(9)), material=(0.8, 0.4, 0.2))
    scene.add(gr.Mesh(*floor(0.5)), pose((-3, 0, 4)), moving=True)
    camera = gr.Camera.orthographic(1, 3, 1)
    rgb = scene.capture(camera, cam_to_world=pose((0, 0, 1), LOOKING_DOWN), fields="rgb").rgb
    assert_allclose(rgb[0], np.outer([0.925, 0.125, 0.925], [0.8, 0.4, 0.2]), rtol=1e-5)


def test_rgb_has_a_light_of_its_own(device: str) -> None:
    camera = gr.Camera.from_fov(60, 32, 32)
    hits = scene_of(device, torus()).capture(
        camera, cam_to_world=pose((0, 0, 4), LOOKING_DOWN), fields=("rgb", "face")
    )
    assert not hits.rgb[hits.face < 0].any()
    assert 0.05 < hits.rgb[hits.face >= 0].min() < hits.rgb.max() / 2 < 0.5


def test_exposure_sums_what_each_point_sees(device: str, random: Random) -> None:
    scene = scene_of(device, floor(5), (torus()[0] + [0, 0, 1], torus()[1]))
    points = random.uniform(-2, 2, (10, 20, 3)) * [1, 1, 0]
    directions, weights = random.normal(size=(150, 3)), random.uniform(size=150)
    is_seen = ~scene.occluded(points[..., None, :] + [0, 0, 1e-5], unit(directions), far=1.5)
    is_seen &= directions[:, 2] > 0
    for cosine, factors in ((True, unit(directions)[:, 2]), (False, 1)):
        sums = scene.exposure(
            points, [0, 0, 2], directions, weights=weights, far=1.5, cosine=cosine
        )
        assert_allclose(sums, is_seen @ (weights * factors), rtol=1e-5)
    assert is_seen.sum(-1).min() < 0.8 * is_seen.sum(-1).max()


@pytest.mark.parametrize(
    ("scale", "place", "dtype"),
    [
        (1, 0, np.float32),
        (1e-4, 0, np.float32),
        (1e5, 0, np.float32),
        (1, 500, np.float32),
        (1, 5e6, np.float64),
    ],
)
@pytest.mark.parametrize("moving", [False, True])
def test_no_surface_shades_its_own_points(
    device: str, random: Random, scale: float, place: float, dtype: type, moving: bool
) -> None:
    turn, scene = rotation(random), gr.Scene(device)
    scene.add(gr.Mesh(*floor(1)), pose(place, turn * scale), moving=moving)
    points = (random.uniform(-1, 1, (500, 3)) * [1, 1, 0]) @ turn.T * scale + place
    above = random.normal(size=(40, 3))
    above[:, 2] = np.geomspace(1e-4, 1, 40)
    sums = scene.exposure(points.astype(dtype), turn[:, 2], above @ turn.T, cosine=False)
    assert (sums == 40).all()
