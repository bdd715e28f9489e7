//! Parsing only what a renderer needs of a URDF.
//!
//! `urdf-rs` requires fields that simulators treat as optional, such as a limit's velocity. It also recurses into
//! unknown elements and silently drops xacro's. So it gets a copy with just the elements below, whose depth is bounded.

use crate::load::xml::{self, find, tag};
use crate::load::{Context, Loaded, text};
use roxmltree::Node;
use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

fn wanted_in(parent: &str) -> &'static [&'static str] {
    match parent {
        "robot" => &["link", "joint", "material"],
        "link" => &["visual", "collision"],
        "visual" | "collision" => &["origin", "geometry", "material"],
        "geometry" => &["box", "capsule", "cylinder", "mesh", "sphere"],
        "material" => &["color", "texture"],
        "joint" => &["origin", "parent", "child", "axis", "limit", "mimic"],
        _ => &[],
    }
}

pub(super) fn parse(bytes: &[u8]) -> Loaded<urdf_rs::Robot> {
    let text = xml::decode(bytes);
    if text.contains("<xacro:") {
        return Err("it holds xacro macros; expand them with `xacro FILE > robot.urdf`".into());
    }
    let document = xml::parse(&text, "robot")?;
    let root = document.root_element();
    let mut robot = read(root, "")?;
    // The parser's errors do not say where they are, so it gets one element at a time.
    for element in wanted_children(root) {
        let mut copy = String::new();
        let one = write(element, &mut copy).and_then(|()| read(root, &copy));
        let one = one.about(format_args!(
            "{} {:.80}",
            tag(element),
            element.attribute("name").unwrap_or_default()
        ))?;
        robot.links.extend(one.links);
        robot.joints.extend(one.joints);
        robot.materials.extend(one.materials);
    }
    robot.name = root.attribute("name").unwrap_or_default().into();
    Ok(robot)
}

fn read(root: Node, elements: &str) -> Loaded<urdf_rs::Robot> {
    let version = escape(&format!("{:.16}", root.attribute("version").unwrap_or("1.0")));
    urdf_rs::read_from_string(&format!(r#"<robot version="{version}">{elements}</robot>"#))
        .map_err(|error| error.to_string())
}

fn wanted_children<'a>(parent: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    let is_blank =
        |child: Node| tag(child) == "texture" && child.attribute("filename").is_none_or(str::is_empty);
    let is_ours = move |child: Node| child.tag_name().namespace() == parent.tag_name().namespace();
    parent.children().filter(move |&child| {
        wanted_in(tag(parent)).contains(&tag(child)) && is_ours(child) && !is_blank(child)
    })
}

fn write(element: Node, copy: &mut String) -> Loaded<()> {
    let name = tag(element);
    let plain = element.attributes().filter(|it| it.namespace().is_none());
    let mut attributes: BTreeMap<_, _> = plain.map(|it| (it.name(), escape(it.value()))).collect();
    match name {
        "material" => _ = attributes.entry("name").or_default(),
        "limit" => attributes.extend([("effort", "0".into()), ("velocity", "0".into())]),
        "axis" => _ = attributes.entry("xyz").or_insert("1 0 0".into()),
        _ => {}
    }
    if let Some(quaternion) = attributes.remove("quat_xyzw") {
        let [roll, pitch, yaw] = angles(text::exactly(&quaternion).about("quat_xyzw")?);
        if attributes.insert("rpy", format!("{roll} {pitch} {yaw}")).is_some() {
            return Err("an origin has both rpy and quat_xyzw; keep one".into());
        }
    }
    *copy += &format!("<{name}");
    copy.extend(attributes.iter().map(|(key, value)| format!(r#" {key}="{value}""#)));
    *copy += ">";
    let mut written = Vec::new();
    for child in wanted_children(element) {
        // As in ROS, the first counts where there should be only one.
        if name == "link" || !written.contains(&tag(child)) {
            written.push(tag(child));
            write(child, copy)?;
        }
    }
    if name == "geometry" && written.len() != 1 {
        return Err("a <geometry> needs one box, capsule, cylinder, mesh or sphere".into());
    }
    if name == "joint" && find(element, "limit").is_none() {
        *copy += r#"<limit lower="-inf" upper="inf" velocity="0"/>"#;
    }
    *copy += &format!("</{name}>");
    Ok(())
}

fn escape(value: &str) -> String {
    value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Roll, pitch and yaw from half angles, which have no singular case. `urdf-rs` would use the platform's `atan2`.
fn angles([x, y, z, w]: [f64; 4]) -> [f64; 3] {
    if [x, y, z, w] == [0.0; 4] {
        return [0.0; 3];
    }
    let (sum, difference) = (libm::atan2(z + x, w - y), libm::atan2(z - x, w + y));
    let pitch = 2.0 * libm::atan2(libm::hypot(z - x, w + y), libm::hypot(z + x, w - y)) - FRAC_PI_2;
    [sum - difference, pitch, sum + difference]
}
