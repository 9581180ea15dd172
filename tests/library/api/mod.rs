//! The public items, used as another crate would. A release must pass these tests unchanged.

mod arrays;
mod errors;
mod jobs;
mod moving;
mod pictures;
mod queries;
mod worlds;

use gridray::Device;

use crate::support::harness::{On, Test};

pub fn tests() -> Vec<Test> {
    let groups = [
        arrays::tests(),
        errors::tests(),
        jobs::tests(),
        moving::tests(),
        pictures::tests(),
        queries::tests(),
        worlds::tests(),
    ];
    groups.into_iter().flatten().collect()
}

fn device(on: On) -> Device {
    let device = match on {
        On::Cpu => Device::cpu(),
        On::Gpu => Device::gpu(0).unwrap(),
    };
    assert_eq!(device.is_gpu(), on == On::Gpu);
    assert!(device.name().starts_with(on.name()), "{device:?}");
    device
}
