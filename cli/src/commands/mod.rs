pub mod board;
pub mod compile;
pub mod doctor;
pub mod example;
pub mod run;
pub mod synth;
pub mod testbench;
pub mod verilog;
