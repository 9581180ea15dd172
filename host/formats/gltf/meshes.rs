//! Copies each mesh to where its nodes and instances put it.

use std::collections::hash_map::{Entry, HashMap};

use super::buffers::Buffers;
use super::builder::{GeometryBuilder, Placement, Sizes};
use super::deform;
use super::document::{Lookup, Mesh, Node};
use super::material::MaterialSource;
use super::nodes::{Instances, Tree};
use super::primitive::Primitive;
use crate::warnings::Warnings;
use crate::{Result, Source};
use gridray_scene::{Geometry, Origin, Transform};

/// The shapes of the scene, with one object for each node, and what each material index stands for.
pub fn place_meshes(
    buffers: &Buffers,
    tree: &Tree,
    source: &Source,
    warnings: &mut Warnings,
) -> Result<(Geometry, Vec<MaterialSource>)> {
    let document = &buffers.document;
    let mut meshes = HashMap::new();
    let mut uses = Vec::new();
    let mut totals = Sizes::default();
    for placed in &tree.placed {
        let node = &document.nodes[placed.node];
        let Some(index) = node.mesh else { continue };
        let mesh = document.meshes.item("meshes", index)?;
        let (_, sizes) = match meshes.entry(index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(open_mesh(buffers, mesh, warnings)?),
        };
        let copies = Instances::open(buffers, node, warnings)?.count;
        if copies > 0 && sizes.triangles.max(sizes.points) > 0 {
            totals.add(sizes, copies);
            uses.push((placed, index));
        }
    }

    let mut builder = GeometryBuilder::with_room_for(&totals)?;
    let (mut objects, mut poses) = (HashMap::new(), HashMap::new());
    for (placed, index) in uses {
        let (node, mesh) = (&document.nodes[placed.node], &document.meshes[index]);
        let names = &mut builder.geometry.objects;
        let (object, face) = objects.entry(placed.node).or_insert_with(|| {
            let name = object_name(node, mesh);
            names.push(name.unwrap_or_else(|| format!("{}/{}", source.stem(), placed.node)));
            (names.len() as u32 - 1, 0)
        });
        let pose: &[Transform] = match node.skin.map(|skin| poses.entry(skin)) {
            Some(Entry::Occupied(entry)) => entry.into_mut() as &Vec<_>,
            Some(Entry::Vacant(entry)) => {
                let pose = deform::pose(buffers, tree, *entry.key())?;
                entry.insert(pose)
            }
            None => &[],
        };
        let instances = Instances::open(buffers, node, warnings)?;
        for instance in 0..instances.count {
            for primitive in &meshes[&index].0 {
                builder.add(&Placement {
                    primitive,
                    transform: &placed.transform * &instances.transform(instance),
                    pose: if primitive.influences.is_empty() {
                        &[]
                    } else {
                        pose
                    },
                    weights: node.weights.as_ref().unwrap_or(&mesh.weights),
                    node: placed.node,
                    object: *object,
                    first_face: *face,
                })?;
                *face += primitive.shape_count() as u32;
            }
        }
        let each: u32 = meshes[&index]
            .0
            .iter()
            .map(|primitive| primitive.shape_count() as u32)
            .sum();
        let origins = &mut builder.geometry.origins;
        origins.resize(builder.geometry.objects.len(), Origin::default());
        let origin = &mut origins[*object as usize];
        (origin.node, origin.copies) = (
            Some(placed.node as u32),
            (*face > each).then(|| (*face / each, each)),
        );
    }
    builder.finish(warnings)
}

/// It is cut short, or thousands of nodes could each copy one mesh's huge name.
fn object_name(node: &Node, mesh: &Mesh) -> Option<String> {
    const LONGEST: usize = 256;
    let mut names = node.name.iter().chain(&mesh.name);
    let name = names.find(|name| !name.is_empty())?;
    Some(name.chars().take(LONGEST).collect())
}

fn open_mesh<'a>(
    buffers: &'a Buffers,
    mesh: &Mesh,
    warnings: &mut Warnings,
) -> Result<(Vec<Primitive<'a>>, Sizes)> {
    let (mut primitives, mut sizes) = (Vec::new(), Sizes::default());
    for primitive in &mesh.primitives {
        if let Some(primitive) = Primitive::open(buffers, primitive, warnings)? {
            sizes.add(&Sizes::of(&primitive), 1);
            primitives.push(primitive);
        }
    }
    Ok((primitives, sizes))
}
