//! What the primary rays first meet: the guides of a denoiser and the mattes of a compositor.

use bytemuck::{Pod, Zeroable};

use crate::aggregate::Aggregate;
use crate::camera::RayGenerator;
use crate::entry::Step;
use crate::film::Region;
use crate::instance::InstancedScene;
use crate::material::{Lookup, Point, Slots};
use crate::math::{Vec3, normalize_or};
use crate::observer::RayKind;
use crate::scene_view::{SceneView, Sight, slots_if};
use crate::shapes::Content;
use crate::slice::SliceMut;
use crate::trace::General;

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct AovPixel {
    /// The sum of the base colours of its samples.
    pub albedo: Vec3,
    /// How far along the line of sight the hit at its centre lies; infinite for a miss.
    pub depth: f32,
    /// The sum of the shading normals of its samples, each turned towards the eye.
    pub normal: Vec3,
    /// The shape at its centre, or [`Hit::NO_SHAPE`](crate::shapes::Hit::NO_SHAPE).
    pub shape: u32,
}

pub type BasicAovs<'a> = AccumulateAovs<'a, false>;
/// Adds textures.
pub type FullAovs<'a> = AccumulateAovs<'a, true>;
pub type InstancedAovs<'a> = AccumulateAovs<'a, true, InstancedScene<'a>>;

/// Adds one sample to each pixel of a region. Sample 0 starts them afresh, and traces their centres.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct AccumulateAovs<'a, const FULL: bool, A = SceneView<'a>> {
    pub scene: A,
    pub camera: RayGenerator,
    pub region: Region,
    pub sample: u32,
    pub pixels: SliceMut<'a, AovPixel>,
    /// Among instances, the slot at each pixel's centre.
    pub slots: SliceMut<'a, u32>,
}

impl<const FULL: bool, A: Aggregate> Step for AccumulateAovs<'_, FULL, A> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let Self {
            scene,
            camera,
            region,
            sample,
            ..
        } = self;
        let Some([x, y]) = region.place(thread) else {
            return;
        };
        let (index, pixel) = (
            y * region.size[0] + x,
            [region.corner[0] + x, region.corner[1] + y],
        );
        let mut is_centre = *sample == 0;
        let mut aovs = if is_centre {
            AovPixel::zeroed()
        } else {
            self.pixels.get(index)
        };
        loop {
            let ray = if is_centre {
                camera.projection.ray(pixel, [0.5; 2])
            } else {
                camera.ray(pixel, *sample)
            };
            let sight = Sight {
                culls: camera.culls,
                is_definite: true,
            };
            let at =
                scene.intersect::<General, FULL>((RayKind::Primary, &ray), Some(sight), &mut ());
            let hit = at.hit;
            if is_centre {
                let t = if hit.is_some() { hit.w } else { f32::INFINITY };
                (aovs.depth, aovs.shape, is_centre) = (t - ray.near, hit.shape, false);
                if A::HAS_INSTANCES {
                    self.slots.set(index, at.slot);
                }
                continue;
            }
            if hit.is_some() {
                let direction = normalize_or(ray.direction, Vec3::z());
                let slots = slots_if(FULL, Point::BASE_COLOR.with(Slots::NORMAL));
                let lookup = Lookup::filtered(slots, camera.footprint(*sample, hit.w));
                let (surface, point) =
                    scene.surface_along(Content::Anything, (&ray, &at), direction, lookup);
                aovs.albedo += point.base_color();
                aovs.normal += surface.shading_normal;
            }
            return self.pixels.set(index, aovs);
        }
    }
}
