//! Adds one placed copy of a primitive to the scene's arrays.

use std::collections::HashMap;

use nalgebra::{Matrix3, Point3, Vector3};

use super::accessor::Accessor;
use super::deform::{Morphed, Target};
use super::document::invalid;
use super::material::MaterialSource;
use super::primitive::{Mode, Primitive, UsedVertices};
use crate::range::{NonFinite, out_of_range, stray_coordinate};
use crate::warnings::Warnings;
use crate::{Result, check_counts, points, reserve, uv};
use gridray_scene::{Geometry, NO_INDEX, NO_TANGENTS, NO_UVS, Sphere, Transform, Triangle, WHITE};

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
    /// An attribute with the displacements of those morph targets that have a weight.
    fn morphed(
        &self,
        base: &'a Accessor<'a>,
        attribute: impl Fn(&'a Target<'a>) -> &'a Option<Accessor<'a>>,
    ) -> Morphed<'a> {
        let targets = self.primitive.targets.iter().zip(self.weights);
        let displacements = targets
            .filter(|&(_, &weight)| weight != 0.0)
            .filter_map(|(target, &weight)| Some((attribute(target).as_ref()?, weight)))
            .collect();
        Morphed {
            base,
            displacements,
        }
    }

    /// Whether a scale of 0, which is how glTF hides a part, leaves nothing of the primitive.
    /// Triangles also vanish when they are flattened onto a line.
    fn is_collapsed(&self) -> bool {
        let is_collapsed = |transform: &Transform| {
            has_zero_scale(transform)
                || self.primitive.mode != Mode::Points
                    && transform.for_normals().amax() < f64::EPSILON
        };
        match self.pose {
            [] => is_collapsed(&self.transform),
            joints => joints.iter().all(has_zero_scale),
        }
    }

    /// The map of a vertex that joints move.
    #[inline(always)]
    fn skinned(&self, vertex: usize) -> Result<Option<Transform>> {
        if self.pose.is_empty() {
            return Ok(None);
        }
        self.primitive.influences.blend(self.pose, vertex)
    }

    /// The placed tangent of each used vertex, or zeros where it has no direction.
    fn tangents(&self, base: &'a Accessor<'a>, used: &UsedVertices) -> Result<Vec<[f32; 4]>> {
        let directions = self.morphed(base, |target| &target.tangents);
        let is_mirrored = self.pose.first().unwrap_or(&self.transform).is_mirror();
        let tangent = |vertex| {
            let linear = self.skinned(vertex)?.unwrap_or(self.transform).linear;
            let unit = (linear * Vector3::from(directions.get(vertex)))
                .normalize()
                .cast::<f32>();
            let is_left_handed = (base.get::<4>(vertex)[3] < 0.0) != is_mirrored;
            Ok(match unit.iter().all(|x| x.is_finite()) {
                true => [
                    unit.x,
                    unit.y,
                    unit.z,
                    if is_left_handed { -1.0 } else { 1.0 },
                ],
                false => [0.0; 4],
            })
        };
        used.iter().map(tangent).collect()
    }

    #[inline(always)]
    fn position(
        &self,
        positions: &Morphed,
        vertex: usize,
        non_finite: &mut NonFinite,
    ) -> Result<Point3<f64>> {
        let local = positions.get::<3>(vertex).into();
        let point = if self.pose.is_empty() {
            self.transform.point(&local)
        } else {
            self.skinned(vertex)?
                .unwrap_or(self.transform)
                .point(&local)
        };
        if let Some(value) = stray_coordinate(&point) {
            non_finite.note(value, || {
                let (id, node) = (self.primitive.positions.id, self.node);
                let what = format!("a coordinate of accessors[{id}], placed by nodes[{node}],");
                invalid(out_of_range(&what, value))
            })?;
        }
        Ok(point)
    }
}

fn has_zero_scale(transform: &Transform) -> bool {
    transform.linear == Matrix3::zeros()
}

/// The scene's geometry so far.
#[derive(Default)]
pub struct GeometryBuilder {
    pub geometry: Geometry,
    /// What each material index stands for.
    material_sources: Vec<MaterialSource>,
    materials: HashMap<MaterialSource, u32>,
    non_finite: NonFinite,
    /// For each position, whether only joints with a scale of 0 move it. It may stop short.
    collapsed: Vec<bool>,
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
        if placement.is_collapsed() {
            return Ok(());
        }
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
            self.add_triangles(placement, &used, material, vertex)?;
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
    ) -> Result<()> {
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
        let (first, shapes) = (geometry.triangles.len(), 0..primitive.shape_count());
        if is_mirrored {
            geometry.swapped_corners.resize(first, false);
            geometry.swapped_corners.resize(first + shapes.len(), true);
        }
        for (set, uvs) in primitive.uvs.iter().enumerate() {
            let Some(uvs) = uvs else { continue };
            let uvs = placement.morphed(uvs, |target| &target.uvs[set]);
            let at_vertices =
                Vec::from_iter(used.iter().map(|vertex| uv::rounded(uvs.get(vertex))));
            let (uv, all) = (
                |vertex| at_vertices[used.rank(vertex) as usize],
                geometry.uv_set_mut(set),
            );
            all.resize(first, NO_UVS);
            all.extend(shapes.clone().map(|k| {
                let [a, b, c] = vertices(k);
                [uv(a), uv(b), uv(c)]
            }));
        }
        if let Some(tangents) = &primitive.tangents {
            let at_vertices = placement.tangents(tangents, used)?;
            geometry.tangents.resize(first, NO_TANGENTS);
            geometry.tangents.extend(shapes.clone().map(|k| {
                let own = vertices(k).map(|vertex| at_vertices[used.rank(vertex) as usize]);
                if own.iter().any(|tangent| tangent[3] == 0.0) {
                    NO_TANGENTS
                } else {
                    own
                }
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
        Ok(())
    }

    fn add_vertices(&mut self, placement: &Placement, used: &UsedVertices) -> Result<()> {
        let (geometry, primitive) = (&mut self.geometry, placement.primitive);
        if let Some(colors) = &primitive.colors {
            let colors = placement.morphed(colors, |target| &target.colors);
            geometry.colors.resize(geometry.positions.len(), WHITE);
            geometry
                .colors
                .extend(used.iter().map(|vertex| colors.color(vertex)));
        }
        if placement.pose.iter().any(has_zero_scale) {
            self.collapsed.resize(geometry.positions.len(), false);
            for vertex in used.iter() {
                self.collapsed.push(
                    placement
                        .skinned(vertex)?
                        .as_ref()
                        .is_some_and(has_zero_scale),
                );
            }
        }
        let positions = placement.morphed(&primitive.positions, |target| &target.positions);
        for vertex in used.iter() {
            geometry.positions.push(placement.position(
                &positions,
                vertex,
                &mut self.non_finite,
            )?);
        }
        if let Some(normals) = &primitive.normals {
            let normals = placement.morphed(normals, |target| &target.normals);
            let rigid = placement.transform.for_normals();
            for vertex in used.iter() {
                let skinned = placement.skinned(vertex)?;
                let turn: Matrix3<f64> = skinned.map_or(rigid, |skinned| skinned.for_normals());
                let normal = turn * Vector3::from(normals.get(vertex));
                geometry
                    .normals
                    .push(normal.map(|component| component as f32));
            }
        }
        Ok(())
    }

    /// The radius comes later, from [`Self::finish`].
    fn add_points(&mut self, placement: &Placement, material: u32) -> Result<()> {
        let (geometry, primitive) = (&mut self.geometry, placement.primitive);
        let vertices = (0..primitive.shape_count()).map(|k| primitive.vertex(k));
        if let Some(colors) = &primitive.colors {
            let colors = placement.morphed(colors, |target| &target.colors);
            geometry.sphere_colors.resize(geometry.spheres.len(), WHITE);
            let colors = vertices.clone().map(|vertex| colors.color(vertex));
            geometry.sphere_colors.extend(colors);
        }
        let positions = placement.morphed(&primitive.positions, |target| &target.positions);
        for (face, vertex) in (placement.first_face..).zip(vertices) {
            geometry.spheres.push(Sphere {
                center: placement.position(&positions, vertex, &mut self.non_finite)?,
                radius: 0.0,
                material,
                object: placement.object,
                face,
            });
        }
        Ok(())
    }

    /// The shapes that `add` gives, apart from all others but with the same materials.
    pub fn apart(
        &mut self,
        add: impl FnOnce(&mut Self) -> Result<()>,
        warnings: &mut Warnings,
    ) -> Result<Geometry> {
        let mut own = Self {
            material_sources: std::mem::take(&mut self.material_sources),
            materials: std::mem::take(&mut self.materials),
            ..Self::default()
        };
        add(&mut own)?;
        self.materials = std::mem::take(&mut own.materials);
        let shapes;
        (shapes, self.material_sources) = own.finish(warnings)?;
        Ok(shapes)
    }

    /// The shapes, and what each of their material indices stands for.
    pub fn finish(self, warnings: &mut Warnings) -> Result<(Geometry, Vec<MaterialSource>)> {
        let mut geometry = self.geometry;
        if !self.collapsed.is_empty() {
            let is_collapsed = |&corner: &u32| self.collapsed.get(corner as usize) == Some(&true);
            geometry.remove_faces(|triangle| triangle.corners.iter().all(is_collapsed));
        }
        self.non_finite.remove_from(&mut geometry, warnings)?;
        // All points get one radius, because large clouds come cut into many primitives.
        points::fit_radius(&mut geometry.spheres);
        warnings.flatten_bad_normals(&mut geometry);
        Ok((geometry, self.material_sources))
    }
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
            has_uvs: primitive.uvs[0].is_some(),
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
