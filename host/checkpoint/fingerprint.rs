//! A digest of all that decides the value of a sample.

use std::fmt::{self, Write};

use xxhash_rust::xxh3::Xxh3Default;

use crate::render::Job;
use crate::scene::{Geometry, Scene, Settings};

struct Digest(Xxh3Default);

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.update(text.as_bytes());
        Ok(())
    }
}

impl Digest {
    fn list<T, P: bytemuck::Pod>(&mut self, items: &[T], plain: impl Fn(&T) -> P) {
        self.0.update(&(items.len() as u64).to_le_bytes());
        for chunk in items.chunks(4096) {
            self.0.update(bytemuck::cast_slice(
                &chunk.iter().map(&plain).collect::<Vec<_>>(),
            ));
        }
    }

    fn geometry(&mut self, geometry: &Geometry) {
        self.list(&geometry.positions, |point| <[f64; 3]>::from(*point));
        self.list(&geometry.normals, |normal| <[f32; 3]>::from(*normal));
        self.list(&geometry.triangles, |triangle| {
            [triangle.corners, triangle.normals, [triangle.material; 3]]
        });
        self.list(&geometry.spheres, |sphere| {
            [
                sphere.center.x,
                sphere.center.y,
                sphere.center.z,
                sphere.radius,
                sphere.material.into(),
            ]
        });
        self.list(&geometry.cones, |cone| {
            [
                <[f64; 3]>::from(cone.base),
                cone.apex.into(),
                [cone.base_radius, cone.apex_radius, cone.material.into()],
            ]
        });
        self.list(&geometry.uvs, |&uvs| uvs);
        self.list(&geometry.colors, |&color| color);
        self.list(&geometry.sphere_colors, |&color| color);
    }
}

/// It is taken from the scene as read, so it depends neither on where the files lie nor on how the
/// kernels lay out their data. The number of samples, the tone curve and the grid are left out.
pub fn fingerprint(scene: &Scene, job: &Job) -> String {
    let mut digest = Digest(Xxh3Default::new());
    digest.geometry(&scene.geometry);
    digest.list(&job.materials.textures.texels, |&texel| texel);
    // Materials name their pictures only by size, so this tells which uses which.
    digest.list(&job.materials.textures.list, |texture| texture.first_texel);
    if let Some(image) = scene
        .environment
        .as_ref()
        .and_then(|sky| sky.image.as_ref())
    {
        digest.list(&image.pixels, |&pixel| pixel);
    }
    let settings = Settings {
        size: Some(job.size),
        integrator: Some(job.integrator),
        depth: Some(job.depth),
        seed: scene.settings.seed.or(Some(0)),
        transparent: Some(job.transparent),
        spp: None,
        exposure: None,
        tone_mapping: None,
        ..scene.settings.clone()
    };
    let Scene {
        materials,
        lights,
        environment,
        camera,
        conventions,
        ..
    } = scene;
    write!(
        digest,
        "{:?}",
        (
            materials,
            lights,
            environment,
            camera,
            conventions,
            settings,
            job.spd
        )
    )
    .expect("hashing cannot fail");
    format!("{:032x}", digest.0.digest128())
}
