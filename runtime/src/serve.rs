//! Answers one program's calls.

use std::collections::HashMap;
use std::io;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError};

use crate::Gpu;
use crate::calls::{self, Answer};
use crate::client::Client;
use crate::code::Code;
use crate::session::{Session, State};

/// Serves the program at the other end of `socket` until it ends, and then frees what it had.
///
/// Several programs may share `gpu`. Each call has the GPU to itself.
pub fn serve(socket: UnixStream, gpu: &Mutex<dyn Gpu + Send>) -> io::Result<()> {
    let mut client = Client::new(socket)?;
    let mut state = State::new(client.word()?);
    let table: HashMap<_, _> = calls::all().into_iter().map(|it| (it.name(), it)).collect();
    loop {
        let call = client.next_call();
        let gpu = &mut *gpu.lock().unwrap_or_else(PoisonError::into_inner);
        let mut session = Session {
            state: &mut state,
            client: &mut client,
            gpu,
        };
        let Ok((name, arguments)) = call else {
            session.free_everything();
            return Ok(());
        };
        let status = match table.get(name.as_str()).map(|call| (call, &call.answer)) {
            Some((call, Answer::Session(handler))) => match session.state.sticky {
                Some(code) if !call.ignores_sticky_errors => Err(code),
                _ => handler(&mut session, &arguments),
            },
            _ => {
                session
                    .gpu
                    .tell(format!("error: Heddle does not support `{name}`"));
                Err(Code::NotSupported)
            }
        };
        // If the program has gone, the next read says so.
        _ = client.finish_call(status);
    }
}
