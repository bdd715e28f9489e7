//! A compiled program.

use super::device::Device;
use super::memory::Allocation;
use crate::alarm;
use crate::grid::workgroups;
use crate::program::Program;
use crate::wgsl::{self, Arguments, Pool};
use bitray_core::layout::Buffer;
use bitray_engine::Error;

pub struct Pipeline {
    raw: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    pools: Vec<Pool>,
    /// The unused buffer through which the shader reaches the queue's [alarm].
    pub alarm: Option<Buffer>,
}

impl Pipeline {
    /// # Safety
    /// The program must end, and stay within its buffers and stacks. Only a browser checks that.
    pub unsafe fn new(device: &Device, mut program: Program) -> Result<Self, Error> {
        let alarm = if device.info.emulated { alarm::install(&mut program) } else { None };
        let source = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(wgsl::emit_for(&program, device.target).into()),
        };
        // Without the loop counters that `force_loop_bounding` adds, NVIDIA's driver 580 miscompiles the largest
        // kernel.
        let checks =
            wgpu::ShaderRuntimeChecks { force_loop_bounding: true, ..wgpu::ShaderRuntimeChecks::unchecked() };
        device.checked(|| {
            // SAFETY: the caller vouches for the program.
            let module = unsafe { device.raw.create_shader_module_trusted(source, checks) };
            let raw = device.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            });
            Self {
                layout: raw.get_bind_group_layout(0),
                raw,
                pools: Pool::used_by(&program).collect(),
                alarm,
            }
        })
    }

    pub fn dispatch<'a>(
        &self,
        device: &Device,
        arguments: &'a Allocation,
        memory: impl Fn(Pool) -> &'a Allocation,
        threads: u32,
    ) -> Result<(), Error> {
        let entries: Vec<_> = (self.pools.iter().map(|&pool| (pool as u32, memory(pool))))
            .chain([(Arguments::BINDING, arguments)])
            .map(|(binding, allocation)| wgpu::BindGroupEntry {
                binding,
                resource: allocation.0.as_entire_binding(),
            })
            .collect();
        device.submit(|encoder| {
            let bindings = wgpu::BindGroupDescriptor { label: None, layout: &self.layout, entries: &entries };
            let (mut pass, [columns, rows]) =
                (encoder.begin_compute_pass(&Default::default()), workgroups(threads));
            pass.set_pipeline(&self.raw);
            pass.set_bind_group(0, &device.raw.create_bind_group(&bindings), &[]);
            pass.dispatch_workgroups(columns, rows, 1);
        })
    }
}
