// Three collectors and two units ask for anything in any cycle, once a collector has had an operand.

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
wire [3:0] writing = {bank_writes_3, bank_writes_2, bank_writes_1, bank_writes_0};
wire [7:0] writers = {bank_writer_3, bank_writer_2, bank_writer_1, bank_writer_0};

reg [2:0] begun = 0;
always @(posedge clock) begun <= begun | {next_operand_2, next_operand_1, next_operand_0};
always @* assume ((asks & ~begun) == 0);

wire [1:0] bank;
wire [2:0] wanting = asks & {banks[5:4] == bank, banks[3:2] == bank, banks[1:0] == bank};
wire [2:0] served = wanting & granted;
wire [1:0] offering = {writes_1_valid && writes_1_location_bank == bank, writes_0_valid && writes_0_location_bank == bank};
wire [1:0] written = offering & {write_granted_1, write_granted_0};

integer collector;
always @* begin
    assert ((granted & ~asks) == 0);
    assert ((served & (served - 3'd1)) == 0);
    assert (reading[bank] == (served != 0));
    // No bank stands idle, unless its one port is writing.
    assert (reading[bank] == (wanting != 0 && !(SINGLE_PORTED && writing[bank])));
    for (collector = 0; collector < 3; collector = collector + 1)
        if (served[collector]) assert (rows_read[16 * bank +: 16] == rows[16 * collector +: 16]);

    assert (written != 3 && writing[bank] == (offering != 0) && writing[bank] == (written != 0));
    if (writing[bank]) assert (writers[2 * bank +: 2] == written[1]);
end
