//! Collada's materials, from the common profile.

use super::{Node, Reader};
use crate::load::files::percent_decoded;
use crate::load::meshes::surface;
use crate::load::xml::{Place, content, find, tag};
use crate::load::{Context, Loaded, text};
use crate::{Material, Texture, Wrap};

impl<'a> Reader<'a> {
    pub(super) fn material(&mut self, element: Node<'a>) -> Loaded<Material> {
        if let Some(known) = self.materials.get(&element.id()) {
            return Ok(known.clone());
        }
        let effect = self.follow(find(element, "instance_effect").unwrap_or(element), "url", "effect")?;
        self.files.budget.spend(effect.range().len() as u64, 1)?;
        let id = element.attribute("id").unwrap_or_default();
        let material = self.effect(effect).about(format_args!("material {id:.80}"))?;
        self.materials.insert(element.id(), material.clone());
        Ok(material)
    }

    fn effect(&mut self, effect: Node<'a>) -> Loaded<Material> {
        let is_shader = |&node: &Node| matches!(tag(node), "constant" | "lambert" | "phong" | "blinn");
        let Some(shader) =
            find(effect, "profile_COMMON/technique").and_then(|it| it.children().find(is_shader))
        else {
            self.ignore("shader effects");
            return Ok(self.paint.clone());
        };
        let base_color_texture = self.texture(effect, find(shader, "diffuse/texture"))?;
        let emissive_texture = self.texture(effect, find(shader, "emission/texture"))?;
        let bare = if tag(shader) == "constant" { [0.0; 4] } else { [1.0; 4] };
        let [red, green, blue, _] = color(shader, "diffuse/color")?.unwrap_or(bare);
        let glow = if emissive_texture.is_some() { Some([1.0; 4]) } else { color(shader, "emission/color")? };
        let mut material = Material {
            base_color_texture,
            emissive_texture,
            emissive: glow.map_or([0.0; 3], |[red, green, blue, _]| [red, green, blue]),
            roughness: scalar(shader, "shininess/float")?.map_or(1.0, surface::roughness),
            ..surface::colored([red, green, blue, opacity(shader)?])
        };
        if let Some(mask) = self.texture(effect, find(shader, "transparent/texture"))? {
            surface::cut_out(&mut material, mask, self.files)?;
        }
        Ok(material)
    }

    /// A texture names a sampler, which names a surface, which names an image. Exporters skip steps.
    fn texture(&mut self, effect: Node<'a>, link: Option<Node<'a>>) -> Loaded<Option<Texture>> {
        let Some(name) = link.and_then(|link| link.attribute("texture")) else { return Ok(None) };
        let parameter = |sid, path| {
            let named =
                effect.descendants().filter(|&it| tag(it) == "newparam" && it.attribute("sid") == Some(sid));
            named.into_iter().find_map(|it| find(it, path))
        };
        let sampler = parameter(name, "sampler2D");
        let setting = |path| sampler.and_then(|sampler| find(sampler, path));
        let surface = setting("source").map_or(name, content);
        let id = setting("instance_image").and_then(|it| it.attribute("url"));
        let id = id.or(parameter(surface, "surface/init_from").map(content)).unwrap_or(surface);
        let file =
            self.lookup("image", id).and_then(|it| find(it, "init_from/ref").or(find(it, "init_from")));
        let image = match file.map(content).filter(|it| !it.is_empty()) {
            // `file://textures/wood.png` is how some exporters spell a relative path.
            Some(path) => {
                self.textures.named(&percent_decoded(path.trim_start_matches("file://")), self.files)
            }
            None => self.textures.found(id, Ok(Err("no <image> names a file for it".into())), self.files),
        }?;
        let wrap = ["wrap_s", "wrap_t"].map(|side| match setting(side).map(content) {
            Some("MIRROR") => Wrap::Mirror,
            Some("CLAMP" | "BORDER") => Wrap::Clamp,
            _ => Wrap::Repeat,
        });
        Ok(image.map(|image| Texture { wrap, ..image.into() }))
    }
}

fn scalar(shader: Node, path: &str) -> Loaded<Option<f32>> {
    find(shader, path).map(|value| text::number(content(value)).about(Place(value))).transpose().about(path)
}

fn color(shader: Node, path: &str) -> Loaded<Option<[f32; 4]>> {
    let Some(value) = find(shader, path) else { return Ok(None) };
    match text::numbers(content(value)).about(Place(value)).about(path)?[..] {
        [red, green, blue] => Ok(Some([red, green, blue, 1.0])),
        [red, green, blue, alpha] => Ok(Some([red, green, blue, alpha])),
        _ => Err(format!(
            "{path}: {}: it needs 3 or 4 numbers, but has \"{:.80}\"",
            Place(value),
            content(value)
        )),
    }
}

fn opacity(shader: Node) -> Loaded<f32> {
    let [red, green, blue, alpha] = color(shader, "transparent/color")?.unwrap_or([1.0; 4]);
    let factor = scalar(shader, "transparency/float")?.unwrap_or(1.0);
    let luminance = 0.212671 * red + 0.71516 * green + 0.072169 * blue;
    let opacity = match find(shader, "transparent").and_then(|it| it.attribute("opaque")) {
        Some("RGB_ZERO") => 1.0 - luminance * factor,
        Some("RGB_ONE") => luminance * factor,
        Some("A_ZERO") => 1.0 - alpha * factor,
        _ => alpha * factor,
    };
    // Exporters disagree on which end is clear, and nobody exports a surface so that it is not seen.
    Ok(if opacity < 1e-3 { 1.0 } else { opacity })
}
