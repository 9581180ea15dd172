//! Moving, turning and scaling shapes.
//!
//! Only arithmetic that IEEE 754 fixes and the portable `libm` are used, so that a scene is the
//! same to the bit on every platform.

use nalgebra::{Matrix3, Point3, Vector3};

use super::sweep::{Circle, sweep};
use super::{Cone, Geometry, Light, Sphere};

/// Relative differences in scale below this are rounding errors.
const ROUNDING: f64 = 1e-9;
/// About how many triangles may stand in for the stretched spheres and cones of one geometry.
const STAND_IN_BUDGET: usize = 4_000_000;

/// Sine and cosine, exact at multiples of 90°.
pub fn sin_cos_degrees(degrees: f64) -> (f64, f64) {
    let degrees = degrees % 360.0;
    let quarters = (degrees / 90.0).round();
    let (sin, cos) = libm::sincos((degrees - 90.0 * quarters).to_radians());
    match quarters as i32 & 3 {
        0 => (sin, cos),
        1 => (cos, -sin),
        2 => (-sin, -cos),
        _ => (-cos, sin),
    }
}

/// A unit vector at right angles to a non-zero `axis`.
pub fn perpendicular(axis: &Vector3<f64>) -> Vector3<f64> {
    axis.cross(&Vector3::ith(axis.iamin(), 1.0)).normalize()
}

/// The counter-clockwise turn about a unit `axis`.
pub fn rotation(axis: &Vector3<f64>, degrees: f64) -> Matrix3<f64> {
    let (sin, cos) = sin_cos_degrees(degrees);
    let along = axis * axis.transpose();
    along + (Matrix3::identity() - along) * cos + axis.cross_matrix() * sin
}

/// An invertible linear map followed by a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Applied first.
    pub linear: Matrix3<f64>,
    /// Applied second.
    pub translation: Vector3<f64>,
}

impl Transform {
    /// Where `point` ends up.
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
    fn scale_around(&self, axis: &Vector3<f64>) -> Option<f64> {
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

impl Geometry {
    /// Applies `transform` to every shape. A mirrored shape keeps its outside outside.
    ///
    /// Spheres and cones that do not stay round become smooth meshes; returns how many did.
    pub fn transform(&mut self, transform: &Transform) -> usize {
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
        if transform.is_mirror() {
            for triangle in &mut self.triangles {
                triangle.corners.swap(1, 2);
                triangle.normals.swap(1, 2);
            }
            self.uvs.iter_mut().for_each(|uvs| uvs.swap(1, 2));
        }

        let scale = transform.uniform_scale().unwrap_or_default();
        for sphere in &mut self.spheres {
            sphere.center = transform.point(&sphere.center);
            sphere.radius *= scale;
        }
        for cone in &mut self.cones {
            let scale = transform
                .scale_around(&(cone.apex - cone.base))
                .unwrap_or(scale);
            (cone.base, cone.apex) = (transform.point(&cone.base), transform.point(&cone.apex));
            cone.base_radius *= scale;
            cone.apex_radius *= scale;
        }
        stretched
    }

    fn mesh_stretched_shapes(&mut self, transform: &Transform) -> usize {
        if transform.uniform_scale().is_some() {
            return 0;
        }
        let spheres = std::mem::take(&mut self.spheres);
        let colors = std::mem::take(&mut self.sphere_colors);
        let is_stretched =
            |cone: &mut Cone| transform.scale_around(&(cone.apex - cone.base)).is_none();
        let cones: Vec<_> = self.cones.extract_if(.., is_stretched).collect();
        let count = spheres.len() + cones.len();
        // A sphere takes about segments² triangles.
        let segments = (STAND_IN_BUDGET / count.max(1)).isqrt().clamp(8, 96) as u32 & !3;
        let spheres = spheres
            .iter()
            .map(|s| (mesh_sphere(s, segments), (s.material, s.object, s.face)));
        let cones = cones
            .iter()
            .map(|c| (mesh_cone(c, segments), (c.material, c.object, c.face)));
        for (index, (mut mesh, labels)) in spheres.chain(cones).enumerate() {
            if let Some(&color) = colors.get(index) {
                mesh.colors = vec![color; mesh.positions.len()];
            }
            mesh.relabel(|material, object, face| (*material, *object, *face) = labels);
            self.append_shapes(mesh);
        }
        count
    }
}

fn mesh_sphere(sphere: &Sphere, segments: u32) -> Geometry {
    let circle = |k| {
        let (sin, cos) = sin_cos_degrees(360.0 * f64::from(k) / f64::from(segments));
        let center = sphere.center - Vector3::y() * (sphere.radius * cos);
        Circle {
            center,
            axis: Vector3::y(),
            radius: sphere.radius * sin.abs(),
            crease: false,
        }
    };
    sweep(
        &(0..=segments / 2).map(circle).collect::<Vec<_>>(),
        segments,
        false,
    )
}

fn mesh_cone(cone: &Cone, segments: u32) -> Geometry {
    let axis = (cone.apex - cone.base)
        .try_normalize(0.0)
        .unwrap_or_else(Vector3::y);
    let ends = [(cone.base, cone.base_radius), (cone.apex, cone.apex_radius)];
    sweep(
        &ends.map(|(center, radius)| Circle {
            center,
            axis,
            radius,
            crease: false,
        }),
        segments,
        false,
    )
}
