"""The jobs. Each times whole calls from PyTorch's tensors, but `rays`, which times kernels."""

import warnings
from functools import partial
from typing import Any

import gridray as gr
import numpy as np
import torch
import warp as wp
from contest import Call, Contest

import kernels
import scenes
from scenes import Array, Triangles

# Distances agree if they are closer than this share of the scene's size.
SAME_PLACE = 1e-4


def in_tiles(rays: torch.Tensor) -> torch.Tensor:
    """Rows of (H, W, 3) in tiles of 8 by 4."""
    return rays.reshape(len(rays) // 4, 4, -1, 8, 3).transpose(1, 2).reshape(-1, 3)


def cast_both(c: Contest, name: str, mesh: Triangles, batches: dict[str, tuple[Any, Any]]) -> None:
    scene = c.scene(mesh)
    meshes = {builder: c.warp_mesh(mesh, builder) for builder in c.builders}

    def ours(origins: Any, directions: Any) -> Any:
        return scene.cast(origins, directions, fields=("t", "face")).t

    def from_numpy(mesh: Any, origins: Array, directions: Array) -> Array:
        rays = [wp.array(array, dtype=wp.vec3, device=c.device) for array in (origins, directions)]
        t, face = (wp.empty(len(origins), dtype=dtype, device=c.device) for dtype in (float, int))
        c.launch(kernels.cast, len(origins), mesh.id, *rays, t, face)
        answers: list[Array] = [t.numpy(), face.numpy()]
        return answers[0]

    for batch, rays in batches.items():
        theirs = c.warp_cast if torch.is_tensor(rays[0]) else from_numpy
        calls: dict[str, Call] = {key: partial(theirs, own, *rays) for key, own in meshes.items()}
        c.run(f"{name}{batch}", partial(ours, *rays), calls, SAME_PLACE * mesh.size)


def lidar(c: Contest) -> None:
    beams = gr.Lidar.spinning(np.linspace(-22.5, 22.5, 64), 1024).directions[..., [0, 2, 1]]
    places = np.linspace([-11, 1.5, 0.1], [11, 1.5, 0.1], c.count(64), dtype=np.float32)
    origins, directions = (
        np.ascontiguousarray(rays.reshape(-1, 3))
        for rays in np.broadcast_arrays(places[:, None, None], beams)
    )

    def part(rays: slice) -> tuple[torch.Tensor, torch.Tensor]:
        return c.tensor(origins[rays]), c.tensor(directions[rays])

    batches: dict[str, tuple[Any, Any]] = {
        ", 1,024 rays": part(slice(0, 1 << 16, 64)),
        ", one sweep": part(slice(1 << 16)),
        f", {len(places)} sweeps": part(slice(None)),
        ", the same from NumPy": (origins, directions),
    }
    cast_both(c, "lidar", scenes.sponza(c.data), batches)


def heights(c: Contest) -> None:
    middles = np.random.default_rng(0).uniform(-490, 490, (c.count(4096), 1, 1, 3)) * [1, 0, 1]
    x, z = np.meshgrid(np.linspace(-0.8, 0.8, 17), np.linspace(-0.5, 0.5, 11))
    origins = (middles + np.stack([x, np.full_like(x, 20), z], -1)).reshape(-1, 3)
    down = np.tile([0, -1, 0], (len(origins), 1))
    rays = c.tensor(origins).float(), c.tensor(down).float()
    cast_both(c, "height scan", scenes.terrain(), {"": rays})


def meshes(c: Contest) -> None:
    def ours(vertices: torch.Tensor, faces: torch.Tensor) -> None:
        scene = gr.Scene(c.device)
        scene.add(gr.Mesh(vertices, faces))
        scene.build()

    for name, mesh in (("dragon", scenes.dragon(c.data)), ("terrain", scenes.terrain())):
        arrays = [c.tensor(array) for array in mesh]
        theirs: dict[str, Call] = {key: partial(c.warp_mesh, arrays, key) for key in c.builders}
        c.run(f"making the {name}", partial(ours, *arrays), theirs, None)


def moving(
    c: Contest,
    name: str,
    still: Triangles,
    bodies: list[Triangles],
    poses: Array,
    camera: gr.Camera,
    views: Array,
) -> None:
    """Sets `poses`, of shape (W, I, 4, 4), and captures one view of each world."""
    worlds, count = poses.shape[:2]
    kinds = np.arange(count, dtype=np.int32) % len(bodies)
    placed, cameras = c.tensor(poses), c.tensor(views)
    scene = c.scene(still, worlds)
    shapes = [gr.Mesh(*body) for body in bodies]
    for kind in kinds:
        scene.add(shapes[kind], moving=True)

    def ours() -> gr.Hits:
        scene.set_poses(placed)
        return scene.capture(camera, cam_to_world=cameras, fields=("depth", "instance"))

    def theirs(builder: str) -> Call:
        meshes = [c.warp_mesh(mesh, builder) for mesh in (still, *bodies)]
        array = partial(wp.array, device=c.device)
        ids = array([mesh.id for mesh in meshes[1:]], dtype=wp.uint64)
        own_kinds = array(kinds, dtype=int)
        boxes = array(np.stack([body.box for body in bodies]), dtype=wp.vec3)
        flat = wp.from_torch(placed.view(-1, 4, 4), dtype=wp.mat44)
        inverses = wp.empty_like(flat)
        corners = [wp.empty(len(flat), dtype=wp.vec3, device=c.device) for _ in range(2)]
        place = partial(
            c.launch, kernels.place, len(flat), flat, own_kinds, boxes, inverses, *corners
        )
        place()
        groups = array(np.repeat(np.arange(worlds), count), dtype=int)
        tree = wp.Bvh(*corners, constructor="lbvh" if builder == "lbvh" else "sah", groups=groups)

        def step() -> torch.Tensor:
            place()
            tree.refit()
            shape = (worlds, camera.height, camera.width)
            depth, instance = c.empty(*shape), c.empty(*shape, dtype=torch.int32)
            scene = (meshes[0].id, tree.id, ids, own_kinds, inverses)
            size = (worlds, camera.height * camera.width)
            c.launch(kernels.capture, size, *scene, cameras, float(camera.K[0, 0]), depth, instance)
            return depth

        return step

    share = float((ours().instance > 0).float().mean())
    name += f", {worlds:,} × {count:,}, with {share:.0%} of the pixels on them"
    calls = {builder: theirs(builder) for builder in c.builders}
    c.run(name, lambda: ours().depth, calls, SAME_PLACE * still.size)
    print(f"| (gridray holds {scene.nbytes / 1e6:.0f} MB for that) | | | | |")


def worlds(c: Contest) -> None:
    random, shape = np.random.default_rng(0), (c.count(1024), 24)
    places = random.uniform([-7, 0, -1.7], [1, 2.5, 1.7], (*shape, 3))
    poses = scenes.upright(places, random.uniform(0, 2 * np.pi, shape))
    eyes = random.uniform([-10, 1.2, -0.5], [-9, 1.8, 0.5], (shape[0], 3))
    views = np.stack([scenes.looking(eye, [0, 1.5, 0]) for eye in eyes])
    bodies = [scenes.bunny(c.data).standing(1), scenes.dragon(c.data).standing(1)]
    moving(
        c, "worlds", scenes.sponza(c.data), bodies, poses, gr.Camera.from_fov(60, 128, 128), views
    )


def herd(c: Contest) -> None:
    random = np.random.default_rng(0)
    x, z = random.uniform(-500, 500, (2, 1, c.count(100_000)))
    places = np.stack([x, scenes.ground_height(x, z), z], -1)
    poses = scenes.upright(places, random.uniform(0, 2 * np.pi, x.shape))
    camera = gr.Camera.from_fov(50, *picture_size(c))
    view = scenes.looking([0, 12, 0], [60, 0, 20])[None]
    moving(c, "herd", scenes.terrain(), [scenes.dragon(c.data).standing(2)], poses, camera, view)


def picture_size(c: Contest) -> tuple[int, int]:
    return min(c.count(2560, 8), 2560), min(c.count(1440, 4), 1440)


def deform(c: Contest) -> None:
    dragon = scenes.dragon(c.data).standing(1)
    bent = c.tensor(dragon.vertices)
    bent = bent + 0.03 * torch.sin(8 * bent.roll(1, 1))
    side = min(c.count(1024, 8), 1024)
    view = c.tensor(scenes.looking([0.3, 0.6, 1.4], [0, 0.35, 0]))
    rays = [in_tiles(own) for own in gr.Camera.from_fov(40, side, side).rays(cam_to_world=view)]
    scene, mesh = gr.Scene(c.device), gr.Mesh(*dragon, deformable=True)
    scene.add(mesh)

    def ours() -> Any:
        scene.set_vertices(mesh, bent)
        return scene.cast(*rays, fields=("t", "face")).t

    def theirs(mesh: Any) -> torch.Tensor:
        wp.copy(mesh.points, wp.from_torch(bent, dtype=wp.vec3))
        mesh.refit()
        return c.warp_cast(mesh, *rays)

    copies = {key: c.warp_mesh((dragon.vertices.copy(), dragon.faces), key) for key in c.builders}
    c.run("deform", ours, {key: partial(theirs, own) for key, own in copies.items()}, SAME_PLACE)


def warp_signed(c: Contest, mesh: Any, points: torch.Tensor) -> torch.Tensor:
    distance = c.empty(len(points))
    c.launch(kernels.signed, len(points), mesh.id, points, distance)
    return distance


def points(c: Contest) -> None:
    dragon = scenes.dragon(c.data)
    scene = c.scene(dragon)
    meshes = {builder: c.warp_mesh(dragon, builder) for builder in c.builders}

    def our_closest(points: torch.Tensor) -> Any:
        return scene.closest_point(points).distance

    def their_closest(mesh: Any, points: torch.Tensor) -> torch.Tensor:
        count = len(points)
        outputs = c.empty(count), c.empty(count, 3), c.empty(count, dtype=torch.int32)
        c.launch(kernels.closest, count, mesh.id, points, *outputs)
        return outputs[0]

    # The scan has holes, so its signs are not defined, and `signs` compares those of a solid.
    warnings.filterwarnings("ignore", "a mesh is not closed")
    for name, spread in (("near", scenes.near_surface), ("box", scenes.through_box)):
        asked = c.tensor(spread(dragon, c.count(1 << 20)))
        calls: dict[str, Call] = {
            key: partial(their_closest, own, asked) for key, own in meshes.items()
        }
        c.run(f"closest, {name}", partial(our_closest, asked), calls, SAME_PLACE * dragon.size)
        calls = {key: partial(warp_signed, c, own, asked) for key, own in meshes.items()}
        c.run(f"signed distance, {name}", partial(scene.signed_distance, asked), calls, None)


def signs(c: Contest) -> None:
    mesh, solid = scenes.blocks()
    asked, inside = scenes.points_among(solid, c.count(1 << 20))
    answers = (
        c.scene(mesh).signed_distance(c.tensor(asked)),
        warp_signed(c, peer := c.warp_mesh(mesh, c.builders[0]), c.tensor(asked)),
    )
    ours, theirs = (int(((own < 0) != c.tensor(inside)).sum()) for own in answers)
    del peer
    c.has_agreed &= ours == 0
    print(f"| (wrong signs among {len(asked):,} points) | {ours} | {theirs} | | |")


def ray_kinds(c: Contest, name: str, mesh: Triangles, view: list[list[float]]) -> None:
    """`view` has the eye, the target and a light. Each hit sends a shadow ray and a bounce."""
    scene = c.scene(mesh)
    meshes = {builder: c.warp_mesh(mesh, builder) for builder in c.builders}
    camera, pose = gr.Camera.from_fov(50, *picture_size(c)), c.tensor(scenes.looking(*view[:2]))
    origins, directions = (in_tiles(own) for own in camera.rays(cam_to_world=pose))
    hits = scene.cast(origins, directions, fields=("t", "position", "normal"))
    is_hit = hits.t.isfinite()
    normals = (hits.normal * -(hits.normal * directions).sum(1, keepdim=True).sign())[is_hit]
    starts = hits.position[is_hit] + 1e-4 * hits.t[is_hit, None] * normals
    torch.manual_seed(0)
    bounces = normals + torch.nn.functional.normalize(torch.randn_like(normals))

    def closest(kind: str, origins: torch.Tensor, directions: torch.Tensor) -> None:
        def ours() -> Any:
            return scene.cast(
                origins, directions, fields=("t", "face"), coherent=kind != "bounce"
            ).t

        calls: dict[str, Call] = {
            key: partial(c.warp_cast, own, origins, directions) for key, own in meshes.items()
        }
        c.run(f"{name}, {kind}, kernel time", ours, calls, SAME_PLACE * mesh.size, c.kernel_time)

    def blocked(mesh: Any) -> torch.Tensor:
        answers = c.empty(len(starts), dtype=torch.bool)
        c.launch(kernels.occluded, len(starts), mesh.id, starts, to_light, answers)
        return answers

    closest("primary", origins, directions)
    to_light = c.tensor(view[2]).float() - starts
    calls: dict[str, Call] = {key: partial(blocked, own) for key, own in meshes.items()}
    ours = partial(scene.occluded, starts, to_light, far=1.0)
    c.run(f"{name}, shadow, kernel time", ours, calls, 0.5, c.kernel_time)
    closest("bounce", starts, torch.nn.functional.normalize(bounces))


def rays(c: Contest) -> None:
    ray_kinds(c, "sponza", scenes.sponza(c.data), [[-14, 4, 0.5], [10, 5, -0.3], [0, 12, 0]])
    dragon = scenes.dragon(c.data).standing(1)
    ray_kinds(c, "dragon", dragon, [[0.3, 0.6, 1.0], [0, 0.35, 0], [2, 3, 1]])
    ray_kinds(c, "terrain", scenes.terrain(), [[0, 12, 0], [60, 0, 20], [900, 600, -400]])
    ray_kinds(c, "needles", scenes.needles(), [[1.4, 0.6, -0.3], [0.5, 0.5, 0.5], [2, 3, 1]])


def apart(c: Contest) -> None:
    view: list[list[float]] = [[0.6, 0.9, 1.9], [0, 0.35, 0], [90, 160, 40]]
    ray_kinds(c, "far apart", scenes.far_apart(c.data), view)


ALL = {
    job.__name__: job
    for job in (lidar, heights, meshes, worlds, herd, deform, points, signs, rays, apart)
}
