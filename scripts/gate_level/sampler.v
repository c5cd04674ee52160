// RAMs, ROMs and multipliers of enough shapes that yosys uses each mode of the modelled cells.
// No word is read in the cycle in which it is written.

module sampler_ram #(parameter WIDTH = 1, DEPTH_BITS = 1, BYTES = 1, WRITES = 1) (
    input clock, input [95:0] noise, output [35:0] result
);
    localparam BYTE = WIDTH / BYTES;
    (* no_rw_check, ram_style = "block" *) reg [WIDTH-1:0] words [0:(1 << DEPTH_BITS) - 1];
    reg [WIDTH-1:0] word = 0;
    integer index;
    initial for (index = 0; index < 1 << DEPTH_BITS; index = index + 1)
        words[index] = (index * index + WIDTH) * 64'h9e3779b97f4a7c15 >> 28;

    wire [DEPTH_BITS-1:0] from = noise[13:0], to = noise[27:14];
    always @(posedge clock) begin
        for (index = 0; index < BYTES; index = index + 1)
            if (WRITES && noise[28 + index] && from != to)
                words[to][BYTE * index +: BYTE] <= noise[32 + BYTE * index +: BYTE];
        if (WIDTH == 18 && noise[73:70] == 0) word <= 0;
        else if (noise[75:74] != 0) word <= words[from];
    end
    assign result = word;
endmodule

module sampler (input clock, input [95:0] noise, output [13 * 36 - 1:0] results);
    sampler_ram #(1, 14) by_1 (clock, noise, results[0 +: 36]);
    sampler_ram #(2, 13) by_2 (clock, noise, results[36 +: 36]);
    sampler_ram #(4, 12) by_4 (clock, noise, results[72 +: 36]);
    sampler_ram #(9, 11) by_9 (clock, noise, results[108 +: 36]);
    sampler_ram #(18, 10, 2) by_18 (clock, noise, results[144 +: 36]);
    sampler_ram #(36, 9, 4) by_36 (clock, noise, results[180 +: 36]);
    sampler_ram #(32, 9) whole (clock, noise, results[216 +: 36]);
    sampler_ram #(8, 9) shallow (clock, noise, results[252 +: 36]);
    sampler_ram #(36, 8, 1, 0) wide_rom (clock, noise, results[288 +: 36]);
    sampler_ram #(8, 9, 1, 0) narrow_rom (clock, noise, results[324 +: 36]);

    assign results[360 +: 36] = noise[17:0] * noise[35:18];
    assign results[396 +: 36] = $signed(noise[53:36]) * $signed(noise[71:54]);

    (* ram_style = "distributed" *) reg [7:0] bytes [0:15];
    reg [35:0] sum = 1;
    integer index;
    initial for (index = 0; index < 16; index = index + 1) bytes[index] = 37 * index;
    always @(posedge clock) begin
        if (noise[80]) bytes[noise[84:81]] <= noise[95:88];
        sum <= sum + bytes[noise[3:0]];
    end
    assign results[432 +: 36] = sum;
endmodule
