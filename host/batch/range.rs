//! Which frames of a movie are wanted.

use std::ops::RangeInclusive;
use std::str::FromStr;

/// Frames count from 0, and the last is included. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameRange {
    pub first: usize,
    pub last: Option<usize>,
}

impl FrameRange {
    /// The frames of a movie of `length`, or else the first number given that it lacks.
    ///
    /// # Errors
    /// The range reaches past the movie's end.
    pub fn within(self, length: usize) -> Result<RangeInclusive<usize>, usize> {
        let last = self.last.unwrap_or(length - 1);
        match [self.first, last].into_iter().find(|&end| end >= length) {
            Some(missing) => Err(missing),
            None => Ok(self.first..=last),
        }
    }
}

impl FromStr for FrameRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected frames such as 0..99, 20.., 7 or all";
        let end = |text: &str| (!text.is_empty()).then(|| text.parse()).transpose();
        let (first, last) = match text {
            "" => return Err(EXPECTED),
            "all" => ("", ""),
            _ => text.split_once("..").unwrap_or((text, text)),
        };
        let first = end(first).map_err(|_| EXPECTED)?.unwrap_or(0);
        match end(last).map_err(|_| EXPECTED)? {
            Some(last) if last < first => Err("the last frame comes before the first"),
            last => Ok(Self { first, last }),
        }
    }
}
