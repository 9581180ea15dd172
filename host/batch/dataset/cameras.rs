//! The cameras of each object: spread over a sphere, or read from a file. The world has Z up.

use std::path::Path;

use nalgebra::{Matrix3, Matrix3x4, Vector3};
use serde::{Deserialize, Serialize};

use super::sources::Source;
use super::{Dataset, to_y_up};
use crate::batch::error::{JobError, shown};
use crate::engine::{LensShift, Overrides};
use crate::formats::{npy, read_text};
use crate::scene::limits::{MAX_COORDINATE, check_image_size};
use crate::scene::{Camera, Projection, sin_cos_degrees};

const DEFAULT_VIEWS: u32 = 24;
const DEFAULT_SIZE: [u32; 2] = [512, 512];
const DEFAULT_DISTANCE: f64 = 2.0;
const DEFAULT_FOV: f64 = 40.0;

/// A pinhole, in NeRF's terms. The first pixel's centre is at 0.5.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Intrinsics {
    pub camera_angle_x: f64,
    fl_x: f64,
    fl_y: f64,
    cx: f64,
    cy: f64,
    w: u32,
    h: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// From the camera's axes to the world's: x right, y up, and looking along −z.
    pub pose: Matrix3x4<f64>,
    pub intrinsics: Intrinsics,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cameras {
    Sphere {
        views: u32,
        distance: f64,
        elevation_range: [f64; 2],
        intrinsics: Intrinsics,
    },
    #[serde(serialize_with = "as_digest")]
    Given(Vec<Shot>),
}

fn as_digest<S: serde::Serializer>(shots: &[Shot], serializer: S) -> Result<S::Ok, S::Error> {
    let numbers = Vec::from_iter(shots.iter().map(|shot| (shot.matrix(), shot.intrinsics)));
    serializer.serialize_str(&super::ledger::digest(
        &serde_json::to_vec(&numbers).map_err(serde::ser::Error::custom)?,
    ))
}

impl Intrinsics {
    fn new([w, h]: [u32; 2], [fl_x, fl_y]: [f64; 2], [cx, cy]: [f64; 2]) -> Self {
        Self {
            camera_angle_x: 2.0 * libm::atan(f64::from(w) / (2.0 * fl_x)),
            fl_x,
            fl_y,
            cx,
            cy,
            w,
            h,
        }
    }

    /// Square pixels about the middle, with the dataset's size and its angle from top to bottom.
    fn usual(dataset: &Dataset) -> Self {
        let size = dataset.overrides.settings.size.unwrap_or(DEFAULT_SIZE);
        let fov = match dataset.overrides.camera.projection {
            Some(Projection::Perspective { fov }) => fov,
            _ => DEFAULT_FOV,
        };
        let middle = size.map(|side| f64::from(side) / 2.0);
        Self::new(
            size,
            [middle[1] / libm::tan(fov.to_radians() / 2.0); 2],
            middle,
        )
    }
}

impl Shot {
    pub fn matrix(&self) -> [[f64; 4]; 4] {
        let [x, y, z]: [[f64; 4]; 3] = self.pose.add_scalar(0.0).transpose().into();
        [x, y, z, [0.0, 0.0, 0.0, 1.0]]
    }

    /// Has `overrides` take this view of an object that has Y up.
    pub fn apply(&self, overrides: &mut Overrides) {
        let Intrinsics {
            fl_x,
            fl_y,
            cx,
            cy,
            w,
            h,
            ..
        } = self.intrinsics;
        let [up, back, from] = [1, 2, 3].map(|column| to_y_up(self.pose.column(column).into()));
        let [half_width, half_height] = [w, h].map(|side| f64::from(side) / 2.0);
        // A lens is focused on the target, which is level with the origin if that is ahead.
        let reach = Some(from.dot(&back))
            .filter(|&depth| depth > 1e-3 * from.norm())
            .unwrap_or(from.norm().max(1.0));
        overrides.settings.size = Some([w, h]);
        overrides.camera = Camera {
            from: Some(from.into()),
            at: Some((from - back * reach).into()),
            up: Some(up),
            projection: Some(Projection::Perspective {
                fov: 2.0 * libm::atan(half_height / fl_y).to_degrees(),
            }),
            aperture: overrides.camera.aperture,
            focus: overrides.camera.focus,
            ..Camera::default()
        };
        overrides.lens_shift = Some(LensShift {
            center: [cx - half_width, cy - half_height],
            aspect: fl_y / fl_x,
            skew: 0.0,
        });
    }
}

impl Cameras {
    pub fn new(dataset: &Dataset) -> Result<Self, JobError> {
        let Some(path) = &dataset.cameras else {
            return Ok(Self::Sphere {
                views: dataset.views.unwrap_or(DEFAULT_VIEWS),
                distance: dataset.distance.unwrap_or(DEFAULT_DISTANCE),
                elevation_range: dataset.elevation_range.unwrap_or([-90.0, 90.0]),
                intrinsics: Intrinsics::usual(dataset),
            });
        };
        let shots = read(path, dataset)?;
        if !(1..=Dataset::MAX_VIEWS as usize).contains(&shots.len()) {
            let (path, count, most) = (shown(path), shots.len(), Dataset::MAX_VIEWS);
            return Err(JobError::Failed(format!(
                "{path} has {count} cameras, and there must be 1 to {most}"
            )));
        }
        Ok(Self::Given(shots))
    }

    /// On a sphere they follow a golden spiral from the top, each in a band of equal area.
    pub fn of(&self, source: &Source, seed: u64) -> Vec<Shot> {
        const GOLDEN_DEGREES: f64 = 137.507_764_050_037_85;
        let (&views, &distance, range, &intrinsics) = match self {
            Self::Given(shots) => return shots.clone(),
            Self::Sphere {
                views,
                distance,
                elevation_range,
                intrinsics,
            } => (views, distance, elevation_range, intrinsics),
        };
        let [turn, lift] = ["turn", "lift"]
            .map(|purpose| (source.luck(seed, purpose) >> 11) as f64 / (1_u64 << 53) as f64);
        let [low, high] = range.map(|degrees| sin_cos_degrees(degrees).0);
        // On one ring, equal steps are the more even.
        let step = if low == high {
            360.0 / f64::from(views)
        } else {
            GOLDEN_DEGREES
        };
        let shot = |view: u32| {
            let height =
                high + (low - high) * (f64::from(view) + 0.25 + lift / 2.0) / f64::from(views);
            let ((sin, cos), across) = (
                sin_cos_degrees(360.0 * turn + step * f64::from(view)),
                (1.0 - height * height).sqrt(),
            );
            let (right, back) = (
                Vector3::new(-sin, cos, 0.0),
                Vector3::new(across * cos, across * sin, height),
            );
            Shot {
                pose: Matrix3x4::from_columns(&[right, back.cross(&right), back, back * distance]),
                intrinsics,
            }
        };
        (0..views).map(shot).collect()
    }
}

/// The keys that a `transforms.json` has at its top, or in each frame.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Keys {
    frames: Vec<Keys>,
    transform_matrix: Vec<[f64; 4]>,
    camera_model: Option<String>,
    #[serde(flatten)]
    numbers: serde_json::Map<String, serde_json::Value>,
}

fn read(path: &Path, dataset: &Dataset) -> Result<Vec<Shot>, JobError> {
    let fault = |cause: String| JobError::Failed(format!("{}: {cause}", shown(path)));
    let top = if path
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("npy"))
    {
        let frame = |rows: [[f64; 4]; 3]| Keys {
            transform_matrix: rows.into(),
            ..Keys::default()
        };
        Keys {
            frames: npy::read_poses(path)?.into_iter().map(frame).collect(),
            ..Keys::default()
        }
    } else {
        serde_json::from_slice(&read_text(path)?)
            .map_err(|error| fault(format!("not a transforms.json or an .npy file: {error}")))?
    };
    let shot = |(index, frame): (usize, &Keys)| {
        let shot = pose(&frame.transform_matrix).and_then(|pose| {
            Ok(Shot {
                pose,
                intrinsics: intrinsics([frame, &top], dataset)?,
            })
        });
        shot.map_err(|cause| fault(format!("camera {index}: {cause}")))
    };
    top.frames.iter().enumerate().map(shot).collect()
}

/// Files round their numbers, so the axes are squared up again.
fn pose(rows: &[[f64; 4]]) -> Result<Matrix3x4<f64>, String> {
    let ([x, y, z] | [x, y, z, _]) = *rows else {
        return Err("`transform_matrix` must have three or four rows".into());
    };
    let given = Matrix3x4::from_row_slice([x, y, z].as_flattened());
    let [up, back, from] = [1, 2, 3].map(|column| Vector3::from(given.column(column)));
    let (right, back) = (up.cross(&back).normalize(), back.normalize());
    let axes = Matrix3::from_columns(&[right, back.cross(&right), back]);
    let is_rigid =
        (axes - given.fixed_columns::<3>(0)).norm() < 1e-2 && from.norm() <= MAX_COORDINATE;
    let pose = is_rigid.then(|| Matrix3x4::from_columns(&[right, back.cross(&right), back, from]));
    pose.ok_or_else(|| {
        "its matrix must be a rotation and a translation, with the translation in the last column"
            .into()
    })
}

/// From the first of `sets` that has each key. The dataset's own size scales the picture.
fn intrinsics(sets: [&Keys; 2], dataset: &Dataset) -> Result<Intrinsics, String> {
    const NUMBERS: &str = "w h fl_x fl_y cx cy camera_angle_x camera_angle_y k1 k2 k3 k4 p1 p2";
    let mut given = sets.iter().flat_map(|set| &set.numbers);
    let is_ours = |key: &str| NUMBERS.split(' ').any(|own| own == key);
    if let Some((key, value)) =
        given.find(|it| is_ours(it.0) && !it.1.is_number() && !it.1.is_null())
    {
        return Err(format!("`{key}` must be a number, not {value}"));
    }
    let get = |key: &str| sets.iter().find_map(|set| set.numbers.get(key)?.as_f64());
    let model = sets
        .iter()
        .find_map(|set| set.camera_model.as_deref())
        .unwrap_or("PINHOLE");
    let is_distorted = ["k1", "k2", "k3", "k4", "p1", "p2"]
        .iter()
        .any(|key| get(key).is_some_and(|it| it != 0.0));
    if is_distorted || !["PINHOLE", "SIMPLE_PINHOLE", "OPENCV"].contains(&model) {
        return Err("only a pinhole without distortion can be rendered".into());
    }
    let usual = Intrinsics::usual(dataset);
    let [w, h] =
        [("w", usual.w), ("h", usual.h)].map(|(key, usual)| get(key).unwrap_or(usual.into()));
    let focal = |length, angle, side: f64| {
        get(length).or(get(angle).map(|angle| side / (2.0 * libm::tan(angle / 2.0))))
    };
    let (fl_x, fl_y) = (
        focal("fl_x", "camera_angle_x", w),
        focal("fl_y", "camera_angle_y", h),
    );
    let own = usual.fl_y * h / f64::from(usual.h);
    let focals = [fl_x.or(fl_y), fl_y.or(fl_x)].map(|length| length.unwrap_or(own));
    let center = [get("cx").unwrap_or(w / 2.0), get("cy").unwrap_or(h / 2.0)];
    let size = dataset
        .overrides
        .settings
        .size
        .unwrap_or([w as u32, h as u32]);
    check_image_size(size)?;
    let scaled = |[x, y]: [f64; 2]| [x * f64::from(size[0]) / w, y * f64::from(size[1]) / h];
    let is_usable = scaled(focals).iter().all(|it| (1e-3..1e12).contains(it))
        && scaled(center).iter().all(|it| it.abs() < 1e9);
    let intrinsics = is_usable.then(|| Intrinsics::new(size, scaled(focals), scaled(center)));
    intrinsics.ok_or_else(|| "its focal length, its angle or its centre is out of range".into())
}
