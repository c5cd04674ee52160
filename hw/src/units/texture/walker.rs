use heddle_isa::abi::LINE_BYTES;

use super::types::*;
use crate::prelude::*;
use crate::primitives::Multiplier;

/// Goes through the texels of a patch, one in a cycle, with x changing fastest. It leaves out those
/// that have no weight, and adds no delay.
///
/// A texel's set in the cache comes from its coordinates, and not from its address. So the cache holds
/// a rectangle of the picture, whatever the pitch.
#[derive(LogicBlock, Default)]
pub struct TexelWalker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// It is taken along with its last texel.
    pub patch: Receiver<Patch>,
    pub read: Sender<TexelRead>,

    /// These two have a bit for each axis: the texel is the second, and the second has weight.
    corner: DFF<Bits<3>>,
    spread: Signal<Local, Bits<3>>,
    axes: [Signal<Local, Neighbours>; 3],
    axis: Signal<Local, Neighbours>,
    places: [Signal<Local, Bits<28>>; 3],
    weights: [Signal<Local, Bits<16>>; 3],
    is_border: Signal<Local, Bit>,
    surface: Signal<Local, Surface>,
    layout: Signal<Local, TexelLayout>,
    format: Signal<Local, TexelFormat>,
    y: Signal<Local, Bits<16>>,
    z: Signal<Local, Bits<16>>,
    /// These two count bytes.
    x: Signal<Local, Word>,
    offset: Signal<Local, Word>,
    row: Signal<Local, Word>,
    limb: Signal<Local, Bits<16>>,
    partial: Signal<Local, Word>,
    weigher: Multiplier,
    share: Signal<Local, Share>,
    /// The line, counted along x and along y.
    across: Signal<Local, Bits<8>>,
    down: Signal<Local, Bits<8>>,
    /// How far left each goes in the number of the set.
    down_shift: Param<Bits<3>>,
    layer_shift: Param<Bits<3>>,
    handle_shift: Param<Bits<3>>,
    tag: Tag<Self>,
}

impl TexelWalker {
    pub fn new(config: &Config) -> Self {
        let set_bits = (config.texture_cache_bytes() / LINE_BYTES).ilog2();
        Self {
            down_shift: Param::number(set_bits / 2),
            layer_shift: Param::number(set_bits - 1),
            handle_shift: Param::number(set_bits - 2),
            ..Self::default()
        }
    }
}

impl Logic for TexelWalker {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        dff_setup!(self, clock, corner);
        self.axes[0].next = self.patch.payload.val().x;
        self.axes[1].next = self.patch.payload.val().y;
        self.axes[2].next = self.patch.payload.val().z;
        self.surface.next = self.patch.payload.val().surface;
        self.layout.next = self.surface.val().layout;
        self.format.next = self.surface.val().format;

        self.spread.next = 0.into();
        self.is_border.next = false;
        for index in 0..3 {
            self.axis.next = self.axes[index].val();
            self.spread.next = self.spread.val().replace_bit(index, self.axis.val().weight.any());
            self.weights[index].next = bit_cast::<16, 8>(self.axis.val().weight);
            if self.corner.q.val().get_bit(index) {
                self.places[index].next = self.axis.val().second;
                self.is_border.next = self.is_border.val() | self.axis.val().second_is_border;
            } else {
                self.places[index].next = self.axis.val().first;
                self.is_border.next = self.is_border.val() | self.axis.val().first_is_border;
                self.weights[index].next = bits::<16>(256) - self.weights[index].val();
            }
        }
        self.partial.next = self.weights[0].val() * self.weights[1].val();
        self.weigher.a.next = self.partial.val().get_bits::<18>(0);
        self.weigher.b.next = bit_cast::<18, 16>(self.weights[2].val());
        self.share.next.weight = self.weigher.product.val().get_bits::<25>(0);
        self.share.next.last = self.corner.q.val() == self.spread.val();
        self.share.next.filters = self.surface.val().filters;
        self.share.next.format = self.format.val();

        self.x.next = (bit_cast::<32, 28>(self.places[0].val()) << self.format.val().channel_size) << self.format.val().channels;
        self.y.next = self.places[1].val().get_bits::<16>(0);
        self.z.next = self.places[2].val().get_bits::<16>(0);
        self.partial.next = self.z.val() * self.layout.val().last_y;
        self.row.next = self.partial.val() + bit_cast::<32, 16>(self.z.val()) + bit_cast::<32, 16>(self.y.val());
        self.offset.next = self.x.val();
        self.across.next = self.x.val().get_bits::<8>(5);
        self.down.next = self.y.val().get_bits::<8>(0);
        if self.layout.val().is_tiled {
            self.offset.next = (((self.x.val() >> 4) << 5) | (self.x.val() & 15)).replace_bit(4, self.row.val().get_bit(0));
            self.row.next = self.row.val().replace_bit(0, false);
            self.across.next = self.x.val().get_bits::<8>(4);
            self.down.next = self.y.val().get_bits::<8>(1);
        }
        self.limb.next = self.row.val().get_bits::<16>(0);
        self.partial.next = self.limb.val() * self.layout.val().pitch;
        self.offset.next = self.offset.val() + (self.partial.val() << 4);
        self.limb.next = self.row.val().get_bits::<16>(16);
        self.partial.next = self.limb.val() * self.layout.val().pitch;
        self.read.payload.next.address = self.layout.val().base + self.offset.val() + (self.partial.val() << 20);
        if self.is_border.val() {
            self.read.payload.next.address = (bit_cast::<32, 26>(self.surface.val().handle) << 5) | 16;
        }
        self.read.payload.next.set = self.across.val()
            + (self.down.val() << self.down_shift.val())
            + (self.z.val().get_bits::<8>(0) << self.layer_shift.val())
            + ((self.surface.val().handle ^ (self.surface.val().handle >> 3)).get_bits::<8>(0) << self.handle_shift.val());
        self.read.payload.next.share = self.share.val();

        self.read.valid.next = self.patch.valid.val();
        self.patch.ready.next = self.read.ready.val() & self.share.val().last;
        if self.patch.valid.val() & self.read.ready.val() {
            self.corner.d.next = ((self.corner.q.val() | !self.spread.val()) + 1) & self.spread.val();
        }
        if self.reset.val() {
            self.corner.d.next = 0.into();
        }
    }
}
