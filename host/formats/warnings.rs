//! One warning for each kind of thing that a reader ignores or replaces.

use gridray_scene::Geometry;
use gridray_scene::printable;

#[derive(Clone, Default)]
pub struct Warnings {
    kinds: Vec<&'static str>,
    messages: Vec<String>,
}

impl Warnings {
    /// Adds a fixed sentence, once.
    pub fn add(&mut self, message: &'static str) {
        self.add_first(message, || message.to_owned());
    }

    /// Adds a sentence about the first case of its `kind`; later cases cost almost nothing.
    pub fn add_first(&mut self, kind: &'static str, message: impl FnOnce() -> String) {
        if !self.kinds.contains(&kind) {
            self.kinds.push(kind);
            self.add_distinct(&message());
        }
    }

    /// Adds a sentence, unless the very same one is there.
    pub fn add_distinct(&mut self, message: &str) {
        let message = printable(message);
        if !self.messages.contains(&message) {
            self.messages.push(message);
        }
    }

    /// Exporters write zero and NaN normals for degenerate faces, which is no reason to refuse a file.
    pub fn flatten_bad_normals(&mut self, geometry: &mut Geometry) {
        if geometry.flatten_bad_normals() > 0 {
            self.add("some normals are zero or not finite, so their faces are shaded flat");
        }
    }

    /// Takes back the warnings that start with these words, because an option has settled them.
    pub fn withdraw(&mut self, start: &str) {
        self.messages.retain(|message| !message.starts_with(start));
    }

    pub fn into_messages(self) -> Vec<String> {
        self.messages
    }
}
