//! Laying out and drawing the legends and the label, in DejaVu Sans.

use ab_glyph::{Font, FontRef, Glyph, ScaleFont, point};

use super::canvas::{Canvas, as_seen};
use crate::engine::auto::Margins;
use crate::scene::{Color, Legend};

/// The height of a line of text, over the picture's.
const TEXT_SIZE: f32 = 1.0 / 27.0;
/// The label's over the legends'.
const LABEL_SIZE: f32 = 1.3;
/// The most of the picture's width that legends take.
const WIDEST: f32 = 0.33;
const MOST_ENTRIES: usize = 20;
const PANEL_ALPHA: f32 = 0.92;
// These lengths are in lines of text.
const PADDING: f32 = 0.7;
const ROW: f32 = 1.2;
const SWATCH: f32 = 0.8;
const BAR: f32 = 11.0;
const STROKE: f32 = 0.05;

pub struct Lettering {
    font: FontRef<'static>,
    size: [f32; 2],
}

/// A part of a block. Its places are in lines of text from the block's top left corner.
enum Mark<'a> {
    /// With the middle of its left end.
    Text(String, [f32; 2]),
    /// Evenly spaced colours from the bottom to the top, in a frame that starts at the left edge.
    Colors(&'a [Color], [f32; 2]),
    /// Beside a bar, at this height.
    Tick(f32),
}

/// Marks that are placed together.
struct Block<'a> {
    marks: Vec<Mark<'a>>,
    /// With its padding, in lines of text.
    size: [f32; 2],
    /// The pixels in a line of text.
    scale: f32,
}

impl Lettering {
    pub fn new(size: [u32; 2]) -> Self {
        let font = FontRef::try_from_slice(dejavu::sans::regular());
        Self {
            font: font.expect("the built-in font is sound"),
            size: size.map(|side| side as f32),
        }
    }

    pub fn margins(&self, legends: &[Legend], label: Option<&str>) -> Margins {
        let share =
            |block: Block, axis: usize| f64::from(block.size[axis] * block.scale / self.size[axis]);
        Margins {
            right: self
                .legend_block(legends)
                .map_or(0.0, |block| share(block, 0)),
            // A short label fits into the corner that most subjects leave free, but a box may not.
            top: label.map_or(0.0, |text| 0.6 * share(self.label_block(text), 1)),
        }
    }

    /// The ink contrasts with what is `behind`.
    pub fn draw(
        &self,
        canvas: &mut Canvas,
        legends: &[Legend],
        label: Option<&str>,
        colors: (Color, Option<Color>),
    ) {
        if let Some(block) = self.legend_block(legends) {
            let [width, height] =
                [0, 1].map(|axis| self.size[axis] - block.size[axis] * block.scale);
            self.draw_block(canvas, &block, [width, height / 2.0], colors);
        }
        if let Some(text) = label.filter(|text| !text.trim().is_empty()) {
            self.draw_block(canvas, &self.label_block(text), [0.0; 2], colors);
        }
    }

    /// Fits marks of this height into shares of the picture, in text of at most `largest` times the usual size.
    fn block<'a>(
        &self,
        marks: Vec<Mark<'a>>,
        height: f32,
        room: [f32; 2],
        largest: f32,
    ) -> Block<'a> {
        let right = |mark: &Mark| match mark {
            Mark::Text(text, [left, _]) => left + self.glyphs(text, 1.0, [0.0; 2]).1,
            _ => SWATCH,
        };
        let size =
            [marks.iter().map(right).fold(0.0, f32::max), height].map(|side| side + 2.0 * PADDING);
        let usual = largest * TEXT_SIZE * self.size[1].min(self.size[0]);
        let scale = (0..2)
            .map(|axis| room[axis] * self.size[axis] / size[axis])
            .fold(usual, f32::min);
        Block { marks, size, scale }
    }

    fn label_block(&self, text: &str) -> Block<'static> {
        let line =
            |(row, line): (usize, &str)| Mark::Text(line.to_owned(), [0.0, 0.5 + ROW * row as f32]);
        let marks = Vec::from_iter(text.lines().enumerate().map(line));
        let height = 1.0 + ROW * marks.len().saturating_sub(1) as f32;
        self.block(marks, height, [1.0, 0.4], LABEL_SIZE)
    }

    fn legend_block<'a>(&self, legends: &'a [Legend]) -> Option<Block<'a>> {
        let (mut marks, mut top) = (Vec::new(), 0.0);
        for legend in legends {
            let (Legend::Scale { title, .. } | Legend::Key { title, .. }) = legend;
            marks.push(Mark::Text(title.clone(), [0.0, top + 0.5]));
            top += ROW + 0.1;
            match legend {
                Legend::Key { entries, .. } => {
                    for (name, color) in entries.iter().take(MOST_ENTRIES) {
                        let swatch = [top + 0.5 - SWATCH / 2.0, top + 0.5 + SWATCH / 2.0];
                        marks.push(Mark::Colors(std::slice::from_ref(color), swatch));
                        marks.push(Mark::Text(name.clone(), [SWATCH + 0.4, top + 0.5]));
                        top += ROW;
                    }
                    if let more @ 1.. = entries.len().saturating_sub(MOST_ENTRIES) {
                        marks.push(Mark::Text(format!("{more} more"), [0.0, top + 0.5]));
                        top += ROW;
                    }
                }
                Legend::Scale { colors, range, .. } => {
                    top += 0.5;
                    marks.push(Mark::Colors(colors, [top, top + BAR]));
                    for (share, text) in ticks(*range) {
                        let height = top + BAR * (1.0 - share);
                        marks.extend([
                            Mark::Tick(height),
                            Mark::Text(text, [SWATCH + 0.45, height]),
                        ]);
                    }
                    top += BAR + 0.6;
                }
            }
            top += 0.6;
        }
        (!legends.is_empty()).then(|| self.block(marks, top - 0.8, [WIDEST, 1.0], 1.0))
    }

    /// The glyphs of a line that is `height` high and starts at a point of its baseline, and its width.
    fn glyphs(&self, text: &str, height: f32, [left, baseline]: [f32; 2]) -> (Vec<Glyph>, f32) {
        let (font, mut glyphs, mut width) = (self.font.as_scaled(height), Vec::<Glyph>::new(), 0.0);
        for id in text
            .chars()
            .map(|it| font.glyph_id(if it.is_control() { ' ' } else { it }))
        {
            width += glyphs.last().map_or(0.0, |last| font.kern(last.id, id));
            glyphs.push(id.with_scale_and_position(height, point(left + width, baseline)));
            width += font.h_advance(id);
        }
        (glyphs, width)
    }

    fn draw_block(
        &self,
        canvas: &mut Canvas,
        block: &Block,
        corner: [f32; 2],
        (behind, panel): (Color, Option<Color>),
    ) {
        /// Half the height of a digit, in lines of text.
        const HALF_DIGIT: f32 = 0.31;
        let is_dark = behind.dot(&Color::new(0.2126, 0.7152, 0.0722)) > 0.18;
        let ink = Color::repeat(if is_dark { 0.0 } else { 1.0 });
        // Whole pixels keep straight edges sharp.
        let at = |place: [f32; 2]| {
            [0, 1].map(|axis| (corner[axis] + (PADDING + place[axis]) * block.scale).round())
        };
        let stroke = (STROKE * block.scale).round().max(1.0);
        if let Some(color) = panel {
            let inset = PADDING / 2.0;
            canvas.rectangle(
                [
                    at([-inset; 2]),
                    at(block.size.map(|side| side - 2.0 * PADDING + inset)),
                ],
                PANEL_ALPHA,
                |_| color,
            );
        }
        for mark in &block.marks {
            match *mark {
                Mark::Colors(colors, [top, bottom]) => {
                    let [low, high] = [at([0.0, top]), at([SWATCH, bottom])];
                    let color = |share: f32| {
                        colors
                            [(((1.0 - share) * colors.len() as f32) as usize).min(colors.len() - 1)]
                    };
                    canvas.rectangle(
                        [low.map(|it| it - stroke), high.map(|it| it + stroke)],
                        1.0,
                        |_| ink,
                    );
                    canvas.rectangle([low, high], 1.0, color);
                }
                Mark::Tick(height) => {
                    let [[left, middle], [right, _]] =
                        [at([SWATCH, height]), at([SWATCH + 0.25, height])];
                    let top = (middle - stroke / 2.0).floor();
                    canvas.rectangle([[left, top], [right, top + stroke]], 1.0, |_| ink);
                }
                Mark::Text(ref text, [left, middle]) => {
                    let (glyphs, _) =
                        self.glyphs(text, block.scale, at([left, middle + HALF_DIGIT]));
                    for outline in glyphs
                        .into_iter()
                        .filter_map(|glyph| self.font.outline_glyph(glyph))
                    {
                        let first = outline.px_bounds().min;
                        outline.draw(|x, y, coverage| {
                            let place =
                                [first.x as i64 + i64::from(x), first.y as i64 + i64::from(y)];
                            canvas.paint(place, ink, as_seen(coverage, is_dark));
                        });
                    }
                }
            }
        }
    }
}

/// Round numbers within a range, each with its share of the way from the range's first end to its second.
fn ticks([first, second]: [f64; 2]) -> Vec<(f32, String)> {
    let (low, high) = (first.min(second), first.max(second));
    let signed = |text: String| text.replace('-', "−");
    let largest = low.abs().max(high.abs());
    if high - low <= 1e-12 * largest || !(high - low).is_finite() {
        return vec![(0.5, signed((low as f32).to_string()))];
    }
    let least_step = (high - low) / 7.0;
    let exponent = libm::log10(least_step).floor();
    let steps = [(1.0, 0.0), (2.0, 0.0), (5.0, 0.0), (1.0, 1.0)]
        .map(|(digit, more)| (digit * libm::exp10(exponent + more), exponent + more));
    let (step, exponent) = steps
        .into_iter()
        .find(|it| it.0 >= least_step)
        .unwrap_or(steps[3]);
    let text = |value: f64| match (1e-3..1e7).contains(&largest) {
        true => format!("{value:.*}", (-exponent) as usize),
        false if value == 0.0 => "0".to_owned(),
        false => format!(
            "{value:.*e}",
            (libm::log10(largest).floor() - exponent) as usize
        ),
    };
    let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
    let values = multiples.map(|multiple| multiple as f64 * step);
    values
        .map(|value| {
            (
                ((value - first) / (second - first)) as f32,
                signed(text(value)),
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::ticks;

    #[test]
    fn ticks_are_round_and_in_their_places() {
        let texts = |range| Vec::from_iter(ticks(range).into_iter().map(|it| it.1)).join(" ");
        assert_eq!(texts([-7.3, -4.0]), "−7.0 −6.5 −6.0 −5.5 −5.0 −4.5 −4.0");
        assert_eq!(texts([406.26, 520.51]), "420 440 460 480 500 520");
        assert_eq!(texts([0.0, 2.4e-9]), "0 5.0e−10 1.0e−9 1.5e−9 2.0e−9");
        assert_eq!(texts([3.0, 3.0]), "3");
        assert_eq!(ticks([10.0, 0.0])[1], (0.8, "2".to_owned()));
    }
}
