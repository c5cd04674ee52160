// One request, which may be any, carries a one as its passenger. It must be answered once, and be in
// the cache until then. While its surroundings do not hold it up, it must keep moving until it is empty.

localparam LOAD = 0, STORE = 1, FENCE = 3, MSHRS = 2, PATIENCE = 12;
wire interrupted = reset;
assign reset = !started;
assign request_payload_line[25:3] = 0;
assign request_payload_constant = 0;
assign request_payload_stream = 0;
assign flush_stream = 0;
assign {modification_operation, modification_span, modification_data, modification_expected} = 0;
assign modification_byte_enable[31:1] = {31{modification_byte_enable[0]}};
assign {below_response_payload, rewrite_line, rewrite_slot} = 0;

// The level below owes a response to each request. A one in `fetches` is that of a line.
reg [3:0] owed = 0;
reg [7:0] fetches = 0;
wire asks = below_request_valid && below_request_ready;
wire responds = below_response_valid && below_response_ready;
wire [7:0] is_fetch = asks && below_request_payload_kind != STORE;

// The client gives a modified line back three cycles later, as the atomic unit does.
reg [2:0] modifying = 0;
wire is_free = !modifying[0] && !modifying[2];
assign rewrite_halves = {2{modifying[2]}};

wire takes = request_valid && request_ready && started;
wire helps = !request_valid && !flush && may_modify && may_answer == is_free
    && below_request_ready && below_response_valid == (owed != 0);
reg is_inside = 0, has_come = 0;
reg [5:0] helped = 0;

always @* begin
    if (below_response_valid) assume (owed != 0);
    if (may_answer) assume (is_free);
    if (flush) assume (!flushing);
    if (has_come) assume (!passenger);
    // Only the level below writes odd lines, so no load or atomic that passes finds its line dirty.
    if (request_payload_kind == FENCE) assume (!request_payload_passes);
    else if (request_payload_line[0]) assume (request_payload_passes || request_payload_kind == LOAD);
    else assume (!request_payload_passes || request_payload_kind == STORE);

    if (answer_valid && answered) assert (is_inside);
    if (idle) assert (!is_inside && owed == 0);
    assert ($countones(fetches) <= MSHRS);
    assert (helped < PATIENCE);
end

always @(posedge clock) begin
    owed <= owed + asks - responds;
    fetches <= (fetches | is_fetch << owed) >> responds;
    modifying <= {modifying[1:0], answer_modifies};
    if (takes && passenger) {is_inside, has_come} <= 2'b11;
    if (answer_valid && answered) is_inside <= 0;
    helped <= helps && !idle && !(asks || responds || answer_valid) ? helped + 1 : 0;
end
