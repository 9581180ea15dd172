//! The probe kernels and the driver layer, on a real GPU.

use std::sync::Arc;
use std::time::Duration;

use gridray::cli::doctor::{DEVICE_CHECKS, PROBES, provoke_fault};
use gridray::internals::device::gpu::{Gpu, GpuError, KernelOptions};
use gridray::internals::device::{Buffer, Device, DeviceError};
use gridray_kernels::entry::probe::DigestReciprocals;

use crate::support::harness::{On, Test};
use crate::tests;

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        memory_operations_happen_in_order_on_any_thread,
        bad_requests_are_explained_and_harmless,
        a_jit_failure_comes_with_its_log,
        a_fault_is_reported_once
    ];
    tests.extend((0..=4).map(|level| {
        let name = format!("driver::probes_match_the_host_at_jit_level_{level}");
        Test::new(name, move || probes_match_the_host(level))
    }));
    let is_checked = KernelOptions::from_environment().is_ok_and(|options| options.is_checked());
    let checked = tests![checked_kernels_name_the_index];
    tests.extend(checked.into_iter().map(|test| test.only_if(is_checked)));
    let on_each_device = DEVICE_CHECKS.iter().flat_map(|&(name, check)| {
        let name = format!("driver::check_of_{}", name.replace(' ', "_"));
        Test::on_each_device(&name, move |on| drop(check(&on.open()).unwrap()))
    });
    tests
        .into_iter()
        .map(Test::needs_gpu)
        .chain(on_each_device)
        .collect()
}

fn open(options: KernelOptions) -> Arc<Gpu> {
    Arc::new(Gpu::open(0, options.or_environment().unwrap()).unwrap())
}

fn probes_match_the_host(jit_level: u8) {
    let gpu = open(KernelOptions {
        jit_level: Some(jit_level),
        ptx_folder: None,
    });
    let failures: Vec<_> = PROBES
        .iter()
        .filter_map(|probe| probe.run(&gpu).err())
        .collect();
    let failures: Vec<_> = failures.iter().map(ToString::to_string).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn memory_operations_happen_in_order_on_any_thread() {
    let (gpu, mut bytes) = (On::Gpu.open(), [9_u8; 7]);
    let mut buffer = Buffer::empty(&gpu);
    let time = gpu.stream().time(&mut || {
        buffer.prepare_zeroed(6)?;
        buffer.write_bytes(0, &[1])?;
        buffer.write_bytes(3, &[4, 5, 6])?;
        buffer.resize(8)?;
        buffer.write_bytes(6, &[7, 8])?;
        Buffer::<u8>::from_slice(&gpu, &[]).map(drop)
    });
    std::thread::scope(|scope| {
        scope
            .spawn(|| buffer.read_into(1, &mut bytes))
            .join()
            .unwrap()
    })
    .unwrap();
    assert_eq!(bytes, [0, 0, 4, 5, 6, 7, 8]);
    assert!(time.unwrap() > Duration::ZERO);
}

fn bad_requests_are_explained_and_harmless() {
    assert!(matches!(
        Gpu::open(999, KernelOptions::default()),
        Err(GpuError::BadOrdinal { .. })
    ));
    let gpu = open(KernelOptions::default());
    let too_much = gpu.info().total_memory * 2;
    let refused = gpu.allocate(too_much).err();
    assert!(
        matches!(refused, Some(DeviceError::Gpu(GpuError::OutOfMemory { needed, free }))
        if needed == too_much && free > 0)
    );
    for kernel in ["probe_absent", "absent_kernel", "probe_warp"] {
        // SAFETY: nothing runs without blocks.
        let refused = unsafe { gpu.own_stream().launch_by_name(kernel, [0, 1], &0_u8, 0) };
        assert!(
            matches!(refused, Err(GpuError::BadKernel { .. })),
            "{refused:?}"
        );
    }
    PROBES[1].run(&gpu).unwrap();
}

fn a_jit_failure_comes_with_its_log() {
    let folder = tempfile::tempdir().unwrap();
    let text = ".version 8.1\n.target sm_60\n.address_size 64\nnonsense\n";
    std::fs::write(folder.path().join("probe.ptx"), text).unwrap();
    let options = KernelOptions {
        ptx_folder: Some(folder.path().into()),
        jit_level: None,
    };
    // SAFETY: nothing runs without blocks.
    let refused = unsafe {
        open(options)
            .own_stream()
            .launch_by_name("probe_warp", [0, 1], &0_u8, 0)
    };
    assert!(
        matches!(&refused, Err(GpuError::Jit { log, .. }) if log.contains("nonsense")),
        "{refused:?}"
    );
}

/// A fault takes the GPU from the whole process, so this runs in one of its own.
fn a_fault_is_reported_once() {
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    assert!(child.arg(FAULT_FLAG).status().unwrap().success());
}

pub const FAULT_FLAG: &str = "--provoke-fault";

pub fn fault() {
    let gpu = open(KernelOptions::default());
    let first = provoke_fault(&gpu);
    assert!(
        matches!(&first, Err(DeviceError::Gpu(GpuError::Fault { kernels, .. })) if kernels == "probe_panic"),
        "{first:?}"
    );
    for later in [gpu.stream().synchronize(), gpu.allocate(1).map(drop)] {
        assert!(matches!(later, Err(DeviceError::Gpu(GpuError::AfterFault))));
    }
}

fn checked_kernels_name_the_index() {
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    assert!(child.arg(RANGE_FLAG).status().unwrap().success());
}

pub const RANGE_FLAG: &str = "--index-out-of-range";

pub fn index_out_of_range() {
    let gpu = On::Gpu.open();
    let mut digests = Buffer::empty(&gpu);
    digests.prepare(700).unwrap();
    let kernel = DigestReciprocals {
        digests: digests.slice_mut(),
    };
    gpu.launch(&kernel, 700).unwrap();
    let error = gpu.launch(&kernel, 701).unwrap_err().to_string();
    let expected =
        "(index 700 is out of range for a buffer of 700) while running check_reciprocals;";
    assert!(error.contains(expected), "{error}");
}
