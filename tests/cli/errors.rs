//! Every error is one line, and leaves nothing behind.

use crate::workspace::{Workspace, assert_failure, camera_at};

pub fn assert_each_fails(here: &Workspace, cases: &[(&str, &str)]) {
    for (arguments, expected) in cases {
        here.fail(arguments, expected);
        assert!(here.files("bitray-out").is_empty(), "{arguments}");
    }
}

#[test]
fn bad_arguments() {
    let cases = [
        ("rendr", "'render'"),
        ("render --sise 4x4", "'--size'"),
        ("render --size", "a value is required"),
        ("render --size 0x4", "from 1 to 32768"),
        ("render --size 100000x100000", "from 1 to 32768"),
        ("render --size 4\n\u{1b}[2J", "64x48"),
        ("render --outputs rgb,dept", "unknown output"),
        ("render --fidelity best", "veryhigh"),
        ("render --backend metal", "unknown backend"),
        ("render --threads 0", "--threads"),
        ("render --aa 17", "--aa"),
        ("render --eye 1,2", "1,-2,0.5"),
        ("render --eye nan,0,0", "--eye"),
        ("render --fov 180", "between 0 and 180"),
        ("render --look-at 0,0,0", "--eye"),
        ("render --eye 0,0,0 --count 2", "cannot be used with"),
        ("render --open-cameras open.npy", "--blur"),
        ("render --outputs probe_hit", "--probes"),
        ("render --backend cpu --device 0", "only to the cuda, vulkan and webgpu"),
        ("render --backend oracle --instructions avx2", "only to the cpu"),
        ("render wall.gltf --eye 1,1,1 --look-at 1,1,1", "must differ"),
        ("render wall.gltf --near 2 --far 1", "--far is 1"),
        ("render wall.gltf --near -1", "--near is -1"),
        ("render wall.gltf --exposure nan", "exposure"),
        ("bench --seconds -1", "--seconds"),
        ("bench --overlays 0", "--overlays"),
    ];
    assert_each_fails(&Workspace::new(), &cases);
}

#[test]
fn an_absent_texture_is_a_warning_unless_the_load_is_strict() {
    let here = Workspace::new();
    here.write("a.obj", b"mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    here.write("a.mtl", b"newmtl m\nmap_Kd gone.png");
    let output = here.command("info a.obj").output().unwrap();
    assert!(output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("bitray: warning: a.obj: texture gone.png"));
    assert_each_fails(&here, &[("render a.obj --strict", "gone.png")]);
}

#[test]
fn missing_and_broken_files() {
    let here = Workspace::new();
    here.write("broken.glb", b"glTF\x02\0\0\0\xff\xff");
    let cases = [
        ("render missing.glb", "missing.glb"),
        ("render two\nlines.glb", "lines.glb"),
        ("render broken.glb", "broken.glb"),
        ("bench broken.glb", "broken.glb"),
        ("info broken.glb", "broken.glb"),
        ("render wall.gltf --environment broken.glb", "broken.glb"),
        ("render wall.gltf --cameras missing.npy", "missing.npy"),
        ("render wall.gltf --cameras broken.glb", "not a .npy array"),
        ("render wall.gltf --out wall.bin/out", "wall.bin/out"),
    ];
    assert_each_fails(&here, &cases);
}

#[test]
fn bad_cameras() {
    let (here, good) = (Workspace::new(), camera_at([0.0; 3]));
    here.write_cameras("two.npy", &[good; 2]);
    here.write_cameras("nan.npy", &[good, camera_at([0.0, f32::NAN, 0.0])]);
    here.write_cameras("none.npy", &[]);
    here.write_array("zeros.npy", &[1, 12], &[0f64; 12]);
    here.write_array("whole.npy", &[1, 12], &[1i64; 12]);
    here.write_array("matrix.npy", &[1, 3, 4], &[1f32; 12]);
    let whole = std::fs::read(here.path("two.npy")).unwrap();
    here.write("short.npy", &whole[..whole.len() - 1]);
    let cases = [
        ("render --cameras nan.npy", "nan.npy: camera 1 is not valid"),
        ("render --cameras zeros.npy", "camera 0 is not valid"),
        ("render --cameras none.npy", "(N, 12)"),
        ("render --cameras matrix.npy", "[1, 3, 4]"),
        ("render --cameras whole.npy", "float32 or float64"),
        ("render --cameras short.npy", "its 2 rows"),
        ("render --cameras two.npy --previous-cameras nan.npy", "nan.npy"),
        ("render --cameras two.npy --previous-cameras two.npy --outputs depth", "flow output"),
        ("render --eye 0,0,0 --blur 2 --open-cameras two.npy", "2 cameras, but the batch has 1"),
    ];
    assert_each_fails(&here, &cases);
}

#[test]
fn broken_array_headers() {
    let here = Workspace::new();
    let vast = "{'descr': '<f4', 'fortran_order': False, 'shape': (4611686018427387904, 12)}";
    for (header, expected) in [
        (vast.to_string(), "(N, 12)"),
        ("[".repeat(60_000), "not a .npy array"),
        ("{".repeat(100), "not a .npy array"),
    ] {
        let length = (header.len() as u16 + 1).to_le_bytes();
        here.write("bad.npy", &[b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), b"\n"].concat());
        here.fail("render --cameras bad.npy", expected);
    }
}

#[test]
fn a_size_beyond_memory() {
    let cases = [
        ("render --size 32768x32768 --count 4096", "not enough memory"),
        ("bench --size 4096x4096 --count 16000000", "not enough memory"),
        ("render --size 1x1 --count 16000000 --probes 16000000", "not enough memory"),
    ];
    assert_each_fails(&Workspace::new(), &cases);
}

#[test]
fn a_closed_standard_output() {
    let here = Workspace::new();
    for arguments in ["--help", "devices", "info wall.gltf", "render wall.gltf --size 2x2"] {
        let (_, writer) = std::io::pipe().unwrap();
        assert_failure(here.command(arguments).stdout(writer).output().unwrap(), "standard output");
    }
}
