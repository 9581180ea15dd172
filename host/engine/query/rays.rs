//! What a query is asked about: rays, a sensor's views, or points.

use super::sensor::Sensor;
use crate::device::{Array, ElementType, Location};
use crate::engine::arguments::{Argument, Broadcast, QueryError, Values, refuse, shown};

/// The points `origin + t * direction` with `near < t <= far`, in the scene's coordinates.
///
/// Origins and directions have the shape `(..., 3)`, and all other arrays the shape `(...)`. They lie in
/// one place, and broadcast against each other as in NumPy, without being expanded. A ray with a NaN, an
/// infinite coordinate or a zero direction is a miss.
#[derive(Clone, Debug)]
#[must_use]
pub struct Rays<'a> {
    pub(super) source: Source<'a>,
    near: Values<'a>,
    far: Values<'a>,
    pub(super) world: Option<Values<'a>>,
    pub(super) skip: Option<Values<'a>>,
    pub(super) is_coherent: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Source<'a> {
    Arrays(Array<'a>, Array<'a>),
    Views(Box<Views<'a>>),
    Points(Array<'a>),
    /// Points, their normals, and what they may see.
    Patches(Array<'a>, Array<'a>, Sky<'a>),
}

/// A sensor in any number of poses.
#[derive(Clone, Debug)]
#[must_use]
pub struct Views<'a> {
    pub(super) sensor: Sensor<'a>,
    poses: Array<'a>,
    pub(super) is_inverted: bool,
    pub(super) attach: Option<u32>,
}

impl<'a> Views<'a> {
    /// `poses` have the shape `(..., 4, 4)`, and take column vectors from the sensor's axes to the scene's.
    pub fn new(sensor: Sensor<'a>, poses: impl Into<Array<'a>>) -> Self {
        Self {
            sensor,
            poses: poses.into(),
            is_inverted: false,
            attach: None,
        }
    }

    /// Whether the poses go from the scene to the sensor instead.
    pub fn inverted(self, is_inverted: bool) -> Self {
        Self {
            is_inverted,
            ..self
        }
    }

    /// Makes the poses relative to an instance, in each view's world.
    pub fn attach(self, instance: u32) -> Self {
        Self {
            attach: Some(instance),
            ..self
        }
    }
}

/// The directions whose weights a point sums, as far as it sees them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sky<'a> {
    pub(super) directions: Array<'a>,
    pub(super) weights: Values<'a>,
    pub(super) uses_cosine: bool,
}

impl<'a> Sky<'a> {
    /// Directions of shape `(N, 3)` and any length, each with the weight 1.
    pub fn new(directions: impl Into<Array<'a>>) -> Self {
        Self {
            directions: directions.into(),
            weights: Values::All(1.0),
            uses_cosine: true,
        }
    }

    /// The weight of each direction.
    pub fn weights(self, weights: impl Into<Values<'a>>) -> Self {
        Self {
            weights: weights.into(),
            ..self
        }
    }

    /// Whether each weight is multiplied by its direction's cosine with the normal, as it is by default.
    pub fn cosine(self, uses_cosine: bool) -> Self {
        Self {
            uses_cosine,
            ..self
        }
    }
}

/// Points of shape `(..., 3)`, which broadcast against their other arrays as [`Rays`] do.
#[derive(Clone, Debug)]
#[must_use]
pub struct Points<'a>(pub(crate) Rays<'a>);

impl<'a> Points<'a> {
    /// Points for the closest surface, and for what is inside. One with a NaN is a miss.
    pub fn new(points: impl Into<Array<'a>>) -> Self {
        Self(Rays::of(Source::Points(points.into())))
    }

    /// Points for [`Field::Exposure`](super::Field::Exposure). Each sees only the side of its normal, and is
    /// never shaded by a surface that it lies on. One with a zero normal sees all around.
    pub fn under(
        sky: Sky<'a>,
        points: impl Into<Array<'a>>,
        normals: impl Into<Array<'a>>,
    ) -> Self {
        Self(Rays::of(Source::Patches(
            points.into(),
            normals.into(),
            sky,
        )))
    }

    /// Surfaces that are farther away are ignored.
    pub fn max_distance(self, distance: impl Into<Values<'a>>) -> Self {
        Self(self.0.far(distance))
    }

    /// As [`Rays::world`].
    pub fn world(self, world: impl Into<Values<'a>>) -> Self {
        Self(self.0.world(world))
    }

    /// An instance that shades no point under a sky, as in [`Rays::skip`].
    pub fn skip(self, instance: impl Into<Values<'a>>) -> Self {
        Self(self.0.skip(instance))
    }
}

impl<'a> From<Views<'a>> for Rays<'a> {
    /// The other arrays then have one item for each view, and the answers the view's shape after that.
    fn from(views: Views<'a>) -> Self {
        Self::of(Source::Views(Box::new(views)))
    }
}

impl<'a> Rays<'a> {
    /// Rays from their origins to infinity. Directions may have any length.
    pub fn new(origins: impl Into<Array<'a>>, directions: impl Into<Array<'a>>) -> Self {
        Self::of(Source::Arrays(origins.into(), directions.into()))
    }

    fn of(source: Source<'a>) -> Self {
        Self {
            source,
            near: Values::All(0.0),
            far: Values::All(f64::INFINITY),
            world: None,
            skip: None,
            is_coherent: true,
        }
    }

    /// Hits up to this `t` are ignored. The test is on the very `t` that would be reported.
    pub fn near(self, near: impl Into<Values<'a>>) -> Self {
        Self {
            near: near.into(),
            ..self
        }
    }

    /// Hits beyond this `t` are ignored.
    pub fn far(self, far: impl Into<Values<'a>>) -> Self {
        Self {
            far: far.into(),
            ..self
        }
    }

    /// The world of each ray. Without it, the first axis is the world if there are several. On a GPU, a
    /// ray whose world does not exist is a miss.
    pub fn world(self, world: impl Into<Values<'a>>) -> Self {
        Self {
            world: Some(world.into()),
            ..self
        }
    }

    /// An instance that each ray ignores, such as its sensor's own link; −1 is none.
    pub fn skip(self, instance: impl Into<Values<'a>>) -> Self {
        Self {
            skip: Some(instance.into()),
            ..self
        }
    }

    /// Whether neighbouring rays run alike, as a sensor's do, which is the default. Saying that they
    /// scatter picks a kernel that is faster for them. The answers are the same.
    pub fn coherent(self, is_coherent: bool) -> Self {
        Self {
            is_coherent,
            ..self
        }
    }

    /// The array that decides where the rays lie, and their precision.
    fn first_array(&self) -> &Array<'a> {
        match &self.source {
            Source::Arrays(first, _) | Source::Points(first) | Source::Patches(first, ..) => first,
            Source::Views(views) => &views.poses,
        }
    }

    /// Where the rays lie.
    pub fn location(&self) -> Location {
        self.first_array().location
    }

    /// The type of their origins or poses.
    pub fn element(&self) -> ElementType {
        self.first_array().element
    }

    /// The shape of one item's answers.
    pub(super) fn view_shape(&self) -> &[usize] {
        match &self.source {
            Source::Views(views) => &views.sensor.shape,
            _ => &[],
        }
    }

    /// Origins or poses, directions or intrinsics, near, far, skip and world. `numbers` counts the worlds,
    /// and lies with the rays.
    pub(super) fn broadcast<'b>(&self, numbers: Array<'b>) -> Result<Broadcast<'b, 6>, QueryError>
    where
        'a: 'b,
    {
        let floats = |name, array: &Array<'a>, item| Argument::floats(name, array.clone(), item);
        let (first, second, far) = match &self.source {
            Source::Arrays(origins, directions) => (
                floats("origins", origins, &[3]),
                floats("directions", directions, &[3]),
                "far",
            ),
            Source::Points(points) => (
                floats("points", points, &[3]),
                Argument::ABSENT,
                "max_distance",
            ),
            Source::Patches(points, normals, _) => (
                floats("points", points, &[3]),
                floats("normals", normals, &[3]),
                "far",
            ),
            Source::Views(views) => {
                let intrinsics = views.sensor.intrinsics_of_views.as_ref();
                (
                    floats(views.poses_name(), &views.poses, &[4, 4]),
                    intrinsics.map_or(Argument::ABSENT, |all| floats("K", all, &[3, 3])),
                    "far",
                )
            }
        };
        let mut arguments: [Argument<'b>; 6] = [
            first,
            second,
            Argument::floats("near", self.near.clone(), &[]),
            Argument::floats(far, self.far.clone(), &[]),
            Argument::integers("skip", self.skip.clone().unwrap_or(Values::All(-1.0)), &[]),
            Argument::integers("world", self.world.clone().unwrap_or(Values::All(0.0)), &[]),
        ];
        let worlds = numbers.shape[0];
        if worlds > 1 && self.world.is_none() {
            let batch = Broadcast::new(arguments.clone(), None)?.shape;
            if batch
                .first()
                .is_some_and(|&length| length != 1 && length != worlds)
            {
                let name = arguments[0].name;
                return refuse(format!(
                    "{name} and the other arrays make a batch of {}, whose first axis must be the {worlds} worlds unless world is given",
                    shown(&batch)
                ));
            }
            let mut along_first = numbers;
            along_first.shape.resize(batch.len().max(1), 1);
            along_first.strides.resize(batch.len().max(1), 0);
            arguments[5].values = Values::Each(along_first);
        }
        Broadcast::new(arguments, None)
    }
}

impl Views<'_> {
    fn poses_name(&self) -> &'static str {
        match (self.sensor.directions.is_some(), self.is_inverted) {
            (true, false) => "sensor_to_world",
            (true, true) => "world_to_sensor",
            (false, false) => "cam_to_world",
            (false, true) => "world_to_cam",
        }
    }
}
