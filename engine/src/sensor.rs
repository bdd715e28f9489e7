//! Lenses, shutters and noise, as users describe them.

use crate::{Error, RaysHandle};
use bitray_core::lanes::{Float, Host, State, Uint};
use bitray_core::math::pow2;
use bitray_core::sensor::{self, Distortion, LensKind, Tilt};

/// How a camera's pixels map to rays.
///
/// The distorted kinds take their calibration matrix from the camera, as made by
/// [`Camera::from_intrinsics`](bitray_core::Camera::from_intrinsics). The last three use only its position and
/// orientation. Where a lens has no ray, pixels are black and miss.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Lens {
    /// The camera's rays, undistorted.
    #[default]
    Pinhole,
    /// OpenCV's standard model.
    RadialTangential {
        /// k1 to k6: the numerator's three coefficients, then the denominator's.
        radial: [f32; 6],
        /// p1 and p2.
        tangential: [f32; 2],
    },
    /// OpenCV's full model, with a thin prism and a tilted sensor.
    ThinPrism {
        /// k1 to k6.
        radial: [f32; 6],
        /// p1 and p2.
        tangential: [f32; 2],
        /// s1 to s4.
        prism: [f32; 4],
        /// τx and τy, in radians.
        tilt: [f32; 2],
    },
    /// Kannala and Brandt's model, as in `cv::fisheye`. Clipping applies to range.
    Fisheye {
        /// k1 to k4.
        coefficients: [f32; 4],
        /// The full angle of the image circle, in degrees, up to 360.
        fov: f32,
    },
    /// Longitude from left to right and latitude from top to bottom, around the axis. Clipping applies to range.
    Equirectangular {
        /// The span of longitudes and of latitudes, in degrees, up to 360 and 180.
        fov: [f32; 2],
    },
    /// Parallel rays along the axis.
    Orthographic {
        /// The width and height of the view, in metres.
        size: [f32; 2],
    },
    /// A ray for each pixel, as for a lidar. Clipping applies to range, and there is no optical flow.
    Table(RaysHandle),
}

impl Lens {
    /// The lens of OpenCV's distortion vector: k1, k2, p1, p2, and then optionally k3, k4 to k6, s1 to s4, and
    /// τx and τy.
    pub fn from_opencv(coefficients: &[f32]) -> Result<Self, Error> {
        let count = coefficients.len();
        Error::require(
            [4, 5, 8, 12, 14].contains(&count),
            "the number of distortion coefficients",
            count,
            "4, 5, 8, 12 or 14",
        )?;
        let [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tau_x, tau_y] =
            std::array::from_fn(|k| coefficients.get(k).copied().unwrap_or(0.0));
        let (radial, tangential) = ([k1, k2, k3, k4, k5, k6], [p1, p2]);
        Ok(match count {
            ..=8 => Self::RadialTangential { radial, tangential },
            _ => Self::ThinPrism { radial, tangential, prism: [s1, s2, s3, s4], tilt: [tau_x, tau_y] },
        })
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let within = |name, values: &[f32], least: f32, most: f32| {
            let in_range = values.iter().all(|value| (least..=most).contains(value));
            Error::require(in_range, name, format_args!("{values:?}"), format_args!("from {least} to {most}"))
        };
        let distortion = |values| within("the distortion", values, -pow2(16), pow2(16));
        match self {
            Self::Pinhole | Self::Table(_) => Ok(()),
            Self::RadialTangential { radial, tangential } => distortion(radial).and(distortion(tangential)),
            Self::ThinPrism { radial, tangential, prism, tilt } => distortion(radial)
                .and(distortion(tangential))
                .and(distortion(prism))
                .and(within("the tilt", tilt, -1.5, 1.5)),
            Self::Fisheye { coefficients, fov } => {
                distortion(coefficients).and(within("the field of view", &[*fov], 0.001, 360.0))
            }
            Self::Equirectangular { fov: [across, down] } => within(
                "the horizontal field of view",
                &[*across],
                0.001,
                360.0,
            )
            .and(within("the vertical field of view", &[*down], 0.001, 180.0)),
            Self::Orthographic { size } => within("the size of the view", size, 1e-6, 1e6),
        }
    }

    pub(crate) fn record(&self) -> sensor::Lens<Host> {
        let of = |kind: LensKind, extent: [f32; 2]| sensor::Lens {
            kind: Uint(kind as u32),
            extent: extent.map(Float),
            ..State::zero()
        };
        let flushed = |value| Float(value).flush_to_zero();
        match *self {
            Self::Pinhole => of(LensKind::Pinhole, [1.0; 2]),
            Self::RadialTangential { radial, tangential } => {
                Self::ThinPrism { radial, tangential, prism: [0.0; 4], tilt: [0.0; 2] }.record()
            }
            Self::ThinPrism {
                radial: [k1, k2, k3, k4, k5, k6],
                tangential,
                prism: [s1, s2, s3, s4],
                tilt,
            } => {
                let [sin, cos] = [libm::sinf, libm::cosf].map(|function| tilt.map(function).map(flushed));
                let distortion = Distortion {
                    numerator: [k1, k2, k3, 0.0].map(flushed),
                    denominator: [k4, k5, k6].map(flushed),
                    tangential: tangential.map(flushed),
                    prism: [[s1, s2], [s3, s4]].map(|pair| pair.map(flushed)),
                    tilt: if tilt == [0.0; 2] { State::zero() } else { Tilt { sin, cos } },
                };
                sensor::Lens { distortion, ..of(LensKind::RadialTangential, [distortion.reach().0; 2]) }
            }
            Self::Fisheye { coefficients, fov } => {
                let distortion = Distortion { numerator: coefficients.map(flushed), ..State::zero() };
                let reach = distortion.reach().0.min(fov.to_radians() / 2.0);
                sensor::Lens { distortion, ..of(LensKind::Fisheye, [reach; 2]) }
            }
            Self::Equirectangular { fov } => of(LensKind::Equirectangular, fov.map(f32::to_radians)),
            Self::Orthographic { size } => of(LensKind::Orthographic, size),
            Self::Table(ref rays) => {
                sensor::Lens { table: Uint(rays.address()), ..of(LensKind::Table, [1.0; 2]) }
            }
        }
    }
}

/// A camera's depth of field, as a thin lens gives it. The default is a pinhole, which is sharp everywhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Focus {
    /// The aperture's radius, in metres: half the focal length over the f-number.
    pub aperture: f32,
    /// The focus distance, in metres: a depth, or a range for lenses that clip by range. It may be infinite.
    pub distance: f32,
}

impl Default for Focus {
    fn default() -> Self {
        Self { aperture: 0.0, distance: f32::INFINITY }
    }
}

impl Focus {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        Error::require(
            (0.0..=1000.0).contains(&self.aperture),
            "the aperture",
            self.aperture,
            "from 0 to 1000",
        )?;
        Error::require(self.distance >= 1e-6, "the distance of focus", self.distance, "0.000001 or more")
    }

    pub(crate) fn record(&self) -> sensor::Focus<Host> {
        sensor::Focus {
            aperture: Float(self.aperture).flush_to_zero(),
            nearness: Float(1.0 / self.distance).flush_to_zero(),
        }
    }
}

/// A camera's noise. The default is none.
///
/// Colour noise is added in linear light, after exposure. Range noise moves `depth`, `range` and both point
/// outputs together, and leaves the other outputs exact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Noise {
    /// The standard deviation of each colour channel in the dark, where 1 is white.
    pub read: f32,
    /// The variance that each unit of signal adds: one over the number of electrons that make white.
    pub shot: f32,
    /// The standard deviation of a range, in metres.
    pub range: f32,
    /// The further standard deviation per square metre of squared range, as in stereo cameras.
    pub range_quadratic: f32,
    /// The chance, from 0 to 1, that a pixel's range is lost and reads as a miss.
    pub dropout: f32,
}

impl Noise {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        for (name, value, most) in [
            ("the read noise", self.read, 1000.0),
            ("the shot noise", self.shot, 1000.0),
            ("the range noise", self.range, 1000.0),
            ("the quadratic range noise", self.range_quadratic, 1000.0),
            ("the dropout", self.dropout, 1.0),
        ] {
            Error::require((0.0..=most).contains(&value), name, value, format_args!("from 0 to {most}"))?;
        }
        Ok(())
    }

    pub(crate) fn record(&self, stream: u32) -> sensor::Noise<Host> {
        let [read, shot, constant, quadratic, dropout] =
            [self.read, self.shot, self.range, self.range_quadratic, self.dropout]
                .map(|value| Float(value).flush_to_zero());
        sensor::Noise { stream: Uint(stream), read, shot, range: [constant, quadratic], dropout }
    }
}
