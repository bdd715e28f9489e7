//! PLY, through `ply-rs-bw`.

mod spelling;

use super::surface::{self, Textures};
use super::{Model, VERTEX_BYTES, instance, polygon};
use crate::load::files::Files;
use crate::load::{Context, Loaded, text};
use crate::{Material, Mesh};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{Header, Property, PropertyAccess, PropertyAccessResult};

/// The properties that we read of a vertex or a face.
#[derive(Default)]
struct Element {
    position: [Option<f32>; 3],
    normal: Option<[f32; 3]>,
    uv: Option<[f32; 2]>,
    /// In sRGB. Integers are scaled to run to 1, but floats may run to 1 or to 255.
    color: Option<[f32; 3]>,
    /// `None` if the list is missing, or holds anything but indices.
    corners: Option<Vec<u32>>,
    /// Two texture coordinates for each corner, as MeshLab writes them.
    corner_uvs: Vec<f32>,
    /// Which `TextureFile` a face shows. MeshLab writes -1 for none.
    atlas: i32,
}

impl PropertyAccess for Element {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let value = property.to_f32_lossy().unwrap_or(f32::NAN);
        let share = match property {
            Property::Float(_) | Property::Double(_) => value,
            Property::UShort(_) => value / 65535.0,
            _ => value / 255.0,
        };
        match (name, property) {
            ("x", _) => self.position[0] = Some(value),
            ("y", _) => self.position[1] = Some(value),
            ("z", _) => self.position[2] = Some(value),
            ("nx", _) => self.normal.get_or_insert_default()[0] = value,
            ("ny", _) => self.normal.get_or_insert_default()[1] = value,
            ("nz", _) => self.normal.get_or_insert_default()[2] = value,
            ("s" | "u" | "texture_s" | "texture_u", _) => self.uv.get_or_insert_default()[0] = value,
            ("t" | "v" | "texture_t" | "texture_v", _) => self.uv.get_or_insert_default()[1] = value,
            ("red" | "r" | "diffuse_red", _) => self.color.get_or_insert_default()[0] = share,
            ("green" | "g" | "diffuse_green", _) => self.color.get_or_insert_default()[1] = share,
            ("blue" | "b" | "diffuse_blue", _) => self.color.get_or_insert_default()[2] = share,
            ("vertex_indices" | "vertex_index", list) => self.corners = list.to_u32_list(),
            ("texnumber", _) => self.atlas = value as i32,
            ("texcoord", Property::ListFloat(uvs)) => self.corner_uvs = uvs,
            ("texcoord", Property::ListDouble(uvs)) => {
                self.corner_uvs = uvs.iter().map(|&it| it as f32).collect()
            }
            _ => return PropertyAccessResult::Ignored,
        }
        PropertyAccessResult::Set
    }
}

pub(super) fn read(bytes: &[u8], files: &Files, paint: &Material) -> Loaded<Model> {
    let (header, body) = spelling::split(bytes)?;
    for element in header.elements.values() {
        if element.count > body.len() {
            return Err(format!(
                "its header counts {} of {}, but it is too short for that",
                element.count, element.name
            ));
        }
        files.budget.spend(element.count as u64, size_of::<Element>())?;
    }
    let elements = Parser::<Element>::new()
        .read_payload(&mut Reader::new(&*body), &header)
        .map_err(spelling::describe)
        .about("bad PLY data after the header")?;
    let [vertices, faces] = ["vertex", "face"].map(|name| elements.get(name).map_or(&[][..], Vec::as_slice));
    let names = texture_names(&header);
    let mut mesh = mesh(vertices, faces, names.len(), files)?;
    let mut images = Vec::new();
    let mut textures = Textures::default();
    for name in names.iter().filter(|_| !mesh.uv_sets.is_empty()) {
        files.budget.spend(1, size_of::<Material>())?;
        images.push(textures.named(name, files)?);
    }
    if images.iter().any(Option::is_some) {
        // Scanners store the same colours both ways, and their product would be too dark.
        mesh.colors.clear();
    }
    images.resize(mesh.material_slots.iter().max().map_or(1, |&last| last as usize + 1), None);
    let material =
        |image: Option<_>| image.map_or_else(|| surface::unnamed(&mesh, paint), Material::textured);
    let materials = images.into_iter().map(material).collect();
    Ok(Model { instances: vec![instance("", mesh, materials)], ..Model::default() })
}

fn texture_names(header: &Header) -> Vec<&str> {
    let comments = header.comments.iter().map(|comment| text::first_word(comment));
    comments.filter(|(key, _)| key.eq_ignore_ascii_case("TextureFile")).map(|(_, name)| name).collect()
}

/// With several atlases, each has a material slot, and the next is for faces that have none.
fn mesh(vertices: &[Element], faces: &[Element], atlases: usize, files: &Files) -> Loaded<Mesh> {
    let mut mesh = Mesh::default();
    let colors = vertices.iter().chain(faces).filter_map(|element| element.color);
    let white = surface::white(colors.flatten().fold(0.0, f32::max));
    // Per-face colours or UVs need unshared vertices.
    let shared = faces.iter().all(|face| face.color.is_none() && face.corner_uvs.is_empty());
    if shared {
        vertices
            .iter()
            .try_for_each(|vertex| add_vertex(&mut mesh, vertex, vertex.uv, vertex.color, white))?;
    }
    for face in faces {
        let corners = face.corners.as_deref().ok_or("a face lacks vertex_indices of 0 and above")?;
        if shared {
            polygon::add(&mut mesh, corners, &[])?;
        } else {
            files.budget.spend(corners.len() as u64, VERTEX_BYTES)?;
            let first = mesh.positions.len() as u32;
            for (place, &corner) in corners.iter().enumerate() {
                let vertex = vertices.get(corner as usize);
                let vertex = vertex.ok_or_else(|| {
                    format!("a face uses vertex {corner}, but there are {}", vertices.len())
                })?;
                let uv = face.corner_uvs.as_chunks().0.get(place).copied().or(vertex.uv);
                add_vertex(&mut mesh, vertex, uv, vertex.color.or(face.color), white)?;
            }
            polygon::add(&mut mesh, &Vec::from_iter(first..first + corners.len() as u32), &[])?;
        }
        if atlases > 1 {
            mesh.material_slots.resize(mesh.triangles.len(), slot(face, atlases)?);
        }
    }
    mesh.uv_sets.iter_mut().for_each(|uvs| uvs.resize(mesh.positions.len(), [0.0; 2]));
    Ok(mesh)
}

fn slot(face: &Element, atlases: usize) -> Loaded<u32> {
    match usize::try_from(face.atlas) {
        Ok(atlas) if atlas >= atlases => {
            Err(format!("a face has texnumber {atlas}, but there are {atlases} textures"))
        }
        atlas => Ok(atlas.unwrap_or(atlases) as u32),
    }
}

fn add_vertex(
    mesh: &mut Mesh,
    vertex: &Element,
    uv: Option<[f32; 2]>,
    color: Option<[f32; 3]>,
    white: f32,
) -> Loaded<()> {
    let [Some(x), Some(y), Some(z)] = vertex.position else { return Err("a vertex lacks x, y or z".into()) };
    if let Some(uv) = uv {
        mesh.uv_sets.resize(1, Vec::new());
        mesh.uv_sets[0].resize(mesh.positions.len(), [0.0; 2]);
        mesh.uv_sets[0].push(surface::uv(uv));
    }
    mesh.positions.push([x, y, z]);
    mesh.normals.extend(vertex.normal.map(surface::normal));
    mesh.colors.extend(color.map(|color| surface::vertex_color(color, white)));
    Ok(())
}
