//! Runs the probe kernels, and compares their results with the host's.

use std::sync::Arc;

use crate::device::gpu::Gpu;
use crate::device::{Buffer, Device, DeviceError};
use gridray_kernels::entry::probe::{
    BLOCK_SIZE, OPERATIONS, Operands, Params, WARP_RESULTS, evaluate,
};

/// A check of the compiler, the driver and the GPU.
pub struct Probe {
    /// The kernel that it runs.
    pub kernel: &'static str,
    expected: fn(&[Operands]) -> Vec<u64>,
}

/// Every probe that should succeed.
pub const PROBES: [Probe; 5] = [
    Probe {
        kernel: "probe_arithmetic",
        expected: arithmetic,
    },
    Probe {
        kernel: "probe_memory",
        expected: memory,
    },
    Probe {
        kernel: "probe_atomics",
        expected: atomics,
    },
    Probe {
        kernel: "probe_warp",
        expected: warp,
    },
    Probe {
        kernel: "probe_shared",
        expected: shared,
    },
];

/// Why a probe failed.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error(transparent)]
    Gpu(#[from] DeviceError),
    #[error("the GPU's results differ from the CPU's:\n{}", .0.join("\n"))]
    Wrong(Vec<String>),
}

impl Probe {
    /// Returns how many results were compared.
    pub fn run(&self, gpu: &Arc<Gpu>) -> Result<usize, ProbeError> {
        let operands = operands();
        let expected = (self.expected)(&operands);
        let mut found = vec![0; expected.len()];
        if self.kernel == "probe_atomics" {
            // The two minima start from the top.
            (found[2], found[7]) = (u64::MAX, u32::MAX.into());
        }
        launch(
            gpu,
            self.kernel,
            &operands,
            operands.len() as u32,
            &mut found,
        )?;

        // The first wrong result in each column of the output.
        let width = (expected.len() / operands.len()).max(1);
        let differences = (0..width).filter_map(|column| {
            let mut indices = (column..expected.len()).step_by(width);
            let at = indices.find(|&at| found[at] != expected[at])?;
            let what = match self.kernel {
                "probe_arithmetic" => {
                    format!("{} of {:x?}", OPERATIONS[column], operands[at / width])
                }
                kernel => format!("word {at} of {kernel}"),
            };
            Some(format!(
                "{what} is {:#x}, not {:#x}",
                found[at], expected[at]
            ))
        });
        match differences.collect::<Vec<_>>() {
            differences if differences.is_empty() => Ok(expected.len()),
            differences => Err(ProbeError::Wrong(differences)),
        }
    }
}

/// Makes a kernel panic. The GPU is then lost to this process.
pub fn provoke_fault(gpu: &Arc<Gpu>) -> Result<(), DeviceError> {
    launch(gpu, "probe_panic", &operands(), u32::MAX, &mut [0])
}

fn launch(
    gpu: &Arc<Gpu>,
    kernel: &'static str,
    operands: &[Operands],
    count: u32,
    results: &mut [u64],
) -> Result<(), DeviceError> {
    let device: Arc<dyn Device> = gpu.clone();
    let (input, output) = (
        Buffer::from_slice(&device, operands)?,
        Buffer::from_slice(&device, results)?,
    );
    let params = Params {
        input: input.address() as _,
        output: output.address() as _,
        table: std::array::from_fn(|index| table(index as u64)),
    };
    let blocks = operands.len() as u32 / BLOCK_SIZE;
    // SAFETY: the operands fill whole blocks, and the output is as long as the expected one.
    unsafe {
        gpu.own_stream()
            .launch_by_name(kernel, [blocks, BLOCK_SIZE], &params, count)
    }?;
    output.read_into(0, results)
}

fn table(index: u64) -> u32 {
    (index as u32 + 1).wrapping_mul(0x9e37_79b9)
}

/// Every pair of 128 values: the edges of each integer and float type, and scattered bits.
fn operands() -> Vec<Operands> {
    let mut values = vec![0, 1, 2, 31, 32, 33, 63, 64, u64::MAX];
    for bits in [7, 8, 15, 16, 31, 32, 63] {
        let power = 1_u64 << bits;
        values.extend([power - 1, power, power.wrapping_neg()]);
    }
    let powers = [7, 8, 15, 16, 31, 32, 63, 64].map(|exponent| 2_f64.powi(exponent));
    let others = [
        0.0,
        0.5,
        1.0,
        2.5,
        1.0 / 3.0,
        1e-40,
        1e-310,
        3e38,
        f64::INFINITY,
        f64::NAN,
    ];
    for value in powers
        .into_iter()
        .chain(others)
        .flat_map(|value| [value, -value])
    {
        values.extend([value.to_bits(), (value as f32).to_bits().into()]);
    }
    let scattered = (1_u64..).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let values: Vec<_> = values
        .into_iter()
        .chain(scattered)
        .take(BLOCK_SIZE as usize)
        .collect();
    // Both operands change from each thread to the next, so that lanes differ.
    let pair = |index: usize| Operands {
        a: values[index % values.len()],
        b: values[(index + index / values.len()) % values.len()],
    };
    (0..values.len().pow(2)).map(pair).collect()
}

fn arithmetic(operands: &[Operands]) -> Vec<u64> {
    let mut results = Vec::new();
    for &pair in operands {
        evaluate(pair, |bits| results.push(bits));
    }
    results
}

fn memory(operands: &[Operands]) -> Vec<u64> {
    let word = |&Operands { a, b }: &Operands| {
        let sum = u64::from(table(a % 120)) + (a & 0xff) + (a & 0xffff) + (b & 0xffff_ffff);
        sum ^ a ^ b.rotate_left(1)
    };
    operands.iter().map(word).collect()
}

fn atomics(operands: &[Operands]) -> Vec<u64> {
    let fold = |mask: u64| {
        let values = || operands.iter().map(|pair| pair.a & mask);
        let sum = values().fold(0, u64::wrapping_add) & mask;
        let (largest, smallest) = (values().fold(0, u64::max), values().fold(mask, u64::min));
        [
            sum,
            largest,
            smallest,
            values().fold(0, |all, one| all | one),
            sum,
        ]
    };
    [fold(u64::MAX), fold(u32::MAX.into())].concat()
}

fn warp(operands: &[Operands]) -> Vec<u64> {
    let mut results = Vec::new();
    for lanes in operands.chunks(32) {
        let odd = (0..32).map(|lane| (lanes[lane].a as u32 & 1) << lane).sum();
        for (lane, &Operands { a, b }) in lanes.iter().enumerate() {
            let bytes = [0, 4, 8, 12].map(|shift| a.to_le_bytes()[(b >> shift) as usize & 7]);
            let row: [u32; WARP_RESULTS] = [
                lane as u32,
                1,
                odd,
                lanes[b as usize % 32].a as u32,
                (lanes[31 - lane].a as f32).to_bits(),
                u32::from_le_bytes(bytes),
            ];
            results.extend(row.map(u64::from));
        }
    }
    results
}

fn shared(operands: &[Operands]) -> Vec<u64> {
    let blocks = operands.chunks(BLOCK_SIZE as usize);
    blocks
        .flat_map(|block| block.iter().rev().map(|pair| pair.a))
        .collect()
}
