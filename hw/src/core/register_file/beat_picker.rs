use crate::prelude::*;

/// Finds an instruction's next beat. Combinational.
#[derive(LogicBlock, Default)]
pub struct BeatPicker {
    /// The first thread of each beat that the instruction has.
    pub beats: Signal<In, ThreadMask>,
    /// The first thread of the earliest beat that may be picked.
    pub from: Signal<In, ThreadId>,
    pub first_thread: Signal<Out, ThreadId>,
    /// No beat follows it.
    pub last: Signal<Out, Bit>,

    found: Signal<Local, Bit>,
    /// The beats' first threads. On a core that leaves no beat out there are none, and it just counts.
    starts: Vec<Param<ThreadId>>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl BeatPicker {
    pub fn new(config: &Config) -> Self {
        let skips = config.skips_empty_beats() || config.has_scalar_path();
        Self {
            starts: each(config.beats() * u32::from(skips), |beat| {
                Param::number(beat * config.lanes())
            }),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for BeatPicker {
    #[hdl_gen]
    fn update(&mut self) {
        self.first_thread.next = self.from.val() & self.geometry.val().last_beat;
        self.last.next = self.first_thread.val() == self.geometry.val().last_beat;
        self.found.next = false;
        for beat in 0..self.starts.len() {
            if self.beats.val().get_bit(self.starts[beat].val().index())
                & ((self.from.val() & self.geometry.val().last_beat) <= self.starts[beat].val())
            {
                self.last.next = !self.found.val();
                if !self.found.val() {
                    self.first_thread.next = self.starts[beat].val();
                }
                self.found.next = true;
            }
        }
    }
}
