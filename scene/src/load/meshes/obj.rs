//! Wavefront OBJ, through `tobj`.
//!
//! `tobj` misaligns attributes that only some faces of a group have, and overflows on wild indices. So it gets
//! only the geometry, checked and cut into runs of faces that are alike, each as a group.

use super::mtl::Library;
use super::{Model, VERTEX_BYTES, instance, polygon, surface};
use crate::load::files::Files;
use crate::load::{Context, Loaded, text};
use crate::{Material, Mesh, Part};
use std::collections::{BTreeSet, HashMap};

/// Each run of faces compares and copies its names.
const MAX_NAME_BYTES: usize = 1024;
/// White, whether colours run to 1 or to 255.
const UNCOLORED: &str = "inf";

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
struct Statements<'a> {
    /// The text for `tobj`.
    geometry: String,
    runs: Vec<Run<'a>>,
    current: Run<'a>,
    /// How many positions, texture coordinates and normals there are so far.
    counts: [i64; 3],
    /// The greatest value in any vertex colour, if there are any.
    brightest: Option<f32>,
    libraries: Vec<&'a str>,
    ignored: BTreeSet<String>,
}

pub(super) fn read(bytes: &[u8], files: &Files, paint: &Material) -> Loaded<Model> {
    let text = joined_lines(&text::decode(bytes));
    let mut statements = Statements::default();
    for line in text::lines(&text) {
        statements.add(line).about(format_args!("the line `{line:.80}`"))?;
    }
    files.budget.spend(statements.runs.len() as u64, size_of::<(Part, Material, Mesh, tobj::Model)>())?;
    let mut library = Library::read(&statements.libraries, files)?;
    let mut objects: Vec<(&str, Mesh, Vec<Material>)> = Vec::new();
    let (mut places, mut slots) = (HashMap::new(), HashMap::new());
    for (run, read) in statements.runs.iter().zip(statements.parse()?) {
        let piece = mesh(&read, statements.brightest, files)?;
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
    Ok(Model { instances, ignored: &statements.ignored | &library.ignored, ..Model::default() })
}

/// A backslash continues a statement on the next line, but in a comment it is only the end of a Windows path.
fn joined_lines(text: &str) -> String {
    let statements = text::lines(text).filter(|line| !line.starts_with('#'));
    statements.flat_map(|line| line.strip_suffix('\\').map_or([line, "\n"], |start| [start, " "])).collect()
}

impl<'a> Statements<'a> {
    fn add(&mut self, line: &'a str) -> Loaded<()> {
        let (keyword, rest) = text::first_word(line);
        // Names may hold a `#`, so only numbers can have a comment after them.
        let words = || rest.split('#').next().unwrap_or_default().split_whitespace().collect::<Vec<_>>();
        match keyword {
            "v" => self.add_position(&words())?,
            "vt" => self.add_attribute(1, keyword, &[&words()[..], &["0"]].concat()),
            // This is how Microsoft's C library prints NaN.
            "vn" if rest.contains("1.#") => self.add_attribute(2, keyword, &["0"; 3]),
            "vn" => self.add_attribute(2, keyword, &words()),
            "f" => self.add_face(&words())?,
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

    fn ignore(&mut self, what: &str) {
        self.ignored.insert(what.into());
    }

    fn write(&mut self, keyword: &str, words: &[&str]) {
        self.geometry.push_str(keyword);
        self.geometry.extend(words.iter().flat_map(|word| [" ", word]).chain(["\n"]));
    }

    fn add_attribute(&mut self, kind: usize, keyword: &str, words: &[&str]) {
        self.counts[kind] += 1;
        self.write(keyword, words);
    }

    /// Every position gets a colour, since `tobj` loses count where only some have one.
    fn add_position(&mut self, words: &[&str]) -> Loaded<()> {
        let (place, color) = match words.len() {
            3 | 4 => (&words[..3], &[UNCOLORED; 3][..]),
            6 | 7 => {
                for word in &words[3..6] {
                    self.brightest = Some(text::number::<f32>(word)?.max(self.brightest.unwrap_or_default()));
                }
                (&words[..3], &words[3..6])
            }
            _ => return Err("a vertex needs x, y and z, and may add red, green and blue".into()),
        };
        self.add_attribute(0, "v", &[place, color].concat());
        Ok(())
    }

    fn add_face(&mut self, corners: &[&str]) -> Loaded<()> {
        if corners.len() < 3 {
            return Err("a face needs at least 3 corners".into());
        }
        let mut attributes = [true; 3];
        for corner in corners {
            let mut fields = corner.split('/');
            for (kind, count) in self.counts.into_iter().enumerate() {
                let index =
                    fields.next().filter(|field| !field.is_empty()).map_or(Ok(0), text::number::<i32>)?;
                // Exporters refer to texture coordinates and normals that they wrote none of.
                let absent = kind > 0 && (index == 0 || count == 0);
                if !absent && !(1..=count).contains(&i64::from(index).abs()) {
                    let what = ["vertex", "texture coordinate", "normal"][kind];
                    return Err(format!("there is no {what} {index} among the {count} so far"));
                }
                attributes[kind] &= !absent;
            }
        }
        let run = Run { attributes, ..self.current };
        if self.runs.last() != Some(&run) {
            self.runs.push(run);
            self.write("g", &[]);
        }
        if attributes == [true; 3] {
            self.write("f", corners);
        } else {
            let shared = |corner: &&str| {
                let fields =
                    corner.split('/').zip(attributes).map(|(field, kept)| if kept { field } else { "" });
                fields.collect::<Vec<_>>().join("/")
            };
            self.write("f", &[&corners.iter().map(shared).collect::<Vec<_>>().join(" ")]);
        }
        Ok(())
    }

    /// A mesh for each run.
    fn parse(&self) -> Loaded<impl Iterator<Item = tobj::Mesh>> {
        let options = tobj::LoadOptions { single_index: true, ..tobj::LoadOptions::default() };
        let mut unread = self.geometry.as_bytes();
        let read = tobj::load_obj_buf(&mut unread, &options, |_| Ok(Default::default()));
        let last_line =
            self.geometry[..self.geometry.len() - unread.len()].lines().next_back().unwrap_or_default();
        let last_line = last_line.trim_end_matches(&format!(" {UNCOLORED}"));
        Ok(read.about(format_args!("the line `{last_line:.80}`"))?.0.into_iter().map(|model| model.mesh))
    }
}

fn mesh(read: &tobj::Mesh, brightest: Option<f32>, files: &Files) -> Loaded<Mesh> {
    files.budget.spend(read.positions.len() as u64 / 3, VERTEX_BYTES)?;
    let mut mesh = Mesh::new(read.positions.as_chunks().0.to_vec(), Vec::new());
    mesh.normals = read.normals.as_chunks().0.iter().copied().map(surface::normal).collect();
    if !read.texcoords.is_empty() {
        mesh.uv_sets.push(read.texcoords.as_chunks().0.iter().copied().map(surface::uv).collect());
    }
    if let Some(white) = brightest.map(surface::white) {
        let colors = read.vertex_color.as_chunks().0.iter();
        mesh.colors = colors.map(|&color| surface::vertex_color(color, white)).collect();
    }
    if read.face_arities.is_empty() {
        mesh.triangles = read.indices.as_chunks().0.to_vec();
    }
    polygon::add_each(&mut mesh, &read.indices, &read.face_arities)?;
    Ok(mesh)
}
