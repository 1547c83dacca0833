//! Stops long work from another thread.
//!
//! The work runs in a thread pool of its own. Its loops call [`check`], which unwinds once it is to stop,
//! so no learner needs an error for that.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::error::{Error, ErrorKind, Result};

const POLL: Duration = Duration::from_millis(50);

thread_local! {
    static MUST_STOP: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Unwinds if this thread's work is to stop.
#[inline]
pub(crate) fn check() {
    if MUST_STOP.with(|flag| flag.get().is_some_and(|flag| flag.load(Ordering::Relaxed))) {
        resume_unwind(Box::new(()));
    }
}

/// Does some work of this library on so many threads, or with 0 on all, and calls `must_stop` now and then.
/// Once that is true, the work is given up, and the result is `None`.
pub fn interruptible<T: Send>(
    threads: usize,
    work: impl FnOnce() -> T + Send,
    mut must_stop: impl FnMut() -> bool,
) -> Result<Option<T>> {
    let flag = Arc::new(AtomicBool::new(false));
    let shared = flag.clone();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(8 << 20)
        .start_handler(move |_| MUST_STOP.with(|own| drop(own.set(shared.clone()))))
        .build()
        .map_err(|cause| Error::new(ErrorKind::Io(std::io::ErrorKind::Other), cause.to_string()))?;
    let (sender, receiver) = mpsc::channel();
    let outcome = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(catch_unwind(AssertUnwindSafe(work)))));
        loop {
            if let Ok(outcome) = receiver.recv_timeout(POLL) {
                return Some(outcome);
            }
            if must_stop() {
                flag.store(true, Ordering::Relaxed);
                return None;
            }
        }
    });
    Ok(outcome.map(|outcome| outcome.unwrap_or_else(|panic| resume_unwind(panic))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_work_stops_on_every_thread_and_other_work_does_not() {
        let endless = || std::iter::repeat_with(check).for_each(drop);
        assert_eq!(interruptible(2, || rayon::join(endless, endless), || true), Ok(None));
        assert_eq!(interruptible(1, check, || false), Ok(Some(())));
    }
}
