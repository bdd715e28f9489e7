//! OBJ's material libraries.
//!
//! `tobj`'s reader of them panics on a one-number colour, and knows no texture options.

use super::surface::{self, Textures};
use crate::load::files::Files;
use crate::load::{Context, Loaded, text};
use crate::{Material, Texture, Wrap};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The materials that an OBJ may name. Only those that it uses are made, and have their textures read.
#[derive(Default)]
pub(super) struct Library {
    definitions: HashMap<String, Definition>,
    made: HashMap<String, Material>,
    textures: Textures,
    /// Whether a library is absent, which explains any material that is not defined.
    is_incomplete: bool,
}

struct Definition {
    /// The library, from which texture paths start.
    file: Rc<Path>,
    /// The line and the rest of each statement, by its keyword in lower case.
    values: BTreeMap<String, (usize, String)>,
}

impl Library {
    /// Reads the files of the `mtllib` statements.
    pub(super) fn read(statements: &[&str], files: &Files) -> Loaded<Self> {
        let mut library = Self::default();
        let mut seen = HashSet::new();
        let names = statements.iter().flat_map(|names| file_names(names));
        for name in names.filter(|&name| seen.insert(name)) {
            let subject = format_args!("material library {name:.200}");
            match surface::locate(name, files).about(subject)? {
                Ok(path) => library.add(path, files).about(subject)?,
                Err(reason) if files.loader.strict => return Err(reason).about(subject),
                Err(_) => {
                    files.ignore(format!("the absent {subject}"));
                    library.is_incomplete = true;
                }
            }
        }
        Ok(library)
    }

    fn add(&mut self, path: PathBuf, files: &Files) -> Loaded<()> {
        // Exporters write an empty library for a model with no materials.
        if !files.loader.strict && path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0) {
            return Ok(());
        }
        let (bytes, file) = (files.read(&path)?, Rc::<Path>::from(path));
        let mut current = None;
        for (line, statement) in text::numbered_lines(&text::decode(&bytes)) {
            let (keyword, rest) = text::first_word(statement);
            files.budget.spend(1, size_of::<(String, Definition)>())?;
            if keyword.eq_ignore_ascii_case("newmtl") {
                if rest.contains(char::REPLACEMENT_CHARACTER) && self.definitions.contains_key(rest) {
                    return Err(format!("two materials read as {rest:.80}; save it and the OBJ as UTF-8"));
                }
                let blank = Definition { file: file.clone(), values: BTreeMap::new() };
                current = Some(self.definitions.entry(rest.into()).insert_entry(blank).into_mut());
            } else if let Some(definition) = current.as_mut().filter(|_| !rest.is_empty()) {
                definition.values.insert(keyword.to_ascii_lowercase(), (line, rest.into()));
            }
        }
        Ok(())
    }

    /// The material of this name, if a library defines it.
    pub(super) fn material(&mut self, name: &str, files: &Files) -> Loaded<Option<Material>> {
        if let Some(definition) = self.definitions.remove(name) {
            let material = definition.material(&mut self.textures, &files.beside(&definition.file));
            self.made.insert(name.into(), material.about(format_args!("material {name:.80}"))?);
            let unused = ["bump", "disp", "map_bump", "map_ks", "map_ns", "map_pm", "map_pr"];
            let unused = unused.into_iter().filter(|&key| definition.values.contains_key(key));
            unused.for_each(|key| files.ignore(format!("{key} textures")));
        } else if !self.made.contains_key(name) && !self.is_incomplete {
            files.ignore(format!("the undefined material {name:.80}"));
        }
        Ok(self.made.get(name).cloned())
    }
}

impl Definition {
    fn material(&self, textures: &mut Textures, files: &Files) -> Loaded<Material> {
        let mut texture = |key| self.values.get(key).map_or(Ok(None), |(_, it)| texture(it, textures, files));
        let (base_color_texture, emissive_texture) = (texture("map_kd")?, texture("map_ke")?);
        // A colour multiplies its texture, but some exporters write black beside one.
        let factor = |color: Option<[f32; 3]>, map| match self.values.get(map) {
            Some(_) => Some(color.filter(|&color| color != [0.0; 3]).unwrap_or([1.0; 3])),
            None => color,
        };
        let [red, green, blue] = factor(self.color("kd")?, "map_kd").unwrap_or([1.0; 3]);
        // Without its texture, the factor would light up the whole surface.
        let glows = emissive_texture.is_some() || !self.values.contains_key("map_ke");
        let opacity = self.scalar("d")?.or(self.scalar("tr")?.map(|clear| 1.0 - clear)).unwrap_or(1.0);
        let roughness = self.scalar("pr")?.or(self.scalar("ns")?.map(surface::roughness));
        let mut material = Material {
            emissive: factor(self.color("ke")?, "map_ke").filter(|_| glows).unwrap_or_default(),
            base_color_texture,
            emissive_texture,
            normal_texture: texture("norm")?,
            metallic: self.scalar("pm")?.unwrap_or(0.0).clamp(0.0, 1.0),
            roughness: roughness.unwrap_or(1.0).clamp(0.0, 1.0),
            ..surface::colored([red, green, blue, opacity])
        };
        if let Some(mask) = texture("map_d")? {
            surface::cut_out(&mut material, mask, files)?;
        }
        Ok(material)
    }

    fn color(&self, key: &str) -> Loaded<Option<[f32; 3]>> {
        let Some((line, value)) = self.values.get(key) else { return Ok(None) };
        let subject = format_args!("line {line} of its library: {key} {value:.80}");
        let value = value.split('#').next().unwrap_or_default().trim_start_matches("-halo");
        match text::numbers(value).about(subject)?[..] {
            [grey] => Ok(Some([grey; 3])),
            [red, green, blue] | [red, green, blue, _] => Ok(Some([red, green, blue])),
            _ => Err(format!("{subject}: it needs 1 or 3 numbers")),
        }
    }

    fn scalar(&self, key: &str) -> Loaded<Option<f32>> {
        Ok(self.color(key)?.map(|[first, ..]| first))
    }
}

/// A statement may list several files, and a name may hold spaces.
fn file_names(mut list: &str) -> Vec<&str> {
    let (mut names, lower) = (Vec::new(), list.to_ascii_lowercase());
    for piece in lower.split_inclusive(".mtl ") {
        let (name, rest) = list.split_at(piece.len());
        names.push(name.trim());
        list = rest;
    }
    names
}

/// Reads options such as `-s 2 2`, and then a file's name.
fn texture(mut statement: &str, textures: &mut Textures, files: &Files) -> Loaded<Option<Texture>> {
    let (mut scale, mut offset, mut wrap) = ([1.0; 3], [0.0; 3], Wrap::Repeat);
    loop {
        let (option, rest) = text::first_word(statement);
        let (argument, after) = text::first_word(rest);
        statement = match option {
            "-s" => take_numbers(rest, &mut scale),
            "-o" => take_numbers(rest, &mut offset),
            "-t" | "-mm" | "-bm" | "-boost" | "-texres" => take_numbers(rest, &mut [0.0; 3]),
            "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" | "-colorspace" => after,
            "-clamp" => {
                wrap = if argument == "on" { Wrap::Clamp } else { Wrap::Repeat };
                after
            }
            _ => break,
        };
    }
    // The options apply before v is flipped.
    let transform = [[scale[0], 0.0, offset[0]], [0.0, scale[1], 1.0 - scale[1] - offset[1]]];
    Ok(textures.named(statement, files)?.map(|image| Texture { wrap: [wrap; 2], transform, ..image.into() }))
}

/// Moves up to three numbers from the front of `text` into `values`, and returns the rest.
fn take_numbers<'a>(mut text: &'a str, values: &mut [f32; 3]) -> &'a str {
    for value in values {
        let (word, rest) = text::first_word(text);
        let Ok(number) = word.parse() else { break };
        (*value, text) = (number, rest);
    }
    text
}
