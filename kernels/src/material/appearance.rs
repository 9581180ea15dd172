//! A material's values at one point of a shape.

use bytemuck::{Pod, Zeroable};

use super::{AlbedoTable, BsdfParams, Maps, Material, Textures};
use crate::math::{Basis, Float4, Vec3, add_scaled, atan2, cross, dot, fma, normalize_or};
use crate::shading::Surface;
use crate::shapes::{Analytic, Content, Hit, Primitive, Shapes, match_primitive};
use crate::slice::Slice;

#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Uv(pub [f32; 2]);

/// Linear red, green, blue and alpha, in 65535ths.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Rgba16(pub [u16; 4]);

impl Rgba16 {
    #[inline(always)]
    fn unpack(self) -> Float4 {
        let [red, green, blue, alpha] = self.0;
        let unit = |value: u16| f32::from(value) * (1.0 / 65535.0);
        Float4([unit(red), unit(green), unit(blue), unit(alpha)])
    }
}

/// The materials of a scene, and all that varies them. An array that nothing needs is empty.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Appearance<'a> {
    pub materials: Slice<'a, Material>,
    pub textures: Textures<'a>,
    pub albedos: AlbedoTable<'a>,
    /// Three for each half of a pair, in the pair's order.
    pub corner_uvs: Slice<'a, Uv>,
    pub corner_colors: Slice<'a, Rgba16>,
    pub sphere_colors: Slice<'a, Rgba16>,
}

/// A point of a shape, and its material.
pub struct Point<'a> {
    appearance: &'a Appearance<'a>,
    shapes: &'a Shapes<'a>,
    primitive: Primitive,
    hit: Hit,
    position: Vec3,
    uv: [f32; 2],
    pub material: Material,
}

impl<'a> Point<'a> {
    #[inline(always)]
    pub fn new(
        appearance: &'a Appearance<'a>,
        shapes: &'a Shapes<'a>,
        content: Content,
        hit: &Hit,
        position: Vec3,
        material: u32,
    ) -> Self {
        let mut point = Self {
            appearance,
            shapes,
            primitive: shapes.classify(content, hit.primitive()),
            hit: *hit,
            position,
            uv: [0.0; 2],
            material: appearance.materials.get(material),
        };
        if point.material.is(Material::TEXTURED) {
            point.uv = point.coordinates();
        }
        point
    }

    /// The share of rays that meet the surface here.
    #[inline(always)]
    pub fn coverage(&self) -> f32 {
        let material = &self.material;
        if !material.is(Material::MASKED | Material::BLENDED) {
            return 1.0;
        }
        let alpha =
            material.alpha * self.vertex_color().w() * self.map::<false>(material.maps.alpha).w();
        if material.is(Material::BLENDED) {
            alpha
        } else if alpha >= material.cutoff {
            1.0
        } else {
            0.0
        }
    }

    /// The radiance towards the outside or the inside.
    #[inline(always)]
    pub fn emission(&self, is_outside: bool) -> Vec3 {
        let material = &self.material;
        if !is_outside && material.is(Material::ONE_SIDED) {
            return Vec3::zeros();
        }
        material
            .emission
            .component_mul(&self.map::<true>(material.maps.emission).xyz())
    }

    /// What the material's own colour is multiplied by.
    #[inline(always)]
    pub fn dye(&self) -> Vec3 {
        self.map::<true>(self.material.maps.color)
            .xyz()
            .component_mul(&self.vertex_color().xyz())
    }

    /// The finish, given [`Point::dye`].
    #[inline(always)]
    pub fn params(&self, dye: Vec3) -> BsdfParams {
        let Material {
            mut params, maps, ..
        } = self.material;
        params.color = params.color.component_mul(&dye);
        params.tint = params.tint.component_mul(&dye);
        if self.material.is(Material::TEXTURED) {
            params.transmission *= self.map::<false>(maps.transmission).0[0];
            params.roughness *= self.map::<false>(maps.roughness).0[1];
            params.metallic *= self.map::<false>(maps.metallic).0[2];
        }
        params
    }

    /// The surface's shading normal, tilted by the normal map.
    #[inline(always)]
    pub fn shading_normal(&self, surface: &Surface) -> Vec3 {
        let (normal, map) = (surface.shading_normal, self.material.maps.normal);
        if map == Maps::NONE {
            return normal;
        }
        let texture = self.appearance.textures.list.get(map);
        let ((first, first_step), (second, second_step)) = self.tangents();
        let ([first_u, first_v], [second_u, second_v]) =
            (texture.step(first_step), texture.step(second_step));
        let sign = if first_u * second_v < second_u * first_v {
            -1.0
        } else {
            1.0
        };
        let right = add_scaled(first * second_v, second, -first_v) * sign;
        let up = add_scaled(first * second_u, second, -first_u) * sign;
        let right = normalize_or(
            add_scaled(right, normal, -dot(right, normal)),
            Vec3::zeros(),
        );
        let across = cross(normal, right);
        let basis = Basis {
            x: right,
            y: if dot(across, up) < 0.0 {
                -across
            } else {
                across
            },
            z: normal,
        };
        let tilt = (self.map::<false>(map).xyz() * 2.0).add_scalar(-1.0);
        // Seen from behind, a bump is a dent.
        let scale = if surface.is_entering {
            self.material.normal_scale
        } else {
            -self.material.normal_scale
        };
        normalize_or(
            basis.to_scene(Vec3::new(tilt.x * scale, tilt.y * scale, tilt.z)),
            normal,
        )
    }

    #[inline(always)]
    fn map<const SRGB: bool>(&self, index: u32) -> Float4 {
        if index == Maps::NONE {
            Float4([1.0; 4])
        } else {
            self.appearance.textures.at::<SRGB>(index, self.uv)
        }
    }

    #[inline(always)]
    fn vertex_color(&self) -> Float4 {
        let Appearance {
            corner_colors,
            sphere_colors,
            ..
        } = self.appearance;
        match self.primitive {
            Primitive::Pair(_) if !corner_colors.is_empty() => {
                let first = 3 * self.hit.shape;
                let [a, b, c] = [
                    corner_colors.get(first).unpack(),
                    corner_colors.get(first + 1).unpack(),
                    corner_colors.get(first + 2).unpack(),
                ];
                let blend = |a: f32, b: f32, c: f32| {
                    fma(self.hit.u, b - a, fma(self.hit.v, c - a, a)).abs()
                };
                Float4([
                    blend(a.0[0], b.0[0], c.0[0]),
                    blend(a.0[1], b.0[1], c.0[1]),
                    blend(a.0[2], b.0[2], c.0[2]),
                    blend(a.0[3], b.0[3], c.0[3]),
                ])
            }
            Primitive::Sphere(index) if index < sphere_colors.len() => {
                sphere_colors.get(index).unpack()
            }
            _ => Float4([1.0; 4]),
        }
    }

    /// The texture coordinates.
    #[inline(always)]
    pub fn coordinates(&self) -> [f32; 2] {
        let [east, front, v] = match_primitive!(self.shapes, self.primitive,
            Pair(_) => {
                let ([u, v], first, second) = self.corner_steps();
                let Hit {
                    u: along_first,
                    v: along_second,
                    ..
                } = self.hit;
                return [
                    fma(along_first, first[0], fma(along_second, second[0], u)),
                    fma(along_first, first[1], fma(along_second, second[1], v)),
                ];
            },
            Analytic(shape) => shape.parameters(self.position),
        );
        [0.5 + atan2(east, front), v]
    }

    /// Two directions along the surface, and the way that its coordinates change along each.
    #[inline(always)]
    fn tangents(&self) -> ((Vec3, [f32; 2]), (Vec3, [f32; 2])) {
        let (axis, out) = match_primitive!(self.shapes, self.primitive,
            Pair(index) => {
                let [a, b, c] = self
                    .shapes
                    .pair(index)
                    .triangle(self.hit.is_second_of_pair());
                let (_, first, second) = self.corner_steps();
                return ((b - a, first), (c - a, second));
            },
            Analytic(shape) => (shape.axis(), shape.normal(self.position)),
        );
        let out = normalize_or(out, axis);
        let east = cross(axis, out);
        ((east, [1.0, 0.0]), (cross(east, out), [0.0, 1.0]))
    }

    /// A triangle's coordinates at its first corner, and the steps to the other two.
    #[inline(always)]
    fn corner_steps(&self) -> ([f32; 2], [f32; 2], [f32; 2]) {
        let (uvs, first) = (&self.appearance.corner_uvs, 3 * self.hit.shape);
        let (Uv(a), Uv(b), Uv(c)) = (uvs.get(first), uvs.get(first + 1), uvs.get(first + 2));
        (a, [b[0] - a[0], b[1] - a[1]], [c[0] - a[0], c[1] - a[1]])
    }
}
