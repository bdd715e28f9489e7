//! Collada's meshes.

use super::{Node, Reader};
use crate::Mesh;
use crate::load::meshes::{VERTEX_BYTES, polygon, surface};
use crate::load::xml::{Place, children, content, find, tag};
use crate::load::{Context, Loaded, text};
use foldhash::HashMap;
use std::mem::take;
use std::rc::Rc;
use std::sync::Arc;

pub(super) struct Geometry<'a> {
    pub mesh: Arc<Mesh>,
    /// The name by which an instance binds a material to each slot.
    pub symbols: Vec<&'a str>,
}

/// An array of numbers, in rows.
pub(super) struct Source {
    values: Vec<f32>,
    stride: usize,
}

/// A source, and the place of its index among those of a corner.
struct Input {
    source: Rc<Source>,
    offset: usize,
}

impl Input {
    fn get<const N: usize>(&self, corner: &[u32]) -> Loaded<[f32; N]> {
        let (Source { values, stride }, index) = (&*self.source, corner[self.offset]);
        let row = values.chunks_exact(*stride).nth(index as usize).and_then(<[f32]>::first_chunk);
        row.copied().ok_or_else(|| {
            format!(
                "a face needs {N} numbers from row {index} of a source with {} rows of {stride}",
                values.len() / stride
            )
        })
    }
}

/// Builds the mesh of one element such as `<triangles>`.
#[derive(Default)]
struct Builder {
    /// The first input of each semantic.
    inputs: HashMap<String, Input>,
    /// The number of indices for each corner.
    width: usize,
    vertices: HashMap<Box<[u32]>, u32>,
    mesh: Mesh,
}

impl<'a> Reader<'a> {
    pub(super) fn geometry(&mut self, element: Node<'a>) -> Loaded<Rc<Geometry<'a>>> {
        if let Some(known) = self.geometries.get(&element.id()) {
            return Ok(known.clone());
        }
        let (mut mesh, mut symbols) = (Mesh::default(), Vec::new());
        for primitive in element.children().flat_map(|shape| shape.children()) {
            match tag(primitive) {
                "triangles" | "polylist" | "polygons" | "trifans" | "tristrips" => {
                    mesh.append(&self.primitive(primitive).about(Place(primitive))?, symbols.len() as u32);
                    symbols.push(primitive.attribute("material").unwrap_or_default());
                }
                "lines" | "linestrips" => self.ignore("lines"),
                "control_vertices" | "solids" => self.ignore("free-form curves and surfaces"),
                _ => {}
            }
        }
        let geometry = Rc::new(Geometry { mesh: mesh.into(), symbols });
        self.geometries.insert(element.id(), geometry.clone());
        Ok(geometry)
    }

    fn primitive(&mut self, element: Node<'a>) -> Loaded<Mesh> {
        let mut builder = self.builder(element)?;
        let mut counts = text::numbers(find(element, "vcount").map_or("", content))?;
        for list in element.children().filter(|&list| matches!(tag(list), "p" | "ph")) {
            let mut corners = Vec::new();
            let mut holes = Vec::new();
            for ring in list.descendants().filter(|&ring| matches!(tag(ring), "p" | "h")) {
                let indices: Vec<u32> = text::numbers(content(ring))?;
                self.files.budget.spend((indices.len() / builder.width) as u64, VERTEX_BYTES)?;
                holes.extend((tag(ring) == "h" && !indices.is_empty()).then_some(corners.len() as u32));
                corners.extend(builder.corners(&indices)?);
            }
            match tag(element) {
                // The counts are for the first list, as there should be no other.
                "polylist" if !corners.is_empty() => {
                    add_polylist(&mut builder.mesh, &corners, &take(&mut counts))
                }
                kind => add_faces(&mut builder.mesh, kind, &corners, &holes),
            }?;
        }
        Ok(builder.mesh)
    }

    /// A builder that is connected to the element's inputs.
    fn builder(&mut self, element: Node<'a>) -> Loaded<Builder> {
        let mut builder = Builder { width: 1, ..Builder::default() };
        for input in children(element, "input") {
            let offset = usize::from(input.attribute("offset").map_or(Ok(0), text::number::<u8>)?);
            builder.width = builder.width.max(offset + 1);
            if input.attribute("semantic") == Some("VERTEX") {
                let vertices = self.follow(input, "source", "vertices")?;
                self.files.budget.spend(vertices.range().len() as u64, 1)?;
                children(vertices, "input")
                    .try_for_each(|input| self.connect(&mut builder, input, offset))?;
            } else {
                self.connect(&mut builder, input, offset)?;
            }
        }
        Ok(builder)
    }

    fn connect(&mut self, builder: &mut Builder, input: Node<'a>, offset: usize) -> Loaded<()> {
        let semantic = input.attribute("semantic").unwrap_or_default();
        if matches!(semantic, "POSITION" | "NORMAL" | "TEXCOORD" | "COLOR") {
            if builder.inputs.contains_key(semantic) {
                self.ignore(&format!("{semantic} sets after the first"));
            } else {
                let source = self.source(self.follow(input, "source", "source")?).about(semantic)?;
                // Exporters declare attributes that they have no values for.
                if semantic == "POSITION" || !source.values.is_empty() {
                    builder.inputs.insert(semantic.into(), Input { source, offset });
                }
            }
        }
        Ok(())
    }

    fn source(&mut self, element: Node<'a>) -> Loaded<Rc<Source>> {
        if let Some(known) = self.sources.get(&element.id()) {
            return Ok(known.clone());
        }
        let accessor = find(element, "technique_common/accessor").ok_or("a source has no accessor")?;
        let setting = |name, default| accessor.attribute(name).map_or(Ok(default), text::number::<usize>);
        let array = find(element, "float_array")
            .map_or_else(|| self.follow(accessor, "source", "float_array"), Ok)?;
        self.files.budget.spend(content(array).len() as u64, 2)?;
        let mut values = text::numbers(content(array)).about(Place(array))?;
        values.drain(..setting("offset", 0)?.min(values.len()));
        let source = Rc::new(Source { values, stride: setting("stride", 1)?.max(1) });
        self.sources.insert(element.id(), source.clone());
        Ok(source)
    }
}

impl Builder {
    /// The vertex for each corner in a list of indices.
    fn corners(&mut self, indices: &[u32]) -> Loaded<Vec<u32>> {
        if !indices.len().is_multiple_of(self.width) {
            return Err(format!("{} indices are not whole corners of {}", indices.len(), self.width));
        }
        indices.chunks(self.width).map(|corner| self.vertex(corner)).collect()
    }

    fn vertex(&mut self, corner: &[u32]) -> Loaded<u32> {
        if let Some(&known) = self.vertices.get(corner) {
            return Ok(known);
        }
        let Self { inputs, mesh, vertices, .. } = self;
        let vertex = mesh.positions.len() as u32;
        mesh.positions.push(inputs.get("POSITION").ok_or("it has no positions")?.get(corner)?);
        if let Some(normals) = inputs.get("NORMAL") {
            mesh.normals.push(surface::normal(normals.get(corner)?));
        }
        if let Some(uvs) = inputs.get("TEXCOORD") {
            mesh.uv_sets.resize(1, Vec::new());
            mesh.uv_sets[0].push(surface::uv(uvs.get(corner)?));
        }
        if let Some(colors) = inputs.get("COLOR") {
            mesh.colors.push(surface::vertex_color(colors.get(corner)?, 1.0));
        }
        vertices.insert(corner.into(), vertex);
        Ok(vertex)
    }
}

/// Adds the faces that one list of corners stands for in an element of this kind.
fn add_faces(mesh: &mut Mesh, kind: &str, corners: &[u32], holes: &[u32]) -> Loaded<()> {
    let steps = 2..corners.len();
    match (kind, corners.as_chunks()) {
        ("triangles", (triangles, [])) => mesh.triangles.extend(triangles),
        ("triangles", _) => return Err(format!("{} corners are not whole triangles", corners.len())),
        ("trifans", _) => mesh.triangles.extend(steps.map(|k| [corners[0], corners[k - 1], corners[k]])),
        ("tristrips", _) => {
            mesh.triangles.extend(steps.map(|k| [corners[k - 2 + k % 2], corners[k - 1 - k % 2], corners[k]]))
        }
        _ => polygon::add(mesh, corners, holes)?,
    }
    Ok(())
}

fn add_polylist(mesh: &mut Mesh, corners: &[u32], counts: &[u32]) -> Loaded<()> {
    let total: u64 = counts.iter().copied().map(u64::from).sum();
    if total != corners.len() as u64 {
        return Err(format!("<vcount> adds up to {total} corners, but there are {}", corners.len()));
    }
    polygon::add_each(mesh, corners, counts)
}
