//! A material's values at one point of a shape.

use bytemuck::{Pod, Zeroable};

use super::mapping::Mapping;
use super::{AlbedoTables, BsdfParams, Footprint, Material, Slots, Textures, Uv, metallic_part};
use crate::math::{Float4, Vec3, fma, largest_magnitude};
use crate::shading::Surface;
use crate::shapes::{Content, Hit, Primitive, Shapes};
use crate::slice::Slice;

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
    pub albedos: AlbedoTables<'a>,
    /// Three for each half of a pair, in the pair's order; then the same for each further set.
    pub corner_uvs: Slice<'a, Uv>,
    /// The direction of an image's right, and the sign that turns the normal's cross product with that
    /// to the image's top. A sign of 0 leaves both to the triangle's own coordinates.
    pub corner_tangents: Slice<'a, Float4>,
    pub corner_colors: Slice<'a, Rgba16>,
    pub sphere_colors: Slice<'a, Rgba16>,
    /// A bit for each half of a pair, which is set if another face lies against its back.
    pub backed: Slice<'a, u32>,
}

/// Which textures are read at a point, and how. Callers give constants, so that what they do not need
/// is not compiled.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    pub slots: Slots,
    /// The width of the ray's cone, over which textures are filtered.
    pub width: Option<f32>,
}

impl Lookup {
    pub const NONE: Self = Self::unfiltered(Slots::NONE);

    #[inline(always)]
    pub const fn unfiltered(slots: Slots) -> Self {
        Self { slots, width: None }
    }

    #[inline(always)]
    pub const fn filtered(slots: Slots, width: f32) -> Self {
        Self {
            slots,
            width: Some(width),
        }
    }
}

/// A point of a shape, and its material.
pub struct Point<'a> {
    appearance: &'a Appearance<'a>,
    mapping: Mapping<'a>,
    /// With the textures that have been read, but for that of its colour.
    pub material: Material,
    texture_color: Vec3,
    /// The shading normal of the clear coat, if the point has come with a [`Surface`].
    pub coat_normal: Vec3,
}

impl<'a> Point<'a> {
    /// It has read no texture yet.
    #[inline(always)]
    pub fn new(
        appearance: &'a Appearance<'a>,
        shapes: &'a Shapes<'a>,
        content: Content,
        hit: &Hit,
        position: Vec3,
        material: u32,
    ) -> Self {
        Self {
            appearance,
            mapping: Mapping {
                shapes,
                corner_uvs: &appearance.corner_uvs,
                corner_tangents: &appearance.corner_tangents,
                primitive: shapes.classify(content, hit.primitive()),
                hit: *hit,
                position,
            },
            material: appearance.materials.get(material),
            texture_color: Vec3::repeat(1.0),
            coat_normal: Vec3::zeros(),
        }
    }

    /// Reads textures for a ray of unit `direction`, and tilts the surface's shading normal.
    #[inline(always)]
    pub fn read_surface(&mut self, lookup: Lookup, surface: &mut Surface, direction: Vec3) {
        self.coat_normal = surface.shading_normal;
        if lookup.slots != Slots::NONE && self.material.is(Material::TEXTURED) {
            let footprint = lookup.width.map(
                #[inline(always)]
                |width| self.mapping.footprint(surface.normal, direction, width),
            );
            self.read_textures(lookup.slots, footprint, Some(surface));
        }
    }

    /// Reads textures, unfiltered and without normal maps.
    #[inline(always)]
    pub fn read(&mut self, slots: Slots) {
        if slots != Slots::NONE && self.material.is(Material::TEXTURED) {
            self.read_textures(slots, None, None);
        }
    }

    /// One loop serves all slots, since a copy of the lookup for each would make a kernel huge.
    #[inline(always)]
    fn read_textures(
        &mut self,
        wanted: Slots,
        footprint: Option<Footprint>,
        mut surface: Option<&mut Surface>,
    ) {
        let (textures, place) = (&self.appearance.textures, self.mapping.place());
        let smooth_normal = self.coat_normal;
        for index in self.material.first_texture..self.material.end_texture {
            let texture = textures.list.get(index);
            let slots = texture.slots.within(wanted);
            if slots == Slots::NONE {
                continue;
            }
            let chart = self.mapping.chart(texture.uv_set);
            let footprint = footprint.map(
                #[inline(always)]
                |[first, second]| [chart.step(first), chart.step(second)],
            );
            // Where the wanted slots share an encoding, this makes it a constant.
            let is_srgb = wanted.has(Slots::SRGB) && slots.without(Slots::SRGB) == Slots::NONE;
            let value = textures.at(&texture, is_srgb, chart.at(place), footprint);
            self.multiply(slots, value);
            if let Some(surface) = &mut surface
                && slots.has(Slots::NORMAL.with(Slots::CLEARCOAT_NORMAL))
            {
                let tilted =
                    (self.mapping).tilt(&texture, &chart, value.xyz(), smooth_normal, surface);
                if slots.has(Slots::NORMAL) {
                    surface.shading_normal = tilted;
                } else {
                    self.coat_normal = tilted;
                }
            }
        }
    }

    /// Each slot takes the channels that glTF gives it.
    #[inline(always)]
    fn multiply(&mut self, slots: Slots, value: Float4) {
        let (material, [red, green, blue, alpha]) = (&mut self.material, value.0);
        let (params, layers) = (&mut material.params, &mut material.layers);
        let color = |slot: Slots, own: &mut Vec3| {
            if slots.has(slot) {
                *own = Vec3::new(own.x * red, own.y * green, own.z * blue);
            }
        };
        color(Slots::COLOR, &mut self.texture_color);
        color(Slots::EMISSION, &mut material.emission);
        color(Slots::SPECULAR_COLOR, &mut layers.specular_color);
        color(Slots::SHEEN, &mut layers.sheen);
        let factor = |slot: Slots, channel: f32| if slots.has(slot) { channel } else { 1.0 };
        material.alpha *= factor(Slots::ALPHA, alpha);
        params.transmission *= factor(Slots::TRANSMISSION, red);
        params.roughness *= factor(Slots::ROUGHNESS, green);
        params.metallic *= factor(Slots::METALLIC, blue);
        params.specular *= factor(Slots::SPECULAR, alpha);
        layers.sheen_roughness *= factor(Slots::SHEEN_ROUGHNESS, alpha);
        layers.clearcoat *= factor(Slots::CLEARCOAT, red);
        layers.clearcoat_roughness *= factor(Slots::CLEARCOAT_ROUGHNESS, green);
        if slots.has(Slots::GLOSSINESS) {
            params.roughness = fma(params.roughness - 1.0, alpha, 1.0).abs();
        }
    }

    /// The share of rays that meet the surface here.
    #[inline(always)]
    pub fn coverage(&self) -> f32 {
        let material = &self.material;
        if !material.is(Material::MASKED | Material::BLENDED) {
            return 1.0;
        }
        let alpha = material.alpha * self.vertex_color().w();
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
        if !is_outside && self.material.is(Material::ONE_SIDED) {
            Vec3::zeros()
        } else {
            self.material.emission
        }
    }

    /// What the material's own colour is multiplied by.
    #[inline(always)]
    pub fn dye(&self) -> Vec3 {
        self.texture_color.component_mul(&self.vertex_color().xyz())
    }

    /// The finish, given [`Point::dye`].
    #[inline(always)]
    pub fn params(&self, dye: Vec3) -> BsdfParams {
        let mut params = self.material.params;
        params.color = params.color.component_mul(&dye);
        params.tint = params.tint.component_mul(&dye);
        params
    }

    /// The textures that [`Point::base_color`] depends on.
    pub const BASE_COLOR: Slots = Slots::COLOR.with(Slots::SPECULAR_COLOR);

    /// The colour that the surface has under even white light, without its gloss. A metal of a
    /// specular-glossiness material has that in its specular colour.
    #[inline(always)]
    pub fn base_color(&self) -> Vec3 {
        let Material { params, layers, .. } = &self.material;
        let color = params.color.component_mul(&self.dye());
        if !self.material.is(Material::LAYERED) {
            return color;
        }
        let metal = metallic_part(params.reflectance(Some(layers.specular_color)));
        let metal = metal * (1.0 - params.metallic);
        color * (1.0 - largest_magnitude(metal)) + metal
    }

    /// The first set of texture coordinates.
    #[inline(always)]
    pub fn coordinates(&self) -> [f32; 2] {
        self.mapping.chart(0).at(self.mapping.place())
    }

    #[inline(always)]
    fn vertex_color(&self) -> Float4 {
        let Appearance {
            corner_colors,
            sphere_colors,
            ..
        } = self.appearance;
        match self.mapping.primitive {
            Primitive::Pair(_) if !corner_colors.is_empty() => {
                let first = 3 * self.mapping.hit.shape;
                let [a, b, c] = [
                    corner_colors.get(first).unpack(),
                    corner_colors.get(first + 1).unpack(),
                    corner_colors.get(first + 2).unpack(),
                ];
                let blend = |a: f32, b: f32, c: f32| {
                    fma(self.mapping.hit.u, b - a, fma(self.mapping.hit.v, c - a, a)).abs()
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
}
