pub mod board;
#[cfg(unix)]
pub mod cc;
pub mod compare;
pub mod compile;
pub mod doctor;
pub mod example;
#[cfg(unix)]
pub mod exec;
pub mod fuzz;
pub mod run;
pub mod sweep;
pub mod synth;
pub mod testbench;
pub mod verilog;
