//! The probe kernels and the driver layer, on a real GPU.

use gridray::internals::device::Buffer;
use gridray::internals::device::gpu::driver::{
    GpuError, KernelOptions, PROBES, Session, provoke_fault,
};
use gridray::internals::doctor::DEVICE_CHECKS;
use gridray_kernels::entry::probe::DigestReciprocals;
use std::time::Duration;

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
    let is_checked = KernelOptions::current().is_ok_and(|options| options.is_checked());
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

fn probes_match_the_host(jit_level: u8) {
    let options = KernelOptions {
        jit_level: Some(jit_level),
        ..KernelOptions::current().unwrap()
    };
    let session = Session::open_with(0, options).unwrap();
    let failures: Vec<_> = PROBES
        .iter()
        .filter_map(|probe| probe.run(&session).err())
        .collect();
    let failures: Vec<_> = failures.iter().map(ToString::to_string).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn memory_operations_happen_in_order_on_any_thread() {
    let session = Session::open(0).unwrap();
    let (mut first, mut second) = (session.allocate(6).unwrap(), session.allocate(8).unwrap());
    let timer = session.start_timer().unwrap();
    first.upload(0, &[1, 2, 3, 4, 5, 6]).unwrap();
    first.zero(1, 2).unwrap();
    second.copy_from(&first, 6).unwrap();
    second.upload(6, &[7, 8]).unwrap();
    session.allocate(0).unwrap().upload(0, &[]).unwrap();
    let mut bytes = [9; 7];
    std::thread::scope(|scope| {
        scope
            .spawn(|| second.download(1, &mut bytes))
            .join()
            .unwrap()
    })
    .unwrap();
    assert_eq!(bytes, [0, 0, 4, 5, 6, 7, 8]);
    assert!(session.elapsed(&timer).unwrap() > Duration::ZERO);
    assert!(session.resident_blocks("probe_warp", 128).unwrap() >= 4);
}

fn bad_requests_are_explained_and_harmless() {
    assert!(matches!(
        Session::open(999),
        Err(GpuError::BadOrdinal { .. })
    ));
    let session = Session::open(0).unwrap();
    let too_much = session.info().total_memory * 2;
    let refused = session.allocate(too_much).err();
    assert!(
        matches!(refused, Some(GpuError::OutOfMemory { needed, free })
        if needed == too_much && free > 0)
    );
    for kernel in ["probe_absent", "absent_kernel", "probe_warp"] {
        // SAFETY: nothing runs without blocks.
        let refused = unsafe { session.launch(kernel, 0, 1, &0_u8, 0) };
        assert!(
            matches!(refused, Err(GpuError::BadKernel { .. })),
            "{refused:?}"
        );
    }
    PROBES[1].run(&session).unwrap();
}

fn a_jit_failure_comes_with_its_log() {
    let folder = tempfile::tempdir().unwrap();
    let text = ".version 8.1\n.target sm_60\n.address_size 64\nnonsense\n";
    std::fs::write(folder.path().join("probe.ptx"), text).unwrap();
    let options = KernelOptions {
        ptx_folder: Some(folder.path().into()),
        jit_level: None,
    };
    let refused = Session::open_with(0, options)
        .unwrap()
        .resident_blocks("probe_warp", 32);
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
    let session = Session::open(0).unwrap();
    let first = provoke_fault(&session);
    assert!(
        matches!(&first, Err(GpuError::Fault { kernels, .. }) if kernels == "probe_panic"),
        "{first:?}"
    );
    assert!(matches!(session.synchronize(), Err(GpuError::AfterFault)));
    assert!(matches!(session.allocate(1), Err(GpuError::AfterFault)));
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
        digests: digests.slots(),
    };
    gpu.launch(&kernel, 700).unwrap();
    let error = gpu.launch(&kernel, 701).unwrap_err().to_string();
    let expected =
        "(index 700 is out of range for a buffer of 700) while running check_reciprocals;";
    assert!(error.contains(expected), "{error}");
}
