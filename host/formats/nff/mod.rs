//! Eric Haines' Neutral File Format. Records are read by words, wherever the lines break.

mod fill;
mod finish;
mod shapes;

use std::collections::HashMap;

use nalgebra::Point3;

use super::tokens::Tokens;
use super::warnings::Warnings;
use super::{Result, Source, text};
use gridray_scene::limits::check_image_size;
use gridray_scene::{Color, Scene};

pub fn read(source: &Source) -> Result<Scene> {
    let text = text::decode(source.bytes);
    let mut reader = Reader {
        tokens: Tokens::new(&text),
        scene: Scene::default(),
        warnings: Warnings::default(),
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
    Ok(reader.finish())
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    scene: Scene,
    warnings: Warnings,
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
        Ok(Color::new(channel()?, channel()?, channel()?))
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
                    materials.push(fill::material(fields));
                    materials.len() as u32 - 1
                }),
        );
        Ok(())
    }
}
