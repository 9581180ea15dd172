//! The program, run as a user runs it.

mod check;
mod debug_pixel;
mod defaults;
mod device_errors;
mod doctor;
mod figures;
mod file_cameras;
mod inputs;
mod lighting;
mod movies;
mod outputs;
mod ray_files;
mod reports;
mod shading;
mod shadows;
mod spd;
#[path = "../support/mod.rs"]
mod support;
mod trace;
mod usage;
mod view;
mod viewer;
mod warnings;

fn main() -> std::process::ExitCode {
    support::harness::run([
        check::tests(),
        debug_pixel::tests(),
        device_errors::tests(),
        doctor::tests(),
        defaults::tests(),
        inputs::tests(),
        figures::tests(),
        file_cameras::tests(),
        lighting::tests(),
        movies::tests(),
        outputs::tests(),
        ray_files::tests(),
        reports::tests(),
        shading::tests(),
        shadows::tests(),
        spd::tests(),
        trace::tests(),
        usage::tests(),
        viewer::tests(),
        warnings::tests(),
    ])
}

/// A red ball on a floor, which renders in no time.
const BALL: &str = "
[render]
size = [32, 24]
spp = 2

[camera]
from = [0, 2, 5]
at = [0, 1, 0]

[[sphere]]
name = 'ball'
center = [0, 1, 0]
radius = 1
material = { color = [0.8, 0.1, 0.1], roughness = 0 }

[[quad]]
name = 'floor'
vertices = [[-3, 0, 3], [3, 0, 3], [3, 0, -3], [-3, 0, -3]]

[[point_light]]
position = [3, 5, 2]
intensity = 40
";
