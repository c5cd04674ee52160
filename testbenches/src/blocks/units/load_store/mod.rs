mod access_counter;
mod address_stage;
mod arbiter;
mod bank_rows;
mod cache;
mod coalescer;
mod column_map;
mod compare_stage;
mod group_picker;
mod reference;
mod request_stage;
mod responses;
mod results;
mod stimulus;
mod store_buffer;
mod store_crossbar;
mod throttle;
mod translator;
mod whole;
mod widener;

use crate::bench::Testbench;

pub const ALL: &[Testbench] = &[
    arbiter::TESTBENCH,
    widener::TESTBENCH,
    address_stage::TESTBENCH,
    compare_stage::TESTBENCH,
    group_picker::TESTBENCH,
    coalescer::TESTBENCH,
    throttle::TESTBENCH,
    translator::TESTBENCH,
    column_map::TESTBENCH,
    store_buffer::TESTBENCH,
    store_crossbar::TESTBENCH,
    bank_rows::TESTBENCH,
    request_stage::TESTBENCH,
    access_counter::TESTBENCH,
    responses::QUEUE,
    responses::STAGE,
    whole::TESTBENCH,
];
