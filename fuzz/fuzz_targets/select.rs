#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gridray_fuzz::show(text));
