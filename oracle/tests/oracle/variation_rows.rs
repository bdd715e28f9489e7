//! The arrays of randomisation: resized, bad, and set at every step.

use crate::spy::{Command, Tamper, spy};
use crate::support::*;
use crate::variations::furnished;
use bitray_engine::{Atmosphere, LightChange, Look, Subject};

/// Rows for two cameras, with two lights and two groups each.
#[derive(Clone, Copy)]
struct Rows([Atmosphere; 2], [LightChange; 4], [Look; 4]);

impl Rows {
    fn new() -> Self {
        Self(
            [0.5, 2.0].map(|exposure| Atmosphere { exposure, ..Atmosphere::default() }),
            [RED, GREEN, BLUE, GOLD].map(|intensity| LightChange { intensity, ..LightChange::default() }),
            [GOLD, BLUE, GREEN, RED].map(|color| Look { color, ..Look::default() }),
        )
    }

    fn set(&self, renderer: &mut Renderer) -> Result<(), Error> {
        renderer.set_atmospheres(&self.0)?;
        renderer.set_light_changes(2, &self.1)?;
        renderer.set_looks(&self.2)
    }

    fn set_from_device(&self, renderer: &mut Renderer) {
        renderer.set_atmospheres(on_device(&self.0)).unwrap();
        renderer.set_light_changes(2, on_device(&self.1)).unwrap();
        renderer.set_looks(on_device(&self.2)).unwrap();
    }

    fn open(&self, device: &Device) -> Renderer {
        let mut renderer =
            open_on(device, &furnished(still_life()), square(12, Fidelity::High), &[views()[0]; 2]);
        renderer.define_looks(&[[Subject::Class(1)], [Subject::Class(2)]], &[unlit(RED)]).unwrap();
        self.set(&mut renderer).unwrap();
        renderer
    }
}

#[test]
fn a_resize_keeps_rows_and_gives_new_cameras_none() {
    let mut renderer = Rows::new().open(&spy(Tamper::Poison(0xFFC0_DEAD)).0);
    let plain = snapshot(&mut open(&furnished(still_life()), square(12, Fidelity::High), &views()[..1]));
    let [first, second] = [0, 1].map(|camera| camera_of(&renderer.render().unwrap(), camera));
    for expected in [vec![&first, &second, &plain, &plain], vec![&first], vec![&first, &plain]] {
        renderer.resize(12, 12, expected.len() as u32).unwrap();
        renderer.set_cameras(&vec![views()[0]; expected.len()]).unwrap();
        let frame = renderer.render().unwrap();
        expected
            .into_iter()
            .zip(0..)
            .for_each(|(expected, camera)| assert_same(expected, &camera_of(&frame, camera)));
    }
}

#[test]
fn a_bad_row_is_refused_from_the_host_and_left_out_and_reported_from_the_device() {
    let spoilers: [fn(&mut Rows); 9] = [
        |rows| rows.0[1].exposure = -1.0,
        |rows| rows.0[1].background_yaw = f32::INFINITY,
        |rows| rows.1[2].direction[1] = f32::NAN,
        |rows| rows.1[2].intensity[2] = -0.5,
        |rows| rows.2[2].color[0] = f32::NAN,
        |rows| rows.2[2].roughness = 1.5,
        |rows| rows.2[2].material = 1.0,
        |rows| rows.2[2].material = 0.5,
        |rows| rows.2[2].emission = 2e6,
    ];
    let flushing = Device::new(bitray_oracle::flushing_backend()).unwrap();
    for (k, spoil) in spoilers.into_iter().enumerate() {
        let (mut bad, mut left_out) = (Rows::new(), Rows::new());
        spoil(&mut bad);
        match k {
            0..2 => left_out.0[1] = Atmosphere::default(),
            2..4 => left_out.1[2] = LightChange::default(),
            _ => left_out.2[2] = Look::default(),
        }
        let mut renderer = Rows::new().open(&flushing);
        let good = snapshot(&mut renderer);
        assert!(matches!(bad.set(&mut renderer), Err(Error::Invalid { index: 1 | 2, .. })), "case {k}");
        assert_same(&good, &snapshot(&mut renderer));

        bad.set_from_device(&mut renderer);
        assert!(matches!(renderer.render(), Err(Error::BadVariation { camera: 1 })), "case {k}");
        assert_same(&snapshot(&mut left_out.open(&DEVICE)), &renderer.frame().unwrap().into());
        Rows::new().set_from_device(&mut renderer);
        assert_same(&good, &snapshot(&mut renderer));
    }
}

#[test]
fn bad_groups_palettes_and_lengths_are_refused_and_change_nothing() {
    assert!(matches!(
        ahead(&still_life(), square(1, Fidelity::Low)).set_looks(&Look::default()),
        Err(Error::Misuse(_))
    ));
    let (mut renderer, floor) = (Rows::new().open(&DEVICE), [Subject::Class(1)]);
    let before = snapshot(&mut renderer);
    assert!(renderer.define_looks(&[floor, floor], &[]).is_err());
    assert!(renderer.define_looks(&[[Subject::Slot(0)]], &[]).is_err());
    for material in [glass(RED), masked(0.5), blended(RED, 0.5), Material::matte([f32::NAN; 3])] {
        assert!(renderer.define_looks(&[floor], &[material]).is_err());
    }
    assert!(matches!(renderer.set_looks(&Look::default()), Err(Error::Length { expected: 4, .. })));
    assert!(matches!(renderer.set_light_changes(3, &Rows::new().1), Err(Error::Length { expected: 6, .. })));
    assert_same(&before, &snapshot(&mut renderer));
}

#[test]
fn a_randomised_noisy_step_allocates_nothing_and_from_device_memory_only_enqueues() {
    let (rows, (device, commands)) = (Rows::new(), spy(Tamper::Nothing));
    let [mut renderer, mut watched] = [&*DEVICE, &device].map(|device| {
        let mut renderer = rows.open(device);
        renderer.set_lens(0, &crate::optics::formulas()[2]).unwrap();
        renderer.set_noise(1, Noise { read: 0.1, ..Noise::default() }).unwrap();
        renderer.render().unwrap();
        renderer
    });
    let step = || {
        rows.set(&mut renderer).and(renderer.set_stream(0, 9)).and(renderer.launch()).unwrap();
        rows.set_from_device(&mut renderer);
        renderer.render().unwrap();
    };
    assert_eq!(crate::steady::allocations(step), 0);

    commands.try_iter().for_each(drop);
    rows.set_from_device(&mut watched);
    watched.launch().unwrap();
    assert!(commands.try_iter().all(|command| matches!(command, Command::Launch(_) | Command::Import(_))));
}
