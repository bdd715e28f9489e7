//! Colour at `low` and `medium`: textures, masks, mirrors, backgrounds and anti-aliasing.

use crate::support::*;
use bitray_scene::{AlphaMode, Panorama, Wrap};
use std::f64::consts::PI;
use std::sync::Arc;

/// A panel that exactly fills the default camera's image.
fn screen(material: Material) -> Instance {
    panel(4.0, material, [2.0, 0.0, 0.0])
}

fn showing(texture: impl Into<Texture>) -> Material {
    Material { unlit: true, ..Material::textured(texture) }
}

fn picture(instance: Instance, side: u32) -> Vec<Vector> {
    radiance(&mut ahead(&scene([instance]), square(side, Fidelity::Medium)))
}

fn linear(texel: [u8; 4]) -> Vector {
    Vector([0, 1, 2].map(|k| decode(f64::from(texel[k]) / 255.0)))
}

/// Bilinear filtering as the glTF and Vulkan specifications describe it.
fn filtered(texture: &Texture, u: f64, v: f64) -> Vector {
    let Image { width, height, texels } = &*texture.image;
    let [x, y] = [(0, width), (1, height)]
        .map(|(k, &side)| vector(texture.transform[k]).dot(vector([u, v, 1.0])) * f64::from(side));
    let wrapped = |place: f64, axis: usize, side: u32| {
        let (index, side) = (place.floor() as i64, i64::from(side));
        (match texture.wrap[axis] {
            Wrap::Repeat => index.rem_euclid(side),
            Wrap::Clamp => index.clamp(0, side - 1),
            Wrap::Mirror => index.rem_euclid(2 * side).min((-1 - index).rem_euclid(2 * side)),
        }) as usize
    };
    let texel = |x, y| linear(texels[wrapped(y, 1, *height) * *width as usize + wrapped(x, 0, *width)]);
    if texture.nearest {
        return texel(x, y);
    }
    let row = |y| texel(x - 0.5, y).mix(texel(x + 0.5, y), (x - 0.5).rem_euclid(1.0));
    row(y - 0.5).mix(row(y + 0.5), (y - 0.5).rem_euclid(1.0))
}

#[test]
fn a_texture_at_one_texel_a_pixel_comes_back_upright_and_byte_for_byte() {
    let image =
        Image::from_fn(16, 16, |x, y| [y * 16 + x, x * 16 + y, 255 - y * 16 - x, 255].map(|code| code as u8));
    let mut renderer = ahead(&scene([screen(showing(image.clone()))]), square(16, Fidelity::Medium));
    assert_eq!(renderer.render().unwrap().rgb(), image.texels);
}

#[test]
fn magnified_textures_are_filtered_in_linear_light_under_each_wrap_mode() {
    let modes = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];
    for k in 0..18 {
        let (wrap, transform) =
            ([modes[k % 3], modes[k / 3 % 3]], [[3.1, 0.4, -1.3071], [0.0, -2.9, 1.7013]]);
        let texture = Texture { wrap, transform, nearest: k >= 9, ..pattern(3, 2).into() };
        for (pixel, index) in picture(screen(showing(texture.clone())), 32).into_iter().zip(0..) {
            let [u, v] = [index % 32, index / 32].map(|k| (f64::from(k) + 0.5) / 32.0);
            pixel.assert_near(filtered(&texture, u, v), 1e-3);
        }
    }
}

#[test]
fn minified_textures_take_the_level_of_a_pixels_size_averaged_in_linear_light() {
    // Stripes 4 texels wide survive up to 4 texels a pixel, and are grey from 8 on.
    let stripes = Image::from_fn(64, 64, |x, _| [(x / 4 % 2 * 255) as u8; 4]);
    for (k, pixel) in picture(screen(showing(stripes.clone())), 16).into_iter().enumerate() {
        pixel.assert_near(grey((k % 2) as f64), 2e-3);
    }
    for side in [8, 5, 1] {
        picture(screen(showing(stripes.clone())), side)
            .into_iter()
            .for_each(|pixel| pixel.assert_near(grey(0.5), 2e-3));
    }
}

#[test]
fn the_smallest_level_of_an_odd_image_and_its_flat_colour_are_its_mean() {
    let image = pattern(13, 7);
    let mean = image
        .texels
        .iter()
        .map(|&texel| linear(texel))
        .fold(grey(0.0), |sum, texel| sum + texel * (1.0 / 91.0));
    picture(screen(showing(image.clone())), 1)[0].assert_near(mean, 1e-3);
    let tinted = Material { base_color: [0.5, 1.0, 0.25, 1.0], ..Material::textured(image) };
    for pixel in radiance(&mut ahead(&scene([screen(tinted)]), square(5, Fidelity::Low))) {
        pixel.assert_near(mean * vector([0.5, 1.0, 0.25]), 1e-5);
    }
}

#[test]
fn vertex_colours_and_a_second_set_of_coordinates_interpolate() {
    let mut mesh = Mesh::plane([4.0; 2]);
    mesh.colors = mesh.uv_sets[0].iter().map(|&[u, v]| [u, v, 0.5, 1.0]).collect();
    mesh.uv_sets.push(mesh.uv_sets[0].iter().map(|&[u, v]| [v, 1.0 - u]).collect());
    let texture = Texture { uv_set: 1, ..pattern(4, 3).into() };
    for (pixel, index) in
        picture(upright(mesh, showing(texture.clone()), [2.0, 0.0, 0.0]), 16).into_iter().zip(0..)
    {
        let [u, v] = [index % 16, index / 16].map(|k| (f64::from(k) + 0.5) / 16.0);
        pixel.assert_near(filtered(&texture, v, 1.0 - u) * vector([u, v, 0.5]), 1e-3);
    }
}

#[test]
fn medium_is_the_colour_times_a_fifth_plus_four_fifths_of_the_cosine() {
    for (pixel, direction) in
        picture(screen(Material::matte(GOLD)), 9).into_iter().zip(directions(Camera::default(), 9))
    {
        pixel.assert_near(vector(GOLD) * (0.2 + 0.8 * direction.unit().0[0]), 1e-5);
    }
}

#[test]
fn shading_normals_follow_the_inverse_transpose_of_a_mirrored_stretch() {
    let mesh = Mesh { normals: vec![[0.6, 0.0, 0.8]; 4], ..Mesh::plane([1.0; 2]) };
    let tilted =
        scene([Instance::new(mesh, Material::default()).with_transform(Pose::from_scale([-3.0, 1.0, 0.5]))]);
    for eye in [[1.0, 0.5, 2.0], [1.0, 0.5, -2.0]] {
        let cosine = vector([0.6 / -3.0, 0.0, 0.8 / 0.5]).unit().dot(vector(eye).unit());
        seen(&tilted, Fidelity::Medium, eye, [0.0; 3]).assert_near(grey(0.2 + 0.8 * cosine.abs()), 1e-5);
    }
}

#[test]
fn masked_holes_are_holes_in_every_output_unless_masks_are_off() {
    let halves =
        Texture { nearest: true, ..Image::from_fn(2, 1, |x, _| [255, 0, 0, [120, 135][x as usize]]).into() };
    let mask = Material { alpha_mode: AlphaMode::Mask { cutoff: 0.5 }, ..showing(halves) };
    let scene = scene([screen(mask).with_class(5), panel(9.0, unlit([0.0, 1.0, 0.0]), [4.0, 0.0, 0.0])]);
    for alpha_masks in [true, false] {
        let mut renderer = ahead(&scene, Settings { alpha_masks, ..square(2, Fidelity::Medium) });
        let (solid, hole) = ((2.0, 0, 5, [255, 0, 0, 255]), (4.0, 1, 0, [0, 255, 0, 255]));
        let frame = renderer.render().unwrap();
        let pixels =
            [0, 1].map(|k| (frame.depth()[k], frame.instance()[k], frame.semantic()[k], frame.rgb()[k]));
        assert_eq!(pixels, [if alpha_masks { hole } else { solid }, solid]);
        let ray = Ray { far: 3.0, ..Ray::new([0.0; 3], [2.0, 1.0, 0.0]) };
        assert_eq!(renderer.occluded(&[ray]).unwrap(), [!alpha_masks]);
    }
}

#[test]
fn a_mirror_shows_the_tinted_image_behind_it_once() {
    let mirror = panel(9.0, Material::metal(GOLD, 0.0), [1.0, 0.0, 0.0]);
    let poster = |x| panel(8.0, showing(pattern(32, 32)), [x, 0.0, 0.0]);
    let direct = picture(poster(4.0), 8);
    for (pixel, expected) in
        radiance(&mut ahead(&scene([mirror.clone(), poster(-2.0)]), square(8, Fidelity::Medium)))
            .into_iter()
            .zip(direct)
    {
        pixel.assert_near(expected * vector(GOLD), 1e-4);
    }
    let facing = scene([mirror.clone(), mirror.at([-1.0, 0.0, 0.0])]);
    seen(&facing, Fidelity::Medium, [0.0; 3], [1.0, 0.0, 0.0]).assert_near(vector(GOLD) * vector(GOLD), 1e-5);
}

#[test]
fn backgrounds_follow_the_rays_direction() {
    // Each texel holds its own direction: +X in the middle, +Y left of that and +Z on top.
    let texel = |k: u32| {
        let (azimuth, polar) =
            (PI - (f64::from(k % 128) + 0.5) * PI / 64.0, (f64::from(k / 128) + 0.5) * PI / 64.0);
        (vector([polar.sin() * azimuth.cos(), polar.sin() * azimuth.sin(), polar.cos()]) + grey(1.0)).narrow()
    };
    let panorama = Arc::new(Panorama { width: 128, height: 64, texels: (0..128 * 64).map(texel).collect() });
    let mut rng = Xorshift32::new(1);
    for target in (0..40).map(|_| random_point(&mut rng, 1.0)).chain([[-1.0, 0.0, 0.2]]) {
        let show =
            |background| seen(&Scene { background, ..Scene::default() }, Fidelity::High, [0.0; 3], target);
        let direction = vector(target).unit();
        let (pole, height) = (if direction.0[2] > 0.0 { BLUE } else { RED }, direction.0[2].abs());
        show(Background::Solid(GOLD)).assert_near(vector(GOLD), 1e-5);
        show(Background::Gradient { nadir: RED, horizon: GREEN, zenith: BLUE })
            .assert_near(vector(GREEN).mix(vector(pole), height), 1e-5);
        show(Background::Equirectangular(panorama.clone())).assert_near(direction + grey(1.0), 1e-3);
    }
}

#[test]
fn exposure_scales_radiance_and_rgb_is_rgb_float_rounded() {
    let mut renderer = open(&still_life(), settings(Fidelity::Medium), &[views()[0]; 2]);
    renderer.set_exposure(1, 2.5).unwrap();
    let pixels = radiance(&mut renderer);
    for (plain, bright) in pixels.iter().zip(&pixels[70 * 42..]) {
        bright.assert_near(Vector(plain.0.map(|value| (value * 2.5).min(1.0))), 1e-5);
    }
    let frame = renderer.frame().unwrap();
    for (bytes, floats) in frame.rgb().iter().zip(frame.rgb_float()) {
        assert!((0..3).all(|k| (f32::from(bytes[k]) - floats[k] * 255.0).abs() <= 0.5001) && bytes[3] == 255);
    }
}

#[test]
fn anti_aliasing_is_the_linear_mean_of_a_finer_image_and_leaves_labels_alone() {
    let smooth = Settings { anti_aliasing: 4, ..square(8, Fidelity::Medium) };
    let [mut smooth, mut fine, mut plain] =
        [smooth, square(32, Fidelity::Medium), square(8, Fidelity::Medium)]
            .map(|settings| open(&still_life(), settings, &views()[..1]));
    let fine = radiance(&mut fine);
    for (k, pixel) in radiance(&mut smooth).into_iter().enumerate() {
        let cell = (0..16).map(|s| fine[(k / 8 * 4 + s / 4) * 32 + k % 8 * 4 + s % 4]);
        pixel.assert_near(cell.fold(grey(0.0), |sum, sample| sum + sample * (1.0 / 16.0)), 1e-5);
    }
    let (smooth, plain) = (smooth.frame().unwrap(), plain.render().unwrap());
    assert!(LABELS.iter().all(|output| smooth.words(output) == plain.words(output)));
}
