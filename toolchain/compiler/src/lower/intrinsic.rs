//! What each of today's intrinsics is in NVVM IR, with the same result in every edge case.

use super::types::Type;

pub(super) enum Intrinsic {
    /// libNVVM has it, under this name.
    Native(String),
    /// libdevice has it, under this name in C.
    Libdevice(&'static str),
    /// Instructions that compute `%result` from `%a`, `%b` and so on.
    Helper {
        body: Vec<String>,
        /// A declaration that they need.
        uses: Option<&'static str>,
    },
}

/// A helper with these instructions, each a format string.
macro_rules! helper {
    ($(uses $uses:expr;)? $($line:literal),+ $(,)?) => {
        Intrinsic::Helper { body: vec![$(format!($line)),+], uses: None$(.or(Some($uses)))? }
    };
}

/// `name` is the function's whole name, such as `llvm.umax.i32`.
pub(super) fn lower(name: &str, result: &Type, parameters: &[Type]) -> Option<Intrinsic> {
    if matches!(name, "memcmp" | "bcmp") {
        return Some(compare_memory());
    }
    // The name ends in the types that it is overloaded on.
    let is_type = |word: &&str| {
        let digits = word.strip_prefix(['i', 'f', 'p']);
        digits.is_some_and(|digits| digits.parse::<u32>().is_ok())
    };
    let words = name.strip_prefix("llvm.")?.split('.');
    let words: Vec<_> = words.take_while(|word| !is_type(word)).collect();
    let native = || Intrinsic::Native(name.to_owned());
    Some(match (words.as_slice(), parameters) {
        (["trap"], _) => native(),
        (["nvvm", operation @ ..], _) => device(operation, native())?,
        ([copy @ ("memcpy" | "memmove")], [_, _, size, _]) => {
            Intrinsic::Native(format!("llvm.{copy}.p0i8.p0i8.{size}"))
        }
        (["memset"], [_, _, size, _]) => Intrinsic::Native(format!("llvm.memset.p0i8.{size}")),
        (operation, [Type::Integer(bits), ..]) => integer(operation, *bits, result, native())?,
        (operation, [ty @ (Type::Float | Type::Double), ..]) => float(operation, ty, result)?,
        _ => return None,
    })
}

fn device(operation: &[&str], native: Intrinsic) -> Option<Intrinsic> {
    Some(match operation {
        ["read", "ptx", "sreg", "laneid"] => {
            helper!("%result = call i32 asm \"mov.u32 $0, %laneid;\", \"=r\"() nounwind readnone")
        }
        ["read", "ptx", "sreg", ..] | ["membar", _] | ["bar", "warp", "sync"] | ["prmt"] => native,
        ["barrier", "cta", "sync", "aligned", "all"] => {
            Intrinsic::Native("llvm.nvvm.barrier.sync".to_owned())
        }
        ["activemask"] => {
            helper!("%result = call i32 asm sideeffect \"activemask.b32 $0;\", \"=r\"() convergent")
        }
        ["vote", "ballot", "sync"] => helper!(
            uses "declare { i32, i1 } @llvm.nvvm.vote.sync(i32, i32, i1)";
            "%both = call {{ i32, i1 }} @llvm.nvvm.vote.sync(i32 %a, i32 3, i1 %b)",
            "%result = extractvalue {{ i32, i1 }} %both, 0",
        ),
        ["shfl", "sync", "idx"] => helper!(
            uses "declare { i32, i1 } @llvm.nvvm.shfl.sync.i32(i32, i32, i32, i32, i32)";
            "%both = call {{ i32, i1 }} @llvm.nvvm.shfl.sync.i32(i32 %a, i32 0, i32 %b, i32 %c, i32 %d)",
            "%result = extractvalue {{ i32, i1 }} %both, 0",
        ),
        _ => return None,
    })
}

fn integer(operation: &[&str], bits: u32, result: &Type, native: Intrinsic) -> Option<Intrinsic> {
    let ty = Type::Integer(bits);
    let largest = (1_u128 << (bits.min(128) - 1)) - 1;
    let last_bit = bits - 1;
    Some(match operation {
        ["ctpop" | "ctlz" | "cttz" | "bswap" | "bitreverse"] | [_, "with", "overflow"] => native,
        [name @ ("smin" | "smax" | "umin" | "umax")] => {
            let (sign, order) = (&name[..1], if &name[1..] == "min" { "lt" } else { "gt" });
            helper!(
                "%first = icmp {sign}{order} {ty} %a, %b",
                "%result = select i1 %first, {ty} %a, {ty} %b",
            )
        }
        [name @ ("scmp" | "ucmp")] => {
            let sign = &name[..1];
            helper!(
                "%less = icmp {sign}lt {ty} %a, %b",
                "%differ = icmp ne {ty} %a, %b",
                "%one = zext i1 %differ to {result}",
                "%result = select i1 %less, {result} -1, {result} %one",
            )
        }
        ["abs"] => helper!(
            "%negative = icmp slt {ty} %a, 0",
            "%negated = sub {ty} 0, %a",
            "%result = select i1 %negative, {ty} %negated, {ty} %a",
        ),
        // The far half moves in two steps, because a shift by the whole width is undefined.
        [name @ ("fshl" | "fshr")] => {
            let (toward, near, away, far) = match *name {
                "fshl" => ("shl", "%a", "lshr", "%b"),
                _ => ("lshr", "%b", "shl", "%a"),
            };
            helper!(
                "%count = urem {ty} %c, {bits}",
                "%rest = sub {ty} {last_bit}, %count",
                "%near = {toward} {ty} {near}, %count",
                "%step = {away} {ty} {far}, 1",
                "%far = {away} {ty} %step, %rest",
                "%result = or {ty} %near, %far",
            )
        }
        ["uadd", "sat"] => helper!(
            "%sum = add {ty} %a, %b",
            "%wrapped = icmp ult {ty} %sum, %a",
            "%result = select i1 %wrapped, {ty} -1, {ty} %sum",
        ),
        ["usub", "sat"] => helper!(
            "%difference = sub {ty} %a, %b",
            "%wrapped = icmp ult {ty} %a, %b",
            "%result = select i1 %wrapped, {ty} 0, {ty} %difference",
        ),
        // The result wrapped if it moved from `a` the other way than the sign of `b` says.
        [name @ ("sadd" | "ssub"), "sat"] => {
            let (opcode, against) = (&name[1..], if *name == "sadd" { "slt" } else { "sgt" });
            helper!(
                "%plain = {opcode} {ty} %a, %b",
                "%moved = icmp {against} {ty} %plain, %a",
                "%negative = icmp slt {ty} %b, 0",
                "%wrapped = xor i1 %moved, %negative",
                "%sign = ashr {ty} %a, {last_bit}",
                "%bound = xor {ty} %sign, {largest}",
                "%result = select i1 %wrapped, {ty} %bound, {ty} %plain",
            )
        }
        _ => return None,
    })
}

fn float(operation: &[&str], ty: &Type, result: &Type) -> Option<Intrinsic> {
    let name = match (operation, result) {
        ([cast @ ("fptosi" | "fptoui"), "sat"], Type::Integer(bits @ ..=64)) => {
            return Some(saturating_cast(ty, *cast == "fptosi", *bits));
        }
        (["is", "fpclass"], _) => return Some(classify(ty)),
        (["minnum" | "minimumnum"], _) => "fmin",
        (["maxnum" | "maximumnum"], _) => "fmax",
        ([name], _) => {
            let exact = "ceil copysign fabs floor fma rint round sqrt trunc";
            exact.split(' ').find(|known| known == name)?
        }
        _ => return None,
    };
    Some(Intrinsic::Libdevice(name))
}

/// Rust's `as`. PTX's conversion saturates too, but gives 0 for NaN only from 32 to 32 bits.
fn saturating_cast(from: &Type, signed: bool, bits: u32) -> Intrinsic {
    let (source, input) = if *from == Type::Float {
        ("f32", 'f')
    } else {
        ("f64", 'd')
    };
    let (width, output) = if bits > 32 { (64, 'l') } else { (32, 'r') };
    let (sign, wide) = (if signed { 's' } else { 'u' }, Type::Integer(width));
    let high = (1_i128 << (bits - u32::from(signed))) - 1;
    let low = if signed { -high - 1 } else { 0 };
    let is_nan = match (from, width) {
        (Type::Float, 32) => "and i1 false, false".to_owned(),
        _ => format!("fcmp uno {from} %a, %a"),
    };
    let narrow = if bits < width { "trunc" } else { "bitcast" };
    helper!(
        "%raw = call {wide} asm \"cvt.rzi.{sign}{width}.{source} $0, $1;\", \"={output},{input}\"({from} %a) nounwind readnone",
        "%nan = {is_nan}",
        "%number = select i1 %nan, {wide} 0, {wide} %raw",
        "%above = icmp {sign}gt {wide} %number, {high}",
        "%capped = select i1 %above, {wide} {high}, {wide} %number",
        "%below = icmp {sign}lt {wide} %capped, {low}",
        "%clamped = select i1 %below, {wide} {low}, {wide} %capped",
        "%result = {narrow} {wide} %clamped to i{bits}",
    )
}

/// Tests the mask `%b`, whose bits run from the two kinds of NaN through −∞ up to +∞.
fn classify(ty: &Type) -> Intrinsic {
    let (bits, fraction) = if *ty == Type::Float {
        (32, 23)
    } else {
        (64, 52)
    };
    let int = Type::Integer(bits);
    let (all, normal) = ((1_u64 << (bits - 1)) - 1, 1_u64 << fraction);
    let infinity = all + 1 - normal;
    let quiet = infinity + normal / 2;
    helper!(
        "%bits = bitcast {ty} %a to {int}",
        "%size = and {int} %bits, {all}",
        "%nonzero = icmp ne {int} %size, 0",
        "%normal = icmp uge {int} %size, {normal}",
        "%infinite = icmp eq {int} %size, {infinity}",
        "%tiny = zext i1 %nonzero to i32",
        "%finite = select i1 %normal, i32 2, i32 %tiny",
        "%rank = select i1 %infinite, i32 3, i32 %finite",
        "%negative = icmp slt {int} %bits, 0",
        "%down = sub i32 5, %rank",
        "%up = add i32 6, %rank",
        "%number = select i1 %negative, i32 %down, i32 %up",
        "%nan = icmp ugt {int} %size, {infinity}",
        "%quiet = icmp uge {int} %size, {quiet}",
        "%kind = zext i1 %quiet to i32",
        "%class = select i1 %nan, i32 %kind, i32 %number",
        "%shifted = lshr i32 %b, %class",
        "%result = trunc i32 %shifted to i1",
    )
}

/// C's `memcmp`, to which `==` on arrays compiles.
fn compare_memory() -> Intrinsic {
    helper!(
        "br label %test\ntest:",
        "%at = phi i64 [ 0, %0 ], [ %next, %compare ]",
        "%ended = icmp eq i64 %at, %c",
        "br i1 %ended, label %done, label %compare\ncompare:",
        "%left = getelementptr i8, i8* %a, i64 %at",
        "%right = getelementptr i8, i8* %b, i64 %at",
        "%x = load i8, i8* %left",
        "%y = load i8, i8* %right",
        "%less = icmp ult i8 %x, %y",
        "%order = select i1 %less, i32 -1, i32 1",
        "%next = add i64 %at, 1",
        "%same = icmp eq i8 %x, %y",
        "br i1 %same, label %test, label %done\ndone:",
        "%result = phi i32 [ 0, %test ], [ %order, %compare ]",
    )
}
