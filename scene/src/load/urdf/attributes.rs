//! The values of attributes, as loosely as people write them.

use crate::load::files::Files;
use crate::load::xml::{Place, find};
use crate::load::{Context, Loaded, text};
use bitray_core::Pose;
use std::f64::consts::FRAC_PI_2;
use std::fmt;

pub(super) type Element<'a> = roxmltree::Node<'a, 'a>;

/// An attribute with its line and value, for messages.
struct Quoted<'a>(Element<'a>, &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self(element, name) = *self;
        write!(formatter, "{} {name}=\"{:.80}\"", Place(element), element.attribute(name).unwrap_or_default())
    }
}

pub(super) fn required<'a>(element: Element<'a>, name: &str) -> Loaded<&'a str> {
    element.attribute(name).ok_or_else(|| format!("{} has no {name}", Place(element)))
}

pub(super) fn child<'a>(element: Element<'a>, name: &str) -> Loaded<Element<'a>> {
    find(element, name).ok_or_else(|| format!("{} has no <{name}>", Place(element)))
}

/// An attribute's numbers, unless it is absent or blank. As in Bullet, further numbers are left out.
pub(super) fn numbers<const N: usize>(
    element: Element,
    name: &str,
    files: &Files,
) -> Loaded<Option<[f64; N]>> {
    let Some(value) = element.attribute(name).filter(|it| !it.trim().is_empty()) else { return Ok(None) };
    let subject = Quoted(element, name);
    let found = list(value).about(&subject)?;
    let problem = format_args!("{subject}: it needs {N} {}, but has {}", plural(N), found.len());
    // "0,5" may be a half, so it is never cut to 0.
    if found.len() < N || (found.len() > N && has_inner_comma(value)) {
        return Err(problem.to_string());
    }
    if found.len() > N {
        files.warn(problem, "the rest are left out")?;
    }
    Ok(found.first_chunk().copied())
}

pub(super) fn required_numbers<const N: usize>(
    element: Element,
    name: &str,
    files: &Files,
) -> Loaded<[f64; N]> {
    numbers(element, name, files)?.ok_or_else(|| format!("{} has no {name}", Place(element)))
}

pub(super) fn number(element: Element, name: &str, files: &Files) -> Loaded<Option<f64>> {
    Ok(numbers(element, name, files)?.map(|[value]| value))
}

/// One factor for each axis, or one for all.
pub(super) fn scale(mesh: Element, files: &Files) -> Loaded<[f64; 3]> {
    match list(mesh.attribute("scale").unwrap_or_default()).as_deref() {
        Ok(&[factor]) => Ok([factor; 3]),
        _ => Ok(numbers(mesh, "scale", files)?.unwrap_or([1.0; 3])),
    }
}

/// Red, green and blue, with or without alpha.
pub(super) fn color(color: Element, files: &Files) -> Loaded<Option<[f64; 4]>> {
    match list(color.attribute("rgba").unwrap_or_default()).as_deref() {
        Ok(&[red, green, blue]) => Ok(Some([red, green, blue, 1.0])),
        _ => numbers(color, "rgba", files),
    }
}

/// The pose that an element's `<origin>` gives it.
pub(super) fn origin(element: Element, files: &Files) -> Loaded<Pose> {
    let Some(origin) = find(element, "origin") else { return Ok(pose([0.0; 3], [0.0; 3])) };
    let rpy = match (numbers(origin, "rpy", files)?, numbers(origin, "quat_xyzw", files)?) {
        (Some(_), Some(_)) => return Err(format!("{} has both rpy and quat_xyzw; keep one", Place(origin))),
        (rpy, quaternion) => rpy.or(quaternion.map(angles)).unwrap_or_default(),
    };
    Ok(pose(numbers(origin, "xyz", files)?.unwrap_or_default(), rpy))
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "number" } else { "numbers" }
}

fn list(value: &str) -> Loaded<Vec<f64>> {
    // Old versions of xacro left `$(optenv NAME DEFAULT)` in their output.
    let default = value.trim().strip_prefix("$(optenv ").map(|rest| text::first_word(rest.trim_start()).1);
    let value = default.unwrap_or(value).trim();
    if has_inner_comma(value) && value.contains(char::is_whitespace) {
        return Err("a comma may be a decimal mark here; write points, and spaces between numbers".into());
    }
    let words = value.split(|letter: char| letter.is_whitespace() || ",;()[]".contains(letter));
    // A word with no digit, such as a unit, stands for no number.
    let is_number =
        |word: &&str| word.contains(|it: char| it.is_ascii_digit()) || word.parse::<f64>().is_ok();
    let number = |word: &str| {
        let plain = word.replace('\u{2212}', "-");
        plain
            .parse()
            .or_else(|_| plain.trim_end_matches(['.', 'f', 'F']).parse())
            .or_else(|_| text::number(word))
    };
    words.filter(is_number).map(number).collect()
}

fn has_inner_comma(value: &str) -> bool {
    value.as_bytes().windows(3).any(|it| matches!(it, [b'0'..=b'9', b',', b'0'..=b'9']))
}

/// Roll, pitch and yaw turn about the fixed X, Y and Z axes, in that order. Working in f64 keeps right angles square.
fn pose([x, y, z]: [f64; 3], rpy: [f64; 3]) -> Pose {
    let [(sr, cr), (sp, cp), (sy, cy)] = rpy.map(libm::sincos);
    let rows = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, x],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, y],
        [0.0 - sp, cp * sr, cp * cr, z],
    ];
    Pose(rows.map(|row| row.map(|value| value as f32)))
}

/// Roll, pitch and yaw from half angles, which have no singular case.
fn angles([x, y, z, w]: [f64; 4]) -> [f64; 3] {
    if [x, y, z, w] == [0.0; 4] {
        return [0.0; 3];
    }
    let (sum, difference) = (libm::atan2(z + x, w - y), libm::atan2(z - x, w + y));
    let pitch = 2.0 * libm::atan2(libm::hypot(z - x, w + y), libm::hypot(z + x, w - y)) - FRAC_PI_2;
    [sum - difference, pitch, sum + difference]
}
