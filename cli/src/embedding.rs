//! What the Python package shares with the command, so that the two behave alike. It is no stable interface.

pub use crate::backend::BackendName;
pub use crate::command::run;
pub use crate::configuration::ConfigArgs;
pub use crate::failure::{Bugs, details};
pub use crate::launch::scalar;
pub use crate::messages::Messages;
pub use crate::process::Process;
pub use crate::summary::Summary;
