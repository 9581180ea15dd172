//! Checkpoints and parts, read as docs/cluster.md describes them, without the library's help.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

pub struct FilmFile {
    pub header: Value,
    pub body: Vec<u8>,
}

impl FilmFile {
    #[track_caller]
    pub fn parse(bytes: &[u8]) -> Self {
        let (contents, checksum) = bytes.split_last_chunk().unwrap();
        assert_eq!(xxh3_128(contents), u128::from_le_bytes(*checksum));
        let lines: Vec<_> = contents.splitn(3, |&byte| byte == b'\n').collect();
        assert_eq!(lines[0], b"gridray film 1");
        Self {
            header: serde_json::from_slice(lines[1]).unwrap(),
            body: lines[2].to_vec(),
        }
    }

    pub fn bytes(&self, version: u32) -> Vec<u8> {
        let contents = [
            format!("gridray film {version}\n{}\n", self.header).as_bytes(),
            &self.body,
        ]
        .concat();
        [&contents[..], &xxh3_128(&contents).to_le_bytes()].concat()
    }

    /// Of each tile.
    pub fn samples(&self) -> Vec<u64> {
        serde_json::from_value(self.header["tiles"].clone()).unwrap()
    }

    pub fn most_samples(&self) -> u64 {
        self.samples().into_iter().max().unwrap()
    }

    /// The mean of each pixel's samples, and black where there are none.
    pub fn means(&self) -> Vec<[f32; 3]> {
        let [width, height]: [usize; 2] =
            serde_json::from_value(self.header["job"]["size"].clone()).unwrap();
        let (samples, mut sums) = (self.samples(), self.body.chunks(32));
        let mean = |pixel: usize| match samples[pixel / width / 8] {
            0 => [0.0; 3],
            count => {
                let channels = sums.next().unwrap().as_chunks().0;
                [0, 1, 2]
                    .map(|channel| (f64::from_le_bytes(channels[channel]) / count as f64) as f32)
            }
        };
        (0..width * height).map(mean).collect()
    }
}
