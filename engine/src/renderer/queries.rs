//! The renderer's calls that trace rays through its world, without making a frame.

use super::{Ball, DeviceHits, FreeSpace, Ray, RayBatch, RayHit, Renderer, free_space};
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

    /// Starts casting rays from host or device memory, and says where on the device their hits will be. It does not
    /// wait, so a bad ray in device memory is reported at the next [`sync`](Self::sync).
    ///
    /// It works on CUDA and on the CPU backends.
    pub fn launch_cast(&mut self, rays: &RayBatch) -> Result<DeviceHits, Error> {
        self.executor.cast_batch(&mut self.world, rays)
    }

    /// Whether each ray hits anything. It is faster than [`cast`](Self::cast).
    pub fn occluded(&mut self, rays: &[Ray]) -> Result<Vec<bool>, Error> {
        self.executor.cast(&mut self.world, Cast::Occlusion, rays, |words| words[0] != 0)
    }

    /// Whether each point is at least `clearance` metres from every surface of a camera's world.
    pub fn is_clear(&mut self, camera: u32, points: &[Xyz], clearance: f32) -> Result<Vec<bool>, Error> {
        Error::require(clearance >= 0.0, "the clearance", clearance, "0 or more")?;
        self.test_balls(points.iter().map(|&center| Ball { center, clearance, camera }))
    }

    /// The same for points that each have a clearance and a world of their own.
    pub fn are_clear(&mut self, balls: &[Ball]) -> Result<Vec<bool>, Error> {
        self.test_balls(balls.iter().copied())
    }

    fn test_balls(&mut self, balls: impl ExactSizeIterator<Item = Ball>) -> Result<Vec<bool>, Error> {
        let mut rays = host::with_capacity(balls.len(), "the points")?;
        for ball in balls {
            Error::require(ball.clearance >= 0.0, "the clearance", ball.clearance, "0 or more")?;
            rays.push(ball.ray());
        }
        self.executor.cast(&mut self.world, Cast::Touch, &rays, |words| words[0] == 0)
    }

    /// Positions that are uniformly distributed over a region's free space.
    ///
    /// A position is free if it is clear of every surface and not inside a solid: an instance whose back faces
    /// surround it, whatever else touches or overlaps it. An instance that holds half of the region or more, and spans
    /// it on every axis, is a room and not a solid.
    pub fn sample_free_space(&mut self, space: &FreeSpace, count: usize) -> Result<Vec<Xyz>, Error> {
        Ok(self.sample_free_spaces(&[*space], count)?.remove(0))
    }

    /// The same for many worlds at once. Each gets the positions that it would get alone.
    pub fn sample_free_spaces(&mut self, spaces: &[FreeSpace], count: usize) -> Result<Vec<Vec<Xyz>>, Error> {
        free_space::sample(self, spaces, count)
    }
}
