//! Wavefront OBJ.

mod attributes;
mod channels;
mod maps;
mod materials;
mod mtl;
mod objects;

use nalgebra::{Point3, Vector3};

use self::attributes::Attributes;
use self::materials::MaterialTable;
use self::objects::Objects;
use super::assets::Assets;
use super::polygon::{self, Corner, Label};
use super::range::NonFinite;
use super::text::{self, quote, to_text};
use super::tokens::Tokens;
use super::warnings::Warnings;
use super::{LoadError, Place, Result, Source, colors, points};
use gridray_scene::limits::MAX_PRIMITIVES;
use gridray_scene::{FLAT, Geometry, NO_INDEX, Scene, Sphere};

pub fn read(source: &Source) -> Result<Scene> {
    let mut reader = Reader {
        source,
        tokens: Tokens::new(source.bytes),
        geometry: Geometry::default(),
        warnings: Warnings::default(),
        attributes: Attributes::default(),
        materials: MaterialTable::default(),
        objects: Objects::new(source.stem()),
        smoothing: Vec::new(),
        corners: Vec::new(),
        non_finite: NonFinite::default(),
        max_position: MaxIndex::default(),
        max_normal: MaxIndex::default(),
    };
    while reader.tokens.seek_word() {
        reader.statement()?;
        reader.tokens.skip_line();
    }
    reader.finish(source.bytes)
}

/// The highest index that a face uses, from 1, and where. A face may come before its vertices, so
/// this can only be checked at the end.
#[derive(Default)]
struct MaxIndex {
    index: usize,
    offset: usize,
}

impl MaxIndex {
    /// Turns an index from 1, or a negative one from the end of `count` items, into one from 0.
    #[inline]
    fn resolve(&mut self, index: i64, count: usize, tokens: &Tokens) -> Result<u32> {
        let from_one = if index < 0 {
            count as i64 + 1 + index
        } else {
            index
        };
        if !(1..=MAX_PRIMITIVES as i64).contains(&from_one) {
            let error = tokens.error(format!(
                "the index {index} is out of range, with {count} defined so far"
            ));
            return Err(error.advise("OBJ counts from 1, or backwards from -1"));
        }
        if from_one as usize > self.index {
            *self = Self {
                index: from_one as usize,
                offset: tokens.offset(),
            };
        }
        Ok(from_one as u32 - 1)
    }

    fn check(&self, count: usize, what: &str, text: &[u8]) -> Result<()> {
        if self.index <= count {
            return Ok(());
        }
        let error = LoadError::malformed(format!(
            "the {what} index {} is out of range: the file has {count}",
            self.index
        ));
        Err(error
            .at(Place::Line(text::line_at(text, self.offset)))
            .advise("Check that the file is complete"))
    }
}

struct Reader<'a> {
    source: &'a Source<'a>,
    tokens: Tokens<'a>,
    geometry: Geometry,
    warnings: Warnings,
    attributes: Attributes,
    materials: MaterialTable,
    objects: Objects,
    /// For each `s` statement, the index of the next triangle and its smoothing group.
    smoothing: Vec<(usize, u32)>,
    /// The corners of the current face, kept to reuse the allocation.
    corners: Vec<Corner>,
    non_finite: NonFinite,
    max_position: MaxIndex,
    max_normal: MaxIndex,
}

impl Reader<'_> {
    fn statement(&mut self) -> Result<()> {
        match self.tokens.word().unwrap_or_default() {
            b"v" => self.vertex()?,
            b"vn" => {
                let mut component = || self.tokens.any_number("a component of a normal").map(|value| value as f32);
                self.geometry.normals.push(Vector3::new(component()?, component()?, component()?));
            }
            b"vt" => self.attributes.read_uv(&mut self.tokens)?,
            b"f" | b"fo" => self.face()?,
            b"o" => self.objects.start_object(&to_text(self.tokens.name())),
            b"g" => self.objects.start_group(&to_text(self.tokens.name())),
            b"s" => self.smoothing_group(),
            b"usemtl" => self.materials.select(&to_text(self.tokens.name())),
            b"mtllib" => self.materials.load(Assets::of(self.source), &to_text(self.tokens.name()), &mut self.warnings)?,
            b"l" => self.warnings.add("lines (`l`) have no surface and are ignored"),
            b"p" => self.warnings.add("point statements (`p`) are ignored; vertices are drawn only in a file with no faces"),
            b"vp" | b"cstype" | b"deg" | b"bmat" | b"step" | b"curv" | b"curv2" | b"surf" | b"parm" | b"trim" | b"hole"
            | b"scrv" | b"sp" | b"end" | b"con" => {
                self.warnings.add("free-form curves and surfaces are ignored; export them as polygons");
            }
            other => self.warnings.add_first("unknown statement", || {
                format!("unknown statements are ignored, first {} on line {}", quote(other), self.tokens.line())
            }),
        }
        Ok(())
    }

    fn vertex(&mut self) -> Result<()> {
        let position = Point3::new(self.coordinate()?, self.coordinate()?, self.coordinate()?);
        let vertex = self.geometry.positions.len();
        self.geometry.positions.push(position);
        self.attributes.read_color(&mut self.tokens, vertex)
    }

    #[inline(always)]
    fn coordinate(&mut self) -> Result<f64> {
        let value = match self.tokens.try_number() {
            Some(value) => value,
            None => self.number_with_misplaced_sign()?,
        };
        self.non_finite
            .admit(value, |cause| self.tokens.error(cause))
    }

    /// Reads `3.1+e2` as `3.1e+2`, which is the only thing that it can mean.
    #[cold]
    fn number_with_misplaced_sign(&mut self) -> Result<f64> {
        let word = self.tokens.word();
        let mended = |word| {
            to_text(word)
                .replace("+e", "e+")
                .replace("-e", "e-")
                .parse()
                .ok()
        };
        let value = word
            .and_then(mended)
            .ok_or_else(|| self.tokens.unexpected(word, "a coordinate"))?;
        self.warnings
            .add("numbers with a sign before the `e`, such as 3.1+e2, are read as 3.1e+2");
        Ok(value)
    }

    fn face(&mut self) -> Result<()> {
        self.corners.clear();
        while self.tokens.has_word() {
            let mut start = self.tokens.clone();
            let Some([position, uv, normal]) = corner_indices(&mut self.tokens) else {
                let word = start.word();
                return Err(start.unexpected(word, "a corner such as 7, 7/2, 7//3 or 7/2/3"));
            };
            let position =
                self.max_position
                    .resolve(position, self.geometry.positions.len(), &self.tokens)?;
            let normal = match normal {
                // Some exporters write 0 for an attribute that they do not have.
                0 => NO_INDEX,
                index => {
                    self.max_normal
                        .resolve(index, self.geometry.normals.len(), &self.tokens)?
                }
            };
            self.attributes.add_corner(uv);
            self.corners.push(Corner { position, normal });
        }
        if self.corners.len() < 3 {
            self.warnings
                .add("faces with fewer than three corners are ignored");
        }
        let (object, face) = self.objects.next_face();
        let label = Label {
            material: self.materials.current(),
            object,
            face,
        };
        self.attributes
            .end_face(self.corners.len(), self.geometry.triangles.len());
        polygon::push_fan(&mut self.geometry.triangles, &self.corners, label);
        Ok(())
    }

    fn smoothing_group(&mut self) {
        let group = match self.tokens.try_number() {
            // 3ds Max writes a 32-bit mask, sometimes with a sign.
            Some(number) => number as i64 as u32,
            None if self
                .tokens
                .word()
                .is_some_and(|word| word.eq_ignore_ascii_case(b"on")) =>
            {
                1
            }
            None => FLAT,
        };
        self.smoothing.push((self.geometry.triangles.len(), group));
    }

    fn finish(self, text: &[u8]) -> Result<Scene> {
        let Self {
            mut geometry,
            mut warnings,
            smoothing,
            ..
        } = self;
        self.max_position
            .check(geometry.positions.len(), "vertex", text)?;
        if geometry.normals.is_empty() && self.max_normal.index > 0 {
            warnings.add("faces refer to normals, but the file has none");
            for triangle in &mut geometry.triangles {
                triangle.normals = [NO_INDEX; 3];
            }
        } else {
            self.max_normal
                .check(geometry.normals.len(), "normal", text)?;
        }

        self.attributes.finish(&mut geometry, &mut warnings);
        let material_names = self.materials.names();
        let materials = if geometry.triangles.is_empty() {
            into_points(
                &mut geometry,
                self.source.stem(),
                self.non_finite,
                &mut warnings,
            )?;
            vec![colors::plain_material(&geometry)]
        } else {
            geometry.objects = self.objects.into_names();
            polygon::split_concave(&mut geometry);
            warnings.flatten_bad_normals(&mut geometry);
            if smoothing.iter().any(|&(_, group)| group != FLAT) {
                geometry.smooth(|triangle| {
                    let statements = smoothing.partition_point(|&(first, _)| first <= triangle);
                    smoothing[..statements]
                        .last()
                        .map_or(FLAT, |&(_, group)| group)
                });
            }
            // This comes last, because smoothing groups go by the index of a triangle.
            self.non_finite.remove_from(&mut geometry, &mut warnings)?;
            self.materials.into_materials(
                &colors::plain_material(&geometry),
                Assets::of(self.source),
                &mut warnings,
            )?
        };
        colors::drop_under_textures(&mut geometry, &materials, &mut warnings);
        Ok(Scene {
            geometry,
            materials,
            material_names,
            warnings: warnings.into_messages(),
            ..Scene::default()
        })
    }
}

/// Draws the vertices of a file without faces.
fn into_points(
    geometry: &mut Geometry,
    name: String,
    non_finite: NonFinite,
    warnings: &mut Warnings,
) -> Result<()> {
    if !non_finite.is_found() {
        return points::into_spheres(geometry, name);
    }
    // The radius must come from the finite points alone.
    let sphere = |(center, face)| Sphere {
        center,
        radius: 0.0,
        material: 0,
        object: 0,
        face,
    };
    *geometry = Geometry {
        spheres: geometry.positions.drain(..).zip(0..).map(sphere).collect(),
        sphere_colors: std::mem::take(&mut geometry.colors),
        objects: vec![name],
        ..Geometry::default()
    };
    non_finite.remove_from(geometry, warnings)?;
    points::fit_radius(&mut geometry.spheres);
    Ok(())
}

/// The indices of `v`, `v/vt`, `v//vn` or `v/vt/vn`, with 0 for those left out.
#[inline]
fn corner_indices(tokens: &mut Tokens) -> Option<[i64; 3]> {
    let position = tokens.digits()?;
    let mut attribute = || {
        if tokens.take(b'/') {
            tokens.digits().unwrap_or(0)
        } else {
            0
        }
    };
    let indices = [position, attribute(), attribute()];
    tokens.at_word_end().then_some(indices)
}
