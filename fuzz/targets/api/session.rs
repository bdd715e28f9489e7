//! A renderer, and what the manual says its state must be.

use crate::calls::{Below, Call, CameraCall, PoseCall};
use crate::library::Library;
use bitray_core::{Fidelity, Pose};
use bitray_engine::{All, Error, Placement, Renderer, Settings, Target};
use bitray_fuzz::Number;
use bitray_oracle::Snapshot;
use std::mem::discriminant;
use std::sync::LazyLock;

/// Its backend also panics at a NaN or an infinity.
static USED: LazyLock<Library> = LazyLock::new(|| Library::new(bitray_oracle::flushing_backend()));
static FRESH: LazyLock<Library> = LazyLock::new(|| Library::new(bitray_oracle::backend()));

pub struct Session {
    renderer: Renderer,
    /// For each camera, the last good call of each kind.
    cameras: Vec<Vec<CameraCall>>,
    /// Every placement that ever was.
    handles: Vec<Placement>,
    living: Vec<Body>,
}

#[derive(Clone, Copy)]
struct Body {
    placement: Placement,
    asset: usize,
    /// Of its base, or of every part if it is `direct`.
    pose: Pose,
    direct: bool,
    scale: [f32; 3],
    /// The coordinate of every joint.
    joint: f32,
}

impl Session {
    pub fn new(settings: Settings) -> Self {
        let mut session = Self {
            renderer: Renderer::new(&USED.scenes[0], settings).unwrap(),
            cameras: vec![Vec::new(); settings.cameras as usize],
            handles: Vec::new(),
            living: Vec::new(),
        };
        // Otherwise few episodes would see anything move.
        session.apply(Call::Camera(Below(0), CameraCall::Overlays(vec![Below(0), Below(1)]))).unwrap();
        session.apply(Call::Spawn { overlay: Below(0), asset: Below(1) }).unwrap();
        session
    }

    pub fn apply(&mut self, call: Call) -> Result<(), Error> {
        match call {
            Call::Launch => self.renderer.launch().and_then(|()| self.renderer.sync())?,
            Call::Resize([width, height, cameras]) => {
                self.renderer.resize(width.0, height.0, cameras.0)?;
                let scene = self.cameras[0].iter().filter(|call| matches!(call, CameraCall::Scene(_)));
                let newcomer = scene.cloned().collect();
                self.cameras.resize(cameras.0 as usize, newcomer);
            }
            Call::Fidelity(Below(level)) => self.renderer.set_fidelity(Fidelity::ALL[level as usize])?,
            Call::Samples(Below(count)) => self.renderer.set_samples(count)?,
            Call::Clip(Number(near), Number(far)) => self.renderer.set_clip(near, far)?,
            Call::Camera(Below(camera), call) => {
                call.apply(&mut self.renderer, &USED, camera)?;
                let calls = &mut self.cameras[camera as usize];
                calls.retain(|old| discriminant(old) != discriminant(&call));
                calls.push(call);
            }
            Call::Spawn { overlay, asset } => {
                let placement = self.renderer.spawn(overlay.0, &USED.assets[asset.0 as usize])?;
                self.add(placement, asset, Pose::IDENTITY, [1.0; 3]);
            }
            Call::Despawn(placement) => {
                self.renderer.despawn(self.handle(placement))?;
                self.remove(placement);
            }
            Call::Replace { placement, asset } => {
                let new = self.renderer.replace(self.handle(placement), &USED.assets[asset.0 as usize])?;
                let old = self.remove(placement);
                self.add(new, asset, old.pose, old.scale);
            }
            Call::Pose(placement, call) => self.pose(placement.map(|index| self.handle(index)), call)?,
        }
        Ok(())
    }

    fn handle(&self, index: Below<8>) -> Placement {
        self.handles[index.0 as usize % self.handles.len()]
    }

    fn add(&mut self, placement: Placement, asset: Below<3>, pose: Pose, scale: [f32; 3]) {
        self.handles.push(placement);
        self.living.push(Body { placement, asset: asset.0 as usize, pose, direct: false, scale, joint: 0.0 });
        self.living.sort_by_key(|body| (body.placement.overlay(), body.placement.slot()));
    }

    fn remove(&mut self, index: Below<8>) -> Body {
        let place = self.living.iter().position(|body| body.placement == self.handle(index));
        self.living.remove(place.expect("a stale handle is refused"))
    }

    fn pose(&mut self, placement: Option<Placement>, call: PoseCall) -> Result<(), Error> {
        let is_meant = |body: &&mut Body| placement.is_none_or(|placement| placement == body.placement);
        let bodies: Vec<_> = self.living.iter_mut().filter(is_meant).collect();
        let parts: usize = bodies.iter().map(|body| FRESH.assets[body.asset].part_count()).sum();
        let (renderer, count) = (&mut self.renderer, bodies.len());
        let target = placement.map_or(All.into(), Target::from);
        match call {
            PoseCall::Base(place) => renderer.set_base(target, &vec![Pose::from(place); count]),
            PoseCall::Scale(scale) => renderer.set_scale(target, &vec![<[f32; 3]>::from(scale); count]),
            PoseCall::Joints(Number(joint)) => renderer.set_joints(target, &vec![joint; parts - count]),
            PoseCall::Parts(place) => renderer.set_part_poses(target, &vec![Pose::from(place); parts]),
        }?;
        for body in bodies {
            match call {
                PoseCall::Base(place) => (body.pose, body.direct) = (place.into(), false),
                PoseCall::Scale(scale) => body.scale = scale.into(),
                PoseCall::Joints(Number(joint)) => body.joint = joint,
                PoseCall::Parts(place) => (body.pose, body.direct) = (place.into(), true),
            }
        }
        Ok(())
    }

    pub fn compare_with_fresh(mut self) {
        let mut fresh = self.fresh().unwrap();
        // Flow is the one output that should depend on the past.
        (0..self.cameras.len() as u32).for_each(|camera| self.renderer.reset(camera).unwrap());
        snapshot(&mut fresh).compare(&snapshot(&mut self.renderer)).unwrap();
    }

    fn fresh(&self) -> Result<Renderer, Error> {
        let mut renderer = Renderer::new(&FRESH.scenes[0], *self.renderer.settings())?;
        renderer.set_frame_number(self.renderer.frame_number());
        for (calls, camera) in self.cameras.iter().zip(0..) {
            calls.iter().try_for_each(|call| call.apply(&mut renderer, &FRESH, camera))?;
        }
        // Ids follow from slots, so gaps are filled until everything is in place.
        let mut fillers = Vec::new();
        for body in &self.living {
            let spawn_filler =
                |renderer: &mut Renderer| renderer.spawn(body.placement.overlay(), &FRESH.assets[0]);
            let mut filler = spawn_filler(&mut renderer)?;
            while filler.slot() < body.placement.slot() {
                fillers.push(filler);
                filler = spawn_filler(&mut renderer)?;
            }
            renderer.despawn(filler)?;
            body.spawn(&mut renderer)?;
        }
        fillers.into_iter().try_for_each(|filler| renderer.despawn(filler))?;
        Ok(renderer)
    }
}

impl Body {
    fn spawn(&self, renderer: &mut Renderer) -> Result<(), Error> {
        let asset = &FRESH.assets[self.asset];
        let placement = renderer.spawn(self.placement.overlay(), asset)?;
        renderer.set_scale(placement, &[self.scale])?;
        if self.direct {
            return renderer.set_part_poses(placement, &vec![self.pose; asset.part_count()]);
        }
        renderer.set_joints(placement, &vec![self.joint; asset.joint_count()])?;
        renderer.set_base(placement, &self.pose)
    }
}

fn snapshot(renderer: &mut Renderer) -> Snapshot {
    renderer.launch().unwrap();
    // A pose may put a part out of range. That is reported once, and the frame is good.
    let report = renderer.sync();
    assert!(matches!(report, Ok(()) | Err(Error::HiddenPart { .. })), "{report:?}");
    renderer.frame().unwrap().into()
}
