//! A version 1 scene file means what it always did. The values are worked out from its text.

use gridray_formats::load;
use gridray_scene::{AlphaMode, Color, Light, Material, Projection, Scene, Texels, Texture, Wrap};
use nalgebra::{Point3, Vector3};

use crate::support::harness::Test;
use crate::{FIXTURES, in_checkout, tests};

pub fn tests() -> Vec<Test> {
    tests![
        settings_camera_and_environment,
        camera_keys,
        lights,
        materials,
        shapes,
        copies,
        models
    ]
}

fn everything() -> Scene {
    load(&in_checkout(FIXTURES).join("everything.toml")).unwrap()
}

/// The shapes of the objects whose names start alike.
struct Object<'a> {
    triangles: Vec<[Point3<f64>; 3]>,
    spheres: Vec<(Point3<f64>, f64)>,
    /// The centre and radius of each end.
    cones: Vec<[(Point3<f64>, f64); 2]>,
    /// Of each triangle, sphere and cone.
    materials: Vec<&'a Material>,
}

impl<'a> Object<'a> {
    fn of(scene: &'a Scene, name: &str) -> Self {
        let geometry = &scene.geometry;
        let mut materials = Vec::new();
        let mut takes = |object: u32, material: u32| {
            let is_own = geometry.objects[object as usize].starts_with(name);
            materials.extend(is_own.then_some(&scene.materials[material as usize]));
            is_own
        };
        Self {
            triangles: (geometry.triangles.iter())
                .filter(|it| takes(it.object, it.material))
                .map(|it| it.corners.map(|at| geometry.positions[at as usize]))
                .collect(),
            spheres: (geometry.spheres.iter())
                .filter(|it| takes(it.object, it.material))
                .map(|it| (it.center, it.radius))
                .collect(),
            cones: (geometry.cones.iter())
                .filter(|it| takes(it.object, it.material))
                .map(|it| [(it.base, it.base_radius), (it.apex, it.apex_radius)])
                .collect(),
            materials,
        }
    }

    fn area(&self) -> f64 {
        let area = |[a, b, c]: &[Point3<f64>; 3]| (b - a).cross(&(c - a)).norm() / 2.0;
        self.triangles.iter().map(area).sum()
    }

    /// Of the triangles.
    fn bounds(&self) -> [Point3<f64>; 2] {
        let corners = || self.triangles.iter().flatten().copied();
        let low = corners().reduce(|a, b| a.inf(&b));
        [low, corners().reduce(|a, b| a.sup(&b))].map(Option::unwrap)
    }

    fn centers(&self) -> Vec<[f64; 3]> {
        self.spheres.iter().map(|ball| ball.0.into()).collect()
    }
}

fn settings_camera_and_environment() {
    let scene = everything();
    let (settings, camera) = (&scene.settings, &scene.camera);
    assert_eq!(settings.size, Some([12, 9]));
    assert_eq!([settings.spp, settings.depth], [Some(2), Some(3)]);
    assert_eq!((settings.seed, settings.ao_range), (Some(7), Some(2.5)));
    assert_eq!([settings.clamp, settings.exposure], [10.0, -1.0].map(Some));
    assert_eq!(settings.transparent, Some(true));
    let choices = format!("{:?}", (settings.integrator, settings.tone_mapping));
    assert_eq!(choices, "(Some(Path), Some(Aces))");

    assert_eq!(camera.from, Some(Point3::new(0.0, 2.0, 30.0)));
    assert_eq!(camera.at, Some(Point3::new(0.0, 1.0, 0.0)));
    assert_eq!(camera.up, Some(Vector3::y()));
    let projection = Projection::Perspective { fov: 40.0 };
    assert_eq!(camera.projection, Some(projection));
    assert_eq!([camera.aperture, camera.focus], [0.125, 28.0].map(Some));

    let sky = scene.environment.unwrap();
    assert_eq!(
        (sky.color, sky.rotation),
        (Vector3::new(1.0, 0.5, 0.25), 90.0)
    );
    assert_eq!(sky.backdrop, Some(Color::repeat(0.125)));
    assert_eq!(sky.ambient, Some(Vector3::new(0.25, 0.25, 0.5)));
    let pixels = [[0.25, 0.5, 1.0], [2.0, 1.0, 0.5]];
    assert_eq!(sky.image.unwrap().pixels, pixels);
}

fn camera_keys() {
    let scene = load(&in_checkout(FIXTURES).join("flight.toml")).unwrap();
    assert_eq!(scene.camera_keys.frames(), 7);
    // A quarter of the way from the first key to the second. What one key gives holds throughout.
    let camera = scene.camera_keys.at(1);
    assert_eq!(camera.from, Some(Point3::new(2.0, 2.0, 30.0)));
    assert_eq!(camera.at, Some(Point3::new(1.0, 1.0, 0.0)));
    let up = camera.up.unwrap();
    assert!(up.x == 0.0 && up.y == up.z && up.y > 0.0, "{up}");
    let projection = Projection::Perspective { fov: 35.0 };
    assert_eq!(camera.projection, Some(projection));
    assert_eq!([camera.aperture, camera.focus], [0.125, 22.0].map(Some));
}

fn lights() {
    let spot = |x, intensity, inner_angle, outer_angle| Light::Spot {
        position: Point3::new(x, 9.0, 0.0),
        direction: -Vector3::y(),
        intensity,
        inner_angle,
        outer_angle,
    };
    let expected = [
        Light::Point {
            position: Point3::new(3.0, 5.0, 2.0),
            intensity: Color::repeat(40.0),
        },
        spot(0.0, Vector3::new(10.0, 20.0, 30.0), 22.5, 30.0),
        spot(1.0, Color::repeat(5.0), 10.0, 50.0),
        Light::Directional {
            direction: -Vector3::z(),
            irradiance: Color::repeat(2.0),
            angle: 0.5,
        },
    ];
    assert_eq!(everything().lights[..4], expected);
}

fn materials() {
    let scene = everything();
    let of = |name| Object::of(&scene, name).materials[0];
    // Red, metallic, transmission, roughness, ior, specular and alpha.
    for (name, expected) in [
        ("disc", [0.7, 0.0, 0.0, 1.0, 1.5, 0.0, 1.0]),
        ("ball", [0.75, 0.0, 0.0, 1.0, 1.5, 0.0, 1.0]),
        ("cylinder", [0.9, 1.0, 0.0, 0.0, 1.5, 1.0, 1.0]),
        ("cone", [1.0, 0.0, 1.0, 0.0, 1.25, 1.0, 1.0]),
        ("quad", [0.7, 0.0, 0.0, 0.25, 1.5, 0.5, 0.75]),
        ("triangle", [1.0, 1.0, 1.0, 1.0, 1.5, 1.0, 1.0]),
    ] {
        let it = of(name);
        let finish = [it.color.x, it.metallic, it.transmission, it.roughness];
        let rest = [it.ior, it.specular, it.alpha];
        assert_eq!([&finish[..], &rest].concat(), expected, "{name}");
    }
    let (lamp, tiles) = (of("polygon"), of("triangle"));
    assert!(of("cone").thin && lamp.one_sided && !lamp.thin && !tiles.one_sided);
    assert_eq!(lamp.emission, Vector3::new(4.0, 2.0, 1.0));
    assert_eq!(of("quad").alpha_mode, AlphaMode::Blend);
    assert_eq!(tiles.alpha_mode, AlphaMode::Mask { cutoff: 0.5 });
    assert_eq!((tiles.emission.x, tiles.normal_scale), (1.0, 2.0));

    let maps = &tiles.textures;
    let checker = Texture {
        texels: Texels::Checker([Color::repeat(0.25), Vector3::new(0.0, 0.0, 0.5)]),
        transform: [[0.0, 4.0, 0.5], [-4.0, 0.0, 0.0]],
        uv_set: 0,
    };
    assert_eq!(maps.emission, Some(checker));
    let describe = |texture: &Option<Texture>| {
        let Texture {
            texels, transform, ..
        } = texture.clone().unwrap();
        let Texels::Image {
            bitmap,
            wrap,
            nearest,
        } = texels
        else {
            panic!("{texels:?}");
        };
        assert_eq!(bitmap.texels, [[128, 128, 255, 255], [100, 150, 240, 64]]);
        (wrap, nearest, [transform[0][0], transform[1][1]])
    };
    for plain in [&maps.color, &maps.metallic, &maps.alpha, &maps.normal] {
        assert_eq!(describe(plain), ([Wrap::Repeat; 2], false, [1.0; 2]));
    }
    let mirrored = ([Wrap::Mirror; 2], true, [1.0; 2]);
    assert_eq!(describe(&maps.transmission), mirrored);
    let stretched = ([Wrap::Repeat, Wrap::Clamp], false, [2.0, 3.0]);
    assert_eq!(describe(&maps.roughness), stretched);
}

fn shapes() {
    let scene = everything();
    let of = |name| Object::of(&scene, name);
    assert_eq!(of("ball").spheres, [(Point3::new(0.0, 1.0, 0.0), 3.0)]);
    let ends = |x, radii: [f64; 2]| {
        [[0, 1].map(|end| (Point3::new(x, 4.0 * end as f64, 0.0), radii[end]))]
    };
    assert_eq!(of("cylinder").cones, ends(5.0, [1.0, 1.0]));
    assert_eq!(of("cone").cones, ends(-5.0, [2.0, 1.0]));
    // Two caps, each a polygon of 128 sides around the unit circle.
    let caps = 2.0 * 128.0 * (std::f64::consts::PI / 128.0).tan();
    for (name, area) in [
        ("cylinder", caps),
        ("cone", 0.0),
        ("triangle", 6.0),
        ("quad", 324.0),
        ("polygon", 6.0),
        ("placed", 22.0),
        ("row", 3.0 * 28.0),
        ("mesh", 1.5),
        ("disc", 8.0),
        ("lathe", 8.0 * 2_f64.sqrt()),
    ] {
        assert!((of(name).area() - area).abs() < 1e-6, "{name}");
    }
    for (name, expected) in [
        // 1 × 2 × 3 is turned about X to y from −3 to 0, and then about Z.
        ("placed", [[10.0, 0.0, 0.0], [13.0, 1.0, 2.0]]),
        ("row", [[-0.5, -6.0, -2.0], [4.5, -4.0, 2.0]]),
        ("disc", [[-12.0, -2.0, 0.0], [-8.0, 2.0, 0.0]]),
        ("torus", [[7.5, 3.5, -0.5], [12.5, 8.5, 0.5]]),
        ("lathe", [[-1.0, 10.0, -1.0], [1.0, 12.0, 1.0]]),
        ("tube", [[-12.5, 4.0, -0.5], [-11.5, 8.0, 0.5]]),
    ] {
        let bounds = of(name).bounds();
        let is_near = |end: usize| (bounds[end] - Point3::from(expected[end])).norm() < 1e-9;
        assert!(is_near(0) && is_near(1), "{name}: {bounds:?}");
    }
    assert_eq!(of("lathe").triangles.len(), 2 * 2 * 4 * 2);

    let geometry = &scene.geometry;
    let first_of = |name| {
        let is_own = |object: u32| geometry.objects[object as usize] == name;
        let index = geometry.triangles.iter().position(|it| is_own(it.object));
        index.unwrap()
    };
    let uvs = [[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]];
    assert_eq!(geometry.uvs[first_of("triangle")], uvs);
    let smooth = geometry.triangles[first_of("mesh")];
    let normal = geometry.normals[smooth.normals[0] as usize];
    assert_eq!(normal.normalize(), Vector3::z());
    let green = (geometry.positions.iter()).position(|&at| at == Point3::new(1.0, 0.0, 5.0));
    assert_eq!(geometry.colors[green.unwrap()], [0.0, 1.0, 0.0, 1.0]);
}

fn copies() {
    let scene = everything();
    let of = |name| Object::of(&scene, name);
    let boxes = [0, 12, 24].map(|first| of("row").materials[first].metallic);
    assert_eq!(boxes, [0.0, 1.0, 0.0]);
    let lattice = [[0.0, 8.0], [2.0, 8.0], [0.0, 10.0], [2.0, 10.0]];
    assert_eq!(of("lattice").centers(), lattice.map(|[x, z]| [x, 0.0, z]));
    // Scaled and turned to (−2, 0, 0), which is (−2, 8) from the ring's centre.
    let ring = [[-2.0, 0.0], [-8.0, -10.0], [2.0, -16.0], [8.0, -6.0]];
    let ring = ring.map(|[x, y]| (Point3::new(x, y, 0.0), 0.5));
    assert_eq!(of("ring").spheres, ring);
    let is_glass = [0, 1, 2, 3].map(|copy| of("ring").materials[copy].thin);
    assert_eq!(is_glass, [true, false, true, false]);

    let holds = |name, count, is_inside: fn([f64; 3]) -> bool| {
        let centers = of(name).centers();
        assert_eq!(centers.len(), count, "{name}");
        assert!(centers.into_iter().all(is_inside), "{name}");
    };
    holds("in a box", 20, |[x, y, z]| {
        [x, y / 2.0, z / 3.0].map(f64::floor) == [1.0; 3]
    });
    holds("in a centred box", 10, |[x, y, z]| {
        Vector3::new(x + 3.0, y - 3.0, z - 3.0).amax() <= 1.0
    });
    holds("in a shell", 10, |[x, y, z]| {
        (1.5..2.0).contains(&Vector3::new(x, y, z + 5.0).norm())
    });
    holds("in a band", 10, |[x, y, z]| {
        x == 0.0 && (1.5..2.0).contains(&y.hypot(z + 9.0))
    });
    let radii = Vec::from_iter(of("in a box").spheres.iter().map(|ball| ball.1));
    assert!(radii.iter().all(|radius| (0.0625..0.25).contains(radius)));
    assert_ne!(radii[0], radii[1]);
}

fn models() {
    let scene = everything();
    let of = |name| Object::of(&scene, name);
    let post = [-6.0, -4.0].map(|y| (Point3::new(-8.0, y, 0.0), 0.5));
    assert_eq!(of("lit/").cones, [post]);
    assert_eq!(of("unlit/").materials, of("ball").materials);
    let [Light::Unattenuated { position, .. }] = scene.lights[4..] else {
        panic!("{:?}", scene.lights);
    };
    assert_eq!(position, Point3::new(-8.0, -2.0, 0.0));

    // Atoms 1 and 4 meet every selection, and the assembly doubles them.
    let atoms = [[7.0, 0.0], [11.0, 0.0], [7.0, 4.0], [11.0, 4.0]];
    let atoms = atoms.map(|[x, z]| (Point3::new(x, -6.0, z), 0.5));
    assert_eq!(of("selected/").spheres, atoms);
    // Only the first two are near enough for a bond, which has two halves.
    let moved = of("moved/");
    assert_eq!([moved.spheres.len(), moved.cones.len()], [6, 2]);
    assert_eq!(moved.centers()[1], [8.25, -6.0, -10.0]);
}
