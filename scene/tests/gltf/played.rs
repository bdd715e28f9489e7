//! Whole animations against the independent player.

use crate::builder::*;
use crate::model::{Corner, Model, turn_normal};
use bitray_scene::{Animation, Instance, Scene, animation_from_bytes, load_animation, load_scene};
use bitray_testing::data;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde_json::json;
use std::array::from_fn;
use std::path::Path;

/// The corners of every triangle in the world, turned back into glTF's frame.
fn corners(scene: &Scene) -> Vec<Corner> {
    let y_up = |[x, y, z]: [f32; 3]| [x, z, -y].map(f64::from);
    let corners = scene.instances.iter().flat_map(|instance| {
        let (mesh, pose) = (&instance.mesh, instance.transform);
        let column = |[x, y, z]: [f32; 3]| [x, y, z, 0.0].map(f64::from);
        let [x, y, z] = pose.axes().map(column);
        mesh.triangles.as_flattened().iter().map(move |&vertex| Corner {
            position: y_up(pose.point(mesh.positions[vertex as usize])),
            normal: mesh.normals.get(vertex as usize).map(|normal| {
                y_up(turn_normal(&[x, y, z, [0.0; 4]], normal.map(f64::from)).map(|value| value as f32))
            }),
            tangent: mesh
                .tangents
                .get(vertex as usize)
                .map(|&[x, y, z, _]| y_up(bitray_core::xyz::normalize(pose.vector([x, y, z])))),
        })
    });
    corners.collect()
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|k| (a[k] - b[k]).powi(2)).sum::<f64>().sqrt()
}

/// Compares each clip at 25 times, from before its start to after its end.
fn assert_plays_as(animation: &Animation, model: &Model, name: &str) {
    for (index, clip) in animation.clips().iter().enumerate() {
        let (start, mut travel) = (model.corners((index, 0.0)), 0.0f64);
        let size = start.iter().map(|it| distance(it.position, [0.0; 3])).fold(0.0, f64::max);
        for seconds in (-1..24).map(|step| clip.duration * step as f32 / 21.0) {
            let found = corners(&animation.scene_at(index, seconds).unwrap());
            let expected = model.corners((index, seconds.into()));
            assert_eq!(found.len(), expected.len(), "{name}");
            for ((found, expected), start) in found.iter().zip(&expected).zip(&start) {
                let error = distance(found.position, expected.position) / size;
                assert!(error < 5e-6, "{name}, clip {index} at {seconds} s: {error}");
                // A node of no size has no directions.
                for (found, expected) in [(found.normal, expected.normal), (found.tangent, expected.tangent)]
                {
                    if let Some(expected) = expected.filter(|direction| direction[0].is_finite()) {
                        let error = distance(found.unwrap(), expected);
                        assert!(error < 1e-4, "{name}, clip {index} at {seconds} s: {error}");
                    }
                }
                travel = travel.max(distance(found.position, start.position) / size);
            }
        }
        assert!(travel > 0.01, "{name}, clip {index} stands still");
    }
}

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    /// Rows that lie within `spread` of `centre`.
    fn rows<const N: usize>(&mut self, count: usize, centre: [f32; N], spread: f32) -> Vec<[f32; N]> {
        let mut offset = || spread * (self.0.next_u32() as i32 as f32 / i32::MAX as f32);
        (0..count).map(|_| centre.map(|value| value + offset())).collect()
    }

    /// Three corners with two morph targets, and with 12 weights each on 4 joints.
    fn primitive(&mut self, file: &mut File) -> serde_json::Value {
        let mut vectors = |centre, spread| file.accessor(F32, &self.rows(3, centre, spread));
        let targets = [(); 2].map(|()| json!({"POSITION": vectors([0.0; 3], 1.0), "NORMAL": vectors([0.0; 3], 0.2), "TANGENT": vectors([0.0; 3], 0.2)}));
        let mut attributes =
            json!({"POSITION": vectors([0.0; 3], 2.0), "NORMAL": vectors([1.0, 0.0, 0.0], 0.3)});
        attributes["TANGENT"] = json!(file.accessor(F32, &self.rows(3, [0.0, 1.0, 0.0, 1.0], 0.3)));
        for (set, shares) in [[10, 10, 3, 2], [3, 0, 1, 1], [0, 1, 0, 1]].into_iter().enumerate() {
            let joints: [[u8; 4]; 3] = from_fn(|_| from_fn(|_| (self.0.next_u32() % 4) as u8));
            attributes[format!("JOINTS_{set}")] = json!(file.accessor(U8, &joints));
            attributes[format!("WEIGHTS_{set}")] =
                json!(file.accessor(F32, &[shares.map(|share| share as f32 / 32.0); 3]));
        }
        json!({"attributes": attributes, "targets": targets})
    }

    /// A chain of joints that skins one copy of a mesh and carries another, with every property animated.
    fn creature(&mut self, interpolation: &str) -> File {
        let mut file = File::triangle();
        file.json["meshes"][0] =
            json!({"primitives": [self.primitive(&mut file), self.primitive(&mut file)]});
        file.json["nodes"] = json!([
            {"children": [1, 4]}, {"children": [2]}, {"children": [3, 5]}, {}, {"mesh": 0, "skin": 0}, {"mesh": 0},
        ]);
        let mut unbinds = self.rows(4, from_fn::<_, 16, _>(|k| f32::from(k % 5 == 0)), 0.2);
        unbinds.iter_mut().for_each(|it| [it[3], it[7], it[11], it[15]] = [0.0, 0.0, 0.0, 1.0]);
        file.json["skins"] =
            json!([{"joints": [2, 0, 3, 1], "inverseBindMatrices": file.accessor(F32, &unbinds)}]);
        let rows = if interpolation == "CUBICSPLINE" { 9 } else { 3 };
        for node in 0..6 {
            let times = [0.1 * node as f32, 0.7, 1.0];
            // The root turns freely, and the others little enough that no blend of them folds the mesh over.
            let turns = self.rows(rows, [0.0, 0.0, 0.0, 0.5], if node == 0 { 2.0 } else { 0.15 });
            file.animate(node, "rotation", interpolation, &times, &turns);
            file.animate(node, "translation", interpolation, &times, &self.rows(rows, [0.0; 3], 1.0));
            file.animate(node, "scale", interpolation, &times, &self.rows(rows, [1.0; 3], 0.3));
            if node >= 4 {
                file.animate(node, "weights", interpolation, &times, &self.rows(2 * rows, [0.0], 1.0));
            }
        }
        file
    }
}

#[test]
fn random_creatures_move_as_the_model_says() {
    for (seed, interpolation) in ["STEP", "LINEAR", "CUBICSPLINE"].into_iter().cycle().take(30).enumerate() {
        let bytes = Dice(SeedableRng::seed_from_u64(seed as u64)).creature(interpolation).glb();
        let model = Model::new(&bytes, Path::new(""));
        assert_plays_as(&animation_from_bytes(&bytes).unwrap(), &model, &format!("seed {seed}"));
    }
}

#[test]
fn khronos_samples_move_as_the_model_says() {
    let Some(data) = data() else { return };
    let samples = [
        ("AnimatedMorphCube/glTF-Binary/AnimatedMorphCube.glb", 1, "Square", 4.2),
        ("AnimatedTriangle/glTF/AnimatedTriangle.gltf", 1, "", 1.0),
        ("BoxAnimated/glTF-Binary/BoxAnimated.glb", 1, "", 3.7083),
        ("Fox/glTF-Binary/Fox.glb", 3, "Survey", 3.4167),
        ("InterpolationTest/glTF-Binary/InterpolationTest.glb", 9, "Step Scale", 1.6667),
        ("RiggedSimple/glTF-Binary/RiggedSimple.glb", 1, "", 2.0833),
        ("SimpleMorph/glTF/SimpleMorph.gltf", 1, "", 4.0),
        ("SimpleSkin/glTF/SimpleSkin.gltf", 1, "", 5.5),
    ];
    for (name, count, first, duration) in samples {
        let path = data.join("gltf").join(name);
        let animation = load_animation(&path).unwrap();
        assert_eq!((animation.clips().len(), animation.clips()[0].name.as_str()), (count, first));
        assert_close(&[animation.clips()[0].duration], &[duration], 1e-4);
        let labels = |scene: Scene| scene.instances.into_iter().map(|it| (it.name, it.class, it.materials));
        assert!(labels(animation.scene_at(0, 0.4).unwrap()).eq(labels(load_scene(&path).unwrap())), "{name}");
        assert_plays_as(
            &animation,
            &Model::new(&std::fs::read(&path).unwrap(), path.parent().unwrap()),
            name,
        );
    }
}

#[test]
fn a_quantised_animation_moves_as_its_original() {
    let Some(data) = data() else { return };
    let [original, quantised] =
        ["glTF-Binary/AnimatedMorphCube.glb", "glTF-Quantized/AnimatedMorphCube.gltf"]
            .map(|name| load_animation(data.join("gltf/AnimatedMorphCube").join(name)).unwrap());
    for seconds in [0.5, 1.5, 2.5, 3.5] {
        let [original, quantised] =
            [&original, &quantised].map(|it| centres(&it.scene_at(0, seconds).unwrap()));
        assert_close(&quantised, &original, 0.02);
    }
}

/// The tests above show that these scenes are right. This one holds every platform to the same last bit.
#[test]
fn a_creature_has_the_same_bits_everywhere() {
    let hashes = ["LINEAR", "CUBICSPLINE"].map(|interpolation| {
        let bytes = Dice(SeedableRng::seed_from_u64(1)).creature(interpolation).glb();
        let scene = animation_from_bytes(&bytes).unwrap().scene_at(0, 0.6).unwrap();
        let numbers = scene.instances.iter().flat_map(|Instance { mesh, transform, .. }| {
            [
                transform.0.as_flattened(),
                mesh.positions.as_flattened(),
                mesh.normals.as_flattened(),
                mesh.tangents.as_flattened(),
            ]
            .concat()
        });
        numbers.fold(0u64, |hash, number| hash.wrapping_mul(0x0100_0000_01B3) ^ u64::from(number.to_bits()))
    });
    assert_eq!(hashes, [13_937_307_481_896_262_524, 14_859_542_088_173_965_026]);
}
