//! Pictures of outputs.

use crate::{cpu, renderer};
use bitray::preview::{self, ContactSheet, colorize, id_color};
use bitray::{Camera, Instance, Material, Mesh, Output, Scene, Settings, ids::MISS};
use std::collections::HashSet;

const BLACK: [u8; 4] = [0, 0, 0, 255];

fn colors(output: Output, values: &[f32]) -> Vec<[u8; 4]> {
    colorize(output, bytemuck::cast_slice(values))
}

#[test]
fn outliers_do_not_wash_out_depth() {
    let mut depths: Vec<_> = (0..200).map(|k| 1.0 + k as f32 / 100.0).collect();
    depths.extend([1e-6, 1e6, f32::INFINITY]);
    let colors = colors(Output::Depth, &depths);
    assert!(colors[..200].iter().collect::<HashSet<_>>().len() > 150);
    assert_eq!(colors[200..], [colors[0], colors[199], BLACK]);
    assert!(colors[0][1] > 200 && colors[199][1] < 20 && colors[199] != BLACK);
}

#[test]
fn a_flat_wall_has_one_colour() {
    let colors = colors(Output::Depth, &[2.0, 2f32.next_up(), 2f32.next_down()]);
    assert!(colors.iter().all(|color| (0..3).all(|k| color[k].abs_diff(colors[0][k]) <= 1)));
}

#[test]
fn ids_have_distinct_colours() {
    assert_eq!((0..2000).map(id_color).chain([BLACK]).collect::<HashSet<_>>().len(), 2001);
    let contrast = |id| (0..3).map(|k| u32::from(id_color(id)[k].abs_diff(id_color(id + 1)[k]))).sum::<u32>();
    assert!((0..2000).chain(70_000..70_100).all(|id| contrast(id) > 100));
    assert_eq!(colorize(Output::Semantic, &[7, MISS]), [id_color(7), BLACK]);
}

#[test]
fn vectors_show_their_direction() {
    assert_eq!(colors(Output::Normals, &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0]), [[128, 128, 255, 255], BLACK]);
    let flows = colors(Output::FlowForward, &[3.0, 0.0, -3.0, 0.0, 0.0, 0.0]);
    assert_eq!(flows, [[255, 0, 0, 255], [0, 255, 255, 255], [255; 4]]);
    assert_eq!(colorize(Output::FlowForwardStatus, &[0, 1, 2, 3, 4]).iter().collect::<HashSet<_>>().len(), 5);
}

/// A ball to the left of the default camera, and a little ahead and above.
fn ball() -> Scene {
    Scene::from_iter([Instance::new(Mesh::sphere(1.0, 16), Material::default()).at([1.0, 1.5, 0.5])])
}

#[test]
fn probes_make_a_panorama() {
    let settings = Settings { outputs: [Output::ProbeHit].into(), probes: 500, ..Settings::default() };
    let mut renderer = renderer(&cpu(), &ball(), &[Camera::default()], settings);
    let picture = preview::picture(&renderer.render().unwrap(), Output::ProbeHit, 0).unwrap();
    let is_hit = |x: u32, y: u32| picture.texels[(y * picture.width + x) as usize] != BLACK;
    assert_eq!([is_hit(44, 26), is_hit(84, 26), is_hit(44, 50), is_hit(0, 32)], [true, false, false, false]);
}

#[test]
fn a_sheet_holds_each_picture_in_order() {
    let cameras = [-1.0, -2.0, -3.0].map(|x| Camera::look_at([x, 0.0, 0.0], [1.0, 1.0, 0.0], 80.0, 1.0));
    let settings = Settings { width: 400, height: 400, ..Settings::default() };
    let mut renderer = renderer(&cpu(), &ball(), &cameras, settings);
    let frame = renderer.render().unwrap();
    let sheet = preview::contact_sheet(&frame, Output::Rgb);
    assert_eq!((sheet.width, sheet.height), (3 * 402 - 2, 400));
    for camera in 0..3 {
        let tile =
            sheet.texels.chunks(sheet.width as usize).flat_map(|row| &row[402 * camera as usize..][..400]);
        assert!(tile.eq(&preview::picture(&frame, Output::Rgb, camera).unwrap().texels));
    }
    assert!(preview::picture(&frame, Output::Normals, 0).is_none());
}

#[test]
fn sheets_stay_a_sensible_size() {
    for (width, height) in [(1, 1), (7, 5), (64, 64), (32768, 1), (1, 32768), (32768, 32768)] {
        for cameras in [0, 1, 13, 4096] {
            let settings = Settings { width, height, ..Settings::default() };
            let sheet = ContactSheet::new(Output::Depth, &settings, cameras).image();
            let longer = sheet.width.max(sheet.height);
            assert!(
                (384..=ContactSheet::MAX_SIDE).contains(&longer),
                "{longer} for {cameras} of {width}x{height}"
            );
        }
    }
}
