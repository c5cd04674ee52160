// Warp 0 is held from a unit exactly while it has unread instructions for the other one. The other
// warps do anything at all. A unit's queue and its collector hold nine instructions.

`define UNIT(unit) \
    reg [3:0] unread_``unit = 0; \
    wire [1:0] enters_``unit = entered_``unit``_warp == 0 ? entered_``unit``_count : 0; \
    wire leaves_``unit = collected_``unit``_valid && collected_``unit``_warp == 0; \
    always @(posedge clock) unread_``unit <= reset ? 0 : unread_``unit + enters_``unit - leaves_``unit; \
    always @* begin \
        assume (entered_``unit``_warp < WARPS && collected_``unit``_warp < WARPS); \
        assume (unread_``unit + enters_``unit <= 9 && unread_``unit >= leaves_``unit); \
    end
`UNIT(0)
`UNIT(1)

always @* assert (held_0[0] == (unread_1 != 0) && held_1[0] == (unread_0 != 0));
