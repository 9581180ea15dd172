//! All that one pixel's samples do, as text in the scene's own coordinates.

use gridray_kernels::grid::{Grid, GridKind, Lattice};
use gridray_kernels::observer::RayKind;
use gridray_kernels::ray::{Ray, ShearedRay};
use gridray_kernels::recorder::Event;
use gridray_kernels::shapes::{Analytic, Content, Hit, match_primitive};
use nalgebra::Vector3;

use super::{DeviceFilm, DeviceScene, Frame, Renderer, ShapeName};
use crate::device::{DeviceError, Launcher, Profiler};
use crate::scene::printable;
use gridray_kernels::film::Region;

/// Hands `emit` whole lines: the rays, cells and tests of each sample, and then the pixel's value.
/// Every device gives the same text if the scene's references are sorted.
pub fn describe_pixel<E: From<DeviceError>>(
    scene: &mut DeviceScene,
    frame: &Frame,
    pixel: [u32; 2],
    emit: &mut dyn FnMut(&str) -> Result<(), E>,
) -> Result<(), E> {
    scene.set_frame(frame)?;
    let (device, spp) = (scene.device(), frame.settings.spp);
    let (mut renderer, mut film) = (Renderer::new(device), DeviceFilm::new(device));
    film.clear(Region {
        corner: pixel,
        size: [1, 1],
    })?;
    let mut trace = |sample: u32, profiler: &mut Profiler| {
        let mut launcher = Launcher::profiled(device.stream(), profiler);
        renderer.accumulate(scene, frame, sample..sample + 1, &mut film, &mut launcher)?;
        profiler.take_events()
    };
    // A first round finds how much room the longest sample needs.
    let (mut profiler, mut room) = (Profiler::recording(device, 1)?, 1);
    for sample in 0..spp {
        room = room.max(trace(sample, &mut profiler)?.1);
    }
    let mut profiler = Profiler::recording(device, room)?;
    let mut formatter = TraceFormatter {
        scene,
        frame,
        slot: 0,
        ray: bytemuck::Zeroable::zeroed(),
    };
    for sample in 0..spp {
        let mut text = format!("sample {sample}\n");
        for event in trace(sample, &mut profiler)?.0 {
            text.extend(formatter.line(event).map(|line| line + "\n"));
        }
        emit(&text)?;
    }
    let [sum] = film.sums.read(0)?;
    let ([x, y], mean) = (pixel, Vector3::from(sum.radiance) / f64::from(spp));
    emit(&format!(
        "pixel {x},{y} is {}\n",
        triple(mean.cast::<f32>())
    ))
}

struct TraceFormatter<'a> {
    scene: &'a DeviceScene,
    frame: &'a Frame,
    /// The slot that is being searched, or was hit.
    slot: u32,
    /// The ray that is under way.
    ray: Ray,
}

impl TraceFormatter<'_> {
    fn line(&mut self, event: Event) -> Option<String> {
        Some(match event {
            Event::Instance(slot) => {
                self.slot = slot;
                return None;
            }
            Event::Ray(kind, ray) => {
                self.ray = ray;
                let kind = match kind {
                    RayKind::Primary => "eye".to_owned(),
                    _ => format!("{kind:?}").to_lowercase(),
                };
                let along = triple(ray.direction.normalize());
                let mut line = format!("  {kind} ray from {} along {along}", self.point(ray.near));
                if ray.far.is_finite() {
                    line += &format!(" for {}", self.distance(ray.far));
                }
                line
            }
            // The ray that leaves it is that of the instance's own space.
            Event::Cell(voxel, _) if self.has_slots() => {
                format!("    cell {} of grid {}", self.cell(voxel), self.part())
            }
            Event::Cell(voxel, exit) => {
                let exit = self.distance(ShearedRay::new(&self.ray).t(exit));
                format!("    cell {} until {exit}", self.cell(voxel))
            }
            Event::Test(primitive) => format!("      test {}", self.shapes(primitive, &[0, 1])),
            Event::Outcome(RayKind::Shadow, hit) if hit.is_some() => {
                format!("    blocked by {}", self.hit(&hit))
            }
            Event::Outcome(RayKind::Shadow, _) => "    not blocked".to_owned(),
            Event::Outcome(_, hit) if hit.is_some() => format!("    hit {}", self.hit(&hit)),
            Event::Outcome(..) => "    miss".to_owned(),
        })
    }

    fn has_slots(&self) -> bool {
        self.frame.scene.slots().is_some()
    }

    fn part(&self) -> usize {
        self.frame.scene.part_in(self.slot).0
    }

    fn cell(&self, voxel: [u32; 3]) -> String {
        let Grid { kind, shift, .. } = self.scene.part_view(self.part()).accel.grid;
        if kind != GridKind::Nested {
            return voxel.map(|index| index.to_string()).join(",");
        }
        let units =
            voxel.map(|bits| bits.wrapping_sub(Lattice::wall_bits(0)) >> Lattice::FRACTION_BITS);
        let top = units.map(|unit| (unit >> shift).to_string()).join(",");
        let inside = units
            .map(|unit| (unit % (1 << shift)).to_string())
            .join(",");
        format!("{top} + {inside} / {}", 1 << shift)
    }

    fn hit(&self, hit: &Hit) -> String {
        let shape = self.shapes(hit.primitive(), &[hit.is_second_of_pair().into()]);
        let t = if self.has_slots() {
            hit.w
        } else {
            ShearedRay::new(&self.ray).t(hit.w)
        };
        format!("{shape} at {} after {}", self.point(t), self.distance(t))
    }

    /// Names an analytic shape, or some halves of a pair of triangles.
    fn shapes(&self, primitive: u32, halves: &[usize]) -> String {
        let (scene, geometry) = (&self.frame.scene, &self.frame.scene.source().geometry);
        let shapes = scene.parts[self.part()].geometry.shapes();
        let found = shapes.classify(Content::Anything, primitive);
        let (kind, index, halves) = match_primitive!(shapes, found,
            Pair(_) => ("triangle", None, halves),
            Analytic(shape) => (name_of(&shape), Some(found.index() as usize), &[0][..]),
        );
        let name = |&half: &usize| {
            let ShapeName {
                object,
                face,
                primitive,
                ..
            } = scene.name(self.slot, 2 * primitive + half as u32);
            let index = index
                .filter(|_| !self.has_slots())
                .unwrap_or(primitive as usize);
            let name = printable(&geometry.objects[object as usize]);
            format!("{kind} {index} (object {object} \"{name}\", face {face})")
        };
        let mut names: Vec<_> = halves.iter().map(name).collect();
        // A triangle without a partner fills both halves.
        names.dedup();
        names.join(" and ")
    }

    fn point(&self, t: f32) -> String {
        let space = &self.frame.space;
        let point = self.ray.origin.cast::<f64>() + self.ray.direction.cast() * f64::from(t);
        // As many decimals as the f32 of the frame has.
        let decimals = (7.0 + space.scale.log10()).ceil().max(0.0) as usize;
        let point = space.center.coords + point / space.scale;
        let round = |value: f64| format!("{value:.decimals$}").parse().unwrap_or(value);
        triple(point.map(round))
    }

    /// From the ray's start, in the scene's units.
    fn distance(&self, t: f32) -> f32 {
        let length = self.ray.direction.cast::<f64>().norm() / self.frame.space.scale;
        ((f64::from(t) - f64::from(self.ray.near)) * length) as f32 + 0.0
    }
}

fn triple<T: nalgebra::RealField + Copy>(vector: Vector3<T>) -> String {
    // Adding zero drops the sign of a zero, on which devices may differ.
    let [x, y, z] = [0, 1, 2].map(|axis| vector[axis] + T::zero());
    format!("{x},{y},{z}")
}

fn name_of<S: Analytic>(_: &S) -> &'static str {
    S::NAME
}
