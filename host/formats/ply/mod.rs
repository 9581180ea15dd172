//! Stanford PLY, as text or binary.

mod body;
mod color;
mod faces;
mod header;
mod records;
mod vertices;

use crate::assets::{Asset, Assets};

use self::body::{Binary, Body};
use self::header::{Element, Encoding, Header};
use super::model_images::{self, Encoded};
use super::text::{self, quote};
use super::tokens::Tokens;
use super::warnings::Warnings;
use super::{LoadError, Result, Source, check_counts, colors, points, polygon};
use gridray_scene::{Geometry, Material, Rgba, Scene, Texture, WHITE};

pub fn read(source: &Source) -> Result<Scene> {
    let file = text::decode(source.bytes);
    let mut tokens = Tokens::new(&file);
    let header = Header::read(&mut tokens, &file)?;
    let mut reader = Reader::new(&header)?;
    match header.encoding {
        Encoding::Text => reader.elements(&header, tokens),
        Encoding::LittleEndian => {
            reader.elements(&header, Binary::<false>::new(&file, tokens.offset()))
        }
        Encoding::BigEndian => {
            reader.elements(&header, Binary::<true>::new(&file, tokens.offset()))
        }
    }?;
    reader.finish(&header, source)
}

#[derive(Default)]
struct Reader {
    geometry: Geometry,
    warnings: Warnings,
    /// From the header, because faces may come before vertices.
    vertex_count: usize,
    texture_count: u32,
    has_normals: bool,
    has_polygons: bool,
    next_face: u32,
    vertex_uvs: Vec<[f32; 2]>,
    triangle_colors: Vec<Rgba>,
}

impl Reader {
    fn new(header: &Header) -> Result<Self> {
        let mut vertices = (header.elements.iter()).filter(|element| element.name == "vertex");
        let Some(element) = vertices.next() else {
            return Ok(Self::default());
        };
        if vertices.next().is_some() {
            return Err(LoadError::malformed(
                "the header declares the `vertex` element twice",
            ));
        }
        check_counts([0, element.count, 0, 0])?;
        Ok(Self {
            vertex_count: element.count,
            texture_count: header.textures.len() as u32,
            has_normals: element.scalars(vertices::NORMAL).is_some(),
            ..Self::default()
        })
    }

    fn elements<'a>(&mut self, header: &Header, mut body: impl Body<'a>) -> Result<()> {
        for element in header.elements.iter().filter(|element| element.count > 0) {
            match element.name.as_str() {
                "vertex" => self.vertices(element, &mut body)?,
                "face" | "tristrips" => self.faces(element, &mut body)?,
                _ => self.skip(element, &mut body)?,
            }
        }
        if body.has_more() {
            self.warnings
                .add("the body is longer than the header declares; the rest is ignored");
        }
        Ok(())
    }

    fn skip<'a>(&mut self, element: &Element, body: &mut impl Body<'a>) -> Result<()> {
        self.warnings.add_first("element", || {
            format!(
                "unknown elements are ignored, first {}",
                quote(element.name.as_bytes())
            )
        });
        if element.properties.is_empty() {
            return Ok(());
        }
        for _ in 0..element.count {
            body.start_record();
            (element.properties.iter()).try_for_each(|property| body.skip(property))?;
            self.end_record(body);
        }
        Ok(())
    }

    #[inline]
    fn end_record<'a>(&mut self, body: &mut impl Body<'a>) {
        if body.end_record() {
            self.warnings
                .add("some lines have more values than the header declares; the rest are ignored");
        }
    }

    fn finish(mut self, header: &Header, source: &Source) -> Result<Scene> {
        let assets = Assets::of(source);
        // They are among the scene's files even if no face can use them.
        let find = |name: &String| assets.find(&[name]);
        let files: Vec<_> = header.textures.iter().map(find).collect();
        let mut textures = Vec::new();
        if self.geometry.triangles.is_empty() {
            points::into_spheres(&mut self.geometry, source.stem())?;
        } else {
            self.finish_mesh(source.stem())?;
            if !self.geometry.uvs.is_empty() {
                textures = load_textures(&header.textures, files, assets, &mut self.warnings)?;
            }
        }
        let Self {
            mut geometry,
            mut warnings,
            ..
        } = self;
        textures.resize(header.textures.len() + 1, None);
        let material = |texture: Option<Texture>| {
            let mut material = match texture {
                Some(_) => colors::white_material(),
                None => colors::plain_material(&geometry),
            };
            material.textures.color = texture;
            material
        };
        let materials: Vec<Material> = textures.into_iter().map(material).collect();
        colors::drop_under_textures(&mut geometry, &materials, &mut warnings);
        Ok(Scene {
            geometry,
            materials,
            warnings: warnings.into_messages(),
            ..Scene::default()
        })
    }

    fn finish_mesh(&mut self, name: String) -> Result<()> {
        let geometry = &mut self.geometry;
        geometry.objects.push(name);
        if geometry.uvs.is_empty() && !self.vertex_uvs.is_empty() {
            let uv = |corner: u32| self.vertex_uvs[corner as usize];
            geometry.uvs = geometry
                .triangles
                .iter()
                .map(|t| t.corners.map(uv))
                .collect();
        }
        if self.has_polygons {
            polygon::split_concave(geometry);
        }
        self.warnings.flatten_bad_normals(geometry);
        if self.triangle_colors.is_empty() {
            return Ok(());
        }
        if geometry.colors.is_empty() {
            self.triangle_colors.resize(geometry.triangles.len(), WHITE);
            colors::color_triangles(geometry, &self.triangle_colors)?;
        } else {
            self.warnings
                .add("face colours are ignored, because the vertices have colours too");
        }
        Ok(())
    }
}

fn warn_of_unused(element: &Element, used: &[usize], warnings: &mut Warnings) {
    if let Some(column) = (0..element.properties.len()).find(|column| !used.contains(column)) {
        warnings.add_first("property", || {
            let name = quote(element.properties[column].name.as_bytes());
            format!("unknown properties are ignored, first {name}")
        });
    }
}

fn load_textures(
    names: &[String],
    files: Vec<Asset>,
    assets: Assets,
    warnings: &mut Warnings,
) -> Result<Vec<Option<Texture>>> {
    let open = |(name, file): (&String, _)| Encoded::of_asset(assets, file, name);
    let encoded = names
        .iter()
        .zip(files)
        .map(open)
        .collect::<Result<Vec<_>>>()?;
    let bitmaps = model_images::decode_all(&encoded, warnings).into_iter();
    Ok(bitmaps.map(|bitmap| bitmap.map(Texture::image)).collect())
}
