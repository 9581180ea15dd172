#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gridray_fuzz::read_particles("mrc", bytes));
