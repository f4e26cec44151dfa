//! Learning that an idle agent has drawn something, such as a dialog, without polling its screen.
//!
//! Only Linux reports writes to a terminal. Elsewhere no tripwire can be set up.

pub struct Tripwire {
    /// Makes the next write trip it. It stays silent after that until this is called again.
    pub arm: Box<dyn Fn()>,
}

impl Tripwire {
    /// Watches this process's terminal, which the agent shares, and calls `on_write` when tripped.
    #[cfg(target_os = "linux")]
    pub fn set_up(on_write: impl Fn() + Send + 'static) -> Option<Self> {
        use std::fs::File;
        use std::io::Read;

        use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

        let terminal = rustix::termios::ttyname(std::io::stdin(), Vec::new()).ok()?;
        let watches = inotify::init(CreateFlags::CLOEXEC).ok()?;
        let mut events = File::from(watches.try_clone().ok()?);
        std::thread::spawn(move || {
            while events.read(&mut [0; 1024]).is_ok() {
                on_write();
            }
        });
        let arm = Box::new(move || {
            // This fails if the pane is closing, or if the user has no watches left.
            let _ = inotify::add_watch(
                &watches,
                &terminal,
                WatchFlags::MODIFY | WatchFlags::ONESHOT,
            );
        });
        Some(Self { arm })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn set_up(_on_write: impl Fn() + Send + 'static) -> Option<Self> {
        None
    }
}
