//! The closest point of any surface to each of a caller's points, and whether each lies inside.

use super::{Field, HitFields, RaySource};
use crate::entry::Step;
use crate::grid::build::Buckets;
use crate::instance::{Instance, InstanceSearch, TopLevel};
use crate::math::wide::{self, Matrix, Wide, each};
use crate::math::{Vec3, dot, largest_magnitude, max, max_each, min, opaque};
use crate::ray::{Ray, ShearedRay};
use crate::shapes::{Analytic, Bounds, Content, Hit, Primitive, Shapes, match_primitive, nearest};
use crate::slice::{Slice, SliceMut};
use crate::trace::{CrossingSink, for_each_crossing};
use crate::tree::build::hilbert;
use crate::tree::{Descent, Node, Tree};

/// A launch's points, which are the origins of `source`.
#[repr(C)]
#[derive(Clone, Copy, DeviceLayout)]
pub struct Points<'a> {
    pub top: TopLevel<'a>,
    pub source: RaySource<'a>,
    /// After one unused word, the point that each thread takes; empty if they go in turn.
    pub order: Slice<'a, u32>,
}

impl Points<'_> {
    /// A thread's index, point and limit, and the slots of its world if it is usable.
    #[inline(always)]
    fn get(&self, thread: u32) -> (u32, Wide, f64, Option<InstanceSearch>) {
        let index = if self.order.is_empty() {
            thread
        } else {
            self.order.get(thread + 1)
        };
        let position = self.source.place(index).position;
        let (point, world) = (
            self.source.origins.vector(&position),
            self.source.world(&position),
        );
        let is_usable = wide::is_finite(point) & (world < self.top.worlds);
        (
            index,
            point,
            self.source.far.number(&position),
            is_usable.then(|| InstanceSearch::new(&self.top, world)),
        )
    }
}

/// One pass of a counting sort by place, so that the points of a warp search the same boxes.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct OrderPoints<'a> {
    pub points: Points<'a>,
    pub buckets: Buckets<'a>,
}

impl OrderPoints<'_> {
    const BITS: u32 = 7;
    pub const BUCKETS: u32 = 1 << (3 * Self::BITS);
}

impl Step for OrderPoints<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let (top, (index, point, ..)) = (&self.points.top, self.points.get(thread));
        let root = |tree: u32| top.nodes.get(2 * top.trees.get(tree).first + 1).bounds();
        let whole = root(0).union(root(top.trees.len().min(2) - 1));
        // The scene fills the middle of a slightly wider cube.
        let width = 1.125 * largest_magnitude(whole.max - whole.min);
        let place =
            (wide::narrow(wide::sub(point, top.center)) - (whole.min + whole.max) * 0.5) / width;
        let cell = |place: f32| {
            (((place + 0.5) * (1 << Self::BITS) as f32) as u32).min((1 << Self::BITS) - 1)
        };
        self.buckets.add(
            hilbert([cell(place.x), cell(place.y), cell(place.z)], Self::BITS) as u32,
            index,
        );
    }
}

/// Makes the leaf of each primitive, and of none for the threads after the last.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct BoundPrimitives<'a> {
    pub shapes: Shapes<'a>,
    pub leaves: SliceMut<'a, Node>,
}

impl Step for BoundPrimitives<'_> {
    #[inline(always)]
    fn run(&self, primitive: u32) {
        let exists = primitive < self.shapes.primitive_count();
        let bounds = if exists {
            self.shapes.bounds(primitive)
        } else {
            Bounds::empty()
        };
        self.leaves.set(primitive, Node::leaf(primitive, bounds));
    }
}

/// Writes the closest point within each point's `far` limit, with its distance as `t`.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct ClosestPoints<'a, const SURFACE: bool> {
    pub points: Points<'a>,
    pub answers: HitFields<'a>,
}

/// They write ids and weights; the second also writes the fields of the surface.
pub type Distances<'a> = ClosestPoints<'a, false>;
pub type ClosestSurfaces<'a> = ClosestPoints<'a, true>;

/// The closest point so far. At the same distance the lower slot wins, and then the shape that is listed first.
#[derive(Clone, Copy)]
struct Closest {
    squared: f64,
    slot: u32,
    hit: Hit,
    /// In the slot's space.
    point: Vec3,
}

/// A lower bound on the squared distance to a box, or infinity if that exceeds `most`.
#[inline(always)]
fn squared_distance(point: Vec3, margin: f32, bounds: &Bounds, most: f32) -> f32 {
    let (low, high) = (point.add_scalar(-margin), point.add_scalar(margin));
    let gap = max_each(max_each(bounds.min - high, low - bounds.max), Vec3::zeros());
    let squared = min(dot(gap, gap), f32::MAX);
    if squared <= most * (1.0 + 8.0 * f32::EPSILON) {
        squared
    } else {
        f32::INFINITY
    }
}

/// More than the rounding error of a point's coordinates, and of adding this to them.
#[inline(always)]
fn rounding(point: Vec3) -> f32 {
    2.0 * f32::EPSILON * largest_magnitude(point)
}

/// Picks the closest of a tree's pairs in f32, so that only that one is measured in f64.
struct ClosestPair {
    point: Vec3,
    /// Its `w` is the squared distance.
    best: Hit,
}

impl ClosestPair {
    /// From farther away in a prototype's space, f32 cannot tell neighbouring triangles apart.
    const REACH: f32 = 8.0;
    /// A warp that needs more steps has points that lie far apart, and they finish sooner each on its own way.
    const STEPS_TOGETHER: u32 = 512;

    #[inline(always)]
    fn new(point: Vec3) -> Self {
        let best = Hit::none(f32::INFINITY);
        Self { point, best }
    }

    /// The next primitive within the squared distance `most` that must be measured exactly. The closest
    /// pair comes last.
    #[inline(always)]
    fn next(
        &mut self,
        descent: &mut Descent,
        (nodes, shapes): (&Slice<Node>, &Shapes),
        most: f32,
    ) -> Option<u32> {
        let point = self.point;
        // A sphere's own box is rounded too.
        let margin = rounding(point) + 4.0 * f32::EPSILON;
        let is_near = largest_magnitude(point) < Self::REACH;
        let pairs = if is_near { shapes.first_sphere } else { 0 };
        let (mut next, mut steps) = (Some(Node::NONE), 0);
        // With one way round the loop, the threads of a warp meet again after each step.
        while next.is_some_and(|primitive| (primitive < pairs) | (primitive == Node::NONE)) {
            let most = min(most, self.best.w);
            let distance = |bounds: &Bounds| squared_distance(point, margin, bounds, most);
            next = descent.step(nodes, distance, steps < Self::STEPS_TOGETHER);
            steps += 1;
            if let Some(primitive) = next.filter(|&primitive| primitive < pairs) {
                let squared = nearest::squared_distance_to_pair(&shapes.pair(primitive), point);
                let hit = Hit {
                    shape: 2 * primitive,
                    ..Hit::none(squared)
                };
                if squared <= self.best.w && shapes.comes_before(&hit, &self.best) {
                    self.best = hit;
                }
            }
            next = next.map(opaque);
        }
        next.or_else(|| {
            let best = core::mem::replace(&mut self.best, Hit::none(0.0));
            best.is_some().then(|| best.primitive())
        })
    }
}

impl Closest {
    #[inline(always)]
    fn offer(&mut self, shapes: &Shapes, other: Self) {
        let wins_tie = || {
            other.slot < self.slot
                || (other.slot == self.slot && shapes.comes_before(&other.hit, &self.hit))
        };
        if other.squared < self.squared || (other.squared == self.squared && wins_tie()) {
            *self = other;
        }
    }

    /// Searches one slot. An instance that is `UNEVEN` measures each box and shape in the scene, and any
    /// other measures them in its own space.
    #[inline(always)]
    fn search<const UNEVEN: bool>(
        &mut self,
        top: &TopLevel,
        slot: u32,
        instance: &Instance,
        point: Wide,
    ) {
        let prototype = top.prototype(instance);
        let (shapes, nodes) = (prototype.scene.accel.shapes, prototype.nodes);
        let (point, linear, unit_squared): (Wide, Matrix, f64) = match UNEVEN {
            true => (
                wide::sub(point, instance.origin),
                wide::inverse(&instance.to_local),
                1.0,
            ),
            false => (
                instance.local_point(point),
                [[0.0; 3]; 3],
                instance.unit * instance.unit,
            ),
        };
        let way_to = |local: Wide| {
            wide::sub(
                if UNEVEN {
                    wide::times(&linear, local)
                } else {
                    local
                },
                point,
            )
        };
        let (rounded, per_unit_squared) = (wide::narrow(point), 1.0 / unit_squared);
        let mut descent = Descent::new(Tree {
            first: 0,
            leaves: nodes.len() / 2,
        });
        let mut pairs = ClosestPair::new(rounded);
        loop {
            let most = max((self.squared * per_unit_squared) as f32, f32::MIN_POSITIVE);
            let distance = |bounds: &Bounds| {
                let (low, high) = (wide::widen(bounds.min), wide::widen(bounds.max));
                let middle = wide::narrow(way_to(each(|axis| (low[axis] + high[axis]) / 2.0)));
                let half = each(|axis| (high[axis] - low[axis]) / 2.0 + 1e-6);
                let half = wide::narrow(wide::times(
                    &each(|row| each(|column| linear[row][column].abs())),
                    half,
                ));
                squared_distance(
                    middle,
                    rounding(middle) + rounding(half),
                    &Bounds::around(Vec3::zeros(), half),
                    most,
                )
            };
            let next = match UNEVEN {
                true => descent.next(&nodes, distance),
                false => pairs.next(&mut descent, (&nodes, &shapes), most),
            };
            let Some(primitive) = next else {
                return;
            };
            let mut offer = |shape: u32, [u, v]: [f64; 2], local: Wide| {
                let (way, hit) = (
                    way_to(local),
                    Hit {
                        w: 0.0,
                        shape,
                        u: u as f32,
                        v: v as f32,
                    },
                );
                self.offer(
                    &shapes,
                    Self {
                        squared: wide::dot(way, way) * unit_squared,
                        slot,
                        hit,
                        point: wide::narrow(local),
                    },
                );
            };
            match shapes.classify(Content::Anything, primitive) {
                Primitive::Sphere(index) if UNEVEN => {
                    let sphere = shapes.spheres.get(index);
                    let (center, radius) = (wide::widen(sphere.center), f64::from(sphere.radius));
                    let unit = nearest::on_ellipsoid(
                        &each(|row| wide::scaled(linear[row], radius)),
                        wide::scaled(way_to(center), -1.0),
                    );
                    offer(
                        2 * primitive,
                        [0.0; 2],
                        wide::add_scaled(center, unit, radius),
                    );
                }
                other => match_primitive!(shapes, other,
                    Pair(index) => {
                        let pair = shapes.pair(index);
                        for half in 0..1 + u32::from(pair.has_second()) {
                            let [a, b, c] = pair.triangle(half == 1);
                            let (a, b, c) = (wide::widen(a), wide::widen(b), wide::widen(c));
                            let [u, v] = nearest::on_triangle([way_to(a), way_to(b), way_to(c)]);
                            // A corner comes out exactly, so that the triangles around it tie.
                            let blend = |axis: usize| a[axis] * (1.0 - u - v) + b[axis] * u + c[axis] * v;
                            offer(2 * primitive + half, [u, v], each(blend));
                        }
                    },
                    // Only spheres are ever scaled unevenly.
                    Analytic(shape) => if !UNEVEN {
                        offer(2 * primitive, [0.0; 2], shape.closest_point(point));
                    },
                ),
            }
        }
    }
}

impl<const SURFACE: bool> Step for ClosestPoints<'_, SURFACE> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let (top, fields, (index, point, far, slots)) =
            (&self.points.top, &self.answers, self.points.get(thread));
        let far = super::space::exact_limit(far, self.points.source.reports_f64);
        let mut best = Closest {
            squared: far * far,
            slot: u32::MAX,
            hit: Hit::none(0.0),
            point: Vec3::zeros(),
        };
        if let (Some(mut slots), true) = (slots, far >= 0.0) {
            let rounded = wide::narrow(wide::sub(point, top.center));
            let next = |slots: &mut InstanceSearch, squared: f64| {
                // An instance that counts as evenly scaled may measure its distances a little short.
                let most = max(squared as f32 * 1.00001, f32::MIN_POSITIVE);
                slots.next(top, |bounds| {
                    squared_distance(rounded, rounding(rounded), bounds, most)
                })
            };
            while let Some(slot) = next(&mut slots, best.squared) {
                let instance = top.instances.get(slot);
                match instance.unit > 0.0 {
                    true => best.search::<false>(top, slot, &instance, point),
                    false => best.search::<true>(top, slot, &instance, point),
                }
            }
        }
        let Closest {
            squared,
            slot,
            hit,
            point: local,
        } = best;
        if !hit.is_some() {
            fields.write_position(index, || [f64::NAN; 3]);
            return fields.write_miss::<SURFACE>(index);
        }
        let distance = cuda_std::GpuFloat::sqrt(squared);
        fields.write_t(index, distance as f32, distance);
        fields.write_shape_of_slot(index, top, slot, Content::Anything, &hit);
        fields.write_position(index, || top.scene_point(slot, wide::widen(local)));
        if SURFACE {
            let instance = top.instances.get(slot);
            let ray = Ray::new(local, local - wide::narrow(instance.local_point(point)));
            let (scene, sources) = (top.scene(slot), &top.prototype(&instance).sources);
            fields.write_surface(
                index,
                (&scene, sources),
                Content::Anything,
                (&ray, &hit),
                |normal| instance.scene_normal(normal),
            );
        }
    }
}

/// Finds whether the winding number at each point is other than zero.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Contain<'a> {
    pub points: Points<'a>,
    /// They get 1 or 0, unless there are none.
    pub flags: SliceMut<'a, u8>,
    /// Distances as f32, which are negated inside.
    pub distances: Field<'a>,
}

/// Adds up the ways out of solids, less the ways in, beyond a place on a line.
struct Winding {
    from: f32,
    /// The shapes from this one on have open ends, and so no inside.
    first_open: u32,
    number: i32,
}

impl CrossingSink for Winding {
    #[inline(always)]
    fn cross(&mut self, hit: Hit, is_entering: bool) {
        if (hit.w > self.from) & (hit.primitive() < self.first_open) {
            self.number += if is_entering { -1 } else { 1 };
        }
    }
}

impl Step for Contain<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let (top, (index, point, _, slots), mut number) =
            (&self.points.top, self.points.get(thread), 0);
        let rounded = wide::narrow(wide::sub(point, top.center));
        if let Some(mut slots) = slots {
            // A closed surface winds around no point outside its box.
            while let Some(slot) = slots.next(top, |bounds| {
                squared_distance(rounded, rounding(rounded), bounds, 0.0)
            }) {
                let instance = top.instances.get(slot);
                let accel = top.prototype(&instance).scene.accel;
                // Along x the line runs beside a floor, whether y or z is up.
                let sheared = ShearedRay::new(&Ray::new(
                    wide::narrow(instance.local_point(point)),
                    Vec3::x(),
                ));
                let mut winding = Winding {
                    from: sheared.near,
                    first_open: accel.shapes.first_cone,
                    number,
                };
                for_each_crossing(&accel, &sheared, &mut winding);
                number = winding.number;
            }
        }
        if !self.flags.is_empty() {
            self.flags.set(index, (number != 0).into());
        }
        if number != 0 {
            self.distances.negate(index);
        }
    }
}

/// Adds a hash for each edge of each triangle, and takes it away for the same edge backwards. The sum is
/// zero if the surface has no boundary.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct SumEdges<'a> {
    pub shapes: Shapes<'a>,
    pub sum: SliceMut<'a, u64>,
}

impl Step for SumEdges<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let mix = |seed: u64, word: u64| {
            let mixed = (seed ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (mixed ^ mixed >> 29)
                .wrapping_mul(0xbf58_476d_1ce4_e5b9)
                .rotate_left(32)
        };
        let bits = |value: f32| u64::from((value + 0.0).to_bits());
        let corner = |point: Vec3| mix(mix(1, bits(point.x) << 32 | bits(point.y)), bits(point.z));
        let edge = |from: u64, to: u64| mix(mix(2, from), to).wrapping_sub(mix(mix(2, to), from));
        let around = |[a, b, c]: [Vec3; 3]| {
            let (a, b, c) = (corner(a), corner(b), corner(c));
            edge(a, b).wrapping_add(edge(b, c)).wrapping_add(edge(c, a))
        };
        let pair = self.shapes.pair(index);
        let second = if pair.has_second() {
            around(pair.triangle(true))
        } else {
            0
        };
        self.sum
            .fetch_add(0, around(pair.triangle(false)).wrapping_sub(second));
    }
}
