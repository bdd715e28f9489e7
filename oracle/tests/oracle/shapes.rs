//! Analytic shapes, against `f64` models of their surfaces and against fine meshes.

use crate::support::*;
use bitray_core::xyz;

/// The size of a shape, and how far from the origin it lies.
const PLACES: [(f32, f32); 4] = [(1.0, 0.0), (1e-3, 0.0), (1.0, 1e4), (1e4, 0.0)];

fn solid(shape: Shape, pose: Pose) -> Instance {
    Instance::of_shape(shape, Material::matte(GREY)).with_transform(pose)
}

fn pose(rng: &mut Xorshift32, (size, reach): (f32, f32)) -> Pose {
    turned(random_point(rng, 1.0), rng.uniform(0.0, 6.0), [reach, -reach, reach])
        * Pose::from_scale([size; 3])
}

/// A convex function that is 0 on a solid's surface. It is the signed distance, or near the surface a lower bound on it.
fn level(shape: Shape, point: Vector) -> f64 {
    let [x, y, z] = point.0.map(f64::abs);
    let of_box = |gaps: [f64; 3]| {
        Vector(gaps.map(|gap| gap.max(0.0))).length() + gaps.into_iter().fold(f64::MIN, f64::max).min(0.0)
    };
    match shape {
        Shape::Sphere { radius } => point.length() - f64::from(radius),
        Shape::Ellipsoid { radii } => {
            ((point * Vector(radii.map(|radius| 1.0 / f64::from(radius)))).length() - 1.0)
                * f64::from(radii[1])
        }
        Shape::Capsule { radius, height } => {
            x.hypot(y).hypot((z - f64::from(height) / 2.0).max(0.0)) - f64::from(radius)
        }
        Shape::Cylinder { radius, height } => {
            of_box([x.hypot(y) - f64::from(radius), z - f64::from(height) / 2.0, f64::MIN])
        }
        Shape::Cuboid { size } => of_box((Vector([x, y, z]) - vector(size) * 0.5).0),
        Shape::Plane { size } => of_box([x - f64::from(size[0]) / 2.0, y - f64::from(size[1]) / 2.0, z]),
        Shape::EndlessPlane => z,
    }
}

/// A point of the world, in the frame of a pose that turns and scales evenly.
fn local(pose: Pose, point: Vector) -> Vector {
    let (axes, offset) = (pose.axes().map(vector), point - vector(pose.translation()));
    Vector(axes.map(|axis| axis.dot(offset) / axis.dot(axis)))
}

/// The least of a convex function from 0 to `end`.
fn least(end: f64, function: impl Fn(f64) -> f64) -> f64 {
    let [mut low, mut high] = [0.0, end];
    for _ in 0..80 {
        let [a, b] = [(2.0 * low + high) / 3.0, (low + 2.0 * high) / 3.0];
        [low, high] = if function(a) < function(b) { [low, b] } else { [a, high] };
    }
    function(low)
}

/// Rays from outside, from inside, along the shape's axes, and that graze its surface.
fn rays(rng: &mut Xorshift32, shape: Shape, pose: Pose) -> Vec<Ray> {
    let mut ray = |k: usize| {
        let (mut target, mut way) = (vector(random_point(rng, 0.7)), vector(random_point(rng, 1.0)).unit());
        match k % 4 {
            0 => way = Vector([0, 1, 2].map(|axis| f64::from(axis == k / 4 % 3))),
            1 => {
                for _ in 0..20 {
                    target = target - gradient(shape, target) * level(shape, target);
                }
                way = gradient(shape, target).cross(way).unit();
                target = target + gradient(shape, target) * f64::from(rng.uniform(-1.0, 1.0).powi(5) * 0.01);
            }
            _ => {}
        }
        let eye = if k % 4 == 2 { target * 0.2 } else { target - way * 3.0 };
        Ray::new(pose.point(eye.narrow()), pose.vector(way.narrow()))
    };
    (0..4000).map(&mut ray).collect()
}

fn gradient(shape: Shape, point: Vector) -> Vector {
    let step = |axis: usize| Vector([0, 1, 2].map(|k| if k == axis { 1e-7 } else { 0.0 }));
    Vector([0, 1, 2].map(|axis| level(shape, point + step(axis)) - level(shape, point - step(axis)) + 1e-30))
        .unit()
}

#[test]
fn rays_meet_each_solid_on_its_surface_at_any_scale() {
    let mut rng = Xorshift32::new(1);
    for (shape, place @ (size, reach)) in
        SHAPES[..5].iter().flat_map(|&shape| PLACES.map(|place| (shape, place)))
    {
        let (pose, size) = (pose(&mut rng, place), f64::from(size));
        let rays = rays(&mut rng, shape, pose);
        let hits = ahead(&scene([solid(shape, pose)]), Settings::default()).cast(&rays).unwrap();
        // A shape's own arithmetic is relative to its centre, so only a ray's origin suffers from being far out.
        let (tolerance, flush) = (4e-6, 2e-6 * f64::from(reach) / size + 1e-4);
        let mut counts = [0; 3];
        for (ray, hit) in rays.iter().zip(hits) {
            let at = |t: f64| local(pose, vector(ray.origin) + vector(ray.direction).unit() * t);
            let (start, along) = (level(shape, at(0.0)), |t| level(shape, at(t)));
            let Some(hit) = hit else {
                // Far out, a ray may pass for flush with a surface that it enters by less than a coordinate's step.
                let grazed = tolerance + f64::from(reach * f32::EPSILON) / size;
                assert!(
                    least(8.0 * size, along) > -grazed || start.abs() < flush,
                    "{shape:?} at {place:?}: {ray:?}"
                );
                counts[0] += 1;
                continue;
            };
            let t = f64::from(hit.distance);
            assert!(along(t).abs() < tolerance, "{shape:?} at {place:?}: {ray:?} is {} off", along(t));
            if start.abs() > flush {
                assert_eq!(hit.front, start > 0.0);
                assert!(
                    start < 0.0 || least(t, along) > -tolerance,
                    "{shape:?} at {place:?}: {ray:?} went in before"
                );
            }
            let outward = local(pose.with_translation([0.0; 3]), vector(hit.normal)).unit()
                * if hit.front { 1.0 } else { -1.0 };
            // A plane through the hit with that normal has the whole solid behind it, also at an edge.
            let inner = vector(random_point(&mut rng, 0.7));
            assert!(
                level(shape, inner) > 0.0 || (inner - at(t)).dot(outward) < 1e-4,
                "{shape:?} at {place:?}: {ray:?}"
            );
            counts[1 + usize::from(hit.front)] += 1;
        }
        assert!(counts.iter().all(|&count| count > 300), "{counts:?}");
    }
}

#[test]
fn a_plane_is_hit_out_to_its_edge_or_to_the_horizon() {
    let mut rng = Xorshift32::new(2);
    let rays: Vec<_> = (0..2000)
        .map(|_| {
            Ray::new(
                [0.0, 0.0, 1.5],
                [rng.uniform(-1.0, 1.0), rng.uniform(-1.0, 1.0), -rng.uniform(0.05, 1.0).powi(4)],
            )
        })
        .collect();
    for (shape, half) in [(Shape::EndlessPlane, f64::MAX), (Shape::Plane { size: [20.0; 2] }, 10.0)] {
        let hits = ahead(&scene([solid(shape, Pose::IDENTITY)]), Settings::default()).cast(&rays).unwrap();
        for (ray, hit) in rays.iter().zip(hits) {
            let reached = vector(ray.direction) * (1.5 / f64::from(-ray.direction[2]));
            assert_eq!(hit.is_some(), reached.0[0].abs().max(reached.0[1].abs()) < half);
            assert!(hit.is_none_or(
                |hit| (f64::from(hit.distance) / reached.length() - 1.0).abs() < 1e-6 && hit.normal == UP
            ));
        }
    }
}

#[test]
fn a_shape_looks_and_moves_like_a_fine_mesh_of_it() {
    let smooth =
        Image::from_fn(64, 64, |x, y| [x * 4, y * 4, 255 - x * 2 - y * 2, 255].map(|value| value as u8));
    let bumps = Image::from_fn(8, 8, |x, y| [88 + x * 10, 88 + y * 10, 230, 255].map(|value| value as u8));
    let material =
        Material { normal_texture: Some(bumps.into()), roughness: 0.6, ..Material::textured(smooth) };
    let outputs = [Output::RgbFloat, Output::Depth, Output::Normals, Output::FlowBackward].into();
    let warp = Pose::from_axes([[1.0, 0.0, 0.0], [0.2, -0.8, 0.0], [0.1, 0.3, 1.0]], [0.0; 3]);
    for (shape, transform) in SHAPES[..6].iter().flat_map(|&shape| [(shape, Pose::IDENTITY), (shape, warp)]) {
        let shoot = |instance: Instance| {
            let stage = Scene { lights: vec![sun(0.0)], ambient: [0.3; 3], ..scene([]) };
            let cameras =
                [[-2.0, 0.5, 1.0], [1.0, -1.5, -1.2]].map(|eye| Camera::look_at(eye, [0.0; 3], 35.0, 1.0));
            let mut renderer =
                open(&stage, Settings { outputs, ..with_overlay(square(48, Fidelity::High)) }, &cameras);
            renderer.spawn(0, &load(instance.with_transform(transform))).unwrap();
            let poses = [0.5, 0.4].map(|angle| turned(GOLD, angle, [0.0, angle - 0.5, 0.0]));
            renderer.set_base(All, Motion::still(&poses[0]).after(&poses[1])).unwrap();
            snapshot(&mut renderer).arrays
        };
        let analytic = shoot(Instance::of_shape(shape, material.clone()));
        for (actual, expected) in
            analytic.iter().zip(shoot(Instance::new(Mesh::of_shape(shape, 720), material.clone())))
        {
            let values = actual.words.iter().zip(&expected.words).map(|(&a, &b)| [a, b].map(f32::from_bits));
            let shown: Vec<_> = values.filter(|&[a, b]| a != b || (a != 0.0 && a.is_finite())).collect();
            let wrong = shown.iter().filter(|[a, b]| (a - b).abs() > 0.01).count();
            assert!(
                shown.len() > 100 && wrong * 100 < shown.len(),
                "{shape:?}, {}: {wrong} of {}",
                actual.name,
                shown.len()
            );
        }
    }
}

#[test]
fn no_solid_shadows_itself_and_no_light_gets_into_one() {
    let mut rng = Xorshift32::new(3);
    for (&shape, place) in SHAPES.iter().flat_map(|shape| PLACES.map(|place| (shape, place))) {
        // At 10 km, coordinates have steps of a millimetre, and nothing may be much sharper than that.
        let thinness = if place.1 > 0.0 { -0.5 } else { -0.05 };
        for stretch in [[1.0; 3], [1.0, thinness, 3.0]].map(Pose::from_scale) {
            let (frame, shear) = (pose(&mut rng, place), turned(GOLD, 1.0, [0.0; 3]));
            let pose = frame * if shape == Shape::EndlessPlane { shear } else { stretch * shear };
            let stage = Scene { lights: vec![sun(0.0)], ..scene([solid(shape, pose)]) };
            let sunward = xyz::scale([-0.5, 1.6, 2.0], place.0 * 2.0);
            let outside =
                Camera::look_at(xyz::add(pose.translation(), sunward), pose.translation(), 30.0, 1.0);
            let shoot = |fidelity, camera| {
                open(&stage, square(64, fidelity), &[camera]).render().unwrap().rgb().to_vec()
            };
            let unshadowed = shoot(Fidelity::High, outside);
            assert!(unshadowed == shoot(Fidelity::VeryHigh, outside), "{shape:?} at {place:?}");
            assert!(unshadowed.iter().any(|pixel| pixel[0] > 0) || SHAPES[5..].contains(&shape));

            for corner in
                [[1.0, 1.0, -1.0], [0.3, -0.5, -1.0]].into_iter().filter(|_| SHAPES[..5].contains(&shape))
            {
                let inside = Camera::look_at(
                    pose.translation(),
                    xyz::add(pose.translation(), xyz::scale(corner, place.0)),
                    120.0,
                    1.0,
                );
                assert!(
                    shoot(Fidelity::VeryHigh, inside).iter().all(|pixel| pixel[0] == 0),
                    "{shape:?} at {place:?}"
                );
            }
        }
    }
}

#[test]
fn of_level_faces_at_one_height_the_later_shows_whether_shape_or_mesh() {
    let tops = [
        solid(Shape::EndlessPlane, at([0.3, 0.0, 0.75])),
        solid(Shape::Plane { size: [5.0, 3.0] }, turned(UP, 0.3, [0.0, 0.0, 0.75])),
        solid(Shape::Cuboid { size: [3.0, 7.0, 0.5] }, turned(UP, 1.0, [0.1, 0.0, 0.5])),
        solid(Shape::Cylinder { radius: 1.7, height: 1.0 }, at([0.0, 0.1, 0.25])),
        block([3.0, 3.0, 0.25], GREY).at([0.0, 0.0, 0.625]),
    ];
    let camera = Camera::look_at([-0.9, 0.3, 2.1], [0.0, 0.0, 0.75], 30.0, 1.0);
    for pair in tops.iter().flat_map(|earlier| tops.iter().map(move |later| [earlier.clone(), later.clone()]))
    {
        let mut renderer = open(&scene(pair), square(32, Fidelity::Low), &[camera]);
        assert!(renderer.render().unwrap().instance().iter().all(|&id| id == 1));
    }
}

#[test]
fn a_shape_laid_on_another_shows_at_any_tilt() {
    let pose = turned([0.3, 1.0, 0.0], 0.4, [3.0, 1.0, 0.5]);
    let camera = Camera::look_at(pose.point([0.5, 0.2, 3.0]), pose.translation(), 4.0, 1.0);
    for shape in SHAPES {
        let (surface, decal) = (solid(shape, pose), solid(shape, pose));
        let mut renderer =
            open(&scene([decal.laid_on(&surface), surface]), square(32, Fidelity::Low), &[camera]);
        assert!(renderer.render().unwrap().instance().iter().all(|&id| id == 0), "{shape:?}");
    }
}

#[test]
fn a_camera_on_a_shape_or_in_a_one_sided_one_sees_out() {
    let mut rng = Xorshift32::new(4);
    let surfaces = [[0.5, 0.0, 0.0], [0.6, 0.0, 0.0], [0.3, 0.0, 0.1], [0.4, 0.0, 0.2], [0.5, 0.1, 0.1]];
    for (shape, on_surface) in SHAPES.into_iter().zip(surfaces) {
        for place in PLACES.into_iter().cycle().take(40) {
            let pose = pose(&mut rng, place);
            let looking =
                |eye| Camera::look_at(pose.point(eye), pose.point(xyz::add(eye, [9.0, 0.0, 0.0])), 90.0, 1.0);
            let one_sided =
                Instance::of_shape(shape, Material { double_sided: false, ..Material::default() });
            for (instance, eye) in
                [(solid(shape, pose), on_surface), (one_sided.with_transform(pose), [0.0; 3])]
            {
                let mut renderer = open(&scene([instance]), square(4, Fidelity::Low), &[looking(eye)]);
                assert!(
                    renderer.render().unwrap().instance().iter().all(|&id| id == MISS),
                    "{shape:?} at {place:?}"
                );
            }
        }
    }
}

#[test]
fn a_mask_opens_a_shape_to_its_inside() {
    let holed = |instance: Instance| {
        let mut renderer = open(
            &scene([instance]),
            square(64, Fidelity::Low),
            &[Camera::look_at([-2.0, 0.4, 0.6], [0.0; 3], 35.0, 1.0)],
        );
        renderer.render().unwrap().depth().to_vec()
    };
    for shape in &SHAPES[..6] {
        let [actual, expected] = [
            Instance::of_shape(*shape, masked(0.5)),
            Instance::new(Mesh::of_shape(*shape, 256), masked(0.5)),
        ]
        .map(holed);
        let wrong = actual.iter().zip(&expected).filter(|&(a, b)| a != b && (a - b).abs() > 0.01).count();
        assert!(wrong < 8 && actual != holed(solid(*shape, Pose::IDENTITY)), "{shape:?}: {wrong}");
    }
}

#[test]
fn clearance_is_the_distance_to_the_surface_from_either_side() {
    let mut rng = Xorshift32::new(5);
    for (shape, size) in SHAPES.into_iter().flat_map(|shape| [1.0, 1e-3, 1e4].map(|size| (shape, size))) {
        let pose = pose(&mut rng, (size, 0.0));
        let mut renderer = ahead(&scene([solid(shape, pose)]), Settings::default());
        let surface = Mesh::of_shape(shape, 400).positions;
        for point in (0..40)
            .map(|k| random_point(&mut rng, if k % 2 == 0 { 0.3 } else { 1.5 }))
            .chain([[0.0, 0.0, 0.01]])
        {
            let nearest_vertex =
                || surface.iter().map(|&on| (vector(on) - vector(point)).length()).fold(f64::MAX, f64::min);
            let (distance, slack) = match shape {
                Shape::Ellipsoid { .. } => (nearest_vertex(), 5e-3),
                _ => (level(shape, vector(point)).abs(), 1e-5),
            };
            for (clearance, is_clear) in [((distance - slack).max(0.0), true), (distance + slack, false)] {
                let answer = renderer.is_clear(0, &[pose.point(point)], clearance as f32 * size).unwrap();
                assert_eq!(answer, [is_clear], "{shape:?} of size {size}, {distance} from {point:?}");
            }
        }
    }
}

#[test]
fn a_shape_that_cannot_be_traced_is_refused_by_name() {
    let sphere = Shape::Sphere { radius: 1.0 };
    let sliver = Pose::from_axes([[1.0, 0.0, 0.0], [1.0, 1e-3, 0.0], UP], [0.0; 3]);
    for (instance, complaint) in [
        (solid(Shape::Sphere { radius: -1.0 }, Pose::IDENTITY), "each size of Sphere"),
        (solid(Shape::Plane { size: [1.0, f32::NAN] }, Pose::IDENTITY), "each size of Plane"),
        (solid(sphere, Pose::from_scale([1.0, 0.0, 1.0])), "flattens"),
        (solid(sphere, sliver), "sliver"),
        (solid(Shape::Sphere { radius: 1e7 }, at([1e7; 3])), "beyond"),
        (Instance { shape: Some(sphere), ..block(WHITE, RED) }, "both a shape and a mesh"),
    ] {
        let error = DEVICE.load(&scene([instance.with_name("it")])).unwrap_err().to_string();
        assert!(error.contains("\"it\"") && error.contains(complaint), "{error}");
    }
    let sheet = solid(Shape::Cuboid { size: [0.0, 9.0, 9.0] }, at([2.0, 0.0, 0.0]));
    assert!(
        (ahead(&scene([sheet]), square(1, Fidelity::Low)).render().unwrap().depth()[0] - 2.0).abs() < 1e-6
    );
}

#[test]
fn the_other_sets_of_coordinates_project_along_z_and_map_a_cube() {
    let ramps = Image::from_fn(4, 24, |x, y| [x * 60, y * 10, 0, 255].map(|value| value as u8));
    let texel_at = |shape, uv_set, point: [f32; 3]| {
        let texture = Texture { uv_set, nearest: true, ..ramps.clone().into() };
        let stage =
            scene([Instance::of_shape(shape, Material { unlit: true, ..Material::textured(texture) })]);
        let camera = Camera::look_at(xyz::scale(point, 4.0), point, 0.01, 1.0);
        let [red, green, ..] = open(&stage, square(1, Fidelity::High), &[camera]).render().unwrap().rgb()[0];
        [(red + 30) / 60, (green + 5) / 10]
    };
    let cuboid = Shape::Cuboid { size: [2.0; 3] };
    assert_eq!(texel_at(cuboid, 1, [0.8, 0.55, 1.0]), [3, 5]);
    assert_eq!(texel_at(cuboid, 1, [-0.3, 1.0, 0.2])[0], 1);
    // In OpenGL's faces, each of these lies near the top right corner.
    let corners = [
        [1.0, 0.8, -0.8],
        [-1.0, 0.8, 0.8],
        [0.8, 1.0, -0.8],
        [0.8, -1.0, 0.8],
        [0.8, 0.8, 1.0],
        [-0.8, 0.8, -1.0],
    ];
    for (corner, face) in corners.into_iter().zip(0..) {
        for shape in [cuboid, Shape::Sphere { radius: 1.0 }] {
            assert_eq!(texel_at(shape, 2, corner), [3, face * 4], "{shape:?}");
        }
    }
}
