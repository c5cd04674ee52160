// Gives a board's netlist the ports of the system, which is what the simulated board drives.

module heddle_system (
    input clock, sdram_clock, reset, uart_rx,
    output uart_tx, phase_step,
    output [7:0] leds,
    output sdram_cke, sdram_cs_n, sdram_ras_n, sdram_cas_n, sdram_we_n,
    output [1:0] sdram_bank, sdram_dqm,
    output [12:0] sdram_address,
    output [15:0] sdram_data_out, sdram_data_enable_n,
    input [15:0] sdram_data_in
);
    wire [15:0] sdram_data = &sdram_data_enable_n ? sdram_data_in : 16'bz;
    assign sdram_data_out = sdram_data;
    assign leds = 0;

    gates board (
        @RESET@
        .oscillator(clock), .uart_rx(uart_rx), .uart_tx(uart_tx), .phase_step(phase_step),
        .sdram_cke(sdram_cke), .sdram_cs_n(sdram_cs_n), .sdram_ras_n(sdram_ras_n),
        .sdram_cas_n(sdram_cas_n), .sdram_we_n(sdram_we_n), .sdram_bank(sdram_bank),
        .sdram_address(sdram_address), .sdram_dqm(sdram_dqm), .sdram_data(sdram_data),
        .data_enable_n(sdram_data_enable_n)
    );
endmodule
