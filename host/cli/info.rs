//! `gridray info`.

use std::path::PathBuf;

use serde::Serialize;

use super::overrides::Overrides;
use super::particles::ParticleArgs;
use super::setup::GridArgs;
use super::view::CameraReport;
use super::{Failure, console};
use crate::cli::stats::GridReport;
use crate::device::DeviceList;
use crate::render::{DEFAULT_SIZE, Shot};
use crate::scene::Geometry;
use crate::scene::printable;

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
    overrides: Overrides,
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
    /// With bonds, assemblies and selections, which the counts above leave out.
    drawn: Counts,
    objects: Vec<Object<'a>>,
    bounds: Option<[[f64; 3]; 2]>,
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

#[derive(Default, Serialize)]
struct Object<'a> {
    name: &'a str,
    triangles: usize,
    spheres: usize,
    cones: usize,
}

/// The text form lists this many objects; JSON lists all.
const LISTED_OBJECTS: usize = 20;

pub fn run(args: &Args) -> Result<(), Failure> {
    let (mut loaded, device) =
        args.grid
            .load_for_one(&args.scene, &args.particles, &args.device)?;
    args.overrides.apply(&mut loaded.scene)?;
    let size = loaded.scene.settings.size.unwrap_or(DEFAULT_SIZE);
    let shot = Shot::new(&loaded.scene, loaded.packed.subject.as_ref(), size);
    loaded
        .scene
        .warnings
        .extend(shot.as_ref().err().map(ToString::to_string));
    let geometry = &loaded.scene.geometry;
    let [spheres, cones] = loaded.scene.round_shapes_as_read();
    let info = Info {
        triangles: geometry.triangles.len(),
        spheres,
        cones,
        lights: loaded.scene.lights.len(),
        frames: loaded.scene.frames(),
        drawn: Counts {
            triangles: geometry.triangles.len(),
            spheres: geometry.spheres.len(),
            cones: geometry.cones.len(),
        },
        objects: objects(geometry),
        bounds: geometry
            .bounds()
            .map(|bounds| [bounds.min.into(), bounds.max.into()]),
        camera: shot.ok().map(CameraReport::from),
        grid: loaded.build(&device, false)?.grid().summary().into(),
        warnings: &loaded.scene.warnings,
    };
    loaded.print_warnings();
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
    for triangle in &geometry.triangles {
        objects[triangle.object as usize].triangles += 1;
    }
    for sphere in &geometry.spheres {
        objects[sphere.object as usize].spheres += 1;
    }
    for cone in &geometry.cones {
        objects[cone.object as usize].cones += 1;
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
    let Counts { spheres, cones, .. } = info.drawn;
    if (spheres, cones) != (info.spheres, info.cones) {
        lines.push(format!("drawn      {spheres} spheres, {cones} cones"));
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
        console::counted(levels as usize, "level"),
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
        let counts: Vec<_> = present
            .map(|&(n, kind)| console::counted(n, kind))
            .collect();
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
