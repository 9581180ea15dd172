//! What is drawn over a figure: outlines, fog, a legend and a label.
//!
//! They are made on the host, from the depths that the AOV kernel finds, as one layer with an alpha
//! channel. That overlay needs none of the picture's samples, so a part can carry it to a merge.

mod canvas;
mod depths;
mod lettering;
mod outline;

use std::ops::Range;

use self::canvas::Canvas;
use gridray_kernels::camera::RayGenerator;

use self::depths::DepthCamera;
use self::lettering::Lettering;
use super::auto::{Margins, Survey, depth_range};
use super::camera::Frustum;
use super::device_scene::DeviceScene;
use super::packed_scene::PackedScene;
use crate::accel::RenderSpace;
use crate::device::DeviceError;
use crate::scene::{Channel, Color, Figure, Legend, Moment, Preset, Scene};

/// A preset leaves out the outlines of spheres whose radius is fewer pixels than this in a picture of
/// 720 rows, since they would turn a cloud black.
const SMALLEST_OUTLINED: f64 = 3.0;
/// The share of the background in what is farthest away.
const THICKEST_FOG: f32 = 0.7;

/// What a figure's settings come to for one frame.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    has_outlines: bool,
    /// The depths at which fog starts, and at which it is thickest.
    fog: Option<[f32; 2]>,
    legends: Vec<Legend>,
    label: Option<String>,
    /// What fills in the label.
    pub moment: Moment,
    /// What the camera sees behind the shapes, in a display's light, if that is one colour.
    behind: Option<Color>,
    is_transparent: bool,
}

/// The colour behind a figure, if its settings give one. A scene's own backdrop wins over a preset's.
pub fn background(figure: &Figure, has_backdrop: bool) -> Option<Color> {
    let is_white = figure.preset == Some(Preset::Paper) && !has_backdrop;
    figure.background.or(is_white.then(|| Color::repeat(1.0)))
}

/// The legends that are shown. A preset leaves out a key that tells nothing apart.
fn legends(figure: &Figure, scene: &Scene) -> Vec<Legend> {
    let fewest = match figure.legend {
        Some(true) => 1,
        None if figure.preset.is_some() => 2,
        _ => return Vec::new(),
    };
    let is_shown = |legend: &&Legend| match legend {
        Legend::Key { entries, .. } => {
            entries.len() >= fewest || (scene.annotations.volume.is_some() && !entries.is_empty())
        }
        Legend::Scale { .. } => true,
    };
    scene
        .annotations
        .legends
        .iter()
        .filter(is_shown)
        .cloned()
        .collect()
}

/// The parts of a picture that its legends and label take.
pub fn margins(figure: &Figure, scene: &Scene, size: [u32; 2]) -> Margins {
    let legends = legends(figure, scene);
    match legends.is_empty() && figure.label.is_none() {
        true => Margins::default(),
        false => Lettering::new(size).margins(&legends, figure.label.as_deref()),
    }
}

impl Overlay {
    pub fn new(
        figure: &Figure,
        survey: Survey,
        frustum: &Frustum,
        behind: Option<Color>,
        is_transparent: bool,
    ) -> Self {
        let geometry = &survey.scene.geometry;
        let is_fine_cloud = || {
            let sphere = geometry
                .spheres
                .get(geometry.spheres.len() / 2)
                .filter(|_| geometry.primitive_count() == geometry.spheres.len());
            sphere.is_some_and(|sphere| {
                let height =
                    frustum.height_at(frustum.axes.forward.dot(&(sphere.center - frustum.from)));
                geometry.spheres.len() > 1000 && 720.0 * sphere.radius < SMALLEST_OUTLINED * height
            })
        };
        // A close view has its surroundings behind it, which fog sets back.
        let has_fog = figure
            .fog
            .unwrap_or(figure.preset.is_some() && !survey.scene.annotations.focus.is_empty());
        Self {
            has_outlines: figure
                .outline
                .unwrap_or_else(|| figure.preset.is_some() && !is_fine_cloud()),
            fog: has_fog.then(|| depth_range(survey, frustum).map(|depth| depth as f32)),
            legends: legends(figure, survey.scene),
            label: figure.label.clone(),
            moment: survey.scene.annotations.moment,
            behind,
            is_transparent,
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_outlines && self.fog.is_none() && self.legends.is_empty() && self.label.is_none()
    }

    pub fn has_outlines(&self) -> bool {
        self.has_outlines
    }

    pub fn has_fog(&self) -> bool {
        self.fog.is_some()
    }

    pub fn has_legend(&self) -> bool {
        !self.legends.is_empty()
    }

    /// Whether the label asks for a time that the file does not tell. The frame's number stands in.
    pub fn lacks_time(&self) -> bool {
        self.moment.time.is_none()
            && self
                .label
                .as_ref()
                .is_some_and(|label| label.contains("{time}"))
    }

    /// Text that differs between two overlays of one view, unless they look the same.
    pub fn description(&self) -> String {
        let Self {
            has_outlines,
            fog,
            legends,
            behind,
            ..
        } = self;
        format!("{:?}", (has_outlines, fog, legends, self.text(), behind))
    }

    /// The label, filled in.
    fn text(&self) -> Option<String> {
        let Moment { frame, time } = self.moment;
        // Files keep times as f32, whose last digit is noise.
        let rounded = |time: f64| {
            if time.fract() == 0.0 {
                time
            } else {
                format!("{time:.5e}").parse().unwrap_or(time)
            }
        };
        let time = time.map_or(frame as f64, rounded).to_string();
        Some(
            self.label
                .as_ref()?
                .replace("{frame}", &frame.to_string())
                .replace("{time}", &time),
        )
    }

    /// The share of the background at a depth.
    fn haze(&self, depth: f32) -> f32 {
        self.fog.map_or(0.0, |[near, far]| {
            THICKEST_FOG * ((depth - near) / (far - near)).clamp(0.0, 1.0)
        })
    }

    /// Its channels, for a picture of `size`. The device's scene must be set to the frame, whose
    /// materials it loses.
    pub fn draw(
        &self,
        scene: (&mut DeviceScene, &PackedScene),
        camera: (&Frustum, RayGenerator, RenderSpace),
        size: [u32; 2],
    ) -> Result<Vec<Channel>, DeviceError> {
        let mut canvas = Canvas::new(size)?;
        let behind = self.behind.unwrap_or(Color::repeat(1.0));
        if self.has_outlines || self.fog.is_some() {
            let mut camera = DepthCamera::new(scene, camera, size);
            for rows in camera.strips() {
                self.draw_strip(&mut camera, rows, behind, &mut canvas)?;
            }
        }
        let lettering = Lettering::new(size);
        // A panel in the background's colour keeps the text legible over shapes.
        let panel = (!self.is_transparent).then_some(behind);
        lettering.draw(
            &mut canvas,
            &self.legends,
            self.text().as_deref(),
            (behind, panel),
        );
        Ok(canvas.into_channels())
    }

    fn draw_strip(
        &self,
        camera: &mut DepthCamera,
        rows: Range<u32>,
        behind: Color,
        canvas: &mut Canvas,
    ) -> Result<(), DeviceError> {
        let width = outline::width(camera.size);
        let layers = camera.trace(rows.clone(), width.ceil() as u32 + 1)?;
        if self.fog.is_some() {
            // Over a plain background, fog changes only the part of a pixel that shapes cover.
            let is_plain = self.behind.is_some() && !self.is_transparent;
            canvas.paint_rows(rows.clone(), behind, |row, alphas| {
                for (column, alpha) in alphas.iter_mut().enumerate() {
                    let hits = layers[0]
                        .depths
                        .of_pixel(column, row)
                        .filter(|depth| depth.is_finite());
                    let (sum, count) = hits.fold((0.0, 0), |(sum, count), depth| {
                        (sum + self.haze(depth), count + 1)
                    });
                    *alpha = sum
                        / if is_plain {
                            count.max(1)
                        } else {
                            layers[0].depths.per_pixel()
                        } as f32;
                }
            });
        }
        if self.has_outlines {
            let edges = outline::Edges::find(&layers, camera.frustum, width, |depth| {
                1.0 - self.haze(depth)
            });
            canvas.paint_rows(rows, Color::zeros(), |row, alphas| edges.ink(row, alphas));
        }
        Ok(())
    }
}
