//! The tables of the shapes, such as `[[sphere]]`.

use nalgebra::{Point3, Vector3};

use super::value::{Table, Value};
use crate::{Result, check_counts};
use gridray_scene::shapes::{self, Knot};
use gridray_scene::{Cone, Geometry, Sphere};

const MAX_SEGMENTS: u32 = 4096;
const MAX_STEPS: u32 = 1024;

/// A kind of shape. Its reader leaves material and object indices 0.
pub struct Shape {
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub read: fn(&Table) -> Result<Geometry>,
}

pub const SHAPES: &[Shape] = &[
    Shape {
        name: "sphere",
        keys: &["center", "radius"],
        read: sphere,
    },
    Shape {
        name: "cone",
        keys: &["base", "apex", "radius", "apex_radius", "caps"],
        read: cone,
    },
    Shape {
        name: "cylinder",
        keys: &["base", "apex", "radius", "caps"],
        read: cylinder,
    },
    Shape {
        name: "triangle",
        keys: &["vertices", "uvs"],
        read: |table| flat(table, Some(3)),
    },
    Shape {
        name: "quad",
        keys: &["vertices", "uvs"],
        read: |table| flat(table, Some(4)),
    },
    Shape {
        name: "polygon",
        keys: &["vertices", "uvs"],
        read: |table| flat(table, None),
    },
    Shape {
        name: "box",
        keys: &["min", "max", "center", "size"],
        read: |table| corners(table).map(shapes::cuboid),
    },
    Shape {
        name: "mesh",
        keys: &["vertices", "faces", "smooth", "uvs", "colors"],
        read: mesh,
    },
    Shape {
        name: "disc",
        keys: &["center", "normal", "radius", "segments"],
        read: disc,
    },
    Shape {
        name: "lathe",
        keys: &["profile", "segments", "steps"],
        read: lathe,
    },
    Shape {
        name: "torus",
        keys: &["center", "axis", "radius", "tube_radius", "segments"],
        read: torus,
    },
    Shape {
        name: "tube",
        keys: &["path", "radius", "segments", "steps", "caps"],
        read: tube,
    },
];

pub fn center(table: &Table) -> Result<Point3<f64>> {
    table.or("center", Point3::origin(), Value::point)
}

fn sphere(table: &Table) -> Result<Geometry> {
    let radius = table.require("radius")?.positive()?;
    let sphere = Sphere {
        center: center(table)?,
        radius,
        material: 0,
        object: 0,
        face: 0,
    };
    Ok(Geometry {
        spheres: vec![sphere],
        ..Geometry::default()
    })
}

fn cone(table: &Table) -> Result<Geometry> {
    frustum(table, table.or("apex_radius", 0.0, Value::non_negative)?)
}

fn cylinder(table: &Table) -> Result<Geometry> {
    frustum(table, table.require("radius")?.positive()?)
}

fn frustum(table: &Table, apex_radius: f64) -> Result<Geometry> {
    let (base, apex) = (
        table.require("base")?.point()?,
        table.require("apex")?.point()?,
    );
    let radius = table.require("radius")?;
    let base_radius = if apex_radius > 0.0 {
        radius.non_negative()?
    } else {
        radius.positive()?
    };
    if (apex - base).norm() == 0.0 {
        return Err(table
            .require("apex")?
            .must_be("a different point than `base`"));
    }
    let cone = Cone {
        base,
        base_radius,
        apex,
        apex_radius,
        material: 0,
        object: 0,
        face: 0,
    };
    let mut geometry = Geometry {
        cones: vec![cone],
        ..Geometry::default()
    };
    if table.or("caps", false, Value::flag)? {
        geometry.append_shapes(shapes::caps(&cone));
    }
    Ok(geometry)
}

fn vertices(table: &Table, count: Option<usize>) -> Result<Vec<Point3<f64>>> {
    let value = table.require("vertices")?;
    let points = value.list(Value::point)?;
    match count {
        Some(count) if points.len() != count => {
            Err(value.must_be(&format!("a list of {count} points")))
        }
        None if points.len() < 3 => Err(value.must_be("a list of 3 or more points")),
        _ => Ok(points),
    }
}

fn flat(table: &Table, count: Option<usize>) -> Result<Geometry> {
    let positions = vertices(table, count)?;
    let face: Vec<_> = (0..positions.len() as u32).collect();
    let mut geometry = shapes::polygons(positions, &[face]);
    // An image stands upright on a quad that is listed anticlockwise from its bottom left.
    let whole_image =
        (count == Some(4)).then(|| vec![[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
    set_uvs(table, &mut geometry, whole_image)?;
    Ok(geometry)
}

fn set_uvs(table: &Table, geometry: &mut Geometry, default: Option<Vec<[f32; 2]>>) -> Result<()> {
    let uv = |value: Value| value.array(|number| Ok(number.number()? as f32));
    if let Some(uvs) = per_vertex(table, "uvs", geometry, uv)?.or(default) {
        let corners = geometry.triangles.iter().map(|triangle| triangle.corners);
        geometry.uvs = corners
            .map(|corners| corners.map(|vertex| uvs[vertex as usize]))
            .collect();
    }
    Ok(())
}

fn per_vertex<T>(
    table: &Table,
    key: &str,
    geometry: &Geometry,
    read: impl Fn(Value) -> Result<T>,
) -> Result<Option<Vec<T>>> {
    let count = geometry.positions.len();
    table.optional(key, |value| match value.list(read)? {
        list if list.len() == count => Ok(list),
        _ => Err(value.must_be(&format!("a list of {count}, one for each vertex"))),
    })
}

/// The lowest and highest corner, from `min` and `max` or from `size` and `center`.
pub fn corners(table: &Table) -> Result<[Point3<f64>; 2]> {
    let has = |keys: [&str; 2]| keys.iter().any(|key| table.get(key).is_some());
    if has(["size", "center"]) {
        if has(["min", "max"]) {
            return Err(table.error("a box has either `min` and `max`, or `size` and `center`"));
        }
        let half = Vector3::from(table.require("size")?.one_or_three(Value::non_negative)?) / 2.0;
        return center(table).map(|center| [center - half, center + half]);
    }
    let (a, b) = (
        table.require("min")?.point()?,
        table.require("max")?.point()?,
    );
    Ok([a.inf(&b), a.sup(&b)])
}

fn mesh(table: &Table) -> Result<Geometry> {
    let positions = vertices(table, None)?;
    let last = positions.len() as u32 - 1;
    let list = table.require("faces")?;
    let faces = list.list(|face| match face.list(|index| index.whole(0..=last))? {
        indices if indices.len() < 3 => Err(face.must_be("lists of 3 or more vertex indices")),
        indices => Ok(indices),
    })?;
    if faces.is_empty() {
        return Err(list.must_be("a list of 1 or more faces"));
    }
    let mut geometry = shapes::polygons(positions, &faces);
    set_uvs(table, &mut geometry, None)?;
    let color = |value: Value| {
        value
            .one_or_three(Value::fraction)
            .map(|[red, green, blue]| [red, green, blue, 1.0])
    };
    geometry.colors = per_vertex(table, "colors", &geometry, color)?.unwrap_or_default();
    if table.or("smooth", false, Value::flag)? {
        geometry.smooth(|_| 1);
    }
    Ok(geometry)
}

fn segments(table: &Table, default: u32) -> Result<u32> {
    table.or("segments", default, |value| value.whole(3..=MAX_SEGMENTS))
}

fn disc(table: &Table) -> Result<Geometry> {
    let normal = table.or("normal", Vector3::y(), Value::direction)?;
    let radius = table.require("radius")?.positive()?;
    Ok(shapes::disc(
        center(table)?,
        normal,
        radius,
        segments(table, 128)?,
    ))
}

fn torus(table: &Table) -> Result<Geometry> {
    let axis = table.or("axis", Vector3::y(), Value::direction)?;
    let radius = table.require("radius")?.positive()?;
    let tube = table
        .require("tube_radius")?
        .number_that("more than 0 and at most `radius`", |tube| {
            tube > 0.0 && tube <= radius
        })?;
    Ok(shapes::torus(
        center(table)?,
        axis,
        radius,
        tube,
        segments(table, 96)?,
    ))
}

fn lathe(table: &Table) -> Result<Geometry> {
    let profile = table.require("profile")?;
    let knots = profile.list(|point| match point.array(Value::number)? {
        [radius, y] if radius >= 0.0 => Ok(Knot::new(0.0, y, 0.0, radius)),
        _ => Err(point.must_be("[radius, height] pairs with a radius of 0 or more")),
    })?;
    let segments = segments(table, 96)?;
    let knots = spline(table, &knots, 1, segments)?;
    if knots.len() < 2 || knots.iter().all(|knot| knot.w == 0.0) {
        return Err(profile.must_be("2 or more different points, not all on the axis"));
    }
    Ok(shapes::lathe(knots, segments))
}

fn tube(table: &Table) -> Result<Geometry> {
    let (path, radius) = (table.require("path")?, table.require("radius")?);
    let points = path.list(Value::vector)?;
    let radii = if radius.is_array() {
        radius.list(Value::positive)?
    } else {
        vec![radius.positive()?; points.len()]
    };
    if radii.len() != points.len() {
        return Err(radius.must_be("one number, or one for each point of `path`"));
    }
    let knots: Vec<_> = points
        .iter()
        .zip(radii)
        .map(|(point, radius)| point.push(radius))
        .collect();
    let segments = segments(table, 32)?;
    let knots = spline(table, &knots, 8, segments)?;
    if points.iter().all(|point| *point == points[0]) {
        return Err(path.must_be("2 or more different points"));
    }
    Ok(shapes::tube(
        &knots,
        segments,
        table.or("caps", false, Value::flag)?,
    ))
}

/// The spline through `knots`, if a surface of so many `segments` around it is within the limits.
fn spline(table: &Table, knots: &[Knot], default_steps: u32, segments: u32) -> Result<Vec<Knot>> {
    let steps = table.or("steps", default_steps, |value| value.whole(1..=MAX_STEPS))?;
    check_counts([2 * knots.len() * (steps * segments) as usize, 0, 0, 0])
        .map_err(|error| error.at(table.place()))?;
    Ok(shapes::spline(knots, steps))
}
