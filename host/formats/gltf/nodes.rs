//! The node tree: which nodes are shown, and where.

use nalgebra::{Matrix3, Matrix4, Point3, Vector3};

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{Document, Lookup, Node, invalid};
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, Result};
use gridray_scene::limits::{MAX_COORDINATE, MAX_REPEATED_NODES};
use gridray_scene::{Transform, quaternion_rotation};

/// The transform of a 4×4 matrix that is listed column by column.
pub fn from_columns(matrix: &[f64; 16]) -> Transform {
    Transform::from_matrix(&Matrix4::from_column_slice(matrix))
}

fn from_parts(
    translation: [f64; 3],
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> Transform {
    // Stored quaternions are rounded, and some exporters write zeros for no rotation.
    let rotation = rotation
        .and_then(quaternion_rotation)
        .unwrap_or_else(Matrix3::identity);
    Transform {
        linear: rotation * Matrix3::from_diagonal(&scale.unwrap_or([1.0; 3]).into()),
        translation: translation.into(),
    }
}

fn local_transform(node: &Node) -> Transform {
    match &node.matrix {
        Some(matrix) => from_columns(matrix),
        None => from_parts(node.translation, node.rotation, node.scale),
    }
}

/// One appearance of a node in the scene.
#[derive(Clone, Copy)]
pub struct PlacedNode {
    pub node: usize,
    pub transform: Transform,
}

impl PlacedNode {
    /// The origin and the unit −Z, along which cameras and lights point; `None` if the
    /// transform is flat or out of range.
    pub fn axis(&self) -> Option<(Point3<f64>, Vector3<f64>)> {
        let origin = self.transform.translation;
        let forward = (-self.transform.linear.column(2)).try_normalize(0.0)?;
        let is_sane = |value: &f64| value.abs() <= MAX_COORDINATE;
        (origin.iter().chain(&forward).all(is_sane) && forward != Vector3::zeros())
            .then_some((origin.into(), forward))
    }
}

pub struct Tree {
    /// The visible nodes with a mesh or a light, depth first.
    pub placed: Vec<PlacedNode>,
    /// The nodes with a camera, which KHR_node_visibility does not hide, and that camera's index.
    pub cameras: Vec<(PlacedNode, usize)>,
    /// Where each node of the scene is, for the joints of skins.
    pub transforms: Vec<Option<Transform>>,
}

impl Tree {
    /// Walks the default scene, on a stack of its own because a skeleton may be very deep.
    ///
    /// The specification forbids a node to have two parents. Files do it all the same, so it is
    /// allowed up to a limit, without which a few dozen nodes could stand for billions.
    pub fn walk(document: &Document, warnings: &mut Warnings) -> Result<Self> {
        let nodes = &document.nodes;
        let roots = roots(document, warnings)?;
        let mut tree = Self {
            placed: Vec::new(),
            cameras: Vec::new(),
            transforms: vec![None; nodes.len()],
        };
        // For the node in hand and its ancestors: where each is, and whether it is visible.
        let mut path = vec![(Transform::IDENTITY, true)];
        for (index, depth) in visits(document, &roots)? {
            let (node, (outer, is_visible)) = (&nodes[index], path[depth]);
            let transform = &outer * &local_transform(node);
            let is_visible = is_visible && node.extensions.visibility.visible != Some(false);
            path.truncate(depth + 1);
            path.push((transform, is_visible));
            tree.transforms[index] = Some(transform);
            let placed = PlacedNode {
                node: index,
                transform,
            };
            if is_visible && node.mesh.or(node.extensions.punctual.light).is_some() {
                tree.placed.push(placed);
            }
            tree.cameras
                .extend(node.camera.map(|camera| (placed, camera)));
        }
        Ok(tree)
    }
}

/// Each node below the roots with its depth, parents first. Nothing is placed yet, so a refusal costs little.
fn visits(document: &Document, roots: &[usize]) -> Result<Vec<(usize, usize)>> {
    let nodes = &document.nodes;
    let (mut is_ancestor, mut is_seen) = (vec![false; nodes.len()], vec![false; nodes.len()]);
    let (mut visits, mut repeats, mut stack) = (Vec::new(), 0, vec![(None, roots.iter())]);
    while let Some((parent, children)) = stack.last_mut() {
        let Some(&index) = children.next() else {
            if let Some(parent) = *parent {
                is_ancestor[parent] = false;
            }
            stack.pop();
            continue;
        };
        let node = nodes.item("nodes", index)?;
        if std::mem::replace(&mut is_ancestor[index], true) {
            return Err(invalid(format!(
                "nodes[{index}] is its own descendant, so the nodes form a cycle"
            )));
        }
        repeats += usize::from(std::mem::replace(&mut is_seen[index], true));
        if repeats > MAX_REPEATED_NODES {
            let cause = format!(
                "nodes with several parents are repeated more than {MAX_REPEATED_NODES} times"
            );
            return Err(LoadError::new(ErrorKind::Limit, cause)
                .advise("Give each node one parent, as glTF requires"));
        }
        visits.push((index, stack.len() - 1));
        stack.push((Some(index), node.children.iter()));
    }
    Ok(visits)
}

fn roots(document: &Document, warnings: &mut Warnings) -> Result<Vec<usize>> {
    if document.scenes.is_empty() {
        let mut is_root = vec![true; document.nodes.len()];
        for &child in document.nodes.iter().flat_map(|node| &node.children) {
            document.nodes.item("nodes", child)?;
            is_root[child] = false;
        }
        if !is_root.is_empty() && !is_root.contains(&true) {
            return Err(invalid(
                "every node has a parent, so the nodes form a cycle",
            ));
        }
        return Ok((0..is_root.len()).filter(|&node| is_root[node]).collect());
    }
    let (index, count) = (document.scene.unwrap_or(0), document.scenes.len());
    if count > 1 {
        warnings.add_distinct(&format!(
            "the file has {count} scenes, and only its default, scenes[{index}], is drawn"
        ));
    }
    Ok(document.scenes.item("scenes", index)?.nodes.clone())
}

/// The copies that `EXT_mesh_gpu_instancing` makes of a node's mesh; one for any other node.
pub struct Instances<'a> {
    pub count: usize,
    translations: Option<Accessor<'a>>,
    rotations: Option<Accessor<'a>>,
    scales: Option<Accessor<'a>>,
}

impl<'a> Instances<'a> {
    pub fn open(buffers: &'a Buffers, node: &Node, warnings: &mut Warnings) -> Result<Self> {
        const NAMES: [&str; 3] = ["TRANSLATION", "ROTATION", "SCALE"];
        let attributes = &node.extensions.instancing.attributes;
        if attributes
            .keys()
            .any(|name| !NAMES.contains(&name.as_str()))
        {
            warnings.add("attributes of instances other than their placement are ignored");
        }
        let count = match NAMES.iter().find_map(|&name| attributes.get(name)) {
            Some(&id) => buffers.document.accessors.item("accessors", id)?.count,
            None => 1,
        };
        let open = |name, shape| Accessor::attribute(buffers, attributes, name, &[shape], count);
        Ok(Self {
            count,
            translations: open(NAMES[0], "VEC3")?,
            rotations: open(NAMES[1], "VEC4")?,
            scales: open(NAMES[2], "VEC3")?,
        })
    }

    /// Where an instance is within its node.
    pub fn transform(&self, index: usize) -> Transform {
        from_parts(
            self.translations
                .map_or([0.0; 3], |values| values.get(index)),
            self.rotations.map(|values| values.get(index)),
            self.scales.map(|values| values.get(index)),
        )
    }
}
