//! Static scenes.

use crate::{Background, Light, Material, Mesh, PhongScene, Shape, bounds};
use bitray_core::Pose;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

/// Everything that stands still: geometry, lights and the background.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// The objects. An instance's index here is its id in the `instance` output.
    pub instances: Vec<Instance>,
    /// Lights for the tracers, and for the fidelities `high` and `veryhigh`. With none, each camera carries a
    /// headlight, except in the path tracer.
    pub lights: Vec<Light>,
    /// The linear radiance that arrives from all around. The path tracer uses the background instead.
    pub ambient: [f32; 3],
    /// What rays see when they hit nothing.
    pub background: Background,
    /// Its terms for the fidelity `phong`.
    pub phong: Option<PhongScene>,
    /// Names for the values of the `semantic` output.
    pub class_names: BTreeMap<u32, String>,
    /// Good places for a camera, such as a file's own.
    pub viewpoints: Vec<Viewpoint>,
    /// What the loader left out, each named once.
    pub ignored: Vec<String>,
}

impl Scene {
    /// Adds an instance and returns its id.
    pub fn add(&mut self, instance: Instance) -> u32 {
        self.instances.push(instance);
        self.instances.len() as u32 - 1
    }

    /// Replaces the background at every fidelity, and so drops any skybox.
    pub fn set_background(&mut self, background: Background) {
        self.background = background;
        self.phong.iter_mut().for_each(|phong| phong.skybox = None);
    }

    /// The number of triangles, counting each instance's.
    pub fn triangle_count(&self) -> u64 {
        self.instances.iter().map(|instance| instance.mesh.triangles.len() as u64).sum()
    }

    /// The least and greatest corners of a box around all triangles and shapes, or `None` if there are none.
    ///
    /// It holds each mesh's own box, so it is loose around meshes that are turned off the axes. It leaves out endless planes.
    pub fn bounds(&self) -> Option<[[f32; 3]; 2]> {
        self.instance_bounds().flatten().reduce(bounds::union)
    }

    /// The bounds of each instance.
    pub(crate) fn instance_bounds(&self) -> impl Iterator<Item = Option<bounds::Bounds>> {
        let mut known = HashMap::new();
        self.instances.iter().map(move |Instance { mesh, shape, transform, .. }| {
            if let Some(shape) = shape {
                return shape.extent(*transform);
            }
            let local = known.entry(Arc::as_ptr(mesh)).or_insert_with(|| bounds::of_points(&mesh.positions));
            local.filter(|_| !mesh.triangles.is_empty()).map(|local| bounds::transformed(local, transform))
        })
    }
}

/// An empty scene with a black background and a dim ambient light.
impl Default for Scene {
    fn default() -> Self {
        Self {
            instances: Vec::new(),
            lights: Vec::new(),
            ambient: [0.1; 3],
            background: Background::default(),
            phong: None,
            class_names: BTreeMap::new(),
            viewpoints: Vec::new(),
            ignored: Vec::new(),
        }
    }
}

impl FromIterator<Instance> for Scene {
    fn from_iter<I: IntoIterator<Item = Instance>>(instances: I) -> Self {
        Self { instances: instances.into_iter().collect(), ..Self::default() }
    }
}

/// A mesh or an analytic shape, with its materials and a transform.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// A name for people; it does not affect rendering.
    pub name: String,
    /// The geometry, unless it is a shape.
    pub mesh: Arc<Mesh>,
    /// An analytic shape. The mesh is then empty.
    pub shape: Option<Shape>,
    /// What the mesh's material slots refer to. A shape has the first.
    pub materials: Arc<[Material]>,
    /// From the mesh's frame to the scene's, or to its part's. It may scale, shear and mirror.
    pub transform: Pose,
    /// The value in the `semantic` output.
    pub class: u32,
}

impl Instance {
    /// A mesh of one material at the origin, in class 0.
    pub fn new(mesh: impl Into<Arc<Mesh>>, material: Material) -> Self {
        let (mesh, materials) = (mesh.into(), Arc::from([material]));
        Self { name: String::new(), mesh, shape: None, materials, transform: Pose::IDENTITY, class: 0 }
    }

    /// An analytic shape at the origin, in class 0.
    ///
    /// ```
    /// use bitray_scene::{Instance, Material, Shape};
    ///
    /// let ball = Instance::of_shape(Shape::Sphere { radius: 0.1 }, Material::default()).at([1.0, 0.0, 0.1]);
    /// ```
    pub fn of_shape(shape: Shape, material: Material) -> Self {
        static EMPTY: LazyLock<Arc<Mesh>> = LazyLock::new(Arc::default);
        Self { shape: Some(shape), ..Self::new(EMPTY.clone(), material) }
    }

    /// This instance with another transform.
    pub fn with_transform(self, transform: Pose) -> Self {
        Self { transform, ..self }
    }

    /// This instance with `transform` applied after its own.
    #[cfg(feature = "robots")]
    pub(crate) fn moved_by(self, transform: Pose) -> Self {
        Self { transform: transform * self.transform, ..self }
    }

    /// This instance with its origin at `position`.
    pub fn at(self, position: impl Into<[f32; 3]>) -> Self {
        Self { transform: self.transform.with_translation(position), ..self }
    }

    /// This instance with another name.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// This instance in another semantic class.
    pub fn with_class(self, class: u32) -> Self {
        Self { class, ..self }
    }
}

/// A place to look from.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Viewpoint {
    /// A name for people.
    pub name: String,
    /// The camera's rigid pose; it looks along its +X axis, with +Z up in the image.
    #[serde(with = "crate::outline::PoseRows")]
    pub pose: Pose,
    /// The vertical field of view, in degrees.
    pub vertical_fov: f32,
}
