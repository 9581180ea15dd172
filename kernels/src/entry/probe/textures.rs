//! Texture lookups, with the textures passed as the renderer passes them: as plain views.

use crate::entry::Step;
use crate::material::{Footprint, Slots, Textures};
use crate::math::Float4;
use crate::slice::{Slice, SliceMut};

/// Looks up each place, at a point and over a footprint. The places take turns with the textures.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct SampleTextures<'a> {
    pub textures: Textures<'a>,
    pub places: Slice<'a, [f32; 2]>,
    pub footprint: Footprint,
    pub colors: SliceMut<'a, [Float4; 2]>,
}

impl Step for SampleTextures<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let Self { textures, .. } = self;
        let (texture, uv) = (
            textures.list.get(index % textures.list.len()),
            self.places.get(index),
        );
        let is_srgb = texture.slots.has(Slots::SRGB);
        let colors = [
            textures.at(&texture, is_srgb, uv, None),
            textures.at(&texture, is_srgb, uv, Some(self.footprint)),
        ];
        self.colors.set(index, colors);
    }
}
