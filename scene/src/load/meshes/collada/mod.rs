//! Collada 1.4 and 1.5, read from `roxmltree`'s tree.
//!
//! The Collada crates either refuse files that stray from the schema's order, or lose repeated geometry.

mod effect;
mod geometry;

use super::surface::{self, Textures};
use super::{FROM_Y_UP, Model, instance};
use crate::load::files::{Files, percent_decoded};
use crate::load::xml::{self, Place, children, content, find, tag};
use crate::load::{Context, Loaded, text};
use crate::{Material, Part};
use bitray_core::Pose;
use bitray_core::xyz::{cross, normalize, sub};
use geometry::{Geometry, Source};
use roxmltree::NodeId;
use std::array::from_fn;
use std::collections::HashMap;
use std::rc::Rc;

type Node<'a> = roxmltree::Node<'a, 'a>;

const MAX_DEPTH: usize = 4096;
/// Takes (x, y, z) to (-y, -z, x).
const FROM_X_UP: Pose = Pose([[0.0, -1.0, 0.0, 0.0], [0.0, 0.0, -1.0, 0.0], [1.0, 0.0, 0.0, 0.0]]);

struct Reader<'a> {
    files: &'a Files<'a>,
    paint: &'a Material,
    /// Elements by tag and id, since exporters give one id to things of different kinds.
    elements: HashMap<&'a str, HashMap<&'a str, Node<'a>>>,
    sources: HashMap<NodeId, Rc<Source>>,
    geometries: HashMap<NodeId, Rc<Geometry<'a>>>,
    materials: HashMap<NodeId, Material>,
    textures: Textures,
    model: Model,
}

pub(super) fn read(bytes: &[u8], files: &Files, paint: &Material) -> Loaded<Model> {
    let text = xml::decode(bytes);
    let document = xml::parse(&text, "COLLADA")?;
    let root = document.root_element();
    let mut elements: HashMap<_, HashMap<_, _>> = HashMap::new();
    for (node, id) in root.descendants().filter_map(|node| Some((node, node.attribute("id")?))) {
        elements.entry(tag(node)).or_default().entry(id).or_insert(node);
    }
    let mut reader = Reader {
        files,
        paint,
        elements,
        sources: HashMap::new(),
        geometries: HashMap::new(),
        materials: HashMap::new(),
        textures: Textures::default(),
        model: Model { upright: upright(root)?, ..Model::default() },
    };
    let scene = match find(root, "scene/instance_visual_scene") {
        Some(link) => reader.follow(link, "url", "visual_scene")?,
        None => find(root, "library_visual_scenes/visual_scene").ok_or("it has no visual scene")?,
    };
    let meter = |unit: Node<'_>| {
        unit.attribute("meter").map(|it| text::number(it).about(format_args!("{} meter", Place(unit))))
    };
    reader
        .walk(scene, Pose::from_scale([find(root, "asset/unit").and_then(meter).unwrap_or(Ok(1.0))?; 3]))?;
    if find(root, "library_animations/animation").is_some() {
        reader.ignore("animations");
    }
    Ok(reader.model)
}

fn upright(root: Node) -> Loaded<Pose> {
    match find(root, "asset/up_axis").map_or("Y_UP", content).to_ascii_uppercase().as_str() {
        "X_UP" => Ok(FROM_X_UP),
        "Y_UP" => Ok(FROM_Y_UP),
        "Z_UP" => Ok(Pose::IDENTITY),
        other => Err(format!("its up axis is {other:.40}, not X_UP, Y_UP or Z_UP")),
    }
}

impl<'a> Reader<'a> {
    fn ignore(&self, what: &str) {
        self.files.ignore(what);
    }

    fn lookup(&self, kind: &str, url: &str) -> Option<Node<'a>> {
        let id = url.strip_prefix('#').unwrap_or(url);
        let same_kind = self.elements.get(kind)?;
        same_kind.get(id).or_else(|| same_kind.get(&*percent_decoded(id))).copied()
    }

    /// The element of a kind that an attribute refers to.
    fn follow(&self, link: Node<'a>, attribute: &str, kind: &str) -> Loaded<Node<'a>> {
        let url = link.attribute(attribute).unwrap_or_default();
        self.lookup(kind, url).ok_or_else(|| {
            format!("{} {attribute}=\"{url:.80}\": the file has no such <{kind}>", Place(link))
        })
    }

    /// Adds the geometry under `scene`, depth first.
    fn walk(&mut self, scene: Node<'a>, to_metres: Pose) -> Loaded<()> {
        let mut pending = vec![(scene, to_metres, 0)];
        while let Some((node, mut world, depth)) = pending.pop() {
            let name = node.attribute("name").or(node.attribute("id")).unwrap_or_default();
            if depth > MAX_DEPTH {
                return Err(format!("node {name:.80} is nested more than {MAX_DEPTH} deep, or holds itself"));
            }
            // Instanced nodes can multiply, so each visit is charged for the text that it reads.
            for child in node.children() {
                let text = if tag(child) == "node" { 0 } else { child.range().len() };
                self.files.budget.spend(1, size_of::<(Part, Material)>() + text + 2 * name.len())?;
                world = transform(child)
                    .about(format_args!("node {name:.80}"))?
                    .map_or(world, |step| world * step);
            }
            let first_child = pending.len();
            for child in node.children() {
                match tag(child) {
                    "node" => pending.push((child, world, depth + 1)),
                    "instance_node" => pending.push((self.follow(child, "url", "node")?, world, depth + 1)),
                    "instance_geometry" => {
                        self.place(self.follow(child, "url", "geometry")?, child, name, world)?
                    }
                    "instance_controller" => self.place_undeformed(child, name, world)?,
                    "instance_camera" => self.ignore("cameras"),
                    "instance_light" => self.ignore("lights"),
                    _ => {}
                }
            }
            pending[first_child..].reverse();
        }
        Ok(())
    }

    /// Adds a skinned or morphed mesh in the shape that it was modelled in.
    fn place_undeformed(&mut self, link: Node<'a>, name: &str, mut world: Pose) -> Loaded<()> {
        self.ignore("skins and morphs");
        let controller = self.follow(link, "url", "controller")?;
        self.files.budget.spend(controller.range().len() as u64, 1)?;
        let mut deformer = find(controller, "skin").or(find(controller, "morph")).unwrap_or(controller);
        if let Some(matrix) = find(deformer, "bind_shape_matrix") {
            world = world * transform(matrix)?.unwrap_or_default();
        }
        if let Ok(inner) = self.follow(deformer, "source", "controller") {
            deformer = find(inner, "morph").unwrap_or(deformer);
        }
        self.place(self.follow(deformer, "source", "geometry")?, link, name, world)
    }

    /// Adds a geometry with the materials that `link` binds.
    fn place(&mut self, geometry: Node<'a>, link: Node<'a>, name: &str, world: Pose) -> Loaded<()> {
        let id = geometry.attribute("id").unwrap_or_default();
        let geometry = self.geometry(geometry).about(format_args!("geometry {id:.80}"))?;
        if geometry.mesh.triangles.is_empty() {
            return Ok(());
        }
        let bindings = find(link, "bind_material/technique_common")
            .into_iter()
            .flat_map(|it| children(it, "instance_material"));
        let targets: HashMap<_, _> =
            bindings.filter_map(|it| it.attribute("symbol").zip(it.attribute("target"))).collect();
        let mut materials = Vec::new();
        for symbol in &geometry.symbols {
            self.files.budget.spend(1, size_of::<Material>() + symbol.len())?;
            materials.push(match self.lookup("material", targets.get(symbol).unwrap_or(symbol)) {
                Some(material) => self.material(material)?,
                None => surface::unnamed(&geometry.mesh, self.paint),
            });
        }
        self.model.instances.push(instance(name, geometry.mesh.clone(), materials).with_transform(world));
        Ok(())
    }
}

/// The transform that an element stands for, if it is one.
fn transform(element: Node) -> Loaded<Option<Pose>> {
    let values = content(element);
    let transform = match tag(element) {
        "matrix" | "bind_shape_matrix" => text::exactly::<f32, 16>(values)
            .map(|rows| Pose(from_fn(|row| from_fn(|column| rows[4 * row + column])))),
        "translate" => text::exactly::<f32, 3>(values).map(Pose::from_translation),
        "scale" => text::exactly::<f32, 3>(values).map(Pose::from_scale),
        "rotate" => text::exactly::<f32, 4>(values).map(|[x, y, z, degrees]| match degrees {
            0.0 => Pose::IDENTITY,
            _ => Pose::from_axis_angle([x, y, z], degrees.to_radians()),
        }),
        "lookat" => text::exactly::<f32, 9>(values).map(look_at),
        "skew" => Err("it is not supported; export with matrices".into()),
        _ => return Ok(None),
    };
    transform.map(Some).about(Place(element))
}

/// The frame at an eye whose -Z axis points at a target, with +Y towards an up vector.
fn look_at(values: [f32; 9]) -> Pose {
    let [eye, target, up] = from_fn(|point| from_fn(|k| values[3 * point + k]));
    let back = normalize(sub(eye, target));
    let right = normalize(cross(up, back));
    Pose::from_axes([right, cross(back, right), back], eye)
}
