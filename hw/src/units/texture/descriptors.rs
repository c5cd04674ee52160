use heddle_isa::texture as field;

use super::types::*;
use crate::prelude::*;

const ENTRIES: usize = 16;

/// Where [`heddle_isa::texture`] puts each field, but for those of the axes.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct DescriptorLayout {
    base: Bits<7>,
    pitch: Bits<7>,
    channel_size: Bits<7>,
    channels: Bits<7>,
    float: Bits<7>,
    signed: Bits<7>,
    scaled: Bits<7>,
    linear: Bits<7>,
    normalised: Bits<7>,
    tiled: Bits<7>,
}

/// Looks up each sample's descriptor, in a small direct-mapped cache. A hit adds no delay, and a miss
/// holds up all that follows.
#[derive(LogicBlock, Default)]
pub struct DescriptorCache {
    pub clock: Signal<In, Clock>,
    /// Empties it.
    pub reset: Signal<In, Bit>,
    pub sample: Receiver<Sample>,
    pub described: Sender<Described>,
    /// It sets only a request's `line`.
    pub memory: ToData,

    handles: LutRam<LineNumber, 4>,
    descriptors: LutRam<Bits<128>, 4>,
    present: DFF<Bits<ENTRIES>>,
    asked: DFF<Bit>,

    entry: Signal<Local, Bits<4>>,
    hits: Signal<Local, Bit>,
    descriptor: Signal<Local, Bits<128>>,
    setups: [Signal<Local, AxisSetup>; 3],
    setup: Signal<Local, AxisSetup>,
    layout: Signal<Local, TexelLayout>,
    format: Signal<Local, TexelFormat>,
    surface: Signal<Local, Surface>,
    at: Param<DescriptorLayout>,
    /// These three are by axis.
    lasts_at: Vec<Param<Bits<7>>>,
    last_masks: Vec<Param<Bits<28>>>,
    addressings_at: Vec<Param<Bits<7>>>,
    blank_request: Param<LineRequest>,
    tag: Tag<Self>,
}

impl DescriptorCache {
    pub fn new() -> Self {
        let at = |field: heddle_isa::encoding::Field| field.offset.to_bits();
        Self {
            handles: LutRam::new(ENTRIES),
            descriptors: LutRam::new(ENTRIES),
            at: Param::new(DescriptorLayout {
                base: at(field::BASE),
                pitch: at(field::PITCH),
                channel_size: at(field::CHANNEL_SIZE),
                channels: at(field::CHANNELS),
                float: at(field::FLOAT),
                signed: at(field::SIGNED),
                scaled: at(field::SCALED),
                linear: at(field::LINEAR),
                normalised: at(field::NORMALISED),
                tiled: at(field::TILED),
            }),
            lasts_at: field::LAST.map(|it| Param::new(at(it))).into(),
            last_masks: field::LAST.map(|it| Param::new(low_bits(it.width))).into(),
            addressings_at: field::ADDRESSING.map(|it| Param::new(at(it))).into(),
            ..Self::default()
        }
    }
}

impl Logic for DescriptorCache {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, handles, descriptors);
        dff_setup!(self, clock, present, asked);

        // Descriptors that are far apart tend to have the same low bits.
        self.surface.next.handle = self.sample.payload.val().handle;
        self.entry.next = self.surface.val().handle.get_bits::<4>(0) ^ self.surface.val().handle.get_bits::<4>(4);
        self.handles.read_address.next = self.entry.val();
        self.descriptors.read_address.next = self.entry.val();
        self.hits.next = self.present.q.val().get_bit(self.entry.val().index())
            & (self.handles.read_data.val() == self.surface.val().handle);
        self.described.valid.next = self.sample.valid.val() & self.hits.val();
        self.sample.ready.next = self.described.ready.val() & self.hits.val();

        self.memory.request.valid.next = self.sample.valid.val() & !self.hits.val() & !self.asked.q.val();
        self.memory.request.payload.next = self.blank_request.val();
        self.memory.request.payload.next.line = self.surface.val().handle;
        self.memory.response.ready.next = true;
        self.handles.write_enable.next = self.memory.response.valid.val();
        self.handles.write_address.next = self.entry.val();
        self.handles.write_data.next = self.surface.val().handle;
        self.descriptors.write_enable.next = self.memory.response.valid.val();
        self.descriptors.write_address.next = self.entry.val();
        self.descriptors.write_data.next = self.memory.response.payload.val().get_bits::<128>(0);
        if self.memory.request.valid.val() & self.memory.request.ready.val() {
            self.asked.d.next = true;
        }
        if self.memory.response.valid.val() {
            self.asked.d.next = false;
            self.present.d.next = self.present.q.val().replace_bit(self.entry.val().index(), true);
        }
        if self.reset.val() {
            self.asked.d.next = false;
            self.present.d.next = 0.into();
        }

        self.descriptor.next = self.descriptors.read_data.val();
        self.setup.next.is_integer = self.sample.payload.val().integral;
        self.setup.next.is_linear = self.descriptor.val().get_bit(self.at.val().linear.index()) & !self.setup.val().is_integer;
        self.setup.next.is_normalised = self.descriptor.val().get_bit(self.at.val().normalised.index()) & !self.setup.val().is_integer;
        for axis in 0..3 {
            self.setup.next.is_layer = self.sample.payload.val().shape.index() < axis;
            self.setup.next.last = self.descriptor.val().get_bits::<28>(self.lasts_at[axis].val().index()) & self.last_masks[axis].val();
            self.setup.next.addressing = self.descriptor.val().get_bits::<2>(self.addressings_at[axis].val().index());
            if axis == 0 {
                self.setup.next.coordinate = self.sample.payload.val().x;
            } else if axis == 1 {
                self.layout.next.last_y = self.setup.val().last.get_bits::<16>(0);
                self.setup.next.coordinate = self.sample.payload.val().y;
                if self.setup.val().is_layer {
                    self.setup.next.coordinate = 0.into();
                }
            } else {
                self.setup.next.coordinate = self.sample.payload.val().z;
            }
            self.setups[axis].next = self.setup.val();
        }
        self.layout.next.base = self.descriptor.val().get_bits::<32>(self.at.val().base.index());
        self.layout.next.pitch = self.descriptor.val().get_bits::<16>(self.at.val().pitch.index());
        self.layout.next.is_tiled = self.descriptor.val().get_bit(self.at.val().tiled.index());
        self.format.next.channel_size = self.descriptor.val().get_bits::<2>(self.at.val().channel_size.index());
        self.format.next.channels = self.descriptor.val().get_bits::<2>(self.at.val().channels.index());
        if self.format.val().channel_size.all() {
            self.format.next.channel_size = 2.into();
        }
        if self.format.val().channels.all() {
            self.format.next.channels = 2.into();
        }
        self.format.next.is_float = self.descriptor.val().get_bit(self.at.val().float.index());
        self.format.next.is_signed = self.descriptor.val().get_bit(self.at.val().signed.index());
        self.format.next.is_scaled = self.descriptor.val().get_bit(self.at.val().scaled.index());
        self.surface.next.layout = self.layout.val();
        self.surface.next.format = self.format.val();
        self.surface.next.filters = self.setup.val().is_linear;
        self.described.payload.next.x = self.setups[0].val();
        self.described.payload.next.y = self.setups[1].val();
        self.described.payload.next.z = self.setups[2].val();
        self.described.payload.next.surface = self.surface.val();
    }
}
