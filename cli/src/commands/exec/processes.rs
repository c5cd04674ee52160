//! Runs the user's program, and sees that none of its processes outlives a crash or an interrupt.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{fs, io, ptr, thread};

use crate::interrupt;

const POLL_PERIOD: Duration = Duration::from_millis(5);

/// Runs the program to its end.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    // A process whose parent dies then becomes our child.
    #[cfg(target_os = "linux")]
    // SAFETY: the call only sets a flag of this process.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1)
    };
    let status = wait(command.spawn()?)?;
    if status.signal().or(interrupt::received()).is_some() {
        end_orphans();
    }
    Ok(status)
}

/// Waits for a child, and passes on to it a signal that was meant to stop us.
pub fn wait(mut child: Child) -> io::Result<ExitStatus> {
    let mut has_passed_on = false;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if let Some(signal) = interrupt::received().filter(|_| !has_passed_on) {
            // SAFETY: the child has not been waited for, so the number is still its own.
            unsafe { libc::kill(child.id() as libc::pid_t, signal) };
            has_passed_on = true;
        }
        thread::sleep(POLL_PERIOD);
    }
}

fn end_orphans() {
    let list = format!("/proc/self/task/{}/children", std::process::id());
    let first = || {
        fs::read_to_string(&list)
            .ok()?
            .split(' ')
            .next()?
            .parse()
            .ok()
    };
    // SAFETY: it is a child that has not been waited for, so the number is still its own.
    while let Some(orphan) = first()
        && unsafe { libc::kill(orphan, libc::SIGKILL) } == 0
    {
        // SAFETY: the status may be null.
        unsafe { libc::waitpid(orphan, ptr::null_mut(), 0) };
    }
}
