//! One operation for each thing that the lowering rewrites. The GPU must match the CPU on all.

use super::Operands;
use cuda_std::GpuFloat;
use nalgebra::Vector3;

/// Defines [`OPERATIONS`] and [`evaluate`] from expressions, grouped by the type of `a` and `b`.
macro_rules! operations {
    ($a:ident, $b:ident; $($ty:ty, $decode:expr => [$($operation:expr,)*])*) => {
        /// The type and text of each operation, in the order of [`evaluate`].
        pub const OPERATIONS: &[&str] =
            &[$($(concat!(stringify!($ty), ": ", stringify!($operation)),)*)*];

        /// Hands `record` the bits of each operation's result.
        #[inline(always)]
        pub fn evaluate(operands: Operands, mut record: impl FnMut(u64)) {
            $(
                let [$a, $b]: [$ty; 2] = [operands.a, operands.b].map($decode);
                $(record($operation.bits());)*
            )*
        }
    };
}

/// Adds the operations that every integer type, and every float type, is checked on.
macro_rules! for_each_type {
    ($a:ident, $b:ident; $($int:ty)*; $($float:ty: $decode:expr),*; $($rest:tt)*) => {
        operations! { $a, $b;
            $($int, |bits| bits as $int => [
                $a.min($b), $a.max($b), $a.cmp(&$b) as i8, $a.abs_diff($b),
                $a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b),
                $a.checked_add($b), $a.checked_sub($b), $a.checked_mul($b),
                $a.checked_div($b), $a.checked_rem($b),
                $a.wrapping_shl($b as u32), $a.wrapping_shr($b as u32),
                $a.rotate_left($b as u32), $a.rotate_right($b as u32), $a.rotate_left(5),
                $a.leading_zeros(), $a.trailing_zeros(), $a.count_ones(),
                $a.reverse_bits(), $a.swap_bytes(), $a as f32, $a as f64,
            ])*
            $($float, $decode => [
                $a + $b, $a - $b, $a * $b, $a / $b, -$a, $a * $b + $a,
                GpuFloat::mul_add($a, $b, $a), GpuFloat::sqrt($a), GpuFloat::abs($a),
                GpuFloat::floor($a), GpuFloat::ceil($a), GpuFloat::trunc($a),
                GpuFloat::copysign($a, $b), $a.abs(), $a.copysign($b),
                // Adding zero hides which of +0 and -0 was chosen; processors differ on that.
                $a.min($b) + 0.0, $a.max($b) + 0.0,
                $a < $b, $a == $b, $a.is_finite(), $a.is_normal(), $a.is_subnormal(),
                $a.classify() as u8,
                $a as i8, $a as u8, $a as i16, $a as u16, $a as i32, $a as u32,
                $a as i64, $a as u64,
            ])*
            $($rest)*
        }
    };
}

for_each_type! { a, b;
    u8 i16 u32 i32 u64 i64;
    f32: |bits| f32::from_bits(bits as u32), f64: f64::from_bits;
    i64, |bits| bits as i64 => [a.wrapping_abs(), (b as i32).wrapping_abs(),]
    f64, f64::from_bits => [a as f32, f64::from(b as f32), truncate(a as f32),]
    u64, |bits| bits => [
        ((u128::from(a) * u128::from(b)) >> 64) as u64,
        PRIMES[a as usize % PRIMES.len()],
        lookup(a), branch(a, b), local_array(a, b), geometry(a, b),
        spread(&[a, b])[b as usize % 6], pair(a, b).0, pair(a, b).1,
        spread(&[a, b]) == spread(&[b, a]),
    ]
}

/// A result as bits, with all NaNs alike: their payloads differ between processors.
trait Bits {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($ty:ty),+: |$value:ident| $bits:expr) => {$(
        impl Bits for $ty {
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    )+};
}

bits!(bool, u8, i8, u16, i16, u32, i32, i64: |value| value as u64);
bits!(u64: |value| value);
bits!(f32: |value| if value.is_nan() { u64::MAX } else { value.to_bits().into() });
bits!(f64: |value| if value.is_nan() { u64::MAX } else { value.to_bits() });

impl<T: Bits> Bits for Option<T> {
    fn bits(self) -> u64 {
        self.map_or(0x5555_aaaa_5555_aaaa, T::bits)
    }
}

static PRIMES: [u32; 11] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31];

fn truncate(value: f32) -> Option<i32> {
    // SAFETY: the value is finite and fits.
    (value.abs() < 1e9).then(|| unsafe { value.to_int_unchecked() })
}

/// LLVM turns this into a table.
fn lookup(a: u64) -> f32 {
    match a % 7 {
        0 => 1.5,
        1 => -2.25,
        2 => 1e-40,
        3 => 7.0,
        4 => 0.1,
        _ => f32::INFINITY,
    }
}

/// This stays a `switch`.
fn branch(a: u64, b: u64) -> u64 {
    match a % 9 {
        0 => b / 3,
        1 | 5 => b ^ a,
        2 => b.wrapping_mul(b),
        7 => b >> 9,
        _ => b,
    }
}

/// Fills, moves and indexes memory on the stack.
fn local_array(a: u64, b: u64) -> u32 {
    let mut words = [0; 40];
    words[a as usize % 40] = b as u32;
    words[..11].copy_from_slice(&PRIMES);
    words.copy_within(..b as usize % 20, a as usize % 20);
    words[b as usize % 40] ^ words[a as usize % 40]
}

fn geometry(a: u64, b: u64) -> f32 {
    let vector = |bits: u64| Vector3::new(bits as u8, (bits >> 8) as u8, (bits >> 16) as u8);
    let [u, v] = [a, b].map(|bits| vector(bits).map(|byte| f32::from(byte) / 7.0));
    (u.cross(&v) + u * 0.3).dot(&v.component_mul(&u))
}

/// Takes a pointer and returns through one.
#[inline(never)]
fn spread(&[a, b]: &[u64; 2]) -> [u64; 6] {
    [a, b, a ^ b, a & b, a | b, !a]
}

/// Returns an aggregate.
#[inline(never)]
fn pair(a: u64, b: u64) -> (u32, bool) {
    (a as u32).overflowing_add(b as u32)
}
