// Any two instructions, `first` and `second`. They name eight registers, rz, two predicates and pt.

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
`define PORT(it) {it``_dest, it``_a, it``_b, it``_c, it``_dest_span, it``_a_span, it``_b_span, it``_c_span, \
    it``_predicate_dest, it``_guard[2:0], it``_predicate_a[2:0], it``_predicate_b[2:0]}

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
