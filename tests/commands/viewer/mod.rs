//! `gridray view`, as its page and other programs on the machine meet it. `tests/browser` has the page itself.

mod access;
mod client;
mod pictures;

use crate::support::harness::Test;

pub fn tests() -> Vec<Test> {
    [access::tests(), pictures::tests()]
        .into_iter()
        .flatten()
        .collect()
}
