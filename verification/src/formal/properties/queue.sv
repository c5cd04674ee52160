// Each item is its own number, so none may be lost, repeated or overtaken.

wire interrupted = reset;
reg [3:0] pushed = 0, popped = 0;
assign push_payload = pushed;

always @(posedge clock) begin
    pushed <= reset ? 0 : pushed + (push_valid && push_ready);
    popped <= reset ? 0 : popped + (pop_valid && pop_ready);
end

always @* begin
    assert (pop_valid == (pushed != popped));
    if (pop_valid) assert (pop_payload == popped);
    if (pushed == popped) assert (push_ready);
end
