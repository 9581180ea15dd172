"""Ray casting with gradients, for PyTorch."""

from collections.abc import Mapping
from math import inf
from typing import Any

import torch
from torch import Tensor

from ._mesh import Mesh
from ._scene import Scene

__all__ = ["cast"]


def cast(
    scene: Scene,
    origins: Tensor,
    directions: Tensor,
    vertices: Tensor | Mapping[Mesh, Tensor] | None = None,
    *,
    miss: float = inf,
    **limits: Any,
) -> Tensor:
    """The `t` of `Scene.cast`, with gradients for the origins, the directions and the vertices.

    The rays are traced, and each hit is worked out again in PyTorch from the plane that it lies in.
    So a miss has no gradient, and neither has the moment when a ray moves to another face.

    Args:
        scene: The scene.
        origins: As for `Scene.cast`.
        directions: As for `Scene.cast`.
        vertices: The vertices of the scene's one mesh, or a dict from meshes to theirs. A
            deformable mesh is moved there first. For any other they must be those it was made with.
        miss: The `t` of a miss.
        limits: The `near`, `far`, `world` and `skip` of `Scene.cast`.
    """
    for name, value in (("origins", origins), ("directions", directions)):
        if not isinstance(value, Tensor):
            raise TypeError(f"{name} must be a torch.Tensor, not {type(value).__name__}")
    if unknown := limits.keys() - {"near", "far", "world", "skip"}:
        raise TypeError(f"cast() takes no argument {unknown.pop()!r}")
    meshes = _by_mesh(scene, vertices, origins.device)
    with torch.no_grad():
        for mesh, own in meshes.items():
            if mesh.deformable:
                scene.set_vertices(mesh, own)
        fields = ("t", "position", "normal", "instance", "triangle")
        hits = scene.cast(origins, directions, fields=fields, miss=miss, **limits)

    dtype = torch.promote_types(origins.dtype, directions.dtype)
    is_hit = hits.instance >= 0
    point, normal = hits.position.to(dtype), hits.normal.to(dtype)
    for mesh, own in meshes.items():
        numbers = [number for number, entry in enumerate(scene.instances) if entry.mesh is mesh]
        is_own = torch.isin(hits.instance, hits.instance.new_tensor(numbers))
        triangles = torch.as_tensor(mesh.triangles, device=own.device).long()
        pose = _poses(scene, hits.instance, is_own, limits.get("world")).to(dtype)
        corners = own.to(dtype)[triangles[hits.triangle[is_own].long()]]
        a, b, c = (corners @ pose[:, :3, :3].mT + pose[:, None, :3, 3]).unbind(1)
        point = point.masked_scatter(is_own[..., None], a)
        normal = normal.masked_scatter(is_own[..., None], torch.linalg.cross(b - a, c - a))

    # What a miss would divide is replaced first, since a NaN would spread through the gradients.
    is_used = is_hit & ((normal * directions).sum(-1) != 0)
    point, normal, start, way = (
        torch.where(is_used[..., None], value, 1.0)
        for value in (point, normal, origins, directions)
    )
    again = (normal * (point - start)).sum(-1) / (normal * way).sum(-1)
    result: Tensor = hits.t + (again - again.detach()).to(hits.t.dtype)
    return result


def _by_mesh(scene: Scene, vertices: Any, device: torch.device) -> dict[Mesh, Tensor]:
    if vertices is None:
        return {}
    known = {instance.mesh for instance in scene.instances if instance.mesh is not None}
    if isinstance(vertices, Tensor):
        if len(known) != 1:
            raise ValueError(f"the scene has {len(known)} meshes, so vertices must be a dict")
        vertices = dict.fromkeys(known, vertices)
    if not isinstance(vertices, Mapping):
        raise TypeError("vertices must be a tensor, or a dict from meshes to tensors")
    for mesh, own in vertices.items():
        if mesh not in known:
            raise ValueError(f"vertices names {mesh!r}, which is not in the scene")
        shape = (mesh._counts[0], 3)
        if not isinstance(own, Tensor) or own.shape != shape or own.device != device:
            raise ValueError(f"vertices must be a tensor of shape {shape} on {device}")
    return dict(vertices)


def _poses(scene: Scene, instance: Tensor, is_own: Tensor, world: Any) -> Tensor:
    """The pose of the instance that each chosen ray has hit, in that ray's world."""
    instances, device, chosen = scene.instances, instance.device, instance[is_own].long()
    poses = torch.tensor([entry.pose.tolist() for entry in instances], dtype=torch.float64)
    poses = poses.to(device)[chosen]
    is_moving = torch.tensor([entry.moving for entry in instances], device=device)
    if not any(entry.moving for entry in instances):
        return poses
    if world is None and scene.worlds > 1:
        world = torch.arange(scene.worlds).reshape(-1, *[1] * (instance.ndim - 1))
    worlds = torch.as_tensor(0 if world is None else world, device=device)
    mover = (is_moving.cumsum(0) - 1).clamp(min=0)
    now = torch.as_tensor(scene.poses, device=device)
    moved = now[worlds.expand(instance.shape)[is_own].long(), mover[chosen]]
    return torch.where(is_moving[chosen, None, None], moved, poses)
