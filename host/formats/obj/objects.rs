//! The objects that `o` and `g` statements make.

use std::collections::HashMap;

/// Makes an object when it gets its first face. A name that returns continues its object.
#[derive(Default)]
pub struct Objects {
    default_name: String,
    object_name: String,
    group_name: String,
    current: Option<u32>,
    by_name: HashMap<String, u32>,
    names: Vec<String>,
    face_counts: Vec<u32>,
}

impl Objects {
    pub fn new(default_name: String) -> Self {
        Self {
            default_name,
            ..Self::default()
        }
    }

    pub fn start_object(&mut self, name: &str) {
        name.clone_into(&mut self.object_name);
        self.start_group("");
    }

    pub fn start_group(&mut self, name: &str) {
        name.clone_into(&mut self.group_name);
        self.current = None;
    }

    /// The object index of the next face, and its index within that object.
    #[inline]
    pub fn next_face(&mut self) -> (u32, u32) {
        let object = self.current.unwrap_or_else(|| self.look_up());
        let count = &mut self.face_counts[object as usize];
        *count += 1;
        (object, *count - 1)
    }

    fn look_up(&mut self) -> u32 {
        let name = match (self.object_name.as_str(), self.group_name.as_str()) {
            ("", "") => self.default_name.clone(),
            (name, "") | ("", name) => name.to_owned(),
            (object, group) if object == group => object.to_owned(),
            (object, group) => format!("{object}/{group}"),
        };
        let index = *self.by_name.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.face_counts.push(0);
            self.names.len() as u32 - 1
        });
        *self.current.insert(index)
    }

    pub fn into_names(self) -> Vec<String> {
        self.names
    }
}
