// Compares the sampler's netlist with its source, on random inputs.

module sampler_bench;
    reg clock = 0;
    reg [95:0] noise = 0;
    wire [13 * 36 - 1:0] expected, found;
    sampler source (.clock(clock), .noise(noise), .results(expected));
    gates netlist (.clock(clock), .noise(noise), .results(found));

    initial begin
        repeat (100000) begin
            noise = {$urandom, $urandom, $urandom};
            #1 if (found !== expected) $fatal(1, "these bits differ: %h", found ^ expected);
            clock = 1;
            #1 clock = 0;
        end
        $finish;
    end
endmodule
