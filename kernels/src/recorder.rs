//! An observer that writes down all that it is told, for `--debug-pixel`.

use bytemuck::{Pod, Zeroable};

use crate::grid::TraverseInfo;
use crate::observer::{Counters, Observer, RayKind};
use crate::ray::Ray;
use crate::shapes::Hit;
use crate::slice::SliceMut;

/// One call of an [`Observer`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Ray(RayKind, Ray),
    /// A walk's `voxel`, and the `w` at which its line leaves that cell.
    Cell([u32; 3], f32),
    Test(u32),
    Instance(u32),
    Outcome(RayKind, Hit),
}

/// An [`Event`] in a device's memory.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct Entry {
    /// The kind of event, its number, and two unused words.
    head: [u32; 4],
    body: [u32; 8],
}

const RAY: u32 = 0;
const CELL: u32 = 1;
const TEST: u32 = 2;
const INSTANCE: u32 = 3;
const OUTCOME: u32 = 4;

impl Entry {
    pub fn event(&self) -> Event {
        let ([what, number, ..], [a, b, c, d, ..]) = (self.head, self.body);
        match what {
            RAY => Event::Ray(RayKind::ALL[number as usize], bytemuck::cast(self.body)),
            CELL => Event::Cell([a, b, c], f32::from_bits(d)),
            TEST => Event::Test(number),
            INSTANCE => Event::Instance(number),
            _ => Event::Outcome(RayKind::ALL[number as usize], bytemuck::cast([a, b, c, d])),
        }
    }
}

/// Room for the events of a launch. They are in order if only one thread has work.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Log<'a> {
    /// With none, nothing is recorded.
    pub entries: SliceMut<'a, Entry>,
    /// One word. It counts the events that found no room too.
    pub length: SliceMut<'a, u32>,
}

/// Counts work, and records it if the log has entries.
pub struct Recorder<'a> {
    pub counters: Counters,
    log: &'a Log<'a>,
}

impl<'a> Recorder<'a> {
    #[inline(always)]
    pub fn new(log: &'a Log<'a>) -> Self {
        let counters = Counters::default();
        Self { counters, log }
    }

    #[inline(always)]
    fn write(&self, what: u32, number: u32, body: [u32; 8]) {
        let Log { entries, length } = self.log;
        if !entries.is_empty() {
            let index = length.fetch_add(0, 1);
            if index < entries.len() {
                let head = [what, number, 0, 0];
                entries.set(index, Entry { head, body });
            }
        }
    }
}

impl Observer for Recorder<'_> {
    #[inline(always)]
    fn ray(&mut self, kind: RayKind, ray: &Ray) {
        self.counters.ray(kind, ray);
        self.write(RAY, kind as u32, bytemuck::cast(*ray));
    }

    #[inline(always)]
    fn instance(&mut self, slot: u32) {
        self.write(INSTANCE, slot, [0; 8]);
    }

    #[inline(always)]
    fn cell(&mut self, walk: &TraverseInfo) {
        self.counters.cell(walk);
        let ([x, y, z], exit) = (walk.voxel, walk.d.x.min(walk.d.y).min(walk.d.z));
        self.write(CELL, 0, [x, y, z, exit.to_bits(), 0, 0, 0, 0]);
    }

    #[inline(always)]
    fn test(&mut self, primitive: u32) {
        self.counters.test(primitive);
        self.write(TEST, primitive, [0; 8]);
    }

    #[inline(always)]
    fn outcome(&mut self, kind: RayKind, hit: &Hit) {
        self.counters.outcome(kind, hit);
        let [a, b, c, d]: [u32; 4] = bytemuck::cast(*hit);
        self.write(OUTCOME, kind as u32, [a, b, c, d, 0, 0, 0, 0]);
    }
}
