//! Adds one placed copy of a primitive to the scene's arrays.

use std::collections::HashMap;

use nalgebra::{Matrix3, Point3};

use super::accessor::Accessor;
use super::deform::{Target, morphed};
use super::document::invalid;
use super::material::MaterialSource;
use super::primitive::{Mode, Primitive, UsedVertices};
use crate::range::{out_of_range, stray_coordinate};
use crate::{Result, check_counts, colors, points, reserve, uv};
use gridray_scene::{Geometry, NO_INDEX, NO_UVS, Rgba, Sphere, Transform, Triangle, WHITE};

/// A primitive and where it goes.
pub struct Placement<'a> {
    pub primitive: &'a Primitive<'a>,
    pub transform: Transform,
    /// The joints, which replace `transform`; empty without a skin.
    pub pose: &'a [Transform],
    /// Of the morph targets.
    pub weights: &'a [f64],
    pub node: usize,
    pub object: u32,
    pub first_face: u32,
}

impl<'a> Placement<'a> {
    /// The offsets of one attribute in the morph targets that have a weight.
    fn offsets(
        &self,
        attribute: impl Fn(&'a Target<'a>) -> &'a Option<Accessor<'a>>,
    ) -> Vec<(&'a Accessor<'a>, f64)> {
        let targets = self.primitive.targets.iter().zip(self.weights);
        targets
            .filter(|&(_, &weight)| weight != 0.0)
            .filter_map(|(target, &weight)| Some((attribute(target).as_ref()?, weight)))
            .collect()
    }

    /// The map of a vertex that joints move.
    #[inline(always)]
    fn skinned(&self, vertex: usize) -> Result<Option<Transform>> {
        if self.pose.is_empty() {
            return Ok(None);
        }
        self.primitive.influences.blend(self.pose, vertex)
    }

    #[inline(always)]
    fn position(&self, offsets: &[(&Accessor, f64)], vertex: usize) -> Result<Point3<f64>> {
        let local = morphed(&self.primitive.positions, offsets, vertex).into();
        let point = if self.pose.is_empty() {
            self.transform.point(&local)
        } else {
            self.skinned(vertex)?
                .unwrap_or(self.transform)
                .point(&local)
        };
        if let Some(value) = stray_coordinate(&point) {
            let (id, node) = (self.primitive.positions.id, self.node);
            let what = format!("a coordinate of accessors[{id}], placed by nodes[{node}],");
            return Err(invalid(out_of_range(&what, value)));
        }
        Ok(point)
    }
}

#[derive(Default)]
pub struct GeometryBuilder {
    pub geometry: Geometry,
    /// What each material index stands for.
    pub material_sources: Vec<MaterialSource>,
    materials: HashMap<MaterialSource, u32>,
}

impl GeometryBuilder {
    pub fn with_room_for(sizes: &Sizes) -> Result<Self> {
        let shapes = sizes.triangles.saturating_add(sizes.points);
        check_counts([shapes, sizes.vertices, sizes.normals, 0])?;
        let mut builder = Self::default();
        let geometry = &mut builder.geometry;
        reserve(&mut geometry.triangles, sizes.triangles, "triangles")?;
        reserve(&mut geometry.spheres, sizes.points, "points")?;
        reserve(&mut geometry.positions, sizes.vertices, "vertices")?;
        reserve(&mut geometry.normals, sizes.normals, "normals")?;
        if sizes.has_uvs {
            reserve(&mut geometry.uvs, sizes.triangles, "textured triangles")?;
        }
        if sizes.has_colors {
            reserve(&mut geometry.colors, sizes.vertices, "colours")?;
            reserve(&mut geometry.sphere_colors, sizes.points, "colours")?;
        }
        Ok(builder)
    }

    pub fn add(&mut self, placement: &Placement) -> Result<()> {
        // Nearly all indices are packed, and a loop that knows their size is much faster.
        let indices = placement.primitive.indices.as_ref();
        if let Some(words) = indices.and_then(Accessor::packed) {
            self.add_with(placement, |corner| {
                u32::from_le_bytes(words[corner]) as usize
            })
        } else if let Some(shorts) = indices.and_then(Accessor::packed) {
            self.add_with(placement, |corner| {
                u16::from_le_bytes(shorts[corner]).into()
            })
        } else {
            self.add_with(placement, |corner| placement.primitive.vertex(corner))
        }
    }

    /// `vertex` gives the vertex at a corner.
    fn add_with(
        &mut self,
        placement: &Placement,
        vertex: impl Fn(usize) -> usize + Copy,
    ) -> Result<()> {
        let primitive = placement.primitive;
        let material = *self.materials.entry(primitive.material).or_insert_with(|| {
            self.material_sources.push(primitive.material);
            self.material_sources.len() as u32 - 1
        });
        let used = primitive.used_vertices(vertex)?;
        if primitive.mode == Mode::Points {
            self.add_points(placement, material)
        } else {
            self.add_triangles(placement, &used, material, vertex);
            self.add_vertices(placement, &used)
        }
    }

    /// Comes before the vertices are added.
    fn add_triangles(
        &mut self,
        placement: &Placement,
        used: &UsedVertices,
        material: u32,
        vertex: impl Fn(usize) -> usize,
    ) {
        let (geometry, primitive) = (&mut self.geometry, placement.primitive);
        let first_position = geometry.positions.len() as u32;
        let first_normal = primitive.normals.map(|_| geometry.normals.len() as u32);
        let transform = placement.pose.first().unwrap_or(&placement.transform);
        let is_mirrored = transform.is_mirror();
        let vertices = |k| {
            let [a, b, c] = primitive.triangle(k);
            let [a, b, c] = [vertex(a), vertex(b), vertex(c)];
            if is_mirrored { [a, c, b] } else { [a, b, c] }
        };
        let shapes = 0..primitive.shape_count();
        if is_mirrored {
            let first = geometry.triangles.len();
            geometry.swapped_corners.resize(first, false);
            geometry.swapped_corners.resize(first + shapes.len(), true);
        }
        if let Some(uvs) = &primitive.uvs {
            geometry.uvs.resize(geometry.triangles.len(), NO_UVS);
            let uv = |vertex| uv::rounded(uvs.get(vertex));
            geometry.uvs.extend(shapes.clone().map(|k| {
                let [a, b, c] = vertices(k);
                [uv(a), uv(b), uv(c)]
            }));
        }
        geometry.triangles.extend(shapes.map(|k| {
            let [a, b, c] = vertices(k);
            let [a, b, c] = [used.rank(a), used.rank(b), used.rank(c)];
            let from = |first: u32| [first + a, first + b, first + c];
            Triangle {
                corners: from(first_position),
                normals: first_normal.map_or([NO_INDEX; 3], from),
                material,
                object: placement.object,
                face: placement.first_face + k as u32,
            }
        }));
    }

    fn add_vertices(&mut self, placement: &Placement, used: &UsedVertices) -> Result<()> {
        let (geometry, primitive) = (&mut self.geometry, placement.primitive);
        if let Some(colors) = &primitive.colors {
            geometry.colors.resize(geometry.positions.len(), WHITE);
            geometry
                .colors
                .extend(used.iter().map(|vertex| color(colors, vertex)));
        }
        let offsets = placement.offsets(|target| &target.positions);
        for vertex in used.iter() {
            geometry
                .positions
                .push(placement.position(&offsets, vertex)?);
        }
        if let Some(normals) = &primitive.normals {
            let offsets = placement.offsets(|target| &target.normals);
            let rigid = placement.transform.for_normals();
            for vertex in used.iter() {
                let skinned = placement.skinned(vertex)?;
                let turn: Matrix3<f64> = skinned.map_or(rigid, |skinned| skinned.for_normals());
                let normal = turn * morphed(normals, &offsets, vertex);
                geometry
                    .normals
                    .push(normal.map(|component| component as f32));
            }
        }
        Ok(())
    }

    /// The radius comes later, from [`Self::size_points`].
    fn add_points(&mut self, placement: &Placement, material: u32) -> Result<()> {
        let (geometry, primitive) = (&mut self.geometry, placement.primitive);
        let vertices = (0..primitive.shape_count()).map(|k| primitive.vertex(k));
        if let Some(colors) = &primitive.colors {
            geometry.sphere_colors.resize(geometry.spheres.len(), WHITE);
            let colors = vertices.clone().map(|vertex| color(colors, vertex));
            geometry.sphere_colors.extend(colors);
        }
        let offsets = placement.offsets(|target| &target.positions);
        for (face, vertex) in (placement.first_face..).zip(vertices) {
            geometry.spheres.push(Sphere {
                center: placement.position(&offsets, vertex)?,
                radius: 0.0,
                material,
                object: placement.object,
                face,
            });
        }
        Ok(())
    }

    /// Gives all points one radius, because large clouds come cut into many primitives.
    pub fn size_points(&mut self) {
        points::fit_radius(&mut self.geometry.spheres);
    }
}

fn color(accessor: &Accessor, vertex: usize) -> Rgba {
    let [red, green, blue] = accessor.get(vertex);
    let alpha = if accessor.width == 4 {
        accessor.get::<4>(vertex)[3]
    } else {
        1.0
    };
    [red, green, blue, alpha].map(|channel| colors::fraction(channel as f32))
}

/// Upper bounds on the arrays of the scene, known before any is allocated.
#[derive(Default)]
pub struct Sizes {
    pub triangles: usize,
    pub points: usize,
    pub vertices: usize,
    pub normals: usize,
    pub has_uvs: bool,
    pub has_colors: bool,
}

impl Sizes {
    pub fn of(primitive: &Primitive) -> Self {
        let has_colors = primitive.colors.is_some();
        if primitive.mode == Mode::Points {
            let points = primitive.shape_count();
            return Self {
                points,
                has_colors,
                ..Self::default()
            };
        }
        Self {
            triangles: primitive.shape_count(),
            points: 0,
            vertices: primitive.most_vertices(),
            normals: primitive.normals.map_or(0, |_| primitive.most_vertices()),
            has_uvs: primitive.uvs.is_some(),
            has_colors,
        }
    }

    pub fn add(&mut self, other: &Self, copies: usize) {
        let sum = |total: usize, each: usize| total.saturating_add(each.saturating_mul(copies));
        self.triangles = sum(self.triangles, other.triangles);
        self.points = sum(self.points, other.points);
        self.vertices = sum(self.vertices, other.vertices);
        self.normals = sum(self.normals, other.normals);
        self.has_uvs |= other.has_uvs;
        self.has_colors |= other.has_colors;
    }
}
