//! Shows what the core did in a launch, from the RTL's own signals.
//!
//! ```
//! use heddle_isa::{Config, Launch, assemble};
//! use heddle_report::Recording;
//! use heddle_sim::Device;
//!
//! let source = "s2r r0, %tid.x\nmul r0, r0, r0\nexit";
//! let recording = Recording::default();
//! let config = Config::default().with(["lanes=2", "warps=2"])?;
//! let mut device = Device::builder(&config).probe(recording.probe()).build()?;
//! device.launch(&assemble("square.s", source)?, Launch::new(1, 64), &[])?.wait()?;
//! let page = recording.page(|_file| Some(source.to_owned()));
//! assert!(page.is_some_and(|html| html.contains("mul r0, r0, r0")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Module | Does |
//! |---|---|
//! | `signals` | Names the signals, and reads them in each cycle |
//! | `warps`, `pipeline` | Follow each warp and each instruction |
//! | `profile`, `detail` | Keep totals of the whole launch, and every cycle of a window |
//! | `page`, `listing` | Put those in the page, whose script and style are in `report/page` |
//! | `program` | Keeps the launches and copies of a whole program |
//! | `analysis` | Works out what limits a launch, and what to try, from its `Stats` alone |
//! | `konata` | Streams the pipeline log |
//! | `plot` | Draws a sweep |

mod analysis;
mod collectors;
mod detail;
mod konata;
mod listing;
mod page;
mod pipeline;
mod plot;
mod profile;
mod program;
mod recording;
mod signals;
mod uses;
mod warps;

pub use analysis::{Analysis, Finding, FindingKind, Line, Resource, Roofline};
pub use page::LaunchPage;
pub use plot::{Bar, Speedups, plot};
pub use program::Program;
pub use recording::Recording;
