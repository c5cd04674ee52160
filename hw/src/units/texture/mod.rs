//! The texture units, which execute `tex`. Each is a [`Sampler`]:
//!
//! ```text
//! sample -> descriptor cache -> axes -> walker -> texture cache -> channel decoders -> filters -> colour
//!                  |                                   |
//!                  '------------- (memory) ------------'
//! ```

mod axis;
mod cache;
mod channel;
mod descriptors;
mod filter;
mod sampler;
mod types;
mod walker;

pub use axis::Axis;
pub use cache::TextureCache;
pub use channel::ChannelDecoder;
pub use descriptors::DescriptorCache;
pub use filter::{ChannelFilter, FILTER_CYCLES};
use heddle_isa::Opcode;
use heddle_isa::abi::{LINE_BYTES, WARP_SIZE};
pub use sampler::Sampler;
pub use types::*;
pub use walker::TexelWalker;

use super::regroup::{DatapathShape, Regrouper};
use crate::common::PortMerger;
use crate::prelude::*;

/// Shares a warp's threads out among `texture_units` samplers.
#[derive(LogicBlock, Default)]
pub struct TextureUnit {
    pub clock: Signal<In, Clock>,
    /// Empties the caches too, so that each launch sees what earlier ones wrote.
    pub reset: Signal<In, Bit>,
    pub stream: Signal<In, StreamId>,
    pub port: UnitPort,
    pub memory: ToData,
    pub counts: Signal<Out, Counts>,

    /// Its sources are x, the handle, y and z.
    shell: Regrouper,
    samplers: Vec<Sampler>,
    merger: PortMerger,
    operation: Signal<Local, Operation>,
    modifiers: Signal<Local, Modifiers>,
    sample: Signal<Local, Sample>,
    request: Signal<Local, LineRequest>,
    has_room: Signal<Local, Bit>,
    is_complete: Signal<Local, Bit>,
    last_line: Param<LineNumber>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl TextureUnit {
    pub fn new(config: &Config) -> Self {
        let (width, slots) = (config.texture_units(), 4);
        let groups = slots * WARP_SIZE / width;
        let shape = DatapathShape {
            width,
            spans: Opcode::Texture.spans(),
            slots,
            groups,
        };
        // A lone sampler never has to wait for another.
        let waiting = if width == 1 { 2 } else { groups };
        Self {
            port: UnitPort::new(config),
            shell: Regrouper::new(config, shape),
            samplers: each(width, |_| Sampler::new(config, waiting)),
            merger: PortMerger::new(2 * width, cache::MISSES * width),
            last_line: Param::number(config.memory_bytes() / LINE_BYTES - 1),
            ..Self::default()
        }
    }
}

impl Logic for TextureUnit {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, shell, merger);
        self.shell.reset.next = self.reset.val();
        self.merger.reset.next = self.reset.val();
        UnitPort::link(&mut self.port, &mut self.shell.port);

        // A group's threads enter together, and leave together.
        self.has_room.next = true;
        self.is_complete.next = self.shell.awaited.val().any();
        for index in 0..self.samplers.len() {
            self.has_room.next = self.has_room.val() & self.samplers[index].sample.ready.val();
            self.is_complete.next = self.is_complete.val()
                & (self.samplers[index].colour.valid.val() | !self.shell.awaited.val().get_bit(index));
        }
        self.shell.group.ready.next = self.has_room.val();
        self.shell.arrives.next = self.is_complete.val();

        self.operation.next = self.shell.group.payload.val().operation;
        self.modifiers.next = self.operation.val().modifiers;
        self.sample.next.shape = self.modifiers.val().shape;
        self.sample.next.integral = self.modifiers.val().integral;
        self.counts.next = self.no_counts.val();
        for index in 0..self.samplers.len() {
            self.samplers[index].clock.next = self.clock.val();
            self.samplers[index].reset.next = self.reset.val();
            self.sample.next.x = self.shell.sources[0][index].val();
            self.sample.next.handle = self.shell.sources[1][index].val().get_bits::<26>(5);
            self.sample.next.y = self.shell.sources[2][index].val();
            self.sample.next.z = self.shell.sources[3][index].val();
            self.samplers[index].sample.payload.next = self.sample.val();
            self.samplers[index].sample.valid.next =
                self.shell.group.valid.val() & self.has_room.val() & self.shell.group.payload.val().lanes.get_bit(index);
            self.samplers[index].colour.ready.next = self.is_complete.val() & self.shell.awaited.val().get_bit(index);
            for channel in 0..4 {
                self.shell.results[channel][index].next = self.samplers[index].colour.payload.val().get_bits::<32>(32 * channel);
            }
            ToData::join(&mut self.samplers[index].descriptor_memory, &mut self.merger.clients[2 * index]);
            ToData::join(&mut self.samplers[index].texel_memory, &mut self.merger.clients[2 * index + 1]);
            self.counts.next.texture_hits = self.counts.val().texture_hits + self.samplers[index].hits.val();
            self.counts.next.texture_misses = self.counts.val().texture_misses + self.samplers[index].misses.val();
        }

        // A bad descriptor may point anywhere, so a line past the end of memory becomes the last.
        self.request.next = self.merger.memory.request.payload.val();
        self.request.next.stream = self.stream.val();
        self.request.next.is_texture = true;
        if self.request.val().line > self.last_line.val() {
            self.request.next.line = self.last_line.val();
        }
        self.memory.request.payload.next = self.request.val();
        self.memory.request.valid.next = self.merger.memory.request.valid.val();
        self.merger.memory.request.ready.next = self.memory.request.ready.val();
        Receiver::<Line>::link(&mut self.memory.response, &mut self.merger.memory.response);
    }
}
