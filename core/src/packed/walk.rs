//! The one pass over a block's records. It validates each, and rewrites its addresses if the block is relocated.

use super::blocks::{Blocks, Entry, Found, Kind};
use crate::bvh::{END, FIRST_NODE, LEAF, Tree};
use crate::context::Features;
use crate::lanes::{Host, State, Uint};
use crate::layout::{
    EXTENSIONS_STRIDE, Environment, ExtensionMap, Instance, Light, MATERIAL_STRIDE, MAX_LEVELS, Map,
    Material, MaterialExtensions, Mesh, NONE, PHONG_MATERIAL_QUADS, PhongEnvironment, PhongLight,
    PhongMaterial, PlacedShape, Quad, Scene, Texture, encode, material_flags, put,
};
use crate::records::ranges::{self, COORDINATE, Checked, RADIANCE, read, require, span};

/// Where a block's relocated records go, and the new address of each block.
pub struct Move<'a> {
    pub copy: &'a mut [Quad],
    pub moved: &'a dyn Fn(usize) -> u32,
}

pub struct Walk<'a, 'm> {
    pub blocks: Blocks<'a>,
    pub block: Found<'a>,
    pub moving: Option<Move<'m>>,
    features: Features,
    /// The quads of the records after a block's materials that have been visited.
    claimed: u32,
}

impl<'a, 'm> Walk<'a, 'm> {
    pub fn run(blocks: Blocks<'a>, block: Found<'a>, moving: Option<Move<'m>>) -> Checked<Features> {
        let mut walk = Self { blocks, block, moving, features: Features::default(), claimed: 0 };
        match *Kind::ALL.get(block.entry.kind as usize).ok_or("its kind")? {
            Kind::Image => walk.image(),
            Kind::Panorama => walk.environment_map(),
            Kind::Lights => walk.lights(),
            Kind::Materials => walk.each(MATERIAL_STRIDE, Self::material),
            Kind::Mesh => walk.mesh(),
            Kind::Instances => walk.each(Instance::<Host>::QUADS, Self::instance),
            kind @ (Kind::MeshTree | Kind::FlatTree | Kind::InstanceTree) => walk.tree(kind),
            Kind::Scene => walk.scene(),
        }?;
        Ok(walk.features)
    }

    /// The record at an offset in this block.
    pub fn read<T: State<Host>>(&self, at: u32) -> Checked<T> {
        read(self.block.quads, at.into())
    }

    /// Replaces the record at an offset in the copy, if there is one.
    pub fn rewrite(&mut self, at: u32, record: impl State<Host>) {
        if let Some(moving) = &mut self.moving {
            put(&mut moving.copy[at as usize..], record);
        }
    }

    /// The relocated value of an address or a link that points into `target`.
    pub fn moved(&self, address: Uint<Host>, target: Found) -> Uint<Host> {
        match &self.moving {
            Some(moving) if address.0 != NONE => {
                address - target.entry.address + (moving.moved)(target.index)
            }
            _ => address,
        }
    }

    /// Finds the block that starts at `address`, and relocates `address`.
    fn follow(&self, address: &mut Uint<Host>, kind: Kind) -> Checked<Found<'a>> {
        let target = self.blocks.find(address.0, kind)?;
        *address = self.moved(*address, target);
        Ok(target)
    }

    /// Visits the offset of each of the records that the directory counts.
    fn each(&mut self, stride: u32, visit: fn(&mut Self, u32) -> Checked) -> Checked {
        let count = self.block.entry.count;
        span(self.block.quads, 0, u64::from(count) * u64::from(stride), "its number of records")?;
        (0..count).try_for_each(|index| visit(self, index * stride))
    }

    fn image(&self) -> Checked {
        let (size, words) =
            ([self.block.entry.count, self.block.entry.detail], self.block.quads.as_flattened());
        ranges::image_size(size)?;
        let mut end = MAX_LEVELS as u32;
        for level in 0..=size[0].max(size[1]).ilog2() {
            require(words.get(level as usize) == Some(&end), "the start of a mip level")?;
            end += (size[0] >> level).max(1) * (size[1] >> level).max(1);
        }
        require(end as usize <= words.len(), "an image's size")
    }

    fn environment_map(&self) -> Checked {
        let [width, height] = self.read::<[Uint<Host>; 2]>(0)?.map(|side| side.0);
        ranges::image_size([width, height])?;
        let texels = span(self.block.quads, 1, (width * height).into(), "an environment map's size")?;
        ranges::floats(texels.as_flattened(), RADIANCE, "an environment map's texels")
    }

    fn material(&mut self, at: u32) -> Checked {
        let material: Material<Host> = self.read(at)?;
        ranges::material(&material)?;
        self.features = self.features.union(material.features());
        if material.extensions.0 != 0 {
            self.extensions(at.saturating_add(material.extensions.0))?;
        }
        if material.phong.0 != 0 {
            self.phong_material(at.saturating_add(material.phong.0), material.flags)?;
        }
        let mut maps = Map::ALL.into_iter().filter(|map| material.flags.has(map.bit()).0);
        maps.try_for_each(|map| {
            self.texture(at + Material::<Host>::QUADS + map as u32 * Texture::<Host>::QUADS)
        })
    }

    /// Fails unless a material's further record starts where the one before it ended. Relocation rewrites textures, so
    /// no two records may overlap.
    fn claim(&mut self, at: u32, quads: u32) -> Checked {
        require(
            at == self.block.entry.count * MATERIAL_STRIDE + self.claimed,
            "the place of a material's record",
        )?;
        self.claimed += quads;
        Ok(())
    }

    fn phong_material(&mut self, at: u32, flags: Uint<Host>) -> Checked {
        self.claim(at, PHONG_MATERIAL_QUADS)?;
        let (phong, _): (PhongMaterial<Host>, Texture<Host>) = self.read(at)?;
        ranges::phong_material(&phong)?;
        self.features = self.features.union(phong.features());
        let texture = flags.has(material_flags::PHONG_TEXTURE).0.then_some(at + PhongMaterial::<Host>::QUADS);
        texture.into_iter().try_for_each(|at| self.texture(at))
    }

    fn lights(&mut self) -> Checked {
        let Entry { count, detail: environment, .. } = self.block.entry;
        self.each(Light::<Host>::QUADS, Self::light)?;
        if environment == 0 {
            return Ok(());
        }
        require(environment >= count * Light::<Host>::QUADS, "the place of a Phong scene")?;
        let phong: PhongEnvironment<Host> = self.read(environment)?;
        ranges::phong_environment(&phong)?;
        let mut faces = (0..6).filter(|_| phong.has_skybox.0);
        faces.try_for_each(|face| {
            self.texture(environment + PhongEnvironment::<Host>::face_offset(Uint(face)).0)
        })
    }

    fn light(&mut self, at: u32) -> Checked {
        let light: Light<Host> = self.read(at)?;
        self.features = self.features.union(light.features());
        if light.phong.0 != 0 {
            let (terms, environment) = (at.saturating_add(light.phong.0), self.block.entry.detail);
            let is_apart = environment == 0 || terms.saturating_add(PhongLight::<Host>::QUADS) <= environment;
            require(is_apart, "the place of a Phong light")?;
            ranges::phong_light(&self.read(terms)?)?;
        }
        ranges::light(&light)
    }

    fn extensions(&mut self, at: u32) -> Checked {
        self.claim(at, EXTENSIONS_STRIDE)?;
        let extensions: MaterialExtensions<Host> = self.read(at)?;
        ranges::extensions(&extensions)?;
        self.features = self.features.union(extensions.features());
        let mut maps = ExtensionMap::ALL.into_iter().filter(|map| extensions.maps.has(map.bit()).0);
        maps.try_for_each(|map| {
            self.texture(at + MaterialExtensions::<Host>::texture_offset(Uint(map as u32)).0)
        })
    }

    fn texture(&mut self, at: u32) -> Checked {
        let mut texture: Texture<Host> = self.read(at)?;
        let (image, [width, height]) = (self.follow(&mut texture.image, Kind::Image)?.entry, texture.size);
        require([width.0, height.0] == [image.count, image.detail], "a texture's size")?;
        require(
            width.0.max(height.0).checked_ilog2() == Some(texture.last_level.0),
            "a texture's last level",
        )?;
        ranges::fields(texture.transform, COORDINATE, "a texture's transform")?;
        self.rewrite(at, texture);
        Ok(())
    }

    fn mesh(&mut self) -> Checked {
        let Found { entry, quads, .. } = self.block;
        let mesh = ranges::mesh(quads, entry.address, entry.count, entry.detail)?;
        let [vertices, colors, tangents, more_uvs] =
            [mesh.vertices, mesh.colors, mesh.tangents, mesh.more_uvs].map(|at| self.moved(at, self.block));
        self.rewrite(0, Mesh { vertices, colors, tangents, more_uvs, ..mesh });
        Ok(())
    }

    fn instance(&mut self, at: u32) -> Checked {
        let mut instance: Instance<Host> = self.read(at)?;
        ranges::instance(&instance)?;
        let materials = self.follow(&mut instance.materials, Kind::Materials)?.entry;
        if instance.is_shape().0 {
            require(materials.count > 0, "an instance's number of materials")?;
            self.rewrite(at, instance);
            return self.shape(at / Instance::<Host>::QUADS, &instance);
        }
        self.features.meshes = true;
        let mesh = self.follow(&mut instance.mesh, Kind::Mesh)?.entry;
        require(mesh.detail < materials.count, "an instance's number of materials")?;
        if instance.tree.0 != NONE {
            let tree = self.follow(&mut instance.tree, Kind::MeshTree)?;
            require(tree.entry.detail == mesh.address, "an instance's tree, which is another mesh's")?;
        }
        self.rewrite(at, instance);
        Ok(())
    }

    /// Fails unless the record that rays test is that of the instance, bit for bit.
    fn shape(&mut self, id: u32, instance: &Instance<Host>) -> Checked {
        self.features.shapes = true;
        let scene: Scene<Host> = Scene { instance_count: Uint(self.block.entry.count), ..State::zero() };
        let stored: PlacedShape<Host> = self.read(scene.shape_address(Uint(id)).0)?;
        require(encode(stored).eq(encode(ranges::shape(instance)?)), "a shape's record")
    }

    fn scene(&mut self) -> Checked {
        require(self.block.entry.address == self.blocks.scene, "its kind, since there is one scene")?;
        let (mut scene, mut environment): (Scene<Host>, Environment<Host>) = self.read(0)?;
        let instances = self.follow(&mut scene.instances, Kind::Instances)?.entry;
        require(instances.count == scene.instance_count.0, "the number of instances")?;
        self.features.instancing = scene.instanced.0 != END;
        if scene.flattened.0 != END {
            self.features.flattened = true;
            scene.flattened = self.root(scene.flattened, Kind::FlatTree)?;
        }
        match scene.instanced.0 {
            END => {}
            link @ LEAF.. => self.instance_extent(link ^ LEAF).map(drop)?,
            _ => scene.instanced = self.root(scene.instanced, Kind::InstanceTree)?,
        }

        ranges::environment(&environment)?;
        let lights = self.follow(&mut environment.lights, Kind::Lights)?.entry;
        require(lights.count == environment.light_count.0, "the number of lights")?;
        require(lights.detail == environment.phong.0, "the place of a Phong scene")?;
        if environment.environment_map.0 != NONE {
            self.follow(&mut environment.environment_map, Kind::Panorama)?;
        }
        self.rewrite(0, (scene, environment));
        Ok(())
    }

    /// Relocates a link, which must point to the root of a tree of this kind.
    fn root(&self, link: Uint<Host>, kind: Kind) -> Checked<Uint<Host>> {
        let tree = self.blocks.find((link.0 & !LEAF).wrapping_sub(FIRST_NODE), kind)?;
        require(read::<Tree<Host>>(tree.quads, 0)?.root.0 == link.0, "the link to a tree")?;
        Ok(self.moved(link, tree))
    }
}
