//! Launches that may run at the same time.

use heddle_isa::{Kernel, Launch};

use super::{Argument, Device, Finished, Queue};
use crate::Error;

/// A [`Queue`] of launches together with its device, which runs them in [`wait`](Self::wait).
///
/// ```
/// # use heddle_isa::{Config, Launch, assemble};
/// # use heddle_sim::{Backend, Device};
/// # let kernel = assemble("k.s", ".param u64 p\nmov r0, c[p]\natom.add rz, [r0], r0\nexit")?;
/// let config = Config::default().with(["cores=2", "lanes=1"])?;
/// let mut device = Device::new(&config, Backend::Rtl)?;
/// let (left, right) = (device.alloc::<u32>(1)?, device.alloc::<u32>(1)?);
/// let mut streams = device.streams();
/// streams.launch(0, &kernel, Launch::new(1, 32), &[(&left).into()])?;
/// streams.launch(1, &kernel, Launch::new(1, 32), &[(&right).into()])?;
/// let finished = streams.wait()?;
/// assert!(finished[1].cycles.start < finished[0].cycles.end);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "the launches run only in `wait`"]
pub struct Streams<'a> {
    device: &'a mut Device,
    queue: Queue,
}

impl Device {
    /// For launches that may run at the same time.
    pub fn streams(&mut self) -> Streams<'_> {
        Streams {
            device: self,
            queue: Queue::default(),
        }
    }
}

impl Streams<'_> {
    /// Adds a launch to the end of a stream, which any number names. It is checked as by
    /// [`Device::launch`].
    pub fn launch(
        &mut self,
        stream: u32,
        kernel: &Kernel,
        launch: Launch,
        arguments: &[Argument],
    ) -> Result<(), Error> {
        (self.queue).launch(stream, self.device.prepare(kernel, launch, arguments)?);
        Ok(())
    }

    /// As [`Queue::set_priority`].
    pub fn set_priority(&mut self, stream: u32, priority: u8) {
        self.queue.set_priority(stream, priority);
    }

    /// As [`Queue::delay`].
    pub fn delay(&mut self, stream: u32, cycles: u64) {
        self.queue.delay(stream, cycles);
    }

    /// As [`Pending::max_cycles`](crate::Pending::max_cycles), for each launch.
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.queue = self.queue.max_cycles(cycles);
        self
    }

    /// As [`Device::run`].
    pub fn wait(self) -> Result<Vec<Finished>, Error> {
        self.device.run(self.queue)
    }
}
