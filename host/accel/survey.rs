//! What a sample of the primitives says about the grid that they need.

use gridray_kernels::math::{Vec3, hash};
use gridray_kernels::shapes::{Bounds, Content, Primitive, Shapes};

pub const SAMPLES: u32 = 4096;

pub struct Survey {
    sample: Vec<Bounds>,
    pub primitives: u32,
    only_spheres: bool,
}

impl Survey {
    pub fn new(shapes: &Shapes) -> Self {
        let primitives = shapes.primitive_count();
        // Hashed, since a fixed stride could fall in step with a lattice.
        let pick = |index| {
            if primitives <= SAMPLES {
                index
            } else {
                hash(index) % primitives
            }
        };
        let sample = (0..primitives.min(SAMPLES))
            .map(pick)
            .filter(|&primitive| shapes.outlier_index(primitive).is_none())
            .map(|primitive| shapes.bounds(primitive))
            .collect();
        let other_outliers = (0..shapes.outliers.len()).filter(|&i| {
            !matches!(
                shapes.classify(Content::Anything, shapes.outliers.get(i).primitive),
                Primitive::Sphere(_)
            )
        });
        let only_spheres = shapes.spheres.len() + other_outliers.count() as u32 == primitives;
        Self {
            sample,
            primitives,
            only_spheres,
        }
    }

    /// For shapes that the host does not hold: the boxes of some of their `primitives`.
    pub fn of_sample(sample: Vec<Bounds>, primitives: u32, only_spheres: bool) -> Self {
        Self {
            sample,
            primitives,
            only_spheres,
        }
    }

    /// Whether the grid would hold many spheres that fill their box evenly. Then no cell is
    /// crowded and there is no empty space to skip, so one level is the fastest.
    pub fn is_even_cloud(&self) -> bool {
        const SIDE: usize = 8;
        const BINS: usize = SIDE.pow(3);
        if !self.only_spheres || self.primitives < SAMPLES {
            return false;
        }
        let whole = self
            .sample
            .iter()
            .fold(Bounds::empty(), |whole, &bounds| whole.union(bounds));
        let mut bins = [0usize; BINS];
        for bounds in &self.sample {
            let place = ((bounds.min + bounds.max) * 0.5 - whole.min)
                .component_div(&(whole.max - whole.min));
            let bin = place.map(|place| ((place * SIDE as f32) as usize).min(SIDE - 1));
            bins[(bin.z * SIDE + bin.y) * SIDE + bin.x] += 1;
        }
        // How many times denser than average the sample is around a typical sphere.
        let pairs: usize = bins
            .iter()
            .map(|&count| count * count.saturating_sub(1))
            .sum();
        let crowding = (pairs * BINS) as f64 / (self.sample.len() as f64).powi(2);
        crowding < 2.5
    }

    /// The narrowest cells, to within a fifth, that give at most this many references.
    pub fn narrowest_cell(&self, most_references: f64) -> f64 {
        let widest = self
            .sample
            .iter()
            .map(|bounds| (bounds.max - bounds.min).max())
            .fold(0.0, f32::max);
        let references = |width: f32| {
            let cells: f64 = self
                .sample
                .iter()
                .map(|bounds| surface_cells((bounds.max - bounds.min) / width))
                .sum();
            cells * f64::from(self.primitives) / self.sample.len() as f64
        };
        let widths: Vec<f32> = std::iter::successors(Some(4.0 * widest), |width| Some(width / 1.2))
            .take(64)
            .collect();
        let fitting = widths.partition_point(|&width| references(width) <= most_references);
        f64::from(widths[fitting.saturating_sub(1)])
    }
}

/// Roughly how many cells a surface meets whose box is `size` cells.
fn surface_cells(size: Vec3) -> f64 {
    f64::from(1.0 + size.sum() + size.x * size.y + size.y * size.z + size.z * size.x)
}
