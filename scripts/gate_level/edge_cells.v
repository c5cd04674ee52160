// The cells at the chip's edge, for a simulation that counts cycles and knows no delays.

// Every clock that it makes is its input. It locks a few cycles after power-up.
module EHXPLLL (
    input CLKI, CLKFB, RST, STDBY, PLLWAKESYNC, ENCLKOP, ENCLKOS, ENCLKOS2, ENCLKOS3,
    input PHASESEL1, PHASESEL0, PHASEDIR, PHASESTEP, PHASELOADREG,
    output CLKOP, CLKOS, CLKOS2, CLKOS3, CLKINTFB, REFCLK, LOCK, INTLOCK
);
    parameter CLKI_DIV = 1, CLKFB_DIV = 1, FEEDBK_PATH = "CLKOP", DPHASE_SOURCE = "DISABLED";
    parameter CLKOP_ENABLE = "ENABLED", CLKOP_DIV = 8, CLKOP_CPHASE = 0, CLKOP_FPHASE = 0;
    parameter CLKOS_ENABLE = "DISABLED", CLKOS_DIV = 8, CLKOS_CPHASE = 0, CLKOS_FPHASE = 0;
    parameter CLKOS2_ENABLE = "DISABLED", CLKOS2_DIV = 8, CLKOS2_CPHASE = 0, CLKOS2_FPHASE = 0;
    parameter CLKOS3_ENABLE = "DISABLED", CLKOS3_DIV = 8, CLKOS3_CPHASE = 0, CLKOS3_FPHASE = 0;

    reg [3:0] settling = 0;
    always @(posedge CLKI) if (!LOCK) settling <= settling + 1;
    assign LOCK = &settling;
    assign CLKOS = CLKI;
    assign CLKOS2 = CLKI;
    assign CLKOS3 = CLKI;
    assign {CLKOP, CLKINTFB, REFCLK, INTLOCK} = 0;
endmodule

module ODDRX1F (input SCLK, RST, D0, D1, output Q);
    assign Q = !RST && (SCLK ? D0 : D1);
endmodule

module TRELLIS_IO (inout B, input I, T, output O);
    parameter DIR = "BIDIR";
    initial if (DIR != "BIDIR") $fatal(1, "%m: this direction has no model");
    assign B = T ? 1'bz : I;
    assign O = B;
endmodule
