//! What a sample of the primitives says about the grid that they need.

use gridray_kernels::math::{Vec3, hash};
use gridray_kernels::shapes::{Bounds, Content, Primitive, Shapes};

pub const SAMPLES: u32 = 4096;

pub struct Survey {
    sample: Vec<Bounds>,
    pub primitives: u32,
    /// How many times thinner than cubes the cells are best along each axis.
    pub flattening: Vec3,
    /// Whether most primitives are spheres or cones.
    pub is_solid: bool,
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
        let spheres = shapes.spheres.len() + other_outliers.count() as u32;
        Self::of_sample(sample, primitives, [shapes.first_sphere, spheres])
    }

    /// For shapes that the host does not hold: the boxes of some of their `primitives`, and how many of those are
    /// pairs of triangles and spheres.
    pub fn of_sample(sample: Vec<Bounds>, primitives: u32, [pairs, spheres]: [u32; 2]) -> Self {
        Self {
            flattening: match pairs == primitives {
                true => flattening(&sample),
                false => Vec3::repeat(1.0),
            },
            sample,
            primitives,
            is_solid: pairs < primitives / 2,
            only_spheres: spheres == primitives,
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
        let size = |bounds: &Bounds| (bounds.max - bounds.min).component_mul(&self.flattening);
        let widest = self
            .sample
            .iter()
            .map(|bounds| size(bounds).max())
            .fold(0.0, f32::max);
        let references = |width: f32| {
            let cells: f64 = self
                .sample
                .iter()
                .map(|bounds| surface_cells(size(bounds) / width))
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

/// Cells are flattened along an axis where most triangles are thin, as those of a terrain are. Rays that leave
/// such a surface are then soon clear of its cells.
fn flattening(sample: &[Bounds]) -> Vec3 {
    let sizes = sample.iter().map(|bounds| bounds.max - bounds.min);
    let shape: Vec3 = (sizes.filter(|size| size.max() > 0.0))
        .map(|size| size / size.max())
        .sum();
    shape.map(|along| match along / shape.max() {
        thinness @ ..0.25 => (0.5 / thinness).min(4.0),
        _ => 1.0,
    })
}

/// Roughly how many cells a surface meets whose box is `size` cells.
fn surface_cells(size: Vec3) -> f64 {
    f64::from(1.0 + size.sum() + size.x * size.y + size.y * size.z + size.z * size.x)
}
