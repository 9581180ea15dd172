//! How two images differ.

use super::Image;

/// The result of [`compare`]. Differences are between linear values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Difference {
    /// Both sizes, if they differ. No pixels are compared then.
    pub size_mismatch: Option<[[u32; 2]; 2]>,
    /// The number of pixels in which any bit differs.
    pub differing_pixels: usize,
    /// The column and row, from the top left, of the first such pixel.
    pub first: Option<[u32; 2]>,
    /// The largest absolute difference in a channel; NaN if either image holds a NaN.
    pub max_abs: f64,
    /// The root mean square difference over all channels; NaN if either image holds a NaN.
    pub rmse: f64,
}

impl Difference {
    /// Whether the images have the same size and the same bits.
    pub fn is_identical(&self) -> bool {
        self.size_mismatch.is_none() && self.differing_pixels == 0
    }

    /// Whether no channel differs by more than `tolerance`. Never true with a NaN in either image.
    pub fn is_within(&self, tolerance: f64) -> bool {
        self.size_mismatch.is_none() && self.max_abs <= tolerance
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Difference {
            differing_pixels,
            max_abs,
            rmse,
            ..
        } = *self;
        let text = match (self.size_mismatch, self.first) {
            (Some([[a_width, a_height], [b_width, b_height]]), _) => {
                format!("the sizes differ: {a_width}x{a_height} and {b_width}x{b_height}")
            }
            (None, Some([x, y])) => format!(
                "{differing_pixels} pixel{}, the first at {x},{y}; largest difference {max_abs:.3e}, RMSE {rmse:.3e}",
                if differing_pixels == 1 {
                    " differs"
                } else {
                    "s differ"
                }
            ),
            (None, None) => "identical".to_owned(),
        };
        formatter.write_str(&text)
    }
}

/// Compares two images pixel by pixel.
pub fn compare(a: &Image, b: &Image) -> Difference {
    let sizes = [a, b].map(|image| [image.width, image.height]);
    if sizes[0] != sizes[1] {
        return Difference {
            size_mismatch: Some(sizes),
            ..Difference::default()
        };
    }
    let mut difference = Difference::default();
    let mut squares = 0.0;
    for (index, (p, q)) in a.pixels.iter().zip(&b.pixels).enumerate() {
        if p.map(f32::to_bits) != q.map(f32::to_bits) {
            difference.differing_pixels += 1;
            let width = a.width as usize;
            difference
                .first
                .get_or_insert([(index % width) as u32, (index / width) as u32]);
        }
        // The filter keeps equal infinities from giving a NaN.
        for (&x, &y) in p.iter().zip(q).filter(|(x, y)| x != y) {
            let gap = (f64::from(x) - f64::from(y)).abs();
            squares += gap * gap;
            if gap > difference.max_abs || gap.is_nan() {
                difference.max_abs = gap;
            }
        }
    }
    difference.rmse = (squares / (3 * a.pixels.len()).max(1) as f64).sqrt();
    difference
}
