//! Writes a scene's world-space triangles for the peers, as nine floats each in this machine's byte order.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, scene, target] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: export_triangles SCENE.glb TRIANGLES.f32".into());
    };
    let mut corners = Vec::new();
    for instance in bitray::load_scene(scene)?.instances {
        let corner = |&index: &u32| instance.transform.point(instance.mesh.positions[index as usize]);
        corners.extend(instance.mesh.triangles.as_flattened().iter().map(corner));
    }
    Ok(std::fs::write(target, bytemuck::cast_slice(&corners))?)
}
