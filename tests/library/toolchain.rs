//! When one of NVIDIA's tools fails or crashes, its input is kept and named.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use gridray_ptx::{
    Module, Options, Project, Ptx, Tools, assemble_everywhere, compile_module, resources,
};

use crate::support::harness::Test;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::tests;

pub fn tests() -> Vec<Test> {
    let tests = tests![
        an_undefined_table_fails_the_build,
        ir_that_libnvvm_refuses_is_kept,
        ir_that_crashes_libnvvm_is_kept,
        ptx_that_one_generation_refuses_is_kept,
        ptx_that_crashes_ptxas_is_kept,
    ];
    let can_run = tools().is_some_and(|tools| tools.ptxas_for(120).is_ok());
    tests
        .into_iter()
        .map(|test| test.only_if(can_run))
        .collect()
}

fn tools() -> Option<Tools> {
    Tools::find(&Project::current().ok()?).ok()
}

/// A kernel that reads a table which nothing defines.
const IR: &str = r#"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
@__cudart_i2opi_f = external addrspace(1) global i32
define void @sky_lookup(i32* %out) {
  %word = load i32, i32 addrspace(1)* @__cudart_i2opi_f
  store i32 %word, i32* %out
  ret void
}
!nvvmir.version = !{!0}
!nvvm.annotations = !{!1}
!0 = !{i32 2, i32 0}
!1 = !{void (i32*)* @sky_lookup, !"kernel", i32 1}
"#;

fn compile(ir: &str, folder: &Path) -> gridray_ptx::Result<Module> {
    compile_module(
        &tools().unwrap(),
        ("sky".to_owned(), ir),
        &Options::default(),
        folder,
    )
}

#[track_caller]
fn assert_kept_and_named(message: &str, sandbox: &Sandbox, file: &str, contents: &str) {
    assert!(
        message.contains(sandbox.path(file).to_str().unwrap()),
        "{message}"
    );
    assert_eq!(sandbox.read(file), contents.as_bytes());
}

fn an_undefined_table_fails_the_build() {
    let sandbox = Sandbox::new();
    let error = compile(IR, &sandbox.path("")).unwrap_err().to_string();
    assert!(
        error.contains("undefined symbol") && error.contains("__cudart_i2opi_f"),
        "{error}"
    );
    assert_kept_and_named(&error, &sandbox, "sky.nvvm.ll", IR);
}

fn ir_that_libnvvm_refuses_is_kept() {
    let (sandbox, ir) = (Sandbox::new(), IR.replace("ret void", "nonsense"));
    let error = compile(&ir, &sandbox.path("")).unwrap_err().to_string();
    assert!(error.contains("expected instruction"), "{error}");
    assert_kept_and_named(&error, &sandbox, "sky.nvvm.ll", &ir);
}

/// A crash ends the process, so this flag, with a folder after it, compiles in another.
pub const COMPILE_FLAG: &str = "--compile-in";

pub fn compile_in(folder: &Path) {
    compile(IR, folder).unwrap();
}

fn ir_that_crashes_libnvvm_is_kept() {
    let names = [
        "AddModuleTo",
        "LazyAddModuleTo",
        "Compile",
        "Create",
        "Destroy",
    ];
    let source = names.map(|name| {
        format!("#[no_mangle] extern \"C\" fn nvvm{name}Program() {{ std::process::abort() }}")
    });
    let sandbox = Sandbox::with("crash.rs", source.concat());
    // Tools that are the real ones, but for libNVVM.
    let real = tools().unwrap().ptxas();
    let nvcc = sandbox
        .path("tools")
        .join(real.parent().unwrap().file_name().unwrap());
    std::fs::create_dir_all(&nvcc).unwrap();
    symlink(
        real.with_file_name("libdevice.10.bc"),
        nvcc.join("libdevice.10.bc"),
    )
    .unwrap();
    for tool in real
        .ancestors()
        .nth(2)
        .unwrap()
        .read_dir()
        .unwrap()
        .flatten()
    {
        if Some(&*tool.file_name()) != nvcc.file_name() {
            symlink(tool.path(), nvcc.with_file_name(tool.file_name())).unwrap();
        }
    }
    let mut rustc = Command::new("rustc");
    rustc
        .arg("--crate-type=cdylib")
        .arg(sandbox.path("crash.rs"));
    Outcome::of(rustc.arg("-o").arg(nvcc.join("libnvvm.so"))).succeeds();

    let mut child = Command::new(std::env::current_exe().unwrap());
    child.arg(COMPILE_FLAG).arg(sandbox.path(""));
    let outcome = Outcome::of(child.env("GRIDRAY_TOOLS", sandbox.path("tools")));
    assert_eq!(outcome.status, None, "{outcome:#?}");
    assert_kept_and_named(
        outcome.stderr.lines().last().unwrap(),
        &sandbox,
        "sky.nvvm.ll",
        IR,
    );
}

fn ptx_that_one_generation_refuses_is_kept() {
    let text = ".version 6.4\n.target sm_70\n.address_size 64\n.entry sky_lookup() { ret; }\n";
    let modules = vec![Module {
        name: "sky".to_owned(),
        text: text.to_owned(),
    }];
    let (sandbox, ptx) = (
        Sandbox::new(),
        Ptx {
            cubins: Vec::new(),
            fingerprint: String::new(),
            modules,
        },
    );
    let error = assemble_everywhere(&tools().unwrap(), &ptx, &sandbox.path(""))
        .unwrap_err()
        .to_string();
    assert_eq!(error.matches("could not assemble").count(), 1, "{error}");
    assert_kept_and_named(&error, &sandbox, "sky.sm_60.ptx", text);
    assert!(sandbox.path("sky.sm_120.cubin").exists());
}

fn ptx_that_crashes_ptxas_is_kept() {
    let sandbox = Sandbox::with("ptxas", "#!/bin/sh\nkill -SEGV $$\n");
    std::fs::set_permissions(sandbox.path("ptxas"), PermissionsExt::from_mode(0o755)).unwrap();
    let error = resources(
        &sandbox.path("ptxas"),
        ("sky", "some PTX"),
        "sm_90",
        &sandbox.path(""),
    );
    let error = error.unwrap_err().to_string();
    assert!(error.contains("SIGSEGV"), "{error}");
    assert_kept_and_named(&error, &sandbox, "sky.sm_90.ptx", "some PTX");
}
