//! `--checkpoint` and Ctrl-C.

use crate::errors::assert_each_fails;
use crate::light::{NOISY, workspace};

fn traced(options: &str) -> String {
    format!("{NOISY} --size 8x8 --integrator path --denoise atrous {options}")
}

#[test]
fn a_resumed_render_has_the_bits_of_one_go() {
    let here = workspace();
    here.succeed(&traced("--spp 23"));
    let one_go = here.manifest()["files"].clone();
    here.succeed(&traced("--spp 7 --checkpoint film --backend oracle"));
    assert_ne!(here.manifest()["files"], one_go);
    for _ in 0..2 {
        here.succeed(&traced("--spp 23 --checkpoint film --backend cpu"));
        assert_eq!(here.manifest()["files"], one_go);
    }
}

#[test]
fn a_file_that_does_not_fit_is_refused_and_kept() {
    let here = workspace();
    here.succeed(&traced("--spp 7 --checkpoint film --out first"));
    let read = |name| std::fs::read(here.path(name)).unwrap();
    here.write("short", &read("film")[..100]);
    let before = ["film", "short", "wall.bin"].map(read);
    for (options, expected) in [
        ("--checkpoint film --spp 6", "give --spp 7 or more"),
        ("--checkpoint film --seed 1", "film: the checkpoint cannot be resumed"),
        ("--checkpoint short", "cut short"),
        ("--checkpoint wall.bin", "not a checkpoint"),
        ("--checkpoint missing/film", "cannot write missing/film"),
        ("--checkpoint film --preset realtime", "no use for --checkpoint"),
        ("--checkpoint-every 1", "--checkpoint <FILE>"),
    ] {
        assert_each_fails(&here, &[(&traced(options), expected)]);
    }
    here.fail("render wall.gltf --checkpoint film", "needs --integrator path");
    assert_eq!(["film", "short", "wall.bin"].map(read), before);
}

#[cfg(unix)]
#[test]
fn an_interruption_saves_the_samples_so_far() {
    let here = workspace();
    for signal in ["INT", "TERM"] {
        let message = here.interrupt(
            &traced(&format!("--spp 1000000 --checkpoint {signal} --backend oracle")),
            signal,
            signal,
        );
        let samples = message.split(' ').skip_while(|&word| word != "holds").nth(1).unwrap();
        here.succeed(&traced(&format!("--spp {samples} --out whole")));
        if samples != "1" {
            here.fail(
                &traced(&format!("--spp 1 --checkpoint {signal}")),
                &format!("already has {samples} samples"),
            );
        }
        here.succeed(&traced(&format!("--spp {samples} --checkpoint {signal} --out resumed")));
        assert_eq!(here.files("resumed"), here.files("whole"));
    }
    assert!(here.files("bitray-out").is_empty());
}

#[cfg(unix)]
#[test]
fn an_interruption_stops_within_a_frame_and_leaves_the_last_render_whole() {
    let here = workspace();
    here.succeed(&traced("--spp 1"));
    let before = here.files("bitray-out");
    // This way to the same folder comes into being once the program is listening.
    let endless = format!("{NOISY} --integrator path --spp 1000000 --images --out begun/../bitray-out");
    assert!(here.interrupt(&endless, "begun", "INT").contains("cancelled"));
    assert_eq!(here.files("bitray-out"), before);
}
