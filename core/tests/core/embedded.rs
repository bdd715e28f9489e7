//! What the builder and the renderer with no allocator refuse. The firmware checks their pictures.

use bitray_core::embedded::{AssetHandle, Builder, Error, Instance, Lighting, Part, Renderer, SceneHandle};
use bitray_core::records::{Factors, Joint, MeshData};
use bitray_core::{Pose, Settings};

const CORNERS: [[f32; 3]; 4] = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
const MESH: MeshData = MeshData::new(&CORNERS, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]);
const WHITE: [Factors; 1] = [Factors::matte([1.0; 3])];

fn fill(builder: &mut Builder) -> Result<(SceneHandle, AssetHandle), Error> {
    let instance = Instance { shape: builder.shape(&MESH, &WHITE)?, transform: Pose::IDENTITY, class: 0 };
    let part =
        Part { joint: Joint::Revolute { axis: [0.0, 0.0, 2.0] }, visual: Some(instance), ..Part::default() };
    Ok((builder.scene(&[instance; 3], &Lighting::default())?, builder.asset(&[part; 2])?))
}

#[test]
fn too_little_memory_is_an_error_that_asks_for_more() {
    let mut length = 0;
    let built_bytes = loop {
        let mut quads = vec![[u32::MAX; 4]; length];
        let mut builder = Builder::new(&mut quads);
        match fill(&mut builder) {
            Ok(_) => break builder.finish().built_bytes(),
            Err(Error::Capacity { needed, given, .. }) => {
                assert!(given == 16 * length as u64 && needed > given)
            }
            Err(error) => panic!("{error}"),
        }
        length += 1;
    };
    let mut quads = [[0; 4]; 1024];
    let mut builder = Builder::new(&mut quads);
    let (scene, _) = fill(&mut builder).unwrap();
    let library = builder.finish();
    assert_eq!(library.built_bytes(), built_bytes);

    let open = |words| {
        Renderer::new(library, scene, Settings::default(), &mut vec![0; words]).map(|it| it.used_bytes())
    };
    let Err(Error::Capacity { needed, .. }) = open(0) else { panic!("no memory was enough") };
    assert_eq!(open(needed as usize / 4), Ok(needed as usize));
    assert!(open(needed as usize / 4 - 1).is_err());
}

#[test]
fn bad_shapes_add_nothing() {
    let mut quads = [[0; 4]; 256];
    let mut builder = Builder::new(&mut quads);
    for mesh in [
        MeshData { triangles: &[[0, 1, 4]], ..MESH },
        MeshData { triangles: &[], ..MESH },
        MeshData { positions: &[[f32::NAN; 3]; 4], ..MESH },
        MeshData { normals: &CORNERS[1..], ..MESH },
        MeshData { material_slots: &[0, 0, 0, 1], ..MESH },
    ] {
        assert!(matches!(builder.shape(&mesh, &WHITE), Err(Error::Invalid(_))), "{mesh:?}");
    }
    assert!(builder.shape(&MESH, &[]).is_err() && builder.shape(&MESH, &[Factors::matte([2.0; 3])]).is_err());
    assert!(builder.asset(&[Part { parent: Some(0), ..Part::default() }]).is_err());
    assert!(
        builder.asset(&[Part { joint: Joint::Prismatic { axis: [0.0; 3] }, ..Part::default() }]).is_err()
    );
    assert_eq!(builder.finish().built_bytes(), 0);
}

#[test]
fn full_overlays_bad_poses_and_foreign_handles_are_refused() {
    let (mut quads, mut other, mut words) = ([[0; 4]; 256], [[0; 4]; 256], [0; 1024]);
    let mut builder = Builder::new(&mut quads);
    let ((scene, asset), (_, foreign)) =
        (fill(&mut builder).unwrap(), fill(&mut Builder::new(&mut other)).unwrap());
    let settings = Settings { width: 4, height: 4, overlays: 1, slots_per_overlay: 3, ..Settings::default() };
    let library = builder.finish();
    assert!(Renderer::new(library, scene, Settings { blur: 2, ..settings }, &mut words).is_err());

    let mut renderer = Renderer::new(library, scene, settings, &mut words).unwrap();
    assert!(renderer.spawn(0, foreign).is_err() && renderer.spawn(1, asset).is_err());
    let placement = renderer.spawn(0, asset).unwrap();
    assert_eq!(renderer.spawn(0, asset).err(), Some(Error::OverlayFull { overlay: 0, parts: 2 }));
    assert_eq!(renderer.set_joints(placement, &[0.5, 1.0]), Ok(()));
    assert!(renderer.set_joints(placement, &[0.5]).is_err());
    assert!(renderer.set_base(placement, Pose::from_scale([2.0; 3])).is_err());
    assert!(renderer.set_scale(placement, [0.0; 3]).is_err() && renderer.set_overlays(0, &[1]).is_err());
}
