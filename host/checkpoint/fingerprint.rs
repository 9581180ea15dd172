//! A digest of all that decides the value of a sample, which is the same in every release.
//!
//! It takes in values and never indices, so it depends neither on how a reader shares vertices,
//! materials and pictures, nor on where the files lie, nor on how the kernels lay out their data.
//! The rule in `encoding.rs` holds here too.

use std::collections::HashMap;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::encoding::{digest, digest_each, put};
use crate::render::{Job, Shot, Staging};
use crate::scene::{
    Bitmap, Camera, Environment, Geometry, Material, NO_UVS, Scene, Settings, Texels, Texture,
    Textures, WHITE,
};

/// The number of samples, the tone curve and the grid are left out. An automatic view and automatic
/// lights count as what they came to, so a release that chooses others cannot mix two pictures.
pub fn fingerprint(scene: &Scene, job: &Job) -> String {
    let Staging {
        shot,
        lights,
        environment,
    } = &job.staging;
    let Shot {
        from,
        at,
        up,
        projection,
    } = shot;
    let Settings {
        seed,
        ao_range,
        clamp,
        // The job has these with their defaults.
        size: _,
        integrator: _,
        depth: _,
        transparent: _,
        spp: _,
        exposure: _,
        tone_mapping: _,
    } = &scene.settings;
    in_hexadecimal(digest(|bytes| {
        put!(bytes, of_shapes(scene), lights[..], of_sky(environment));
        put!(bytes, from, at, up, projection);
        put!(bytes, scene.camera.aperture, scene.camera.focus);
        put!(
            bytes,
            job.size,
            job.integrator.name(),
            job.depth,
            job.transparent
        );
        put!(bytes, job.spd, seed.unwrap_or(0), ao_range, clamp);
        if let Some(near) = scene.camera.near {
            put!(bytes, "near", near);
        }
    }))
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
            // Neither changes a frame that has this `from`, `at` and `up`.
            is_up_local: _,
            far: _,
        } = camera;
        digest(|bytes| {
            put!(bytes, from, at, up, projection, aperture, focus);
            if let Some(near) = near {
                put!(bytes, "near", near);
            }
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

fn of_sky(environment: &Environment) -> u128 {
    let Environment {
        color,
        image,
        rotation,
        ambient,
        backdrop,
    } = environment;
    let image = image.as_ref().map(|image| {
        let pixels = digest_each(&image.pixels, |bytes, _, pixel| put!(bytes, pixel));
        digest(|bytes| put!(bytes, image.width, image.height, pixels))
    });
    digest(|bytes| put!(bytes, color, image, rotation, ambient, backdrop))
}
