// The bits of a payload are all treated alike, so two of each field are enough.

wire interrupted = reset || discard;
assign fetch_request_payload[31:2] = 0;
assign data_request_payload_address[31:2] = 0;
assign data_request_payload_byte_enable[31:2] = 0;
assign data_request_payload_data[255:2] = 0;
assign response_payload[255:2] = 0;
