//! The ECP5 family.

use heddle_placer::Chip;

use crate::flow::Resources;

pub(crate) const BLOCK_RAM_BITS: u32 = 18 << 10;

#[derive(Debug)]
pub(crate) struct Device {
    pub name: &'static str,
    /// How nextpnr is told of it.
    pub option: &'static str,
    pub chip: &'static Chip,
}

const fn device(name: &'static str, option: &'static str, chip: &'static Chip) -> Device {
    Device { name, option, chip }
}

pub(super) static DEVICES: [Device; 10] = [
    // The 12F is the 25F's die, and nextpnr uses all of it.
    device("LFE5U-12F", "--12k", &Chip::SIZE_25),
    device("LFE5U-25F", "--25k", &Chip::SIZE_25),
    device("LFE5U-45F", "--45k", &Chip::SIZE_45),
    device("LFE5U-85F", "--85k", &Chip::SIZE_85),
    device("LFE5UM-25F", "--um-25k", &Chip::SIZE_25),
    device("LFE5UM-45F", "--um-45k", &Chip::SIZE_45),
    device("LFE5UM-85F", "--um-85k", &Chip::SIZE_85),
    device("LFE5UM5G-25F", "--um5g-25k", &Chip::SIZE_25),
    device("LFE5UM5G-45F", "--um5g-45k", &Chip::SIZE_45),
    device("LFE5UM5G-85F", "--um5g-85k", &Chip::SIZE_85),
];

impl Device {
    pub fn resources(&self) -> Resources {
        let [luts, brams, dsps] = self.chip.capacity();
        Resources {
            luts,
            ffs: luts,
            brams,
            dsps,
        }
    }

    pub fn speed_grades(&self) -> &'static [u32] {
        if self.name.contains("5G") {
            &[8]
        } else {
            &[6, 7, 8]
        }
    }
}

/// One particular chip.
#[derive(Clone, Debug)]
pub(crate) struct Fpga {
    pub device: &'static Device,
    pub package: String,
    pub speed: u32,
}
