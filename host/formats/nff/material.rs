//! NFF's colours, and its `f` record.

use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{Color, Material, Phong, srgb_to_linear};

/// NFF's colours are what a display is to be sent, and so are taken for sRGB.
pub fn from_display(color: [f32; 3]) -> Color {
    let linear = |channel: f32| srgb_to_linear(channel.into()).min(MAX_COORDINATE) as f32;
    color.map(linear).into()
}

/// The record's own Phong terms, and the nearest metallic-roughness surface.
pub fn from_fill([red, green, blue, kd, ks, shininess, t, ior]: [f32; 8]) -> Material {
    let color = from_display([red, green, blue]);
    let total = (kd + ks + t).max(f32::MIN_POSITIVE);
    let polished = ks > 0.0 || t > 0.0;
    let default = Material::default();
    Material {
        color: (color * total.min(1.0)).map(|channel| channel.min(1.0)),
        metallic: if t > 0.0 { 0.0 } else { ks / total },
        roughness: if polished { 0.0 } else { 1.0 },
        specular: if polished { 1.0 } else { 0.0 },
        transmission: if t > 0.0 { t / (kd + t) } else { 0.0 },
        // Files often say 0 where they mean no refraction.
        ior: match (t > 0.0, ior > 0.0) {
            (true, true) => ior,
            (true, false) => 1.0,
            (false, _) => default.ior,
        },
        phong: Some(Phong {
            diffuse: (color * kd).map(|channel| channel.min(f32::MAX)),
            highlight: Color::repeat(ks),
            shininess,
            reflection: Color::repeat(ks),
            transmission: Color::repeat(t),
        }),
        ..default
    }
}
