//! Where lenses put points, in `f64`, after OpenCV's documentation of `projectPoints`.

use crate::support::*;

/// A camera's size, matrix and lens.
#[derive(Clone, Debug)]
pub struct Calibration {
    pub size: [u32; 2],
    /// fx, fy, cx and cy.
    pub k: [f32; 4],
    pub skew: f32,
    pub lens: Lens,
}

pub fn opencv(coefficients: &[f32]) -> Lens {
    Lens::from_opencv(coefficients).unwrap()
}

/// One of each lens that has a formula.
pub fn formulas() -> [Lens; 5] {
    [
        Lens::Pinhole,
        opencv(&[-0.28, 0.074, 0.002, -0.003]),
        Lens::Fisheye { coefficients: [0.02, -0.01, 0.002, -0.0003], fov: 200.0 },
        Lens::Equirectangular { fov: [300.0, 140.0] },
        Lens::Orthographic { size: [3.0, 2.0] },
    ]
}

/// A pose with nothing special about it.
pub fn askew() -> Pose {
    turned([0.3, -0.5, 1.0], 0.7, [0.2, -0.1, 0.3])
}

/// A closed box around the origin.
pub fn room(material: Material) -> Scene {
    scene([Instance::new(Mesh::cuboid([6.0, 7.0, 8.0]), material)])
}

/// A point of the world as (forward, left, up) from a pose.
pub fn local(pose: Pose, point: Vector) -> Vector {
    Vector(pose.axes().map(|axis| vector(axis).dot(point - vector(pose.translation()))))
}

/// Colour, labels and points.
pub fn sensing([width, height]: [u32; 2]) -> Settings {
    let outputs = LABELS.union(Outputs::COLOR).union([Output::Points, Output::CameraPoints].into());
    Settings { width, height, outputs, ..settings(Fidelity::Medium) }
}

/// Whether a lens clips by range, rather than by depth.
pub fn is_round(lens: &Lens) -> bool {
    matches!(lens, Lens::Fisheye { .. } | Lens::Equirectangular { .. } | Lens::Table(_))
}

fn brown_conrady([x, y]: [f64; 2], radial: [f32; 6], tangential: [f32; 2]) -> [f64; 2] {
    let ([k1, k2, k3, k4, k5, k6], [p1, p2]) = (radial.map(f64::from), tangential.map(f64::from));
    let s = x * x + y * y;
    let factor = (1.0 + k1 * s + k2 * s * s + k3 * s.powi(3)) / (1.0 + k4 * s + k5 * s * s + k6 * s.powi(3));
    [
        x * factor + 2.0 * p1 * x * y + p2 * (s + 2.0 * x * x),
        y * factor + p1 * (s + 2.0 * y * y) + 2.0 * p2 * x * y,
    ]
}

/// Rotates about x and then y, and projects along the rotated axis.
fn onto_tilted_sensor([x, y]: [f64; 2], tilt: [f32; 2]) -> [f64; 2] {
    let [(sin_x, cos_x), (sin_y, cos_y)] = tilt.map(|angle| f64::from(angle).sin_cos());
    let rotate = |[x, y, z]: [f64; 3]| {
        let (y, z) = (cos_x * y + sin_x * z, cos_x * z - sin_x * y);
        [cos_y * x - sin_y * z, y, sin_y * x + cos_y * z]
    };
    let (axis, point) = (rotate([0.0, 0.0, 1.0]), rotate([x, y, 1.0]));
    [0, 1].map(|k| (axis[2] * point[k] - axis[k] * point[2]) / point[2])
}

impl Calibration {
    /// A small, wide, skewed and off-centre camera.
    pub fn wide(lens: Lens) -> Self {
        Self { size: [48, 36], k: [16.0, 14.5, 25.3, 16.1], skew: 0.3, lens }
    }

    pub fn camera(&self, pose: Pose) -> Camera {
        let [fx, fy, cx, cy] = self.k;
        Camera::from_intrinsics(pose, [[fx, self.skew, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]], self.size)
    }

    pub fn open(&self, scene: &Scene, settings: Settings, pose: Pose) -> Renderer {
        let [width, height] = self.size;
        let mut renderer = open(scene, Settings { width, height, ..settings }, &[self.camera(pose)]);
        renderer.set_lens(0, &self.lens).unwrap();
        renderer
    }

    /// The column and row of a pixel's index.
    pub fn place(&self, pixel: usize) -> [f64; 2] {
        [pixel as u32 % self.size[0], pixel as u32 / self.size[0]].map(f64::from)
    }

    /// The distorted coordinates of a place, before the matrix.
    pub fn distorted(&self, [u, v]: [f64; 2]) -> [f64; 2] {
        let [fx, fy, cx, cy] = self.k.map(f64::from);
        [(u - cx - f64::from(self.skew) * (v - cy) / fy) / fx, (v - cy) / fy]
    }

    /// The place of a point in the camera's frame. The centre of the top left pixel is (0, 0).
    pub fn project(&self, Vector([forward, left, up]): Vector) -> [f64; 2] {
        let [fx, fy, cx, cy] = self.k.map(f64::from);
        let matrix = |x: f64, y: f64| [fx * x + f64::from(self.skew) * y + cx, fy * y + cy];
        let window = |offsets: [f64; 2], extent: [f32; 2]| {
            [0, 1].map(|k| (0.5 - offsets[k] / f64::from(extent[k])) * f64::from(self.size[k]) - 0.5)
        };
        let (x, y) = (-left / forward, -up / forward);
        match self.lens {
            Lens::Pinhole => matrix(x, y),
            Lens::RadialTangential { radial, tangential } => {
                let [x, y] = brown_conrady([x, y], radial, tangential);
                matrix(x, y)
            }
            Lens::ThinPrism { radial, tangential, prism, tilt } => {
                let ([s1, s2, s3, s4], s) = (prism.map(f64::from), x * x + y * y);
                let [x, y] = brown_conrady([x, y], radial, tangential);
                let [x, y] = onto_tilted_sensor([x + s1 * s + s2 * s * s, y + s3 * s + s4 * s * s], tilt);
                matrix(x, y)
            }
            Lens::Fisheye { coefficients, .. } => {
                let ([k1, k2, k3, k4], aside) = (coefficients.map(f64::from), left.hypot(up).max(1e-300));
                let angle = aside.atan2(forward);
                let s = angle * angle;
                let radius = angle * (1.0 + k1 * s + k2 * s * s + k3 * s.powi(3) + k4 * s.powi(4));
                matrix(-left / aside * radius, -up / aside * radius)
            }
            Lens::Equirectangular { fov } => {
                window([left.atan2(forward), up.atan2(forward.hypot(left))].map(f64::to_degrees), fov)
            }
            Lens::Orthographic { size } => window([left, up], size),
            Lens::Table(_) => unreachable!("a table has no formula"),
        }
    }

    /// Checks that each pixel's point in a closed room projects back onto it. Returns those that have a ray.
    #[track_caller]
    pub fn round_trip(&self) -> Vec<Option<Vector>> {
        let settings = Settings { outputs: [Output::Points].into(), ..Settings::default() };
        let mut renderer = self.open(&room(Material::default()), settings, askew());
        let points = renderer.render().unwrap().points().iter();
        let points: Vec<_> =
            points.map(|&point| point[0].is_finite().then(|| local(askew(), vector(point)))).collect();
        for (pixel, point) in points.iter().enumerate() {
            let ([x, y], Some([u, v])) = (self.place(pixel), point.map(|point| self.project(point))) else {
                continue;
            };
            assert!((u - x).hypot(v - y) < 0.01, "({x}, {y}) projects to ({u}, {v}) with {self:?}");
        }
        points
    }
}
