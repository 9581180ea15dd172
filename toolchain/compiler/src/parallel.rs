//! Working through a list on all cores.

use std::sync::Mutex;
use std::thread;

/// The result for each item, in their order.
pub(crate) fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let mut results = Vec::from_iter(items.iter().map(|_| None));
    let jobs = Mutex::new(items.into_iter().zip(&mut results));
    let next = || jobs.lock().expect("no worker panics").next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some((item, result)) = next() {
                    *result = Some(work(item));
                }
            });
        }
    });
    drop(jobs);
    results.into_iter().flatten().collect()
}
