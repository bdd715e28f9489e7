//! What every kernel of a frame shares: the features that it was built with, and the frame's constants.

use crate::camera::{View, World};
use crate::lanes::{Float, Lanes, Mask, State, Uint, lanes};
use crate::layout::{Buffer, CAMERA_STATE_ROWS, CameraState, NONE, Placed, Storage};
use crate::{Output, Outputs};

/// The features that a kernel is specialised for. One that is on but not needed costs time and changes no bit, with three
/// exceptions: without `alpha_masks` masked surfaces are solid, and `rolling_shutter` and `phong.is_on` turn those on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features {
    /// Static triangles in a flattened tree. Only a kernel that has overlays leaves them out.
    pub flattened: bool,
    /// Static instances that are not flattened.
    pub instancing: bool,
    /// Moving parts.
    pub overlays: bool,
    /// Analytic shapes.
    pub shapes: bool,
    /// Meshes. Only a kernel that has shapes leaves them out.
    pub meshes: bool,
    /// Moving parts that are meshes. It only decides how work is scheduled.
    pub moving_meshes: bool,
    /// Parts whose meshes change shape.
    pub deformation: bool,
    /// Cameras that exclude some parts.
    pub exclusions: bool,
    /// Parts with a colour or a material of their own world.
    pub paints: bool,
    /// Lights that belong to overlays.
    pub overlay_lights: bool,
    /// [Bins](crate::trace::bins) for the cameras' first hits.
    pub camera_bins: bool,
    /// Bins for shadow rays.
    pub light_bins: bool,
    /// Holes cut by alpha.
    pub alpha_masks: bool,
    /// Blended or transmissive materials.
    pub translucency: bool,
    /// Materials smooth enough for a mirror reflection.
    pub mirrors: bool,
    /// Materials with metal, emission, transmission, alpha, no lighting, or a texture besides their colour's.
    pub rich_materials: bool,
    /// Lenses other than pinholes.
    pub lenses: bool,
    /// Lines that are exposed one after the other.
    pub rolling_shutter: bool,
    /// Sensor noise.
    pub noise: bool,
    /// Per-camera changes to lights and materials.
    pub variations: bool,
    /// Materials with a [`MaterialExtensions`](crate::layout::MaterialExtensions) record.
    pub material_extensions: bool,
    /// Materials with a clearcoat.
    pub coats: bool,
    /// Materials with a volume.
    pub volumes: bool,
    /// What the fidelity `phong` needs.
    pub phong: PhongFeatures,
}

/// The [`Features`] of Phong shading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PhongFeatures {
    /// Whether the kernel shades that way.
    pub is_on: bool,
    /// Lights that cast shadows.
    pub shadows: bool,
    /// Materials with a reflectance.
    pub mirrors: bool,
    /// Materials that cast no shadow.
    pub shadowless: bool,
}

impl PhongFeatures {
    /// The features that either needs.
    pub fn union(self, other: Self) -> Self {
        Self {
            is_on: self.is_on | other.is_on,
            shadows: self.shadows | other.shadows,
            mirrors: self.mirrors | other.mirrors,
            shadowless: self.shadowless | other.shadowless,
        }
    }
}

impl From<PhongFeatures> for Features {
    fn from(phong: PhongFeatures) -> Self {
        Self { phong, ..Self::default() }
    }
}

impl Features {
    /// Whether a shadow ray may pass a surface.
    #[inline(always)]
    pub fn has_translucent_shadows(self) -> bool {
        if self.phong.is_on { self.phong.shadowless } else { self.translucency }
    }

    /// Only the features that affect ray traversal.
    pub fn for_tracing(self) -> Self {
        let Self { instancing, overlays, shapes, meshes, deformation, exclusions, .. } = self;
        let Self { flattened, alpha_masks, translucency, .. } = self;
        Self {
            flattened,
            instancing,
            overlays,
            shapes,
            meshes,
            deformation,
            exclusions,
            alpha_masks,
            translucency,
            ..Self::default()
        }
    }

    /// Where the trees and the vertices of instances lie.
    #[inline(always)]
    pub fn mesh_storage(self) -> Storage {
        if self.deformation { Storage::ByAddress } else { Storage::In(Buffer::Library) }
    }

    /// Whether a hit may be on a triangle.
    #[inline(always)]
    pub fn has_triangles(self) -> bool {
        self.meshes || !self.shapes
    }

    /// Whether a hit may be in a flattened tree.
    #[inline(always)]
    pub fn has_flattened(self) -> bool {
        self.has_triangles() && (self.flattened || !self.overlays)
    }

    /// The features that either needs.
    pub fn union(self, other: Self) -> Self {
        Self {
            flattened: self.flattened | other.flattened,
            instancing: self.instancing | other.instancing,
            overlays: self.overlays | other.overlays,
            shapes: self.shapes | other.shapes,
            meshes: self.meshes | other.meshes,
            moving_meshes: self.moving_meshes | other.moving_meshes,
            deformation: self.deformation | other.deformation,
            exclusions: self.exclusions | other.exclusions,
            paints: self.paints | other.paints,
            overlay_lights: self.overlay_lights | other.overlay_lights,
            camera_bins: self.camera_bins | other.camera_bins,
            light_bins: self.light_bins | other.light_bins,
            alpha_masks: self.alpha_masks | other.alpha_masks,
            translucency: self.translucency | other.translucency,
            mirrors: self.mirrors | other.mirrors,
            rich_materials: self.rich_materials | other.rich_materials,
            lenses: self.lenses | other.lenses,
            rolling_shutter: self.rolling_shutter | other.rolling_shutter,
            noise: self.noise | other.noise,
            variations: self.variations | other.variations,
            material_extensions: self.material_extensions | other.material_extensions,
            coats: self.coats | other.coats,
            volumes: self.volumes | other.volumes,
            phong: self.phong.union(other.phong),
        }
    }
}

/// Sizes and settings that can change without a new kernel.
#[derive(Clone, Copy, State)]
pub struct FrameConstants<L: Lanes> {
    /// The number of cameras.
    pub cameras: Uint<L>,
    /// The width and height of an image.
    pub size: [Uint<L>; 2],
    /// One over the width and the height.
    pub pixel_step: [Float<L>; 2],
    /// The shifts from the index of an image's [block](crate::kernel::BLOCK) to that of its row of blocks, and to its
    /// camera. The first is `NONE` unless an image has a power of two of blocks each way.
    pub block_shifts: [Uint<L>; 2],
    /// The shifts from a pixel's column and row to their [bins](crate::trace::bins).
    pub bin_shifts: [Uint<L>; 2],
    /// Hits count beyond this depth.
    pub near: Float<L>,
    /// Hits count up to this depth.
    pub far: Float<L>,
    /// Whether cameras see the backs of one-sided materials too.
    pub two_sided: Mask<L>,
    /// The side of the anti-aliasing grid.
    pub grid: Uint<L>,
    /// One over `grid`.
    pub grid_step: Float<L>,
    /// The number of blur samples, or 0.
    pub blur: Uint<L>,
    /// One over `blur`, or 1 without blur.
    pub blur_step: Float<L>,
    /// The number of time samples within the exposure: the blur samples, or a rolling shutter's steps.
    pub times: Uint<L>,
    /// One over `times`, or 1 if that is 0.
    pub time_step: Float<L>,
    /// The fraction of the shutter interval by which a rolling shutter's last line lags its first.
    pub readout: Float<L>,
    /// 1 if a rolling shutter reads out rows, and 0 if columns.
    pub readout_axis: Uint<L>,
    /// The seed of the noise, low word first.
    pub seed: [Uint<L>; 2],
    /// The frame's number.
    pub frame: Uint<L>,
    /// The number of light changes of each camera.
    pub light_changes: Uint<L>,
    /// The number of looks of each camera.
    pub look_groups: Uint<L>,
    /// The number of entries in [`Buffer::Subjects`] keyed by instance id or slot, and the number keyed by class.
    pub subjects: [Uint<L>; 2],
    /// The library address of the materials that looks can choose.
    pub palette: Uint<L>,
    /// The number of materials in the palette.
    pub palette_length: Uint<L>,
    /// The number of probes of each camera.
    pub probes: Uint<L>,
    /// The distance in quads from one camera state to the next.
    pub camera_state_stride: Uint<L>,
    /// The motion key that holds the cameras at shutter open.
    pub open_cameras: Uint<L>,
    /// The motion key that holds the previous cameras.
    pub previous_cameras: Uint<L>,
    /// The number of overlays.
    pub overlays: Uint<L>,
    /// The number of slots in each overlay.
    pub slots_per_overlay: Uint<L>,
    /// The number of leaves in each overlay's tree: a power of two, and 2 at least.
    pub tree_leaves: Uint<L>,
    /// The number of lights in each overlay.
    pub overlay_lights: Uint<L>,
    /// The number of each view's grids of [bins](crate::trace::bins).
    pub bin_grids: Uint<L>,
    /// The number of words in each of their lines.
    pub bin_words: Uint<L>,
}

#[lanes]
impl<L: Lanes> FrameConstants<L> {
    /// The number of slots in all overlays.
    pub fn slots(&self) -> Uint<L> {
        self.overlays * self.slots_per_overlay
    }

    /// The time sample of the previous frame.
    pub fn previous_time_sample(&self) -> Uint<L> {
        self.times + 1
    }

    /// Where a time sample within the exposure lies in the shutter interval, from 0 to 1.
    pub fn shutter_share(&self, time_sample: Uint<L>) -> Float<L> {
        (time_sample.to_float() - 0.5) * self.time_step
    }

    /// The time sample nearest to when a pixel's line is the fraction `exposed` through its own exposure.
    pub fn rolling_time_sample(&self, place: [Uint<L>; 2], exposed: Float<L>) -> Uint<L> {
        let (line, step) =
            self.readout_axis.eq(1).select((place[1], self.pixel_step[1]), (place[0], self.pixel_step[0]));
        self.time_sample_at((line.to_float() + 0.5) * step * self.readout + exposed * (1.0 - self.readout))
    }

    /// The time sample nearest to a fraction of the shutter interval.
    pub fn time_sample_at(&self, share: Float<L>) -> Uint<L> {
        (share * self.times.to_float()).truncate().signed_min(self.times - 1) + 1
    }

    /// The index of a camera's view at a time sample.
    pub fn view_index(&self, time_sample: Uint<L>, camera: Uint<L>) -> Uint<L> {
        time_sample * self.cameras + camera
    }

    /// A camera's view at a time sample.
    pub fn view(&self, l: L, time_sample: Uint<L>, camera: Uint<L>) -> View<L> {
        View::at(l, self.view_index(time_sample, camera))
    }

    /// A camera's [`CameraState`].
    pub fn camera_state(&self, l: L, camera: Uint<L>) -> CameraState<L> {
        CameraState::load(l, Buffer::Rigs, camera * self.camera_state_stride)
    }

    /// The index of a camera's image in an output, or `NONE`.
    pub fn row(&self, l: L, camera: Uint<L>, output: Output) -> Uint<L> {
        l.load(Buffer::Rigs, camera * self.camera_state_stride * 4 + (CAMERA_STATE_ROWS + output as u32))
    }

    /// Whether a camera has any of these outputs.
    pub fn wants(&self, l: L, camera: Uint<L>, outputs: Outputs) -> Mask<L> {
        let mut rows = Uint::from(NONE);
        for output in outputs.iter() {
            rows = rows & self.row(l, camera, output);
        }
        rows.ne(NONE)
    }

    /// The address of a slot's [`Placed`] at a time sample.
    pub fn placed_address(&self, time_sample: Uint<L>, slot: Uint<L>) -> Uint<L> {
        (time_sample * self.slots() + slot) * Placed::<L>::STRIDE
    }

    /// The address of an overlay's tree at a time sample. A node has four quads, and the first has no use.
    pub fn part_tree_address(&self, time_sample: Uint<L>, overlay: Uint<L>) -> Uint<L> {
        (time_sample * self.overlays + overlay) * self.tree_leaves * 4
    }

    /// The number of words with a bit for each slot of an overlay.
    pub fn mask_words(&self) -> Uint<L> {
        (self.slots_per_overlay + 31) >> 5
    }
}

/// What is the same for a whole launch.
#[derive(Clone, Copy)]
pub struct Context<L: Lanes> {
    /// The features that the kernel is specialised for.
    pub features: Features,
    /// The frame's constants, passed at launch.
    pub constants: FrameConstants<L>,
}

#[lanes]
impl<L: Lanes> Context<L> {
    /// Whether colour is by Phong's model, and so holds a display's values in place of radiance.
    pub fn is_phong(&self) -> bool {
        self.features.phong.is_on && !L::IS_MINIMAL
    }

    /// Whether a world's camera excludes a slot of its `nth` overlay.
    pub fn excludes(&self, l: L, world: &World<L>, nth: Uint<L>, slot: Uint<L>) -> Mask<L> {
        if L::IS_MINIMAL || !self.features.exclusions {
            return false.into();
        }
        let mask = world.overlays + world.overlay_count + nth * self.constants.mask_words();
        l.load(Buffer::Rigs, mask + (slot >> 5)).has(1 << (slot & 31))
    }
}

/// The world as one camera sees it at one time sample, with that camera's own lights and materials.
#[derive(Clone, Copy)]
pub struct SceneView<'a, L: Lanes> {
    /// The launch's features and constants.
    pub context: &'a Context<L>,
    /// The camera and its geometry.
    pub view: &'a View<L>,
}
