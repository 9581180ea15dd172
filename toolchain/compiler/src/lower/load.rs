//! Loads through the read-only cache.
//!
//! The kernels write them as pure assembly, which rustc may merge or drop. libNVVM would also hoist such
//! assembly out of a loop past the condition that guards it, and the load would fault. So each becomes
//! libNVVM's own intrinsic, which it knows to read memory.

/// Each instruction, with the bits of its words and their number.
const LOADS: [(&str, u32, u32); 5] = [
    ("ld.global.nc.u8 ", 8, 1),
    ("ld.global.nc.u16 ", 16, 1),
    ("ld.global.nc.b32 ", 32, 1),
    ("ld.global.nc.v2.b32 ", 32, 2),
    ("ld.global.nc.v4.b32 ", 32, 4),
];

/// If some assembly is such a load: the name of a function that returns the same `result`, and its text.
pub(super) fn read_only(assembly: &str, result: &str) -> Option<(String, String)> {
    let &(_, bits, words) = LOADS.iter().find(|load| assembly.contains(load.0))?;
    let (ty, name) = match words {
        1 => (format!("i{bits}"), format!("i{bits}")),
        _ => (format!("<{words} x i{bits}>"), format!("v{words}i{bits}")),
    };
    let (intrinsic, bytes) = (
        format!("@llvm.nvvm.ldg.global.i.{name}.p0{name}"),
        words * bits / 8,
    );
    let mut body = vec![
        format!("%typed = bitcast i8* %address to {ty}*"),
        format!("%loaded = call {ty} {intrinsic}({ty}* %typed, i32 {bytes})"),
    ];
    let mut value = if words == 1 { "%loaded" } else { "undef" }.to_owned();
    for word in (0..words).filter(|_| words > 1) {
        body.push(format!(
            "%word{word} = extractelement {ty} %loaded, i32 {word}"
        ));
        body.push(format!(
            "%with{word} = insertvalue {result} {value}, i32 %word{word}, {word}"
        ));
        value = format!("%with{word}");
    }
    let (helper, body) = (format!("@lowered_load_{name}"), body.join("\n  "));
    let text = format!(
        "declare {ty} {intrinsic}({ty}*, i32)\n\
         define internal {result} {helper}(i8* %address) alwaysinline nounwind {{\n  {body}\n  ret {result} {value}\n}}"
    );
    Some((helper, text))
}
