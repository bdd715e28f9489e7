//! An independent player of glTF animations, in `f64` and in glTF's own frame, on the `gltf` crate's readers.

use gltf::animation::util::ReadOutputs;
use gltf::animation::{Channel, Interpolation, Property};
use gltf::{Gltf, Node, buffer::Source};
use std::array::from_fn;
use std::path::Path;

type Vector = [f64; 3];
/// Columns, as in the file.
type Matrix = [[f64; 4]; 4];

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vector,
    pub normal: Option<Vector>,
    pub tangent: Option<Vector>,
}

pub struct Model {
    file: Gltf,
    buffers: Vec<Vec<u8>>,
}

/// A clip and a time.
type When = (usize, f64);

impl Model {
    pub fn new(bytes: &[u8], folder: &Path) -> Self {
        let file = Gltf::from_slice_without_validation(bytes).unwrap();
        let buffers = file.buffers().map(|buffer| match buffer.source() {
            Source::Bin => file.blob.clone().unwrap(),
            Source::Uri(name) => std::fs::read(folder.join(name)).unwrap(),
        });
        Self { buffers: buffers.collect(), file }
    }

    /// The corners of every triangle, in the world.
    pub fn corners(&self, when: When) -> Vec<Corner> {
        let scene = self.file.default_scene().or(self.file.scenes().next()).unwrap();
        scene.nodes().flat_map(|node| self.corners_under(&node, when)).collect()
    }

    fn corners_under(&self, node: &Node, when: When) -> Vec<Corner> {
        let primitives = node.mesh().into_iter().flat_map(|mesh| mesh.primitives());
        let own = primitives.flat_map(|primitive| self.primitive(node, &primitive, when));
        own.chain(node.children().flat_map(|child| self.corners_under(&child, when))).collect()
    }

    fn primitive(&self, node: &Node, primitive: &gltf::Primitive, when: When) -> Vec<Corner> {
        let reader = primitive.reader(|buffer| Some(&self.buffers[buffer.index()]));
        let mut attributes: [Vec<Vector>; 3] = [
            reader.read_positions().unwrap().map(wide).collect(),
            reader.read_normals().into_iter().flatten().map(wide).collect(),
            reader.read_tangents().into_iter().flatten().map(|[x, y, z, _]| wide([x, y, z])).collect(),
        ];
        let resting = node.weights().or(node.mesh().unwrap().weights()).unwrap_or_default();
        let weights = self.property(node, Property::MorphTargetWeights, resting, when);
        for (target, weight) in reader.read_morph_targets().zip(weights) {
            for (values, steps) in attributes.iter_mut().zip([target.0, target.1, target.2]) {
                for (value, step) in values.iter_mut().zip(steps.into_iter().flatten().map(wide)) {
                    *value = from_fn(|k| value[k] + weight * step[k]);
                }
            }
        }
        let [positions, normals, tangents] = attributes;
        let matrices = self.vertex_matrices(node, primitive, positions.len(), when);
        let corner = |vertex: usize| Corner {
            position: apply(&matrices[vertex], positions[vertex], 1.0),
            normal: normals.get(vertex).map(|&normal| turn_normal(&matrices[vertex], normal)),
            tangent: tangents.get(vertex).map(|&tangent| unit(apply(&matrices[vertex], tangent, 0.0))),
        };
        match reader.read_indices() {
            Some(indices) => indices.into_u32().map(|index| corner(index as usize)).collect(),
            None => (0..positions.len()).map(corner).collect(),
        }
    }

    fn vertex_matrices(
        &self,
        node: &Node,
        primitive: &gltf::Primitive,
        count: usize,
        when: When,
    ) -> Vec<Matrix> {
        let Some(skin) = node.skin() else { return vec![self.world(node, when); count] };
        let unbinds = skin.reader(|buffer| Some(&self.buffers[buffer.index()])).read_inverse_bind_matrices();
        let joint =
            |(joint, unbind): (Node, [[f32; 4]; 4])| product(&self.world(&joint, when), &unbind.map(wide));
        let joints: Vec<Matrix> = skin.joints().zip(unbinds.unwrap()).map(joint).collect();
        let reader = primitive.reader(|buffer| Some(&self.buffers[buffer.index()]));
        let mut sums = vec![[[0.0; 4]; 4]; count];
        for (indices, weights) in (0..).map_while(|set| reader.read_joints(set).zip(reader.read_weights(set)))
        {
            for (sum, (indices, weights)) in sums.iter_mut().zip(indices.into_u16().zip(weights.into_f32())) {
                for (index, weight) in indices.into_iter().zip(wide(weights)) {
                    *sum = from_fn(|c| from_fn(|r| sum[c][r] + weight * joints[usize::from(index)][c][r]));
                }
            }
        }
        sums
    }

    fn world(&self, node: &Node, when: When) -> Matrix {
        let local = match node.transform() {
            gltf::scene::Transform::Matrix { matrix } => matrix.map(wide),
            gltf::scene::Transform::Decomposed { translation, rotation, scale } => {
                let origin = self.property(node, Property::Translation, &translation, when);
                let rotation = self.property(node, Property::Rotation, &rotation, when);
                let scale = self.property(node, Property::Scale, &scale, when);
                let rotation = unit(from_fn(|k| rotation[k]));
                let axis =
                    |[x, y, z]: Vector| hamilton(hamilton(rotation, [x, y, z, 0.0]), conjugate(rotation));
                [
                    axis([scale[0], 0.0, 0.0]),
                    axis([0.0, scale[1], 0.0]),
                    axis([0.0, 0.0, scale[2]]),
                    [origin[0], origin[1], origin[2], 1.0],
                ]
            }
        };
        let parent =
            self.file.nodes().find(|other| other.children().any(|child| child.index() == node.index()));
        parent.map_or(local, |parent| product(&self.world(&parent, when), &local))
    }

    fn property(&self, node: &Node, property: Property, resting: &[f32], (clip, time): When) -> Vec<f64> {
        let mut channels = self.file.animations().nth(clip).unwrap().channels();
        match channels
            .find(|it| it.target().node().index() == node.index() && it.target().property() == property)
        {
            Some(channel) => self.sample(&channel, time),
            None => resting.iter().copied().map(f64::from).collect(),
        }
    }

    fn sample(&self, channel: &Channel, time: f64) -> Vec<f64> {
        let reader = channel.reader(|buffer| Some(&self.buffers[buffer.index()]));
        let times: Vec<f64> = reader.read_inputs().unwrap().map(f64::from).collect();
        let numbers: Vec<f64> = match reader.read_outputs().unwrap() {
            ReadOutputs::Translations(rows) | ReadOutputs::Scales(rows) => rows.flat_map(wide).collect(),
            ReadOutputs::Rotations(rows) => rows.into_f32().flat_map(wide).collect(),
            ReadOutputs::MorphTargetWeights(weights) => weights.into_f32().map(f64::from).collect(),
        };
        let keys: Vec<&[f64]> = numbers.chunks(numbers.len() / times.len()).collect();
        let time = time.clamp(times[0], times[times.len() - 1]);
        let key = times.iter().rposition(|&start| start <= time).unwrap();
        let next = (key + 1).min(times.len() - 1);
        let span = times[next] - times[key];
        let t = if next == key { 0.0 } else { (time - times[key]) / span };
        let (a, b) = (keys[key], keys[next]);
        match channel.sampler().interpolation() {
            Interpolation::Step => a.into(),
            Interpolation::Linear if channel.target().property() == Property::Rotation => {
                turn_part_way(unit(from_fn(|k| a[k])), unit(from_fn(|k| b[k])), t).into()
            }
            Interpolation::Linear => a.iter().zip(b).map(|(&a, &b)| lerp(a, b, t)).collect(),
            Interpolation::CubicSpline => {
                let width = a.len() / 3;
                let component = |k: usize| {
                    let (from, to) = (a[width + k], b[width + k]);
                    bezier(&[from, from + span * a[2 * width + k] / 3.0, to - span * b[k] / 3.0, to], t)
                };
                (0..width).map(component).collect()
            }
        }
    }
}

fn wide<const N: usize>(values: [f32; N]) -> [f64; N] {
    values.map(f64::from)
}

fn lerp(a: f64, b: f64, t: f64) -> f64 {
    a + (b - a) * t
}

/// De Casteljau's construction.
fn bezier(points: &[f64], t: f64) -> f64 {
    let between: Vec<f64> = points.windows(2).map(|pair| lerp(pair[0], pair[1], t)).collect();
    if let [only] = between[..] { only } else { bezier(&between, t) }
}

fn dot<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    (0..N).map(|k| a[k] * b[k]).sum()
}

fn unit<const N: usize>(a: [f64; N]) -> [f64; N] {
    a.map(|value| value / dot(a, a).sqrt())
}

fn cross(a: Vector, b: Vector) -> Vector {
    from_fn(|k| a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3])
}

fn hamilton([ax, ay, az, aw]: [f64; 4], [bx, by, bz, bw]: [f64; 4]) -> [f64; 4] {
    let (a, b) = ([ax, ay, az], [bx, by, bz]);
    let [x, y, z] = from_fn(|k| aw * b[k] + bw * a[k] + cross(a, b)[k]);
    [x, y, z, aw * bw - dot(a, b)]
}

fn conjugate([x, y, z, w]: [f64; 4]) -> [f64; 4] {
    [-x, -y, -z, w]
}

/// Takes the axis and angle of the turn from `a` to `b`, and a share of that angle.
fn turn_part_way(a: [f64; 4], b: [f64; 4], t: f64) -> [f64; 4] {
    let [x, y, z, w] = hamilton(conjugate(a), b);
    let sine = dot([x, y, z], [x, y, z]).sqrt().max(f64::MIN_POSITIVE);
    let (sin, cos) = (t * (sine / w).atan()).sin_cos();
    hamilton(a, [sin * (x / sine), sin * (y / sine), sin * (z / sine), cos])
}

fn product(a: &Matrix, b: &Matrix) -> Matrix {
    from_fn(|column| from_fn(|row| (0..4).map(|k| a[k][row] * b[column][k]).sum()))
}

fn apply(matrix: &Matrix, [x, y, z]: Vector, w: f64) -> Vector {
    from_fn(|row| dot(matrix.map(|column| column[row]), [x, y, z, w]))
}

/// Moves two directions in the surface, and finds what is square to both. The matrix must not mirror.
pub fn turn_normal(matrix: &Matrix, normal: Vector) -> Vector {
    let along = cross(normal, [0.36, 0.48, 0.8]);
    unit(cross(apply(matrix, along, 0.0), apply(matrix, cross(normal, along), 0.0)))
}
