// Each request carries its own number. It takes the responses that it waits for, and then its turn,
// so none may be lost, repeated or overtaken.

wire interrupted = reset;
reg [2:0] pushed = 0, answered = 0;
assign newest_passenger = pushed;
assign newest_slot[14:1] = 0;

// The responses that have been asked for and not taken, and those taken for requests yet to have a turn.
reg [3:0] owed = 0, spare = 0;
wire [1:0] asked = push ? newest_evicts + newest_awaits : 0;
wire takes = has_response && takes_response;
wire leaves = turn_valid && turn_ready;
wire [1:0] needed = turn_payload_evicts + turn_payload_awaits;
wire [2:0] held = pushed - answered;

always @(posedge clock) begin
    pushed <= reset ? 0 : pushed + push;
    answered <= reset ? 0 : answered + leaves;
    owed <= reset ? 0 : owed + asked - takes;
    spare <= reset ? 0 : spare + takes - (leaves ? needed : 0);
end

always @* begin
    if (push) assume (held < 4 && (newest_awaits || !newest_fills));
    if (has_response) assume (owed != 0);
    if (turn_valid) assert (held != 0 && passenger == answered && spare >= needed);
    if (held == 0) assert (owed == 0 && spare == 0);
    if (fills) assert (takes && may_fill);
end

// With its responses there and leave to fill, the oldest request has its turn within four cycles.
reg [2:0] waited = 0;
always @(posedge clock)
    waited <= held != 0 && !turn_valid && may_fill && (has_response || owed == 0) && !reset ? waited + 1 : 0;
always @* assert (waited < 4);
