//! SIGINT and SIGTERM.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// The exit status after either signal.
pub const STATUS: u8 = 130;

struct Flags {
    exits_at_once: Arc<AtomicBool>,
    is_interrupted: Arc<AtomicBool>,
}

/// A second signal does no more than the first, since `timeout` and Slurm may send two.
static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags {
        exits_at_once: Arc::new(true.into()),
        is_interrupted: Arc::default(),
    };
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(
            signal,
            STATUS.into(),
            Arc::clone(&flags.exits_at_once),
        )
        .and_then(|_| flag::register(signal, Arc::clone(&flags.is_interrupted)))
        .expect("these signals can be caught");
    }
    flags
});

/// Until [`catch`] there is nothing to save, and a signal ends the program.
pub fn exit_on_signal() {
    LazyLock::force(&FLAGS);
}

/// From now on a signal only sets [`is_interrupted`].
pub fn catch() {
    FLAGS.exits_at_once.store(false, Ordering::SeqCst);
}

/// Ends the program soon after a signal, even if it is waiting for a pipe that has gone quiet.
pub fn exit_if_stuck() {
    std::thread::spawn(|| {
        while !is_interrupted() {
            std::thread::sleep(Duration::from_millis(100));
        }
        std::thread::sleep(Duration::from_secs(2));
        signal_hook::low_level::exit(STATUS.into());
    });
}

pub fn is_interrupted() -> bool {
    FLAGS.is_interrupted.load(Ordering::SeqCst)
}
