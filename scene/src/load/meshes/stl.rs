//! STL, through `stl_io`, which takes one solid, spelt one way, and tells binary from text by the first word.

use super::Model;
use crate::load::files::Files;
use crate::load::{Context, Loaded, text};
use crate::{Instance, Material, Mesh, Part};
use foldhash::HashMap;
use std::io::{self, Cursor};

const HEADER_BYTES: usize = 80;
const TRIANGLE_BYTES: u64 = 50;

pub(super) fn read(bytes: &[u8], files: &Files, paint: &Material) -> Loaded<Model> {
    // Only UTF-16 text has zero bytes, and it begins with a mark.
    let may_be_text = !bytes.contains(&0) || encoding_rs::Encoding::for_bom(bytes).is_some();
    let text = text::decode(if may_be_text { bytes } else { &[] });
    let says_solid = text.trim_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case("solid"));
    // Binary files say "solid" too, but the top byte of their count is zero.
    let solids =
        if says_solid && !text.contains('\0') { text_solids(&text) } else { vec![("", binary(bytes)?)] };
    files.budget.spend(solids.len() as u64, size_of::<(Part, Mesh, Material)>())?;
    let instance =
        |(name, solid): (&str, Vec<u8>)| Ok(Instance::new(mesh(solid)?, paint.clone()).with_name(name));
    Ok(Model { instances: solids.into_iter().map(instance).collect::<Loaded<_>>()?, ..Model::default() })
}

/// The file with a blank header, once its length is known to fit its count.
fn binary(bytes: &[u8]) -> Loaded<Vec<u8>> {
    let body = bytes.get(HEADER_BYTES..).unwrap_or_default();
    let (&count, triangles) = body.split_first_chunk().ok_or("it is too short to be an STL file")?;
    let count = u64::from(u32::from_le_bytes(count));
    let spare = usize::try_from(count * TRIANGLE_BYTES).ok().and_then(|used| triangles.get(used..));
    let is_padding =
        |spare: &[u8]| (spare.len() as u64) < TRIANGLE_BYTES || spare.iter().all(|&byte| byte == 0);
    if !spare.is_some_and(is_padding) {
        return Err(format!(
            "it is not text that begins with `solid`, and as binary it counts {count} triangles, but it holds {}",
            triangles.len() as u64 / TRIANGLE_BYTES
        ));
    }
    Ok([&[0; HEADER_BYTES], body].concat())
}

/// The name and text of each solid.
fn text_solids(text: &str) -> Vec<(&str, Vec<u8>)> {
    let mut solids: Vec<(&str, Vec<u8>)> = Vec::new();
    for line in text::lines(text) {
        let (keyword, rest) = text::first_word(line);
        match solids.last_mut() {
            Some((_, solid)) if !keyword.eq_ignore_ascii_case("solid") => {
                // Normals go unused, and exporters write all kinds of NaN there.
                let line = if keyword.eq_ignore_ascii_case("facet") { "facet normal 0 0 0" } else { line };
                solid.extend(line.bytes().map(|byte| byte.to_ascii_lowercase()).chain([b'\n']));
            }
            _ => solids.push((rest, b"solid \n".into())),
        }
    }
    solids
}

/// Corners with the same bits become one vertex.
fn mesh(solid: Vec<u8>) -> Loaded<Mesh> {
    let (mut mesh, mut vertices) = (Mesh::default(), HashMap::default());
    for facet in stl_io::create_stl_reader(&mut Cursor::new(solid)).map_err(describe).about("bad STL")? {
        let corners = facet.map_err(describe).about("bad STL")?.vertices.map(|corner| {
            *vertices.entry(bytemuck::cast::<_, [u32; 3]>(corner.0)).or_insert_with(|| {
                mesh.positions.push(corner.0);
                mesh.positions.len() as u32 - 1
            })
        });
        mesh.triangles.push(corners);
    }
    Ok(mesh)
}

/// The parser quotes a line as a Rust list of its words.
fn describe(error: io::Error) -> String {
    error.to_string().replace("[\"", "`").replace("\", \"", " ").replace("\"]", "`")
}
