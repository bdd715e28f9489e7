//! A temporary folder with a small scene, in which to run the program.

use bitray::Camera;
use npyz::{AutoSerialize, Deserialize, NpyFile, WriteOptions, WriterBuilder};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

/// The wall's name, which would be trouble in a path or on a terminal.
pub const WALL_NAME: &str = "../\u{1b}[31mwall\u{9b}\n\"é\"";

/// It holds `wall.gltf`: a white square of class 7 in the plane x = 2, which faces the origin and reaches 100 m each way.
pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        let this = Self(tempfile::tempdir().unwrap());
        let corners = [[-1, -1], [1, 1], [1, -1], [-1, -1], [-1, 1], [1, 1]];
        let positions = corners.map(|[y, z]| [2.0, 100.0 * y as f32, 100.0 * z as f32]);
        this.write("wall.bin", bytemuck::cast_slice(&positions));
        this.write_wall("wall.gltf", json!({ "pbrMetallicRoughness": { "metallicFactor": 0 } }));
        this
    }

    pub fn write_wall(&self, name: &str, material: Value) {
        let positions = json!({
            "bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3", "min": [2, -100, -100], "max": [2, 100, 100],
        });
        let scene = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0, 1] }],
            "nodes": [
                { "mesh": 0, "name": WALL_NAME, "extras": { "semantic": 7 } },
                { "camera": 0, "name": WALL_NAME },
            ],
            "cameras": [{ "type": "perspective", "name": WALL_NAME, "perspective": { "yfov": 1.0, "znear": 0.1 } }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
            "materials": [material],
            "accessors": [positions],
            "bufferViews": [{ "buffer": 0, "byteLength": 72 }],
            "buffers": [{ "uri": "wall.bin", "byteLength": 72 }],
        });
        self.write(name, scene.to_string().as_bytes());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn write_array<T: AutoSerialize + Copy>(&self, name: &str, shape: &[u64], values: &[T]) {
        let file = File::create(self.path(name)).unwrap();
        let mut writer = WriteOptions::new().default_dtype().shape(shape).writer(file).begin_nd().unwrap();
        writer.extend(values.iter().copied()).unwrap();
        writer.finish().unwrap();
    }

    pub fn write_cameras(&self, name: &str, cameras: &[Camera]) {
        self.write_array::<f32>(name, &[cameras.len() as u64, 12], bytemuck::cast_slice(cameras));
    }

    /// The values of an array in the default output folder.
    pub fn array<T: Deserialize>(&self, name: &str) -> Vec<T> {
        self.npy(name).into_vec().unwrap()
    }

    pub fn npy(&self, name: &str) -> NpyFile<impl std::io::Read + use<>> {
        let bytes = fs::read(self.path(&format!("bitray-out/{name}.npy"))).unwrap();
        NpyFile::new(std::io::Cursor::new(bytes)).unwrap()
    }

    pub fn manifest(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path("bitray-out/manifest.json")).unwrap()).unwrap()
    }

    /// Each file in a folder, hidden ones too, with its hash. A folder counts as empty.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().map(Result::unwrap);
        let file = |entry: fs::DirEntry| {
            let bytes = if entry.path().is_dir() { Vec::new() } else { fs::read(entry.path()).unwrap() };
            (entry.file_name().into_string().unwrap(), hash(&bytes))
        };
        entries.map(file).collect()
    }

    /// The program, with arguments that spaces separate.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bitray"));
        command.current_dir(self.0.path()).args(arguments.split(' ').filter(|word| !word.is_empty()));
        command
    }

    /// Runs the program after some commands of the shell, such as `ulimit`.
    #[cfg(unix)]
    pub fn run_after(&self, prelude: &str, arguments: &str) -> Output {
        let (program, script) = (self.command(arguments), format!(r#"{prelude} && exec "$@""#));
        let mut shell = Command::new("sh");
        shell.current_dir(self.0.path()).args(["-c", &script, "sh"]).arg(program.get_program());
        shell.args(program.get_args()).output().unwrap()
    }

    pub fn succeed(&self, arguments: &str) -> String {
        success(self.command(arguments).output().unwrap())
    }

    /// Signals the program once a file exists, and returns what it says as it stops.
    #[cfg(unix)]
    pub fn interrupt(&self, arguments: &str, cue: &str, signal: &str) -> String {
        let mut child = self.command(arguments).stderr(std::process::Stdio::piped()).spawn().unwrap();
        while !self.path(cue).exists() {
            assert_eq!(child.try_wait().unwrap(), None, "it ended before it could be interrupted");
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let kill = format!("kill -s {signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(130), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn fail(&self, arguments: &str, expected: &str) {
        assert_failure(self.command(arguments).output().unwrap(), expected);
    }
}

pub fn hash(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}

/// A 90-degree camera that faces the wall.
pub fn camera_at(position: [f32; 3]) -> Camera {
    Camera { position, ..Camera::default() }
}

/// What a run printed, after checking that it succeeded quietly and without control codes.
pub fn success(output: Output) -> String {
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(!text.replace('\n', "").contains(char::is_control), "{text:?}");
    text
}

/// The run failed, with one plain line that holds `expected`.
pub fn assert_failure(output: Output, expected: &str) {
    assert!(
        matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
        "{expected}: {output:?}"
    );
    let text = String::from_utf8(output.stderr).unwrap();
    let line = text.strip_prefix("bitray: error: ").and_then(|line| line.strip_suffix('\n'));
    let is_right = line.is_some_and(|line| line.contains(expected) && !line.contains(char::is_control));
    assert!(is_right, "expected {expected:?} on one line, but got {text:?}");
}
