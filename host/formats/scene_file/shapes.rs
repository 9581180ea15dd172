//! The table of shapes, and the readers of the plain ones.

use nalgebra::{Point3, Vector3};

use super::swept;
use super::table::Table;
use super::value::Value;
use crate::Result;
use crate::polygon::{self, Corner, Label};
use gridray_scene::{Cone, Geometry, Sphere};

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
        read: cuboid,
    },
    Shape {
        name: "mesh",
        keys: &["vertices", "faces", "smooth", "uvs", "colors"],
        read: mesh,
    },
    Shape {
        name: "disc",
        keys: &["center", "normal", "radius", "segments"],
        read: swept::disc,
    },
    Shape {
        name: "lathe",
        keys: &["profile", "segments", "steps"],
        read: swept::lathe,
    },
    Shape {
        name: "torus",
        keys: &["center", "axis", "radius", "tube_radius", "segments"],
        read: swept::torus,
    },
    Shape {
        name: "tube",
        keys: &["path", "radius", "segments", "steps", "caps"],
        read: swept::tube,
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
    let Some(axis) = (apex - base).try_normalize(0.0) else {
        return Err(table
            .require("apex")?
            .must_be("a different point than `base`"));
    };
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
        for (index, center, normal, radius) in
            [(1, base, -axis, base_radius), (2, apex, axis, apex_radius)]
        {
            if radius > 0.0 {
                let mut cap = swept::cap(center, normal, radius);
                cap.relabel(|_, _, face| *face = index);
                geometry.append_shapes(cap);
            }
        }
    }
    Ok(geometry)
}

fn polygons<F: AsRef<[u32]>>(positions: Vec<Point3<f64>>, faces: &[F]) -> Geometry {
    let mut geometry = Geometry {
        positions,
        ..Geometry::default()
    };
    for (indices, face) in faces.iter().zip(0..) {
        let corners: Vec<_> = indices.as_ref().iter().copied().map(Corner::flat).collect();
        polygon::push_fan(
            &mut geometry.triangles,
            &corners,
            Label {
                face,
                ..Label::default()
            },
        );
    }
    polygon::split_concave(&mut geometry);
    geometry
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
    let mut geometry = polygons(positions, &[face]);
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

fn cuboid(table: &Table) -> Result<Geometry> {
    let ends = corners(table)?;
    let positions = (0..8)
        .map(|k| Point3::new(ends[k & 1].x, ends[k >> 1 & 1].y, ends[k >> 2].z))
        .collect();
    let sides = [
        [0, 4, 6, 2],
        [1, 3, 7, 5],
        [0, 1, 5, 4],
        [2, 6, 7, 3],
        [0, 2, 3, 1],
        [4, 5, 7, 6],
    ];
    Ok(polygons(positions, &sides))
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
    let mut geometry = polygons(positions, &faces);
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
