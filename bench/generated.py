"""Scenes of any size, as files of each format. They lie on a square that reaches REACH metres each way."""

import math
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from transport.meshes import Mesh, ball, quad, unit
from transport.scene import Matte
from transport.write_gltf import TO_GLTF, Writer

REACH = 10.0
KINDS_OF_ROCK = 20
IMAGE_SIDE = 2048


def terrain(triangles: int) -> Mesh:
    """Hills that rise a metre at most."""
    side = round(math.sqrt(triangles / 2)) + 1
    x, y = np.meshgrid(*[np.linspace(-REACH, REACH, side, dtype=np.float32)] * 2)
    z = 0.8 * np.sin(x) * np.cos(0.7 * y) + 0.1 * np.sin(7 * x + 5 * y)
    normals = unit(np.stack([*np.gradient(-z, x[0], y[:, 0])[::-1], np.ones_like(z)], -1)).reshape(-1, 3)
    corners = np.arange(side * side, dtype=np.uint32).reshape(side, side)[:-1, :-1, None]
    faces = corners + np.array([0, 1, side + 1, 0, side + 1, side], np.uint32)
    return Mesh(np.stack([x, y, z], -1).reshape(-1, 3), faces.reshape(-1, 3), normals)


def add_mesh(file: Writer, mesh: Mesh, material: Matte) -> int:
    primitive = file.primitive(mesh) | {"material": file.add("materials", file.material(material))}
    return file.add("meshes", {"primitives": [primitive]})


def write_rocks(path: Path, count: int) -> None:
    """A node for each rock, of 528 triangles. They shrink as they grow in number."""
    file, rng, sphere = Writer(), np.random.default_rng(0), ball((0, 0, 0), 1)
    for _ in range(KINDS_OF_ROCK):
        dents = 1 + 0.2 * np.sin(sphere.positions @ rng.normal(0, 3, (3, 1)))
        add_mesh(file, Mesh(sphere.positions * dents, sphere.triangles), Matte(tuple(rng.random(3))))
    places = (rng.uniform(-1, 1, (count, 3)) * (REACH, REACH, 0.5) @ TO_GLTF).tolist()
    turns, scale = unit(rng.normal(size=(count, 4))).tolist(), [0.7 * REACH / math.sqrt(count)] * 3
    file.lists["nodes"] = [
        {"name": f"rock {k}", "mesh": k % KINDS_OF_ROCK, "translation": at, "rotation": turn, "scale": scale}
        for k, (at, turn) in enumerate(zip(places, turns, strict=True))
    ]
    path.write_bytes(file.finish())


def png(seed: int) -> bytes:
    """Gradients under noise."""
    noise = np.random.default_rng(seed).integers(0, 8, (IMAGE_SIDE, 1 + 3 * IMAGE_SIDE), np.uint8)
    # Each row starts with its filter, and this one adds each value to its left neighbour's.
    noise[:, 0] = 1
    header = struct.pack(">IIBBBBB", IMAGE_SIDE, IMAGE_SIDE, 8, 2, 0, 0, 0)
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    chunks = [b"IHDR" + header, b"IDAT" + packer.compress(noise.tobytes()) + packer.flush(), b"IEND"]
    framed = (struct.pack(f">I{len(it)}sI", len(it) - 4, it, zlib.crc32(it)) for it in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def write_carpets(path: Path, count: int) -> None:
    """Strips side by side, each with an image of its own."""
    file, half = Writer(), REACH / count
    for k in range(count):
        strip = quad(((2 * k + 1) * half - REACH, 0, 0), (half, 0, 0), (0, REACH, 0))
        file.add("nodes", {"mesh": add_mesh(file, strip, Matte(texture=png(k)))})
    path.write_bytes(file.finish())


def glb(mesh: Mesh) -> bytes:
    file = Writer()
    file.add("nodes", {"mesh": add_mesh(file, mesh, Matte())})
    return file.finish()


def lines(pattern: str, rows: npt.NDArray[Any]) -> str:
    return (pattern + "\n") * len(rows) % tuple(rows.ravel().tolist())


def obj(mesh: Mesh) -> bytes:
    vertices = lines("v %g %g %g", mesh.positions) + lines("vn %g %g %g", np.asarray(mesh.normals))
    return (vertices + lines("f" + " %d//%d" * 3, np.repeat(mesh.triangles + 1, 2, axis=1))).encode()


def stl(mesh: Mesh) -> bytes:
    facets = np.zeros(len(mesh.triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")])
    facets["corners"] = mesh.positions[mesh.triangles]
    return struct.pack("<80xI", len(facets)) + facets.tobytes()


def ply(mesh: Mesh) -> bytes:
    vertices = np.hstack([mesh.positions, np.asarray(mesh.normals)], dtype="<f4")
    faces = np.full(len(mesh.triangles), 3, [("count", "u1"), ("corners", "<i4", 3)])
    faces["corners"] = mesh.triangles
    header = [
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}",
        *(f"property float {name}" for name in ["x", "y", "z", "nx", "ny", "nz"]),
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()


def dae(mesh: Mesh) -> bytes:
    sources = "".join(
        f'<source id="{name}"><float_array>{lines("%g %g %g", np.asarray(rows))}</float_array>'
        '<technique_common><accessor stride="3"/></technique_common></source>'
        for name, rows in [("positions", mesh.positions), ("normals", mesh.normals)]
    )
    return f"""<COLLADA><asset><up_axis>Z_UP</up_axis></asset>
        <library_geometries><geometry id="mesh"><mesh>{sources}
        <vertices id="vertices"><input semantic="POSITION" source="#positions"/></vertices>
        <triangles><input semantic="VERTEX" source="#vertices"/><input semantic="NORMAL" source="#normals"/>
        <p>{lines("%d %d %d", mesh.triangles)}</p></triangles></mesh></geometry></library_geometries>
        <library_visual_scenes><visual_scene id="scene"><node><instance_geometry url="#mesh"/></node>
        </visual_scene></library_visual_scenes><scene><instance_visual_scene url="#scene"/></scene>
        </COLLADA>""".encode()


FORMATS = {".glb": glb, ".obj": obj, ".stl": stl, ".ply": ply, ".dae": dae}


def write_terrain(path: Path, triangles: int) -> None:
    """In the format of its extension."""
    path.write_bytes(FORMATS[path.suffix](terrain(triangles)))
