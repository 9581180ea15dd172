//! Reading, tracing and encoding different frames at the same time.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{Scope, scope};

/// The most memory for frames that wait to be traced, and as much again for finished pictures.
const WAITING_BYTES: usize = 2 << 30;

/// The threads on either side of the tracing. Each holds one frame, which bounds the memory.
#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    readers: usize,
    encoders: usize,
}

impl Lanes {
    /// Suits the machine, and frames of so many shapes and pixels.
    pub fn new(shapes: usize, pixels: usize) -> Self {
        const BYTES_PER_SHAPE: usize = 200;
        const BYTES_PER_PIXEL: usize = 24;
        let lanes = |wanted: usize, bytes: usize| wanted.min(WAITING_BYTES / bytes.max(1)).max(1);
        let threads = rayon::current_num_threads().min(16);
        Self {
            readers: lanes(threads.div_ceil(4), shapes * BYTES_PER_SHAPE),
            encoders: lanes(threads.div_ceil(2), pixels * BYTES_PER_PIXEL),
        }
    }

    /// Takes each index below `count` through the four steps. `trace`, on this thread, and `deliver`
    /// get them in order.
    ///
    /// # Errors
    /// A step failed. The frames before that one are delivered all the same.
    pub fn run<Read: Send, Traced: Send, Encoded: Send, Error: Send>(
        self,
        count: usize,
        read: impl Fn(usize) -> Result<Read, Error> + Sync,
        mut trace: impl FnMut(usize, Read) -> Result<Traced, Error>,
        encode: impl Fn(Traced) -> Result<Encoded, Error> + Sync,
        mut deliver: impl FnMut(Encoded) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let (read, encode) = (&read, &encode);
        scope(|scope| {
            let reader = |first| lane(scope, (first..count).step_by(self.readers).map(read));
            let readers = (0..self.readers).map(reader).collect();
            let encoder = |_| {
                let (sender, pictures) = sync_channel(0);
                (sender, lane(scope, pictures.into_iter().map(encode)))
            };
            let (senders, encoders): (Vec<SyncSender<Traced>>, _) =
                (0..self.encoders).map(encoder).unzip();
            let delivery =
                scope.spawn(move || in_turn(encoders).try_for_each(|encoded| deliver(encoded?)));

            let mut traced = Ok(());
            for (index, frame) in in_turn(readers).enumerate() {
                let picture = frame.and_then(|frame| trace(index, frame));
                match picture.map(|picture| senders[index % senders.len()].send(picture)) {
                    Ok(Ok(())) => continue,
                    // Delivery has failed, and tells why.
                    Ok(Err(_)) => {}
                    Err(error) => traced = Err(error),
                }
                break;
            }
            drop(senders);
            let delivered = delivery.join().expect("delivering does not panic");
            delivered.and(traced)
        })
    }
}

/// Works through `items` on a new thread, one ahead of the receiver and for as long as that lives.
fn lane<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    mut items: impl Iterator<Item = T> + Send + 'scope,
) -> Receiver<T> {
    let (sender, receiver) = sync_channel(0);
    scope.spawn(move || items.all(|item| sender.send(item).is_ok()));
    receiver
}

/// One item from each lane in turn, until one has ended.
fn in_turn<T>(lanes: Vec<Receiver<T>>) -> impl Iterator<Item = T> {
    (0..lanes.len())
        .cycle()
        .map_while(move |lane| lanes[lane].recv().ok())
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    const LANES: Lanes = Lanes {
        readers: 3,
        encoders: 2,
    };

    #[test]
    fn a_failure_in_any_step_keeps_the_frames_before_it() {
        for failing in 0..5 {
            let step = |step, index| match (step, index) == (failing, 17) {
                true => Err(step),
                false => Ok(index),
            };
            let mut delivered = Vec::new();
            let outcome = LANES.run(
                40,
                |index| step(0, index),
                |_, index| step(1, index),
                |index| step(2, index),
                |index| step(3, index).map(|index| delivered.push(index)),
            );
            assert_eq!(outcome.err(), (failing < 4).then_some(failing));
            assert_eq!(
                delivered,
                Vec::from_iter(0..if failing < 4 { 17 } else { 40 })
            );
        }
    }

    #[test]
    fn the_steps_overlap_and_few_frames_are_under_way() {
        // It opens only while three frames are each in another step.
        let (meeting, under_way) = (Barrier::new(3), AtomicUsize::new(0));
        let meet = |index: usize, wanted: usize| {
            if index == wanted {
                meeting.wait();
            }
            Ok(index)
        };
        let outcome = LANES.run(
            200,
            |index| match under_way.fetch_add(1, SeqCst) < 3 + 1 + 2 + 1 {
                true => meet(index, 12),
                false => Err("too many frames are held"),
            },
            |_, index| meet(index, 11),
            |index| meet(index, 10),
            |_| {
                under_way.fetch_sub(1, SeqCst);
                Ok(())
            },
        );
        assert_eq!(outcome, Ok(()));
    }
}
