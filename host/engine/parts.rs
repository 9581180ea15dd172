//! The parts of a scene, each of which has a render space and a grid of its own, and where they stand.
//!
//! Most scenes are one part. Each prototype is a further one, and far-apart detail is split into several.

use std::sync::{Arc, OnceLock};

use gridray_kernels::instance::Member;
use gridray_kernels::material::Uv;
use gridray_kernels::math::wide::Affine;
use gridray_kernels::query::{Copies, ShapeIds};
use rayon::prelude::*;

use crate::accel::outliers::Selection;
use crate::accel::{GridOptions, GridPlan, PackedGeometry, RenderSpace, clusters, share_of_budget};
use crate::scene::{Bounds, Geometry, Instance, Labels, Transform};

#[derive(Clone)]
pub struct Part {
    pub geometry: PackedGeometry,
    pub plan: GridPlan,
    /// The scene's prototype that it is of; otherwise it is of the scene's own shapes.
    prototype: Option<usize>,
    /// If it has only some of those: their numbers, and a copy of them.
    cluster: Option<Arc<(Vec<u32>, Geometry)>>,
    pub attributes: Arc<Attributes>,
    pub exact_centers: OnceLock<Arc<Vec<[f64; 3]>>>,
}

/// What stays the same when spheres move. Each is packed on first use.
#[derive(Default)]
pub struct Attributes {
    pub corner_uvs: OnceLock<Arc<Vec<Uv>>>,
    pub triangle_normals: OnceLock<Arc<Vec<[f32; 3]>>>,
}

/// The upper level of a scene of several parts or instances. Each slot has one member and one pose.
pub struct Slots {
    pub members: Vec<Member>,
    pub poses: Vec<Affine>,
    /// Of each part, in its space.
    pub bounds: Vec<gridray_kernels::shapes::Bounds>,
}

/// What the scene's file calls a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShapeName {
    pub object: u32,
    /// In the whole object.
    pub face: u32,
    /// Which of the object's copies it is in.
    pub copy: u32,
    /// Its place among all triangles, then spheres, then cones: of the scene, or of its prototype.
    pub primitive: u32,
}

impl Part {
    pub fn whole(geometry: PackedGeometry, options: GridOptions) -> Self {
        Self {
            plan: GridPlan::new(&geometry, options),
            geometry,
            prototype: None,
            cluster: None,
            attributes: Arc::default(),
            exact_centers: OnceLock::new(),
        }
    }

    /// The shapes of `scene` that it has some or all of.
    fn origin<'a>(&self, scene: &'a Geometry) -> &'a Geometry {
        self.prototype
            .map_or(scene, |index| &scene.prototypes[index].shapes)
    }

    /// The shapes of `scene` that were packed.
    pub fn shapes<'a>(&'a self, scene: &'a Geometry) -> &'a Geometry {
        self.cluster
            .as_ref()
            .map_or(self.origin(scene), |cluster| &cluster.1)
    }

    fn number_in_origin(&self, own: usize) -> usize {
        self.cluster
            .as_ref()
            .map_or(own, |cluster| cluster.0[own] as usize)
    }

    /// The name of the kernels' shape number `shape`, in the instance with these `first` ids.
    pub fn name(&self, scene: &Geometry, shape: u32, first: &ShapeIds) -> ShapeName {
        let primitive = self.number_in_origin(self.geometry.source_of(self.shapes(scene), shape));
        let Labels { object, face, .. } = self.origin(scene).shape(primitive).labels();
        let (object, each) = (
            first.object + object,
            scene.copies_of(first.object + object).1,
        );
        let (copy, face) = match scene
            .origins
            .get(object as usize)
            .and_then(|origin| origin.copies)
        {
            Some(_) if self.prototype.is_some() => (
                first.instance,
                first.instance.wrapping_mul(each).wrapping_add(face),
            ),
            Some(_) => (face / each.max(1), face),
            None => (0, face),
        };
        ShapeName {
            object,
            face,
            copy,
            primitive: primitive as u32,
        }
    }
}

/// The parts of a scene that one grid does not serve. `clusters` are those of its own shapes, if they need any.
pub fn divide(
    scene: &Geometry,
    clusters: Option<Vec<Vec<u32>>>,
    subject: Option<Bounds>,
    options: GridOptions,
) -> (Vec<Part>, Slots) {
    let mut sets = vec![(None, clusters)];
    sets.retain(|_| scene.primitive_count() > 0);
    sets.extend(
        scene
            .prototypes
            .iter()
            .enumerate()
            .map(|(index, prototype)| {
                let rest = Selection::new(&prototype.shapes).rest;
                (
                    Some(index),
                    rest.and_then(|rest| clusters::of_geometry(&prototype.shapes, &rest)),
                )
            }),
    );
    let sets: Vec<_> = (sets.into_iter())
        .flat_map(|(prototype, clusters)| {
            let clusters = clusters.map_or(vec![None], |all| all.into_iter().map(Some).collect());
            clusters
                .into_iter()
                .map(move |cluster| (prototype, cluster))
        })
        .collect();

    let all = scene
        .with_prototypes()
        .map(|it| it.0.primitive_count() as u64)
        .sum();
    let pack = |(prototype, cluster): (Option<usize>, Option<Vec<u32>>)| {
        let origin = prototype.map_or(scene, |index| &scene.prototypes[index].shapes);
        let cluster = cluster.map(|shapes| {
            let copy = origin.subset(&shapes);
            Arc::new((shapes, copy))
        });
        let shapes = cluster.as_ref().map_or(origin, |cluster| &cluster.1);
        let (geometry, bounds) = pack_part(shapes, subject.filter(|_| prototype.is_none()));
        let count = shapes.primitive_count() as u64;
        let allowed = options.memory.map_or(u64::MAX, |memory| {
            (memory as f64 * count as f64 / all as f64) as u64
        });
        let memory = Some(share_of_budget(count, all).min(allowed));
        let part = Part::whole(geometry, GridOptions { memory, ..options });
        (
            Part {
                prototype,
                cluster,
                ..part
            },
            bounds,
        )
    };
    let (parts, bounds): (Vec<_>, Vec<_>) = sets.into_par_iter().map(pack).unzip();

    let (mut members, mut poses, has_copies) = (Vec::new(), Vec::new(), has_copies(scene));
    for (index, part) in (0..).zip(&parts) {
        let in_place = [Instance {
            transform: Transform::IDENTITY,
            object: 0,
            copy: 0,
        }];
        for instance in part
            .prototype
            .map_or(&in_place[..], |it| &scene.prototypes[it].instances)
        {
            let Instance { object, copy, .. } = *instance;
            members.push(Member {
                first_ids: ShapeIds {
                    object,
                    instance: if has_copies { copy } else { object },
                    ..ShapeIds::ZERO
                },
                prototype: index,
                pose: poses.len() as u32,
                first_material: 0,
                padding: 0,
            });
            poses.push(Affine {
                linear: instance.transform.linear.transpose().into(),
                translation: instance.transform.translation.into(),
            });
        }
    }
    (
        parts,
        Slots {
            members,
            poses,
            bounds,
        },
    )
}

/// Also gives the shapes' bounds in their space. A few large shapes, such as a floor, all get equations,
/// which are exact near the `subject` however far the shapes reach.
fn pack_part(
    shapes: &Geometry,
    subject: Option<Bounds>,
) -> (PackedGeometry, gridray_kernels::shapes::Bounds) {
    let whole = shapes.own_bounds().expect("no part is empty");
    let is_large = |shape| clusters::is_large(&shapes.shape(shape).bounds(), &whole);
    let count = shapes.primitive_count();
    let geometry = match subject.filter(|_| count <= clusters::FEW && (0..count).all(is_large)) {
        Some(subject) => {
            let center = RenderSpace::around(Some(&subject))
                .center
                .sup(&whole.min)
                .inf(&whole.max);
            let space = RenderSpace {
                center,
                ..RenderSpace::around(Some(&whole))
            };
            PackedGeometry::in_space(shapes, &Selection::all(shapes), space)
        }
        None => PackedGeometry::new(shapes),
    };
    let bounds = geometry.space.bounds(&whole);
    (geometry, bounds)
}

pub fn has_copies(scene: &Geometry) -> bool {
    scene.origins.iter().any(|origin| origin.copies.is_some())
}

/// The `copies` of the kernels' `ShapeSources`.
pub fn copies(scene: &Geometry) -> Vec<Copies> {
    let objects = 0..if has_copies(scene) {
        scene.objects.len() as u32
    } else {
        0
    };
    let entry = |next: &mut u32, object| {
        let (count, faces) = scene.copies_of(object);
        Some(Copies {
            first_instance: std::mem::replace(next, next.wrapping_add(count)),
            faces,
        })
    };
    objects.scan(0, entry).collect()
}

/// For each part, the `ids` of the kernels' `ShapeSources`.
pub fn ids(scene: &Geometry, parts: &[Part]) -> Vec<Arc<Vec<ShapeIds>>> {
    let has_copies = has_copies(scene);
    let of_origin = |parts: &[Part]| {
        let origin = parts[0].origin(scene);
        let split = |object: u32, face: u32| match scene.copies_of(object).1 {
            each @ 1.. if parts[0].prototype.is_none() => (face / each, face % each),
            _ => (0, face),
        };
        // For each object, its latest copy and the triangles of that so far.
        let mut counts = std::collections::HashMap::new();
        let mut numbers = Vec::with_capacity(origin.triangles.len());
        let copy_of = |triangle: &crate::scene::Triangle| {
            (triangle.object, split(triangle.object, triangle.face).0)
        };
        for run in origin.triangles.chunk_by(|a, b| copy_of(a) == copy_of(b)) {
            let (object, copy) = copy_of(&run[0]);
            let (latest, count) = counts.entry(object).or_insert((copy, 0));
            let first = if *latest == copy { *count } else { 0 };
            (*latest, *count) = (copy, first + run.len() as u32);
            numbers.extend(first..*count);
        }
        let ids = |index: usize| {
            let Labels { object, face, .. } = origin.shape(index).labels();
            let ((copy, face), is_swapped) = (
                split(object, face),
                origin.swapped_corners.get(index) == Some(&true),
            );
            ShapeIds {
                object,
                face,
                triangle: numbers
                    .get(index)
                    .map_or(ShapeIds::NONE, |number| 2 * number + u32::from(is_swapped)),
                instance: if has_copies { copy } else { object },
            }
        };
        let of_part = |part: &Part| {
            let sources = part.geometry.sources(part.shapes(scene));
            Arc::new(sources.map(|own| ids(part.number_in_origin(own))).collect())
        };
        Vec::from_iter(parts.iter().map(of_part))
    };
    parts
        .chunk_by(|a, b| a.prototype == b.prototype)
        .flat_map(of_origin)
        .collect()
}
