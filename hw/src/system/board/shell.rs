use super::link::{Executor, FrameReceiver, FrameSender, FrameWord, HostAccess};
use super::sdram::{CorePort, Crossing, HostBridge, HostPort, LineRing, SdramStatus};
use super::uart::{UartReceiver, UartTransmitter};
use super::{
    BoardRegisters, ControlAccess, Leds, Options, PhaseStepper, ResetSequencer, Synchroniser,
};
use crate::prelude::*;

/// All that runs on a [`System`](super::System)'s main clock but the core. Its first ports are the
/// system's, and the last face those of the [`Top`](crate::top::Top).
#[derive(LogicBlock, Default)]
pub struct Shell {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub uart_rx: Signal<In, Bit>,
    pub uart_tx: Signal<Out, Bit>,
    pub phase_step: Signal<Out, Bit>,
    pub leds: Signal<Out, Bits<8>>,
    pub crossing: Crossing,

    pub core_reset: Signal<Out, Bit>,
    pub control: Signal<Out, ControlAccess>,
    pub control_read_data: Signal<In, Word>,
    pub busy: Signal<In, Bit>,
    pub memory_request: Receiver<MemoryRequest>,
    pub memory_response: Sender<Line>,

    resets: ResetSequencer,
    receiver: UartReceiver,
    requests: FrameReceiver,
    executor: Box<Executor>,
    replies: FrameSender,
    transmitter: UartTransmitter,
    registers: BoardRegisters,
    stepper: PhaseStepper,
    core_port: CorePort,
    host_port: HostPort,
    sdram_status: Synchroniser<SdramStatus>,
    lights: Leds,
    /// The core may be far away on the chip.
    was_busy: DFF<Bit>,
    tag: Tag<Self>,
}

impl Shell {
    /// # Panics
    ///
    /// If the options do not pass [`Options::check`].
    pub fn new(config: &Config, options: &Options) -> Self {
        if let Err(error) = options.check(config) {
            panic!("{error}");
        }
        Self {
            receiver: UartReceiver::new(options),
            requests: FrameReceiver::new(options),
            executor: Box::new(Executor::new(config, options)),
            replies: FrameSender::new(),
            transmitter: UartTransmitter::new(options),
            registers: BoardRegisters::new(options),
            stepper: PhaseStepper::new(options),
            core_port: CorePort::new(),
            lights: Leds::new(options.clock_hz),
            ..Self::default()
        }
    }
}

impl Logic for Shell {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            resets,
            receiver,
            requests,
            executor,
            replies,
            transmitter
        );
        clock!(
            self,
            clock,
            registers,
            stepper,
            core_port,
            host_port,
            sdram_status,
            lights
        );
        dff_setup!(self, clock, was_busy);
        self.was_busy.d.next = self.busy.val();

        // The core stays in reset while the SDRAM's clock moves.
        self.resets.pin.next = self.reset.val();
        self.resets.restart.next = self.registers.restart.val() | self.stepper.stepping.val();
        self.core_reset.next = self.resets.core_reset.val();
        self.stepper.wanted.next = self.registers.phase.val();
        self.phase_step.next = self.stepper.step.val();

        // The link.
        self.receiver.reset.next = self.resets.reset.val();
        self.receiver.line.next = self.uart_rx.val();
        self.requests.reset.next = self.resets.reset.val();
        self.requests.byte.next = self.receiver.byte.val();
        Sender::<FrameWord>::join(&mut self.requests.word, &mut self.executor.request);
        self.executor.reset.next = self.resets.reset.val();
        self.executor.busy.next = self.was_busy.q.val();
        self.executor.was_reset.next = self.registers.was_reset.val();
        Sender::<FrameWord>::join(&mut self.executor.reply, &mut self.replies.word);
        self.replies.reset.next = self.resets.reset.val();
        Sender::<Bits<8>>::join(&mut self.replies.byte, &mut self.transmitter.byte);
        self.transmitter.reset.next = self.resets.reset.val();
        self.uart_tx.next = self.transmitter.line.val();

        // Registers.
        Sender::<HostAccess>::join(&mut self.executor.registers, &mut self.registers.access);
        self.executor.register_data.next = self.registers.read_data.val();
        self.registers.reset.next = self.resets.reset.val();
        self.registers.core_reset.next = self.resets.core_reset.val();
        self.registers.frame_dropped.next = self.requests.dropped.val();
        self.registers.control_read_data.next = self.control_read_data.val();
        self.control.next = self.registers.control.val();

        // Memory.
        Sender::<HostAccess>::join(&mut self.executor.memory, &mut self.host_port.request);
        self.executor.memory_data.next = self.host_port.word.val();
        HostBridge::link(&mut self.crossing.host, &mut self.host_port.bridge);
        Receiver::<MemoryRequest>::link(&mut self.memory_request, &mut self.core_port.request);
        Sender::<Line>::link(&mut self.memory_response, &mut self.core_port.response);
        self.core_port.reset.next = self.resets.core_reset.val();
        LineRing::link(&mut self.crossing.lines, &mut self.core_port.ring);
        self.crossing.control.next.running = !self.resets.reset.val();
        self.crossing.control.next.core_running = !self.resets.core_reset.val();
        self.crossing.control.next.read_delay = self.registers.read_delay.val();
        self.sdram_status.d.next = self.crossing.status.val();

        self.lights.events.next.sdram_initialised = self.sdram_status.q.val().initialised;
        self.lights.events.next.connected = !self.registers.was_reset.val();
        self.lights.events.next.byte_received = self.receiver.byte.val().valid;
        self.lights.events.next.byte_sent = self.replies.byte.valid.val();
        self.lights.events.next.frame_dropped = self.requests.dropped.val();
        self.lights.events.next.kernel_running = self.was_busy.q.val();
        self.lights.events.next.memory_access = self.sdram_status.q.val().accessing;
        self.leds.next = self.lights.leds.val();
    }
}
