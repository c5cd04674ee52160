use super::types::*;
use super::{
    Axis, ChannelDecoder, ChannelFilter, DescriptorCache, FILTER_CYCLES, TexelWalker, TextureCache,
};
use crate::common::{Fifo, PipelineRegister, ValidLine};
use crate::prelude::*;

/// Turns samples into colours, in order. It reads a texel in each cycle.
#[derive(LogicBlock, Default)]
pub struct Sampler {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// `ready` does not depend on `valid`.
    pub sample: Receiver<Sample>,
    /// No more may be left waiting than it was built for.
    pub colour: Sender<Colour>,
    /// These two set only a request's `line`.
    pub descriptor_memory: ToData,
    pub texel_memory: ToData,
    pub hits: Signal<Out, Bit>,
    pub misses: Signal<Out, Bit>,

    samples: Fifo<Sample>,
    descriptors: DescriptorCache,
    described: PipelineRegister<Described>,
    axes: [Axis; 3],
    patches: PipelineRegister<Patch>,
    walker: TexelWalker,
    reads: Fifo<TexelRead>,
    cache: TextureCache,
    texel: DFF<Texel>,
    decoders: Vec<ChannelDecoder>,
    filters: Vec<ChannelFilter>,
    finishing: ValidLine<FILTER_CYCLES>,
    colours: Fifo<Colour>,
    share: Signal<Local, Share>,
    word: Signal<Local, Word>,
    gathered: Signal<Local, Colour>,
    tag: Tag<Self>,
}

impl Sampler {
    /// `waiting` colours can be kept until they are taken.
    pub fn new(config: &Config, waiting: u32) -> Self {
        Self {
            samples: Fifo::new(2),
            descriptors: DescriptorCache::new(),
            walker: TexelWalker::new(config),
            reads: Fifo::new(2),
            cache: TextureCache::new(config),
            decoders: each(4, ChannelDecoder::new),
            filters: each(4, |_| ChannelFilter::new()),
            colours: Fifo::new(waiting),
            ..Self::default()
        }
    }
}

impl Logic for Sampler {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, samples, descriptors, described, patches, walker, reads, cache, finishing, colours);
        dff_setup!(self, clock, texel);
        self.samples.reset.next = self.reset.val();
        self.descriptors.reset.next = self.reset.val();
        self.described.reset.next = self.reset.val();
        self.patches.reset.next = self.reset.val();
        self.walker.reset.next = self.reset.val();
        self.reads.reset.next = self.reset.val();
        self.cache.reset.next = self.reset.val();
        self.finishing.reset.next = self.reset.val();
        self.colours.reset.next = self.reset.val();

        Receiver::<Sample>::link(&mut self.sample, &mut self.samples.push);
        Sender::<Sample>::join(&mut self.samples.pop, &mut self.descriptors.sample);
        ToData::link(&mut self.descriptor_memory, &mut self.descriptors.memory);
        Sender::<Described>::join(&mut self.descriptors.described, &mut self.described.push);

        self.axes[0].setup.next = self.described.pop.payload.val().x;
        self.axes[1].setup.next = self.described.pop.payload.val().y;
        self.axes[2].setup.next = self.described.pop.payload.val().z;
        self.patches.push.payload.next.x = self.axes[0].neighbours.val();
        self.patches.push.payload.next.y = self.axes[1].neighbours.val();
        self.patches.push.payload.next.z = self.axes[2].neighbours.val();
        self.patches.push.payload.next.surface = self.described.pop.payload.val().surface;
        self.patches.push.valid.next = self.described.pop.valid.val();
        self.described.pop.ready.next = self.patches.push.ready.val();

        Sender::<Patch>::join(&mut self.patches.pop, &mut self.walker.patch);
        Sender::<TexelRead>::join(&mut self.walker.read, &mut self.reads.push);
        Sender::<TexelRead>::join(&mut self.reads.pop, &mut self.cache.read);
        ToData::link(&mut self.texel_memory, &mut self.cache.memory);
        self.hits.next = self.cache.hits.val();
        self.misses.next = self.cache.misses.val();
        self.texel.d.next.valid = false;
        if self.cache.texel.val().valid & !self.reset.val() {
            self.texel.d.next = self.cache.texel.val();
        }

        self.share.next = self.texel.q.val().share;
        self.gathered.next = 0.into();
        for channel in 0..4 {
            self.decoders[channel].texel.next = self.texel.q.val().bytes;
            self.decoders[channel].format.next = self.share.val().format;
            self.filters[channel].clock.next = self.clock.val();
            self.filters[channel].reset.next = self.reset.val();
            self.filters[channel].valid.next = self.texel.q.val().valid;
            self.filters[channel].word.next = self.decoders[channel].word.val();
            self.filters[channel].share.next = self.share.val();
            self.word.next = self.filters[channel].result.val();
            self.gathered.next = (self.gathered.val() >> 32) | (bit_cast::<128, 32>(self.word.val()) << 96);
        }
        self.finishing.early.next = self.texel.q.val().valid & self.share.val().last;
        self.colours.push.valid.next = self.finishing.late.val();
        self.colours.push.payload.next = self.gathered.val();
        Sender::<Colour>::link(&mut self.colour, &mut self.colours.pop);
    }
}
