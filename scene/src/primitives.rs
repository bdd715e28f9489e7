//! Simple shapes, centred on the origin, with normals and one set of texture coordinates.
//!
//! The closed ones are watertight: vertices that meet at a seam have the same bits.

use crate::{Mesh, Shape};
use bitray_core::Pose;
use bitray_core::shape::HORIZON;
use bitray_core::xyz::{self, Xyz};
use std::f32::consts::{FRAC_PI_2, TAU};

/// Round shapes have at least this many segments, and at most that many.
const SEGMENTS: (u32, u32) = (3, 4096);

/// The outward normal and the upward direction of each face of a box.
pub(crate) const FACES: [[Xyz; 2]; 6] = [
    [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
    [[-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
    [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    [[0.0, -1.0, 0.0], [0.0, 0.0, 1.0]],
    [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0]],
    [[0.0, 0.0, -1.0], [0.0, 1.0, 0.0]],
];

/// A vertex of a generated surface.
#[derive(Clone, Copy)]
pub(crate) struct Vertex {
    pub position: Xyz,
    pub normal: Xyz,
    pub uv: [f32; 2],
}

/// A point of an outline to be turned about the Z axis, as (distance from the axis, height).
#[derive(Clone, Copy)]
pub(crate) struct Ring {
    pub place: [f32; 2],
    pub normal: [f32; 2],
}

impl Mesh {
    /// A box with sides of the given lengths. Each face shows a whole texture.
    pub fn cuboid(size: [f32; 3]) -> Self {
        let mut mesh = Self::default();
        for face in FACES {
            mesh.add_face(face, size);
        }
        mesh
    }

    /// A rectangle in the XY plane that faces +Z, with the top of its texture towards +Y.
    pub fn plane([x, y]: [f32; 2]) -> Self {
        let mut mesh = Self::default();
        mesh.add_face(FACES[4], [x, y, 0.0]);
        mesh
    }

    /// That rectangle with so many columns and rows of vertices (clamped to 2..=4096), for cloth or terrain. They go row
    /// by row, from the corner at -X and -Y.
    pub fn grid(size: [f32; 2], vertices: [u32; 2]) -> Self {
        let [columns, rows] = vertices.map(|count| count.clamp(2, 4096));
        let share = |index: u32, count: u32| index as f32 / (count - 1) as f32;
        let shares = (0..rows * columns).map(|k| [share(k % columns, columns), share(k / columns, rows)]);
        let cells = (0..(rows - 1) * columns).filter(|k| k % columns + 1 < columns);
        Self {
            positions: shares.clone().map(|[x, y]| [(x - 0.5) * size[0], (y - 0.5) * size[1], 0.0]).collect(),
            triangles: cells
                .flat_map(|k| [[k, k + 1, k + columns + 1], [k, k + columns + 1, k + columns]])
                .collect(),
            normals: vec![[0.0, 0.0, 1.0]; (rows * columns) as usize],
            uv_sets: vec![shares.map(|[x, y]| [x, 1.0 - y]).collect()],
            ..Self::default()
        }
    }

    /// A sphere with its poles on the Z axis and `segments` (clamped to 3..=4096) around its equator.
    pub fn sphere(radius: f32, segments: u32) -> Self {
        Self::capsule(radius, 0.0, segments)
    }

    /// A closed cylinder along the Z axis, with `segments` (clamped to 3..=4096) around it.
    pub fn cylinder(radius: f32, height: f32, segments: u32) -> Self {
        let top = height / 2.0;
        let outline = [
            ([0.0, top], [0.0, 1.0]),
            ([radius, top], [0.0, 1.0]),
            ([radius, top], [1.0, 0.0]),
            ([radius, -top], [1.0, 0.0]),
            ([radius, -top], [0.0, -1.0]),
            ([0.0, -top], [0.0, -1.0]),
        ];
        Self::revolve(&outline.map(|(place, normal)| Ring { place, normal }), segments)
    }

    /// A cylinder of `height` along the Z axis plus a hemisphere on each end, with `segments` (clamped to
    /// 3..=4096) around it.
    pub fn capsule(radius: f32, height: f32, segments: u32) -> Self {
        let steps = segments.clamp(SEGMENTS.0, SEGMENTS.1).div_ceil(4);
        let sine = |step: u32| libm::sinf(FRAC_PI_2 * (step as f32 / steps as f32));
        let ring = |step: u32, side: f32| {
            let (out, up) = (sine(step), sine(steps - step));
            Ring { place: [radius * out, side * (radius * up + height / 2.0)], normal: [out, side * up] }
        };
        let upper = (0..=steps).map(|step| ring(step, 1.0));
        let lower = (0..steps + u32::from(height != 0.0)).rev().map(|step| ring(step, -1.0));
        Self::revolve(&upper.chain(lower).collect::<Vec<_>>(), segments)
    }

    /// The triangles of an analytic shape, with `segments` (clamped to 3..=4096) around a round one.
    pub fn of_shape(shape: Shape, segments: u32) -> Self {
        match shape {
            Shape::Sphere { radius } => Self::sphere(radius, segments),
            Shape::Ellipsoid { radii } => {
                let mut mesh = Self::sphere(1.0, segments);
                mesh.transform_vertices(Pose::from_scale(radii));
                mesh
            }
            Shape::Capsule { radius, height } => Self::capsule(radius, height, segments),
            Shape::Cylinder { radius, height } => Self::cylinder(radius, height, segments),
            Shape::Cuboid { size } => Self::cuboid(size),
            Shape::Plane { size } => Self::plane(size),
            Shape::EndlessPlane => {
                let mut mesh = Self::plane([2.0 * HORIZON; 2]);
                mesh.uv_sets[0] = mesh.positions.iter().map(|&[x, y, _]| [x, -y]).collect();
                mesh
            }
        }
    }

    /// Turns an outline, given from the top down, about the Z axis. `u` runs around and `v` along it.
    pub(crate) fn revolve(outline: &[Ring], segments: u32) -> Self {
        let segments = segments.clamp(SEGMENTS.0, SEGMENTS.1) as usize;
        let turn = |column: usize| libm::sincosf(TAU * ((column % segments) as f32 / segments as f32));
        let turns: Vec<_> = (0..=segments).map(turn).collect();
        let mut lengths = vec![0.0];
        for (index, pair) in outline.windows(2).enumerate() {
            let ([r0, z0], [r1, z1]) = (pair[0].place, pair[1].place);
            lengths.push(lengths[index] + xyz::length([r1 - r0, z1 - z0, 0.0]));
        }
        let total = lengths[lengths.len() - 1].max(f32::MIN_POSITIVE);
        let mut mesh = Self::default();
        mesh.add_grid([segments + 1, outline.len()], |column, row| {
            let (sin, cos) = turns[column];
            let around = |[out, up]: [f32; 2]| [out * cos, out * sin, up];
            let uv = [column as f32 / segments as f32, lengths[row] / total];
            Vertex { position: around(outline[row].place), normal: around(outline[row].normal), uv }
        });
        mesh
    }

    fn add_face(&mut self, [normal, up]: [Xyz; 2], size: Xyz) {
        let right = xyz::cross(up, normal);
        self.add_grid([2, 2], |column, row| {
            let uv = [column as f32, row as f32];
            let along = |k: usize| normal[k] / 2.0 + right[k] * (uv[0] - 0.5) + up[k] * (0.5 - uv[1]);
            Vertex { position: std::array::from_fn(|k| along(k) * size[k]), normal, uv }
        });
    }

    /// Adds a sheet of vertices. Seen from its front, columns run to the right and rows run down.
    pub(crate) fn add_grid(&mut self, [columns, rows]: [usize; 2], vertex: impl Fn(usize, usize) -> Vertex) {
        let first = self.positions.len();
        self.uv_sets.resize(1, Vec::new());
        for index in 0..columns * rows {
            let Vertex { position, normal, uv } = vertex(index % columns, index / columns);
            // Adding zero turns -0 into 0, so that equal positions have equal bits.
            self.positions.push(position.map(|coordinate| coordinate + 0.0));
            self.normals.push(normal);
            self.uv_sets[0].push(uv);
        }
        self.triangulate_grid(first, [columns, rows]);
    }

    /// Joins the sheet that starts at vertex `first`, leaving out triangles with no area.
    fn triangulate_grid(&mut self, first: usize, [columns, rows]: [usize; 2]) {
        for (row, column) in (1..rows).flat_map(|row| (1..columns).map(move |column| (row, column))) {
            let below = first + row * columns + column;
            let above = below - columns;
            for corners in [[above - 1, below - 1, below], [above - 1, below, above]] {
                let [a, b, c] = corners.map(|corner| self.positions[corner]);
                if a != b && b != c && c != a {
                    self.triangles.push(corners.map(|corner| corner as u32));
                }
            }
        }
    }
}
