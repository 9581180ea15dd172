//! From a hit to the point, normals and material there.

use bytemuck::{Pod, Zeroable};

use crate::math::{
    Float4, Vec3, add_scaled, dot, fma, largest_magnitude, max, min, normalize_or, reflect,
};
use crate::shapes::{Analytic, Content, Hit, Primitive, Shapes, match_primitive};
use crate::slice::Slice;

/// How half of a triangle pair is shaded.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct TriangleShading {
    /// Indices of the corners' normals in the pair's order, or all [`TriangleShading::FLAT`].
    pub normals: [u32; 3],
    pub material: u32,
}

impl TriangleShading {
    pub const FLAT: u32 = u32::MAX;
}

/// What shading needs to know of each shape.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Surfaces<'a> {
    /// Two for each pair.
    pub triangles: Slice<'a, TriangleShading>,
    /// Unit vectors.
    pub normals: Slice<'a, Float4>,
    /// The material of each analytic shape.
    pub round_materials: Slice<'a, u32>,
}

/// A point that was hit. Surfaces are two-sided: both normals are turned towards the ray.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    pub position: Vec3,
    /// The unit normal of the shape itself.
    pub normal: Vec3,
    /// The unit normal to shade with.
    pub shading_normal: Vec3,
    /// Whether the ray came from the shape's outside.
    pub is_entering: bool,
    /// How far off the surface a ray must start never to hit it by rounding.
    pub clearance: f32,
    pub material: u32,
}

impl Surface {
    /// The clearance per unit of the largest coordinate involved: 32 roundings, which covers
    /// placing this hit and testing the same shape again.
    pub const CLEARANCE: f32 = 16.0 * f32::EPSILON;

    /// Where rays start that stay on the side from which the surface was hit.
    #[inline(always)]
    pub fn above(&self) -> Vec3 {
        add_scaled(self.position, self.normal, self.clearance)
    }

    /// Where rays start that pass through.
    #[inline(always)]
    pub fn below(&self) -> Vec3 {
        add_scaled(self.position, self.normal, -self.clearance)
    }

    /// A shading `normal` that a ray of unit `direction` can scatter about. One that faces away, as at a
    /// silhouette, is turned back.
    ///
    /// A mirror whose reflection points into the shape would trap the ray and look black. So where the
    /// surface `reflects`, the normal is bent until the reflection just clears it (Keller and others,
    /// *The Iray Light Transport Simulation and Rendering System*, 2017).
    #[inline(always)]
    pub fn usable_normal(&self, mut normal: Vec3, direction: Vec3, reflects: bool) -> Vec3 {
        const LEAST_COSINE: f32 = 1.0 / 1024.0;
        const LEAST_HEIGHT: f32 = 1.0 / 32.0;
        let cosine = -dot(normal, direction);
        if cosine < LEAST_COSINE {
            normal = normalize_or(normal - direction * (LEAST_COSINE - cosine), -direction);
        }
        if reflects {
            let (incidence, lean) = (-dot(self.normal, direction), dot(normal, self.normal));
            let height = fma(2.0 * max(cosine, LEAST_COSINE), lean, -incidence);
            let least = min(0.5 * incidence, LEAST_HEIGHT);
            if height < least {
                let lifted = add_scaled(reflect(direction, normal), self.normal, least - height);
                let halfway =
                    normalize_or(normalize_or(lifted, self.normal) - direction, self.normal);
                let short = max(LEAST_COSINE + dot(halfway, direction), 0.0);
                normal = normalize_or(add_scaled(halfway, direction, -short), -direction);
            }
        }
        normal
    }
}

impl Surfaces<'_> {
    #[inline(always)]
    pub fn material(&self, shapes: &Shapes, content: Content, hit: &Hit) -> u32 {
        match shapes.classify(content, hit.primitive()) {
            Primitive::Pair(_) => self.triangles.get(hit.shape).material,
            _ => self
                .round_materials
                .get(hit.primitive() - shapes.first_sphere),
        }
    }

    /// The surface at a hit, for a ray of unit `direction`.
    #[inline(always)]
    pub fn at(
        &self,
        shapes: &Shapes,
        content: Content,
        position: Vec3,
        direction: Vec3,
        hit: &Hit,
    ) -> Surface {
        let (outwards, magnitude) = outward_normal(shapes, content, hit, position);
        let outwards = normalize_or(outwards, -direction);
        let is_outside = dot(outwards, direction) <= 0.0;
        let normal = if is_outside { outwards } else { -outwards };
        let mut surface = Surface {
            position,
            normal,
            shading_normal: normal,
            is_entering: is_outside,
            clearance: Surface::CLEARANCE * magnitude,
            material: self.material(shapes, content, hit),
        };
        if let Primitive::Pair(_) = shapes.classify(content, hit.primitive()) {
            let [a, b, c] = self.triangles.get(hit.shape).normals;
            if a != TriangleShading::FLAT {
                let corner = |index: u32| self.normals.get(index).xyz();
                let blend = corner(a) * (1.0 - hit.u - hit.v);
                let blend = add_scaled(add_scaled(blend, corner(b), hit.u), corner(c), hit.v);
                let smooth = normalize_or(blend, outwards);
                // Where a file's normals and winding disagree, its normals say what is outside.
                surface.is_entering = dot(smooth, normal) >= 0.0;
                surface.shading_normal = if surface.is_entering { smooth } else { -smooth };
            }
        }
        surface
    }
}

/// The shape's normal, of any length, and the largest coordinate that went into the hit.
#[inline(always)]
fn outward_normal(shapes: &Shapes, content: Content, hit: &Hit, position: Vec3) -> (Vec3, f32) {
    if let Some(index) = shapes.outlier_index(hit.primitive()) {
        let outlier = shapes.outliers.get(index);
        if let Some(surface) = outlier.surface(hit.is_second_of_pair()) {
            let magnitude = largest_magnitude(position) + surface.distance.abs();
            return (outlier.normal(&surface, position), magnitude);
        }
    }
    match_primitive!(shapes, shapes.classify(content, hit.primitive()),
        Pair(index) => {
            let pair = shapes.pair(index);
            (pair.area_normal(hit.is_second_of_pair()), pair.bounds().magnitude())
        },
        Analytic(shape) => (shape.normal(position), shape.magnitude()),
    )
}
