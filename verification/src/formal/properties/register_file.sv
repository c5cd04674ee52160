// Marks any one row of a warp's four registers in the first cycle, and issues any instructions to both
// units. Each carries the names of its operands in its PC. In lane 0, an operand must show the mark
// exactly when it is that row. Writes that enable no lane go on competing for the banks.

localparam [6:0] RZ = 127;
localparam LOAD_STORE = 1, ARITHMETIC = 2;

function [6:0] register(input [2:0] name); register = name[2] ? RZ : name[1:0]; endfunction

`define ISSUE(port, kind) \
    wire [8:0] port``_names; \
    assign port``_payload_unit = kind; \
    assign port``_payload_operation_pc = port``_names; \
    assign port``_payload_a = register(port``_names[2:0]); \
    assign port``_payload_b = register(port``_names[5:3]); \
    assign port``_payload_c = register(port``_names[8:6]); \
    assign port``_payload_operation_destination_warp = 0; \
    assign port``_payload_register_base = 0; \
    assign port``_payload_scalar = 0; \
    always @* assume (port``_payload_operation_execute_mask != 0);
`ISSUE(port_issued_0, LOAD_STORE)
`ISSUE(port_issued_1, ARITHMETIC)

// The register and the beat that hold the mark.
reg [2:0] marked = 0;
wire write_beat;
assign units_0_write_payload_first_thread = {write_beat, 4'b0};
assign units_0_write_payload_lanes = !started;
assign units_0_write_payload_destination_location_group = 0;
assign units_0_write_payload_destination_spread = 0;
assign units_0_write_data_0 = 1;
assign {offsets_0, offsets_1, offsets_2, offsets_3} = 0;
assign units_1_write_payload_lanes = 0;
always @* if (!started) assume (units_0_write_valid && units_0_write_ready);
always @(posedge clock) if (!started) marked <= {units_0_write_payload_destination_location_bank, write_beat};

`define BEAT(unit) \
    wire [8:0] names_``unit = units_``unit``_beat_payload_operation_pc; \
    wire beat_``unit = units_``unit``_beat_payload_first_thread[4]; \
    always @* if (units_``unit``_beat_valid) begin \
        assert (units_``unit``_operands_0_0[0] == ({names_``unit[2:0], beat_``unit} == marked)); \
        assert (units_``unit``_operands_1_0[0] == ({names_``unit[5:3], beat_``unit} == marked)); \
        assert (units_``unit``_operands_2_0[0] == ({names_``unit[8:6], beat_``unit} == marked)); \
    end
`BEAT(0)
`BEAT(1)
