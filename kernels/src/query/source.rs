//! Where a query's rays come from: the caller's arrays, or a sensor.

use super::array::{BatchShape, Element, Position, StridedArray};
use super::sensor::{Sensor, SensorKind};
use super::space::{LocalRay, RenderSpace, exact_limit};
use super::{Field, ShapeIds};
use crate::entry::Step;
use crate::instance::{RaySearch, TopLevel, WideRay};
use crate::math::length;
use crate::math::wide::{self, Wide};
use crate::ray::Ray;

/// Rays in the scene's coordinates: the points `origin + t * direction` with `near < t <= far`.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct RaySource<'a> {
    pub origins: StridedArray<'a>,
    pub directions: StridedArray<'a>,
    pub near: StridedArray<'a>,
    pub far: StridedArray<'a>,
    pub world: StridedArray<'a>,
    /// The instance that each ray ignores; none if it is negative.
    pub skip: StridedArray<'a>,
    pub sensor: Sensor<'a>,
    pub shape: BatchShape,
    /// The place in the batch of the launch's first item.
    pub first: u32,
    /// If the launch's rays make a picture, its width and height; else zeros.
    pub picture: [u32; 2],
    /// Whether origins and directions are f32. A sensor's are then rounded to that.
    pub is_narrow: bool,
    /// Whether the limits hold for `t` as an f64, and not for `t` rounded to f32.
    pub reports_f64: bool,
    /// Whether the rays take the short way that [`RaySource::simplified`] has opened.
    pub is_plain: bool,
    /// Whether [`RaySource::simplified`] has found that all rays have these terms.
    pub shares_terms: bool,
    pub shared_terms: Terms,
}

/// What a search among instances needs to know of a ray, besides its line.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, DeviceLayout)]
pub struct Terms {
    near: f64,
    far: f64,
    world: u32,
    skip: u32,
}

/// A ray's item of the batch, and for a sensor its pixel in that view.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub position: Position,
    pixel: Option<u32>,
}

impl RaySource<'_> {
    /// Unbounded rays in world 0.
    pub fn new<'a>(origins: StridedArray<'a>, directions: StridedArray<'a>) -> RaySource<'a> {
        RaySource {
            origins,
            directions,
            near: StridedArray::constant(0.0),
            far: StridedArray::constant(f64::INFINITY),
            world: StridedArray::constant(0.0),
            skip: StridedArray::constant(-1.0),
            sensor: Sensor::none(),
            shape: BatchShape {
                lengths: [1; BatchShape::MAX_AXES],
            },
            first: 0,
            picture: [0; 2],
            is_narrow: origins.is_f32() && directions.is_f32(),
            reports_f64: false,
            is_plain: false,
            shares_terms: false,
            shared_terms: Terms::default(),
        }
    }

    /// The same rays. The commonest kind, rows of f32, is then read in a quarter of the instructions.
    #[must_use]
    pub fn simplified(mut self) -> Self {
        let terms = [self.near, self.far, self.world, self.skip];
        if terms.iter().all(|term| term.element() == Element::Constant) {
            self.shared_terms = self.terms(&Position::along_one_axis(0));
            self.shares_terms = true;
        }
        let are_rows = self.sensor.kind == SensorKind::None
            && self.shape.lengths[1] == 1
            && self.origins.is_packed_f32()
            && self.directions.is_packed_f32();
        match (self.near.as_f32_limit(), self.far.as_f32_limit()) {
            (Some(near), Some(far)) if are_rows && self.is_narrow && !self.reports_f64 => Self {
                near,
                far,
                is_plain: true,
                ..self
            },
            _ => self,
        }
    }

    /// Ray number `index`, if the rays are plain.
    #[inline(always)]
    pub(super) fn plain_ray(&self, index: u32) -> Ray {
        let item = self.first + index;
        Ray {
            origin: self.origins.packed_vector(item).into(),
            near: self.near.f32_limit(item),
            direction: self.directions.packed_vector(item).into(),
            far: self.far.f32_limit(item),
        }
    }

    /// The ray that a thread takes. In a picture, a warp gets 8 × 4 neighbours, which run most alike.
    #[inline(always)]
    pub(super) fn ray_of(&self, thread: u32) -> u32 {
        const ROWS: u32 = 4;
        let [width, height] = self.picture;
        if width == 0 {
            return thread;
        }
        let top = thread / (ROWS * width).max(1) * ROWS;
        let within = thread - top * width;
        match top + ROWS <= height {
            true => (top + within % ROWS) * width + within / ROWS,
            false => thread,
        }
    }

    #[inline(always)]
    pub(super) fn place(&self, index: u32) -> Place {
        self.place_if(self.sensor.kind != SensorKind::None, index)
    }

    /// A kernel that is compiled for one kind of source says which, and so needs fewer registers.
    #[inline(always)]
    pub(super) fn place_if(&self, has_sensor: bool, index: u32) -> Place {
        let pixels = self.sensor.pixels.max(1);
        let (item, pixel) = if has_sensor {
            (index / pixels, Some(index % pixels))
        } else {
            (index, None)
        };
        Place {
            position: self.shape.position(self.first + item),
            pixel,
        }
    }

    /// The world of an item; beyond all worlds if it is negative or vast.
    #[inline(always)]
    pub(super) fn world(&self, position: &Position) -> u32 {
        self.world.integer(position).try_into().unwrap_or(u32::MAX)
    }

    /// The origin and the direction.
    #[inline(always)]
    pub(super) fn ray(&self, Place { position, pixel }: &Place) -> (Wide, Wide) {
        let Some(pixel) = *pixel else {
            return (
                self.origins.vector(position),
                self.directions.vector(position),
            );
        };
        let (origin, direction) =
            self.sensor
                .placed(position, self.sensor.own_ray(position, pixel), || {
                    self.world(position)
                });
        let round = |vector| {
            if self.is_narrow {
                wide::widen(wide::narrow(vector))
            } else {
                vector
            }
        };
        (round(origin), round(direction))
    }

    /// The same in a render space. Rays of f32 mostly get there without any f64.
    #[inline(always)]
    pub(super) fn local_ray(
        &self,
        place @ Place { position, pixel }: &Place,
        space: &RenderSpace,
    ) -> LocalRay {
        if self.is_narrow & pixel.is_none() {
            let (origin, direction) = (
                self.origins.vector_as::<f32>(position),
                self.directions.vector_as::<f32>(position),
            );
            if let Some(ray) = space.narrow_ray(origin.into(), direction.into()) {
                return ray;
            }
        }
        let (origin, direction) = self.ray(place);
        space.ray(origin, direction)
    }

    /// The search for ray number `index` among instances.
    #[inline(always)]
    pub(super) fn search<'a>(&self, top: &'a TopLevel, index: u32) -> RaySearch<'a> {
        let (terms, (origin, direction)) = if self.is_plain {
            let Ray {
                origin, direction, ..
            } = self.plain_ray(index);
            let position = Position::along_one_axis(self.first + index);
            (
                self.terms(&position),
                (wide::widen(origin), wide::widen(direction)),
            )
        } else {
            let place = self.place(index);
            let terms = self.terms(&place.position);
            // A sensor's mount is looked up in its world.
            match terms.world < top.worlds {
                true => (terms, self.ray(&place)),
                false => (terms, ([0.0; 3], [0.0; 3])),
            }
        };
        let Terms {
            near,
            far,
            world,
            skip,
        } = terms;
        RaySearch {
            top,
            ray: WideRay {
                origin,
                direction,
                near,
                far,
            },
            world,
            skip,
            leaves: None,
        }
    }

    #[inline(always)]
    fn terms(&self, position: &Position) -> Terms {
        if self.shares_terms {
            return self.shared_terms;
        }
        let skip = self.skip.integer(position);
        Terms {
            near: exact_limit(self.near.number(position), self.reports_f64),
            far: exact_limit(self.far.number(position), self.reports_f64),
            world: self.world(position),
            skip: skip.try_into().unwrap_or(ShapeIds::NONE),
        }
    }

    /// The z-depth and the range of a sensor's ray at `t = 1`.
    #[inline(always)]
    pub(super) fn depth_and_range(&self, index: u32) -> [f32; 2] {
        let place = self.place_if(true, index);
        let direction = self
            .sensor
            .own_ray(&place.position, place.pixel.unwrap_or(0))
            .1;
        [direction.z, length(direction)]
    }
}

/// Writes out the rays of a sensor, as f32 if they are narrow and else as f64.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct WriteRays<'a> {
    pub rays: RaySource<'a>,
    pub origins: Field<'a>,
    pub directions: Field<'a>,
}

impl Step for WriteRays<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let (origin, direction) = self.rays.ray(&self.rays.place(index));
        if self.rays.is_narrow {
            self.origins.vector(index, wide::narrow(origin));
            self.directions.vector(index, wide::narrow(direction));
        } else {
            self.origins.wide_vector(index, origin);
            self.directions.wide_vector(index, direction);
        }
    }
}
