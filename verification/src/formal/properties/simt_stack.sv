// Follows any one thread of any one warp. It is live from its warp's start until it exits, and it has
// a PC of its own, which only its own instructions move. A thread that the stack lost would be live when
// its warp ends, or come back at a later PC. One that it duplicated would come back at an earlier PC,
// or after its exit.

localparam START = 0, BRANCH = 1, EXIT = 2, RECONVERGE = 3;
localparam [19:0] NOWHERE = 20'hfffff;
localparam THREADS = 3;

wire any_warp;
wire [1:0] any_thread;
reg warp = 0;
reg [1:0] thread = 0;
always @(posedge clock) if (!started) {warp, thread} <= {any_warp, any_thread};

// The issue stage: any warp that is not with the stack may start, branch, exit or reach its
// reconvergence PC, at any of four PCs.
wire acting, meets_nowhere;
wire [1:0] pc, target, meeting;
wire [THREADS - 1:0] threads;
reg [1:0] running = 0, queued = 0;
wire starts = event_change == START;
assign read_warp = acting;
assign event_warp = acting;
assign event_top_next_pc = pc;
assign event_top_reconvergence_pc = starts ? NOWHERE : read_top_reconvergence_pc;
assign event_top_mask = starts ? threads : read_top_mask;
assign event_taken = threads;
assign event_target = target;
assign event_reconvergence_pc = meets_nowhere ? NOWHERE : meeting;

always @* if (event_valid) begin
    assume (started && acting < WARPS && !queued[acting] && running[acting] != starts);
    assume (event_taken != 0 && (event_taken & ~event_top_mask) == 0);
    if (event_change == RECONVERGE) assume (event_top_next_pc == event_top_reconvergence_pc);
end

reg live = 0;
reg [1:0] own_pc = 0;
always @(posedge clock) begin
    queued <= (queued | event_valid << acting) & ~(redirect_valid << redirect_warp | finished_valid << finished_warp);
    running <= (running | event_valid << acting) & ~(finished_valid << finished_warp);

    if (event_valid && acting == warp) begin
        if (starts) live <= event_top_mask[thread];
        if (event_top_mask[thread]) own_pc <= pc;
        if (event_taken[thread] && event_change == BRANCH) own_pc <= target;
        if (event_taken[thread] && event_change == EXIT) live <= 0;
    end
    if (reset) {running, queued, live} <= 0;
end

always @* begin
    if (redirect_valid && redirect_warp == warp) begin
        assert (queued[warp] && trace_mask != 0);
        if (trace_mask[thread]) assert (live && redirect_pc == own_pc);
    end
    if (running[warp] && !queued[warp] && acting == warp && read_top_mask[thread])
        assert (live && read_top_next_pc == own_pc);
    if (finished_valid && finished_warp == warp) assert (queued[warp] && !live);
end
