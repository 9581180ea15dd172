#!/usr/bin/env python3
"""Mitsuba's side of mitsuba_path.py. Run alone, it goes from a room's description to a picture.

usage: mitsuba_room.py ROOM.json PICTURE.png
"""

import json
import sys
from typing import Any

import mitsuba as mi


def load(room: dict[str, Any]) -> Any:
    mi.set_variant(room["variant"])
    width, height = room["size"]
    grey = {"type": "diffuse", "reflectance": room["albedo"]}
    return mi.load_dict(
        {
            "type": "scene",
            # Mitsuba counts the light as a vertex of the path.
            "integrator": {"type": "path", "max_depth": room["depth"] + 1},
            "sensor": {
                "type": "perspective",
                "fov": room["fov"],
                "fov_axis": "y",
                "to_world": mi.ScalarTransform4f().look_at(room["from"], room["at"], [0, 1, 0]),
                "film": {
                    "type": "hdrfilm",
                    "width": width,
                    "height": height,
                    "rfilter": {"type": "box"},
                },
                "sampler": {"type": "independent", "sample_count": room["spp"]},
            },
            "room": {
                "type": "ply",
                "filename": room["mesh"],
                "face_normals": True,
                "bsdf": {"type": "twosided", "bsdf": grey},
            },
            "light": {"type": "point", "position": room["light"], "intensity": room["intensity"]},
        }
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with open(sys.argv[1], encoding="utf-8") as description:
        scene = load(json.load(description))
    mi.util.write_bitmap(sys.argv[2], mi.render(scene), write_async=False)
