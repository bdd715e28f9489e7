//! An open device, and its library.

use crate::backend::{Backend, DeviceInfo, Queue};
use crate::library::{AssetHandle, Flatten, LibraryUsage, SceneHandle, Store};
use crate::{Error, RayTable, RaysHandle};
use bitray_core::kernel::{Kernel, Parameters, self_test};
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::Buffer;
use bitray_core::packed::Packed;
use bitray_scene::{Asset, Scene};
use std::fmt;
use std::sync::Arc;

/// The number of inputs of the arithmetic self-test.
const SELF_TEST_INPUTS: u32 = 1024;
const SELF_TEST_WORDS: usize = SELF_TEST_INPUTS as usize * self_test::CHECKS.len();

/// A backend, and the library of scenes and assets that its renderers share.
///
/// The library builds and uploads each distinct scene, mesh and texture once, by its content, and frees
/// it when its last handle goes. Clones are cheap, and can be used from any thread.
#[derive(Clone)]
pub struct Device {
    store: Arc<Store>,
}

impl Device {
    /// Takes over a backend, after checking that its arithmetic gives the same bits as every other's.
    pub fn new(backend: impl Backend + 'static) -> Result<Self, Error> {
        let device = Self::new_inexact(backend);
        let mut queue = device.launch_self_test()?;
        queue.download(Buffer::Answers, SELF_TEST_WORDS)?;
        device.judge_self_test(&*queue).map(|()| device)
    }

    /// Like [`new`](Self::new), without blocking a browser.
    pub async fn new_async(backend: impl Backend + 'static) -> Result<Self, Error> {
        let device = Self::new_inexact(backend);
        let mut queue = device.launch_self_test()?;
        queue.download_async(&[(Buffer::Answers, SELF_TEST_WORDS)]).await?;
        device.judge_self_test(&*queue).map(|()| device)
    }

    /// Takes over a backend unchecked. Its images may differ from other backends', and leak at edges.
    pub fn new_inexact(backend: impl Backend + 'static) -> Self {
        Self { store: Store::new(Box::new(backend)) }
    }

    fn launch_self_test(&self) -> Result<Box<dyn Queue>, Error> {
        let mut queue = self.store.backend.queue()?;
        queue.reserve(Buffer::Answers, SELF_TEST_WORDS)?;
        queue.launch(Kernel::SelfTest, &Parameters::new(SELF_TEST_INPUTS, State::zero(), ()))?;
        Ok(queue)
    }

    fn judge_self_test(&self, queue: &dyn Queue) -> Result<(), Error> {
        let expected = (0..SELF_TEST_INPUTS).flat_map(|index| self_test::results::<Host>(Uint(index)));
        let wrong = expected
            .zip(queue.downloaded(Buffer::Answers))
            .position(|(expected, &actual)| expected.0 != actual);
        wrong.map_or(Ok(()), |word| {
            Err(Error::Inexact {
                device: self.info().to_string(),
                check: self_test::CHECKS[word % self_test::CHECKS.len()],
            })
        })
    }

    /// Its backend, name and memory.
    pub fn info(&self) -> &DeviceInfo {
        &self.store.info
    }

    /// Checks a scene, builds its trees and uploads whatever of it the library lacks.
    pub fn load(&self, scene: &Scene) -> Result<SceneHandle, Error> {
        self.load_with(scene, Flatten::Auto)
    }

    /// Like [`load`](Self::load), with a choice of which instances are flattened.
    pub fn load_with(&self, scene: &Scene, flatten: Flatten) -> Result<SceneHandle, Error> {
        SceneHandle::load(&self.store, scene, flatten)
    }

    /// Uploads a [`PackedScene`](crate::PackedScene), or a [`Packed`] in the caller's memory, with no build.
    pub fn load_packed<'a>(&self, packed: impl Into<Packed<'a>>) -> Result<SceneHandle, Error> {
        SceneHandle::load_packed(&self.store, packed.into())
    }

    /// Like [`load`](Self::load) for an asset, which any renderer on this device can then spawn.
    pub fn load_asset(&self, asset: &Asset) -> Result<AssetHandle, Error> {
        AssetHandle::load(&self.store, asset)
    }

    /// Uploads a table of rays, which any camera on this device can then use as its [lens](crate::Lens::Table).
    pub fn load_rays(&self, table: &RayTable) -> Result<RaysHandle, Error> {
        RaysHandle::load(&self.store, table)
    }

    /// How much the library holds, textures included.
    pub fn library_usage(&self) -> LibraryUsage {
        self.store.usage()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Device").field(self.info()).finish()
    }
}
