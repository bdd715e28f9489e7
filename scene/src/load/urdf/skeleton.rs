//! A robot's links and joints. A joint with several coordinates becomes a chain of joints with one each.

use super::attributes::{self, Element, child, number, numbers, required};
use crate::Joint as Motion;
use crate::load::files::Files;
use crate::load::xml::{Place, find, tag};
use crate::load::{Context, Loaded};
use bitray_core::{Pose, xyz};

const UNLIMITED: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];
const AXES: [[f32; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

#[derive(Default)]
pub(super) struct Skeleton<'a> {
    pub links: Vec<Link<'a>>,
    pub joints: Vec<Joint<'a>>,
}

pub(super) struct Link<'a> {
    pub name: String,
    /// `None` for a link inside a chain.
    pub element: Option<Element<'a>>,
}

pub(super) struct Joint<'a> {
    pub name: String,
    pub parent: String,
    pub child: String,
    pub origin: Pose,
    pub motion: Motion,
    pub limits: [f32; 2],
    pub mimic: Option<Mimic<'a>>,
}

pub(super) struct Mimic<'a> {
    pub leader: &'a str,
    pub multiplier: f64,
    pub offset: f64,
}

/// The children of this name that belong to URDF, and not to another tool's namespace.
pub(super) fn own_children<'a>(parent: Element<'a>, name: &str) -> impl Iterator<Item = Element<'a>> {
    let namespace = parent.tag_name().namespace();
    parent.children().filter(move |&child| tag(child) == name && child.tag_name().namespace() == namespace)
}

impl<'a> Skeleton<'a> {
    pub(super) fn read(robot: Element<'a>, files: &Files) -> Loaded<Self> {
        let mut skeleton = Self::default();
        for link in own_children(robot, "link") {
            skeleton.links.push(Link { name: required(link, "name")?.into(), element: Some(link) });
        }
        let version = robot.attribute("version").and_then(|it| it.trim().split_once('.'));
        let version =
            version.and_then(|(major, minor)| major.parse::<u32>().ok().zip(minor.parse::<u32>().ok()));
        let default_limits = if version >= Some((1, 2)) { UNLIMITED } else { [0.0; 2] };
        for joint in own_children(robot, "joint") {
            let name = required(joint, "name")?;
            skeleton.add_joint(name, joint, default_limits, files).about(format_args!("joint {name:.80}"))?;
        }
        Ok(skeleton)
    }

    /// Reads only what the joint's type uses, so that a fault in the rest does no harm.
    fn add_joint(
        &mut self,
        name: &str,
        element: Element<'a>,
        default_limits: [f32; 2],
        files: &Files,
    ) -> Loaded<()> {
        let link = |end| required(child(element, end)?, "link").map(String::from);
        let fixed = Joint {
            name: name.into(),
            parent: link("parent")?,
            child: link("child")?,
            origin: attributes::origin(element, files)?,
            motion: Motion::Fixed,
            limits: UNLIMITED,
            mimic: None,
        };
        let axis = || axis(element, files);
        let moving = |fixed, motion, limits| {
            Loaded::Ok(Joint { motion, limits, mimic: mimic(element, files)?, ..fixed })
        };
        let limits = || limits(element, default_limits, files);
        let [x, y, z] = AXES.map(|axis| Motion::Prismatic { axis });
        let [roll, pitch, yaw] = AXES.map(|axis| Motion::Revolute { axis });
        let turns = [("yaw", yaw), ("pitch", pitch), ("roll", roll)];
        match required(element, "type")?.trim() {
            "fixed" => self.joints.push(fixed),
            "revolute" => self.joints.push(moving(fixed, Motion::Revolute { axis: axis()? }, limits()?)?),
            "continuous" => self.joints.push(moving(fixed, Motion::Revolute { axis: axis()? }, UNLIMITED)?),
            "prismatic" => self.joints.push(moving(fixed, Motion::Prismatic { axis: axis()? }, limits()?)?),
            "planar" => self.add_chain(fixed, &in_plane(axis()?)),
            "spherical" => self.add_chain(fixed, &turns),
            "floating" => self.add_chain(fixed, &[[("x", x), ("y", y), ("z", z)], turns].concat()),
            other => {
                return Err(format!(
                    "{} type=\"{other:.80}\": it must be fixed, revolute, continuous, prismatic, planar, spherical \
                     or floating",
                    Place(element)
                ));
            }
        }
        Ok(())
    }

    /// Each step but the last moves a link with no shape, which has the step's name.
    fn add_chain(&mut self, whole: Joint<'a>, steps: &[(&str, Motion)]) {
        let (mut parent, mut origin) = (whole.parent, whole.origin);
        for (place, &(coordinate, motion)) in steps.iter().enumerate() {
            let name = format!("{}/{coordinate}", whole.name);
            let is_last = place + 1 == steps.len();
            let child = if is_last { whole.child.clone() } else { name.clone() };
            self.links.extend((!is_last).then(|| Link { name: name.clone(), element: None }));
            let joint =
                Joint { name, parent, child: child.clone(), origin, motion, limits: UNLIMITED, mimic: None };
            self.joints.push(joint);
            (parent, origin) = (child, Pose::IDENTITY);
        }
    }
}

/// Two slides in the plane and a turn about its normal. For the normals Z, X and Y, the slides are XY, YZ and ZX.
fn in_plane(normal: [f32; 3]) -> [(&'static str, Motion); 3] {
    let nearest = (0..3).fold(0, |best, k| if normal[k].abs() > normal[best].abs() { k } else { best });
    let second = xyz::cross(normal, AXES[(nearest + 1) % 3]);
    let [x, y] = [xyz::cross(second, normal), second].map(|axis| Motion::Prismatic { axis });
    [("x", x), ("y", y), ("yaw", Motion::Revolute { axis: normal })]
}

fn axis(joint: Element, files: &Files) -> Loaded<[f32; 3]> {
    let given = find(joint, "axis").map_or(Ok(None), |axis| numbers(axis, "xyz", files))?;
    Ok(given.map_or(AXES[0], |axis| axis.map(|value| value as f32)))
}

fn limits(joint: Element, defaults: [f32; 2], files: &Files) -> Loaded<[f32; 2]> {
    let Some(limit) = find(joint, "limit") else { return Ok(UNLIMITED) };
    let side = |name, default| match number(limit, name, files)? {
        Some(value) if value.is_nan() => Err(format!("{}: {name} is NaN", Place(limit))),
        value => Ok(value.map_or(default, |value| value as f32)),
    };
    Ok([side("lower", defaults[0])?, side("upper", defaults[1])?])
}

fn mimic<'a>(joint: Element<'a>, files: &Files) -> Loaded<Option<Mimic<'a>>> {
    let Some(mimic) = find(joint, "mimic") else { return Ok(None) };
    Ok(Some(Mimic {
        leader: required(mimic, "joint")?,
        multiplier: number(mimic, "multiplier", files)?.unwrap_or(1.0),
        offset: number(mimic, "offset", files)?.unwrap_or(0.0),
    }))
}
