// The second instruction of warp 0's pair goes along with the first only if it need not wait for it. Two units read
// their operands in any order, so it may overwrite a source of the first only in the same unit.

assign `PORT(pair_0_operands) = `OPERANDS(first);
assign `PORT(pair_1_operands) = `OPERANDS(second);

wire is_independent = pair_0_unit != 0 && pair_1_unit != 0 && (touches(second) & writes(first)) == 0
    && (pair_0_unit == pair_1_unit || (touches(first) & writes(second)) == 0);
reg may_pair = 0;
reg [1:0] was_clear = 0;

always @(posedge clock) begin
    if (fill_valid && fill_warp == 0) may_pair <= is_independent;
    was_clear <= {was_clear[0], both_clear[0]};
end

always @* begin
    assume (fill_warp < WARPS);
    if (goes && selected_warp == 0) begin
        assert (selected_valid && may_pair && was_clear[1] && !interleaving[0]);
        assert (!selected_pc[0] && selected_pc + 20'd1 != reconvergence_pc);
        assert (!(second_unit[0] && held_0[0]) && !(second_unit[1] && held_1[0]));
    end
end
