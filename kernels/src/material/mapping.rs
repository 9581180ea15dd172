//! How textures lie on a shape: their coordinates, a ray's footprint in them, and tangent frames.

use bytemuck::{Pod, Zeroable};

use super::{Footprint, Texture};
use crate::math::{
    Basis, Float4, Vec3, add_scaled, atan2, cross, dot, floor, fma, max, normalize_or,
};
use crate::shading::Surface;
use crate::shapes::{Analytic, Hit, Primitive, Shapes, match_primitive};
use crate::slice::Slice;

#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Uv(pub [f32; 2]);

/// A point of a shape. Its *place* is a triangle's barycentric pair, or another shape's own coordinates.
pub(super) struct Mapping<'a> {
    pub shapes: &'a Shapes<'a>,
    pub corner_uvs: &'a Slice<'a, Uv>,
    pub corner_tangents: &'a Slice<'a, Float4>,
    pub primitive: Primitive,
    pub hit: Hit,
    pub position: Vec3,
}

/// The affine map from a shape's places to one set of texture coordinates.
pub(super) struct Chart {
    origin: [f32; 2],
    first: [f32; 2],
    second: [f32; 2],
}

impl Chart {
    #[inline(always)]
    pub fn at(&self, [along_first, along_second]: [f32; 2]) -> [f32; 2] {
        let Self {
            origin: [u, v],
            first,
            second,
        } = *self;
        [
            fma(along_first, first[0], fma(along_second, second[0], u)),
            fma(along_first, first[1], fma(along_second, second[1], v)),
        ]
    }

    #[inline(always)]
    pub fn step(&self, step: [f32; 2]) -> [f32; 2] {
        let origin = [0.0; 2];
        Self { origin, ..*self }.at(step)
    }
}

impl Mapping<'_> {
    #[inline(always)]
    pub fn place(&self) -> [f32; 2] {
        match self.primitive {
            Primitive::Pair(_) => [self.hit.u, self.hit.v],
            _ => self.analytic_place(self.position),
        }
    }

    #[inline(always)]
    fn analytic_place(&self, position: Vec3) -> [f32; 2] {
        let [east, front, v] = match_primitive!(self.shapes, self.primitive,
            Pair(_) => [0.0; 3],
            Analytic(shape) => shape.parameters(position),
        );
        [0.5 + atan2(east, front), v]
    }

    /// Of one set of coordinates. A shape other than a triangle has one set.
    #[inline(always)]
    pub fn chart(&self, set: u32) -> Chart {
        let (mut a, mut b, mut c) = ([0.0; 2], [1.0, 0.0], [0.0, 1.0]);
        if let Primitive::Pair(_) = self.primitive {
            let (uvs, halves) = (self.corner_uvs, 2 * self.shapes.first_sphere);
            let first = 3 * (set * halves + self.hit.shape);
            (Uv(a), Uv(b), Uv(c)) = (uvs.get(first), uvs.get(first + 1), uvs.get(first + 2));
        }
        Chart {
            origin: a,
            first: [b[0] - a[0], b[1] - a[1]],
            second: [c[0] - a[0], c[1] - a[1]],
        }
    }

    /// The ellipse, in places, in which a cone of some `width` along a unit `direction` meets the
    /// shape, whose unit `normal` it is.
    #[inline(always)]
    pub fn footprint(&self, normal: Vec3, direction: Vec3, width: f32) -> Footprint {
        const LEAST_COSINE: f32 = 1e-4;
        let across = normalize_or(cross(normal, direction), Basis::around(normal).x) * width;
        let along = cross(across, normal) * (1.0 / max(dot(normal, direction).abs(), LEAST_COSINE));
        if let Primitive::Pair(index) = self.primitive {
            let [first, second] = self.edges(index);
            let scaled = normal * (1.0 / dot(cross(first, second), normal));
            let (to_u, to_v) = (cross(second, scaled), cross(scaled, first));
            return [
                [dot(across, to_u), dot(across, to_v)],
                [dot(along, to_u), dot(along, to_v)],
            ];
        }
        let here = self.place();
        [self.step_from(here, across), self.step_from(here, along)]
    }

    /// How the place on an analytic shape changes along a tangent, the short way round its seam.
    #[inline(always)]
    fn step_from(&self, [u, v]: [f32; 2], tangent: Vec3) -> [f32; 2] {
        let [other_u, other_v] = self.analytic_place(self.position + tangent);
        [other_u - u - floor(other_u - u + 0.5), other_v - v]
    }

    /// Tilts the surface's `smooth` normal by the `texel` of a normal map.
    #[inline(always)]
    pub fn tilt(
        &self,
        texture: &Texture,
        chart: &Chart,
        texel: Vec3,
        smooth: Vec3,
        surface: &Surface,
    ) -> Vec3 {
        /// No map tilts a normal nearer than this to the plane of the shape.
        const LEAST_HEIGHT: f32 = 1.0 / 64.0;
        // Seen from behind, a bump is a dent.
        let side = if surface.is_entering { 1.0 } else { -1.0 };
        let (right, up) = match self.given_tangent() {
            Some(tangent) => (
                tangent.xyz(),
                cross(smooth, tangent.xyz()) * (tangent.w() * side),
            ),
            None => self.derived_tangents(texture, chart),
        };
        let right = normalize_or(
            add_scaled(right, smooth, -dot(right, smooth)),
            Vec3::zeros(),
        );
        let across = cross(smooth, right);
        let basis = Basis {
            x: right,
            y: if dot(across, up) < 0.0 {
                -across
            } else {
                across
            },
            z: smooth,
        };
        let (tilt, scale) = ((texel * 2.0).add_scalar(-1.0), texture.normal_scale * side);
        let tilted = basis.to_scene(Vec3::new(tilt.x * scale, tilt.y * scale, tilt.z));
        let tilted = normalize_or(tilted, smooth);
        let height = dot(tilted, surface.normal);
        if height < LEAST_HEIGHT {
            normalize_or(
                add_scaled(tilted, surface.normal, LEAST_HEIGHT - height),
                smooth,
            )
        } else {
            tilted
        }
    }

    /// The blend of the tangents at a triangle's corners, if it has any.
    #[inline(always)]
    fn given_tangent(&self) -> Option<Float4> {
        let (tangents, first) = (self.corner_tangents, 3 * self.hit.shape);
        if !matches!(self.primitive, Primitive::Pair(_)) || tangents.is_empty() {
            return None;
        }
        let (a, b, c) = (
            tangents.get(first),
            tangents.get(first + 1),
            tangents.get(first + 2),
        );
        let Hit { u, v, .. } = self.hit;
        let blend = add_scaled(add_scaled(a.xyz() * (1.0 - u - v), b.xyz(), u), c.xyz(), v);
        (a.w() != 0.0).then_some(Float4::new(blend, a.w()))
    }

    /// The directions along the shape in which an image's right and top lie.
    #[inline(always)]
    fn derived_tangents(&self, texture: &Texture, chart: &Chart) -> (Vec3, Vec3) {
        let [first, second] = match_primitive!(self.shapes, self.primitive,
            Pair(index) => self.edges(index),
            Analytic(shape) => {
                let out = normalize_or(shape.normal(self.position), shape.axis());
                let east = cross(shape.axis(), out);
                [east, cross(east, out)]
            },
        );
        let ([first_u, first_v], [second_u, second_v]) =
            (texture.step(chart.first), texture.step(chart.second));
        let sign = if first_u * second_v < second_u * first_v {
            -1.0
        } else {
            1.0
        };
        (
            add_scaled(first * second_v, second, -first_v) * sign,
            add_scaled(first * second_u, second, -first_u) * sign,
        )
    }

    /// From a triangle's first corner to the other two.
    #[inline(always)]
    fn edges(&self, pair: u32) -> [Vec3; 2] {
        let [a, b, c] = self
            .shapes
            .pair(pair)
            .triangle(self.hit.is_second_of_pair());
        [b - a, c - a]
    }
}
