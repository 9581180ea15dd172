//! What is gathered from the elements of a PLY file, and the scene that it makes.

use nalgebra::Point3;

use super::body::Body;
use super::header::{Element, Header};
use crate::assets::{Asset, Assets};
use crate::colormap::{ColorScale, range_of};
use crate::model_images::{self, Encoded};
use crate::molecule::{Column, no_column};
use crate::options::axis_named;
use crate::particles::{self, PointColumns};
use crate::piles::keep;
use crate::text::quote;
use crate::warnings::Warnings;
use crate::{LoadError, Result, Source, check_counts, colors, points, polygon};
use gridray_scene::{Annotations, Geometry, Material, Rgba, Scene, Texture, WHITE};

pub const NORMAL: [&str; 3] = ["nx", "ny", "nz"];

#[derive(Default)]
pub struct Reader {
    pub geometry: Geometry,
    pub warnings: Warnings,
    /// From the header, because faces may come before vertices.
    pub vertex_count: usize,
    pub texture_count: u32,
    pub has_normals: bool,
    pub has_polygons: bool,
    pub next_face: u32,
    pub vertex_uvs: Vec<[f32; 2]>,
    pub triangle_colors: Vec<Rgba>,
    /// The vertex property of each of the wanted columns.
    pub value_columns: Vec<usize>,
    pub point_columns: PointColumns,
    /// The property to colour by, if the vertices lack it, and its value on each triangle.
    pub face_column: Option<Column>,
    /// Whether a vertex has a coordinate that is not finite.
    pub has_holes: bool,
}

impl Reader {
    pub fn new(header: &Header, source: &Source) -> Result<Self> {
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
        let wanted = source.options.wanted_columns().into_iter();
        let column = |name: &str| Column {
            name: name.to_owned(),
            values: Vec::new(),
        };
        let found = wanted.filter_map(|name| Some((column(name), find_column(element, name)?)));
        let (values, value_columns) = found.unzip();
        let of_faces =
            (source.options.color_column()).filter(|name| find_column(element, name).is_none());
        let properties = header.elements.iter().flat_map(|it| &it.properties);
        let names = properties
            .filter(|it| it.length.is_none())
            .map(|it| it.name.clone());
        Ok(Self {
            value_columns,
            point_columns: PointColumns {
                names: names.collect(),
                values,
            },
            face_column: of_faces.map(column),
            vertex_count: element.count,
            texture_count: header.textures.len() as u32,
            has_normals: element.scalars(NORMAL).is_some(),
            ..Self::default()
        })
    }

    pub fn skip<'a>(&mut self, element: &Element, body: &mut impl Body<'a>) -> Result<()> {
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
    pub fn end_record<'a>(&mut self, body: &mut impl Body<'a>) {
        if body.end_record() {
            self.warnings
                .add("some lines have more values than the header declares; the rest are ignored");
        }
    }

    pub fn finish(mut self, header: &Header, source: &Source) -> Result<Scene> {
        let assets = Assets::of(source);
        // They are among the scene's files even if no face can use them.
        let find = |name: &String| assets.find(&[name]);
        let files: Vec<_> = header.textures.iter().map(find).collect();
        let (mut textures, mut annotations) = (Vec::new(), Annotations::default());
        let are_points = self.geometry.triangles.is_empty();
        if are_points {
            self.finish_points(source.stem())?;
        } else {
            if self.has_holes {
                self.remove_holes();
            }
            if let Some(name) = source.options.color_column() {
                annotations = self.color_by(name, source)?;
            }
            self.finish_mesh(source.stem())?;
            if !self.geometry.uvs.is_empty() {
                textures = load_textures(&header.textures, files, assets, &mut self.warnings)?;
            }
        }
        let Self {
            mut geometry,
            mut warnings,
            point_columns,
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
        let scene = Scene {
            geometry,
            materials,
            annotations,
            warnings: warnings.into_messages(),
            ..Scene::default()
        };
        match are_points {
            true => particles::restyle_points(scene, point_columns, source),
            false => Ok(scene),
        }
    }

    /// Depth cameras store the pixels in which they saw nothing as NaN. Each point that is left
    /// keeps its vertex's index as its `face`.
    fn finish_points(&mut self, name: String) -> Result<()> {
        if !self.has_holes {
            return points::into_spheres(&mut self.geometry, name);
        }
        let geometry = &mut self.geometry;
        let is_placed: Vec<_> = geometry.positions.iter().map(is_finite).collect();
        keep(&mut geometry.positions, &is_placed);
        keep(&mut geometry.colors, &is_placed);
        (self.point_columns.values.iter_mut()).for_each(|it| keep(&mut it.values, &is_placed));
        let holes = is_placed.len() - geometry.positions.len();
        self.warnings.add_distinct(&points::without_position(holes));
        points::into_spheres(geometry, name)?;
        let faces = (0..).filter(|&vertex| is_placed[vertex as usize]);
        (geometry.spheres.iter_mut().zip(faces)).for_each(|(sphere, face)| sphere.face = face);
        Ok(())
    }

    /// Leaves out each polygon that has a corner without a position.
    fn remove_holes(&mut self) {
        let geometry = &mut self.geometry;
        let is_placed = |&corner: &u32| is_finite(&geometry.positions[corner as usize]);
        let mut is_kept = Vec::new();
        for polygon in geometry.triangles.chunk_by(|a, b| a.face == b.face) {
            let is_whole = polygon.iter().all(|it| it.corners.iter().all(is_placed));
            is_kept.extend(polygon.iter().map(|_| is_whole));
        }
        keep(&mut geometry.triangles, &is_kept);
        keep(&mut geometry.uvs, &is_kept);
        keep(&mut self.triangle_colors, &is_kept);
        (self.face_column.iter_mut()).for_each(|it| keep(&mut it.values, &is_kept));
        // The vertices stay, unused, so that the others keep their indices.
        let holes = geometry.positions.iter_mut().filter(|it| !is_finite(it));
        holes.for_each(|position| *position = Point3::origin());
        self.warnings
            .add("some vertices are not finite, so their faces are left out");
    }

    /// Colours a mesh by a property of its vertices or faces, in place of its own colours and textures.
    fn color_by(&mut self, name: &str, source: &Source) -> Result<Annotations> {
        let (geometry, options) = (&mut self.geometry, source.options);
        let coordinates = |axis: usize| geometry.positions.iter().map(|it| it[axis]).collect();
        let column = self
            .point_columns
            .values
            .drain(..)
            .find(|it| it.name == name);
        let of_vertices = axis_named(name)
            .map(coordinates)
            .or(column.map(|it| it.values));
        let are_faces = of_vertices.is_none();
        let values: Vec<f64> = of_vertices
            .or(self.face_column.take().map(|it| it.values))
            .unwrap_or_default();
        let choices = self.point_columns.names.iter().map(String::as_str);
        let own = range_of(values.iter().copied()).ok_or_else(|| no_column(name, choices))?;
        let range = options
            .color_range
            .unwrap_or_else(|| source.appearance().color_range(name, own));
        let scale = ColorScale::new(options.colormap.unwrap_or_default(), range);
        let colors = values
            .iter()
            .map(|&value| scale.colors[scale.index(value) as usize].push(1.0).into());
        (
            geometry.uvs,
            geometry.colors,
            self.vertex_uvs,
            self.triangle_colors,
        ) = Default::default();
        *(if are_faces {
            &mut self.triangle_colors
        } else {
            &mut geometry.colors
        }) = colors.collect();
        Ok(Annotations {
            legends: vec![scale.legend(name)],
            color_range: Some(range),
            ..Annotations::default()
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

/// CloudCompare puts `scalar_` before the names that it shows.
pub fn find_column(element: &Element, name: &str) -> Option<usize> {
    let name = name.to_ascii_lowercase();
    (element.scalar(&name)).or(element.scalar(&format!("scalar_{name}")))
}

fn is_finite(point: &Point3<f64>) -> bool {
    point.iter().all(|x| x.is_finite())
}

pub fn warn_of_unused(element: &Element, used: &[usize], warnings: &mut Warnings) {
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
