#![no_std]

pub mod entry;
