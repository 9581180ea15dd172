//! Rendered pictures, read without the library's help.

/// Linear RGB, from the top left.
#[derive(Clone, PartialEq)]
pub struct Picture {
    pub size: [usize; 2],
    pub pixels: Vec<[f32; 3]>,
}

impl Picture {
    pub fn from_pfm(bytes: &[u8]) -> Self {
        let parts: Vec<_> = bytes.splitn(4, |&byte| byte == b'\n').collect();
        let [b"PF", size, b"-1.0", data] = parts[..] else {
            panic!("not a little-endian colour PFM");
        };
        let (width, height) = str::from_utf8(size).unwrap().split_once(' ').unwrap();
        let size: [usize; 2] = [width, height].map(|side| side.parse().unwrap());
        assert_eq!(data.len(), 12 * size[0] * size[1]);
        let pixels = data.chunks(12 * size[0]).rev().flat_map(|row| {
            let channels = row.as_chunks::<4>().0.as_chunks::<3>().0;
            channels.iter().map(|pixel| pixel.map(f32::from_le_bytes))
        });
        Self {
            size,
            pixels: pixels.collect(),
        }
    }

    pub fn at(&self, x: usize, y: usize) -> [f32; 3] {
        self.pixels[y * self.size[0] + x]
    }

    /// The mean of all channels of all pixels.
    pub fn mean(&self) -> f64 {
        let values = self.pixels.as_flattened();
        values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64
    }

    /// How many pixels differ from another picture's by more than `tolerance` in some channel.
    pub fn differing_pixels(&self, other: &Self, tolerance: f32) -> usize {
        assert_eq!(self.size, other.size);
        let is_close =
            |a: &[f32; 3], b: &[f32; 3]| (0..3).all(|i| (a[i] - b[i]).abs() <= tolerance);
        let pairs = self.pixels.iter().zip(&other.pixels);
        pairs.filter(|(a, b)| !is_close(a, b)).count()
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "a picture of {:?} with mean {}",
            self.size,
            self.mean()
        )
    }
}
