//! A camera of the tests' own, and checking a whole picture against a formula.

use crate::support::exact::{Vector, toml};
use crate::support::harness::On;
use crate::support::sandbox::Sandbox;

#[derive(Clone, Copy)]
pub enum Lens {
    /// The vertical angle, in degrees.
    Perspective(f64),
    /// The height of the picture.
    Orthographic(f64),
}

#[derive(Clone, Copy)]
pub struct View {
    pub from: Vector,
    pub at: Vector,
    pub up: Vector,
    pub lens: Lens,
    pub size: [usize; 2],
}

impl View {
    pub fn new(from: [f64; 3], at: [f64; 3], lens: Lens) -> Self {
        Self {
            from: from.into(),
            at: at.into(),
            up: Vector::y(),
            lens,
            size: [64, 48],
        }
    }

    /// The view of a scene that is scaled about the origin, then moved.
    pub fn placed(self, scale: f64, offset: Vector) -> Self {
        let lens = match self.lens {
            Lens::Orthographic(height) => Lens::Orthographic(height * scale),
            lens => lens,
        };
        Self {
            from: self.from * scale + offset,
            at: self.at * scale + offset,
            lens,
            ..self
        }
    }

    /// The start of a scene file that takes one sample at the centre of each pixel.
    pub fn toml(&self) -> String {
        let [from, at, up] = [self.from, self.at, self.up].map(toml);
        let lens = match self.lens {
            Lens::Perspective(degrees) => format!("fov = {degrees:?}"),
            Lens::Orthographic(height) => format!("height = {height:?}"),
        };
        format!(
            "render = {{ size = {:?}, spp = 1, integrator = 'whitted' }}\n\
             camera = {{ from = {from}, at = {at}, up = {up}, {lens} }}\n",
            self.size
        )
    }

    /// The origin and unit direction at a place in the picture, in pixels from its top left.
    fn ray(&self, x: f64, y: f64) -> (Vector, Vector) {
        let [width, height] = self.size.map(|side| side as f64);
        let forward = (self.at - self.from).normalize();
        let right = forward.cross(&self.up).normalize();
        let aside =
            (right * (x - width / 2.0) + forward.cross(&right) * (y - height / 2.0)) / height;
        match self.lens {
            Lens::Perspective(degrees) => {
                let spread = 2.0 * (degrees.to_radians() / 2.0).tan();
                (self.from, (forward + aside * spread).normalize())
            }
            Lens::Orthographic(height) => (self.from + aside * height, forward),
        }
    }

    /// Renders `scene` from here, and checks it against the radiance along each ray.
    #[track_caller]
    pub fn expect(&self, on: On, scene: &str, radiance: impl Fn(Vector, Vector) -> Vector) {
        self.expect_file(
            on,
            &Sandbox::with("scene.toml", self.toml() + scene),
            "",
            radiance,
        );
    }

    /// The same for the sandbox's `scene.toml`. Every pixel must lie within what `radiance` gives a
    /// hundredth of a pixel around its centre, which leaves only the sides of an edge open.
    #[track_caller]
    pub fn expect_file(
        &self,
        on: On,
        sandbox: &Sandbox,
        flags: &str,
        radiance: impl Fn(Vector, Vector) -> Vector,
    ) {
        const PLACES: [(f64, f64); 5] = [
            (0.5, 0.5),
            (0.49, 0.49),
            (0.49, 0.51),
            (0.51, 0.49),
            (0.51, 0.51),
        ];
        const TOLERANCE: f64 = 1e-5;
        let picture = sandbox.render(on, &format!("scene.toml {flags}"));
        assert_eq!(picture.size, self.size);
        let wrong = picture
            .pixels
            .iter()
            .enumerate()
            .filter_map(|(index, pixel)| {
                let (x, y) = (index % self.size[0], index / self.size[0]);
                let samples = PLACES.map(|(right, down)| {
                    let (origin, direction) = self.ray(x as f64 + right, y as f64 + down);
                    radiance(origin, direction)
                });
                let is_right = (0..3).all(|channel| {
                    let mut misses = samples
                        .iter()
                        .map(|sample| f64::from(pixel[channel]) - sample[channel]);
                    misses.clone().any(|miss| miss <= TOLERANCE)
                        && misses.any(|miss| miss >= -TOLERANCE)
                });
                (!is_right)
                    .then(|| format!("{x},{y} is {pixel:?}, not {:?}", samples[0].as_slice()))
            });
        let wrong: Vec<_> = wrong.collect();
        let scene = String::from_utf8(sandbox.read("scene.toml")).unwrap();
        assert!(
            wrong.is_empty(),
            "{} pixels are wrong: {:#?}\nin {flags}\n{scene:.1500}",
            wrong.len(),
            &wrong[..wrong.len().min(5)]
        );
        assert!(picture.mean() > 1e-3, "the picture is black");
    }
}

/// Where a ray meets the level plane at this height, if it does.
pub fn on_level(height: f64, origin: Vector, direction: Vector) -> Option<Vector> {
    let t = (height - origin.y) / direction.y;
    (t > 0.0).then(|| origin + direction * t)
}

/// A level square that faces up, as the start of an entry in a scene file.
pub fn square(height: f64, half_side: f64) -> String {
    let corners = [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)];
    let corners = corners.map(|(x, z)| toml(Vector::new(x * half_side, height, z * half_side)));
    format!("[[quad]]\nvertices = [{}]\n", corners.join(", "))
}
