//! What links look like.

use super::attributes::{self, Element, required, required_numbers};
use super::skeleton::{Link, own_children};
use super::{RobotGeometry, RobotOptions, paths};
use crate::load::files::Files;
use crate::load::format::Format;
use crate::load::meshes::{self, FROM_Y_UP, Textures, VERTEX_BYTES};
use crate::load::xml::{Place, find, tag};
use crate::load::{Context, Loaded, gltf};
use crate::{Instance, Material, Mesh, Part, Shape, srgb};
use bitray_core::Pose;
use std::collections::HashMap;

/// A link has one instance, so its shapes become triangles if it has several. Round ones then have this many segments,
/// and so lie within 0.25% of their radius.
const SEGMENTS: u32 = 64;

pub(super) struct Visuals<'a> {
    files: &'a Files<'a>,
    options: &'a RobotOptions,
    /// The first definition of each material's name.
    named: HashMap<&'a str, Element<'a>>,
    /// Each mesh file's instances, with the paint that it was last read with.
    meshes: HashMap<&'a str, (Material, Vec<Instance>)>,
    textures: Textures,
}

impl<'a> Visuals<'a> {
    pub(super) fn new(robot: Element<'a>, files: &'a Files, options: &'a RobotOptions) -> Self {
        let visuals = own_children(robot, "link").flat_map(|link| own_children(link, "visual"));
        let inline = visuals.filter_map(|visual| own_children(visual, "material").next());
        let mut named = HashMap::new();
        for material in own_children(robot, "material").chain(inline).filter(|&it| is_definition(it)) {
            named.entry(material.attribute("name").unwrap_or_default()).or_insert(material);
        }
        Self { files, options, named, meshes: HashMap::new(), textures: Textures::default() }
    }

    /// All of a link's shapes as one instance, in the link's frame.
    pub(super) fn of(&mut self, link: &Link<'a>) -> Loaded<Option<Instance>> {
        let is_visual = self.options.geometry == RobotGeometry::Visual;
        let kind = if is_visual { "visual" } else { "collision" };
        let mut pieces = Vec::new();
        for element in link.element.into_iter().flat_map(|link| own_children(link, kind)) {
            let Some(shape) = self.shape_of(element)? else { continue };
            let material = own_children(element, "material").next().filter(|_| is_visual);
            let paint = material.map_or(Ok(Material::default()), |material| self.material(material))?;
            let origin = attributes::origin(element, self.files)?;
            pieces.extend(self.instances(shape, paint)?.into_iter().map(|piece| piece.moved_by(origin)));
        }
        let whole = if pieces.len() > 1 { Some(merge(pieces, self.files)?) } else { pieces.pop() };
        Ok(whole.map(|whole| whole.with_name(&link.name).with_class(0)))
    }

    /// The first shape that we know in a `<visual>` or `<collision>`. Simulators add their own, such as planes.
    fn shape_of(&self, element: Element<'a>) -> Loaded<Option<Element<'a>>> {
        let shapes = || {
            own_children(element, "geometry")
                .take(1)
                .flat_map(|it| it.children())
                .filter(|it| it.is_element())
        };
        let known =
            shapes().find(|&it| matches!(tag(it), "box" | "capsule" | "cylinder" | "mesh" | "sphere"));
        match (known, shapes().next()) {
            (Some(_), _) => {}
            (None, None) => self.files.ignore(format!("<{}> elements with no shape", tag(element))),
            (None, Some(other)) => {
                let problem =
                    format_args!("{} is not a box, capsule, cylinder, mesh or sphere", Place(other));
                self.files.warn(problem, "it is left out")?;
                self.files.ignore(format!("<{:.80}> shapes", tag(other)));
            }
        }
        Ok(known)
    }

    fn material(&mut self, material: Element<'a>) -> Loaded<Material> {
        let name = material.attribute("name").unwrap_or_default();
        let named = self.named.get(name).copied().filter(|_| !name.is_empty());
        let Some(definition) = Some(material).filter(|&it| is_definition(it)).or(named) else {
            if !name.is_empty() {
                self.files.ignore(format!("the undefined material {name:.80}"));
            }
            return Ok(Material::default());
        };
        let rgba =
            find(definition, "color").map_or(Ok(None), |color| attributes::color(color, self.files))?;
        // As in RViz and MuJoCo, it is the colour on the screen.
        let [red, green, blue, alpha] = rgba.unwrap_or([1.0; 4]).map(|value| value as f32);
        let [red, green, blue] = [red, green, blue].map(srgb::to_linear);
        let mut paint = meshes::colored([red, green, blue, alpha]);
        if let Some(name) = texture_name(definition) {
            let search = paths::locate(name, self.files, &self.options.packages);
            paint.base_color_texture = self.textures.found(name, search, self.files)?.map(Into::into);
        }
        Ok(paint)
    }

    fn instances(&mut self, shape: Element<'a>, paint: Material) -> Loaded<Vec<Instance>> {
        let files = self.files;
        let length = |name| required_numbers(shape, name, files).map(|[length]| length.abs() as f32);
        let analytic = match tag(shape) {
            "box" => {
                Shape::Cuboid { size: required_numbers(shape, "size", files)?.map(|side| side.abs() as f32) }
            }
            "sphere" => Shape::Sphere { radius: length("radius")? },
            "cylinder" => Shape::Cylinder { radius: length("radius")?, height: length("length")? },
            "capsule" => Shape::Capsule { radius: length("radius")?, height: length("length")? },
            _ => return self.mesh(shape, paint),
        };
        // A camera inside a housing sees out of it.
        Ok(vec![Instance::of_shape(analytic, Material { double_sided: false, ..paint })])
    }

    fn mesh(&mut self, shape: Element<'a>, paint: Material) -> Loaded<Vec<Instance>> {
        let name = required(shape, "filename")?;
        if self.meshes.get(name).is_none_or(|(known, _)| *known != paint) {
            let instances = self.read(name, &paint).about(format_args!("mesh {name:.200}"))?;
            self.meshes.insert(name, (paint, instances));
        }
        let instances = &self.meshes[name].1;
        self.files.budget.spend(instances.len() as u64, size_of::<Part>())?;
        let scale = Pose::from_scale(attributes::scale(shape, self.files)?.map(|factor| factor as f32));
        Ok(instances.iter().map(|instance| instance.clone().moved_by(scale)).collect())
    }

    /// A mesh file's instances along its own axes: ROS heeds a Collada file's unit, but not its up axis.
    fn read(&self, uri: &str, paint: &Material) -> Loaded<Vec<Instance>> {
        let path = paths::locate(uri, self.files, &self.options.packages)??;
        let (bytes, files) = (self.files.read(&path)?, self.files.beside(&path));
        let instances = match Format::of(Some(&path), &bytes)? {
            Format::Urdf => return Err("is a robot, not a mesh".into()),
            Format::Mesh(format) => format.read(&bytes, &files, paint)?.instances,
            Format::Gltf => {
                let scene = gltf::scene(&bytes, &files)?;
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

fn is_definition(material: Element) -> bool {
    find(material, "color").is_some() || texture_name(material).is_some()
}

fn texture_name<'a>(material: Element<'a>) -> Option<&'a str> {
    own_children(material, "texture").find_map(|it| it.attribute("filename").filter(|name| !name.is_empty()))
}

/// Puts `paint` in place of glTF's default material, which a surface has when it names none.
fn painted(instance: Instance, paint: &Material, files: &Files) -> Loaded<Instance> {
    files.budget.spend(instance.materials.len() as u64, size_of::<Material>())?;
    let (default, paint) = (gltf::default_material(), meshes::unnamed(&instance.mesh, paint));
    let materials =
        instance.materials.iter().map(|own| if *own == default { &paint } else { own }).cloned().collect();
    Ok(Instance { materials, ..instance })
}

fn pay_for(mesh: &Mesh, files: &Files) -> Loaded<()> {
    files.budget.spend(mesh.positions.len() as u64, VERTEX_BYTES)?;
    files.budget.spend(mesh.triangles.len() as u64, size_of::<[u32; 4]>()).map(drop)
}

/// One instance with the triangles of all the pieces, and their materials in turn.
fn merge(mut pieces: Vec<Instance>, files: &Files) -> Loaded<Instance> {
    for piece in &mut pieces {
        if let Some(shape) = piece.shape.take() {
            piece.mesh = Mesh::of_shape(shape, SEGMENTS).into();
        }
        pay_for(&piece.mesh, files)?;
        files.budget.spend(piece.materials.len() as u64, size_of::<Material>())?;
    }
    Ok(Instance::merged(&pieces))
}
