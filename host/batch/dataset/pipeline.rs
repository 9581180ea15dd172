//! Reading the next objects, tracing some and writing the last, all at once.
//!
//! Each queue between the stages is short, so memory is bounded by a few objects and views.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::Plan;
use super::layers::{write_mesh, write_view};
use super::ledger::{Ledger, Receipt};
use super::object::Object;
use super::sources::Source;
use super::tracer::{Traced, Tracer};
use crate::batch::error::{JobError, counted, shown};
use crate::batch::progress::Progress;
use crate::batch::scheduler::lock;
use crate::device::{Device, DeviceError};
use crate::formats::write::Output;

/// An object between its reading and its last file. Whoever lets go of it last ends it.
struct InHand<'a> {
    source: &'a Source,
    object: Object,
    /// The time of its reading, and the start of its tracing.
    times: (Duration, OnceLock<Instant>),
    is_seen: AtomicBool,
    error: OnceLock<JobError>,
}

struct Run<'a> {
    plan: &'a Plan<'a>,
    ledger: &'a Ledger<'a>,
    due: &'a [Source],
    progress: &'a dyn Progress,
    next: AtomicUsize,
    /// What makes any further work useless, such as a full disk.
    fatal: OnceLock<JobError>,
}

pub fn run(
    plan: &Plan,
    ledger: &Ledger,
    due: &[Source],
    devices: Vec<Arc<dyn Device>>,
    progress: &dyn Progress,
) -> Result<(), JobError> {
    if due.is_empty() {
        return Ok(());
    }
    let mut streams = devices.clone();
    for device in &devices {
        for _ in 1..plan.dataset.streams {
            streams.extend(device.twin()?);
        }
    }
    let run = &Run {
        plan,
        ledger,
        due,
        progress,
        next: AtomicUsize::new(0),
        fatal: OnceLock::new(),
    };
    let threads = rayon::current_num_threads();
    progress.advance("rendering", 0.0);
    let faults = std::thread::scope(|scope| {
        let ((read, objects), (traced, views)) = (sync_channel(0), sync_channel(threads));
        // The readers stop once no tracer is left to hold this.
        let (objects, views) = (Arc::new(Mutex::new(objects)), Arc::new(Mutex::new(views)));
        for _ in 0..(streams.len() + 1).min(threads) {
            let read = read.clone();
            scope.spawn(move || run.read(&read));
        }
        for _ in 0..threads {
            let views = Arc::clone(&views);
            scope.spawn(move || run.write(&views));
        }
        let tracers = Vec::from_iter(streams.iter().map(|device| {
            let (objects, traced) = (Arc::clone(&objects), traced.clone());
            scope.spawn(move || run.trace(device, &objects, &traced))
        }));
        drop((read, objects, traced));
        Vec::from_iter(
            tracers
                .into_iter()
                .filter_map(|it| it.join().expect("panics are caught").err()),
        )
    });
    let summary = ledger.summary();
    let left = due.len() - summary.done - summary.failed;
    match (run.fatal.get(), faults.into_iter().next()) {
        (Some(error), _) => Err(JobError::Io(error.to_string())),
        _ if left == 0 => Ok(()),
        (None, Some(fault)) if !progress.is_cancelled() => Err(JobError::Failed(format!(
            "no device is left for {}: {fault}",
            counted(left, "object")
        ))),
        _ => Err(JobError::Interrupted(format!(
            "{} left; running again carries on",
            counted(left, "object")
        ))),
    }
}

/// Turns a panic, as a decoder may have on a strange file, into an error of that object alone.
fn guarded<T>(work: impl FnOnce() -> Result<T, JobError>) -> Result<T, JobError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(JobError::Failed(format!(
            "gridray met a fault of its own: {}",
            message.unwrap_or_default()
        )))
    })
}

/// The lock is given up before the item is used.
fn take<T>(queue: &Mutex<Receiver<T>>) -> Option<T> {
    lock(queue).recv().ok()
}

impl<'a> Run<'a> {
    fn is_stopping(&self) -> bool {
        self.progress.is_cancelled() || self.fatal.get().is_some()
    }

    fn read(&self, objects: &SyncSender<InHand<'a>>) {
        while let Some(source) = self
            .due
            .get(self.next.fetch_add(1, Relaxed))
            .filter(|_| !self.is_stopping())
        {
            let start = Instant::now();
            let read = || {
                let object = Object::read(self.plan, source)?;
                object.frame(0)?.pack_all();
                Ok(object)
            };
            match guarded(read) {
                Ok(object) => {
                    let times = (start.elapsed(), OnceLock::new());
                    if objects
                        .send(InHand {
                            source,
                            object,
                            times,
                            is_seen: false.into(),
                            error: OnceLock::new(),
                        })
                        .is_err()
                    {
                        return;
                    }
                }
                Err(error) => self.record(source, Err(&error), start.elapsed()),
            }
        }
    }

    /// Fails with the message of a fault that leaves the device unusable.
    fn trace(
        &self,
        device: &Arc<dyn Device>,
        objects: &Mutex<Receiver<InHand<'a>>>,
        views: &SyncSender<(Arc<InHand<'a>>, Traced)>,
    ) -> Result<(), String> {
        let mut tracer = Tracer::new(device);
        while let Some(own) = take(objects).filter(|_| !self.is_stopping()).map(Arc::new) {
            own.times.1.get_or_init(Instant::now);
            let outcome = guarded(|| {
                self.ledger.begin(own.source, &own.object)?;
                // A writer ends only after the last tracer.
                let deliver = |traced| _ = views.send((Arc::clone(&own), traced));
                tracer.trace(
                    (&own.object, !self.plan.layers.is_empty()),
                    self.progress,
                    deliver,
                )
            });
            self.ledger.add_trace_time(tracer.take_time());
            let mut fault = None;
            if let Err(error) = outcome {
                fault = matches!(&error, JobError::Device(own @ DeviceError::Gpu(_)) if !own.is_out_of_memory()).then(|| error.to_string());
                // This gives back all its memory.
                tracer = Tracer::new(device);
                _ = own.error.set(error);
            }
            self.let_go(own);
            fault.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    fn write(&self, views: &Mutex<Receiver<(Arc<InHand>, Traced)>>) {
        while let Some((own, traced)) = take(views) {
            if own.error.get().is_none() {
                match guarded(|| {
                    write_view(
                        self.plan,
                        &self.ledger.folder(own.source),
                        &own.object,
                        &traced,
                    )
                }) {
                    Ok(is_seen) => _ = own.is_seen.fetch_or(is_seen, Relaxed),
                    Err(error) => _ = own.error.set(error),
                }
            }
            self.let_go(own);
        }
    }

    fn let_go(&self, own: Arc<InHand>) {
        let Some(InHand {
            source,
            object,
            times,
            is_seen,
            error,
        }) = Arc::into_inner(own)
        else {
            return;
        };
        let finish = || {
            error.into_inner().map_or(Ok(()), Err)?;
            if self.plan.dataset.save_mesh {
                write_mesh(&self.ledger.folder(source), &object)?;
            }
            let unseen = (!is_seen.into_inner()).then(|| "it is not seen in any view".to_owned());
            self.ledger.finish(source, &object, unseen.as_slice())
        };
        match guarded(finish) {
            Err(JobError::Interrupted(_) | JobError::Device(DeviceError::Interrupted)) => {}
            outcome => self.record(
                source,
                outcome.as_ref(),
                times.0 + times.1.get().map_or(Duration::ZERO, Instant::elapsed),
            ),
        }
    }

    fn record(&self, source: &Source, outcome: Result<&Receipt, &JobError>, time: Duration) {
        match outcome {
            Err(JobError::Load(error)) => self.progress.warn(&error.to_string()),
            Err(error) => self
                .progress
                .warn(&format!("{}: {error}", shown(&source.path))),
            Ok(_) => {}
        }
        // If not even a small file can be written, the fault is the disk's and not the object's.
        let probe = || Ok(Output::create(&self.plan.dataset.report())?.write(&[0; 1 << 16])?);
        let is_writable = if let Err(JobError::Io(_)) = outcome {
            probe()
        } else {
            Ok(())
        };
        match self
            .ledger
            .record(source, outcome, time)
            .and_then(|ended| is_writable.map(|()| ended))
        {
            Ok(ended) => self
                .progress
                .advance("rendering", ended as f64 / self.due.len() as f64),
            Err(error) => _ = self.fatal.set(error),
        }
    }
}
