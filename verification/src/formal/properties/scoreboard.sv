// Keeps its own buffer for a warp, and a list of up to two writes in flight, which finish in any order.
// With DUAL, both instructions of an independent pair may issue at once.

assign `PORT(port_instructions_pair_0_operands) = `OPERANDS(first);
assign `PORT(port_instructions_pair_1_operands) = `OPERANDS(second);

// The instruction buffer of warp 0, which is the one watched. Warp 1 does anything at all.
wire filling, fills_second, issues, executes, flushes, other_reserves, other_at_second;
wire [3:0] other_register;
reg occupied = 0, at_second = 0;
reg [63:0] pair = 0;
wire [31:0] head = at_second ? pair[63:32] : pair[31:0];
wire fills = port_instructions_fetched_valid && !filling;
assign port_instructions_fetched_warp = filling;
assign port_at_second = {other_at_second, at_second};
assign port_reserve_reservations_0_warp = !issues;
assign port_reserve_reservations_0_valid = issues ? executes && writes(head) != 0 : other_reserves;
assign port_reserve_reservations_0_register = register(issues ? head[`DEST] : other_register);
assign port_reserve_reservations_0_span = issues ? span(head[`DEST], head[`DEST_SPAN]) : 0;
assign port_reserve_reservations_0_predicate = issues ? predicate(head[`WRITTEN]) : PT;

// Write n finishes on unit n, or write 1 with the early wake-up. A port that has none of warp 0's
// finishes anything of warp 1's.
wire place;
wire [2:0] finishes;
reg [1:0] flying = 0;
reg [31:0] flight_0 = 0, flight_1 = 0;
reg [2:0] entry_0 = 0, entry_1 = 0;
`define COMPLETION(unit, flight, entry) \
    assign port_completions_``unit``_destination_warp = !finishes[unit]; \
    assign port_completions_``unit``_destination_register = register(finishes[unit] ? flight[`DEST] : other_register); \
    assign port_completions_``unit``_destination_span = span(flight[`DEST], flight[`DEST_SPAN]); \
    assign port_completions_``unit``_destination_predicate = predicate(flight[`WRITTEN]); \
    assign port_completions_``unit``_destination_entry = entry; \
    always @* if (finishes[unit]) assume (flying[unit != 0] && port_completions_``unit``_valid);
`COMPLETION(0, flight_0, entry_0)
`COMPLETION(1, flight_1, entry_1)
`COMPLETION(2, flight_1, entry_1)

wire [31:0] tail = pair[63:32];
wire is_pair_clear, takes_both, reserves_tail;
wire [2:0] tail_entry;
`ifdef DUAL
wire executes_tail;
assign is_pair_clear = port_reserve_both_clear[0] && occupied && !at_second;
assign reserves_tail = takes_both && executes_tail && writes(tail) != 0;
assign tail_entry = port_reserve_entries_1;
assign port_reserve_reservations_1_valid = reserves_tail;
assign port_reserve_reservations_1_warp = !issues;
assign port_reserve_reservations_1_register = register(tail[`DEST]);
assign port_reserve_reservations_1_span = span(tail[`DEST], tail[`DEST_SPAN]);
assign port_reserve_reservations_1_predicate = predicate(tail[`WRITTEN]);
`else
assign {is_pair_clear, reserves_tail} = 0;
`endif

wire reserves = issues && port_reserve_reservations_0_valid;
always @* begin
    if (fills) assume (!occupied);
    if (issues) assume (occupied && port_clear[0]);
    if (reserves) assume (!flying[place]);
    if (takes_both) assume (issues && is_pair_clear && (touches(tail) & writes(head)) == 0);
    if (reserves_tail) assume (!flying[!place]);
end
always @(posedge clock) begin
    if (fills) {occupied, at_second, pair} <= {1'b1, fills_second, second, first};
    if (issues) {occupied, at_second} <= {!at_second && !flushes && !takes_both, 1'b1};
    flying <= flying & ~{finishes[2] || finishes[1], finishes[0]} | reserves << place | reserves_tail << !place;
    if (reserves && !place) {flight_0, entry_0} <= {head, port_reserve_entries_0};
    if (reserves && place) {flight_1, entry_1} <= {head, port_reserve_entries_0};
    if (reserves_tail && place) {flight_0, entry_0} <= {tail, tail_entry};
    if (reserves_tail && !place) {flight_1, entry_1} <= {tail, tail_entry};
    if (reset) {occupied, flying} <= 0;
end

wire [9:0] pending = (flying[0] ? writes(flight_0) : 10'b0) | (flying[1] ? writes(flight_1) : 10'b0);
always @* if (occupied) begin
    if (port_clear[0]) assert ((touches(head) & pending) == 0);
    if (is_pair_clear) assert (((touches(head) | touches(tail)) & pending) == 0);
    if (flying == 0) assert (port_clear[0]);
end
