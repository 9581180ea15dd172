//! Texture lookups, with the textures passed as the renderer passes them: as plain views.

use crate::entry::Step;
use crate::material::Textures;
use crate::math::Float4;
use crate::slice::{Slice, SliceMut};

/// Looks up each place, as sRGB and as linear values. The places take turns with the textures.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct SampleTextures<'a> {
    pub textures: Textures<'a>,
    pub places: Slice<'a, [f32; 2]>,
    pub colors: SliceMut<'a, [Float4; 2]>,
}

impl Step for SampleTextures<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let (texture, uv) = (index % self.textures.list.len(), self.places.get(index));
        let colors = [
            self.textures.at::<true>(texture, uv),
            self.textures.at::<false>(texture, uv),
        ];
        self.colors.set(index, colors);
    }
}
