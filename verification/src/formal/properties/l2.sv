// Follows the lowest bit of line 0, among three loads and stores of it and of a line that evicts it. One load, which may be any, has an odd
// ticket. It must get what the stores before it left there, whether the line has stayed, or gone to memory and back.

localparam LOAD = 0, STORE = 1, EXCHANGE = 9, REQUESTS = 3;
assign reset = !started;
assign {invalidate, flush, flusher} = 0;
assign {request_payload_client_core, request_payload_client_purpose, request_payload_partition} = 0;
wire is_watched;
assign request_payload_client_ticket = is_watched;
assign request_payload_request_kind[1] = 0;
assign {request_payload_request_line[25:2], request_payload_request_line[0]} = 0;
assign {request_payload_request_stream, request_payload_request_is_texture} = 0;
`define ASKED(field) request_payload_request_modification_``field
assign `ASKED(operation) = EXCHANGE;
assign {`ASKED(span), `ASKED(data)[255:1], `ASKED(expected)} = 0;
assign `ASKED(byte_enable)[31:2] = {30{`ASKED(byte_enable)[1]}};

// Memory answers in order. `answers` has that bit of each line that it owes.
reg stored = 1;
reg [3:0] owed = 0;
reg [7:0] answers = 0;
wire asks = memory_request_valid && memory_request_ready && started;
wire responds = memory_response_valid && memory_response_ready;
wire is_ours = memory_request_payload_line == 0;
wire [7:0] answer = asks && is_ours && stored;
assign memory_response_payload = answers[0];
// The proof of the cache has the stalls, which would make this search too long.
assign {memory_request_ready, response_ready} = 2'b11;

wire takes = request_valid && request_ready && started;
wire is_followed = request_payload_request_line == 0;
reg latest = 1, expected = 0, has_come = 0, is_inside = 0;
reg [2:0] taken = 0;

always @* begin
    if (memory_response_valid) assume (owed != 0);
    if (request_valid) assume (taken < REQUESTS);
    if (is_watched) assume (!has_come && is_followed && request_payload_request_kind == LOAD);
    if (response_valid && response_payload_client_ticket[0])
        assert (is_inside && response_payload_line[0] == expected);
end

always @(posedge clock) begin
    owed <= owed + asks - responds;
    answers <= (answers | answer << owed) >> responds;
    if (asks && is_ours && memory_request_payload_kind == STORE && memory_request_payload_modification_byte_enable[0])
        stored <= memory_request_payload_modification_data[0];

    taken <= taken + takes;
    if (takes && is_followed && request_payload_request_kind == STORE && `ASKED(byte_enable)[0])
        latest <= `ASKED(data)[0];
    if (takes && is_watched) {expected, has_come, is_inside} <= {latest, 2'b11};
    if (response_valid && response_ready && response_payload_client_ticket[0]) is_inside <= 0;
end
