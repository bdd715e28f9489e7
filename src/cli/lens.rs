//! The values of `--lens`.

use anyhow::{Result, ensure};
use bitray::backend::host;
use bitray::xyz;
use bitray::{Camera, Device, Error, Lens, RayTable, Settings};
use std::str::FromStr;

pub const FORMS: &str = "pinhole, opencv:K1,K2,P1,P2[,K3,...], fisheye:FOV[,K1,K2,K3,K4], equirectangular[:H,V], \
    orthographic:W,H, spinning:TOP,BOTTOM, raster:H,V or rosette:FOV";

/// The most memory that each ray of a table takes while it is loaded.
const RAY_BYTES: u128 = 128;

/// A lens that needs no device or image size yet.
#[derive(Clone)]
pub struct LensArgument {
    /// As it was typed.
    pub text: String,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Formula(Lens),
    Spinning { top: f32, bottom: f32 },
    Raster([f32; 2]),
    Rosette(f32),
}

impl FromStr for LensArgument {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unknown = || format!("expected {FORMS}");
        let (name, list) = text.split_once(':').unwrap_or((text, ""));
        let number = |word: &str| word.trim().parse().ok().filter(|value: &f32| value.is_finite());
        let numbers =
            list.split_terminator(',').map(number).collect::<Option<Vec<_>>>().ok_or_else(unknown)?;
        let angle = |degrees: f32, least: f32, most: f32| match (least..=most).contains(&degrees) {
            true => Ok(degrees),
            false => Err(format!("the angle {degrees} must be from {least} to {most}")),
        };
        let kind = match (name, &numbers[..]) {
            ("pinhole", []) => Kind::Formula(Lens::Pinhole),
            ("opencv", _) => Kind::Formula(Lens::from_opencv(&numbers).map_err(|error| error.to_string())?),
            ("fisheye", &[fov]) => Kind::Formula(Lens::Fisheye { coefficients: [0.0; 4], fov }),
            ("fisheye", &[fov, k1, k2, k3, k4]) => {
                Kind::Formula(Lens::Fisheye { coefficients: [k1, k2, k3, k4], fov })
            }
            ("equirectangular", []) => Kind::Formula(Lens::Equirectangular { fov: [360.0, 180.0] }),
            ("equirectangular", &[across, down]) => {
                Kind::Formula(Lens::Equirectangular { fov: [across, down] })
            }
            ("orthographic", &[width, height]) => Kind::Formula(Lens::Orthographic { size: [width, height] }),
            ("spinning", &[top, bottom]) => {
                Kind::Spinning { top: angle(top, -90.0, 90.0)?, bottom: angle(bottom, -90.0, 90.0)? }
            }
            ("raster", &[across, down]) => {
                Kind::Raster([angle(across, 0.0, 360.0)?, angle(down, 0.0, 180.0)?])
            }
            ("rosette", &[fov]) => Kind::Rosette(angle(fov, 0.0, 360.0)?),
            _ => return Err(unknown()),
        };
        Ok(Self { text: text.into(), kind })
    }
}

impl LensArgument {
    /// Whether its own numbers say how much it sees, which leaves no use for `--fov`.
    pub fn has_own_field(&self) -> bool {
        !matches!(self.kind, Kind::Formula(Lens::Pinhole | Lens::RadialTangential { .. }))
    }

    pub fn load(&self, device: &Device, settings: &Settings) -> Result<Lens, Error> {
        let Settings { width, height, .. } = *settings;
        if !matches!(self.kind, Kind::Formula(_)) {
            host::require_room(u128::from(width) * u128::from(height) * RAY_BYTES, "the table of rays")?;
        }
        let table = match self.kind {
            Kind::Formula(ref lens) => return Ok(lens.clone()),
            Kind::Spinning { top, bottom } => RayTable::spinning_even(height, width, top, bottom),
            Kind::Raster(fov) => RayTable::raster(width, height, fov),
            Kind::Rosette(fov) => RayTable::rosette(width, height, fov),
        };
        device.load_rays(&table).map(Lens::Table)
    }

    /// [Fits](Self::fit) each camera.
    pub fn fit_all(&self, cameras: Vec<Camera>) -> Result<Vec<Camera>> {
        cameras.into_iter().map(|camera| self.fit(camera)).collect()
    }

    /// Gives a camera that the program placed the focal length at which a fisheye's circle spans the longer side.
    pub fn fit(&self, camera: Camera) -> Result<Camera> {
        let Kind::Formula(Lens::Fisheye { coefficients, fov }) = self.kind else { return Ok(camera) };
        let rim = fov.to_radians() / 2.0;
        let radius = rim * (1.0 + coefficients.iter().rev().fold(0.0, |sum, k| (sum + k) * rim * rim));
        let sides = [camera.dir_du, camera.dir_dv];
        let [dir_du, dir_dv] = sides
            .map(|side| xyz::scale(side, 2.0 * radius / xyz::length(sides[0]).max(xyz::length(sides[1]))));
        let dir_00 = xyz::sub(camera.direction(0.5, 0.5), xyz::scale(xyz::add(dir_du, dir_dv), 0.5));
        let fitted = Camera { dir_00, dir_du, dir_dv, ..camera };
        ensure!(
            radius > 0.0 && fitted.is_valid(),
            "--lens {} has no image circle; check its numbers",
            self.text
        );
        Ok(fitted)
    }
}
