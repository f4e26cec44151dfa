//! Ending a hook in time, whatever it is stuck on.
//!
//! A hook promises to end within 3 s as the agent measures it, which includes starting it.

use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

const TIME_LIMIT: Duration = Duration::from_millis(2700);
const OUT_OF_TIME: &str = "out of time; the agent goes on without context";
/// The alarm goes off this much later, so that a wait with a deadline can end first and log why.
const ALARM_DELAY: Duration = Duration::from_millis(100);

fn time_left(start: Instant) -> Duration {
    TIME_LIMIT.saturating_sub(start.elapsed())
}

/// Waits until `source` has input, and fails once the time is up. A socket's own timeout would not
/// do, because the kernel lets it run several percent over.
pub fn await_input(source: impl AsFd, start: Instant) -> Result<()> {
    let timeout = Timespec::try_from(time_left(start))?;
    let mut sources = [PollFd::new(&source, PollFlags::IN)];
    // Any other outcome is left for the read to report.
    ensure!(poll(&mut sources, Some(&timeout)) != Ok(0), OUT_OF_TIME);
    Ok(())
}

/// Has a timer signal end the process. It costs far less than a thread, but cannot log.
pub fn set_alarm(start: Instant) {
    extern "C" fn exit_at_once(_signal: libc::c_int) {
        // SAFETY: `_exit` may be called in a signal handler.
        unsafe { libc::_exit(0) }
    }
    let timeval = |time: Duration| libc::timeval {
        tv_sec: time.as_secs() as _,
        tv_usec: time.subsec_micros() as _,
    };
    let timer = libc::itimerval {
        it_interval: timeval(Duration::ZERO),
        it_value: timeval(time_left(start) + ALARM_DELAY),
    };
    // SAFETY: the handler only exits, and `timer` outlives the call that reads it.
    unsafe {
        libc::signal(
            libc::SIGALRM,
            exit_at_once as *const () as libc::sighandler_t,
        );
        libc::setitimer(libc::ITIMER_REAL, &timer, std::ptr::null_mut());
    }
}

/// Has a thread log the fault and end the process. This also works while the main thread is stuck
/// on a hung file system, where it could not run a signal handler.
pub fn start_thread(start: Instant) {
    let watch = move || {
        std::thread::sleep(time_left(start));
        // The log may be on the file system that hangs, so yet another thread writes to it.
        let _ = std::thread::Builder::new().spawn(|| log::error!("hook: {OUT_OF_TIME}"));
        std::thread::sleep(ALARM_DELAY);
        // SAFETY: this ends the process at once, without running any destructor that could wait
        // for a lock of the stuck thread.
        unsafe { libc::_exit(0) }
    };
    // If no thread can be had, the alarm still ends the process.
    let _ = std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(watch);
}
