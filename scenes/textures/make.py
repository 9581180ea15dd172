#!/usr/bin/env python3
"""Draw the images in this folder, which pergola.toml uses. Needs numpy."""

import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parent
Array = NDArray[Any]


def write_png(name: str, values: Array) -> None:
    """Writes RGB or RGBA values from 0 to 1."""
    height, width, channels = values.shape
    codes = np.rint(255 * values.clip(0, 1)).astype(np.uint8).reshape(height, -1)
    header = struct.pack(">IIBBBBB", width, height, 8, 2 if channels == 3 else 6, 0, 0, 0)
    rows = zlib.compress(np.pad(codes, ((0, 0), (1, 0))).tobytes(), 9)
    file = b"\x89PNG\r\n\x1a\n"
    for chunk in [b"IHDR" + header, b"IDAT" + rows, b"IEND"]:
        file += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    (FOLDER / name).write_bytes(file)


def write_hdr(name: str, radiance: Array) -> None:
    exponent = np.frexp(radiance.max(axis=2, keepdims=True))[1]
    pixels = np.concatenate([np.ldexp(radiance, 8 - exponent), exponent + 128], axis=2)
    header = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {len(pixels)} +X {len(pixels[0])}\n"
    (FOLDER / name).write_bytes(header.encode() + pixels.astype(np.uint8).tobytes())


def coordinates(width: int, height: int) -> tuple[Array, Array]:
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    return u, v


def bricks() -> None:
    """Eight courses of four, with rounded edges."""
    u, v = coordinates(512, 512)
    row = (8 * v).astype(int)
    along = 4 * u + 0.5 * (row % 2)
    edge = np.minimum(2 * (0.5 - abs(along % 1 - 0.5)), 0.5 - abs(8 * v % 1 - 0.5))
    shade = np.random.default_rng(4).random((8, 4, 1))[row, along.astype(int) % 4]
    clay = np.array([0.62, 0.36, 0.26]) + shade * np.array([0.2, 0.2, 0.16])
    write_png("bricks.png", np.where(edge[..., None] < 0.05, [0.66, 0.62, 0.56], clay))
    down, right = np.gradient(3 * np.sin(np.pi / 2 * ((edge - 0.04) / 0.09).clip(0, 1)))
    normal = np.stack([-right, down, np.ones_like(u)], axis=2)
    write_png("bricks-normal.png", 0.5 + 0.5 * normal / np.linalg.norm(normal, axis=2)[..., None])


def leaf() -> None:
    u, v = coordinates(96, 96)
    across = abs(u - 0.5)
    half_width = 0.4 * np.sin(np.pi * v**1.4) * (1 - 0.1 * (9 * v % 1))
    vein = (across < 0.012) | (5 * (v + across) % 1 < 0.07)
    color = np.where(vein[..., None], [0.62, 0.72, 0.36], [0.36, 0.56, 0.17])
    write_png("leaf.png", np.dstack([color, 0.5 + 30 * (half_width - across)]))


def sky() -> None:
    """A clear afternoon, without the sun's own disc."""
    u, v = coordinates(128, 64)
    height = np.cos(np.pi * v).clip(0)[..., None]
    haze = np.exp(-5 * height)
    glow = haze * (0.5 + 0.5 * np.cos(2 * np.pi * (u - 0.3)))[..., None] ** 3
    radiance = (1 - haze) * [0.22, 0.42, 0.95] + haze * [0.8, 0.85, 0.95] + glow * [0.9, 0.55, 0.15]
    write_hdr("sky.hdr", radiance)


if __name__ == "__main__":
    bricks()
    leaf()
    sky()
