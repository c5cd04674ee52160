// Three inputs and two outputs. Each packet holds its input, and its number among that input's packets
// for its output. So none may be lost, repeated, overtaken or sent astray.

wire interrupted = reset;
wire [2:0] valid = {inputs_2_valid, inputs_1_valid, inputs_0_valid};
wire [2:0] ready = {inputs_2_ready, inputs_1_ready, inputs_0_ready};
wire [2:0] target;
wire [14:0] packets;
assign {targets_2, targets_1, targets_0} = {3'b0, target[2], 3'b0, target[1], 3'b0, target[0]};
assign {inputs_2_payload, inputs_1_payload, inputs_0_payload} = packets;

wire [1:0] offered = {outputs_1_valid, outputs_0_valid};
wire [1:0] delivered = offered & {outputs_1_ready, outputs_0_ready};
wire [9:0] offers = {outputs_1_payload, outputs_0_payload};
always @* assert ((!offered[0] || offers[4:3] != 3) && (!offered[1] || offers[9:8] != 3));

genvar from, to;
for (from = 0; from < 3; from = from + 1) begin : sources
    wire [5:0] numbers;
    assign packets[5 * from +: 5] = {from[1:0], target[from] ? numbers[5:3] : numbers[2:0]};

    // While it waits it keeps its target, and each other input passes it at most once.
    reg waited = 0, wanted = 0;
    reg [1:0] passed = 0;
    wire waits = valid[from] && !ready[from] && !reset;
    always @(posedge clock) begin
        {waited, wanted} <= {waits, target[from]};
        passed <= waits ? passed + |(valid & ready & (target[from] ? target : ~target)) : 0;
    end
    always @* begin
        if (waited) assume (target[from] == wanted);
        assert (passed < 3);
    end

    for (to = 0; to < 2; to = to + 1) begin : routes
        reg [2:0] sent = 0, received = 0;
        wire is_offered = offered[to] && offers[5 * to + 3 +: 2] == from;
        assign numbers[3 * to +: 3] = sent;
        always @(posedge clock) begin
            sent <= reset ? 0 : sent + (valid[from] && ready[from] && target[from] == to);
            received <= reset ? 0 : received + (is_offered && delivered[to]);
        end
        always @* begin
            if (is_offered) assert (sent != received && offers[5 * to +: 3] == received);
            if (sent != received) assert (offered[to]);
        end
    end
end
