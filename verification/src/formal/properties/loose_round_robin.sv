// Watches any one warp. While it stays ready, fewer than WARPS others go before it.

wire [5:0] any_warp;
reg [5:0] warp = 0, passed_over = 0;
assign port_ready[63:WARPS] = 0;

always @(posedge clock) begin
    if (!started) warp <= any_warp;
    passed_over <= started && port_ready[warp] && port_choice_warp != warp && !port_reset ? passed_over + 1 : 0;
end

always @* begin
    assert (port_choice_valid == (port_ready != 0));
    if (port_choice_valid) assert (port_ready[port_choice_warp]);
    assert (passed_over < WARPS);
end
