//! The checks after which a scene or an asset is safe to pack and render.

mod deformation;
mod geometry;
mod lighting;
mod phong;
mod surface;

use crate::{Asset, Instance, Joint, Part, Scene, SceneError, Viewpoint};
use bitray_core::{MAX_COORDINATE, Pose, xyz};
use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Passes, or says what is wrong.
type Check = Result<(), String>;

const UNIT: RangeInclusive<f32> = 0.0..=1.0;
const COORDINATE: RangeInclusive<f32> = -MAX_COORDINATE..=MAX_COORDINATE;
const RADIANCE: RangeInclusive<f32> = 0.0..=Scene::MAX_RADIANCE;

/// How far a rigid pose's axes may be from orthonormal. Rotations typed with four digits pass.
const RIGID_TOLERANCE: f32 = 1e-3;

impl Scene {
    /// The greatest emitted radiance, light intensity, ambient light or background.
    pub const MAX_RADIANCE: f32 = bitray_core::records::MAX_RADIANCE;

    /// Checks that every index and length fits, and that every number is finite and in its range.
    ///
    /// A shared mesh, material list or image is read once. The error names the first fault in index order.
    pub fn validate(&self) -> Result<(), SceneError> {
        let mut checker = InstanceChecker::new(self.instances.iter());
        for (index, instance) in self.instances.iter().enumerate() {
            checker.check(instance).map_err(blame("instance", index, &instance.name))?;
        }
        for (index, light) in self.lights.iter().enumerate() {
            lighting::check_light(light).map_err(blame("light", index, ""))?;
        }
        for (index, viewpoint) in self.viewpoints.iter().enumerate() {
            check_viewpoint(viewpoint).map_err(blame("viewpoint", index, &viewpoint.name))?;
        }
        within("the ambient light", &self.ambient, RADIANCE)
            .and_then(|()| lighting::check_background(&self.background))
            .and_then(|()| self.phong.iter().try_for_each(phong::check_scene))
            .map_err(|problem| SceneError::Invalid { subject: "scene".into(), problem })
    }
}

impl Asset {
    /// Checks each visual as [`Scene::validate`] does, and that the parts form a tree of rigid frames.
    pub fn validate(&self) -> Result<(), SceneError> {
        if self.parts.is_empty() {
            let problem = "it has no parts; add at least one".into();
            return Err(SceneError::Invalid { subject: "asset".into(), problem });
        }
        let mut checker = InstanceChecker::new(self.parts.iter().filter_map(|part| part.visual.as_ref()));
        self.parts.iter().enumerate().try_for_each(|(index, part)| {
            check_part(part, index)
                .and_then(|()| part.visual.iter().try_for_each(|visual| checker.check(visual)))
                .and_then(|()| {
                    part.deformation.iter().try_for_each(|it| deformation::check(it, part.visual.as_ref()))
                })
                .map_err(blame("part", index, &part.name))
        })
    }
}

/// Remembers, by address, what instances share.
struct InstanceChecker {
    meshes: geometry::CheckedMeshes,
    material_lists: HashSet<*const [crate::Material]>,
}

impl InstanceChecker {
    fn new<'a>(instances: impl Iterator<Item = &'a Instance>) -> Self {
        Self { meshes: geometry::CheckedMeshes::new(instances), material_lists: HashSet::new() }
    }

    fn check(&mut self, instance: &Instance) -> Check {
        require(instance.class != u32::MAX, || "class 0xFFFFFFFF marks a miss; choose another".into())?;
        self.meshes.check_instance(instance)?;
        if self.material_lists.insert(Arc::as_ptr(&instance.materials)) {
            for (slot, material) in instance.materials.iter().enumerate() {
                surface::check_material(material).map_err(|problem| format!("material {slot}: {problem}"))?;
            }
        }
        Ok(())
    }
}

fn check_part(part: &Part, index: usize) -> Check {
    if let Some(parent) = part.parent {
        require(parent < index, || format!("its parent is part {parent}; parents must come first"))?;
    }
    rigid("the origin", &part.origin)?;
    match part.joint {
        Joint::Fixed => Ok(()),
        Joint::Revolute { axis } | Joint::Prismatic { axis } => direction("the joint axis", axis),
    }
}

fn check_viewpoint(viewpoint: &Viewpoint) -> Check {
    let fov = viewpoint.vertical_fov;
    require(fov > 0.0 && fov < 180.0, || {
        format!("a field of view of {fov} is not between 0 and 180 degrees")
    })?;
    rigid("the pose", &viewpoint.pose)
}

fn blame(kind: &str, index: usize, name: &str) -> impl FnOnce(String) -> SceneError {
    move |problem| {
        let subject =
            if name.is_empty() { format!("{kind} {index}") } else { format!("{kind} {index} {name:?}") };
        SceneError::Invalid { subject, problem }
    }
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(problem()) }
}

/// NaN lies in no range.
fn within(what: &str, values: &[f32], range: RangeInclusive<f32>) -> Check {
    let (least, greatest) = range.into_inner();
    let fits = |value: &f32| (least <= *value) & (*value <= greatest);
    // A fold has no early exit, so it is vectorised; only a failure needs the search.
    if values.iter().fold(true, |all, value| all & fits(value)) {
        return Ok(());
    }
    let stray = values.iter().find(|value| !fits(value)).unwrap_or(&f32::NAN);
    Err(format!("{what} holds {stray:?}, but must lie from {least} to {greatest}"))
}

pub(crate) fn check_coordinates(what: &str, values: &[f32]) -> Check {
    within(what, values, COORDINATE)
}

fn direction(what: &str, vector: [f32; 3]) -> Check {
    within(what, &vector, COORDINATE)?;
    require(xyz::reach(vector) >= f32::MIN_POSITIVE, || format!("{what} is zero; give it a direction"))
}

fn rigid(what: &str, pose: &Pose) -> Check {
    within(what, pose.0.as_flattened(), COORDINATE)?;
    let [x, y, z] = pose.axes();
    let errors = [
        xyz::length(x) - 1.0,
        xyz::length(y) - 1.0,
        xyz::dot(x, y),
        xyz::reach(xyz::sub(xyz::cross(x, y), z)),
    ];
    require(errors.iter().all(|error| error.abs() <= RIGID_TOLERANCE), || {
        format!("{what} scales, shears or mirrors; it may only turn and move")
    })
}
