//! PLY, through `ply-rs-bw`.

use super::surface::{self, Textures};
use super::{Model, VERTEX_BYTES, polygon};
use crate::load::files::Files;
use crate::load::{Context, Loaded, text};
use crate::{Instance, Material, Mesh};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{Encoding, Header, Property, PropertyAccess, PropertyAccessResult};
use std::borrow::Cow;

/// The properties that we read of a vertex or a face.
#[derive(Default)]
struct Element {
    position: [Option<f32>; 3],
    normal: Option<[f32; 3]>,
    uv: Option<[f32; 2]>,
    /// In sRGB, from 0 to 1.
    color: Option<[f32; 3]>,
    /// `None` if the list is missing, or holds anything but indices.
    corners: Option<Vec<u32>>,
    /// Two texture coordinates for each corner, as MeshLab writes them.
    corner_uvs: Vec<f32>,
}

impl PropertyAccess for Element {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let value = property.to_f32_lossy().unwrap_or(f32::NAN);
        let share = match property {
            Property::Float(_) | Property::Double(_) if value <= 1.0 => value,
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
    let (header, body) = split(bytes)?;
    for element in header.elements.values() {
        if element.count > body.len() {
            return Err(format!(
                "its header counts {} of {}, but it is too short for that",
                element.count, element.name
            ));
        }
        files.budget.spend(element.count as u64, size_of::<Element>())?;
    }
    let elements =
        Parser::<Element>::new().read_payload(&mut Reader::new(&*body), &header).about("bad PLY")?;
    let [vertices, faces] = ["vertex", "face"].map(|name| elements.get(name).map_or(&[][..], Vec::as_slice));
    let mut mesh = mesh(vertices, faces, files)?;
    let material = match texture_name(&header)? {
        Some(name) if !mesh.uv_sets.is_empty() => {
            // Scanners store the same colours both ways, and their product would be too dark.
            mesh.colors.clear();
            Material::textured(Textures::default().named(name, files)?)
        }
        _ => surface::unnamed(&mesh, paint),
    };
    Ok(Model { instances: vec![Instance::new(mesh, material)], ..Model::default() })
}

/// The header, and the data after it.
fn split(bytes: &[u8]) -> Loaded<(Header, Cow<'_, [u8]>)> {
    let mut length = 0;
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').inspect(|line| length += line.len());
    let is_binary = lines.by_ref().any(|line| line.trim_ascii() == b"end_header")
        && bytes[..length].windows(13).any(|it| it == b"format binary");
    let (text, binary) = bytes.split_at(if is_binary { length } else { bytes.len() });
    let text: String = text::lines(&text::decode(text)).flat_map(|line| [line, "\n"]).collect();
    let mut reader = Reader::new(text.as_bytes());
    let header = Parser::<Element>::new().read_header(&mut reader).about("bad PLY header")?;
    let body = if header.encoding == Encoding::Ascii && !is_binary {
        respelt(&text::decode(reader.into_inner())).into_bytes().into()
    } else {
        binary.into()
    };
    Ok((header, body))
}

/// The parser wants a digit on each side of a decimal point.
fn respelt(numbers: &str) -> String {
    let padded = |(place, _): (usize, _)| {
        let is_digit = |place: usize| numbers.as_bytes().get(place).is_some_and(u8::is_ascii_digit);
        [if is_digit(place.wrapping_sub(1)) { "" } else { "0" }, if is_digit(place + 1) { "." } else { ".0" }]
    };
    let points = numbers.match_indices('.').map(padded).chain([[""; 2]]);
    numbers.split('.').zip(points).flat_map(|(digits, [zero, point])| [digits, zero, point]).collect()
}

fn texture_name(header: &Header) -> Loaded<Option<&str>> {
    let comments = header.comments.iter().map(|comment| text::first_word(comment));
    let names: Vec<_> = comments.filter(|(key, _)| key.eq_ignore_ascii_case("TextureFile")).collect();
    match names[..] {
        [] => Ok(None),
        [(_, name)] => Ok(Some(name)),
        _ => Err(format!("it has {} textures, but a PLY may have one; save it as OBJ or glTF", names.len())),
    }
}

fn mesh(vertices: &[Element], faces: &[Element], files: &Files) -> Loaded<Mesh> {
    let mut mesh = Mesh::default();
    // What a face says of its corners needs vertices of its own.
    let shared = faces.iter().all(|face| face.color.is_none() && face.corner_uvs.is_empty());
    if shared {
        vertices.iter().try_for_each(|vertex| add_vertex(&mut mesh, vertex, None, None))?;
    }
    for face in faces {
        let corners = face.corners.as_deref().ok_or("a face lacks vertex_indices of 0 and above")?;
        if shared {
            polygon::add(&mut mesh, corners, &[])?;
            continue;
        }
        files.budget.spend(corners.len() as u64, VERTEX_BYTES)?;
        let first = mesh.positions.len() as u32;
        for (place, &corner) in corners.iter().enumerate() {
            let vertex = vertices.get(corner as usize);
            let vertex = vertex
                .ok_or_else(|| format!("a face uses vertex {corner}, but there are {}", vertices.len()))?;
            add_vertex(&mut mesh, vertex, face.color, face.corner_uvs.as_chunks().0.get(place).copied())?;
        }
        polygon::add(&mut mesh, &Vec::from_iter(first..first + corners.len() as u32), &[])?;
    }
    mesh.uv_sets.iter_mut().for_each(|uvs| uvs.resize(mesh.positions.len(), [0.0; 2]));
    Ok(mesh)
}

fn add_vertex(
    mesh: &mut Mesh,
    vertex: &Element,
    face_color: Option<[f32; 3]>,
    uv: Option<[f32; 2]>,
) -> Loaded<()> {
    let [Some(x), Some(y), Some(z)] = vertex.position else { return Err("a vertex lacks x, y or z".into()) };
    if let Some(uv) = uv.or(vertex.uv) {
        mesh.uv_sets.resize(1, Vec::new());
        mesh.uv_sets[0].resize(mesh.positions.len(), [0.0; 2]);
        mesh.uv_sets[0].push(surface::uv(uv));
    }
    mesh.positions.push([x, y, z]);
    // Point-cloud tools write NaN where they found no normal.
    mesh.normals.extend(
        vertex.normal.map(|normal| if normal.iter().any(|it| it.is_nan()) { [0.0; 3] } else { normal }),
    );
    mesh.colors.extend(vertex.color.or(face_color).map(|color| surface::vertex_color(color, 1.0)));
    Ok(())
}
