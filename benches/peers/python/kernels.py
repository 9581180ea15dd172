"""What a user of Warp writes for each job. Pixels are taken in tiles of 8 by 4."""

import warp as wp

wp.set_module_options({"enable_backward": False})
FAR = 1.0e30


@wp.func
def tiled(thread: int, width: int) -> wp.vec2i:
    tile = thread // 32
    across = width // 8
    return wp.vec2i(tile % across * 8 + thread % 8, tile // across * 4 + thread % 32 // 8)


@wp.func
def pixel_direction(pose: wp.mat44, pixel: wp.vec2i, size: wp.vec2i, focal: float) -> wp.vec3:
    x = (float(pixel[0]) - float(size[0] - 1) / 2.0) / focal
    y = (float(pixel[1]) - float(size[1] - 1) / 2.0) / focal
    return wp.transform_vector(pose, wp.vec3(x, y, 1.0))


@wp.kernel
def cast(
    mesh: wp.uint64,
    origins: wp.array[wp.vec3],
    directions: wp.array[wp.vec3],
    t: wp.array[float],
    face: wp.array[int],
) -> None:
    ray = wp.tid()
    hit = wp.mesh_query_ray(mesh, origins[ray], directions[ray], FAR)
    t[ray] = wp.where(hit.result, hit.t, wp.inf)
    face[ray] = wp.where(hit.result, hit.face, -1)


@wp.kernel
def occluded(
    mesh: wp.uint64,
    origins: wp.array[wp.vec3],
    directions: wp.array[wp.vec3],
    blocked: wp.array[wp.bool],
) -> None:
    ray = wp.tid()
    blocked[ray] = wp.mesh_query_ray_anyhit(mesh, origins[ray], directions[ray], 1.0)


@wp.kernel
def place(
    poses: wp.array[wp.mat44],
    kinds: wp.array[int],
    boxes: wp.array2d[wp.vec3],
    inverses: wp.array[wp.mat44],
    lowers: wp.array[wp.vec3],
    uppers: wp.array[wp.vec3],
) -> None:
    instance = wp.tid()
    pose = poses[instance]
    kind = kinds[instance % kinds.shape[0]]
    middle = wp.transform_point(pose, (boxes[kind, 0] + boxes[kind, 1]) / 2.0)
    half = (boxes[kind, 1] - boxes[kind, 0]) / 2.0
    reach = wp.vec3()
    for row in range(3):
        for column in range(3):
            reach[row] += wp.abs(pose[row, column]) * half[column]
    inverses[instance] = wp.inverse(pose)
    lowers[instance] = middle - reach
    uppers[instance] = middle + reach


@wp.kernel
def capture(
    still: wp.uint64,
    tree: wp.uint64,
    meshes: wp.array[wp.uint64],
    kinds: wp.array[int],
    inverses: wp.array[wp.mat44],
    cameras: wp.array[wp.mat44],
    focal: float,
    depth: wp.array3d[float],
    instance: wp.array3d[int],
) -> None:
    world, thread = wp.tid()
    pixel = tiled(thread, depth.shape[2])
    origin = wp.transform_point(cameras[world], wp.vec3())
    size = wp.vec2i(depth.shape[2], depth.shape[1])
    direction = pixel_direction(cameras[world], pixel, size, focal)
    hit = wp.mesh_query_ray(still, origin, direction, FAR)
    # Warp takes a variable that a loop changes only from a constructor.
    best = float(wp.where(hit.result, hit.t, FAR))
    seen = int(wp.where(hit.result, 0, -1))
    other = int(0)  # noqa: UP018
    query = wp.bvh_query_ray(tree, origin, direction, wp.bvh_get_group_root(tree, world))
    while wp.bvh_query_next(query, other, best):
        own = other % kinds.shape[0]
        start = wp.transform_point(inverses[other], origin)
        along = wp.transform_vector(inverses[other], direction)
        inner = wp.mesh_query_ray(meshes[kinds[own]], start, along, best)
        if inner.result:
            best = inner.t
            seen = own + 1
    depth[world, pixel[1], pixel[0]] = wp.where(seen < 0, wp.inf, best)
    instance[world, pixel[1], pixel[0]] = seen


@wp.kernel
def closest(
    mesh: wp.uint64,
    points: wp.array[wp.vec3],
    distance: wp.array[float],
    position: wp.array[wp.vec3],
    face: wp.array[int],
) -> None:
    point = wp.tid()
    hit = wp.mesh_query_point_no_sign(mesh, points[point], 1.0e6)
    foot = wp.mesh_eval_position(mesh, hit.face, hit.u, hit.v)
    distance[point] = wp.length(foot - points[point])
    position[point] = foot
    face[point] = hit.face


@wp.kernel
def signed(mesh: wp.uint64, points: wp.array[wp.vec3], distance: wp.array[float]) -> None:
    point = wp.tid()
    hit = wp.mesh_query_point(mesh, points[point], 1.0e6)
    foot = wp.mesh_eval_position(mesh, hit.face, hit.u, hit.v)
    distance[point] = hit.sign * wp.length(foot - points[point])
