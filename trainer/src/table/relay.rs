//! Lets threads take turns on a file. Each reads a batch, parses it and stores it, so that a batch never leaves
//! one core's cache. Only the parsing overlaps, and batches are stored in the order in which they were read.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};

use crate::support::error::Result;

/// Reading a batch takes about a quarter of its time, so further threads would only wait.
const MOST_THREADS: usize = 4;

struct Source<R, S> {
    /// `None` after the last batch.
    read: Option<R>,
    /// Gives the function that stores, once the latest batch is done with it.
    turn: Receiver<S>,
}

/// Runs until `read` leaves its batch empty, and gives the first error in the order of the batches.
pub(super) fn run<T, S>(
    read: impl FnMut(&mut Vec<T>) -> Result<()> + Send,
    parse: impl Fn(&mut [T]) + Sync,
    store: S,
) -> Result<()>
where
    S: FnMut(&mut Vec<T>) -> Result<()> + Send,
{
    let (first, turn) = channel();
    first.send(store).ok();
    let source = Mutex::new(Source { read: Some(read), turn });
    let take_batch = |batch: &mut Vec<T>| {
        let mut source = source.lock().ok()?;
        let outcome = source.read.as_mut()?(batch);
        if outcome.is_err() || batch.is_empty() {
            source.read = None;
        }
        let (done, next_turn) = channel();
        Some((outcome, std::mem::replace(&mut source.turn, next_turn), done))
    };
    // Says whether to go on. After an error no turn comes, so the other threads stop too.
    let step = |batch: &mut Vec<T>| -> Result<bool> {
        let Some((outcome, turn, done)) = take_batch(batch) else { return Ok(false) };
        let is_last = batch.is_empty();
        if outcome.is_ok() {
            parse(batch);
        }
        let Ok(mut store) = turn.recv() else { return Ok(false) };
        outcome?;
        store(batch)?;
        Ok(done.send(store).is_ok() && !is_last)
    };
    let work = || {
        let mut batch = Vec::new();
        while step(&mut batch)? {}
        Ok(())
    };
    // A short file starts no thread.
    if !step(&mut Vec::new())? {
        return Ok(());
    }
    std::thread::scope(|scope| {
        let threads = rayon::current_num_threads().min(MOST_THREADS);
        let others = Vec::from_iter((1..threads).map(|_| scope.spawn(work)));
        let outcomes = others.into_iter().map(|thread| thread.join());
        outcomes.fold(work(), |all, own| {
            all.and(own.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::error::error;

    /// The doubles of the numbers below 500, up to the batch that fails to be read or to be stored.
    fn doubles(unread: usize, unstored: usize) -> (Vec<usize>, String) {
        let mut numbers = 0..500;
        let mut stored = Vec::new();
        let read = |batch: &mut Vec<usize>| {
            *batch = Vec::from_iter(numbers.next());
            if *batch == [unread] { Err(error!(Data, "unread")) } else { Ok(()) }
        };
        let parse = |batch: &mut [usize]| {
            std::thread::yield_now();
            batch.iter_mut().for_each(|it| *it *= 2);
        };
        let store = |batch: &mut Vec<usize>| {
            if *batch == [2 * unstored] {
                return Err(error!(Data, "unstored"));
            }
            stored.append(batch);
            Ok(())
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        let outcome = pool.install(|| run(read, parse, store));
        (stored, outcome.err().map(|it| it.to_string()).unwrap_or_default())
    }

    #[test]
    fn batches_keep_their_order_and_the_first_error_ends_the_run() {
        let first = |count: usize| Vec::from_iter((0..count).map(|it| 2 * it));
        assert_eq!(doubles(999, 999), (first(500), String::new()));
        assert_eq!(doubles(300, 301), (first(300), "unread".to_owned()));
        assert_eq!(doubles(301, 300), (first(300), "unstored".to_owned()));
    }
}
