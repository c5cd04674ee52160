// Replaces yosys's model, a tree of multiplexers that makes a build several times slower.

module LUT4 (input A, B, C, D, output Z);
    parameter [15:0] INIT = 0;
    assign Z = INIT >> {D, C, B, A};
endmodule
