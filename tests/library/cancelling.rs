//! The flag that stops a renderer.

use crate::{fast_devices, renderer};
use bitray::{Camera, Error, Scene, Settings};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[test]
fn no_device_starts_a_direct_frame_while_the_flag_is_set() {
    for device in fast_devices() {
        let mut renderer = renderer(&device, &Scene::default(), &[Camera::default()], Settings::default());
        let flag = Arc::new(AtomicBool::new(true));
        renderer.cancel_on(flag.clone());
        assert!(matches!(renderer.launch(), Err(Error::Cancelled)), "{device:?}");
        flag.store(false, Relaxed);
        assert_eq!(renderer.render().unwrap().depth(), [f32::INFINITY; 64 * 64]);
    }
}
