//! The ECP5 family.

use crate::flow::Resources;

pub(crate) const BLOCK_RAM_BITS: u32 = 18 << 10;

#[derive(Debug)]
pub(crate) struct Device {
    pub name: &'static str,
    /// How nextpnr is told of it.
    pub option: &'static str,
    /// LUTs, block RAMs and multipliers, as nextpnr counts them.
    size: [u32; 3],
}

const SIZE_25: [u32; 3] = [24_288, 56, 28];
const SIZE_45: [u32; 3] = [43_848, 108, 72];
const SIZE_85: [u32; 3] = [83_640, 208, 156];

const fn device(name: &'static str, option: &'static str, size: [u32; 3]) -> Device {
    Device { name, option, size }
}

pub(super) static DEVICES: [Device; 10] = [
    // The 12F is the 25F's die, and nextpnr uses all of it.
    device("LFE5U-12F", "--12k", SIZE_25),
    device("LFE5U-25F", "--25k", SIZE_25),
    device("LFE5U-45F", "--45k", SIZE_45),
    device("LFE5U-85F", "--85k", SIZE_85),
    device("LFE5UM-25F", "--um-25k", SIZE_25),
    device("LFE5UM-45F", "--um-45k", SIZE_45),
    device("LFE5UM-85F", "--um-85k", SIZE_85),
    device("LFE5UM5G-25F", "--um5g-25k", SIZE_25),
    device("LFE5UM5G-45F", "--um5g-45k", SIZE_45),
    device("LFE5UM5G-85F", "--um5g-85k", SIZE_85),
];

impl Device {
    pub fn resources(&self) -> Resources {
        let [luts, brams, dsps] = self.size;
        Resources {
            luts,
            ffs: luts,
            brams,
            dsps,
        }
    }

    pub fn is_85f(&self) -> bool {
        self.size == SIZE_85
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
