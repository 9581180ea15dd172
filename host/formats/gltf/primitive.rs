//! One primitive of a mesh: its accessors, and the vertices that its triangles use.

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::deform::{Influences, Target};
use super::document::{self, Lookup, invalid};
use super::material::MaterialSource;
use crate::Result;
use crate::warnings::Warnings;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Points,
    Triangles,
    Strip,
    Fan,
}

pub struct Primitive<'a> {
    pub mode: Mode,
    pub material: MaterialSource,
    pub positions: Accessor<'a>,
    pub normals: Option<Accessor<'a>>,
    /// Only with normals and a normal map.
    pub tangents: Option<Accessor<'a>>,
    /// The sets that the material uses.
    pub uvs: Vec<Option<Accessor<'a>>>,
    pub colors: Option<Accessor<'a>>,
    pub targets: Vec<Target<'a>>,
    pub influences: Influences<'a>,
    pub indices: Option<Accessor<'a>>,
}

impl<'a> Primitive<'a> {
    /// `None` if there is nothing to draw.
    pub fn open(
        buffers: &'a Buffers,
        primitive: &document::Primitive,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        let mode = match primitive.mode.unwrap_or(4) {
            0 => Mode::Points,
            1..=3 => {
                warnings.add("lines have no surface and are ignored");
                return Ok(None);
            }
            4 => Mode::Triangles,
            5 => Mode::Strip,
            6 => Mode::Fan,
            other => return Err(invalid(format!("a primitive has the unknown mode {other}"))),
        };
        let attribute = |name: &str, shapes: &[&str], count| {
            Accessor::attribute(buffers, &primitive.attributes, name, shapes, count)
        };
        let Some(positions) = attribute("POSITION", &["VEC3"], 0)? else {
            warnings.add("primitives without positions are ignored");
            return Ok(None);
        };
        let count = positions.count;
        let material = primitive
            .material
            .map(|index| buffers.document.materials.item("materials", index));
        let material = material.transpose()?;
        let colors = attribute("COLOR_0", &["VEC3", "VEC4"], count)?.map(Accessor::into_fractions);
        let uv_sets = material.map_or_else(|| vec![0], document::Material::uv_sets);
        let uv_names = Vec::from_iter(uv_sets.iter().map(|set| format!("TEXCOORD_{set}")));
        let uvs = uv_names
            .iter()
            .map(|name| attribute(name, &["VEC2"], count));
        let uvs = uvs.collect::<Result<Vec<_>>>()?;
        if uv_sets
            .iter()
            .zip(&uvs)
            .any(|(&set, uvs)| set > 0 && uvs.is_none())
        {
            warnings.add(
                "textures on a set of coordinates that their mesh lacks are projected onto it",
            );
        }
        let normals = attribute("NORMAL", &["VEC3"], count)?;
        let mut tangents = None;
        if normals.is_some() && material.is_some_and(document::Material::has_normal_map) {
            tangents = attribute("TANGENT", &["VEC4"], count).unwrap_or_else(|_| {
                warnings.add(
                    "tangents that cannot be read are worked out from the texture coordinates",
                );
                None
            });
        }
        let targets = (primitive.targets.iter())
            .map(|target| Target::open(buffers, target, &uv_names, tangents.is_some(), count));
        let opened = Self {
            mode,
            material: match primitive.material {
                Some(index) => MaterialSource::Material(index),
                None if colors.is_some() => MaterialSource::VertexColors,
                None => MaterialSource::Plain,
            },
            positions,
            normals,
            tangents,
            uvs,
            colors,
            targets: targets.collect::<Result<_>>()?,
            influences: Influences::open(buffers, &primitive.attributes, count)?,
            indices: (primitive.indices.map(|id| Accessor::indices(buffers, id))).transpose()?,
        };
        if mode == Mode::Triangles && !opened.corner_count().is_multiple_of(3) {
            warnings.add("corners left over after a primitive's last triangle are ignored");
        }
        Ok((opened.shape_count() > 0).then_some(opened))
    }

    fn corner_count(&self) -> usize {
        self.indices.unwrap_or(self.positions).count
    }

    /// How many triangles or points there are.
    pub fn shape_count(&self) -> usize {
        match self.mode {
            Mode::Points => self.corner_count(),
            Mode::Triangles => self.corner_count() / 3,
            Mode::Strip | Mode::Fan => self.corner_count().saturating_sub(2),
        }
    }

    /// The most vertices that [`Self::used_vertices`] gives.
    pub fn most_vertices(&self) -> usize {
        self.positions.count.min(self.corner_count())
    }

    /// The vertex at a place in the list of corners.
    #[inline(always)]
    pub fn vertex(&self, corner: usize) -> usize {
        match &self.indices {
            Some(indices) => indices.index(corner) as usize,
            None => corner,
        }
    }

    /// The corners of a triangle, counter-clockwise.
    #[inline(always)]
    pub fn triangle(&self, k: usize) -> [usize; 3] {
        match self.mode {
            Mode::Strip => [k, k + 1 + k % 2, k + 2 - k % 2],
            Mode::Fan => [k + 1, k + 2, 0],
            _ => [3 * k, 3 * k + 1, 3 * k + 2],
        }
    }

    /// Checks the indices, and finds the vertices worth copying. Exporters often give all
    /// primitives one large accessor, which must not be copied for each. `vertex` does what
    /// [`Self::vertex`] does.
    pub fn used_vertices(&self, vertex: impl Fn(usize) -> usize + Copy) -> Result<UsedVertices> {
        let Some(indices) = &self.indices else {
            return Ok(UsedVertices::Range(0..self.positions.count));
        };
        let all = (0..indices.count).map(vertex);
        let (least, most) = (all.clone()).fold((usize::MAX, 0), |(least, most), index| {
            (least.min(index), most.max(index))
        });
        if most >= self.positions.count {
            return Err(invalid(format!(
                "the vertex index {most} in accessors[{}] is out of range: the primitive has {}",
                indices.id, self.positions.count
            )));
        }
        if most - least < indices.count {
            return Ok(UsedVertices::Range(least..most + 1));
        }
        let mut list: Vec<_> = all.collect();
        list.sort_unstable();
        list.dedup();
        Ok(UsedVertices::List(list))
    }
}

/// Vertices of a primitive, in increasing order.
pub enum UsedVertices {
    Range(std::ops::Range<usize>),
    List(Vec<usize>),
}

impl UsedVertices {
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let (range, list) = match self {
            Self::Range(range) => (range.clone(), &[][..]),
            Self::List(list) => (0..0, &list[..]),
        };
        range.chain(list.iter().copied())
    }

    /// How many come before `vertex`, which is one of them.
    #[inline(always)]
    pub fn rank(&self, vertex: usize) -> u32 {
        match self {
            Self::Range(range) => (vertex - range.start) as u32,
            Self::List(list) => list.partition_point(|&other| other < vertex) as u32,
        }
    }
}
