"""Importing, threads, forks, Ctrl-C and pickling."""

import pickle
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gridray as gr
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracles import BOX_QUADS, aimed_rays, box, pose, scene_of, torus


def run(program: str) -> str:
    start = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
    command = [sys.executable, "-c", start + textwrap.dedent(program)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_starts_no_thread_and_loads_no_framework_or_driver() -> None:
    program = """
        import os, numpy
        before = len(os.listdir("/proc/self/task"))
        import gridray
        started = len(os.listdir("/proc/self/task")) - before
        print(started, "libcuda" in open("/proc/self/maps").read())
        print(sorted({"torch", "jax", "cupy"} & set(sys.modules)))
    """
    assert run(program) == "0 False\n[]"


def test_threads_may_share_a_scene(device: str, random: np.random.Generator) -> None:
    scene, batches = scene_of(device, torus()), [aimed_rays(random, 20_000) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda rays: scene.cast(*rays).t, batches))
    assert_array_equal(together, [scene.cast(*rays).t for rays in batches])


@pytest.mark.parametrize(
    "endless",
    [
        "scene.exposure(numpy.zeros((4_000_000, 3)), [0, 0, 1], numpy.ones((2000, 3)))",
        "scene.render(spp=1 << 24, integrator='path', size=(256, 256))",
    ],
)
def test_ctrl_c_ends_a_call_and_leaves_the_scene_usable(endless: str) -> None:
    # The signal comes from a Python thread, which runs only if the call has released the GIL.
    program = f"""
        import numpy, os, signal, threading, oracles
        signal.signal(signal.SIGINT, signal.default_int_handler)
        scene = oracles.scene_of("cpu", oracles.box())
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {endless}
        except KeyboardInterrupt:
            print(scene.cast([0, 0, 5], [0, 0, -1]).t)
    """
    assert run(program) == "4.0"


def test_a_forked_child_can_use_the_cpu_and_is_told_of_spawn(device: str) -> None:
    program = f"""
        import numpy, os, oracles
        scene = oracles.scene_of({device!r}, oracles.box())
        rays = numpy.zeros((100_000, 3)), [0, 0, 1]
        scene.cast(*rays)
        if os.fork() == 0:
            try:
                print(scene.cast(*rays).t.sum(), flush=True)
            except RuntimeError as error:
                print(error, flush=True)
            print(oracles.scene_of("cpu", oracles.box(2)).cast(*rays).t.sum(), flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
        print(scene.cast(*rays).t.sum())
    """
    old, new, parent = run(program).splitlines()
    assert old == "100000.0" if device == "cpu" else "spawn" in old
    assert (new, parent) == ("200000.0", "100000.0")


def test_meshes_scenes_and_sensors_pickle(device: str, tmp_path: Path) -> None:
    (tmp_path / "ball.toml").write_text("[[sphere]]\ncenter = [0, 2, 0]\nradius = 0.5")
    scene = gr.Scene.load(tmp_path / "ball.toml", device, worlds=2, scale=0.8)
    cloth = gr.Mesh(box()[0], BOX_QUADS, deformable=True)
    scene.add(cloth, moving=True, label=4, material={"color": [0.2, 0.3, 0.4]})
    scene.add(gr.Mesh(*torus()), pose(0.5), worlds=[1])
    balls = scene.add_spheres([[2, 0, 0]], [0.4], colors=[[1, 0, 0.5]])
    scene.set_poses([[pose(0.1)], [pose(-0.7)]])
    scene.set_vertices(cloth, box(0.6)[0])
    scene.set_centers(balls, [[-2, 0, 0]])
    camera = gr.Camera(gr.Camera.from_fov(70, 32, 32).K, 32, 32, distortion=[0.1, 0, 0, 0])
    originals = (scene, cloth, camera, gr.Lidar.spinning([70, 80], 16))
    copies = pickle.loads(pickle.dumps(originals))

    def seen(
        scene: gr.Scene, cloth: gr.Mesh, camera: gr.Camera, lidar: gr.Lidar
    ) -> list[np.ndarray]:
        view, fields = pose((0, 0, -5)), ("depth", "instance", "label", "face", "color")
        hits = pickle.loads(pickle.dumps(scene.capture(camera, cam_to_world=view, fields=fields)))
        assert set(hits.instance.flat) == {-1, 0, 1, 2, 3}
        scene.set_vertices(cloth, box(1.5)[0])
        return [*vars(hits).values(), scene.scan(lidar, view).range]

    for copy, original in zip(seen(*copies), seen(*originals), strict=True):
        assert_array_equal(copy, original)
