// A warp is picked two cycles after the inputs showed it free to go, and only once until it has issued.
// The exception is the second instruction of a pair, which may follow two cycles after the first.

wire [WARPS - 1:0] guarded = held_0 & buffer_heads_0 | held_1 & buffer_heads_1;
wire [WARPS - 1:0] free = buffer_occupied & scoreboard_clear & ~at_barrier & ~guarded;
wire [WARPS - 1:0] picking = selected_valid << selected_warp;

// The warps in cycles 2 to 4 of the issue pipeline.
reg [WARPS - 1:0] second = 0, third = 0, fourth = 0, free_before = 0, free_earlier = 0;
reg may_be_followed = 0;
wire [WARPS - 1:0] picked = second | third | fourth;

always @(posedge clock) begin
    {free_earlier, free_before} <= {free_before, free & ~(picked | picking)};
    {fourth, third, second} <= reset ? 0 : {third, second, picking};
    may_be_followed <= !follows;
end

always @* begin
    assume (64'(issued_valid) << issued_warp == fourth);
    if (follower_valid) assume (may_be_followed && 64'b1 << follower_warp == second);
    if (selected_valid) assert (selected_warp < WARPS);
    if (selected_valid && follows) assert (picking == third);
    if (selected_valid && !follows) assert (free_earlier[selected_warp] && !picked[selected_warp]);
end
