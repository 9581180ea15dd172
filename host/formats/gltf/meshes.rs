//! Puts each mesh where its nodes and instances say: as copies, or as instances if those would be many.

use std::collections::BTreeMap;
use std::collections::hash_map::{Entry, HashMap};

use rayon::prelude::*;

use super::buffers::Buffers;
use super::builder::{GeometryBuilder, Placement, Sizes};
use super::deform;
use super::document::{Lookup, Mesh, Node, invalid};
use super::material::MaterialSource;
use super::nodes::{Instances, Tree};
use super::primitive::Primitive;
use crate::capacity::{check_instances, reserve};
use crate::range::out_of_range;
use crate::warnings::Warnings;
use crate::{Result, Source};
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{Geometry, Instance, Origin, Prototype, Transform, is_worth_instancing};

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
            // A skin or a node's own weights give the mesh a shape of its own, and points share one radius.
            let is_plain = node.skin.is_none() && node.weights.is_none() && sizes.points == 0;
            uses.push((placed, index, if is_plain { copies } else { 0 }, copies));
        }
    }

    let plain_copies = uses.iter().map(|&(_, index, plain, _)| (index, plain));
    let mut instanced = choose_instanced(plain_copies, |index| meshes[&index].1.triangles)?;
    let mut totals = Sizes::default();
    for &(_, index, plain, copies) in &uses {
        let copied = if instanced.contains_key(&index) {
            copies - plain
        } else {
            copies
        };
        totals.add(&meshes[&index].1, copied);
    }

    let mut builder = GeometryBuilder::with_room_for(&totals)?;
    let (mut objects, mut poses) = (HashMap::new(), HashMap::new());
    for (placed, index, plain, _) in uses {
        let (node, mesh) = (&document.nodes[placed.node], &document.meshes[index]);
        let names = &mut builder.geometry.objects;
        let (object, copies) = objects.entry(placed.node).or_insert_with(|| {
            let name = object_name(node, mesh);
            names.push(name.unwrap_or_else(|| format!("{}/{}", source.stem(), placed.node)));
            (names.len() as u32 - 1, 0_u32)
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
        let each: u32 = meshes[&index]
            .0
            .iter()
            .map(|it| it.shape_count() as u32)
            .sum();
        for instance in 0..instances.count {
            let (transform, mut face) = (
                &placed.transform * &instances.transform(instance),
                copies.wrapping_mul(each),
            );
            *copies += 1;
            if let Some(list) = instanced
                .get_mut(&index)
                .filter(|_| plain > 0 && transform.is_invertible())
            {
                list.push(Instance {
                    transform,
                    object: *object,
                    copy: *copies - 1,
                });
                continue;
            }
            for primitive in &meshes[&index].0 {
                builder.add(&Placement {
                    primitive,
                    transform,
                    pose: if primitive.influences.is_empty() {
                        &[]
                    } else {
                        pose
                    },
                    weights: node.weights.as_ref().unwrap_or(&mesh.weights),
                    node: placed.node,
                    object: *object,
                    first_face: face,
                })?;
                face = face.wrapping_add(primitive.shape_count() as u32);
            }
        }
        let origins = &mut builder.geometry.origins;
        origins.resize(builder.geometry.objects.len(), Origin::default());
        let origin = &mut origins[*object as usize];
        (origin.node, origin.copies) = (
            Some(placed.node as u32),
            (*copies > 1).then_some((*copies, each)),
        );
    }
    for (index, instances) in instanced.into_iter().filter(|it| !it.1.is_empty()) {
        let node = builder.geometry.origins[instances[0].object as usize]
            .node
            .unwrap_or(0) as usize;
        let add = |own: &mut GeometryBuilder| {
            meshes[&index]
                .0
                .iter()
                .try_fold(0, |first_face, primitive| {
                    let (transform, weights) =
                        (Transform::IDENTITY, &document.meshes[index].weights);
                    own.add(&Placement {
                        primitive,
                        transform,
                        pose: &[],
                        weights,
                        node,
                        object: 0,
                        first_face,
                    })?;
                    Ok(first_face + primitive.shape_count() as u32)
                })
                .map(drop)
        };
        let prototype = Prototype {
            shapes: builder.apart(add, warnings)?,
            instances,
        };
        if !prototype.shapes.is_empty() {
            let reach = prototype
                .boxes()
                .map(|it| it.min.coords.amax().max(it.max.coords.amax()))
                .reduce(|| 0.0, f64::max);
            if reach > MAX_COORDINATE {
                return Err(invalid(out_of_range(
                    &format!("a placed coordinate of meshes[{index}]"),
                    reach,
                )));
            }
            builder.geometry.prototypes.push(prototype);
        }
    }
    builder.finish(warnings)
}

/// The meshes that become prototypes, each with no instances yet. Those whose copies cost least are copied.
fn choose_instanced(
    uses: impl Iterator<Item = (usize, usize)>,
    triangles: impl Fn(usize) -> usize,
) -> Result<BTreeMap<usize, Vec<Instance>>> {
    let mut copies = BTreeMap::<usize, usize>::new();
    uses.for_each(|(mesh, count)| *copies.entry(mesh).or_default() += count);
    let cost =
        |&(mesh, count): &(usize, usize)| triangles(mesh).saturating_mul(count.saturating_sub(1));
    let mut copies = Vec::from_iter(copies);
    copies.sort_by_key(cost);
    let (mut chosen, mut copied, mut instances) = (Vec::new(), 0_usize, 0_usize);
    for own @ (mesh, count) in copies {
        if is_worth_instancing(triangles(mesh), count, copied) {
            chosen.push((mesh, count));
            instances = instances.saturating_add(count);
        } else {
            copied = copied.saturating_add(cost(&own));
        }
    }
    check_instances(instances)?;
    let with_room = |(mesh, count)| {
        let mut list = Vec::new();
        reserve(&mut list, count, "instances").map(|()| (mesh, list))
    };
    chosen.into_iter().map(with_room).collect()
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
