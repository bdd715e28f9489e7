"""What a Newton model's shapes, particles and cloths look like."""

from dataclasses import replace
from typing import Any, TypeAlias

import newton
import numpy as np
import numpy.typing as npt
from newton import GeoType

from .._arrays import Floats, linear
from .._errors import UnsupportedError
from .._look import Material, Texture
from .._mesh import Mesh
from .._scene import Instance, Part
from .._shape import Shape
from .._world_states import MAX_SIZE_FACTOR

Array: TypeAlias = npt.NDArray[Any]

#: The length of a plane along an axis that has no end, if the other has one.
_FAR = 1e5
_SEGMENTS = 64
_UNIT_SHAPES = {
    GeoType.SPHERE: Shape.sphere(1),
    GeoType.ELLIPSOID: Shape.sphere(1),
    GeoType.BOX: Shape.cuboid([2, 2, 2]),
    GeoType.CAPSULE: Shape.capsule(1, 2),
    GeoType.CYLINDER: Shape.cylinder(1, 2),
    GeoType.PLANE: Shape.plane([1, 1]),
}


def host(array: Any, *tail: int) -> Array:
    """A model's array, which is `None` where the model has no such things."""
    return np.zeros((0, *tail), np.int32) if array is None else np.array(array.numpy()).reshape(-1, *tail)


def loose_particles(model: Any) -> Array:
    """Whether each particle is in no cloth and no soft body."""
    is_loose = np.ones(model.particle_count, bool)
    is_loose[host(model.tri_indices)] = is_loose[host(model.tet_indices)] = False
    return is_loose


class Looks:
    """A row for each shape, and then for each particle: one of the `visuals`, with a size and a colour."""

    def __init__(self, model: Any, meshes: "Meshes") -> None:
        particles, radii = model.particle_count, host(model.particle_radius)
        types = np.append(host(model.shape_type), np.full(particles, GeoType.SPHERE))
        scales = np.concatenate([host(model.shape_scale, 3), radii[:, None].repeat(3, axis=1)])
        opacities = np.append(host(model.shape_opacity), np.ones(particles))
        is_visible = host(model.shape_flags) & int(newton.ShapeFlags.VISIBLE) != 0
        self.is_shown = np.append(is_visible, loose_particles(model)) & (opacities > 0)
        self.is_shown &= types != GeoType.NONE
        self.colors = np.concatenate([linear(host(model.shape_color, 3).clip(0, 1)), np.ones((particles, 3))])
        self.sizes, own = _split_sizes(types, scales)
        sources = [*model.shape_source, *[None] * particles]
        keys = np.column_stack(
            [types, np.unique(list(map(id, sources)), return_inverse=True)[1], opacities, own]
        )
        shown, self.visual = np.flatnonzero(self.is_shown), np.zeros(len(types), np.int32)
        _, firsts, self.visual[shown] = np.unique(keys[shown], axis=0, return_index=True, return_inverse=True)
        self.visuals = [
            _blended(meshes.instance(GeoType(types[k]), sources[k], own[k]), opacities[k])
            for k in shown[firsts]
        ]

    def instance(self, row: int, pose: Floats) -> Instance:
        """One row, to stand still in a scene."""
        visual, size = self.visuals[int(self.visual[row])], self.sizes[row]
        material = visual.materials[0]
        materials = [replace(material, base_color=(*self.colors[row], np.asarray(material.base_color)[3]))]
        if visual.shape == _UNIT_SHAPES[GeoType.CAPSULE]:
            shape = Shape.capsule(float(size[0]), 2 * float(size[2]))
            return replace(visual, shape=shape, materials=materials, transform=pose)
        return replace(visual, materials=materials, transform=pose * np.append(size, 1))


def _split_sizes(types: Array, scales: Array) -> tuple[Array, Array]:
    """Factors on a shape of unit size, and the three numbers of those that no factor gives."""
    kind = types[:, None]
    is_round = np.isin(kind, (GeoType.CAPSULE, GeoType.CYLINDER, GeoType.CONE))
    sizes = np.where(kind == GeoType.SPHERE, scales[:, :1], np.where(is_round, scales[:, [0, 0, 1]], scales))
    is_endless = (kind == GeoType.PLANE) & (scales[:, :2] <= 0).all(axis=1, keepdims=True)
    is_barrel = (kind == GeoType.CYLINDER) & (scales[:, 2:] > 0)
    sizes = np.where(kind == GeoType.PLANE, np.where(sizes > 0, sizes, _FAR) * [1, 1, 0] + [0, 0, 1], sizes)
    sizes = np.where(
        is_endless | is_barrel, 1, np.copysign(np.maximum(abs(sizes), 1 / MAX_SIZE_FACTOR), sizes)
    )
    return sizes.astype(np.float32), np.where(is_barrel, scales, np.where(is_endless, np.inf, 0))


def _blended(instance: Instance, opacity: float) -> Instance:
    return replace(instance, materials=[_with_opacity(instance.materials[0], opacity)])


def _with_opacity(material: Material, opacity: float) -> Material:
    color = (*np.asarray(material.base_color)[:3], opacity)
    return material if opacity >= 1 else replace(material, base_color=color, alpha_mode="blend")


class Meshes:
    """Each of a model's meshes and textures is converted once."""

    def __init__(self, has_textures: bool) -> None:
        self._has_textures = has_textures
        self._known: dict[tuple[Any, ...], Instance] = {}

    def instance(self, kind: GeoType, source: Any, own: Array) -> Instance:
        """A white visual of unit size, whose `semantic` value is its `GeoType`."""
        key = kind, id(source), *own
        if key not in self._known:
            self._known[key] = replace(self._convert(kind, source, own), semantic=int(kind))
        return self._known[key]

    def _convert(self, kind: GeoType, source: Any, own: Array) -> Instance:
        # As in Newton, a camera sees through the back of a surface, and so out of its own housing.
        matte = [Material(double_sided=False)]
        around_z = {"up_axis": newton.Axis.Z, "segments": _SEGMENTS, "compute_inertia": False}
        if kind == GeoType.PLANE and own.any():
            return Instance.of_shape(Shape.endless_plane(), matte)
        if kind == GeoType.CYLINDER and own.any():
            source = newton.Mesh.create_cylinder(own[0], own[1], barrel_radius=own[2], **around_z)
        elif kind in _UNIT_SHAPES:
            return Instance.of_shape(_UNIT_SHAPES[kind], matte)
        elif kind == GeoType.CONE:
            source = newton.Mesh.create_cone(1, 1, **around_z)
        elif kind == GeoType.HFIELD:
            heights = source.min_z + source.data * (source.max_z - source.min_z)
            # Its base lies below flat terrain, which would otherwise be hidden by it.
            base = min(source.min_z, source.max_z) - 1e-3 * max(1, source.hx, source.hy)
            source = newton.Mesh.create_heightfield(
                heights.T, 2 * source.hx, 2 * source.hy, ground_z=base, compute_inertia=False
            )
        elif kind not in (GeoType.MESH, GeoType.CONVEX_MESH):
            raise UnsupportedError(f"bitray cannot draw Newton's shapes of the type {kind.name}; hide them")
        return self._of_mesh(source, matte[0])

    def _of_mesh(self, source: Any, matte: Material) -> Instance:
        normals = () if source.normals is None else source.normals
        mesh = Mesh(source.vertices, np.reshape(source.indices, (-1, 3)), normals)
        given = {name: getattr(source, name) for name in ("roughness", "metallic")}
        material = replace(matte, **{name: value for name, value in given.items() if value is not None})
        if self._has_textures and source.texture is not None:
            if source.uvs is None:
                raise UnsupportedError(
                    "a mesh has a texture and no uvs; give it some, or give textures=False"
                )
            # Newton's v runs up an image.
            transform = np.array(source.texture_transform) * [[1], [-1]] + [[0, 0, 0], [0, 0, 1]]
            image = newton.utils.normalize_texture(
                newton.utils.load_texture(source.texture), require_channels=True
            )
            mesh.uv_sets, material.base_color_texture = [source.uvs], Texture(image, transform=transform)
        return Instance(mesh, [material])


def cloth(triangles: Array, looks: Array, rest: Array) -> Part:
    """The surface of a world's cloths and soft bodies. `looks` are each triangle's sRGB and opacity."""
    distinct, slots = np.unique(looks, axis=0, return_inverse=True)
    materials = [
        _with_opacity(Material.matte(linear(look[:3].clip(0, 1)).tolist()), look[3]) for look in distinct
    ]
    return Part(
        Instance(Mesh(rest, triangles, material_slots=slots.ravel()), materials), deformation="vertices"
    )
