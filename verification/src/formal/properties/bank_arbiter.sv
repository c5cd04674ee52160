// Three readers ask for anything in any cycle, once they have had an operand.

wire [2:0] asks = {reads_2_valid, reads_1_valid, reads_0_valid};
wire [2:0] granted = {read_granted_2, read_granted_1, read_granted_0};
wire [5:0] banks = {reads_2_location_bank, reads_1_location_bank, reads_0_location_bank};
wire [47:0] rows = {
    reads_2_location_group, reads_2_first_thread, reads_1_location_group, reads_1_first_thread,
    reads_0_location_group, reads_0_first_thread};
wire [3:0] reading = {bank_read_3_valid, bank_read_2_valid, bank_read_1_valid, bank_read_0_valid};
wire [63:0] rows_read = {
    bank_read_3_location_group, bank_read_3_first_thread, bank_read_2_location_group, bank_read_2_first_thread,
    bank_read_1_location_group, bank_read_1_first_thread, bank_read_0_location_group, bank_read_0_first_thread};

reg [2:0] begun = 0;
always @(posedge clock) begun <= begun | {next_operand_2, next_operand_1, next_operand_0};
always @* assume ((asks & ~begun) == 0);

wire [1:0] bank;
wire [2:0] wanting = asks & {banks[5:4] == bank, banks[3:2] == bank, banks[1:0] == bank};
wire [2:0] served = wanting & granted;

integer reader;
always @* begin
    assert ((granted & ~asks) == 0);
    assert ((served & (served - 3'd1)) == 0);
    assert (reading[bank] == (served != 0));
    // No bank stands idle, unless its one port is writing.
    assert (reading[bank] == (wanting != 0 && !(SINGLE_PORTED && writing[bank])));
    for (reader = 0; reader < 3; reader = reader + 1)
        if (served[reader]) assert (rows_read[16 * bank +: 16] == rows[16 * reader +: 16]);
end
