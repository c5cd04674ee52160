// Keeps its own buffer for a warp, and a list of up to two writes in flight, which finish in any order.
// Instructions name eight registers, rz, two predicates and pt.

localparam [6:0] RZ = 127;
localparam [2:0] PT = 7;

// Four bits name a register, and two a predicate.
function [6:0] register(input [3:0] name); register = name[3] ? RZ : name[2:0]; endfunction
function [2:0] predicate(input [1:0] name); predicate = name[1] ? PT : name[0]; endfunction
// A wide operand is aligned, and is not rz.
function [1:0] span(input [3:0] name, input [1:0] wish);
    span = name[3] || name[0] || !wish[0] ? 0 : name[1] || !wish[1] ? 1 : 3;
endfunction

// An instruction: dest, a, b, c, two spans, the four predicates, and the spans of b and a.
`define DEST 3:0
`define A 7:4
`define B 11:8
`define C 15:12
`define DEST_SPAN 17:16
`define C_SPAN 19:18
`define WRITTEN 21:20
`define GUARD 23:22
`define PA 25:24
`define PB 27:26
`define B_SPAN 29:28
`define A_SPAN 31:30
wire [31:0] first, second;
`define OPERANDS(it) { \
    register(it[`DEST]), register(it[`A]), register(it[`B]), register(it[`C]), \
    span(it[`DEST], it[`DEST_SPAN]), span(it[`A], it[`A_SPAN]), span(it[`B], it[`B_SPAN]), span(it[`C], it[`C_SPAN]), predicate(it[`WRITTEN]), \
    predicate(it[`GUARD]), predicate(it[`PA]), predicate(it[`PB]) }
`define PORT(half) {port_instructions_pair_``half``_operands_dest, port_instructions_pair_``half``_operands_a, \
    port_instructions_pair_``half``_operands_b, port_instructions_pair_``half``_operands_c, \
    port_instructions_pair_``half``_operands_dest_span, port_instructions_pair_``half``_operands_a_span, \
    port_instructions_pair_``half``_operands_b_span, \
    port_instructions_pair_``half``_operands_c_span, \
    port_instructions_pair_``half``_operands_predicate_dest, port_instructions_pair_``half``_operands_guard[2:0], \
    port_instructions_pair_``half``_operands_predicate_a[2:0], port_instructions_pair_``half``_operands_predicate_b[2:0]}
assign `PORT(0) = `OPERANDS(first);
assign `PORT(1) = `OPERANDS(second);

// What an instruction writes, and all that it touches, as a bit for each register and predicate.
function [9:0] registers(input [3:0] name, input [1:0] wish);
    registers = name[3] ? 0 : (span(name, wish) == 3 ? 15 : span(name, wish) == 1 ? 3 : 1) << name[2:0];
endfunction
function [9:0] predicates(input [1:0] name); predicates = name[1] ? 0 : 256 << name[0]; endfunction
function [9:0] writes(input [31:0] it);
    writes = registers(it[`DEST], it[`DEST_SPAN]) | predicates(it[`WRITTEN]);
endfunction
function [9:0] touches(input [31:0] it);
    touches = writes(it) | registers(it[`A], it[`A_SPAN]) | registers(it[`B], it[`B_SPAN]) | registers(it[`C], it[`C_SPAN])
        | predicates(it[`GUARD]) | predicates(it[`PA]) | predicates(it[`PB]);
endfunction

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

wire reserves = issues && port_reserve_reservations_0_valid;
always @* begin
    if (fills) assume (!occupied);
    if (issues) assume (occupied && port_clear[0]);
    if (reserves) assume (!flying[place]);
end
always @(posedge clock) begin
    if (fills) {occupied, at_second, pair} <= {1'b1, fills_second, second, first};
    if (issues) {occupied, at_second} <= {!at_second && !flushes, 1'b1};
    flying <= flying & ~{finishes[2] || finishes[1], finishes[0]} | reserves << place;
    if (reserves && !place) {flight_0, entry_0} <= {head, port_reserve_entries_0};
    if (reserves && place) {flight_1, entry_1} <= {head, port_reserve_entries_0};
    if (reset) {occupied, flying} <= 0;
end

wire [9:0] pending = (flying[0] ? writes(flight_0) : 10'b0) | (flying[1] ? writes(flight_1) : 10'b0);
always @* if (occupied) begin
    if (port_clear[0]) assert ((touches(head) & pending) == 0);
    if (flying == 0) assert (port_clear[0]);
end
