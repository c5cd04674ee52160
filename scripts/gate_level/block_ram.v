// The ECP5's block RAM, of which yosys has only an empty box. Both ports share one clock.
// A mode that is not modelled stops the simulation.

module DP16KD (
    input CLKA, CEA, OCEA, WEA, RSTA, CSA2, CSA1, CSA0,
    input CLKB, CEB, OCEB, WEB, RSTB, CSB2, CSB1, CSB0,
    input ADA13, ADA12, ADA11, ADA10, ADA9, ADA8, ADA7, ADA6, ADA5, ADA4, ADA3, ADA2, ADA1, ADA0,
    input ADB13, ADB12, ADB11, ADB10, ADB9, ADB8, ADB7, ADB6, ADB5, ADB4, ADB3, ADB2, ADB1, ADB0,
    input DIA17, DIA16, DIA15, DIA14, DIA13, DIA12, DIA11, DIA10, DIA9, DIA8, DIA7, DIA6, DIA5,
        DIA4, DIA3, DIA2, DIA1, DIA0,
    input DIB17, DIB16, DIB15, DIB14, DIB13, DIB12, DIB11, DIB10, DIB9, DIB8, DIB7, DIB6, DIB5,
        DIB4, DIB3, DIB2, DIB1, DIB0,
    output DOA17, DOA16, DOA15, DOA14, DOA13, DOA12, DOA11, DOA10, DOA9, DOA8, DOA7, DOA6, DOA5,
        DOA4, DOA3, DOA2, DOA1, DOA0,
    output DOB17, DOB16, DOB15, DOB14, DOB13, DOB12, DOB11, DOB10, DOB9, DOB8, DOB7, DOB6, DOB5,
        DOB4, DOB3, DOB2, DOB1, DOB0
);
    parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18;
    parameter [127:0] WRITEMODE_A = "NORMAL", WRITEMODE_B = "NORMAL";
    parameter [127:0] REGMODE_A = "NOREG", REGMODE_B = "NOREG";
    parameter [127:0] CSDECODE_A = "0b000", CSDECODE_B = "0b000";
    parameter [127:0] CLKAMUX = "CLKA", CLKBMUX = "CLKB";
    parameter [127:0] RESETMODE = "SYNC", ASYNC_RESET_RELEASE = "SYNC", GSR = "ENABLED";
    parameter [319:0] INITVAL_00 = 0, INITVAL_01 = 0, INITVAL_02 = 0, INITVAL_03 = 0,
        INITVAL_04 = 0, INITVAL_05 = 0, INITVAL_06 = 0, INITVAL_07 = 0, INITVAL_08 = 0,
        INITVAL_09 = 0, INITVAL_0A = 0, INITVAL_0B = 0, INITVAL_0C = 0, INITVAL_0D = 0,
        INITVAL_0E = 0, INITVAL_0F = 0, INITVAL_10 = 0, INITVAL_11 = 0, INITVAL_12 = 0,
        INITVAL_13 = 0, INITVAL_14 = 0, INITVAL_15 = 0, INITVAL_16 = 0, INITVAL_17 = 0,
        INITVAL_18 = 0, INITVAL_19 = 0, INITVAL_1A = 0, INITVAL_1B = 0, INITVAL_1C = 0,
        INITVAL_1D = 0, INITVAL_1E = 0, INITVAL_1F = 0, INITVAL_20 = 0, INITVAL_21 = 0,
        INITVAL_22 = 0, INITVAL_23 = 0, INITVAL_24 = 0, INITVAL_25 = 0, INITVAL_26 = 0,
        INITVAL_27 = 0, INITVAL_28 = 0, INITVAL_29 = 0, INITVAL_2A = 0, INITVAL_2B = 0,
        INITVAL_2C = 0, INITVAL_2D = 0, INITVAL_2E = 0, INITVAL_2F = 0, INITVAL_30 = 0,
        INITVAL_31 = 0, INITVAL_32 = 0, INITVAL_33 = 0, INITVAL_34 = 0, INITVAL_35 = 0,
        INITVAL_36 = 0, INITVAL_37 = 0, INITVAL_38 = 0, INITVAL_39 = 0, INITVAL_3A = 0,
        INITVAL_3B = 0, INITVAL_3C = 0, INITVAL_3D = 0, INITVAL_3E = 0, INITVAL_3F = 0;

    // Each 20 bits hold 18 of the contents.
    localparam [20479:0] INITIAL = {INITVAL_3F, INITVAL_3E, INITVAL_3D, INITVAL_3C, INITVAL_3B,
        INITVAL_3A, INITVAL_39, INITVAL_38, INITVAL_37, INITVAL_36, INITVAL_35, INITVAL_34,
        INITVAL_33, INITVAL_32, INITVAL_31, INITVAL_30, INITVAL_2F, INITVAL_2E, INITVAL_2D,
        INITVAL_2C, INITVAL_2B, INITVAL_2A, INITVAL_29, INITVAL_28, INITVAL_27, INITVAL_26,
        INITVAL_25, INITVAL_24, INITVAL_23, INITVAL_22, INITVAL_21, INITVAL_20, INITVAL_1F,
        INITVAL_1E, INITVAL_1D, INITVAL_1C, INITVAL_1B, INITVAL_1A, INITVAL_19, INITVAL_18,
        INITVAL_17, INITVAL_16, INITVAL_15, INITVAL_14, INITVAL_13, INITVAL_12, INITVAL_11,
        INITVAL_10, INITVAL_0F, INITVAL_0E, INITVAL_0D, INITVAL_0C, INITVAL_0B, INITVAL_0A,
        INITVAL_09, INITVAL_08, INITVAL_07, INITVAL_06, INITVAL_05, INITVAL_04, INITVAL_03,
        INITVAL_02, INITVAL_01, INITVAL_00};

    reg [35:0] rows [0:511];
    reg [35:0] read_a = 0, read_b = 0, held_a = 0, held_b = 0;

    integer row;
    initial begin
        for (row = 0; row < 512; row = row + 1)
            rows[row] = {INITIAL[40 * row + 20 +: 18], INITIAL[40 * row +: 18]};
        if (REGMODE_A != REGMODE_B || CLKAMUX != "CLKA" || CLKBMUX != "CLKB"
                || CSDECODE_A != "0b000" || CSDECODE_B != "0b000"
                || !is_width(DATA_WIDTH_A) || !is_width(DATA_WIDTH_B)
                || (DATA_WIDTH_B == 36 && DATA_WIDTH_A != 36)
                || !is_write_mode(WRITEMODE_A) || !is_write_mode(WRITEMODE_B))
            $fatal(1, "%m: this mode of DP16KD has no model");
    end

    function is_width(input integer width);
        is_width = width == 1 || width == 2 || width == 4 || width == 9 || width == 18
            || width == 36;
    endfunction

    function is_write_mode(input [127:0] mode);
        is_write_mode = mode == "NORMAL" || mode == "READBEFOREWRITE" || mode == "WRITETHROUGH";
    endfunction

    // Where a word starts in its row. Widths under 9 skip the ninth bit of each byte.
    function [5:0] start(input integer width, input [13:0] address);
        case (width)
            36: start = 0;
            18: start = 18 * address[4];
            9: start = 9 * address[4:3];
            default: start = 9 * address[4:3] + (address[2:0] & ~(width - 1));
        endcase
    endfunction

    // The bits of its row that a write changes. In a wide word, the low address bits enable bytes.
    function [35:0] written(input integer width, input [13:0] address);
        begin
            written = {{9{address[3]}}, {9{address[2]}}, {9{address[1]}}, {9{address[0]}}};
            if (width < 18) written = ~36'd0;
            written = (written & ~(~36'd0 << width)) << start(width, address);
        end
    endfunction

    function [35:0] word(input integer width, input [13:0] address, input [35:0] bits);
        word = (bits >> start(width, address)) & ~(~36'd0 << width);
    endfunction

    wire [13:0] address_a = {ADA13, ADA12, ADA11, ADA10, ADA9, ADA8, ADA7, ADA6, ADA5, ADA4, ADA3,
        ADA2, ADA1, ADA0};
    wire [13:0] address_b = {ADB13, ADB12, ADB11, ADB10, ADB9, ADB8, ADB7, ADB6, ADB5, ADB4, ADB3,
        ADB2, ADB1, ADB0};
    wire [17:0] in_a = {DIA17, DIA16, DIA15, DIA14, DIA13, DIA12, DIA11, DIA10, DIA9, DIA8, DIA7,
        DIA6, DIA5, DIA4, DIA3, DIA2, DIA1, DIA0};
    wire [17:0] in_b = {DIB17, DIB16, DIB15, DIB14, DIB13, DIB12, DIB11, DIB10, DIB9, DIB8, DIB7,
        DIB6, DIB5, DIB4, DIB3, DIB2, DIB1, DIB0};

    localparam IS_REGISTERED = REGMODE_B == "OUTREG";
    always @(posedge CLKA) if (OCEA) held_a <= read_a;
    always @(posedge CLKB) if (OCEB) held_b <= read_b;
    always @* if (IS_REGISTERED && (RSTA || RSTB)) $fatal(1, "%m: this reset has no model");
    wire [35:0] word_a = IS_REGISTERED ? held_a : read_a;
    wire [35:0] word_b = IS_REGISTERED ? held_b : read_b;

    // At 36 bits, port A only writes and port B only reads, each with the data pins of both.
    wire [17:0] out_a = DATA_WIDTH_B == 36 ? word_b[17:0] : word_a[17:0];
    wire [17:0] out_b = DATA_WIDTH_B == 36 ? word_b[35:18] : word_b[17:0];
    assign {DOA17, DOA16, DOA15, DOA14, DOA13, DOA12, DOA11, DOA10, DOA9, DOA8, DOA7, DOA6, DOA5,
        DOA4, DOA3, DOA2, DOA1, DOA0} = out_a;
    assign {DOB17, DOB16, DOB15, DOB14, DOB13, DOB12, DOB11, DOB10, DOB9, DOB8, DOB7, DOB6, DOB5,
        DOB4, DOB3, DOB2, DOB1, DOB0} = out_b;

    wire enable_a = CEA && {CSA2, CSA1, CSA0} == 0, write_a = enable_a && WEA && !RSTA;
    wire enable_b = CEB && {CSB2, CSB1, CSB0} == 0, write_b = enable_b && WEB && !RSTB;
    wire is_same_row = address_a[13:5] == address_b[13:5];

    // What a port reads of bits that the other is writing is undefined. Here it is wrong.
    always @(posedge CLKA) begin : port_a
        reg [35:0] old, changed, updated;
        old = rows[address_a[13:5]];
        changed = write_a ? written(DATA_WIDTH_A, address_a) : 0;
        updated = old & ~changed | ({in_b, in_a} << start(DATA_WIDTH_A, address_a)) & changed;
        if (write_a) rows[address_a[13:5]] <= updated;
        if (write_a && WRITEMODE_A == "WRITETHROUGH") old = updated;
        if (write_b && is_same_row) old = old ^ written(DATA_WIDTH_B, address_b);
        if (RSTA) read_a <= 0;
        else if (enable_a && !(write_a && WRITEMODE_A == "NORMAL"))
            read_a <= word(DATA_WIDTH_A, address_a, old);

        if (write_a && write_b) $fatal(1, "%m: writes on both ports at once have no model");
        if (RSTA && RESETMODE != "SYNC") $fatal(1, "%m: an asynchronous reset has no model");
    end

    always @(posedge CLKB) begin : port_b
        reg [35:0] old, changed, updated;
        old = rows[address_b[13:5]];
        changed = write_b ? written(DATA_WIDTH_B, address_b) : 0;
        updated = old & ~changed | ({18'd0, in_b} << start(DATA_WIDTH_B, address_b)) & changed;
        if (write_b) rows[address_b[13:5]] <= updated;
        if (write_b && WRITEMODE_B == "WRITETHROUGH") old = updated;
        if (write_a && is_same_row) old = old ^ written(DATA_WIDTH_A, address_a);
        if (RSTB) read_b <= 0;
        else if (enable_b && !(write_b && WRITEMODE_B == "NORMAL"))
            read_b <= word(DATA_WIDTH_B, address_b, old);

        if (write_b && DATA_WIDTH_A == 36) $fatal(1, "%m: port B cannot write in this mode");
        if (RSTB && RESETMODE != "SYNC") $fatal(1, "%m: an asynchronous reset has no model");
    end
endmodule
