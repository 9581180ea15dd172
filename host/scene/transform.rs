//! Moving, turning and scaling shapes.

use nalgebra::{Matrix3, Matrix4, Point3, Vector3};

use super::geometry::turned;
use super::{Analytic, Camera, Geometry, Labels, Light, Scene, each_analytic, perpendicular};

/// Relative differences in scale below this are rounding errors.
const ROUNDING: f64 = 1e-9;
/// About how many triangles the stretched spheres and cones of one geometry may become.
const TESSELLATION_BUDGET: usize = 4_000_000;

/// A linear map followed by a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Applied first.
    pub linear: Matrix3<f64>,
    /// Applied second.
    pub translation: Vector3<f64>,
}

impl std::ops::Mul for &Transform {
    type Output = Transform;

    /// Applies `inner` first.
    fn mul(self, inner: Self) -> Transform {
        Transform {
            linear: self.linear * inner.linear,
            translation: self.linear * inner.translation + self.translation,
        }
    }
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self {
        linear: Matrix3::new(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0),
        translation: Vector3::new(0.0, 0.0, 0.0),
    };

    /// The affine part of a 4×4 matrix that acts on column vectors.
    pub fn from_matrix(matrix: &Matrix4<f64>) -> Self {
        Self {
            linear: matrix.fixed_view::<3, 3>(0, 0).into(),
            translation: matrix.fixed_view::<3, 1>(0, 3).into(),
        }
    }

    /// Where `point` ends up.
    #[inline]
    pub fn point(&self, point: &Point3<f64>) -> Point3<f64> {
        self.linear * point + self.translation
    }

    /// The columns, scaled so that their products neither overflow nor underflow.
    fn columns(&self) -> [Vector3<f64>; 3] {
        let linear = self.linear / self.linear.amax();
        [0, 1, 2].map(|k| linear.column(k).into_owned())
    }

    /// Whether it turns a right hand into a left one.
    pub fn is_mirror(&self) -> bool {
        let [x, y, z] = self.columns();
        x.cross(&y).dot(&z) < 0.0
    }

    /// Whether it has an inverse that f64 holds well.
    pub fn is_invertible(&self) -> bool {
        let [x, y, z] = self.columns();
        x.cross(&y).dot(&z).abs() > 1e-15
            && self.linear.determinant().is_normal()
            && self.translation.sum().is_finite()
    }

    /// The map for normals, which does not keep their length.
    pub fn for_normals(&self) -> Matrix3<f64> {
        // The cofactor matrix is the inverse transpose times the determinant.
        let [x, y, z] = self.columns();
        let cofactors = Matrix3::from_columns(&[y.cross(&z), z.cross(&x), x.cross(&y)]);
        if self.is_mirror() {
            -cofactors
        } else {
            cofactors
        }
    }

    /// The scale of the plane at right angles to `axis`, if its circles stay circles about the axis.
    pub(crate) fn scale_around(&self, axis: &Vector3<f64>) -> Option<f64> {
        let axis = axis.try_normalize(0.0)?;
        let side = perpendicular(&axis);
        let [u, v, w] = [side, axis.cross(&side), axis].map(|direction| self.linear * direction);
        let square =
            |a: &Vector3<f64>, b: &Vector3<f64>| a.dot(b).abs() <= ROUNDING * a.norm() * b.norm();
        let round = (u.norm() - v.norm()).abs() <= ROUNDING * u.norm();
        (round && square(&u, &v) && square(&u, &w) && square(&v, &w)).then(|| u.norm())
    }

    /// The scale, if it is the same in all directions.
    fn uniform_scale(&self) -> Option<f64> {
        self.scale_around(&Vector3::x())
            .and(self.scale_around(&Vector3::y()))
    }
}

impl Light {
    /// The light moved and turned by `transform`, at its old strength.
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        let mut light = self.clone();
        match &mut light {
            Self::Point { position, .. } | Self::Unattenuated { position, .. } => {
                *position = transform.point(position)
            }
            Self::Directional { direction, .. } => *direction = transform.linear * *direction,
            Self::Spot {
                position,
                direction,
                ..
            } => {
                *position = transform.point(position);
                *direction = transform.linear * *direction;
            }
        }
        light
    }
}

impl Scene {
    /// Moves all shapes and lights. The camera, which would no longer see them, is left open.
    pub fn transform(&mut self, transform: &Transform) {
        self.geometry.transform(transform);
        self.lights
            .iter_mut()
            .for_each(|light| *light = light.transformed(transform));
        self.camera = Camera::default();
    }
}

impl Geometry {
    /// Applies `transform` to every shape. A mirrored shape keeps its outside outside.
    ///
    /// Spheres and cones that do not stay round become smooth meshes; returns how many did.
    pub fn transform(&mut self, transform: &Transform) -> usize {
        for instance in self.prototypes.iter_mut().flat_map(|it| &mut it.instances) {
            instance.transform = transform * &instance.transform;
        }
        let stretched = self.mesh_stretched_shapes(transform);
        for position in &mut self.positions {
            *position = transform.point(position);
        }

        let for_normals = transform.for_normals();
        for normal in &mut self.normals {
            *normal = (for_normals * normal.cast::<f64>())
                .try_normalize(0.0)
                .unwrap_or_default()
                .cast();
        }
        let sign = if transform.is_mirror() { -1.0 } else { 1.0 };
        for tangents in &mut self.tangents {
            *tangents = turned(*tangents, &transform.linear, sign);
        }
        if transform.is_mirror() {
            for triangle in &mut self.triangles {
                triangle.corners.swap(1, 2);
                triangle.normals.swap(1, 2);
            }
            let sets = self.more_uvs.iter_mut().chain([&mut self.uvs]);
            sets.flatten().for_each(|uvs| uvs.swap(1, 2));
            self.tangents.iter_mut().for_each(|own| own.swap(1, 2));
            self.swapped_corners.resize(self.triangles.len(), false);
            self.swapped_corners
                .iter_mut()
                .for_each(|is_swapped| *is_swapped ^= true);
        }

        let scale = transform.uniform_scale().unwrap_or_default();
        each_analytic!(|shapes = self| for shape in shapes {
            let scale = shape.scale_under(transform).unwrap_or(scale);
            *shape = shape.moved(|point| transform.point(&point), scale);
        });
        stretched
    }

    fn mesh_stretched_shapes(&mut self, transform: &Transform) -> usize {
        if transform.uniform_scale().is_some() {
            return 0;
        }
        let (mut stretched, mut colors) = (
            Self::default(),
            std::mem::take(&mut self.sphere_colors).into_iter(),
        );
        each_analytic!(|taken = stretched, own = self| {
            taken.extend(own.extract_if(.., |shape| shape.scale_under(transform).is_none()))
        });
        let count = stretched.primitive_count();
        // A sphere takes about segments² triangles.
        let segments = (TESSELLATION_BUDGET / count.max(1)).isqrt().clamp(8, 96) as u32 & !3;
        // The spheres come first, and all of them are stretched.
        each_analytic!(|ref shapes = stretched| for shape in shapes {
            let (mut mesh, Labels { material, object, face }) = (shape.mesh(segments), shape.labels());
            mesh.colors = colors.next().map_or_else(Vec::new, |color| vec![color; mesh.positions.len()]);
            mesh.relabel(|a, b, c| (*a, *b, *c) = (material, object, face));
            self.append_shapes(mesh);
        });
        count
    }
}
