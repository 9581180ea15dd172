//! Loading text from memory, and measuring meshes without the library's help.

use std::collections::HashMap;
use std::path::Path;

use gridray_formats::{LoadError, Place, load, load_bytes};
use gridray_scene::{Geometry, Scene, Texels, Texture, Triangle};
use nalgebra::{Point3, Vector3};

pub const TRIANGLE_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

pub fn try_read(extension: &str, bytes: impl AsRef<[u8]>) -> Result<Scene, LoadError> {
    load_bytes(
        Path::new(&format!("no-folder/test.{extension}")),
        bytes.as_ref(),
    )
}

#[track_caller]
pub fn read(extension: &str, bytes: impl AsRef<[u8]>) -> Scene {
    match try_read(extension, bytes) {
        Ok(scene) => scene,
        Err(error) => panic!("{error}"),
    }
}

/// Writes the files to a new folder and loads the first.
pub fn load_files(files: &[(&str, &str)]) -> Result<Scene, LoadError> {
    let files: Vec<_> = files
        .iter()
        .map(|&(name, text)| (name, text.as_bytes()))
        .collect();
    load_binary_files(&files)
}

pub fn load_binary_files(files: &[(&str, &[u8])]) -> Result<Scene, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    load(&folder.path().join(files[0].0))
}

#[track_caller]
pub fn assert_refused(extension: &str, text: &str, line: usize, words: &str) {
    let error = try_read(extension, text).expect_err(text);
    assert_eq!(error.place(), Some(Place::Line(line)), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[track_caller]
pub fn assert_same(a: &Scene, b: &Scene) {
    let contents = |scene: &Scene| {
        format!(
            "{:?}",
            Scene {
                files: Vec::new(),
                ..scene.clone()
            }
        )
    };
    assert_eq!(contents(a), contents(b));
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

pub fn points(geometry: &Geometry, triangle: &Triangle) -> [Point3<f64>; 3] {
    triangle
        .corners
        .map(|corner| geometry.positions[corner as usize])
}

pub fn area_vector(geometry: &Geometry, triangle: &Triangle) -> Vector3<f64> {
    let [a, b, c] = points(geometry, triangle);
    (b - a).cross(&(c - a)) / 2.0
}

/// The enclosed volume, which is positive when the triangles face outwards.
pub fn volume(geometry: &Geometry) -> f64 {
    geometry
        .triangles
        .iter()
        .map(|t| area_vector(geometry, t).dot(&points(geometry, t)[0].coords) / 3.0)
        .sum()
}

/// Whether every edge is used as often in one direction as in the other.
pub fn is_closed(geometry: &Geometry) -> bool {
    let mut balance = HashMap::new();
    for Triangle {
        corners: [a, b, c], ..
    } in &geometry.triangles
    {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *balance.entry((from.min(to), from.max(to))).or_insert(0) +=
                if from < to { 1 } else { -1 };
        }
    }
    balance.values().all(|&sum| sum == 0)
}

/// Checks what the scene model promises about any loaded scene.
pub fn assert_valid(scene: &Scene) {
    let geometry = &scene.geometry;
    let labels = |material: u32, object: u32| {
        assert!(
            (material as usize) < scene.materials.len()
                && (object as usize) < geometry.objects.len()
        )
    };
    let finite = |point: &Point3<f64>| assert!(point.iter().all(|x| x.is_finite()));
    geometry.positions.iter().for_each(finite);
    assert!(geometry.normals.iter().flatten().all(|x| x.is_finite()));
    assert!(geometry.uvs.len().max(geometry.swapped_corners.len()) <= geometry.triangles.len());
    assert!(
        geometry
            .uvs
            .as_flattened()
            .iter()
            .flatten()
            .all(|x| x.is_finite())
    );
    for (colors, count) in [
        (&geometry.colors, geometry.positions.len()),
        (&geometry.sphere_colors, geometry.spheres.len()),
    ] {
        assert!(colors.len() <= count && colors.iter().flatten().all(|x| (0.0..=1.0).contains(x)));
    }
    for triangle in &geometry.triangles {
        labels(triangle.material, triangle.object);
        assert!(
            triangle
                .corners
                .iter()
                .all(|&index| (index as usize) < geometry.positions.len())
        );
        assert!(
            triangle.normals == [u32::MAX; 3]
                || triangle
                    .normals
                    .iter()
                    .all(|&index| geometry.normals[index as usize] != Vector3::zeros())
        );
    }
    for sphere in &geometry.spheres {
        labels(sphere.material, sphere.object);
        finite(&sphere.center);
        assert!(sphere.radius.is_finite() && sphere.radius >= 0.0);
    }
    for cone in &geometry.cones {
        labels(cone.material, cone.object);
        [cone.base, cone.apex].iter().for_each(finite);
        assert!(
            [cone.base_radius, cone.apex_radius]
                .iter()
                .all(|radius| radius.is_finite() && *radius >= 0.0)
        );
    }
    assert!(!scene.warnings.concat().contains(char::is_control));
}

/// A PNG file of so many columns.
pub fn png(width: u32, texels: &[[u8; 4]]) -> Vec<u8> {
    encoded(image::ImageFormat::Png, width, texels)
}

pub fn encoded(format: image::ImageFormat, width: u32, texels: &[[u8; 4]]) -> Vec<u8> {
    let height = texels.len() as u32 / width;
    let image = image::RgbaImage::from_raw(width, height, texels.concat()).unwrap();
    let mut file = std::io::Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

#[track_caller]
pub fn texels(texture: &Option<Texture>) -> &[[u8; 4]] {
    match &texture.as_ref().expect("a texture").texels {
        Texels::Image { bitmap, .. } => &bitmap.texels,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
pub fn assert_one_warning(scene: &Scene, words: &str) {
    let warnings = &scene.warnings;
    assert!(
        matches!(&warnings[..], [only] if only.contains(words)),
        "{warnings:?}"
    );
}
