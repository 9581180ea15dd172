//! Random rays of the kinds that break walks.

use gridray::Ray;
use gridray_kernels::grid::Lattice;

use crate::scenes::Sample;
use crate::stage::Built;
use crate::support::exact::Vector;
use crate::support::random::Random;

pub fn ray(origin: Vector, direction: Vector) -> Ray {
    Ray::new(origin.into(), direction)
}

/// Rays towards, from and past the sample's shapes.
pub fn varied(sample: &Sample, count: usize, random: &mut Random) -> Vec<Ray> {
    let one = |_| {
        let (target, direction) = (target(sample, random), direction(random));
        // The origin is on the shape, in the scene, or far outside it.
        let distance = match random.below(8) {
            0 => 0.0,
            1 | 2 => random.magnitude(10.0, 1e7),
            _ => random.magnitude(1e-3, 4.0),
        } * sample.scale;
        let length = if random.one_in(4) {
            random.magnitude(1e-20, 1e20)
        } else {
            1.0
        };
        let mut ray = ray(target - direction * distance, direction * length);
        let limit =
            |random: &mut Random| (distance + sample.scale * random.between(-1.0, 1.0)) / length;
        if random.one_in(4) {
            ray.far = limit(random);
        }
        if random.one_in(6) {
            ray.near = limit(random);
        }
        ray
    };
    (0..count).map(one).collect()
}

/// A point in the air, on a shape, or on an edge or corner of one.
fn target(sample: &Sample, random: &mut Random) -> Vector {
    let shapes = &sample.shapes;
    if shapes.is_empty() || random.one_in(4) {
        return sample.center + random.point() * 1.2 * sample.scale;
    }
    // Recipes put their odd shapes last.
    let among = if random.one_in(8) {
        shapes.len().min(4)
    } else {
        shapes.len()
    };
    let shape = shapes[shapes.len() - 1 - random.below(among)];
    let [u, v] = [0; 2].map(|_| random.between(-0.15, 1.15).clamp(0.0, 1.0));
    let point = shape.point(u, v);
    // A cone without height has no points.
    if point.sum().is_finite() {
        point
    } else {
        sample.center
    }
}

/// Any direction, or one along an axis, a wall or a diagonal, exactly or all but.
fn direction(random: &mut Random) -> Vector {
    let mut direction = random.direction();
    let special: &[f64] = match random.below(6) {
        0 | 1 => &[0.0, -0.0],
        2 => &[1e-30, -1e-12, 1e-7, -1e-4],
        3 => return direction.map(f64::signum),
        _ => return direction,
    };
    let kept = direction.iamax();
    for turn in 1..=random.pick(&[1, 2]) {
        direction[(kept + turn) % 3] = random.pick(special);
    }
    direction / direction.amax()
}

/// Rays that start on, or a rounding away from, the walls of the cells around the shapes.
pub fn from_walls(sample: &Sample, built: &Built, count: usize, random: &mut Random) -> Vec<Ray> {
    let (layout, space) = (built.grid().layout, built.scene.accel().space());
    let scale = layout.lattice.scale.cast::<f64>();
    let corner = layout
        .lattice
        .offset
        .cast::<f64>()
        .add_scalar(-f64::from(Lattice::START));
    let one = |_| {
        let width = f64::from(1u32 << layout.shift.saturating_sub(random.pick(&[0, 0, 1, 2, 4])));
        let units = space
            .exact(target(sample, random).into())
            .component_mul(&scale)
            + corner;
        let units = units.map(|place| match random.below(6) {
            0 | 1 => place,
            2 => (place / width).round() * width + random.between(-0.3, 0.3),
            _ => (place / width).round() * width,
        });
        let origin = space.center.coords + (units - corner).component_div(&scale) / space.scale;
        let near = if random.one_in(3) {
            -4.0 * sample.scale
        } else {
            0.0
        };
        Ray {
            near,
            ..ray(origin, direction(random))
        }
    };
    (0..count).map(one).collect()
}

/// Rays that hit nothing, and whose walks must still end.
pub fn unusable(sample: &Sample) -> Vec<Ray> {
    let mut rays = vec![ray(sample.center, Vector::zeros())];
    for axis in 0..3 {
        for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            rays.push(ray(
                sample.center + Vector::ith(axis, bad),
                Vector::repeat(1.0),
            ));
            rays.push(ray(sample.center, Vector::ith(axis, bad).add_scalar(1.0)));
        }
        for far_aside in [1e30, 3e38, 1e300] {
            rays.push(ray(
                Vector::ith(axis, far_aside),
                Vector::ith((axis + 1) % 3, 1.0),
            ));
        }
    }
    rays
}
