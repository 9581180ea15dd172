//! Colour maps, and colouring meshes.

use gridray_scene::srgb_to_linear;

use super::*;

#[test]
fn colour_maps_are_those_of_matplotlib() {
    // Its entries 0, 100 and 255.
    for (name, expected) in [
        ("viridis", [[68, 1, 84], [42, 118, 142], [253, 231, 37]]),
        ("magma", [[0, 0, 4], [137, 40, 129], [252, 253, 191]]),
        ("coolwarm", [[59, 76, 192], [190, 210, 246], [180, 4, 38]]),
        ("turbo", [[48, 18, 59], [63, 246, 138], [122, 4, 3]]),
        ("gray", [[0, 0, 0], [100, 100, 100], [255, 255, 255]]),
    ] {
        let keys = format!("color_by = 'x'; color_range = [0, 255]; colormap = '{name}'");
        let scene = draw("a.xyz", "-9 0 0\n100 0 0\n255 0 0\n", &keys);
        assert_eq!(scene.annotations.color_range, Some([0.0, 255.0]));
        for (sphere, srgb) in scene.geometry.spheres.iter().zip(expected) {
            let color = scene.materials[sphere.material as usize].color / 0.9;
            for (&found, byte) in color.iter().zip(srgb) {
                let [low, high] =
                    [-4, 4].map(|it: i32| srgb_to_linear(f64::from(byte + it) / 255.0));
                assert!(
                    (low..high).contains(&found.into()),
                    "{name}: {color} is not {srgb:?}"
                );
            }
        }
    }
}

#[test]
fn a_mesh_takes_its_colours_from_a_property_of_its_vertices_or_faces() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
        property float heat\nelement face 2\nproperty list uchar int vertex_indices\nproperty float stress\nend_header\n\
        0 0 0 5\n1 0 0 5\n0 1 0 5\n1 1 0 9\n3 0 1 2 7\n3 1 3 2 -1\n";
    let corners = |name: &str| {
        let scene = draw(
            "a.ply",
            ply,
            &format!("color_by = '{name}'; colormap = 'gray'"),
        );
        assert!(
            !scene.warnings.concat().contains("color"),
            "{:?}",
            scene.warnings
        );
        let mesh = &scene.geometry;
        let reds = mesh
            .triangles
            .iter()
            .flat_map(|it| it.corners.map(|corner| mesh.colors[corner as usize][0]));
        (Vec::from_iter(reds), scene.annotations.color_range.unwrap())
    };
    assert_eq!(
        corners("heat"),
        (vec![0.0, 0.0, 0.0, 0.0, 1.0, 0.0], [5.0, 9.0])
    );
    assert_eq!(
        corners("stress"),
        (vec![1.0, 1.0, 1.0, 0.0, 0.0, 0.0], [-1.0, 7.0])
    );
    assert_says(try_draw("a.ply", ply, "color_by = 'cold'"), "heat");
}
