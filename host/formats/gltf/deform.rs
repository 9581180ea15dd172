//! Morph targets and skins, in the pose that the file stores.

use nalgebra::{Matrix3, Vector3};

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{Attributes, Lookup, invalid};
use super::nodes::{Tree, from_columns};
use crate::Result;
use gridray_scene::Transform;

/// The offsets of one morph target.
pub struct Target<'a> {
    pub positions: Option<Accessor<'a>>,
    pub normals: Option<Accessor<'a>>,
}

impl<'a> Target<'a> {
    pub fn open(buffers: &'a Buffers, attributes: &Attributes, count: usize) -> Result<Self> {
        let open = |name| Accessor::attribute(buffers, attributes, name, &["VEC3"], count);
        Ok(Self {
            positions: open("POSITION")?,
            normals: open("NORMAL")?,
        })
    }
}

/// A position or a normal, with the weighted offsets of its morph targets.
#[inline(always)]
pub fn morphed(base: &Accessor, offsets: &[(&Accessor, f64)], vertex: usize) -> Vector3<f64> {
    let mut value = Vector3::from(base.get::<3>(vertex));
    for (offsets, weight) in offsets {
        value += Vector3::from(offsets.get::<3>(vertex)) * *weight;
    }
    value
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
