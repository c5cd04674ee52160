"""A LiteX system with the core, a DRAM and a UART bridge, for LiteX's own simulator."""

import logging
import sys
from pathlib import Path

from litedram.modules import MT41K128M16, MT48LC16M16
from litedram.phy.model import SDRAMPHYModel
from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.build.sim.config import SimConfig
from litex.soc.cores.uart import RS232PHYModel, UARTBone
from litex.soc.integration.soc_core import SoCCore

CLOCK_HZ = 100_000_000
# One has a wider port than the core's, and one a narrower.
DRAMS = {"ddr3": (MT41K128M16, "1:4"), "sdr": (MT48LC16M16, "1:1")}
SERIAL = [
    Subsignal(f"{side}_{name}", Pins(width))
    for side in ["source", "sink"]
    for name, width in [("valid", 1), ("ready", 1), ("data", 8)]
]


def write(export: Path, folder: Path, dram: str) -> None:
    """Writes the sources of a system around an exported core, and `build_sim.sh`."""
    sys.path.insert(0, str(export))
    from heddle_litex import add_heddle

    logging.disable(logging.INFO)
    pins = [("sys_clk", 0, Pins(1)), ("sys_rst", 0, Pins(1)), ("serial", 0, *SERIAL)]
    platform = SimPlatform("SIM", pins, name="its simulator")
    soc = SoCCore(platform, CLOCK_HZ, cpu_type=None, with_uart=False, with_timer=False)
    soc.submodules.crg = CRG(platform.request("sys_clk"))

    # The model needs no training, so the system needs no processor.
    module, rate = DRAMS[dram]
    chip = module(CLOCK_HZ, rate)
    soc.submodules.ddrphy = SDRAMPHYModel(chip, data_width=16, clk_freq=CLOCK_HZ)
    soc.add_sdram("sdram", phy=soc.ddrphy, module=chip, origin=0x4000_0000)
    soc.submodules.bridge = UARTBone(RS232PHYModel(platform.request("serial")), CLOCK_HZ)
    soc.bus.add_master("bridge", soc.bridge.wishbone)
    add_heddle(soc)

    config = SimConfig()
    config.add_clocker("sys_clk", freq_hz=CLOCK_HZ)
    config.add_module("serial2console", "serial")
    platform.build(soc, build_dir=str(folder), sim_config=config, opt_level="O1", jobs=2, run=False)
