//! Watching the tracer work. The default observer is empty, so watching costs nothing when off.

use bytemuck::{Pod, Zeroable};

use crate::grid::TraverseInfo;
use crate::ray::Ray;
use crate::shapes::Hit;

/// Why a ray is traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RayKind {
    Primary,
    Reflection,
    Refraction,
    Shadow,
}

impl RayKind {
    /// In the order of their numbers.
    pub const ALL: [Self; 4] = [
        Self::Primary,
        Self::Reflection,
        Self::Refraction,
        Self::Shadow,
    ];
}

/// Is told of each thing that one thread does.
pub trait Observer {
    #[inline(always)]
    fn ray(&mut self, _kind: RayKind, _ray: &Ray) {}

    /// What follows happens in this slot of a scene with instances.
    #[inline(always)]
    fn instance(&mut self, _slot: u32) {}

    /// The walk has come to a cell.
    #[inline(always)]
    fn cell(&mut self, _walk: &TraverseInfo) {}

    /// A sphere, a cone or a pair of triangles is tested.
    #[inline(always)]
    fn test(&mut self, _primitive: u32) {}

    /// The ray has ended, at `hit` if that is some. Among instances, its `w` is the ray's `t`.
    #[inline(always)]
    fn outcome(&mut self, _kind: RayKind, _hit: &Hit) {}

    /// A primitive that is worth testing before the latest shadow ray walks the grid. It need not exist.
    #[inline(always)]
    fn likely_blocker(&self) -> Option<u32> {
        None
    }
}

impl Observer for () {}

/// How much work was done.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Counters {
    pub primary: u64,
    pub primary_hits: u64,
    pub reflection: u64,
    pub refraction: u64,
    pub shadow: u64,
    pub steps: u64,
    pub tests: u64,
}

impl Counters {
    pub const FIELDS: usize = size_of::<Self>() / size_of::<u64>();

    pub fn rays(&self) -> u64 {
        self.primary + self.reflection + self.refraction + self.shadow
    }
}

impl core::ops::AddAssign for Counters {
    fn add_assign(&mut self, other: Self) {
        let [own, other]: [[u64; Self::FIELDS]; 2] = bytemuck::cast([*self, other]);
        let sums: [u64; Self::FIELDS] = core::array::from_fn(|field| own[field] + other[field]);
        *self = bytemuck::cast(sums);
    }
}

impl Observer for Counters {
    #[inline(always)]
    fn ray(&mut self, kind: RayKind, _ray: &Ray) {
        self.primary += u64::from(kind == RayKind::Primary);
        self.reflection += u64::from(kind == RayKind::Reflection);
        self.refraction += u64::from(kind == RayKind::Refraction);
        self.shadow += u64::from(kind == RayKind::Shadow);
    }

    #[inline(always)]
    fn cell(&mut self, _walk: &TraverseInfo) {
        self.steps += 1;
    }

    #[inline(always)]
    fn test(&mut self, _primitive: u32) {
        self.tests += 1;
    }

    #[inline(always)]
    fn outcome(&mut self, kind: RayKind, hit: &Hit) {
        self.primary_hits += u64::from(kind == RayKind::Primary && hit.is_some());
    }
}
