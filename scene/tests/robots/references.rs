//! A file can lead only to regular files on this machine.

use crate::support::Folder;
use crate::{collada, obj, ply, stl, urdf};
use bitray_scene::load_scene;

/// Each way in which a model names another file: the model's name, and its text.
fn models(folder: &Folder, target: &str) -> [(&'static str, String); 6] {
    folder.write("quad.mtl", obj::LIBRARY.replace("four.png", target));
    let textured = collada::FILE.replace("<color>1 0 0 1</color>", "<texture texture='sampler'/>");
    let material = format!("<material name='m'><texture filename='{target}'/></material>");
    [
        ("a.obj", obj::QUAD.into()),
        ("a.obj", obj::QUAD.replace("quad.mtl", target)),
        ("a.ply", ply::text().replace("end_header", &format!("comment TextureFile {target}\nend_header"))),
        ("a.dae", textured.replace("maps/four%20colors.png", target)),
        ("a.urdf", urdf::one_mesh(target)),
        ("a.urdf", urdf::one_link(&format!("<geometry><box size='1 1 1'/></geometry>{material}"))),
    ]
}

/// Nothing writes to the pipe, so opening it would hang.
#[cfg(unix)]
#[test]
fn pipes_are_not_opened() {
    let folder = Folder::new();
    let pipe = folder.path("package.xml");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::os::unix::fs::symlink(&pipe, folder.path("link")).unwrap();
    for target in ["package.xml", "link", pipe.to_str().unwrap()] {
        for (name, model) in models(&folder, target) {
            folder.assert_refused(name, model, "is not a regular file");
        }
    }
    folder.write("a.stl", stl::TEXT);
    folder.assert_refused("a.urdf", urdf::one_mesh("package://arm/a.stl"), "give the folder of arm");
    for error in [load_scene(&pipe).unwrap_err(), bitray_scene::Panorama::load(&pipe).unwrap_err()] {
        assert!(error.to_string().contains("is not a regular file"), "{error}");
    }
}

#[test]
fn urls_are_only_text() {
    let folder = Folder::new();
    for (name, model) in models(&folder, "https://example.invalid/a.png") {
        // The others look for a file of that name beside the model.
        let reason = if name == "a.urdf" { "https:// is not read" } else { "a.png: cannot be read" };
        folder.assert_strictly_refused(name, model, reason);
    }
}

#[test]
fn xml_entities_are_not_followed() {
    let folder = Folder::new();
    folder.write("link.xml", "<link name='a'/>");
    folder.assert_refused(
        "a.urdf",
        "<!DOCTYPE robot [<!ENTITY link SYSTEM 'link.xml'>]><robot name='r'>&link;</robot>",
        "DTD",
    );
}

#[test]
fn a_git_lfs_pointer_is_named() {
    let folder = Folder::new();
    folder.write("a.stl", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 134\n");
    for (name, model) in models(&folder, "a.stl") {
        folder.assert_refused(name, model, "a.stl: is only a Git LFS pointer");
    }
}

#[test]
fn names_from_windows_match_in_any_case() {
    let folder = obj::with_library(obj::LIBRARY);
    folder.write("Looks/Other.MTL", obj::LIBRARY.replace("four.png", "..\\FOUR.PNG"));
    let other = load_scene(folder.write("a.obj", obj::QUAD.replace("quad.mtl", "looks\\other.mtl")));
    assert_eq!(other.unwrap(), folder.scene("a.obj", obj::QUAD));
}
