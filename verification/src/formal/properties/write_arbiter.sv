// Watches bank 0 and port 0, which has to give way to port 1. A warp has four beats.

wire interrupted = reset;

// The beat whose row of port 0's register is in bank 0, and whether the write is for that row.
wire [1:0] beat = -ports_0_payload_destination_location_bank;
wire [1:0] spread = ports_0_payload_destination_spread;
wire is_due = ports_0_valid && (beat | spread) == (ports_0_payload_first_thread[4:3] | spread);

wire is_written = writing[0] && writers_0 == 0;
reg was_written = 0;
always @(posedge clock) was_written <= (was_written || is_written) && !ports_0_ready && !reset;

always @* begin
    if (is_written) assert (is_due && !was_written && rows_0_first_thread[4:3] == beat);
    if (is_due && ports_0_ready) assert (is_written || was_written);
    if (is_due && !was_written) assert (writing[0]);
    assert (ports_1_ready && (ports_0_ready || ports_1_valid));
end
