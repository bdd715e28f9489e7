//! Which Rust type is which Python class.

use super::{Memo, Object, Record, record};
use crate::error::{Outcome, bad_input, parse};
use bitray::*;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// Structs whose Python class has the same name and fields. A field marked `..` is an enum of [`variants`], and one
/// marked `in` goes through that function of `bitray._arrays` as it is read.
macro_rules! structs {
    ($($type:ident { $($field:ident $(as $alias:literal)? $(in $reader:ident)?),* $(; ..$flat:ident)? })*) => {$(record!(
        for $type, |value, object, memo|
        {
            let fields = PyDict::new(memo.py);
            $(memo.put(&fields, [$($alias,)? stringify!($field)][0], &value.$field)?;)*
            $(value.$flat.put(&fields, memo)?;)?
            memo.make(stringify!($type), &fields)
        },
        Ok(Self {
            $($field: memo.get_with(object, [$($alias,)? stringify!($field)][0], [$(Some(stringify!($reader)),)? None][0])?,)*
            $($flat: Variants::get(object, memo)?,)?
        })
    );)*};
}

/// An enum whose name and fields lie among those of the class that holds it.
trait Variants: Sized {
    fn put<'py>(&self, fields: &Bound<'py, PyDict>, memo: &mut Memo<'py>) -> Outcome<()>;
    fn get<'py>(object: &Object<'py>, memo: &mut Memo<'py>) -> Outcome<Self>;
}

macro_rules! variants {
    ($($type:ident by $tag:literal { $($name:literal => $variant:ident { $($field:ident),* })* })*) => {$(
        impl Variants for $type {
            fn put<'py>(&self, fields: &Bound<'py, PyDict>, memo: &mut Memo<'py>) -> Outcome<()> {
                match self {
                    $(Self::$variant { $($field),* } => {
                        $(memo.put(fields, stringify!($field), $field)?;)*
                        Ok(fields.set_item($tag, $name)?)
                    })*
                }
            }

            fn get<'py>(object: &Object<'py>, memo: &mut Memo<'py>) -> Outcome<Self> {
                match memo.get::<String>(object, $tag)?.as_str() {
                    $($name => Ok(Self::$variant { $($field: memo.get(object, stringify!($field))?),* }),)*
                    other => Err(bad_input(format_args!("{} is '{other}', but must be among {:?}", $tag, [$($name),*]))),
                }
            }
        }
    )*};
}

macro_rules! lists {
    ($($item:ty),*) => {$(record!(for Vec<$item>, |values, object, memo| memo.write_list(values), memo.read_list(object));)*};
}

macro_rules! arrays {
    ($($row:ty: $dtype:literal $shape:expr,)*) => {$(record!(
        for Vec<$row>, |rows, object, memo| memo.write_array(rows, $dtype, &$shape), memo.read_array(object, $dtype, &$shape)
    );)*};
}

/// Images, which are bare arrays of rows, columns and channels.
macro_rules! images {
    ($($type:ident: $dtype:literal $channels:literal,)*) => {$(record!(
        for $type, |image, object, memo|
        memo.write_array(&image.texels, $dtype, &[image.height as isize, image.width as isize, $channels]),
        {
            let texels = memo.read_array(object, $dtype, &[-1, -1, $channels])?;
            let [height, width, _]: [u32; 3] = memo.get(object, "shape")?;
            Ok(Self { width, height, texels })
        }
    );)*};
}

macro_rules! names {
    ($($type:ty),*) => {$(record!(
        for $type, |value, object, memo| value.to_string().write(memo), parse(&String::read(object, memo)?)
    );)*};
}

/// Enums without fields, as the names that users type.
macro_rules! choices {
    ($($type:ident { $($name:literal => $variant:ident)* })*) => {$(record!(
        for $type, |value, object, memo|
        String::from(match value { $(Self::$variant => $name),* }).write(memo),
        match String::read(object, memo)?.as_str() {
            $($name => Ok(Self::$variant),)*
            other => Err(bad_input(format_args!("'{other}' is not among {:?}", [$($name),*]))),
        }
    );)*};
}

choices! {
    Flatten { "auto" => Auto "always" => Always "never" => Never }
    RobotGeometry { "visual" => Visual "collision" => Collision }
    Wrap { "repeat" => Repeat "clamp" => Clamp "mirror" => Mirror }
}

structs! {
    Scene { instances, lights, ambient, background in colors, phong, class_names, viewpoints, ignored }
    Instance { name, mesh, shape, materials, transform, class as "semantic" }
    Mesh { positions in coordinates, triangles, normals, tangents, uv_sets, colors in vertex_colors, material_slots }
    Material {
        base_color, base_color_texture, metallic, roughness, metallic_roughness_texture, normal_texture,
        normal_scale, occlusion_texture, occlusion_strength, emissive, emissive_texture, transmission, unlit, double_sided, phong,
        transmission_texture, ior, specular, specular_texture, specular_color, specular_color_texture, clearcoat,
        clearcoat_texture, clearcoat_roughness, clearcoat_roughness_texture, clearcoat_normal_texture,
        clearcoat_normal_scale, anisotropy, anisotropy_rotation, anisotropy_texture, volume, attenuation_color,
        attenuation_distance;
        ..alpha_mode
    }
    Texture { image, wrap, nearest, uv_set, transform }
    Light { intensity, radius, range, casts_shadows, phong; ..kind }
    PhongLight { ambient, specular, attenuation, exponent, shadow_extent, shadow_origin }
    PhongMaterial { specular, shininess, reflectance, back_alpha, casts_shadows, texture }
    PhongScene { ambient, headlight_diffuse, headlight_specular, skybox, sky_distance, haze, fog }
    Haze { color, width, origin, normal }
    Fog { color, start, end }
    Viewpoint { name, pose, vertical_fov }
    Asset { parts }
    Part { name, parent, origin, visual, deformation; ..joint }
    Shell { points, sources, offset }
    Rig { inverse_binds in poses, bones in flat, weights in flat, morph_targets }
    MorphTarget { positions, normals, tangents }
    Posture { transforms, bones, morph_weights }
    House { scene, tour }
    Robot { name, asset, joints, couplings, ignored }
    RobotJoint { name, part, limits }
    Coupling { joint, multiplier, offset }
    Noise { read, shot, range, range_quadratic, dropout }
    Sequence { clip, frames, fps, cameras, fov, seed, background }
    Options { backend, threads, instructions, device, allow_inexact }
}

variants! {
    AlphaMode by "alpha_mode" { "opaque" => Opaque {} "mask" => Mask { cutoff } "blend" => Blend {} }
    Joint by "joint" { "fixed" => Fixed {} "revolute" => Revolute { axis } "prismatic" => Prismatic { axis } }
    LightKind by "kind" {
        "point" => Point { position }
        "spot" => Spot { position, direction, inner_angle, outer_angle }
        "directional" => Directional { direction }
    }
    Shape by "kind" {
        "sphere" => Sphere { radius }
        "ellipsoid" => Ellipsoid { radii }
        "capsule" => Capsule { radius, height }
        "cylinder" => Cylinder { radius, height }
        "cuboid" => Cuboid { size }
        "plane" => Plane { size }
        "endless_plane" => EndlessPlane {}
    }
}

lists!(MorphTarget, Instance, Light, Viewpoint, Part, Material, RobotJoint, Coupling, String, Vec<[f32; 2]>);
names!(Backend, InstructionSet, Output);

arrays! {
    [f32; 2]: "float32" [-1, 2],
    [f32; 3]: "float32" [-1, 3],
    [f32; 4]: "float32" [-1, 4],
    [u32; 3]: "uint32" [-1, 3],
    u32: "uint32" [-1],
    f32: "float32" [-1],
    Pose: "float32" [-1, 3, 4],
    Camera: "float32" [-1, 12],
}

images! {
    Image: "uint8" 4,
    Panorama: "float32" 3,
}

record!(
    for Shape, |shape, object, memo|
    {
        let fields = PyDict::new(memo.py);
        shape.put(&fields, memo)?;
        memo.make("Shape", &fields)
    },
    Variants::get(object, memo)
);

record!(
    for Deformation, |deformation, object, memo|
    match deformation {
        Self::Vertices => String::from("vertices").write(memo),
        Self::Heights => String::from("heights").write(memo),
        Self::Shell(shell) => shell.write(memo),
        Self::Rig(rig) => rig.write(memo),
    },
    match object.extract::<String>().as_deref() {
        Ok("vertices") => Ok(Self::Vertices),
        Ok("heights") => Ok(Self::Heights),
        _ if object.hasattr("sources")? => Record::read(object, memo).map(Self::Shell),
        _ if object.hasattr("morph_targets")? => Record::read(object, memo).map(Self::Rig),
        _ => Err(bad_input(format_args!("it is {}, but must be 'vertices', 'heights', a Shell or a Rig", object.repr()?))),
    }
);

record!(
    for Pose, |pose, object, memo|
    memo.write_array(&pose.0, "float32", &[3, 4]),
    Ok(memo.read_array(&memo.call("poses", ("it", object))?, "float32", &[3, 4])?[0])
);

record!(
    for std::ops::Range<u32>, |range, object, memo|
    Ok(memo.py.import("builtins")?.call_method1("range", (range.start, range.end))?),
    Ok(memo.get(object, "start")?..memo.get(object, "stop")?)
);

record!(
    for Outputs, |outputs, object, memo|
    memo.write_tuple(&outputs.iter().collect::<Vec<_>>()),
    Ok(memo.read_list::<Output>(object)?.into_iter().collect())
);

record!(
    for Background, |background, object, memo|
    match background {
        Self::Solid(color) => color.write(memo),
        Self::Equirectangular(panorama) => panorama.write(memo),
        Self::Gradient { nadir, horizon, zenith } => {
            Ok(memo.py.import("bitray")?.call_method1("Gradient", (*nadir, *horizon, *zenith))?)
        }
    },
    if object.hasattr("zenith")? {
        let [nadir, horizon, zenith] = ["nadir", "horizon", "zenith"].map(|name| memo.get(object, name));
        Ok(Self::Gradient { nadir: nadir?, horizon: horizon?, zenith: zenith? })
    } else if object.hasattr("ndim")? && memo.get::<u32>(object, "ndim")? > 1 {
        Record::read(object, memo).map(Self::Equirectangular)
    } else {
        Record::read(object, memo).map(Self::Solid)
    }
);
