//! Rendering frames on any number of devices, which pull tiles from one queue.

mod member;
mod passes;
mod queue;
mod shares;
mod site;
mod task;
#[cfg(test)]
mod tests;
mod worker;

pub use self::task::{CrewOptions, Model, Outcome, Task, Watcher, Wish};

use std::panic::resume_unwind;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use self::member::{Failure, Member};
use self::queue::{Hand, Queue};
use self::site::{Site, lock};
use self::worker::Order;
use super::print::{Print, Rendered};
use super::{Job, Layers, Renderer};
use crate::accel::DeviceWorld;
use crate::device::{Device, DeviceError};

/// How often the watcher is asked what it wishes.
const WATCH_TIME: Duration = Duration::from_millis(10);

/// A thread for each device, which keeps its world and buffers from frame to frame.
pub struct Crew {
    members: Vec<Member>,
    options: CrewOptions,
    /// The member that traced the most of the last frame.
    lead: usize,
    failures: Receiver<Failure>,
}

impl Crew {
    /// A device that is listed twice gets two workers.
    pub fn new(devices: Vec<Arc<dyn Device>>, options: CrewOptions) -> Self {
        assert!(!devices.is_empty(), "a crew needs a device");
        let gpus = devices.iter().filter(|device| device.is_gpu()).count();
        let (failed, failures) = channel();
        let start = |(hand, device)| Member::start(hand, device, options, gpus, failed.clone());
        Self {
            members: devices.into_iter().enumerate().map(start).collect(),
            options,
            lead: 0,
            failures,
        }
    }

    /// Renders until the task is done or the watcher stops it.
    ///
    /// # Errors
    /// Every device has failed; this is the last one's error. The crew is then of no more use.
    pub fn render(
        &mut self,
        model: &Arc<Model>,
        job: &Arc<Job>,
        task: Task,
        watcher: &mut dyn Watcher,
    ) -> Result<Outcome, DeviceError> {
        let hand = |member: &Member| Hand::new(member.is_gpu, member.orders.is_none());
        let (hands, earlier_rays) = (self.members.iter().map(hand).collect(), task.film.rays());
        let site = Arc::new(Site {
            model: Arc::clone(model),
            job: Arc::clone(job),
            queue: Mutex::new(Queue::new(
                job,
                task.film,
                task.shard,
                task.keeps_sums,
                hands,
            )),
            changed: Condvar::new(),
            print: Mutex::new(Some(Print::new(job.size, job.transparent)?)),
        });
        for orders in self
            .members
            .iter()
            .filter_map(|member| member.orders.as_ref())
        {
            // If it has failed just now, `failures` tells.
            let _ = orders.send(Order::Render(Arc::downgrade(&site)));
        }
        let watched = self.watch(&site, watcher);

        let mut queue = lock(&site.queue);
        queue.is_stopping = true;
        (0..self.members.len()).for_each(|hand| queue.release(hand));
        site.changed.notify_all();
        let film = queue.film.clone();
        watched.inspect_err(|_| watcher.save(&film))?;
        let mut print = lock(&site.print).take().expect("the print is taken once");
        let tally = print.develop(&film, |tile| !queue.entries[tile].is_printed);
        let hands = || queue.hands.iter().enumerate();
        let lead = hands()
            .filter(|(_, hand)| hand.speed().is_some())
            .max_by(|a, b| a.1.work.total_cmp(&b.1.work));
        self.lead = lead.map_or(self.lead, |(index, _)| index);
        let names = hands().filter(|(index, hand)| hand.has_handed_in || *index == self.lead);
        let rendered = print.finish(tally.and(queue.tally), queue.passes.goal, job.spd);
        let rendered = Rendered {
            rays: rendered.rays.saturating_sub(earlier_rays),
            devices: names
                .map(|(index, _)| self.members[index].name.as_str())
                .collect::<Vec<_>>()
                .join(", "),
            build_time: queue.hands[self.lead].build_time,
            trace_time: hands().map(|(_, hand)| hand.busy).max().unwrap_or_default(),
            counters: self.options.counts.then_some(queue.counters),
            ..rendered
        };
        Ok(Outcome {
            rendered,
            film,
            is_finished: queue.is_finished(),
        })
    }

    /// What the primary rays of a picture of `spp` samples first meet.
    pub fn layers(
        &mut self,
        model: &Arc<Model>,
        job: &Arc<Job>,
        spp: u32,
    ) -> Result<Layers, DeviceError> {
        let job = Arc::clone(job);
        self.with_world(model, move |world| {
            Renderer::new(world, &job)?.layers(world, spp)
        })?
    }

    /// Calls a function with the model on the device that traced the most, or on another if that
    /// one is gone.
    pub fn with_world<T: Send + 'static>(
        &mut self,
        model: &Arc<Model>,
        call: impl FnOnce(&DeviceWorld) -> T + Clone + Send + 'static,
    ) -> Result<T, DeviceError> {
        loop {
            let mut members = std::iter::once(&self.members[self.lead]).chain(&self.members);
            let orders = members
                .find_map(|member| member.orders.as_ref())
                .expect("a crew with a working device");
            let ((reply, answer), call) = (channel(), call.clone());
            let call = move |world: &DeviceWorld| drop(reply.send(call(world)));
            // A failed worker drops the order, and with it the means to reply.
            drop(orders.send(Order::Call(Arc::clone(model), Box::new(call))));
            if let Ok(answer) = answer.recv() {
                return Ok(answer);
            }
            let (hand, failure) = self.failures.recv().expect("a worker tells why it ended");
            self.dismiss(hand, failure, &mut ())?;
        }
    }

    fn watch(&mut self, site: &Site, watcher: &mut dyn Watcher) -> Result<(), DeviceError> {
        loop {
            while let Ok((hand, failure)) = self.failures.try_recv() {
                self.dismiss(hand, failure, watcher)?;
                let mut queue = lock(&site.queue);
                queue.hands[hand].is_gone = true;
                queue.release(hand);
            }
            let mut queue = lock(&site.queue);
            if !queue.is_finished() {
                queue = site.wait(queue, WATCH_TIME);
            }
            if queue.is_finished() {
                return Ok(());
            }
            let done = queue
                .share_done(site.job.spp)
                .max(queue.passes.time_used(Instant::now()));
            drop(queue);
            match watcher.wish(done) {
                Wish::GoOn => {}
                Wish::Save => watcher.save(&site.gather_sums(false)),
                Wish::Stop => {
                    site.gather_sums(true);
                    return Ok(());
                }
            }
        }
    }

    /// Takes a failed member off the crew, and fails if it was the last.
    fn dismiss(
        &mut self,
        hand: usize,
        failure: thread::Result<DeviceError>,
        watcher: &mut dyn Watcher,
    ) -> Result<(), DeviceError> {
        let error = failure.unwrap_or_else(|panic| resume_unwind(panic));
        self.members[hand].orders = None;
        if self.members.iter().all(|member| member.orders.is_none()) {
            return Err(error);
        }
        watcher.warn(&self.members[hand].name, &error);
        Ok(())
    }
}

impl Drop for Crew {
    /// Waits for the GPUs, whose driver must not be in use when the process ends. A CPU may still
    /// be building a grid that nobody needs, and ends by itself.
    fn drop(&mut self) {
        if thread::panicking() {
            return;
        }
        let gpus: Vec<_> = self
            .members
            .drain(..)
            .filter(|member| member.is_gpu)
            .map(|member| member.thread)
            .collect();
        gpus.into_iter().for_each(|thread| drop(thread.join()));
    }
}
