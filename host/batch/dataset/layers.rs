//! The files of one view, and an object's mesh.

use std::path::Path;

use nalgebra::{Matrix3, Vector3};
use serde::Serialize;

use super::object::Object;
use super::tracer::Traced;
use super::{Plan, to_z_up};
use crate::batch::error::JobError;
use crate::engine::Aov;
use crate::formats::image::{Picture, Plane};
use crate::formats::write::write_atomically;
use crate::formats::write_ply;
use crate::scene::{Image, NO_INDEX, Transform, Values};

pub const MESH: &str = "mesh.ply";

/// A file beside each view of a dataset. Each tells what the ray through a pixel's centre meets, and is 0
/// where that is nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layer {
    /// The distance along the optical axis.
    Depth,
    /// The unit shading normal, turned towards the camera.
    Normal,
    /// The base colour in sRGB.
    Albedo,
    /// 255 on the object.
    Mask,
    /// One more than the number of the file's object.
    Id,
}

impl Layer {
    pub(crate) const NAMES: [(&str, Self); 5] = [
        ("depth", Self::Depth),
        ("normal", Self::Normal),
        ("albedo", Self::Albedo),
        ("mask", Self::Mask),
        ("id", Self::Id),
    ];
}

impl std::str::FromStr for Layer {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::NAMES
            .into_iter()
            .find(|it| it.0 == name)
            .map(|it| it.1);
        found.ok_or_else(|| {
            format!(
                "there is no layer {name:?}; choose from {}",
                Self::NAMES.map(|it| it.0).join(", ")
            )
        })
    }
}

/// The name of a view's picture, or of one of its layers.
pub fn file_name(plan: &Plan, (view, views): (usize, usize), layer: Option<Layer>) -> String {
    let ending = match layer {
        None => ".png",
        Some(Layer::Depth) if plan.dataset.depth_png.is_some() => "_depth.png",
        Some(Layer::Depth) => "_depth.exr",
        Some(Layer::Normal) => "_normal.exr",
        Some(Layer::Albedo) => "_albedo.png",
        Some(Layer::Mask) => "_mask.png",
        Some(Layer::Id) => "_id.png",
    };
    format!(
        "{view:0digits$}{ending}",
        digits = (views - 1).to_string().len().max(3)
    )
}

/// Writes a view's files, and returns whether the object is seen in it.
pub fn write_view(
    plan: &Plan,
    folder: &Path,
    object: &Object,
    traced: &Traced,
) -> Result<bool, JobError> {
    let Traced {
        view,
        frame,
        image,
        alpha,
        ..
    } = traced;
    let path = |layer| folder.join(file_name(plan, (*view, object.shots.len()), layer));
    let (tone, background) = (frame.settings.tone, frame.settings.background);
    Picture {
        image,
        alpha: alpha.as_deref(),
        channels: &traced.overlay,
        tone,
        background,
        stamp: None,
    }
    .write(&path(None))?;
    let is_seen = alpha
        .as_ref()
        .is_none_or(|alpha| alpha.iter().any(|&it| it > 0.0));
    let Some(centers) = &traced.centers else {
        return Ok(is_seen);
    };
    let floats = |aov| {
        let values = centers
            .channels(&[aov], &frame.scene)
            .into_iter()
            .map(|channel| channel.values);
        Vec::from_iter(values.filter_map(|own| {
            if let Values::Floats(own) = own {
                Some(own)
            } else {
                None
            }
        }))
    };
    let vectors = |aov| {
        let axes = floats(aov);
        (0..axes[0].len()).map(move |pixel| [0, 1, 2].map(|axis| axes[axis][pixel]))
    };
    let depths = floats(Aov::Depth).remove(0);
    let (hits, or_zero) = (
        || depths.iter().map(|depth| depth.is_finite()),
        || {
            depths
                .iter()
                .map(|&it| if it.is_finite() { it } else { 0.0 })
        },
    );
    for &layer in &plan.layers {
        let plane = match (layer, plan.dataset.depth_png) {
            (Layer::Depth, None) => Plane::Floats(or_zero().collect()),
            (Layer::Depth, Some(scale)) => {
                let steps = |depth: f32| {
                    ((f64::from(depth) * scale).round() as u64).max((depth > 0.0).into())
                };
                let option = plan.dataset.load.name("depth_png");
                shorts(or_zero().map(steps), || {
                    format!(
                        "a depth times {scale} is more than 65,535; give {option} a smaller scale"
                    )
                })?
            }
            (Layer::Normal, _) => {
                let turn = match plan.dataset.normals_in_camera {
                    true => object.shots[*view].pose.fixed_columns::<3>(0).transpose(),
                    false => Matrix3::identity(),
                };
                let normal = |own: [f32; 3]| {
                    (turn * to_z_up(Vector3::from(own).cast()))
                        .cast()
                        .add_scalar(0.0)
                        .into()
                };
                Plane::Vectors(vectors(Aov::Normal).map(normal).collect())
            }
            (Layer::Mask, _) => Plane::Bytes(hits().map(|is_hit| 255 * u8::from(is_hit)).collect()),
            (Layer::Id, _) => {
                let Values::Indices(objects) =
                    centers.channels(&[Aov::Id], &frame.scene).remove(0).values
                else {
                    unreachable!("ids are whole numbers");
                };
                let id = |object: u32| {
                    if object == NO_INDEX {
                        0
                    } else {
                        u64::from(object) + 1
                    }
                };
                shorts(objects.into_iter().map(id), || {
                    "it has more than 65,535 objects, which the id layer cannot hold".to_owned()
                })?
            }
            (Layer::Albedo, _) => {
                let image = Image {
                    pixels: vectors(Aov::Albedo).collect(),
                    ..*image
                };
                Picture::from(&image).write(&path(Some(layer)))?;
                continue;
            }
        };
        write_atomically(&path(Some(layer)), |file| {
            plane.encode(frame.settings.size, file)
        })?;
    }
    Ok(is_seen)
}

fn shorts(
    values: impl Iterator<Item = u64>,
    fault: impl FnOnce() -> String,
) -> Result<Plane, JobError> {
    let shorts = values.map(u16::try_from).collect::<Result<_, _>>();
    shorts
        .map(Plane::Shorts)
        .map_err(|_| JobError::Failed(fault()))
}

/// Writes the object's triangles where they were rendered, with Z up.
pub fn write_mesh(folder: &Path, object: &Object) -> Result<(), JobError> {
    /// A larger mesh would take gigabytes of memory to write.
    const MOST_TRIANGLES: usize = 1 << 26;
    let geometry = &object.scene.source().geometry;
    if geometry.drawn()[0] > MOST_TRIANGLES {
        return Err(JobError::Failed(format!(
            "it has more than {MOST_TRIANGLES} triangles, which is too many to save"
        )));
    }
    let (mut mesh, linear) = (
        geometry.flattened(),
        Matrix3::from_columns(&[Vector3::x(), Vector3::y(), Vector3::z()].map(to_z_up)),
    );
    mesh.transform(&Transform {
        linear,
        translation: Vector3::zeros(),
    });
    Ok(write_atomically(&folder.join(MESH), |file| {
        write_ply(file, &mesh)
    })?)
}
