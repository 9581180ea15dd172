//! Loading and building scenes.

use std::fmt;
use std::path::Path;

use nalgebra::{Point3, Vector3};

use super::{Error, LoadOptions, Material, Result, check};
use crate::formats;
use crate::scene::limits::{MAX_LIGHTS, MAX_PRIMITIVES};
use crate::scene::{self, Cone, Environment, Light, NO_INDEX, Origin, Sphere, Triangle};

/// Shapes, materials and lights, from a file or added one by one, or both.
///
/// Space is right-handed, colours are linear RGB, and surfaces are two-sided. A scene without any
/// light is lit automatically.
///
/// Each call that adds shapes makes one *object* and returns its number. A [`Hit`](crate::Hit)
/// names that object, and the shape within it as its `face`. A call that fails adds nothing.
#[derive(Clone, Default)]
#[repr(transparent)]
pub struct Scene(pub(crate) scene::Scene);

impl Scene {
    pub(super) fn wrap(scene: &scene::Scene) -> &Self {
        // SAFETY: the two types have one layout.
        unsafe { &*std::ptr::from_ref(scene).cast() }
    }

    /// A scene with nothing in it, in which Y is up.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file in any supported format, gzipped or not. The extension picks the format.
    ///
    /// # Errors
    /// The file cannot be read, is malformed, breaks a limit, or holds no shapes.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &LoadOptions::new())
    }

    /// Like [`Scene::load`], with a choice of which atoms or points to draw, and how.
    ///
    /// # Errors
    /// As for [`Scene::load`], and when the options name something that the file lacks.
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        let loaded = formats::load_with(path.as_ref(), options.checked()?);
        let mut scene = loaded.map_err(Error::loading)?;
        for name in &options.excluded {
            check::that(
                scene.exclude(name),
                "each name to exclude",
                "that of an object or a material",
                name,
            )?;
        }
        if let Some(transform) = &options.transform {
            scene.transform(transform);
            let corners = scene
                .geometry
                .bounds()
                .into_iter()
                .flat_map(|bounds| [bounds.min, bounds.max]);
            corners
                .into_iter()
                .try_for_each(|corner| check::point("a corner of the moved scene", &corner))?;
        }
        Ok(Self(scene))
    }

    /// Reads the uncompressed contents of a file from memory. `name` gives the format, and the
    /// folder of any files that the contents refer to.
    ///
    /// ```
    /// let scene = gridray::Scene::from_bytes("ball.toml", b"[[sphere]]\nradius = 2")?;
    /// assert_eq!(scene.bounds().unwrap()[1].x, 2.0);
    /// # Ok::<(), gridray::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Scene::load`].
    pub fn from_bytes(name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self> {
        let loaded = formats::load_bytes(name.as_ref(), bytes);
        loaded.map(Self).map_err(Error::loading)
    }

    /// One sentence for each kind of thing in the file that was ignored or replaced.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// How many frames the file has; at least 1. [`LoadOptions::frame`] picks one.
    pub fn frames(&self) -> usize {
        self.0.frames()
    }

    /// The name of each object, by its number. Names are the file's own text, so escape them before
    /// they reach a terminal.
    pub fn object_names(&self) -> &[String] {
        &self.0.geometry.objects
    }

    /// Where in its file an object came from.
    pub fn object_origin(&self, object: usize) -> Origin {
        self.0
            .geometry
            .origins
            .get(object)
            .copied()
            .unwrap_or_default()
    }

    /// The lowest and the highest corner of the box around all shapes, if there are any.
    pub fn bounds(&self) -> Option<[Point3<f64>; 2]> {
        let bounds = self.0.geometry.bounds()?;
        Some([bounds.min, bounds.max])
    }

    /// The centre of each sphere, atom or point, in the order in which they were read or added.
    pub fn sphere_centers(&self) -> Vec<Point3<f64>> {
        let spheres = self.0.geometry.spheres.iter();
        spheres.map(|sphere| sphere.center).collect()
    }

    /// Adds one exact sphere.
    ///
    /// # Errors
    /// A number is out of range, or not a number.
    pub fn add_sphere(
        &mut self,
        center: Point3<f64>,
        radius: f64,
        material: &Material,
    ) -> Result<u32> {
        self.add_spheres([(center, radius)], material)
    }

    /// Adds exact spheres, each given by its centre and its radius.
    ///
    /// # Errors
    /// A number is out of range, or not a number.
    pub fn add_spheres(
        &mut self,
        spheres: impl IntoIterator<Item = (Point3<f64>, f64)>,
        material: &Material,
    ) -> Result<u32> {
        let mut part = scene::Geometry::default();
        for (face, (center, radius)) in (0..).zip(spheres) {
            check::count("spheres", part.spheres.len() + 1, MAX_PRIMITIVES)?;
            check::point("a sphere's centre", &center)?;
            check::positive("a sphere's radius", radius)?;
            part.spheres.push(Sphere {
                center,
                radius,
                material: 0,
                object: 0,
                face,
            });
        }
        self.add("spheres", part, material)
    }

    /// Adds an exact cone between two open ends, each given by its centre and its radius. With
    /// equal radii it is a cylinder.
    ///
    /// # Errors
    /// The ends are at one place, or a number is out of range or not a number.
    pub fn add_cone(
        &mut self,
        base: (Point3<f64>, f64),
        apex: (Point3<f64>, f64),
        material: &Material,
    ) -> Result<u32> {
        for (center, radius) in [base, apex] {
            check::point("a cone's end", &center)?;
            check::length("a cone's radius", radius)?;
        }
        check::direction("a cone's axis", (apex.0 - base.0) / 2.0)?;
        check::positive("a cone's larger radius", base.1.max(apex.1))?;
        let mut part = scene::Geometry::default();
        part.cones.push(Cone {
            base: base.0,
            base_radius: base.1,
            apex: apex.0,
            apex_radius: apex.1,
            material: 0,
            object: 0,
            face: 0,
        });
        self.add("cone", part, material)
    }

    /// Adds flat triangles, each given by three indices into `vertices`. The outside, which matters
    /// for glass and for a hit's normal, is where the corners run counter-clockwise.
    ///
    /// # Errors
    /// An index or another number is out of range, or not a number.
    pub fn add_mesh(
        &mut self,
        vertices: &[Point3<f64>],
        triangles: &[[u32; 3]],
        material: &Material,
    ) -> Result<u32> {
        (vertices.iter()).try_for_each(|vertex| check::point("a vertex", vertex))?;
        if let Some(&last) = triangles.as_flattened().iter().max() {
            let what = format!("below {}, the number of vertices", vertices.len());
            check::that((last as usize) < vertices.len(), "an index", &what, last)?;
        }
        let triangle = |(face, &corners)| Triangle {
            corners,
            normals: [NO_INDEX; 3],
            material: 0,
            object: 0,
            face: face as u32,
        };
        let part = scene::Geometry {
            positions: vertices.to_vec(),
            triangles: triangles.iter().enumerate().map(triangle).collect(),
            ..scene::Geometry::default()
        };
        self.add("mesh", part, material)
    }

    /// Adds a light that gives a white surface which faces it the value
    /// `intensity / (π × distance²)`.
    ///
    /// # Errors
    /// A number is out of range, or not a number.
    pub fn add_point_light(&mut self, position: Point3<f64>, intensity: [f32; 3]) -> Result<()> {
        let intensity = intensity.into();
        check::point("a light's position", &position)?;
        check::light("a light's intensity", intensity)?;
        self.add_light(Light::Point {
            position,
            intensity,
        })
    }

    /// Adds parallel light that travels in `direction`, and gives a white surface which faces it the
    /// value `intensity / π`.
    ///
    /// # Errors
    /// The direction is zero, or a number is out of range or not a number.
    pub fn add_directional_light(
        &mut self,
        direction: Vector3<f64>,
        intensity: [f32; 3],
    ) -> Result<()> {
        check::light("a light's intensity", intensity.into())?;
        self.add_light(Light::Directional {
            direction: check::direction("a light's direction", direction)?,
            irradiance: intensity.into(),
            angle: 0.0,
        })
    }

    /// Surrounds the scene with an even sky of this radiance, in place of any that it had.
    ///
    /// # Errors
    /// A channel is negative, too large or not a number.
    pub fn set_sky(&mut self, radiance: [f32; 3]) -> Result<()> {
        check::light("the sky", radiance.into())?;
        self.0.environment = Some(Environment {
            color: radiance.into(),
            ..Environment::default()
        });
        Ok(())
    }

    fn add_light(&mut self, light: Light) -> Result<()> {
        check::count("lights", self.0.lights.len() + 1, MAX_LIGHTS)?;
        self.0.lights.push(light);
        Ok(())
    }

    fn add(&mut self, name: &str, mut part: scene::Geometry, material: &Material) -> Result<u32> {
        let scene::Scene {
            geometry,
            materials,
            ..
        } = &mut self.0;
        let material = material.checked()?;
        let primitives = geometry.primitive_count() + part.primitive_count();
        let vertices = geometry.positions.len() + part.positions.len();
        check::count("primitives", primitives, MAX_PRIMITIVES)?;
        check::count("vertices", vertices, MAX_PRIMITIVES)?;
        check::count("objects", geometry.objects.len() + 1, MAX_PRIMITIVES)?;

        if materials.last() != Some(material) {
            materials.push(material.clone());
        }
        part.relabel(|material, _, _| *material = materials.len() as u32 - 1);
        part.objects.push(name.to_owned());
        geometry.append(part);
        Ok(geometry.objects.len() as u32 - 1)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let geometry = &self.0.geometry;
        (formatter.debug_struct("Scene"))
            .field("triangles", &geometry.triangles.len())
            .field("spheres", &geometry.spheres.len())
            .field("cones", &geometry.cones.len())
            .field("lights", &self.0.lights.len())
            .finish_non_exhaustive()
    }
}
