//! The pass on small inputs. The probes check its results on a GPU.

use super::{Limit, lower};

fn kernel(name: &str, body: &str) -> String {
    let parameter = "ptr noalias readonly align 8 captures(none) dereferenceable(24) %p";
    format!("define ptx_kernel void @{name}({parameter}) {{\nstart:\n  {body}\n  ret void\n}}\n")
}

fn lowered(items: &str, body: &str) -> String {
    let ir = format!("{items}\n{}", kernel("a_k", body));
    lower(&ir, &[]).unwrap().remove("a").unwrap()
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

#[test]
fn a_kernels_parameter_is_passed_by_value_in_a_type_as_aligned_as_itself() {
    let text = lowered("", "");
    assert_holds(&text, "define void @a_k([3 x i64]* byval align 8 %t1)");
    assert_holds(&text, "!{void ([3 x i64]*)* @a_k, !\"kernel\", i32 1}");
}

#[test]
fn instructions_take_their_llvm_7_form() {
    for (new, old) in [
        ("%x = or disjoint i32 1, poison", "= or i32 1, undef"),
        ("%x = add nuw nsw i32 1, 2", "= add nuw nsw i32 1, 2"),
        ("%x = trunc nuw i64 1 to i8", "= trunc i64 1 to i8"),
        ("%x = icmp samesign ult i8 1, 2", "= icmp ult i8 1, 2"),
        ("%x = fneg float 1.0e+00", "= fsub float -0.0, 1.0e+00"),
        ("%x = freeze i8 poison", "i1 true, i8 zeroinitializer"),
        ("%x = frem double 1.0, 2.0", "call double @__nv_fmod("),
        ("%x = load ptr, ptr %p, !nonnull !1", "load i8*, i8** %t2\n"),
        ("store atomic i8 1, ptr %p monotonic", "store volatile i8 1"),
        ("%x = atomicrmw or ptr %p, i32 1 acq_rel", "membar.gl()"),
        (
            "%x = getelementptr nuw { i8, [2 x float] }, ptr %p, i64 0, i32 1, i64 1",
            "= bitcast float* %t3 to i8*",
        ),
        (
            "switch i8 0, label %a [\n    i8 1, label %\"b c\"\n  ], !prof !1\n\"b c\": ; preds",
            "switch i8 0, label %v2 [ i8 1, label %v3 ]\nv3:",
        ),
    ] {
        assert_holds(&lowered("", new), old);
    }
}

#[test]
fn a_read_only_load_is_no_assembly_that_could_be_hoisted() {
    let load =
        r#"%x = call { i32, i32 } asm "ld.global.nc.v2.b32 {$0, $1}, [$2];", "=r,=r,l"(ptr %p)"#;
    let text = lowered("", load);
    assert_holds(
        &text,
        "call <2 x i32> @llvm.nvvm.ldg.global.i.v2i32.p0v2i32(",
    );
    assert!(!text.contains("asm"), "{text}");
}

#[test]
fn strings_are_never_rewritten() {
    let value = "c\"ptr poison; !x %y\"";
    let table = format!("@s = private constant [17 x i8] {value}, align 1");
    assert_holds(&lowered(&table, "%x = load i8, ptr @s"), value);
}

#[test]
fn shared_variables_move_to_their_address_space() {
    let variable = "@s = internal global [8 x i8] undef, section \".shared\", align 4";
    let text = lowered(variable, "store i8 1, ptr @s");
    assert_holds(&text, "addrspace(3) global [8 x i8] undef, align 4");
}

#[test]
fn an_entry_block_without_a_label_keeps_its_edges() {
    let function = "define i8 @f(i8 %0) {\n  br label %2\n2:\n  %3 = phi i8 [ %0, %1 ]\n}";
    let text = lowered(function, "%x = call i8 @f(i8 1)");
    assert_holds(
        &text,
        "v1:\n  br label %v2\nv2:\n  %v3 = phi i8 [ %v0, %v1 ]",
    );
}

#[test]
fn a_module_depends_on_neither_hashes_nor_other_modules() {
    let program = |hash: &str, other: &str| {
        let name = format!("@_ZN4grid4walk17h{hash}E");
        let function = format!("define internal void {name}() {{\n  ret void\n}}\n");
        let kernels = kernel("b_k", other) + &kernel("a_k", &format!("call void {name}()"));
        lower(&(function + &kernels), &[]).unwrap()
    };
    let first = program("0123456789abcdef", "");
    let second = program("fedcba9876543210", "call void @llvm.trap()");
    assert_eq!(first["a"], second["a"]);
    assert_ne!(first["b"], second["b"]);
    assert_holds(&first["a"], "grid_walk");
    assert!(!first["b"].contains("grid_walk"));
}

#[test]
fn limits_become_annotations_of_real_kernels() {
    let limit = |kernel: &str| Limit {
        kernel: kernel.to_owned(),
        annotation: "maxntidx",
        value: 40,
    };
    let modules = lower(&kernel("a_k", ""), &[limit("a_k")]).unwrap();
    assert_holds(&modules["a"], "@a_k, !\"maxntidx\", i32 40}");
    assert!(lower(&kernel("a_k", ""), &[limit("a_typo")]).is_err());
}

#[test]
fn unknown_input_is_an_error_that_quotes_the_line() {
    for (line, cause) in [
        ("%x = va_arg ptr %p, i32", "unknown instruction"),
        ("%x = fadd half 0xH0, 0xH0", "unknown type"),
        ("%x = add novel i32 1, 2", "`novel`"),
        ("%x = load i8, ptr %p, novel 4", "unexpected"),
        ("%x = call i8 @llvm.novel.i8(i8 1)", "unknown intrinsic"),
        ("call void @missing()", "undefined symbol `missing`"),
        ("call void %p()", "function pointers"),
        ("call void @a_k(ptr byval(i8) %p)", "`byval`"),
        ("%x = atomicrmw add ptr %p, i8 1 monotonic", "32 or 64"),
    ] {
        let error = lower(&kernel("a_k", line), &[]).unwrap_err().to_string();
        assert_holds(&error, line);
        assert_holds(&error, cause);
    }
}
