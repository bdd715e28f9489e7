//! What links look like.

use super::{RobotGeometry, RobotOptions, paths, pose};
use crate::load::files::Files;
use crate::load::format::Format;
use crate::load::meshes::{self, FROM_Y_UP, Textures, VERTEX_BYTES};
use crate::load::{Context, Loaded, gltf};
use crate::{Instance, Material, Mesh, Part};
use bitray_core::Pose;
use std::collections::{BTreeSet, HashMap};
use urdf_rs::{Geometry, Link};

/// Round shapes have this many segments, and so lie within 0.25% of their radius.
const SEGMENTS: u32 = 64;

pub(super) struct Visuals<'a> {
    files: &'a Files<'a>,
    options: &'a RobotOptions,
    /// The first definition of each material's name.
    named: HashMap<&'a str, &'a urdf_rs::Material>,
    /// Each mesh file's instances, with the paint that it was last read with.
    meshes: HashMap<&'a str, (Material, Vec<Instance>)>,
    textures: Textures,
    pub ignored: BTreeSet<String>,
}

impl<'a> Visuals<'a> {
    pub(super) fn new(robot: &'a urdf_rs::Robot, files: &'a Files, options: &'a RobotOptions) -> Self {
        let inline =
            robot.links.iter().flat_map(|link| &link.visual).filter_map(|visual| visual.material.as_ref());
        let defined = robot.materials.iter().chain(inline).filter(|material| is_definition(material));
        let named = defined.rev().map(|material| (material.name.as_str(), material)).collect();
        Self {
            files,
            options,
            named,
            meshes: HashMap::new(),
            textures: Textures::default(),
            ignored: BTreeSet::new(),
        }
    }

    /// All of a link's shapes as one instance, in the link's frame.
    pub(super) fn of(&mut self, link: &'a Link) -> Loaded<Option<Instance>> {
        let shapes: Vec<_> = match self.options.geometry {
            RobotGeometry::Visual => {
                link.visual.iter().map(|it| (&it.geometry, &it.origin, it.material.as_ref())).collect()
            }
            RobotGeometry::Collision => {
                link.collision.iter().map(|it| (&it.geometry, &it.origin, None)).collect()
            }
        };
        let mut pieces = Vec::new();
        for (geometry, origin, material) in shapes {
            let paint = material.map_or(Ok(Material::default()), |material| self.material(material))?;
            pieces.extend(self.shape(geometry, paint)?.into_iter().map(|piece| piece.moved_by(pose(origin))));
        }
        let whole = if pieces.len() > 1 { Some(merge(&pieces, self.files)?) } else { pieces.pop() };
        Ok(whole.map(|whole| whole.with_name(&link.name).with_class(0)))
    }

    fn material(&mut self, material: &'a urdf_rs::Material) -> Loaded<Material> {
        let name = material.name.as_str();
        let named = self.named.get(name).copied().filter(|_| !name.is_empty());
        let Some(definition) = Some(material).filter(|it| is_definition(it)).or(named) else {
            self.ignored.extend((!name.is_empty()).then(|| format!("the undefined material {name:.80}")));
            return Ok(Material::default());
        };
        let mut paint = meshes::colored(
            definition.color.as_ref().map_or([1.0; 4], |it| it.rgba.map(|value| value as f32)),
        );
        if let Some(urdf_rs::Texture { filename }) = &definition.texture {
            let path = paths::locate(filename, self.files, &self.options.packages);
            let image = path.and_then(|path| self.textures.at(path, self.files));
            paint.base_color_texture = Some(image.about(format_args!("texture {filename:.200}"))?.into());
        }
        Ok(paint)
    }

    fn shape(&mut self, geometry: &'a Geometry, paint: Material) -> Loaded<Vec<Instance>> {
        let mesh = match *geometry {
            Geometry::Box { size } => Mesh::cuboid(size.map(|side| side as f32)),
            Geometry::Sphere { radius } => Mesh::sphere(radius as f32, SEGMENTS),
            Geometry::Cylinder { radius, length } => Mesh::cylinder(radius as f32, length as f32, SEGMENTS),
            Geometry::Capsule { radius, length } => Mesh::capsule(radius as f32, length as f32, SEGMENTS),
            Geometry::Mesh { ref filename, scale } => {
                if self.meshes.get(filename.as_str()).is_none_or(|(known, _)| *known != paint) {
                    let instances =
                        self.read(filename, &paint).about(format_args!("mesh {filename:.200}"))?;
                    self.meshes.insert(filename, (paint, instances));
                }
                let instances = &self.meshes[filename.as_str()].1;
                self.files.budget.spend(instances.len() as u64, size_of::<Part>())?;
                let scale =
                    Pose::from_scale(scale.map_or([1.0; 3], |scale| scale.map(|factor| factor as f32)));
                return Ok(instances.iter().map(|instance| instance.clone().moved_by(scale)).collect());
            }
        };
        pay_for(&mesh, self.files)?;
        Ok(vec![Instance::new(mesh, paint)])
    }

    /// A mesh file's instances along its own axes: ROS heeds a Collada file's unit, but not its up axis.
    fn read(&mut self, uri: &str, paint: &Material) -> Loaded<Vec<Instance>> {
        let path = paths::locate(uri, self.files, &self.options.packages)?;
        let (bytes, files) = (self.files.read(&path)?, self.files.beside(&path));
        let instances = match Format::of_file(&path, &bytes)? {
            Format::Urdf => return Err("is a robot, not a mesh".into()),
            Format::Mesh(format) => {
                let model = format.read(&bytes, &files, paint)?;
                self.ignored.extend(model.ignored);
                model.instances
            }
            Format::Gltf => {
                let scene = gltf::scene(&bytes, &files)?;
                self.ignored.extend(scene.ignored);
                let turn = if self.options.gltf_y_up { Pose::IDENTITY } else { FROM_Y_UP.inverse() };
                scene
                    .instances
                    .into_iter()
                    .map(|it| painted(it, paint, &files).map(|it| it.moved_by(turn)))
                    .collect::<Loaded<_>>()?
            }
        };
        // Links take their own names, and a long one would be copied for each use of the file.
        Ok(instances.into_iter().map(|instance| instance.with_name("")).collect())
    }
}

fn is_definition(material: &urdf_rs::Material) -> bool {
    material.color.is_some() || material.texture.is_some()
}

/// Puts `paint` in place of glTF's default material, which a surface has when it names none.
fn painted(instance: Instance, paint: &Material, files: &Files) -> Loaded<Instance> {
    files.budget.spend(instance.materials.len() as u64, size_of::<Material>())?;
    let (default, paint) = (Material::metal([1.0; 3], 1.0), meshes::unnamed(&instance.mesh, paint));
    let materials =
        instance.materials.iter().map(|own| if *own == default { &paint } else { own }).cloned().collect();
    Ok(Instance { materials, ..instance })
}

fn pay_for(mesh: &Mesh, files: &Files) -> Loaded<()> {
    files.budget.spend(mesh.positions.len() as u64, VERTEX_BYTES)?;
    files.budget.spend(mesh.triangles.len() as u64, size_of::<[u32; 4]>()).map(drop)
}

/// One instance with the triangles of all the pieces, and their materials in turn.
fn merge(pieces: &[Instance], files: &Files) -> Loaded<Instance> {
    for piece in pieces {
        pay_for(&piece.mesh, files)?;
        files.budget.spend(piece.materials.len() as u64, size_of::<Material>())?;
    }
    let (mut whole, mut slots, mut materials) = (Mesh::default(), Vec::new(), Vec::new());
    for piece in pieces {
        let mut mesh = Mesh::clone(&piece.mesh);
        mesh.transform_vertices(|_| piece.transform);
        if piece.transform.determinant() < 0.0 {
            mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        mesh.material_slots.resize(mesh.triangles.len(), 0);
        slots.extend(mesh.material_slots.iter().map(|slot| slot + materials.len() as u32));
        materials.extend_from_slice(&piece.materials);
        whole.append(&mesh, 0);
    }
    Ok(meshes::instance("", Mesh { material_slots: slots, ..whole }, materials))
}
