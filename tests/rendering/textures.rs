//! Textures, vertex colours and holes, under every integrator.

use std::f64::consts::PI;

use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{FLOOR, FROM_ABOVE, INTEGRATORS, assert_floor, device_tests};

pub fn tests() -> Vec<Test> {
    device_tests![
        an_image_is_decoded_filtered_and_wrapped,
        a_checker_lies_on_shapes_without_coordinates,
        an_image_wraps_round_a_ball,
        vertex_colors_are_interpolated,
        a_normal_map_tilts_right_and_up,
        holes_let_eye_rays_and_shadow_rays_through,
        each_factor_takes_its_own_channel,
        a_far_texture_does_not_sparkle,
        filtering_keeps_detail_that_pixels_can_hold,
        the_colour_of_holes_does_not_bleed,
    ]
}

/// Under this light, a level surface shows its albedo.
const NOON: &str = "directional_light = [{ direction = [0, -1, 0], intensity = 3.14159265 }]\n";

/// Two rows of two.
const TEXELS: [[u8; 4]; 4] = [
    [255, 0, 0, 255],
    [0, 128, 0, 0],
    [0, 0, 255, 0],
    [64, 64, 64, 255],
];

fn with_image(texels: [[u8; 4]; 4]) -> Sandbox {
    let sandbox = Sandbox::new();
    image::save_buffer(
        sandbox.path("image.png"),
        texels.as_flattened(),
        2,
        2,
        image::ColorType::Rgba8,
    )
    .unwrap();
    sandbox
}

#[track_caller]
fn assert_shows(
    sandbox: &Sandbox,
    on: On,
    scene: &str,
    tolerance: f64,
    expected: impl Fn(f64, f64) -> [f64; 3],
) {
    sandbox.write("scene.toml", format!("{FROM_ABOVE}{scene}"));
    for integrator in INTEGRATORS {
        let picture = sandbox.render(
            on,
            &format!("scene.toml --integrator {integrator} --size 8x8 --spp 1024 --depth 1"),
        );
        assert_floor(
            &format!("{integrator}: {scene}"),
            &picture,
            tolerance,
            &expected,
        );
    }
}

fn linear([red, green, blue, _]: [u8; 4]) -> [f64; 3] {
    [red, green, blue].map(|code| {
        if code == 0 {
            0.0
        } else {
            ((f64::from(code) / 255.0 + 0.055) / 1.055).powf(2.4)
        }
    })
}

fn an_image_is_decoded_filtered_and_wrapped(on: On) {
    let wrap = |mode, texel: i64| match mode {
        "repeat" => texel.rem_euclid(2),
        "mirror" => [0, 1, 1, 0][texel.rem_euclid(4) as usize],
        _ => texel.clamp(0, 1),
    } as usize;
    for (across, down, filter) in [
        ("repeat", "clamp", "bilinear"),
        ("mirror", "repeat", "bilinear"),
        ("clamp", "mirror", "nearest"),
    ] {
        let texture = format!(
            "{{ image = 'image.png', wrap = ['{across}', '{down}'], filter = '{filter}', scale = 2, offset = [-0.5, -0.5] }}"
        );
        let texel =
            |column: i64, row: i64| linear(TEXELS[2 * wrap(down, row) + wrap(across, column)]);
        let weight = |distance: f64| {
            if filter == "nearest" {
                f64::from(distance.abs() < 0.5)
            } else {
                (1.0 - distance.abs()).max(0.0)
            }
        };
        assert_shows(
            &with_image(TEXELS),
            on,
            &format!("{NOON}{FLOOR}material.color_texture = {texture}"),
            3e-3,
            |x, z| {
                let share = |index: i64, channel: usize| {
                    let (column, row) = (index % 6 - 2, index / 6 - 2);
                    weight(2.0 * x + 0.5 - column as f64)
                        * weight(2.0 * z + 0.5 - row as f64)
                        * texel(column, row)[channel]
                };
                [0, 1, 2].map(|channel| (0..36).map(|index| share(index, channel)).sum())
            },
        );
    }
}

fn a_checker_lies_on_shapes_without_coordinates(on: On) {
    let scene = format!(
        "{NOON}box = [{{ min = [-3, -1, -3], max = [3, 0, 3], material.color_texture = {{ checker = [0.9, [0.1, 0.2, 0.3]], scale = [2, 1] }} }}]"
    );
    assert_shows(&Sandbox::new(), on, &scene, 2e-3, |x, z| {
        if ((2.0 * x).floor() + z.floor()) % 2.0 == 0.0 {
            [0.9; 3]
        } else {
            [0.1, 0.2, 0.3]
        }
    });
}

/// From above, the top row shows, with its left half towards -x.
fn an_image_wraps_round_a_ball(on: On) {
    let scene = "sphere = [{ center = [0, -2, 0], radius = 2, material = { color = 0, emission_texture = { image = 'image.png', filter = 'nearest' } } }]";
    assert_shows(&with_image(TEXELS), on, scene, 2e-3, |x, _| {
        linear(TEXELS[usize::from(x > 0.0)])
    });
}

fn vertex_colors_are_interpolated(on: On) {
    let scene = format!(
        "{NOON}[[mesh]]
        vertices = [[-1, 0, 1], [1, 0, 1], [1, 0, -1], [-1, 0, -1]]
        faces = [[1, 2, 0], [3, 0, 2]]
        colors = [[0, 1, 1], [1, 1, 1], [1, 0, 1], [0, 0, 1]]
        material.color = 0.5"
    );
    assert_shows(&Sandbox::new(), on, &scene, 1e-3, |x, z| {
        [(x + 1.0) / 4.0, (z + 1.0) / 4.0, 0.5]
    });
}

fn a_normal_map_tilts_right_and_up(on: On) {
    let sandbox = with_image([[191, 159, 230, 255]; 4]);
    let [right, up, out] = [191.0, 159.0, 230.0].map(|code: f64| code / 127.5 - 1.0);
    // Mirrored coordinates put the image's right on the floor's left.
    for (uvs, sign) in [("", 1.0), ("uvs = [[1, 1], [0, 1], [0, 0], [1, 0]]", -1.0)] {
        let scene = format!(
            "directional_light = [{{ direction = [-2, -6, 3], intensity = 1 }}]\n{FLOOR}material = {{ color = 1, normal_texture = 'image.png' }}\n{uvs}"
        );
        let cosine =
            (2.0 * sign * right + 6.0 * out + 3.0 * up) / (7.0 * right.hypot(up).hypot(out));
        assert_shows(&sandbox, on, &scene, 1e-4, |_, _| [cosine / PI; 3]);
    }
}

fn holes_let_eye_rays_and_shadow_rays_through(on: On) {
    let sandbox = with_image(TEXELS);
    let mask = "color = 0, alpha_texture = { image = 'image.png', filter = 'nearest' }";
    let sheet = |height: f64, material: &str| {
        format!(
            "{NOON}{FLOOR}material.color = 1\n{FLOOR}translate = [0, {height}, 0]\nmaterial = {{ {material} }}"
        )
    };
    // The camera is between these two heights.
    for (height, crossings) in [(1.0, 1), (0.25, 2)] {
        let masked = sheet(height, &format!("{mask}, alpha_cutoff = 0.5"));
        assert_shows(&sandbox, on, &masked, 2e-3, |x, z| {
            [f64::from(x * z < 0.0); 3]
        });
        let blended = sheet(height, "color = 0, alpha = 0.25");
        assert_shows(&sandbox, on, &blended, 0.05, |_, _| {
            [0.75f64.powi(crossings); 3]
        });
    }
}

/// A texture of one value must give the picture of the factor itself.
fn each_factor_takes_its_own_channel(on: On) {
    let sandbox = with_image([[51, 102, 153, 204]; 4]);
    let plain = "transmission = 0.2, roughness = 0.4, metallic = 0.6, specular = 0.8, sheen_roughness = 0.8, clearcoat = 0.2, clearcoat_roughness = 0.4, \
        sheen = [0.0331048, 0.1328683, 0.3185468], specular_color = [0.0331048, 0.1328683, 0.3185468]";
    let keys = [
        "transmission",
        "roughness",
        "metallic",
        "specular",
        "specular_color",
        "sheen",
        "sheen_roughness",
        "clearcoat",
        "clearcoat_roughness",
    ];
    let textured = keys
        .map(|key| format!("{key}_texture = 'image.png'"))
        .join(", ");
    for integrator in INTEGRATORS {
        let [plain, textured] = [plain, &textured].map(|finish| {
            sandbox.write("scene.toml", format!("{FROM_ABOVE}{NOON}environment.color = 0.3\nsphere = [{{ center = [0, -1, 0], radius = 1, material = {{ color = 0.8, {finish} }} }}]"));
            sandbox.render(on, &format!("scene.toml --integrator {integrator} --size 8x8 --spp 16"))
        });
        assert_eq!(plain.differing_pixels(&textured, 1e-3), 0, "{integrator}");
    }
}

/// An image whose sides are odd, with `texel(x, y)` in it.
fn with_pattern(texel: impl Fn(u32, u32) -> [u8; 4]) -> Sandbox {
    let sandbox = Sandbox::new();
    let image = image::RgbaImage::from_fn(201, 135, |x, y| texel(x, y).into());
    image.save(sandbox.path("image.png")).unwrap();
    sandbox
}

/// Black and white have the mean ½ in linear light. One sample shows that on any shape, at a grazing
/// angle, and in a mirror.
fn a_far_texture_does_not_sparkle(on: On) {
    let sandbox = with_pattern(|x, y| [255 * ((x + y) % 2) as u8; 4]);
    let mirror = format!(
        "{FLOOR}material = {{ color = 1, metallic = 1 }}\n{FLOOR}scale = 9\ntranslate = [0, 1, 0]"
    );
    let no_light = "point_light = [{ position = [0, 9, 0], intensity = 0 }]";
    let views = [
        (FLOOR, ""),
        (FLOOR, "--from 0,0.3,1.5 --up y --fov 5"),
        (
            "[[sphere]]\ncenter = [0, -2, 0]\nradius = 2",
            "--from 0,-2,3 --at 0,-2,0 --up y",
        ),
        (
            "[[cylinder]]\nbase = [-2, -2, 0]\napex = [2, -2, 0]\nradius = 2",
            "",
        ),
        (&mirror, "--fov 60"),
    ];
    for texture in [
        "image = 'image.png', scale = 9",
        "image = 'image.png', scale = 9, filter = 'nearest'",
        "checker = [0, 1], scale = 999",
    ] {
        for (shape, view) in views {
            let material =
                format!("material = {{ unlit = true, color_texture = {{ {texture} }} }}");
            sandbox.write(
                "scene.toml",
                format!("{FROM_ABOVE}{no_light}\n{shape}\n{material}"),
            );
            for integrator in INTEGRATORS {
                let words =
                    format!("scene.toml --integrator {integrator} --size 8x8 --spp 1 {view}");
                assert_floor(
                    &format!("{words}: {texture}, {shape}"),
                    &sandbox.render(on, &words),
                    0.03,
                    |_, _| [0.5; 3],
                );
            }
        }
    }
}

/// Stripes three pixels wide run along a view that foreshortens the floor threefold.
fn filtering_keeps_detail_that_pixels_can_hold(on: On) {
    let sandbox = with_pattern(|x, _| [255 * (x / 67 % 2) as u8; 4]);
    sandbox.write("scene.toml", format!("{FROM_ABOVE}{FLOOR}scale = [1, 1, 3]\nmaterial = {{ unlit = true, color_texture = 'image.png' }}"));
    let words = "scene.toml --from 0,1,2.8 --up y --size 9x9";
    let stripe = |x: f64, _| [f64::from(x.abs() < 1.0 / 3.0); 3];
    let first = sandbox.render(on, &format!("{words} --integrator whitted --spp 1"));
    assert_floor("one sample", &first, 0.25, stripe);
    let converged = sandbox.render(on, &format!("{words} --integrator path --spp 1024"));
    assert_floor("many samples", &converged, 0.015, stripe);
}

fn the_colour_of_holes_does_not_bleed(on: On) {
    let sandbox = with_pattern(|x, y| {
        if (x + y) % 4 == 0 {
            [255, 0, 0, 0]
        } else {
            [0, 255, 0, 255]
        }
    });
    let material = "material = { unlit = true, alpha_cutoff = 0.5, color_texture = { image = 'image.png', scale = 9 } }";
    sandbox.write(
        "scene.toml",
        format!("{FROM_ABOVE}environment.color = 0\n{FLOOR}{material}"),
    );
    let picture = sandbox.render(on, "scene.toml --integrator ao --size 8x8 --spp 16");
    assert!(
        picture.mean() > 0.2 && picture.pixels.iter().all(|pixel| pixel[0] < 1e-3),
        "{picture:?}"
    );
}
