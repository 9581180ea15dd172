//! One point's BSDF, put together as the path tracer does it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use gridray_kernels::material::{
    AlbedoEntry, AlbedoTables, Bsdf, BsdfParams, BsdfSample, LayeredBsdf, Layers, Lobe,
};
use gridray_kernels::math::Vec3;
use gridray_kernels::sampling::Sampler;
use gridray_kernels::slice::Slice;

#[derive(Clone, Copy, Debug)]
pub struct Finish {
    pub params: BsdfParams,
    pub layers: Layers,
}

/// Enough for the integral of most lobes.
pub const SAMPLES: u32 = 1 << 13;

pub const WHITE: BsdfParams = BsdfParams {
    color: Vec3::new(1.0, 1.0, 1.0),
    metallic: 0.0,
    tint: Vec3::new(1.0, 1.0, 1.0),
    transmission: 0.0,
    roughness: 1.0,
    specular: 0.0,
    ior: 1.5,
    thin: 0,
};
pub const PLASTIC: BsdfParams = BsdfParams {
    specular: 1.0,
    ..WHITE
};
pub const METAL: BsdfParams = BsdfParams {
    metallic: 1.0,
    ..PLASTIC
};
pub const GLASS: BsdfParams = BsdfParams {
    transmission: 1.0,
    ..PLASTIC
};

pub fn view(cosine: f32) -> Vec3 {
    Vec3::new((1.0 - cosine * cosine).sqrt(), 0.0, cosine)
}

impl From<BsdfParams> for Finish {
    fn from(params: BsdfParams) -> Self {
        let layers = Layers::NONE;
        Self { params, layers }
    }
}

/// Of reflection, of sheen, and of entering and leaving glass.
fn tables(ior: f32) -> Arc<Vec<AlbedoEntry>> {
    static KNOWN: LazyLock<Mutex<HashMap<u32, Arc<Vec<AlbedoEntry>>>>> =
        LazyLock::new(Mutex::default);
    let lobes = [
        Lobe::Reflection,
        Lobe::Sheen,
        Lobe::Glass(1.0 / ior),
        Lobe::Glass(ior),
    ];
    let entries = |lobe: Lobe| (0..Lobe::ENTRIES).map(move |index| lobe.entry(index));
    let mut known = KNOWN.lock().unwrap();
    let integrate = || Arc::new(lobes.into_iter().flat_map(entries).collect());
    Arc::clone(known.entry(ior.to_bits()).or_insert_with(integrate))
}

impl Finish {
    pub fn bsdf(&self, cosine: f32, is_entering: bool) -> LayeredBsdf {
        self.bsdf_under(Vec3::z(), cosine, is_entering)
    }

    /// The clear coat has a normal of its own.
    pub fn bsdf_under(&self, coat_normal: Vec3, cosine: f32, is_entering: bool) -> LayeredBsdf {
        let entries = tables(if self.params.transmission > 0.0 {
            self.params.ior
        } else {
            1.5
        });
        let albedos = AlbedoTables {
            entries: Slice::from_slice(&entries),
            sheen_table: 1,
        };
        let (view, color) = (view(cosine), Some(self.layers.specular_color));
        let base = Bsdf::new(
            &self.params,
            color,
            (view, is_entering),
            (&albedos, 2),
            true,
        );
        LayeredBsdf::new(base, &self.layers, [view, coat_normal, Vec3::z()], &albedos)
    }

    /// The mean over many samples of the red light that each carries, times `measure` of its direction.
    /// It leaves out what refraction does to radiance.
    pub fn integrate(
        &self,
        samples: u32,
        cosine: f32,
        is_entering: bool,
        measure: impl Fn(Vec3) -> f32,
    ) -> f64 {
        let bsdf = self.bsdf(cosine, is_entering);
        let weight = |sample| {
            let sampler = Sampler::new(5, [0; 2], sample);
            let more = |draw| sampler.square(2 + draw);
            let scattered = bsdf.sample(sampler.square(0)[0], sampler.square(1), more)?;
            let BsdfSample {
                direction,
                weight,
                density,
                squeeze,
            } = scattered;
            assert!(
                direction.norm().is_finite() && density.is_finite(),
                "{self:?}: {scattered:?}"
            );
            Some(f64::from(weight.x / squeeze * measure(direction)))
        };
        (0..samples).filter_map(weight).sum::<f64>() / f64::from(samples)
    }

    /// The share of red light that it scatters.
    pub fn albedo(&self, cosine: f32, is_entering: bool) -> f64 {
        self.integrate(SAMPLES, cosine, is_entering, |_| 1.0)
    }
}
