//! The renderer's calls that trace rays through its world, without making a frame.

use super::{FreeSpace, Ray, RayHit, Renderer};
use crate::{Error, host};
use bitray_core::kernel::Cast;
use bitray_core::xyz::Xyz;

/// # Ray queries
impl Renderer {
    /// The nearest hit of each ray, in the world as it is now set. It waits for the device.
    pub fn cast(&mut self, rays: &[Ray]) -> Result<Vec<Option<RayHit>>, Error> {
        self.executor.cast(&mut self.world, Cast::Closest, rays, RayHit::decode)
    }

    /// Like [`cast`](Self::cast), without blocking a browser.
    pub async fn cast_async(&mut self, rays: &[Ray]) -> Result<Vec<Option<RayHit>>, Error> {
        self.executor.cast_async(&mut self.world, rays).await
    }

    /// Whether each ray hits anything. It is faster than [`cast`](Self::cast).
    pub fn occluded(&mut self, rays: &[Ray]) -> Result<Vec<bool>, Error> {
        self.executor.cast(&mut self.world, Cast::Occlusion, rays, |words| words[0] != 0)
    }

    /// Whether each point is at least `clearance` metres from every surface of a camera's world.
    pub fn is_clear(&mut self, camera: u32, points: &[Xyz], clearance: f32) -> Result<Vec<bool>, Error> {
        Error::require(clearance >= 0.0, "the clearance", clearance, "0 or more")?;
        let mut balls = host::with_capacity(points.len(), "the points")?;
        balls.extend(points.iter().map(|&point| Ray {
            far: clearance,
            camera,
            ..Ray::new(point, [1.0, 0.0, 0.0])
        }));
        self.executor.cast(&mut self.world, Cast::Touch, &balls, |words| words[0] == 0)
    }

    /// Positions that are uniformly distributed over a region's free space.
    ///
    /// A position is free if it is clear of every surface and not inside a solid: an instance whose back faces
    /// surround it, whatever else touches or overlaps it. An instance that holds half of the region or more, and spans
    /// it on every axis, is a room and not a solid.
    pub fn sample_free_space(&mut self, space: &FreeSpace, count: usize) -> Result<Vec<Xyz>, Error> {
        space.sample(self, count)
    }
}
