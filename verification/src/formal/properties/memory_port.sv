// The bits of a payload are all treated alike, so two of each field are enough.

wire interrupted = reset || stopped;
assign core_code_request_payload[31:7] = 0;
assign core_data_request_payload_line[25:2] = 0;
assign core_data_request_payload_modification_byte_enable[31:2] = 0;
assign core_data_request_payload_modification_data[255:2] = 0;
assign core_data_request_payload_modification_expected[255:2] = 0;
assign memory_response_payload[255:2] = 0;
