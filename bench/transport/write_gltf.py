"""Writes a scene as a GLB file for bitray. The camera and the sky go on its command line."""

import json
import struct
from collections import defaultdict
from typing import Any

import numpy as np
import numpy.typing as npt

from .meshes import Floats, Mesh, basis
from .scene import BLACK, WHITE, Glass, Lamp, Light, Material, Matte, Metal, Point, Rgb, Scene, Spot, Sun

Json = dict[str, Any]

# Rows of bitray's coordinates, times this, are glTF's.
TO_GLTF = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)], np.float32)
COMPONENTS = {5121: np.uint8, 5123: np.uint16, 5125: np.uint32, 5126: np.float32}
TYPES = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


def glb(scene: Scene) -> bytes:
    file = Writer()
    for mesh, material in scene.surfaces:
        primitive = file.primitive(mesh) | {"material": file.add("materials", file.material(material))}
        file.add("nodes", {"mesh": file.add("meshes", {"primitives": [primitive]})})
    for light in scene.lights:
        file.light(light)
    return file.finish()


def pbr(color: Rgb, metallic: float, roughness: float, opacity: float = 1.0) -> Json:
    return {"baseColorFactor": [*color, opacity], "metallicFactor": metallic, "roughnessFactor": roughness}


def split(color: Rgb) -> tuple[list[float], float]:
    """A colour within 0 to 1, and its strength."""
    return [channel / max(color) for channel in color], max(color)


class Writer:
    def __init__(self) -> None:
        self.lists: defaultdict[str, list[Json]] = defaultdict(list)
        self.binary = bytearray()
        self.used: set[str] = set()

    def add(self, kind: str, item: Json) -> int:
        if item not in self.lists[kind]:
            self.lists[kind].append(item)
        return self.lists[kind].index(item)

    def extensions(self, **bodies: Json) -> Json:
        named = {f"KHR_{name}": body for name, body in bodies.items()}
        self.used |= named.keys()
        return {"extensions": named}

    def view(self, data: bytes) -> int:
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def accessor(self, values: npt.NDArray[Any], component: int = 5126) -> int:
        rows = values.astype(COMPONENTS[component])
        kind = next(name for name, width in TYPES.items() if width == rows.shape[1])
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        layout = {"componentType": component, "type": kind, "count": len(rows)}
        return self.add("accessors", {"bufferView": self.view(rows.tobytes()), **layout, **bounds})

    def texture(self, slot: str, image: bytes | None) -> Json:
        if image is None:
            return {}
        mime = "image/png" if image.startswith(b"\x89PNG") else "image/jpeg"
        source = self.add("images", {"bufferView": self.view(image), "mimeType": mime})
        return {slot: {"index": self.add("textures", {"source": source})}}

    def primitive(self, mesh: Mesh) -> Json:
        arrays: dict[str, Floats] = {"POSITION": mesh.positions @ TO_GLTF}
        if mesh.normals is not None:
            arrays["NORMAL"] = mesh.normals @ TO_GLTF
        if mesh.uvs is not None:
            arrays["TEXCOORD_0"] = mesh.uvs
        if mesh.tangents is not None:
            arrays["TANGENT"] = np.insert(mesh.tangents @ TO_GLTF, 3, 1, axis=1)
        attributes = {name: self.accessor(array) for name, array in arrays.items()}
        return {"attributes": attributes, "indices": self.accessor(mesh.triangles.reshape(-1, 1), 5125)}

    def material(self, material: Material) -> Json:
        lambertian = {"specularFactor": 0}
        match material:
            case Matte(color, texture, opacity):
                base = pbr(color, 0, 1, opacity) | self.texture("baseColorTexture", texture)
                rest = self.extensions(materials_specular=lambertian)
                rest["alphaMode"] = "BLEND" if opacity < 1 else "OPAQUE"
            case Metal(roughness, color, strength, rotation):
                anisotropy = {"anisotropyStrength": strength, "anisotropyRotation": rotation}
                base = pbr(color, 1, roughness)
                rest = self.extensions(materials_anisotropy=anisotropy) if strength else {}
            case Glass(roughness, ior, color, transmittance):
                absorption = {"attenuationColor": transmittance, "attenuationDistance": 1}
                base = pbr(color, 0, roughness)
                rest = self.extensions(
                    materials_transmission={"transmissionFactor": 1},
                    materials_ior={"ior": ior},
                    materials_volume={"thicknessFactor": 1} | ({} if transmittance == WHITE else absorption),
                )
            case Lamp(radiance, texture):
                factor, strength = split(radiance)
                base = pbr(BLACK, 0, 1)
                rest = self.extensions(
                    materials_specular=lambertian, materials_emissive_strength={"emissiveStrength": strength}
                )
                rest |= {"emissiveFactor": factor} | self.texture("emissiveTexture", texture)
        return {"pbrMetallicRoughness": base, "doubleSided": True, **rest}

    def light(self, light: Light) -> None:
        pose, body = np.eye(4), Json()
        match light:
            case Point(_, intensity):
                body["type"] = "point"
            case Spot(_, _, intensity, inner, outer):
                body |= {"type": "spot", "spot": {"innerConeAngle": inner, "outerConeAngle": outer}}
            case Sun(_, intensity):
                body["type"] = "directional"
        body["color"], body["intensity"] = split(intensity)
        if not isinstance(light, Sun):
            pose[3, :3] = light.position @ TO_GLTF
        if not isinstance(light, Point):
            pose[:3, :3] = basis(light.direction) @ TO_GLTF
        reference = self.extensions(lights_punctual={"light": self.add("lights", body)})
        self.add("nodes", {"matrix": pose.ravel().tolist(), **reference})

    def finish(self) -> bytes:
        lights = self.lists.pop("lights", [])
        document = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": list(range(len(self.lists["nodes"])))}],
            "buffers": [{"byteLength": len(self.binary)}],
            **self.lists,
            **(self.extensions(lights_punctual={"lights": lights}) if lights else {}),
            "extensionsUsed": sorted(self.used),
        }
        text = json.dumps(document).encode()
        chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": bytes(self.binary)}
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks.items())
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
