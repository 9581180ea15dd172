//! What a figure can tell of a scene beyond its shapes: what its colours mean, and where to look.

use nalgebra::Vector3;

use super::{Color, Sphere, Transform};

/// What the readers know of a scene's meaning.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    /// One for each way in which shapes are coloured.
    pub legends: Vec<Legend>,
    /// The values at the ends of the first colour scale.
    pub color_range: Option<[f64; 2]>,
    /// The three edges of the unit cell.
    pub cell: Option<[Vector3<f64>; 3]>,
    /// Whether that cell is among the shapes.
    pub shows_cell: bool,
    /// Whether a representation lets some rays through, which takes more samples to look even.
    pub is_translucent: bool,
    /// Whether the shapes are a survey of land, which is best seen from the air.
    pub is_terrain: bool,
    /// The volume that isosurfaces were made of.
    pub volume: Option<VolumeSummary>,
    /// The frame that was read.
    pub moment: Moment,
    /// The atoms that an automatic view closes in on. Their labels mean nothing.
    pub focus: Vec<Sphere>,
}

/// What colours stand for.
#[derive(Clone, Debug, PartialEq)]
pub enum Legend {
    /// A colour bar.
    Scale {
        title: String,
        /// Evenly spaced from the first value of `range` to the second.
        colors: Vec<Color>,
        range: [f64; 2],
    },
    /// A name for each colour.
    Key {
        title: String,
        entries: Vec<(String, Color)>,
    },
}

/// A volume as its file stores it.
#[derive(Clone, Debug, PartialEq)]
pub struct VolumeSummary {
    pub shape: [usize; 3],
    pub range: [f32; 2],
    /// The values at which it is drawn.
    pub levels: Vec<f64>,
}

/// A place in a trajectory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    /// Counted from 0.
    pub frame: usize,
    /// In the file's own unit, if it tells.
    pub time: Option<f64>,
}

impl Annotations {
    /// Adds a legend. Keys of the same title become one, and a scale is not repeated.
    pub fn add_legend(&mut self, legend: Legend) {
        for known in &mut self.legends {
            if let (
                Legend::Key { title, entries },
                Legend::Key {
                    title: other,
                    entries: more,
                },
            ) = (known, &legend)
                && title == other
            {
                let new = Vec::from_iter(more.iter().filter(|it| !entries.contains(it)).cloned());
                return entries.extend(new);
            }
        }
        if !self.legends.contains(&legend) {
            self.legends.push(legend);
        }
    }

    /// Takes in those of a part that joins the scene. Of what there is only one, the first stays.
    pub fn append(&mut self, mut part: Self) {
        part.legends.into_iter().for_each(|it| self.add_legend(it));
        self.color_range = self.color_range.or(part.color_range);
        if self.cell.is_none() || (part.shows_cell && !self.shows_cell) {
            (self.cell, self.shows_cell) = (part.cell, part.shows_cell);
        }
        self.is_translucent |= part.is_translucent;
        self.volume = self.volume.take().or(part.volume);
        self.moment = Moment {
            frame: self.moment.frame.max(part.moment.frame),
            time: self.moment.time.or(part.moment.time),
        };
        self.focus.append(&mut part.focus);
    }

    /// Moves what has a place along with the shapes.
    pub fn transform(&mut self, transform: &Transform) {
        let scale = libm::cbrt(transform.linear.determinant().abs());
        for atom in &mut self.focus {
            (atom.center, atom.radius) = (transform.point(&atom.center), atom.radius * scale);
        }
        self.cell = (self.cell).map(|edges| edges.map(|edge| transform.linear * edge));
    }
}
