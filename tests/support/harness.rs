//! Running tests, and reporting as ignored those that this machine cannot run.

use std::sync::{Arc, LazyLock};

use gridray::internals::device::{Device, DeviceList, gpu};
use libtest_mimic::{Arguments, Trial};

/// A test that fails by panicking.
pub struct Test {
    name: String,
    body: Box<dyn FnOnce() + Send>,
    needs_gpu: bool,
    is_ignored: bool,
}

/// The device that a test runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum On {
    Cpu,
    Gpu,
}

impl On {
    /// The value of `--device`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        }
    }

    pub fn open(self) -> Arc<dyn Device> {
        let list: DeviceList = self.name().parse().unwrap();
        list.only_first()
            .open(&Default::default())
            .unwrap()
            .devices
            .remove(0)
    }
}

/// Why there is no GPU. One that is there but does not work fails its tests.
static NO_GPU: LazyLock<Option<String>> = LazyLock::new(|| Some(gpu::devices().err()?.to_string()));

impl Test {
    pub fn new(name: impl Into<String>, body: impl FnOnce() + Send + 'static) -> Self {
        Self {
            name: name.into(),
            body: Box::new(body),
            needs_gpu: false,
            is_ignored: false,
        }
    }

    /// One test for the CPU and one for the GPU.
    pub fn on_each_device(name: &str, body: impl Fn(On) + Clone + Send + 'static) -> [Self; 2] {
        let on_cpu = body.clone();
        [
            Self::new(name, move || on_cpu(On::Cpu)),
            Self::new(name, move || body(On::Gpu)).needs_gpu(),
        ]
    }

    /// Its name then ends in `::on_gpu`.
    pub fn needs_gpu(mut self) -> Self {
        self.needs_gpu = true;
        self
    }

    pub fn needs_data(self) -> Self {
        self.only_if(super::path_from("GRIDRAY_TEST_DATA").is_some())
    }

    pub fn only_if(mut self, can_run: bool) -> Self {
        self.is_ignored |= !can_run;
        self
    }

    fn into_trial(self) -> Trial {
        let no_gpu = self.needs_gpu.then(|| NO_GPU.as_deref()).flatten();
        let gpu_is_required = std::env::var_os("GRIDRAY_REQUIRE_GPU").is_some_and(|v| v == "1");
        let name = self.name + if self.needs_gpu { "::on_gpu" } else { "" };
        let run = move || {
            if let Some(reason) = no_gpu {
                return Err(format!("this test needs a GPU: {reason}").into());
            }
            (self.body)();
            Ok(())
        };
        Trial::test(name, run)
            .with_ignored_flag(self.is_ignored || (no_gpu.is_some() && !gpu_is_required))
    }
}

/// The whole `main` of a test binary.
pub fn run(groups: impl IntoIterator<Item = Vec<Test>>) -> std::process::ExitCode {
    let trials = groups.into_iter().flatten().map(Test::into_trial);
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

/// The path of a function or closure within its test binary.
pub fn name_of<F>(function: &F) -> &'static str {
    let path = std::any::type_name_of_val(function);
    path.split_once("::").map_or(path, |(_, rest)| rest)
}

/// A `Vec<Test>` of functions without arguments.
#[macro_export]
macro_rules! tests {
    ($($function:ident),* $(,)?) => {{
        use $crate::support::harness::{Test, name_of};
        vec![$(Test::new(name_of(&$function), $function)),*]
    }};
}

/// A `Vec<Test>` that calls each function with [`On::Cpu`] and with [`On::Gpu`].
#[macro_export]
macro_rules! device_tests {
    ($($function:ident),* $(,)?) => {{
        use $crate::support::harness::{Test, name_of};
        let pairs = [$(Test::on_each_device(name_of(&$function), $function)),*];
        pairs.into_iter().flatten().collect::<Vec<_>>()
    }};
}
