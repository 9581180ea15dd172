//! Eric Haines' Neutral File Format. Records are read by words, wherever the lines break.

mod material;

use std::collections::HashMap;
use std::f32::consts::PI;

use nalgebra::{Point3, Vector3};

use super::range::NonFinite;
use super::tokens::Tokens;
use super::warnings::Warnings;
use super::{Result, Source};
use gridray_scene::limits::check_image_size;
use gridray_scene::polygon::{self, Corner, Label};
use gridray_scene::{Color, Cone, Environment, Light, Material, Projection, Scene, Sphere};

pub fn read(source: &Source) -> Result<Scene> {
    let mut reader = Reader {
        tokens: Tokens::new(source.bytes),
        scene: Scene::default(),
        warnings: Warnings::default(),
        non_finite: NonFinite::default(),
        fills: HashMap::new(),
        material: None,
        next_face: 0,
        lights: Vec::new(),
        background: None,
        angle: None,
        hither: 0.0,
    };
    reader.scene.geometry.objects.push(source.stem());
    while reader.tokens.seek_word() {
        reader.record()?;
    }
    reader.finish()
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    scene: Scene,
    warnings: Warnings,
    non_finite: NonFinite,
    /// The material of each distinct `f` record, by the bits of its numbers.
    fills: HashMap<[u32; 8], u32>,
    material: Option<u32>,
    next_face: u32,
    lights: Vec<(Point3<f64>, Option<Color>)>,
    background: Option<Color>,
    angle: Option<f64>,
    hither: f64,
}

impl Reader<'_> {
    fn record(&mut self) -> Result<()> {
        match self.tokens.word().unwrap_or_default() {
            // The fields of a view name themselves, so they are read as records.
            b"v" => {}
            b"from" => self.scene.camera.from = Some(self.point()?),
            b"at" => self.scene.camera.at = Some(self.point()?),
            b"up" => self.scene.camera.up = Some(self.point()?.coords),
            b"angle" => self.angle()?,
            b"hither" => self.hither = self.number("a distance")?,
            b"resolution" => {
                let size = [self.count("a width")?, self.count("a height")?];
                check_image_size(size).map_err(|cause| self.tokens.error(cause))?;
                self.scene.settings.size = Some(size);
            }
            b"b" => self.background = Some(self.color()?),
            b"l" => self.light()?,
            b"f" => self.fill()?,
            b"s" => self.sphere()?,
            b"c" => self.cone()?,
            b"p" => self.polygon(false)?,
            b"pp" => self.polygon(true)?,
            other => {
                return Err(self
                    .tokens
                    .unexpected(Some(other), "an NFF record (v, b, l, f, s, c, p or pp)"));
            }
        }
        Ok(())
    }

    fn number(&mut self, what: &str) -> Result<f64> {
        self.tokens.seek_word();
        self.tokens.number(what)
    }

    fn any_number(&mut self, what: &str) -> Result<f64> {
        self.tokens.seek_word();
        self.tokens.any_number(what)
    }

    fn count(&mut self, what: &str) -> Result<u32> {
        let value = self.number(what)?;
        if f64::from(value as u32) == value {
            Ok(value as u32)
        } else {
            Err(self.tokens.error(format!(
                "{what} must be a whole number from 0 to {}, not {value}",
                u32::MAX
            )))
        }
    }

    fn point(&mut self) -> Result<Point3<f64>> {
        let mut coordinate = || self.number("a coordinate");
        Ok(Point3::new(coordinate()?, coordinate()?, coordinate()?))
    }

    fn weight(&mut self, what: &str) -> Result<f32> {
        match self.number(what)? {
            value if value < 0.0 => Err(self
                .tokens
                .error(format!("{what} is {value}, but it must not be negative"))),
            value => Ok(value as f32),
        }
    }

    fn color(&mut self) -> Result<Color> {
        let mut channel = || self.weight("a colour value");
        Ok(material::from_display([channel()?, channel()?, channel()?]))
    }

    fn angle(&mut self) -> Result<()> {
        let angle = self.number("an angle")?;
        if angle <= 0.0 || angle >= 180.0 {
            return Err(self.tokens.error(format!(
                "the angle is {angle}, but it must be between 0 and 180 degrees"
            )));
        }
        self.angle = Some(angle);
        Ok(())
    }

    fn light(&mut self) -> Result<()> {
        let position = self.point()?;
        let has_color = self.tokens.seek_word() && self.tokens.clone().try_number().is_some();
        let color = has_color.then(|| self.color()).transpose()?;
        self.lights.push((position, color));
        Ok(())
    }

    fn fill(&mut self) -> Result<()> {
        let mut fields = [0.0; 8];
        let names = [
            "red",
            "green",
            "blue",
            "Kd",
            "Ks",
            "the Phong exponent",
            "T",
            "the index of refraction",
        ];
        for (field, name) in fields.iter_mut().zip(names) {
            *field = self.weight(name)?;
        }
        let materials = &mut self.scene.materials;
        self.material = Some(
            *self
                .fills
                .entry(fields.map(f32::to_bits))
                .or_insert_with(|| {
                    materials.push(material::from_fill(fields));
                    materials.len() as u32 - 1
                }),
        );
        Ok(())
    }

    /// A number of a shape, which may be NaN or infinite.
    fn coordinate(&mut self, what: &str) -> Result<f64> {
        let value = self.any_number(what)?;
        self.non_finite
            .admit(value, |cause| self.tokens.error(cause))
    }

    fn vertex(&mut self) -> Result<Point3<f64>> {
        let mut coordinate = || self.coordinate("a coordinate");
        Ok(Point3::new(coordinate()?, coordinate()?, coordinate()?))
    }

    fn sphere(&mut self) -> Result<()> {
        let (center, radius) = (self.vertex()?, self.radius()?);
        let Label {
            material,
            object,
            face,
        } = self.label();
        self.scene.geometry.spheres.push(Sphere {
            center,
            radius,
            material,
            object,
            face,
        });
        Ok(())
    }

    fn cone(&mut self) -> Result<()> {
        let (base, base_radius) = (self.vertex()?, self.radius()?);
        let (apex, apex_radius) = (self.vertex()?, self.radius()?);
        let Label {
            material,
            object,
            face,
        } = self.label();
        if base == apex {
            self.warnings
                .add("cones whose two ends are the same point are ignored");
        } else {
            self.scene.geometry.cones.push(Cone {
                base,
                base_radius,
                apex,
                apex_radius,
                material,
                object,
                face,
            });
        }
        Ok(())
    }

    fn polygon(&mut self, has_normals: bool) -> Result<()> {
        // The count is not trusted: the list grows only as corners are found.
        let mut corners = Vec::new();
        for _ in 0..self.count("the number of corners")? {
            let mut corner = Corner::flat(self.scene.geometry.positions.len() as u32);
            let position = self.vertex()?;
            self.scene.geometry.positions.push(position);
            if has_normals {
                corner.normal = self.scene.geometry.normals.len() as u32;
                let mut component = || self.any_number("a component of a normal");
                let normal = Vector3::new(component()?, component()?, component()?).cast();
                self.scene.geometry.normals.push(normal);
            }
            corners.push(corner);
        }
        if corners.len() < 3 {
            self.warnings
                .add("polygons with fewer than three corners are ignored");
        }
        let label = self.label();
        polygon::push_fan(&mut self.scene.geometry.triangles, &corners, label);
        Ok(())
    }

    fn radius(&mut self) -> Result<f64> {
        let radius = self.coordinate("a radius")?;
        if radius < 0.0 {
            self.warnings.add(
                "shapes with a negative radius are shown from both sides, not only from inside",
            );
        }
        Ok(radius.abs())
    }

    fn label(&mut self) -> Label {
        let materials = &mut self.scene.materials;
        let material = *self.material.get_or_insert_with(|| {
            materials.push(Material::default());
            materials.len() as u32 - 1
        });
        self.next_face += 1;
        Label {
            material,
            object: 0,
            face: self.next_face - 1,
        }
    }

    /// The angle of view and the lights' strength depend on records that may come after them.
    fn finish(mut self) -> Result<Scene> {
        let mut scene = self.scene;
        self.non_finite
            .remove_from(&mut scene.geometry, &mut self.warnings)?;
        polygon::split_concave(&mut scene.geometry);
        self.warnings.flatten_bad_normals(&mut scene.geometry);
        scene.warnings = self.warnings.into_messages();

        // NFF's angle spans the centres of the first and last rows; ours spans their outer edges.
        let rows = scene
            .settings
            .size
            .map(|[_, height]| f64::from(height))
            .filter(|&rows| rows > 1.0);
        scene.camera.projection = self.angle.map(|angle| {
            let widen = |rows: f64| {
                2.0 * libm::atan(libm::tan(angle.to_radians() / 2.0) * rows / (rows - 1.0))
                    .to_degrees()
            };
            Projection::Perspective {
                fov: rows.map_or(angle, widen),
            }
        });

        scene
            .camera
            .clip(self.hither, f64::INFINITY, &scene.geometry);

        let count = self.lights.len() as f32;
        let strength = Color::repeat(count.sqrt() / (2.0 * count));
        let light = |&(position, color): &(_, Option<Color>)| Light::Unattenuated {
            position,
            irradiance: color.unwrap_or(strength) * PI,
        };
        scene.lights = self.lights.iter().map(light).collect();
        let ambient = (count > 0.0).then_some(strength);
        if self.background.is_some() || ambient.is_some() {
            scene.environment = Some(Environment {
                color: self.background.unwrap_or_default(),
                ambient,
                ..Environment::default()
            });
        }
        Ok(scene)
    }
}
