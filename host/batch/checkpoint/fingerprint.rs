//! A digest of all that decides the value of a sample, which is the same in every release.
//!
//! It takes in values and never indices, so it depends neither on how a reader shares vertices,
//! materials and pictures, nor on where the files lie, nor on how the kernels lay out their data.
//! The rule in `encoding.rs` holds here too.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::encoding::{digest, digest_each, put};
use super::format::Identity;
use crate::engine::{Frame, Lighting, RenderSettings, View};
use crate::scene::{
    Attenuation, Bitmap, Camera, Color, Environment, Geometry, Image, Instance, Material,
    NO_TANGENTS, NO_UVS, Prototype, Scene, Texels, Texture, Textures, ToneMapping, WHITE,
};

/// The digest of a scene's shapes and materials, which many frames may share.
#[derive(Clone, Copy)]
pub struct ShapeDigest {
    shapes: u128,
    /// Of which shapes have culled backs, if any do. It counts only where the camera culls them.
    culled: Option<u128>,
}

impl ShapeDigest {
    pub fn of(scene: &Scene) -> Self {
        Self {
            shapes: of_shapes(scene),
            culled: of_culled(scene),
        }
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
    /// automatic view and automatic lights count as what they came to, so a release that chooses others cannot mix two
    /// pictures. A picture that a later revision of the renderer has changed has that after a dash.
    pub fn identity_with(
        &mut self,
        frame: &Frame,
        ShapeDigest { shapes, culled }: ShapeDigest,
    ) -> Identity {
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
            two_sided,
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
        let mut fingerprint = in_hexadecimal(digest(|bytes| {
            put!(bytes, shapes, lights[..], environment);
            put!(bytes, from, at, up, projection, aperture, focus);
            put!(bytes, size, integrator.name(), depth, transparent);
            put!(bytes, spd, seed, ao_range, clamp);
            put_clipping(bytes, near, far);
            if let Some(culled) = culled.filter(|_| !two_sided) {
                put!(bytes, "culled", culled);
            }
        }));
        if let revision @ 2.. = frame.revision() {
            fingerprint += &format!("-{revision}");
        }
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
    let mut pictures = Pictures::default();
    let materials = scene
        .materials
        .iter()
        .map(|material| of_material(material, &mut pictures));
    of_geometry(&scene.geometry, &Vec::from_iter(materials))
}

fn of_geometry(geometry: &Geometry, materials: &[u128]) -> u128 {
    let Geometry {
        prototypes,
        positions,
        normals,
        triangles,
        spheres,
        cones,
        uvs,
        more_uvs,
        tangents,
        colors,
        sphere_colors,
        objects: _,
        origins: _,
        particle_objects: _,
        // Only ray queries read it.
        swapped_corners: _,
    } = geometry;
    let triangles = digest_each(triangles, |bytes, index, triangle| {
        for (corner, normal) in triangle.corners.into_iter().zip(triangle.normals) {
            let color = colors.get(corner as usize).filter(|&&own| own != WHITE);
            put!(bytes, positions[corner as usize], color);
            put!(bytes, normals.get(normal as usize));
        }
        put!(bytes, uvs.get(index).filter(|&&own| own != NO_UVS));
        put!(bytes, materials[triangle.material as usize]);
        for (set, uvs) in (1_u32..).zip(more_uvs) {
            if let Some(own) = uvs.get(index).filter(|&&own| own != NO_UVS) {
                put!(bytes, "uvs", set, own);
            }
        }
        if let Some(own) = tangents.get(index).filter(|&&own| own != NO_TANGENTS) {
            put!(bytes, "tangents", own);
        }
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
    digest(|bytes| {
        put!(bytes, triangles, spheres, cones);
        for Prototype { shapes, instances } in prototypes {
            let places = digest_each(instances, |bytes, _, Instance { transform, .. }| {
                put!(
                    bytes,
                    transform.linear.as_slice()[..],
                    transform.translation
                );
            });
            put!(bytes, of_geometry(shapes, materials), places);
        }
    })
}

fn of_culled(scene: &Scene) -> Option<u128> {
    let is_culled = |material: u32| scene.materials[material as usize].cull_backfaces;
    scene
        .materials
        .iter()
        .any(|own| own.cull_backfaces)
        .then_some(())?;
    let shapes: Vec<_> = (scene.geometry.with_prototypes())
        .flat_map(|(own, _)| {
            own.shapes()
                .map(|shape| is_culled(shape.labels().material))
                .collect::<Vec<_>>()
        })
        .collect();
    shapes
        .contains(&true)
        .then(|| digest_each(&shapes, |bytes, _, is_culled| put!(bytes, is_culled)))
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
        specular_color,
        attenuation,
        sheen,
        sheen_roughness,
        clearcoat,
        clearcoat_roughness,
        clearcoat_normal_scale,
        unlit,
        // It has a digest of its own.
        cull_backfaces: _,
    } = material;
    let (textures, layer_textures) = of_textures(textures, pictures);
    digest(|bytes| {
        put!(bytes, color, metallic, roughness, specular, transmission);
        put!(bytes, ior, emission, one_sided, thin, alpha, alpha_mode);
        put!(bytes, textures, normal_scale, phong);
        if *specular_color != Color::repeat(1.0) {
            put!(bytes, "specular color", specular_color);
        }
        if let Some(Attenuation { color, distance }) = attenuation {
            put!(bytes, "attenuation", color, distance);
        }
        if sheen.max() > 0.0 {
            put!(bytes, "sheen", sheen, sheen_roughness);
        }
        if *clearcoat > 0.0 {
            put!(
                bytes,
                "clearcoat",
                clearcoat,
                clearcoat_roughness,
                clearcoat_normal_scale
            );
        }
        if *unlit {
            put!(bytes, "unlit");
        }
        if layer_textures.iter().any(Option::is_some) {
            put!(bytes, "textures", layer_textures);
        }
    })
}

/// Those that version 1 has, and the rest.
fn of_textures(
    textures: &Textures,
    pictures: &mut Pictures,
) -> ([Option<u128>; 7], [Option<u128>; 8]) {
    let Textures {
        color,
        alpha,
        metallic,
        roughness,
        transmission,
        emission,
        normal,
        specular,
        specular_color,
        glossiness,
        sheen,
        sheen_roughness,
        clearcoat,
        clearcoat_roughness,
        clearcoat_normal,
    } = textures;
    let mut of_slot = |slot: &Option<Texture>| Some(of_texture(slot.as_ref()?, pictures));
    (
        [
            color,
            alpha,
            metallic,
            roughness,
            transmission,
            emission,
            normal,
        ]
        .map(&mut of_slot),
        [
            specular,
            specular_color,
            glossiness,
            sheen,
            sheen_roughness,
            clearcoat,
            clearcoat_roughness,
            clearcoat_normal,
        ]
        .map(&mut of_slot),
    )
}

fn of_texture(texture: &Texture, pictures: &mut Pictures) -> u128 {
    let Texture {
        texels,
        transform,
        uv_set,
    } = texture;
    let on_first_set = digest(|bytes| match texels {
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
    });
    match *uv_set as u64 {
        0 => on_first_set,
        set => digest(|bytes| put!(bytes, on_first_set, "set", set)),
    }
}
