//! Wavefront OBJ.
//!
//! `tobj` misaligns attributes that only some faces of a group have, and overflows on wild indices. Checking a file
//! for that is most of reading it.

use super::mtl::Library;
use super::{Model, VERTEX_BYTES, instance, polygon, surface};
use crate::load::files::Files;
use crate::load::{Context, Loaded, text};
use crate::{Material, Mesh, Part};
use foldhash::HashMap;
use std::borrow::Cow;
use std::collections::BTreeSet;

/// Names are limited, since each run of faces compares and copies its own.
const MAX_NAME_BYTES: usize = 1024;
/// White, whether colours run to 1 or to 255.
const UNCOLORED: [f32; 3] = [f32::INFINITY; 3];
/// The index of an attribute that a corner lacks.
const ABSENT: u32 = u32::MAX;

/// The indices of a position, of texture coordinates and of a normal, from 0.
type Corner = [u32; 3];

/// What a run of faces has in common.
#[derive(Clone, Copy, Default, PartialEq)]
struct Run<'a> {
    object: &'a str,
    group: &'a str,
    material: Option<&'a str>,
    /// Whether corners have a position, texture coordinates and a normal.
    attributes: [bool; 3],
}

impl<'a> Run<'a> {
    fn name(&self) -> &'a str {
        if self.group.is_empty() { self.object } else { self.group }
    }
}

#[derive(Default)]
struct Faces {
    corners: Vec<Corner>,
    /// How many of them each face has.
    counts: Vec<u32>,
}

#[derive(Default)]
struct Statements<'a> {
    positions: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    normals: Vec<[f32; 3]>,
    /// Vertex colours, up to the last position that has one.
    colors: Vec<[f32; 3]>,
    runs: Vec<(Run<'a>, Faces)>,
    current: Run<'a>,
    /// Whether a name was given since the last face. Comparing them at every face would be a third of the work.
    is_renamed: bool,
    /// The corners of the face that is being read.
    face: Vec<Corner>,
    /// The greatest value in any vertex colour, if there are any.
    brightest: Option<f32>,
    libraries: Vec<&'a str>,
    ignored: BTreeSet<&'static str>,
}

pub(super) fn read(bytes: &[u8], files: &Files, paint: &Material) -> Loaded<Model> {
    let text = joined_lines(text::decode(bytes));
    let mut statements = Statements::default();
    for (number, line) in text::numbered_lines(&text) {
        statements.add(line).about(format_args!("line {number}: `{line:.80}`"))?;
    }
    statements.ignored.iter().for_each(|&what| files.ignore(what));
    files.budget.spend(statements.runs.len() as u64, size_of::<(Part, Material, Mesh, Faces)>())?;
    let mut library = Library::read(&statements.libraries, files)?;
    let mut objects: Vec<(&str, Mesh, Vec<Material>)> = Vec::new();
    let (mut places, mut slots) = (HashMap::default(), HashMap::default());
    for (run, faces) in &statements.runs {
        let piece = statements.mesh(faces, files)?;
        let place = *places.entry((run.object, run.group)).or_insert_with(|| {
            objects.push((run.name(), Mesh::default(), Vec::new()));
            objects.len() - 1
        });
        let (_, mesh, materials) = &mut objects[place];
        let slot = *slots.entry((place, run.material)).or_insert(materials.len());
        if slot == materials.len() {
            let named = run.material.map(|name| library.material(name, files)).transpose()?.flatten();
            materials.push(named.unwrap_or_else(|| surface::unnamed(&piece, paint)));
        }
        mesh.append(&piece, slot as u32);
    }
    let instances =
        objects.into_iter().map(|(name, mesh, materials)| instance(name, mesh, materials)).collect();
    Ok(Model { instances, ..Model::default() })
}

/// A backslash continues a statement on the next line, but in a comment it is only the end of a Windows path.
fn joined_lines(text: Cow<str>) -> Cow<str> {
    if !text.contains('\\') {
        return text;
    }
    let (mut joined, mut breaks) = (String::new(), 0);
    for line in text::all_lines(&text) {
        // The breaks follow the whole statement, so that later lines keep their numbers.
        breaks += 1;
        let line = if line.starts_with('#') { "" } else { line };
        match line.strip_suffix('\\') {
            Some(start) => joined.extend([start, " "]),
            None if line.is_empty() && joined.ends_with(' ') => {}
            None => joined.extend([line, &"\n".repeat(std::mem::take(&mut breaks))]),
        }
    }
    joined.into()
}

impl<'a> Statements<'a> {
    fn add(&mut self, line: &'a str) -> Loaded<()> {
        let (keyword, rest) = text::first_word(line);
        // Names may hold a `#`, so only numbers can have a comment after them.
        let words = || rest.split('#').next().unwrap_or_default().split_whitespace();
        self.is_renamed |= matches!(keyword, "o" | "g" | "usemtl");
        match keyword {
            "v" => self.add_position(words())?,
            "vt" => self.uvs.push(surface::uv(first_numbers(words().chain(["0"]))?)),
            // This is how Microsoft's C library prints NaN.
            "vn" if rest.contains("1.#") => self.normals.push([0.0; 3]),
            "vn" => self.normals.push(surface::normal(first_numbers(words())?)),
            "f" => self.add_face(words())?,
            "o" | "g" | "usemtl" if rest.len() > MAX_NAME_BYTES => {
                return Err(format!("a name may have {MAX_NAME_BYTES} bytes at most"));
            }
            "o" => (self.current.object, self.current.group) = (rest, ""),
            "g" => self.current.group = rest,
            "usemtl" => self.current.material = Some(rest),
            "mtllib" => self.libraries.push(rest),
            "p" => self.ignore("points"),
            "l" => self.ignore("lines"),
            "curv" | "surf" => self.ignore("free-form curves and surfaces"),
            _ => {}
        }
        Ok(())
    }

    fn ignore(&mut self, what: &'static str) {
        self.ignored.insert(what);
    }

    fn add_position(&mut self, mut words: impl Iterator<Item = &'a str> + Clone) -> Loaded<()> {
        let position = first_numbers(&mut words)?;
        match words.clone().count() {
            0 | 1 => {}
            3 | 4 => {
                let color: [f32; 3] = first_numbers(words)?;
                self.brightest = Some(color.into_iter().fold(self.brightest.unwrap_or_default(), f32::max));
                self.colors.resize(self.positions.len(), UNCOLORED);
                self.colors.push(color);
            }
            _ => return Err("a vertex needs x, y and z, and may add red, green and blue".into()),
        }
        self.positions.push(position);
        Ok(())
    }

    fn add_face(&mut self, words: impl Iterator<Item = &'a str>) -> Loaded<()> {
        self.face.clear();
        for word in words {
            self.face.push(self.corner(word)?);
        }
        if self.face.len() < 3 {
            self.ignore("faces with fewer than 3 corners");
            return Ok(());
        }
        let attributes = [0, 1, 2].map(|kind| self.face.iter().all(|corner| corner[kind] != ABSENT));
        let run = Run { attributes, ..self.current };
        let is_renamed = std::mem::take(&mut self.is_renamed);
        let differs = |last: &Run| last.attributes != attributes || (is_renamed && *last != run);
        if self.runs.last().is_none_or(|(last, _)| differs(last)) {
            self.runs.push((run, Faces::default()));
        }
        let (_, faces) = self.runs.last_mut().expect("there is one by now");
        let shared = |corner: &Corner| {
            std::array::from_fn(|kind| if attributes[kind] { corner[kind] } else { ABSENT })
        };
        faces.corners.extend(self.face.iter().map(shared));
        faces.counts.push(self.face.len() as u32);
        Ok(())
    }

    fn corner(&self, word: &str) -> Loaded<Corner> {
        let (mut corner, mut fields) = ([ABSENT; 3], word.split(['/']));
        for (kind, count) in
            [self.positions.len(), self.uvs.len(), self.normals.len()].into_iter().enumerate()
        {
            let index = fields.next().filter(|field| !field.is_empty()).map_or(Ok(0), text::number::<i32>)?;
            // Exporters refer to texture coordinates and normals that they wrote none of.
            if kind > 0 && (index == 0 || count == 0) {
                continue;
            }
            let steps = index.unsigned_abs() as usize;
            if !(1..=count).contains(&steps) {
                let what = ["vertex", "texture coordinate", "normal"][kind];
                return Err(format!("there is no {what} {index} among the {count} so far"));
            }
            corner[kind] = if index < 0 { count - steps } else { steps - 1 } as u32;
        }
        Ok(corner)
    }

    /// A run's mesh, with a vertex for each distinct corner in the order of their first use.
    fn mesh(&self, faces: &Faces, files: &Files) -> Loaded<Mesh> {
        let (mut distinct, mut vertices) = (Vec::new(), HashMap::default());
        let vertex = |&corner: &Corner| {
            *vertices.entry(corner).or_insert_with(|| {
                distinct.push(corner);
                distinct.len() as u32 - 1
            })
        };
        let indices: Vec<u32> = faces.corners.iter().map(vertex).collect();
        files.budget.spend(distinct.len() as u64, VERTEX_BYTES)?;
        let used = |kind: usize| {
            distinct
                .iter()
                .filter(move |corner| corner[kind] != ABSENT)
                .map(move |corner| corner[kind] as usize)
        };
        let mut mesh = Mesh::new(used(0).map(|k| self.positions[k]).collect(), Vec::new());
        let uvs: Vec<_> = used(1).map(|k| self.uvs[k]).collect();
        mesh.uv_sets.extend((!uvs.is_empty()).then_some(uvs));
        mesh.normals = used(2).map(|k| self.normals[k]).collect();
        if let Some(white) = self.brightest.map(surface::white) {
            let color = |k: usize| surface::vertex_color(*self.colors.get(k).unwrap_or(&UNCOLORED), white);
            mesh.colors = used(0).map(color).collect();
        }
        polygon::add_each(&mut mesh, &indices, &faces.counts)?;
        Ok(mesh)
    }
}

fn first_numbers<'a, const N: usize>(mut words: impl Iterator<Item = &'a str>) -> Loaded<[f32; N]> {
    let mut numbers = [0.0; N];
    for number in &mut numbers {
        *number = text::number(words.next().ok_or_else(|| format!("it needs {N} numbers"))?)?;
    }
    Ok(numbers)
}
