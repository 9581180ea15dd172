//! The oracle: shapes and rays in f64, by schoolbook geometry. It shares no code with the kernels.

use gridray_scene::{Cone, Geometry, NO_INDEX, Sphere, Triangle};

pub type Vector = nalgebra::Vector3<f64>;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Triangle([Vector; 3]),
    /// The centre and the radius.
    Sphere(Vector, f64),
    /// The centre and the radius of each end.
    Cone([Vector; 2], [f64; 2]),
}

/// Two unit vectors at right angles to `axis` and to each other.
pub fn across(axis: Vector) -> [Vector; 2] {
    let first = axis.cross(&Vector::ith(axis.iamin(), 1.0)).normalize();
    [first, axis.cross(&first).normalize()]
}

impl Shape {
    /// Each `t`, rising, at which `origin + t * direction` passes through the surface.
    pub fn crossings(&self, origin: Vector, direction: Vector) -> Vec<f64> {
        // Starting next to the shape keeps the quadratics well conditioned.
        let start = (self.anchor() - origin).dot(&direction) / direction.norm_squared();
        let origin = origin + direction * start;
        let mut found = match *self {
            Self::Triangle([a, b, c]) => {
                let normal = (b - a).cross(&(c - a));
                let t = (a - origin).dot(&normal) / direction.dot(&normal);
                let point = origin + direction * t;
                let is_left = |(from, to): (Vector, Vector)| {
                    (to - from).cross(&(point - from)).dot(&normal) >= 0.0
                };
                let is_inside = t.is_finite() && [(a, b), (b, c), (c, a)].into_iter().all(is_left);
                if is_inside { vec![t] } else { Vec::new() }
            }
            Self::Sphere(center, radius) => {
                let from = origin - center;
                let constant = from.norm_squared() - radius * radius;
                roots(direction.norm_squared(), from.dot(&direction), constant)
            }
            Self::Cone([base, apex], [base_radius, apex_radius]) => {
                let (axis, from) = (apex - base, origin - base);
                let share = |vector: Vector| vector.dot(&axis) / axis.norm_squared();
                let (out, out_per_t) = (
                    from - axis * share(from),
                    direction - axis * share(direction),
                );
                let growth = apex_radius - base_radius;
                let (radius, radius_per_t) = (
                    base_radius + growth * share(from),
                    growth * share(direction),
                );
                let mut found = roots(
                    out_per_t.norm_squared() - radius_per_t * radius_per_t,
                    out.dot(&out_per_t) - radius * radius_per_t,
                    out.norm_squared() - radius * radius,
                );
                found.retain(|&t| (0.0..=1.0).contains(&share(from + direction * t)));
                found
            }
        };
        found.iter_mut().for_each(|t| *t += start);
        found
    }

    /// How far a point is from the surface.
    pub fn distance(&self, point: Vector) -> f64 {
        match *self {
            Self::Triangle([a, b, c]) => {
                let normal = (b - a).cross(&(c - a)).normalize();
                let to_face = self.crossings(point, normal).into_iter().map(f64::abs);
                let to_edges =
                    [(a, b), (b, c), (c, a)].map(|(from, to)| to_segment(point, from, to));
                to_face.chain(to_edges).fold(f64::INFINITY, f64::min)
            }
            Self::Sphere(center, radius) => ((point - center).norm() - radius).abs(),
            Self::Cone([base, apex], [base_radius, apex_radius]) => {
                let (axis, from) = ((apex - base).normalize(), point - base);
                to_segment(
                    Vector::new(from.dot(&axis), from.cross(&axis).norm(), 0.0),
                    Vector::new(0.0, base_radius, 0.0),
                    Vector::new((apex - base).norm(), apex_radius, 0.0),
                )
            }
        }
    }

    /// The outward unit normal at a point of the surface.
    pub fn normal(&self, point: Vector) -> Vector {
        match *self {
            Self::Triangle([a, b, c]) => (b - a).cross(&(c - a)),
            Self::Sphere(center, _) => point - center,
            Self::Cone([base, apex], [base_radius, apex_radius]) => {
                let axis = apex - base;
                let around = axis.cross(&(point - base)).normalize();
                let outwards = around.cross(&axis).normalize();
                around.cross(&(axis + outwards * (apex_radius - base_radius)))
            }
        }
        .normalize()
    }

    /// A point of the surface, for `u` and `v` from 0 to 1. At `u` = 0 or 1 it is on an edge.
    pub fn point(&self, u: f64, v: f64) -> Vector {
        let (sine, cosine) = (std::f64::consts::TAU * v).sin_cos();
        match *self {
            Self::Triangle([a, b, c]) => a.lerp(&b.lerp(&c, v), u),
            Self::Sphere(center, radius) => {
                let ring = 2.0 * (u * (1.0 - u)).sqrt();
                center + Vector::new(ring * cosine, 2.0 * u - 1.0, ring * sine) * radius
            }
            Self::Cone([base, apex], [base_radius, apex_radius]) => {
                let ([x, y], radius) = (
                    across(apex - base),
                    base_radius + (apex_radius - base_radius) * u,
                );
                base.lerp(&apex, u) + (x * cosine + y * sine) * radius
            }
        }
    }

    /// The least and greatest corner of a box that holds the shape.
    pub fn bounds(&self) -> [Vector; 2] {
        match *self {
            Self::Triangle([a, b, c]) => [a.inf(&b).inf(&c), a.sup(&b).sup(&c)],
            Self::Sphere(center, radius) => [center.add_scalar(-radius), center.add_scalar(radius)],
            Self::Cone([base, apex], [first, second]) => {
                let radius = first.max(second);
                [
                    base.inf(&apex).add_scalar(-radius),
                    base.sup(&apex).add_scalar(radius),
                ]
            }
        }
    }

    /// The shape scaled about the origin, then moved.
    pub fn placed(&self, scale: f64, offset: Vector) -> Self {
        let place = |point: Vector| point * scale + offset;
        match *self {
            Self::Triangle(corners) => Self::Triangle(corners.map(place)),
            Self::Sphere(center, radius) => Self::Sphere(place(center), radius * scale),
            Self::Cone(ends, radii) => {
                Self::Cone(ends.map(place), radii.map(|radius| radius * scale))
            }
        }
    }

    /// Its entry in a scene file, to which more keys may be added.
    pub fn toml(&self) -> String {
        match *self {
            Self::Triangle(corners) => format!(
                "[[triangle]]\nvertices = [{}]\n",
                corners.map(toml).join(", ")
            ),
            Self::Sphere(center, radius) => format!(
                "[[sphere]]\ncenter = {}\nradius = {radius:?}\n",
                toml(center)
            ),
            Self::Cone([base, apex], [radius, apex_radius]) => format!(
                "[[cone]]\nbase = {}\napex = {}\nradius = {radius:?}\napex_radius = {apex_radius:?}\n",
                toml(base),
                toml(apex)
            ),
        }
    }

    fn anchor(&self) -> Vector {
        match *self {
            Self::Triangle([point, ..]) | Self::Sphere(point, _) | Self::Cone([point, _], _) => {
                point
            }
        }
    }
}

/// The first crossing beyond `near`: its `t`, and the index of its shape.
pub fn first_hit(
    shapes: &[Shape],
    origin: Vector,
    direction: Vector,
    near: f64,
) -> Option<(f64, usize)> {
    let crossings = shapes.iter().enumerate().flat_map(|(index, shape)| {
        shape
            .crossings(origin, direction)
            .into_iter()
            .map(move |t| (t, index))
    });
    crossings
        .filter(|&(t, _)| t > near)
        .min_by(|a, b| a.0.total_cmp(&b.0))
}

/// The shapes as one object, each with its index as its face.
pub fn geometry(shapes: &[Shape]) -> Geometry {
    let mut geometry = Geometry {
        objects: vec!["shapes".into()],
        ..Geometry::default()
    };
    let (material, object) = (0, 0);
    let mut vertices = std::collections::HashMap::new();
    for (face, shape) in (0..).zip(shapes) {
        match *shape {
            Shape::Triangle(points) => {
                let corners = points.map(|point| {
                    *vertices.entry(point.map(f64::to_bits)).or_insert_with(|| {
                        geometry.positions.push(point.into());
                        geometry.positions.len() as u32 - 1
                    })
                });
                geometry.triangles.push(Triangle {
                    corners,
                    normals: [NO_INDEX; 3],
                    material,
                    object,
                    face,
                });
            }
            Shape::Sphere(center, radius) => {
                geometry.spheres.push(Sphere {
                    center: center.into(),
                    radius,
                    material,
                    object,
                    face,
                });
            }
            Shape::Cone([base, apex], [base_radius, apex_radius]) => geometry.cones.push(Cone {
                base: base.into(),
                base_radius,
                apex: apex.into(),
                apex_radius,
                material,
                object,
                face,
            }),
        }
    }
    geometry
}

/// A vector as a scene file writes it, with every digit.
pub fn toml(vector: Vector) -> String {
    format!("{:?}", vector.as_slice())
}

/// The roots of `a t² + 2 half_b t + c`, rising.
fn roots(a: f64, half_b: f64, c: f64) -> Vec<f64> {
    let discriminant = half_b * half_b - a * c;
    if discriminant > 0.0 {
        let q = -half_b - discriminant.sqrt().copysign(half_b);
        vec![(q / a).min(c / q), (q / a).max(c / q)]
    } else {
        Vec::new()
    }
}

fn to_segment(point: Vector, from: Vector, to: Vector) -> f64 {
    let share =
        (point - from).dot(&(to - from)) / (to - from).norm_squared().max(f64::MIN_POSITIVE);
    (point - from.lerp(&to, share.clamp(0.0, 1.0))).norm()
}
