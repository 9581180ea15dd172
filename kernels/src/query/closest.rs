//! The closest point of any surface to each of a caller's points.

use super::primitive_tree::{PrimitiveTree, foot, rounding, squared_distance};
use super::{HitFields, Points};
use crate::entry::Step;
use crate::instance::{Instance, InstanceSearch, TopLevel};
use crate::math::wide::{self, Matrix, Wide, each};
use crate::math::{Vec3, largest_magnitude, max, min, opaque};
use crate::ray::Ray;
use crate::shapes::{Analytic, Bounds, Content, Hit, Primitive, Shapes, match_primitive, nearest};
use crate::tree::{Descent, Node};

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

/// Picks the closest of a tree's pairs in f32, so that only that one is measured in f64.
struct ClosestPair {
    point: Vec3,
    /// Its `w` is the squared distance.
    best: Hit,
}

impl ClosestPair {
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
        (tree, shapes): (&PrimitiveTree, &Shapes),
        most: f32,
    ) -> Option<u32> {
        let point = self.point;
        // A foot is rounded, and so is a sphere's own box.
        let margin = 4.0 * rounding(point) + 16.0 * f32::EPSILON;
        // From farther away, f32 cannot tell neighbouring triangles apart.
        let is_near = largest_magnitude(point) < PrimitiveTree::REACH;
        let pairs = if is_near { shapes.first_sphere } else { 0 };
        // Points find their pairs at very different times, so a warp's lanes wait for nothing but one step.
        let mut item = Node::NONE;
        while ((item < pairs) | (item >= Node::MANY)) & !descent.is_done() {
            let most = min(most, self.best.w) * (1.0 + 8.0 * f32::EPSILON);
            item = descent.step(
                &tree.nodes,
                #[inline(always)]
                |node, bounds| {
                    let (foot, squared) = foot(&tree.slabs.get(node), point);
                    let (foot, squared) = if is_near {
                        (foot, squared)
                    } else {
                        (point, 0.0)
                    };
                    squared + squared_distance(foot, margin, bounds, most - squared)
                },
            );
            if item < pairs {
                let squared = nearest::squared_distance_to_pair(&shapes.pair(item), point);
                let hit = Hit {
                    shape: 2 * item,
                    ..Hit::none(squared)
                };
                if squared <= self.best.w && shapes.comes_before(&hit, &self.best) {
                    self.best = hit;
                }
            }
            item = opaque(item);
        }
        (pairs..Node::MANY)
            .contains(&item)
            .then_some(item)
            .or_else(|| {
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
        let (shapes, tree) = (prototype.scene.accel.shapes, prototype.tree);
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
        let mut descent = Descent::new(0);
        let mut pairs = ClosestPair::new(rounded);
        loop {
            let most = max((self.squared * per_unit_squared) as f32, f32::MIN_POSITIVE);
            let distance = |_, bounds: &Bounds| {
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
                true => descent.next(&tree.nodes, distance),
                false => pairs.next(&mut descent, (&tree, &shapes), most),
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
