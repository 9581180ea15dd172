//! `gridray info`.

use std::path::PathBuf;

use serde::Serialize;

use nalgebra::Vector3;

use super::overrides::OverrideArgs;
use super::particles::ParticleArgs;
use super::setup::{self, GridArgs};
use super::{Failure, console};
use crate::accel::BuildOptions;
use crate::batch::{GridReport, Job, counted, while_opening};
use crate::device::DeviceList;
use crate::device::gpu::KernelOptions;
use crate::engine::{DeviceScene, View};
use crate::scene::{Geometry, Projection, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The scene, in any supported format
    scene: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Where the grid is built: auto, cpu, gpu or gpu:N; of a list, the first
    #[arg(long, value_name = "LIST", default_value = "cpu")]
    device: DeviceList,
    #[command(flatten)]
    grid: GridArgs,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(flatten)]
    particles: ParticleArgs,
}

#[derive(Serialize)]
struct Info<'a> {
    triangles: usize,
    spheres: usize,
    cones: usize,
    lights: usize,
    frames: usize,
    /// With styles, assemblies and selections, which the counts above leave out.
    drawn: Counts,
    objects: Vec<Object<'a>>,
    bounds: Option<[[f64; 3]; 2]>,
    /// Its three edges.
    cell: Option<[[f64; 3]; 3]>,
    color_range: Option<[f64; 2]>,
    volume: Option<VolumeReport<'a>>,
    /// Missing if what the scene gives makes no camera.
    camera: Option<CameraReport>,
    grid: GridReport,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Counts {
    triangles: usize,
    spheres: usize,
    cones: usize,
}

#[derive(Serialize)]
struct VolumeReport<'a> {
    shape: [usize; 3],
    min: f32,
    max: f32,
    levels: &'a [f64],
}

#[derive(Default, Serialize)]
struct Object<'a> {
    name: &'a str,
    triangles: usize,
    spheres: usize,
    cones: usize,
}

/// A camera in `info`. Its numbers have all their digits, so the flags give the very same picture.
#[derive(Serialize)]
struct CameraReport {
    from: [f64; 3],
    at: [f64; 3],
    up: [f64; 3],
    fov: Option<f64>,
    orthographic: Option<f64>,
    flags: String,
}

impl From<View> for CameraReport {
    fn from(view: View) -> Self {
        let (fov, orthographic) = match view.projection {
            Projection::Perspective { fov } => (Some(fov), None),
            Projection::Orthographic { height } => (None, height),
        };
        let vectors = [
            ("from", view.from.coords),
            ("at", view.at.coords),
            ("up", view.up),
        ];
        let flag = |(name, v): (_, Vector3<f64>)| format!("--{name} {},{},{}", v.x, v.y, v.z);
        let mut flags = vectors.map(flag).to_vec();
        flags.extend(fov.map(|fov| format!("--fov {fov}")));
        flags.extend(orthographic.map(|height| format!("--orthographic={height}")));
        Self {
            from: view.from.into(),
            at: view.at.into(),
            up: view.up.into(),
            fov,
            orthographic,
            flags: flags.join(" "),
        }
    }
}

/// The text form lists this many objects; JSON lists all.
const LISTED_OBJECTS: usize = 20;

pub fn run(args: &Args, kernels: &KernelOptions) -> Result<(), Failure> {
    args.grid.start_threads()?;
    let mut job = Job {
        load: args.particles.options(),
        grid: args.grid.options(),
        ..Job::new(args.scene.clone())
    };
    args.overrides.apply(&mut job);
    let (packed, device) = while_opening(
        || setup::open_first(&args.device, kernels),
        || job.read_scene(),
    )?;
    let view = job.read_overrides()?.view(&packed);
    let scene = packed.source();
    let mut warnings = scene.warnings.clone();
    warnings.extend(view.as_ref().err().map(ToString::to_string));
    let mut on_device = DeviceScene::new(&device, BuildOptions::default());
    on_device.set_geometry(&packed)?;
    let geometry = &scene.geometry;
    let [spheres, cones] = scene.round_shapes_as_read();
    let (annotations, drawn) = (&scene.annotations, geometry.drawn());
    let info = Info {
        triangles: scene.triangles_as_read(),
        spheres,
        cones,
        lights: scene.lights.len(),
        frames: scene.frames(),
        drawn: Counts {
            triangles: drawn[0],
            spheres: drawn[1],
            cones: drawn[2],
        },
        objects: objects(geometry),
        bounds: geometry
            .bounds()
            .map(|bounds| [bounds.min.into(), bounds.max.into()]),
        cell: annotations.cell.map(|edges| edges.map(Into::into)),
        color_range: annotations.color_range,
        volume: annotations.volume.as_ref().map(|volume| VolumeReport {
            shape: volume.shape,
            min: volume.range[0],
            max: volume.range[1],
            levels: &volume.levels,
        }),
        camera: view.ok().map(CameraReport::from),
        grid: on_device.grid_summary().into(),
        warnings: &warnings,
    };
    console::warn_of_each(&warnings);
    console::say(if args.json {
        serde_json::to_string_pretty(&info)?
    } else {
        describe(&info)
    })
}

fn objects(geometry: &Geometry) -> Vec<Object<'_>> {
    let mut objects: Vec<_> = geometry
        .objects
        .iter()
        .map(|name| Object {
            name,
            ..Object::default()
        })
        .collect();
    let mut count = |shapes: &Geometry, offset: u32, times: usize| {
        for triangle in &shapes.triangles {
            objects[(triangle.object + offset) as usize].triangles += times;
        }
        for sphere in &shapes.spheres {
            objects[(sphere.object + offset) as usize].spheres += times;
        }
        for cone in &shapes.cones {
            objects[(cone.object + offset) as usize].cones += times;
        }
    };
    count(geometry, 0, 1);
    for prototype in &geometry.prototypes {
        for run in prototype.instances.chunk_by(|a, b| a.object == b.object) {
            count(&prototype.shapes, run[0].object, run.len());
        }
    }
    objects
}

fn describe(info: &Info) -> String {
    let GridReport {
        kind,
        levels,
        cells,
        references,
        bytes,
        ..
    } = info.grid;
    let mut lines = vec![
        format!("triangles  {}", info.triangles),
        format!("spheres    {}", info.spheres),
        format!("cones      {}", info.cones),
        format!("lights     {}", info.lights),
        format!("frames     {}", info.frames),
    ];
    let Counts {
        triangles,
        spheres,
        cones,
    } = info.drawn;
    if (triangles, spheres, cones) != (info.triangles, info.spheres, info.cones) {
        let added = (triangles != info.triangles).then(|| format!("{triangles} triangles, "));
        lines.push(format!(
            "drawn      {}{spheres} spheres, {cones} cones",
            added.unwrap_or_default()
        ));
    }
    lines.extend(
        info.cell
            .map(|[a, b, c]| format!("cell       {a:.4?}, {b:.4?}, {c:.4?}")),
    );
    lines.extend(
        info.color_range
            .map(|[low, high]| format!("colours    {low} to {high}")),
    );
    if let Some(VolumeReport {
        shape: [a, b, c],
        min,
        max,
        levels,
    }) = info.volume
    {
        lines.push(format!(
            "volume     {a} × {b} × {c}, from {min} to {max}, drawn at {levels:?}"
        ));
    }
    lines.extend(
        info.bounds
            .map(|[min, max]| format!("bounds     {min:?} to {max:?}")),
    );
    lines.extend(
        info.camera
            .iter()
            .map(|camera| format!("camera     {}", camera.flags)),
    );
    lines.push(format!(
        "grid       {kind}, {}, {cells} cells, {references} references, {:.1} MB",
        counted(levels as usize, "level"),
        bytes as f64 / 1e6
    ));
    lines.push(format!("warnings   {}", info.warnings.len()));
    lines.push(format!("objects    {}", info.objects.len()));
    for (index, object) in info.objects.iter().enumerate().take(LISTED_OBJECTS) {
        let counts = [
            (object.triangles, "triangle"),
            (object.spheres, "sphere"),
            (object.cones, "cone"),
        ];
        let present = counts.iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = present.map(|&(n, kind)| counted(n, kind)).collect();
        lines.push(format!(
            "{index:>9}  {}: {}",
            printable(object.name),
            counts.join(", ")
        ));
    }
    if info.objects.len() > LISTED_OBJECTS {
        lines.push(format!(
            "           and {} more; --json lists all",
            info.objects.len() - LISTED_OBJECTS
        ));
    }
    lines.join("\n")
}
