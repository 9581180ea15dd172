//! Morph targets and skins.

use nalgebra::{Matrix3, Vector3};

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{Attributes, Lookup, invalid};
use super::nodes::{Tree, from_columns};
use crate::Result;
use crate::colors::fraction;
use gridray_scene::{Rgba, Transform};

/// The displacements of one morph target.
pub struct Target<'a> {
    pub positions: Option<Accessor<'a>>,
    pub normals: Option<Accessor<'a>>,
    pub tangents: Option<Accessor<'a>>,
    pub uvs: Vec<Option<Accessor<'a>>>,
    pub colors: Option<Accessor<'a>>,
}

impl<'a> Target<'a> {
    /// `uv_names` are the attributes with the texture coordinates that the material uses.
    pub fn open(
        buffers: &'a Buffers,
        attributes: &Attributes,
        uv_names: &[String],
        has_tangents: bool,
        count: usize,
    ) -> Result<Self> {
        let open = |name, shapes| Accessor::attribute(buffers, attributes, name, shapes, count);
        Ok(Self {
            positions: open("POSITION", &["VEC3"])?,
            normals: open("NORMAL", &["VEC3"])?,
            tangents: if has_tangents {
                open("TANGENT", &["VEC3"])?
            } else {
                None
            },
            uvs: (uv_names.iter().map(|name| open(name, &["VEC2"]))).collect::<Result<_>>()?,
            colors: open("COLOR_0", &["VEC3", "VEC4"])?.map(Accessor::into_fractions),
        })
    }
}

/// An attribute, and the weighted displacements that morph targets add to it.
pub struct Morphed<'a> {
    pub base: &'a Accessor<'a>,
    pub displacements: Vec<(&'a Accessor<'a>, f64)>,
}

impl Morphed<'_> {
    /// The first `N` components at a vertex.
    #[inline(always)]
    pub fn get<const N: usize>(&self, vertex: usize) -> [f64; N] {
        let mut values = self.base.get(vertex);
        for (displacements, weight) in &self.displacements {
            for (value, displacement) in values.iter_mut().zip(displacements.get::<N>(vertex)) {
                *value += displacement * weight;
            }
        }
        values
    }

    /// The colour at a vertex, clamped after morphing. Each accessor may have alpha or lack it.
    pub fn color(&self, vertex: usize) -> Rgba {
        let alpha_of =
            |accessor: &Accessor| (accessor.width == 4).then(|| accessor.get::<4>(vertex)[3]);
        let mut alpha = alpha_of(self.base).unwrap_or(1.0);
        for (displacements, weight) in &self.displacements {
            alpha += alpha_of(displacements).unwrap_or(0.0) * weight;
        }
        let [red, green, blue] = self.get(vertex);
        [red, green, blue, alpha].map(|channel| fraction(channel as f32))
    }
}

/// For each joint of a skin, the map from the mesh to the scene.
pub fn pose(buffers: &Buffers, tree: &Tree, index: usize) -> Result<Vec<Transform>> {
    let skin = buffers.document.skins.item("skins", index)?;
    let inverse_binds =
        (skin.inverse_bind_matrices).map(|id| Accessor::open(buffers, id, &["MAT4"]));
    let inverse_binds = inverse_binds.transpose()?;
    if inverse_binds.is_some_and(|matrices| matrices.count < skin.joints.len()) {
        return Err(invalid(format!(
            "skins[{index}] has fewer inverse bind matrices than joints"
        )));
    }
    let joint = |(k, &node): (usize, &usize)| {
        let inverse_bind = inverse_binds.map_or(Transform::IDENTITY, |matrices| {
            from_columns(&matrices.get(k))
        });
        // A joint that is not in the scene leaves its vertices where they were bound.
        let place = tree.transforms.item("nodes", node)?;
        Ok(place.map_or(Transform::IDENTITY, |place| &place * &inverse_bind))
    };
    skin.joints.iter().enumerate().map(joint).collect()
}

/// The joints that move each vertex, and their weights, in sets of four.
pub struct Influences<'a>(Vec<[Accessor<'a>; 2]>);

impl<'a> Influences<'a> {
    pub fn open(buffers: &'a Buffers, attributes: &Attributes, count: usize) -> Result<Self> {
        let mut sets = Vec::new();
        let open = |name: String| Accessor::attribute(buffers, attributes, &name, &["VEC4"], count);
        while let Some(joints) = open(format!("JOINTS_{}", sets.len()))?
            && let Some(weights) = open(format!("WEIGHTS_{}", sets.len()))?
        {
            sets.push([joints, weights.into_fractions()]);
        }
        Ok(Self(sets))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The weighted mean of the vertex's joints; `None` if it has no weights.
    pub fn blend(&self, pose: &[Transform], vertex: usize) -> Result<Option<Transform>> {
        let (mut linear, mut translation, mut total) = (Matrix3::zeros(), Vector3::zeros(), 0.0);
        for [joints, weights] in &self.0 {
            let pairs = joints
                .get::<4>(vertex)
                .into_iter()
                .zip(weights.get::<4>(vertex));
            for (joint, weight) in pairs.filter(|&(_, weight)| weight > 0.0) {
                let joint = pose.item("a skin's joints", joint as usize)?;
                linear += joint.linear * weight;
                translation += joint.translation * weight;
                total += weight;
            }
        }
        Ok((total > 0.0).then(|| Transform {
            linear: linear / total,
            translation: translation / total,
        }))
    }
}
