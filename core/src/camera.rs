//! Cameras as users hold them, and as kernels use them.

use crate::lanes::{Affine, Float, Host, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Scene};
use crate::math::pow2;
use crate::xyz::{self, Xyz};
use crate::{MAX_COORDINATE, Pose};
use bytemuck::{Pod, Zeroable};

/// A pinhole camera as 12 floats, in the world frame.
///
/// Pixel (x, y) of a W x H image, with row 0 on top, looks along
/// `dir_00 + (x + 0.5) / W * dir_du + (y + 0.5) / H * dir_dv`. The forward axis is the normal of that image
/// plane. The three directions may share any scale from 2^-20 to 2^24.
///
/// ```
/// use bitray_core::{Camera, Pose};
///
/// let camera = Camera::from_fov(Pose::IDENTITY, 90.0, 1.0);
/// assert_eq!(camera.dir_00, [1.0, 1.0, 1.0]); // forward, left and up
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    /// The centre of projection, in metres.
    pub position: Xyz,
    /// Toward the image's top left corner.
    pub dir_00: Xyz,
    /// From the image's left edge to its right edge.
    pub dir_du: Xyz,
    /// From the image's top edge to its bottom edge.
    pub dir_dv: Xyz,
}

impl Camera {
    /// A camera that looks along a rigid pose's +X axis with +Z up, given its horizontal field of view in
    /// degrees (above 0 and below 180, or the camera is not valid) and its image's width over its height.
    pub fn from_fov(pose: Pose, horizontal_fov: f32, aspect: f32) -> Self {
        let half_width = libm::tan(f64::from(horizontal_fov).to_radians() / 2.0) as f32;
        let half_width = if horizontal_fov > 0.0 && horizontal_fov < 180.0 { half_width } else { f32::NAN };
        let half_height = half_width / aspect;
        Self::from_window(pose, [half_width, half_height], [2.0 * half_width, 2.0 * half_height])
    }

    /// A camera that looks along a rigid pose's +X axis with +Z up, given its calibration matrix
    /// `[[fx, skew, cx], [0, fy, cy], [0, 0, 1]]` for an image of `[width, height]` pixels.
    ///
    /// As in OpenCV, the centre of the top left pixel is (0, 0).
    pub fn from_intrinsics(pose: Pose, k: [[f32; 3]; 3], [width, height]: [u32; 2]) -> Self {
        let [[fx, skew, cx], [_, fy, cy], _] = k;
        let (up, tall) = ((cy + 0.5) / fy, height as f32 / fy);
        let camera = Self::from_window(pose, [(cx + 0.5 - skew * up) / fx, up], [width as f32 / fx, tall]);
        Self { dir_dv: pose.vector([0.0, skew * tall / fx, -tall]), ..camera }
    }

    /// A camera at `eye` with `target` in the middle of a level image. See [`from_fov`](Self::from_fov).
    pub fn look_at(eye: impl Into<Xyz>, target: impl Into<Xyz>, horizontal_fov: f32, aspect: f32) -> Self {
        Self::from_fov(Pose::looking_at(eye, target), horizontal_fov, aspect)
    }

    /// Whether its image plane is a square around its axis, as [`from_fov`](Self::from_fov) makes for an aspect of 1.
    pub fn is_square(&self) -> bool {
        let (axis, side) = (self.direction(0.5, 0.5), xyz::length(self.dir_du));
        let is_slight = |value: f32, scale: f32| value.abs() <= scale * pow2(-14);
        let is_centred = |edge| is_slight(xyz::dot(axis, edge), xyz::length(self.dir_00) * side);
        is_slight(xyz::length(self.dir_dv) - side, side) && is_centred(self.dir_du) && is_centred(self.dir_dv)
    }

    /// This camera, with its image plane scaled about its middle by a factor across and one down.
    pub fn zoomed_out(self, [across, down]: [f32; 2]) -> Self {
        let dir_00 = self.direction((1.0 - across) / 2.0, (1.0 - down) / 2.0);
        Self {
            dir_00,
            dir_du: xyz::scale(self.dir_du, across),
            dir_dv: xyz::scale(self.dir_dv, down),
            ..self
        }
    }

    fn from_window(pose: Pose, [left, up]: [f32; 2], [width, height]: [f32; 2]) -> Self {
        Self {
            position: pose.translation(),
            dir_00: pose.vector([1.0, left, up]),
            dir_du: pose.vector([0.0, -width, 0.0]),
            dir_dv: pose.vector([0.0, 0.0, -height]),
        }
    }

    /// The direction through image coordinates (`u`, `v`), each from 0 to 1, across and down.
    pub fn direction(&self, u: f32, v: f32) -> Xyz {
        xyz::add(self.dir_00, xyz::add(xyz::scale(self.dir_du, u), xyz::scale(self.dir_dv, v)))
    }

    /// Whether it can be rendered: it is finite and within [`MAX_COORDINATE`], and its field of view is
    /// neither nothing nor a full half space.
    #[inline]
    pub fn is_valid(&self) -> bool {
        self.is_ordinary() || Pinhole::<Host>::from(*self).is_valid().0
    }

    /// A conservative [`is_valid`](Self::is_valid) at a tenth of the cost, since every step checks every camera.
    #[inline]
    fn is_ordinary(&self) -> bool {
        let floats: &[f32; 12] = bytemuck::cast_ref(self);
        let in_range = floats.iter().fold(true, |all, value| all & (value.abs() <= MAX_COORDINATE));
        let sum = |vector: Xyz| vector[0].abs() + vector[1].abs() + vector[2].abs();
        let normal = xyz::cross(self.dir_du, self.dir_dv);
        let (size, area) = (sum(self.dir_00) + sum(self.dir_du) + sum(self.dir_dv), sum(normal));
        let volume = xyz::dot(self.dir_00, normal).abs();
        in_range & (size > pow2(-8)) & (area > size * size * pow2(-12)) & (volume > area * size * pow2(-8))
    }
}

/// At the origin, looking along +X, with a square field of view of 90 degrees.
impl Default for Camera {
    fn default() -> Self {
        Self::from_window(Pose::IDENTITY, [1.0; 2], [2.0; 2])
    }
}

impl From<[f32; 12]> for Camera {
    fn from(floats: [f32; 12]) -> Self {
        bytemuck::cast(floats)
    }
}

/// A [`Camera`] in each lane.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct Pinhole<L: Lanes> {
    /// The centre of projection.
    pub origin: Vec3<L>,
    /// Toward the image's top left corner.
    pub corner: Vec3<L>,
    /// The change of direction across the image and down it; in a [`View`], across one pixel.
    pub steps: [Vec3<L>; 2],
}

#[lanes]
impl<L: Lanes> From<Camera> for Pinhole<L> {
    fn from(camera: Camera) -> Self {
        let steps = [camera.dir_du.into(), camera.dir_dv.into()];
        Self { origin: camera.position.into(), corner: camera.dir_00.into(), steps }
    }
}

#[lanes]
impl<L: Lanes> Pinhole<L> {
    /// Whether a user's numbers are in range, and the camera flushed to zero, or the default camera if they are not.
    pub fn checked(self) -> (Mask<L>, Self) {
        let vectors = [self.origin, self.corner, self.steps[0], self.steps[1]];
        let [a, b, c, d] = each(vectors, |vector| vector.is_within(MAX_COORDINATE));
        let [origin, corner, across, down] = each(vectors, |vector| vector.flush_to_zero());
        let in_range = a & b & c & d;
        (in_range, in_range.select(Self { origin, corner, steps: [across, down] }, Camera::default()))
    }

    /// Whether its numbers are in range and its image plane is not degenerate.
    pub fn is_valid(self) -> Mask<L> {
        let (in_range, pinhole) = self.checked();
        in_range & pinhole.normalized().0
    }

    /// Interpolates linearly toward `end`, component by component.
    pub fn lerp(self, end: Self, share: Float<L>) -> Self {
        Self {
            origin: self.origin.lerp(end.origin, share),
            corner: self.corner.lerp(end.corner, share),
            steps: each([0, 1], |k| self.steps[k].lerp(end.steps[k], share)),
        }
    }

    /// Whether it has a usable image plane, and the camera whose directions have a forward component of 1,
    /// so that t is depth.
    pub fn normalized(self) -> (Mask<L>, Self) {
        let [across, down] = self.steps;
        let normal = across.cross(down);
        let forward = self.corner.dot(normal.normalize()).abs();
        let widest = (self.corner.abs() + across.abs() + down.abs()).greatest();
        let usable = forward.gt(pow2(-20))
            & widest.lt(forward * pow2(13))
            & normal.reach().gt(forward * forward * pow2(-36));
        // Cameras from the constructors are already normalised up to rounding, so they are left unscaled.
        let scale = ((forward - 1.0).abs().lt(pow2(-21)) | !usable)
            .select(Float::from(1.0), forward.max(pow2(-20)).recip());
        let [corner, across, down] =
            each([self.corner, across, down], |vector| (vector * scale).flush_to_zero());
        (
            usable,
            usable.select(
                Self { origin: self.origin.snap(), corner, steps: [across, down] },
                Camera::default(),
            ),
        )
    }

    /// The direction through a point of the image, in steps from its top left corner.
    pub fn direction(&self, [x, y]: [Float<L>; 2]) -> Vec3<L> {
        self.corner + self.steps[0] * x + self.steps[1] * y
    }

    /// The rigid map from (forward, left, up) to the world.
    pub fn frame(&self) -> Affine<L> {
        let (x, y) = (self.projection()[2].normalize(), -self.steps[0].normalize());
        Affine { x, y, z: x.cross(y), origin: self.origin }
    }

    /// The rows of the matrix that takes a point relative to the origin to `(x * depth, y * depth, depth)`.
    pub fn projection(&self) -> [Vec3<L>; 3] {
        let [across, down] = self.steps;
        let normal = across.cross(down);
        let scale = self.corner.dot(normal).recip();
        [down.cross(self.corner) * scale, self.corner.cross(across) * scale, normal * scale]
    }
}

/// One camera at one time sample, and what it sees.
#[derive(Clone, Copy, State)]
#[record(quads = 7)]
pub struct View<L: Lanes> {
    /// The normalised camera, with steps of one pixel.
    pub pinhole: Pinhole<L>,
    /// The geometry.
    pub world: World<L>,
    /// The address of the scene's [`Environment`](crate::layout::Environment).
    pub environment: Uint<L>,
    /// The camera's index.
    pub camera: Uint<L>,
    /// A factor on radiance.
    pub exposure: Float<L>,
    /// The number of its lights that are its environment's. Those of each of its overlays follow.
    pub scene_lights: Uint<L>,
    /// The number of all its lights: one at least.
    pub light_count: Uint<L>,
    /// The unit vector along its axis, for Phong shading's headlight.
    pub forward: Vec3<L>,
    /// The address of the scene's [`PhongEnvironment`](crate::layout::PhongEnvironment), or `NONE`.
    pub phong: Uint<L>,
}

#[lanes]
impl<L: Lanes> View<L> {
    /// The view of an index in [`Buffer::Views`].
    pub fn at(l: L, index: Uint<L>) -> Self {
        Self::load(l, Buffer::Views, index * Self::QUADS)
    }
}

/// The geometry that one camera sees at one time sample.
#[derive(Clone, Copy, State)]
pub struct World<L: Lanes> {
    /// The static part.
    pub scene: Scene<L>,
    /// The time sample at which its overlays are placed.
    pub time_sample: Uint<L>,
    /// The word of [`Buffer::Rigs`] where its overlays' indices start.
    pub overlays: Uint<L>,
    /// The number of overlays that it sees.
    pub overlay_count: Uint<L>,
}

#[lanes]
impl<L: Lanes> World<L> {
    /// The index of its `nth` overlay.
    pub fn overlay(&self, l: L, nth: Uint<L>) -> Uint<L> {
        l.load(Buffer::Rigs, self.overlays + nth)
    }
}
