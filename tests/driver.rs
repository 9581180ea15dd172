//! The probe kernels and the driver layer, on a real GPU.

use gridray::device::gpu::driver::{
    GpuError, LoadOptions, PROBES, Session, devices, provoke_fault,
};
use libtest_mimic::{Arguments, Failed, Trial};
use std::time::Duration;

type Outcome = Result<(), Failed>;

fn probes_match_the_host(jit_level: u8) -> Outcome {
    let options = LoadOptions {
        jit_level: Some(jit_level),
        ..LoadOptions::from_environment()
    };
    let session = Session::open_with(0, options)?;
    let failures: Vec<_> = PROBES
        .iter()
        .filter_map(|probe| probe.run(&session).err())
        .collect();
    let failures: Vec<_> = failures.iter().map(ToString::to_string).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn memory_operations_happen_in_order_on_any_thread() -> Outcome {
    let session = Session::open(0)?;
    let (mut first, mut second) = (session.allocate(6)?, session.allocate(8)?);
    let timer = session.start_timer()?;
    first.upload(0, &[1, 2, 3, 4, 5, 6])?;
    first.zero(1, 2)?;
    second.copy_from(&first, 6)?;
    second.upload(6, &[7, 8])?;
    session.allocate(0)?.upload(0, &[])?;
    let mut bytes = [9; 7];
    std::thread::scope(|scope| {
        scope
            .spawn(|| second.download(1, &mut bytes))
            .join()
            .unwrap()
    })?;
    assert_eq!(bytes, [0, 0, 4, 5, 6, 7, 8]);
    assert!(session.elapsed(&timer)? > Duration::ZERO);
    assert!(session.resident_blocks("probe_warp", 128)? >= 4);
    Ok(())
}

fn bad_requests_are_explained_and_harmless() -> Outcome {
    assert!(matches!(
        Session::open(999),
        Err(GpuError::BadOrdinal { .. })
    ));
    let session = Session::open(0)?;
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
    PROBES[1].run(&session)?;
    Ok(())
}

fn a_jit_failure_comes_with_its_log() -> Outcome {
    let folder = tempfile::tempdir()?;
    let text = ".version 8.1\n.target sm_60\n.address_size 64\nnonsense\n";
    std::fs::write(folder.path().join("probe.ptx"), text)?;
    let options = LoadOptions {
        ptx_folder: Some(folder.path().into()),
        jit_level: None,
    };
    let refused = Session::open_with(0, options)?.resident_blocks("probe_warp", 32);
    assert!(
        matches!(&refused, Err(GpuError::Jit { log, .. }) if log.contains("nonsense")),
        "{refused:?}"
    );
    Ok(())
}

/// A fault takes the GPU from the whole process, so this runs in one of its own.
fn a_fault_is_reported_once() -> Outcome {
    let mut child = std::process::Command::new(std::env::current_exe()?);
    assert!(child.arg(FAULT_FLAG).status()?.success());
    Ok(())
}

const FAULT_FLAG: &str = "--provoke-fault";

fn fault() {
    let session = Session::open(0).unwrap();
    let first = provoke_fault(&session);
    assert!(
        matches!(&first, Err(GpuError::Fault { kernels, .. }) if kernels == "probe_panic"),
        "{first:?}"
    );
    assert!(matches!(session.synchronize(), Err(GpuError::AfterFault)));
    assert!(matches!(session.allocate(1), Err(GpuError::AfterFault)));
}

fn main() {
    if std::env::args().any(|argument| argument == FAULT_FLAG) {
        return fault();
    }
    macro_rules! trials {
        ($($test:ident),*) => { vec![$(Trial::test(stringify!($test), $test)),*] };
    }
    let mut trials = trials![
        memory_operations_happen_in_order_on_any_thread,
        bad_requests_are_explained_and_harmless,
        a_jit_failure_comes_with_its_log,
        a_fault_is_reported_once
    ];
    trials.extend((0..=4).map(|level| {
        let name = format!("probes_match_the_host_at_jit_level_{level}");
        Trial::test(name, move || probes_match_the_host(level))
    }));
    let required = std::env::var_os("GRIDRAY_REQUIRE_GPU").is_some_and(|value| value == "1");
    let ignored = !required && devices().is_err();
    let trials = trials
        .into_iter()
        .map(|trial| trial.with_ignored_flag(ignored));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
