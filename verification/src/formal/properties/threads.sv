// Follows any one thread of a warp. As in the proof of the SIMT stack, it is live until it exits, and has a PC that
// only its own instructions move. At the block barrier it waits for all of its warp's live threads.

localparam START = 0, BRANCH = 1, EXIT = 2, OTHER = 3;
localparam NONE = 0, JOIN = 1, LEAVE = 2, SYNCHRONIZE = 6, BARRIER = 7, HAND_OVER = 8;
localparam THREADS = 3;

wire [1:0] any_thread;
reg [1:0] thread = 0;
always @(posedge clock) if (!started) thread <= any_thread;

// The issue stage: a warp that runs may do anything, at any of four PCs.
wire [1:0] place, target;
wire [THREADS - 1:0] threads, members;
wire [2:0] pc = place + 1;
wire starts = event_change == START;
assign reset = !started;
assign {event_warp, read_warp, peek_warp, mask_warp, event_top_reconvergence_pc, event_reconvergence_pc} = 0;
assign {path_barrier[3:1], path_counted, path_warp_in_block} = 0;
assign event_top_next_pc = pc;
assign event_top_mask = starts ? threads : read_top_mask;
assign event_taken = threads;
assign event_target = target;
assign path_parks = path_request > LEAVE;
assign mask_valid = event_valid && path_request == SYNCHRONIZE;
assign mask_members = members;

reg running = 0, queued = 0, has_acted = 0;
wire stops = event_valid && (path_parks || path_request == NONE);
always @* if (event_valid) begin
    assume (started && !queued && !has_acted && running != starts);
    assume (event_taken != 0 && (event_taken & ~event_top_mask) == 0);
    assume (path_request <= HAND_OVER && (path_request != NONE) == (event_change == OTHER));
    if (path_request == HAND_OVER) assume (interleaving[0]);
end

// The lowest thread of a `warp.sync` leads it, and one outside its mask executes it again.
wire leads = (threads & ~(~0 << thread)) == 0;
wire repeats = path_request == SYNCHRONIZE && !members[thread] && !leads;
reg is_live = 0, is_at_barrier = 0;
reg [2:0] own_pc = 0;

always @(posedge clock) begin
    has_acted <= event_valid;
    queued <= (queued || stops) && !redirect_valid && !finished_valid;
    running <= (running || event_valid) && !finished_valid;
    if (arrival_valid && arrival_ready) is_at_barrier <= 0;
    if (stops) begin
        if (starts) is_live <= event_top_mask[thread];
        if (event_top_mask[thread]) own_pc <= pc;
        if (event_taken[thread]) begin
            if (event_change == BRANCH) own_pc <= target;
            if (event_change == EXIT) is_live <= 0;
            if (path_request == BARRIER) is_at_barrier <= 1;
            if (repeats) own_pc <= place;
        end
    end
end

always @* begin
    if (redirect_valid) assert (queued && trace_mask != 0);
    if (redirect_valid && trace_mask[thread]) assert (is_live && !is_at_barrier && redirect_pc == own_pc);
    if (running && !queued) assert (live[thread] == is_live);
    if (arrival_valid) assert (is_at_barrier == is_live);
    if (finished_valid) assert (queued && !is_live);
end
