//! What a caller can ask of a hit, and writing it.

use bytemuck::{Pod, Zeroable};
use cuda_std::GpuFloat;

use crate::instance::TopLevel;
use crate::material::{Lookup, Point, Slots};
use crate::math::wide::{self, Wide, dot, each, narrow, widen};
use crate::math::{Vec3, max, normalize_or};
use crate::ray::Ray;
use crate::scene_view::SceneView;
use crate::shapes::{Analytic, Content, Hit, Primitive, Shapes, match_primitive};
use crate::slice::{Slice, SliceMut};

/// Where a shape came from.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct ShapeIds {
    pub object: u32,
    /// Its face in its instance.
    pub face: u32,
    /// Twice the triangle's index there, plus 1 if a mirror has swapped its corners 1 and
    /// 2. For other shapes it is [`ShapeIds::NONE`].
    pub triangle: u32,
    /// If its object has [`Copies`], it counts from their first.
    pub instance: u32,
}

/// How the instances of an object are numbered, in a file that repeats some objects.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Copies {
    pub first_instance: u32,
    /// An object's faces are numbered on from one copy to the next, by so many.
    pub faces: u32,
}

impl ShapeIds {
    /// As an i32 it is −1.
    pub const NONE: u32 = u32::MAX;
    pub const ZERO: Self = Self {
        object: 0,
        face: 0,
        triangle: 0,
        instance: 0,
    };
}

/// What the traversal's own arrays do not tell of each shape. An array that no field needs may be
/// empty.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct ShapeSources<'a> {
    /// Two for each pair of triangles, then one for each other primitive.
    pub ids: Slice<'a, ShapeIds>,
    /// Two for each pair: unit normals from the corners before they were rounded, or zero. Without this
    /// array and the next, normals come from the rounded shapes.
    pub triangle_normals: Slice<'a, [f32; 3]>,
    /// In render space, before they were rounded.
    pub sphere_centers: Slice<'a, [f64; 3]>,
    /// One for each object, or none if each is one instance.
    pub copies: Slice<'a, Copies>,
}

impl ShapeSources<'_> {
    /// The ids of a hit's shape, counting from the `first`, and its face in its whole object.
    #[inline(always)]
    pub fn ids_of(
        &self,
        shapes: &Shapes,
        content: Content,
        hit: &Hit,
        first: &ShapeIds,
    ) -> (ShapeIds, u32) {
        let mut ids = self
            .ids
            .get(match shapes.classify(content, hit.primitive()) {
                Primitive::Pair(_) => hit.shape,
                _ => hit.primitive() + shapes.first_sphere,
            });
        (ids.object, ids.instance) = (first.object + ids.object, first.instance + ids.instance);
        if self.copies.is_empty() {
            return (ids, ids.face);
        }
        let Copies {
            first_instance,
            faces,
        } = self.copies.get(ids.object);
        let face = ids.instance.wrapping_mul(faces).wrapping_add(ids.face);
        ids.instance += first_instance;
        (ids, face)
    }
}

/// Where one field goes: ray number `i` has its words from `i * stride` on. So fields may be
/// separate arrays, or parts of a record.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Field<'a> {
    pub words: SliceMut<'a, u32>,
    /// Zero if the field is not wanted.
    pub stride: u32,
}

impl Field<'_> {
    pub const UNWANTED: Self = Self {
        words: SliceMut::EMPTY,
        stride: 0,
    };

    #[inline(always)]
    fn is_wanted(&self) -> bool {
        self.stride != 0
    }

    #[inline(always)]
    pub(super) fn word(&self, index: u32, place: u32, word: u32) {
        if self.is_wanted() {
            self.words.set(index * self.stride + place, word);
        }
    }

    #[inline(always)]
    pub(super) fn float(&self, index: u32, place: u32, value: f32) {
        self.word(index, place, value.to_bits());
    }

    #[inline(always)]
    fn double(&self, index: u32, place: u32, value: f64) {
        self.word(index, 2 * place, value.to_bits() as u32);
        self.word(index, 2 * place + 1, (value.to_bits() >> 32) as u32);
    }

    #[inline(always)]
    pub(super) fn vector(&self, index: u32, vector: Vec3) {
        self.float(index, 0, vector.x);
        self.float(index, 1, vector.y);
        self.float(index, 2, vector.z);
    }

    #[inline(always)]
    pub(super) fn wide_vector(&self, index: u32, [x, y, z]: Wide) {
        self.double(index, 0, x);
        self.double(index, 1, y);
        self.double(index, 2, z);
    }

    /// Flips the sign of a float that an earlier launch has written.
    #[inline(always)]
    pub(super) fn negate(&self, index: u32) {
        if self.is_wanted() {
            self.float(
                index,
                0,
                0.0 - f32::from_bits(self.words.get(index * self.stride)),
            );
        }
    }
}

/// The outputs of a closest-hit query. docs/ray-queries.md gives the meaning of each.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct HitFields<'a> {
    pub t: Field<'a>,
    pub t_f64: Field<'a>,
    pub object: Field<'a>,
    pub instance: Field<'a>,
    pub label: Field<'a>,
    pub face: Field<'a>,
    pub instance_face: Field<'a>,
    pub triangle: Field<'a>,
    pub barycentric: Field<'a>,
    /// The last two of those three weights.
    pub weights: Field<'a>,
    pub position: Field<'a>,
    pub position_f64: Field<'a>,
    pub normal: Field<'a>,
    pub shading_normal: Field<'a>,
    pub uv: Field<'a>,
    pub color: Field<'a>,
    /// For a sensor's rays.
    pub depth: Field<'a>,
    pub range: Field<'a>,
    /// The `t` of a miss.
    pub miss: f32,
    /// Which groups of fields are wanted, so that a ray skips the others with one test each.
    /// [`HitFields::grouped`] sets them.
    pub wants_ids: bool,
    pub wants_rare_ids: bool,
    pub wants_weights: bool,
}

impl HitFields<'_> {
    pub const NONE: Self = Self {
        t: Field::UNWANTED,
        t_f64: Field::UNWANTED,
        object: Field::UNWANTED,
        instance: Field::UNWANTED,
        label: Field::UNWANTED,
        face: Field::UNWANTED,
        instance_face: Field::UNWANTED,
        triangle: Field::UNWANTED,
        barycentric: Field::UNWANTED,
        weights: Field::UNWANTED,
        position: Field::UNWANTED,
        position_f64: Field::UNWANTED,
        normal: Field::UNWANTED,
        shading_normal: Field::UNWANTED,
        uv: Field::UNWANTED,
        color: Field::UNWANTED,
        depth: Field::UNWANTED,
        range: Field::UNWANTED,
        miss: f32::INFINITY,
        wants_ids: false,
        wants_rare_ids: false,
        wants_weights: false,
    };

    pub fn grouped(self) -> Self {
        let any = |fields: &[Field]| fields.iter().any(Field::is_wanted);
        let wants_weights = any(&[self.barycentric, self.weights]);
        let wants_rare_ids = any(&[self.object, self.label, self.face, self.triangle]);
        Self {
            wants_ids: wants_weights || wants_rare_ids || any(&[self.instance, self.instance_face]),
            wants_rare_ids,
            wants_weights,
            ..self
        }
    }

    #[inline(always)]
    pub(super) fn write_miss<const SURFACE: bool>(&self, index: u32) {
        self.write_t(index, self.miss, self.miss.into());
        self.depth.float(index, 0, self.miss);
        self.range.float(index, 0, self.miss);
        self.write_ids(
            index,
            (&bytemuck::cast([ShapeIds::NONE; 4]), ShapeIds::NONE),
            || ShapeIds::NONE,
        );
        if self.wants_weights {
            self.write_weights(index, Vec3::zeros());
        }
        if SURFACE {
            self.position.vector(index, Vec3::repeat(f32::NAN));
            self.position_f64.wide_vector(index, [f64::NAN; 3]);
            self.normal.vector(index, Vec3::zeros());
            self.write_shading(index, Vec3::zeros(), [0.0; 2], Vec3::zeros());
        }
    }

    #[inline(always)]
    pub(super) fn write_t(&self, index: u32, narrow: f32, wide: f64) {
        self.t.float(index, 0, narrow);
        if self.t_f64.is_wanted() {
            self.t_f64.double(index, 0, wide);
        }
    }

    /// `per_t` gives the z-depth and the range at `t = 1`.
    #[inline(always)]
    pub(super) fn write_depth(&self, index: u32, t: f64, per_t: impl FnOnce() -> [f32; 2]) {
        if self.depth.is_wanted() | self.range.is_wanted() {
            let [depth, range] = per_t();
            self.depth.float(index, 0, t as f32 * depth);
            self.range.float(index, 0, t as f32 * range);
        }
    }

    #[inline(always)]
    pub(super) fn write_shape_of_slot(
        &self,
        index: u32,
        top: &TopLevel,
        slot: u32,
        content: Content,
        hit: &Hit,
    ) {
        let member = top.members.get(slot);
        let prototype = top.prototypes.at(member.prototype);
        self.write_shape(
            index,
            (&prototype.scene.accel.shapes, &prototype.sources),
            (&member.first_ids, &top.labels),
            content,
            hit,
        );
    }

    /// Writes which shape was hit, counting from the `first` ids, and where on a triangle.
    #[inline(always)]
    pub(super) fn write_shape(
        &self,
        index: u32,
        (shapes, sources): (&Shapes, &ShapeSources),
        (first, labels): (&ShapeIds, &Slice<u32>),
        content: Content,
        hit: &Hit,
    ) {
        if !self.wants_ids {
            return;
        }
        let is_triangle = matches!(
            shapes.classify(content, hit.primitive()),
            Primitive::Pair(_)
        );
        let (ids, face) = sources.ids_of(shapes, content, hit, first);
        self.write_ids(index, (&ids, face), || {
            if labels.is_empty() {
                0
            } else {
                labels.get(ids.instance)
            }
        });
        if !self.wants_weights {
            return;
        }
        let mut weights = Vec3::zeros();
        if is_triangle {
            let source = shapes.triangle_sources.get(hit.shape);
            let in_pair = [max(1.0 - hit.u - hit.v, 0.0), hit.u, hit.v];
            let [first, second, third] = source.in_scene_order(hit.is_second_of_pair(), in_pair);
            weights = match ids.triangle & 1 {
                0 => Vec3::new(first, second, third),
                _ => Vec3::new(first, third, second),
            };
        }
        self.write_weights(index, weights);
    }

    #[inline(always)]
    pub(super) fn write_position(&self, index: u32, position: impl FnOnce() -> [f64; 3]) {
        if self.position.is_wanted() | self.position_f64.is_wanted() {
            let position = position();
            self.position.vector(index, narrow(position));
            self.position_f64.wide_vector(index, position);
        }
    }

    /// Writes the normals, texture coordinates and colour of a hit whose `w` is the ray's `t`.
    #[inline(always)]
    pub(super) fn write_surface(
        &self,
        index: u32,
        (scene, sources): (&SceneView, &ShapeSources),
        content: Content,
        (ray, hit): (&Ray, &Hit),
        to_scene: impl Fn(Vec3) -> Vec3,
    ) {
        if self.normal.is_wanted() {
            let normal = geometric_normal(&scene.accel.shapes, sources, content, ray, hit);
            self.normal.vector(index, to_scene(normal));
        }
        // Each field reads its own textures, which keeps the kernel's registers few.
        let position = ray.origin + ray.direction * hit.w;
        if self.uv.is_wanted() {
            // A caller's own meshes have no texture coordinates.
            let has_uvs = !scene.appearance.corner_uvs.is_empty()
                | (hit.primitive() >= scene.accel.shapes.first_sphere);
            let [u, v] = if has_uvs {
                (scene.point(content, hit, position, Slots::NONE)).coordinates()
            } else {
                [0.0; 2]
            };
            self.uv.float(index, 0, u);
            self.uv.float(index, 1, v);
        }
        if self.color.is_wanted() {
            let point = scene.point(content, hit, position, Point::BASE_COLOR);
            self.color.vector(index, point.base_color());
        }
        if self.shading_normal.is_wanted() {
            let (direction, lookup) = (
                normalize_or(ray.direction, Vec3::z()),
                Lookup::unfiltered(Slots::NORMAL),
            );
            let surface = scene.surface(content, ray, direction, hit, lookup).0;
            let outwards = if surface.is_entering { 1.0 } else { -1.0 };
            // Adding zero drops the sign of a zero, on which devices may differ.
            let normal = to_scene(surface.shading_normal * outwards).add_scalar(0.0);
            self.shading_normal.vector(index, normal);
        }
    }

    #[inline(always)]
    fn write_ids(&self, index: u32, (ids, face): (&ShapeIds, u32), label: impl FnOnce() -> u32) {
        self.instance.word(index, 0, ids.instance);
        self.instance_face.word(index, 0, ids.face);
        if self.wants_rare_ids {
            self.object.word(index, 0, ids.object);
            self.face.word(index, 0, face);
            let triangle = (ids.triangle.cast_signed() >> 1).cast_unsigned();
            self.triangle.word(index, 0, triangle);
            if self.label.is_wanted() {
                self.label.word(index, 0, label());
            }
        }
    }

    #[inline(always)]
    fn write_weights(&self, index: u32, weights: Vec3) {
        self.barycentric.vector(index, weights);
        self.weights.float(index, 0, weights.y);
        self.weights.float(index, 1, weights.z);
    }

    #[inline(always)]
    fn write_shading(&self, index: u32, normal: Vec3, [u, v]: [f32; 2], color: Vec3) {
        self.shading_normal.vector(index, normal);
        self.uv.float(index, 0, u);
        self.uv.float(index, 1, v);
        self.color.vector(index, color);
    }
}

/// The shape's outward unit normal, or the direction back along the ray where it has none.
#[inline(always)]
fn geometric_normal(
    shapes: &Shapes,
    sources: &ShapeSources,
    content: Content,
    ray: &Ray,
    hit: &Hit,
) -> Vec3 {
    let (origin, direction) = (widen(ray.origin), widen(ray.direction));
    let position = each(|axis| origin[axis] + direction[axis] * f64::from(hit.w));
    let outwards = match shapes.classify(content, hit.primitive()) {
        Primitive::Sphere(index) if !sources.sphere_centers.is_empty() => {
            let center = sources.sphere_centers.get(index);
            each(|axis| position[axis] - center[axis])
        }
        other => match_primitive!(shapes, other,
            Pair(index) => if sources.triangle_normals.is_empty() {
                let [a, b, c] = shapes.pair(index).triangle(hit.is_second_of_pair());
                let (b, c) = if hit.is_second_of_pair() { (c, b) } else { (b, c) };
                wide::cross(wide::sub(widen(b), widen(a)), wide::sub(widen(c), widen(a)))
            } else {
                let normal = Vec3::from(sources.triangle_normals.get(hit.shape));
                if normal.x != 0.0 || normal.y != 0.0 || normal.z != 0.0 {
                    return normal;
                }
                [0.0; 3]
            },
            Analytic(shape) => widen(shape.normal(narrow(position))),
        ),
    };
    let outwards = if dot(outwards, outwards) > 0.0 {
        outwards
    } else {
        each(|axis| -direction[axis])
    };
    let length = GpuFloat::sqrt(dot(outwards, outwards));
    narrow(each(|axis| outwards[axis] / length))
}
