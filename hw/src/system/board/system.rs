use super::sdram::{Crossing, SdramDomain};
use super::{Options, SdramPins, Shell};
use crate::prelude::*;
use crate::top::Top;

/// A whole board but for its PLL and its I/O buffers.
///
/// No output depends on an input within the cycle.
#[derive(LogicBlock, Default)]
pub struct System {
    pub clock: Signal<In, Clock>,
    /// For the `sdram` pins. It need not be related to `clock`, but is no slower.
    pub sdram_clock: Signal<In, Clock>,
    /// Asynchronous and active high. Hold it while the PLL is not locked. The system resets itself
    /// at power-up even without it.
    pub reset: Signal<In, Bit>,
    /// From the host. Asynchronous.
    pub uart_rx: Signal<In, Bit>,
    pub uart_tx: Signal<Out, Bit>,
    pub sdram: SdramPins,
    /// Each low pulse must delay the SDRAM's clock by one of [`Options::phase_steps`].
    pub phase_step: Signal<Out, Bit>,
    /// 1 is lit. See [`LedEvents`](super::LedEvents).
    pub leds: Signal<Out, Bits<8>>,

    shell: Box<Shell>,
    memory: Box<SdramDomain>,
    gpu: Box<Top>,
    tag: Tag<Self>,
}

impl System {
    /// # Panics
    ///
    /// If the options do not pass [`Options::check`].
    pub fn new(config: &Config, options: &Options) -> Self {
        Self {
            shell: Box::new(Shell::new(config, options)),
            memory: Box::new(SdramDomain::new(options)),
            gpu: Box::new(Top::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for System {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, shell, gpu);
        self.shell.reset.next = self.reset.val();
        self.shell.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.shell.uart_tx.val();
        self.phase_step.next = self.shell.phase_step.val();
        self.leds.next = self.shell.leds.val();

        self.memory.clock.next = self.sdram_clock.val();
        Crossing::join(&mut self.shell.crossing, &mut self.memory.crossing);
        SdramPins::link(&mut self.sdram, &mut self.memory.pins);

        self.gpu.reset.next = self.shell.core_reset.val();
        self.gpu.control.write.next = self.shell.control.val().write;
        self.gpu.control.address.next = self.shell.control.val().address;
        self.gpu.control.write_data.next = self.shell.control.val().data;
        self.shell.control_read_data.next = self.gpu.control.read_data.val();
        self.shell.busy.next = self.gpu.busy.val();
        Sender::<MemoryRequest>::join(&mut self.gpu.memory_request, &mut self.shell.memory_request);
        Sender::<Line>::join(
            &mut self.shell.memory_response,
            &mut self.gpu.memory_response,
        );
    }
}
