//! A digest of all that decides the value of a sample, which is the same in every release.
//!
//! It takes in values and never indices, so it depends neither on how a reader shares vertices,
//! materials and pictures, nor on where the files lie, nor on how the kernels lay out their data.
//! The rule in `encoding.rs` holds here too.

use std::collections::HashMap;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::encoding::{digest, digest_each, put};
use super::format::Identity;
use crate::engine::{Frame, Lighting, RenderSettings, View};
use crate::scene::{
    Bitmap, Camera, Environment, Geometry, Image, Material, NO_UVS, Scene, Texels, Texture,
    Textures, ToneMapping, WHITE,
};

/// The digest of a scene's shapes and materials, which many frames may share.
#[derive(Clone, Copy)]
pub struct ShapeDigest(u128);

impl ShapeDigest {
    pub fn of(scene: &Scene) -> Self {
        Self(of_shapes(scene))
    }
}

/// It remembers the digest of the latest environment map, which the next frame most likely has too.
#[derive(Default)]
pub struct Fingerprinter {
    environment_map: Option<(Arc<Image>, u128)>,
}

impl Fingerprinter {
    pub fn identity(&mut self, frame: &Frame) -> Identity {
        self.identity_with(frame, ShapeDigest::of(frame.scene.source()))
    }

    /// The fingerprint leaves out the number of samples, the tone curve, denoising and the grid. An
    /// automatic view and automatic lights count as what they came to, so a release that chooses others
    /// cannot mix two pictures.
    pub fn identity_with(&mut self, frame: &Frame, ShapeDigest(shapes): ShapeDigest) -> Identity {
        // The range of occlusion follows from the shapes and the view.
        let Lighting {
            lights,
            environment,
            occlusion_range: _,
        } = &frame.lighting;
        let View {
            from,
            at,
            up,
            projection,
            aperture,
            focus,
            near,
            far,
        } = frame.view;
        let RenderSettings {
            integrator,
            size,
            depth,
            seed,
            spd,
            transparent,
            background,
            ao_range,
            clamp,
            spp,
            tone,
            denoise,
            time_limit: _,
            schedule: _,
        } = frame.settings;
        let environment = self.of_environment(environment);
        let fingerprint = in_hexadecimal(digest(|bytes| {
            put!(bytes, shapes, lights[..], environment);
            put!(bytes, from, at, up, projection, aperture, focus);
            put!(bytes, size, integrator.name(), depth, transparent);
            put!(bytes, spd, seed, ao_range, clamp);
            put_clipping(bytes, near, far);
        }));
        let curve = ToneMapping::NAMES
            .into_iter()
            .find(|&(_, curve)| curve == tone.mapping);
        Identity {
            fingerprint,
            size,
            spp,
            spd,
            transparent,
            exposure: tone.exposure,
            tone_mapping: curve.expect("each curve has a name").0.to_owned(),
            denoise,
            movie: None,
            motion: None,
            background: background.map(Into::into),
            overlay: (!frame.overlay.is_empty())
                .then(|| in_hexadecimal(xxh3_128(frame.overlay.description().as_bytes()))),
        }
    }

    fn of_environment(&mut self, environment: &Environment) -> u128 {
        let Environment {
            color,
            image,
            rotation,
            ambient,
            backdrop,
        } = environment;
        let image = image.as_ref().map(|image| {
            let known = self
                .environment_map
                .take()
                .filter(|(known, _)| Arc::ptr_eq(known, image));
            let entry = known.unwrap_or_else(|| {
                let pixels = digest_each(&image.pixels, |bytes, _, pixel| put!(bytes, pixel));
                (
                    Arc::clone(image),
                    digest(|bytes| put!(bytes, image.width, image.height, pixels)),
                )
            });
            self.environment_map.insert(entry).1
        });
        digest(|bytes| put!(bytes, color, image, rotation, ambient, backdrop))
    }
}

/// Without clipping planes nothing is added, as in the files that are already stored.
fn put_clipping(bytes: &mut Vec<u8>, near: Option<f64>, far: Option<f64>) {
    if near.or(far).is_some() {
        put!(bytes, near, far);
    }
}

/// Two movies may start alike, so each frame's camera and the last shapes count too.
pub fn movie_fingerprint(
    of_first_frame: &str,
    cameras: impl Iterator<Item = Camera>,
    last: Option<&Scene>,
) -> String {
    let of_camera = |camera| {
        let Camera {
            from,
            at,
            up,
            projection,
            aperture,
            focus,
            near,
            far,
            // It changes no frame that has this `from`, `at` and `up`.
            is_up_local: _,
            // These are the same in each frame, so the first one's view tells them.
            aim: _,
            zoom: _,
        } = camera;
        digest(|bytes| {
            put!(bytes, from, at, up, projection, aperture, focus);
            put_clipping(bytes, near, far);
        })
    };
    let cameras: Vec<_> = cameras.map(of_camera).collect();
    in_hexadecimal(digest(|bytes| {
        put!(bytes, of_first_frame, cameras[..], last.map(of_shapes));
    }))
}

fn in_hexadecimal(digest: u128) -> String {
    format!("{digest:032x}")
}

fn of_shapes(scene: &Scene) -> u128 {
    let Geometry {
        positions,
        normals,
        triangles,
        spheres,
        cones,
        uvs,
        colors,
        sphere_colors,
        objects: _,
        particle_objects: _,
        // Only ray queries read it.
        swapped_corners: _,
    } = &scene.geometry;
    let mut pictures = Pictures::default();
    let materials: Vec<_> = (scene.materials.iter())
        .map(|material| of_material(material, &mut pictures))
        .collect();
    let triangles = digest_each(triangles, |bytes, index, triangle| {
        for (corner, normal) in triangle.corners.into_iter().zip(triangle.normals) {
            let color = colors.get(corner as usize).filter(|&&own| own != WHITE);
            put!(bytes, positions[corner as usize], color);
            put!(bytes, normals.get(normal as usize));
        }
        put!(bytes, uvs.get(index).filter(|&&own| own != NO_UVS));
        put!(bytes, materials[triangle.material as usize]);
    });
    let spheres = digest_each(spheres, |bytes, index, sphere| {
        let color = sphere_colors.get(index).filter(|&&own| own != WHITE);
        put!(bytes, sphere.center, sphere.radius, color);
        put!(bytes, materials[sphere.material as usize]);
    });
    let cones = digest_each(cones, |bytes, _, cone| {
        put!(bytes, cone.base, cone.base_radius);
        put!(bytes, cone.apex, cone.apex_radius);
        put!(bytes, materials[cone.material as usize]);
    });
    digest(|bytes| put!(bytes, triangles, spheres, cones))
}

/// The digests of the pictures so far, since many materials may share one.
type Pictures = HashMap<*const Bitmap, u128>;

fn of_material(material: &Material, pictures: &mut Pictures) -> u128 {
    let Material {
        color,
        metallic,
        roughness,
        specular,
        transmission,
        ior,
        emission,
        one_sided,
        thin,
        alpha,
        alpha_mode,
        textures,
        normal_scale,
        phong,
    } = material;
    digest(|bytes| {
        put!(bytes, color, metallic, roughness, specular, transmission);
        put!(bytes, ior, emission, one_sided, thin, alpha, alpha_mode);
        put!(bytes, of_textures(textures, pictures), normal_scale, phong);
    })
}

fn of_textures(textures: &Textures, pictures: &mut Pictures) -> [Option<u128>; 7] {
    let Textures {
        color,
        alpha,
        metallic,
        roughness,
        transmission,
        emission,
        normal,
    } = textures;
    [
        color,
        alpha,
        metallic,
        roughness,
        transmission,
        emission,
        normal,
    ]
    .map(|slot| Some(of_texture(slot.as_ref()?, pictures)))
}

fn of_texture(Texture { texels, transform }: &Texture, pictures: &mut Pictures) -> u128 {
    digest(|bytes| match texels {
        Texels::Image {
            bitmap,
            wrap,
            nearest,
        } => {
            let picture = pictures
                .entry(Arc::as_ptr(bitmap))
                .or_insert_with(|| xxh3_128(bitmap.texels.as_flattened()));
            put!(bytes, "image", bitmap.width, bitmap.height, *picture);
            put!(bytes, wrap, nearest, transform);
        }
        Texels::Checker(colors) => put!(bytes, "checker", colors, transform),
    })
}
