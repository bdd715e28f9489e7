"""Reads a room from a GLB file, and reduces its materials to those that both renderers can state.

It takes plain files only: meshes in world space, packed accessors, emissive surfaces for light, and a camera.
"""

import json
import math
import struct
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from programs import ProgramError

from .meshes import Mesh
from .scene import Camera, Glass, Matte, Metal, Scene, Surface, one_sided_lamp
from .write_gltf import COMPONENTS, TO_GLTF, TYPES, Json

# Mitsuba's `path` sends no shadow ray through a blended surface, and counts a bounce there. So that this
# does not count against it, one that is at least this opaque becomes solid, and the others are left out.
SOLID = 0.75


def read_room(path: Path) -> Scene:
    try:
        data = path.read_bytes()
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        file = Reader(json.loads(data[20:end]), data[end + 8 :])
        return Scene(file.camera(), file.surfaces())
    except (OSError, ValueError, LookupError, struct.error) as error:
        raise ProgramError(f"{path} is not a plain GLB file of a room: {error!r}") from error


@dataclass(frozen=True)
class Reader:
    document: Json
    binary: bytes

    def view(self, index: int) -> bytes:
        view = self.document["bufferViews"][index]
        if "byteStride" in view:
            raise ValueError("its vertices are interleaved")
        start = view.get("byteOffset", 0)
        return self.binary[start : start + view["byteLength"]]

    def array(self, index: int) -> npt.NDArray[Any]:
        accessor = self.document["accessors"][index]
        data, width = self.view(accessor["bufferView"]), TYPES[accessor["type"]]
        count, offset = accessor["count"] * width, accessor.get("byteOffset", 0)
        return np.frombuffer(data, COMPONENTS[accessor["componentType"]], count, offset).reshape(-1, width)

    def camera(self) -> Camera:
        """The file's first, with the longer side of its image in both directions."""
        node = next((node for node in self.document["nodes"] if "camera" in node), None)
        if node is None:
            raise ValueError("it has no camera")
        lens = self.document["cameras"][node["camera"]]["perspective"]
        _, _, back, eye = np.reshape(node["matrix"], (4, 4))[:, :3] @ TO_GLTF.T
        tangent = math.tan(lens["yfov"] / 2) * max(lens.get("aspectRatio", 1), 1)
        return Camera(tuple(eye), tuple(-back), math.degrees(2 * math.atan(tangent)))

    def surfaces(self) -> list[Surface]:
        nodes = [node for node in self.document["nodes"] if "mesh" in node or "children" in node]
        if any(node.keys() & {"matrix", "translation", "rotation", "scale"} for node in nodes):
            raise ValueError("its meshes have transforms")
        meshes = [self.document["meshes"][node["mesh"]] for node in nodes if "mesh" in node]
        return [
            surface
            for mesh in meshes
            for primitive in mesh["primitives"]
            for surface in self.reduce(
                self.mesh(primitive), self.document["materials"][primitive["material"]]
            )
        ]

    def mesh(self, primitive: Json) -> Mesh:
        arrays = {name: self.array(index) for name, index in primitive["attributes"].items()}
        normals = arrays["NORMAL"] @ TO_GLTF.T if "NORMAL" in arrays else None
        triangles = self.array(primitive["indices"]).reshape(-1, 3)
        return Mesh(arrays["POSITION"] @ TO_GLTF.T, triangles, normals, arrays.get("TEXCOORD_0"))

    def reduce(self, mesh: Mesh, material: Json) -> list[Surface]:
        """Emitters shine from their fronts, glass is solid, metals are white, and all else is Lambertian."""
        pbr, extensions = material["pbrMetallicRoughness"], material.get("extensions", {})
        red, green, blue, alpha = pbr.get("baseColorFactor", (1, 1, 1, 1))
        roughness = pbr.get("roughnessFactor", 1)
        if any(material.get("emissiveFactor", ())):
            strength = extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
            radiance = tuple(strength * channel for channel in material["emissiveFactor"])
            return one_sided_lamp(replace(mesh, normals=None), radiance)
        if material.get("alphaMode") == "BLEND" and alpha < SOLID:
            return []
        if "KHR_materials_transmission" in extensions:
            return [(mesh, Glass(roughness))]
        if pbr.get("metallicFactor", 1) > 0.5:
            return [(mesh, Metal(roughness))]
        return [(mesh, Matte((red, green, blue), self.image(pbr.get("baseColorTexture"))))]

    def image(self, texture: Json | None) -> bytes | None:
        if texture is None:
            return None
        source = self.document["textures"][texture["index"]]["source"]
        return self.view(self.document["images"][source]["bufferView"])
