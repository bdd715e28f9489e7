//! Finished outputs in the caller's format.

use super::Executor;
use crate::renderer::plan::memory::MAX_THREADS;
use crate::{Error, Settings, host};
use bitray_core::kernel::{Conversion, Convert, Kernel, Parameters};
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::Buffer;
use bitray_core::{Output, Outputs};

impl Executor {
    /// The kernels that convert these outputs.
    pub fn conversion_kernels(&self, outputs: Outputs) -> impl Iterator<Item = Kernel> {
        outputs.iter().filter_map(|output| self.conversion(output)).map(Kernel::Convert)
    }

    /// Waits for the last launch, and brings one of its outputs to host memory.
    pub fn formatted(&mut self, settings: &Settings, output: Output) -> Result<&[u8], Error> {
        self.require_output(output)?;
        self.sync(settings)?;
        let (bytes, conversion) = (self.formatted_bytes(settings, output), self.conversion(output));
        let length = bytes.div_ceil(4);
        let words = if self.layout.is_in_parts() {
            self.convert_gathered(settings, output)?
        } else {
            let mut buffer = Buffer::Output(output);
            if let Some(conversion) = conversion {
                buffer = Buffer::Formatted;
                self.queue.reserve(buffer, length)?;
                self.convert(settings, output, conversion)?;
            }
            self.queue.download(buffer, length)?;
            self.queue.downloaded(buffer)
        };
        Ok(&bytemuck::cast_slice(words)[..bytes])
    }

    pub(super) fn conversion(&self, output: Output) -> Option<Conversion> {
        Conversion::new(&self.format, output)
    }

    pub(super) fn formatted_bytes(&self, settings: &Settings, output: Output) -> usize {
        self.format.bytes(settings, output, self.layout.cameras[output as usize].len())
    }

    /// Launches the conversion of an output into [`Buffer::Formatted`].
    pub(super) fn convert(
        &mut self,
        settings: &Settings,
        output: Output,
        conversion: Conversion,
    ) -> Result<(), Error> {
        let (arguments, words) =
            (self.arguments(settings, output)?, self.formatted_bytes(settings, output).div_ceil(4));
        self.queue
            .launch(Kernel::Convert(conversion), &Parameters::new(words as u32, State::zero(), arguments))
    }

    /// A batch that was rendered in parts is on the host alone, and so is converted there.
    fn convert_gathered(&mut self, settings: &Settings, output: Output) -> Result<&[u32], Error> {
        let source = self.layout.gathered.as_ref().map_or(&[][..], |gathered| &gathered[output as usize]);
        let Some(conversion) = self.conversion(output) else { return Ok(source) };
        let (arguments, words) =
            (self.arguments(settings, output)?, self.formatted_bytes(settings, output).div_ceil(4));
        self.converted = host::zeroed(words, "the frame in host memory")?;
        for (word, index) in self.converted.iter_mut().zip(0..) {
            *word = conversion.word(&arguments, Uint(index), |at| Uint(source[at.0 as usize])).0;
        }
        Ok(&self.converted)
    }

    fn arguments(&self, settings: &Settings, output: Output) -> Result<Convert<Host>, Error> {
        let cameras = self.layout.cameras[output as usize].len();
        let elements: usize = self.format.shape(settings, output, cameras).product();
        Error::require(
            elements <= MAX_THREADS as usize,
            "the number of elements in an output with a format",
            elements,
            format_args!("{MAX_THREADS} at most"),
        )?;
        let [elements, plane] = [elements, settings.elements(output)].map(|count| Uint(count as u32));
        Ok(Convert { elements, plane, miss: Uint(self.format.miss.to_bits()) })
    }
}
