//! Device `printf`, whose string literals lie in the module and whose arguments lie on the stack.

use crate::entry::Step;
use crate::slice::Slice;

/// Prints [`PrintLine::EXPECTED`] on the process's standard output, if the number is 42.
/// The CPU prints nothing.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct PrintLine<'a> {
    pub number: Slice<'a, u32>,
}

impl PrintLine<'_> {
    pub const EXPECTED: &'static str = "the GPU prints a literal, 42 and 10.50";
}

impl Step for PrintLine<'_> {
    #[cfg(target_os = "cuda")]
    #[inline(always)]
    fn run(&self, index: u32) {
        #[repr(C)]
        struct Arguments(*const core::ffi::c_char, u32, f64);

        let number = self.number.get(index);
        let arguments = Arguments(c"a literal".as_ptr(), number, f64::from(number) / 4.0);
        let format = c"the GPU prints %s, %u and %.2f\n";
        // SAFETY: the format ends in a zero, and the arguments are those that it names.
        unsafe { cuda_std::io::vprintf(format.as_ptr().cast(), (&raw const arguments).cast()) };
    }

    #[cfg(not(target_os = "cuda"))]
    fn run(&self, _index: u32) {}
}
