//! Queries on whole arrays, which lie on the host or on the device.

use gridray::nalgebra::{Point3, Vector3};
use gridray::{
    Array, Buffer, Device, ElementType, ErrorKind, Field, HitsMut, Location, Material, Number, Ray,
    Rays, Scene, Tracer,
};

use super::device;
use crate::device_tests;
use crate::support::harness::{On, Test};
use crate::support::random::Random;

pub fn tests() -> Vec<Test> {
    device_tests![
        every_field_has_its_value_for_a_hit_and_a_miss,
        host_and_device_arrays_agree_with_single_rays,
        arrays_broadcast_and_may_be_strided,
        limits_hold_for_the_reported_t,
        a_wrong_array_is_named_and_nothing_is_written,
    ]
}

/// A green square of side 2 at z = 0, and a red ball beside it.
fn tracer(device: &Device) -> Tracer {
    let mut scene = Scene::new();
    scene
        .add_sphere(
            Point3::new(5.0, 0.0, 0.0),
            1.0,
            &Material::matt([1.0, 0.0, 0.0]),
        )
        .unwrap();
    let corners =
        [[0.0, 0.0], [2.0, 0.0], [2.0, 2.0], [0.0, 2.0]].map(|[x, y]| Point3::new(x, y, 0.0));
    scene
        .add_mesh(
            &corners,
            &[[0, 1, 2], [0, 2, 3]],
            &Material::matt([0.0, 1.0, 0.0]),
        )
        .unwrap();
    Tracer::new(device, scene).unwrap()
}

/// One field of some rays that lie on the device.
fn field<T: Number>(
    tracer: &mut Tracer,
    device: &Device,
    rays: &Rays,
    count: usize,
    field: Field,
) -> Vec<T> {
    let mut output = Buffer::<T>::zeroed(device, count).unwrap();
    tracer
        .intersect(
            rays,
            HitsMut::new().with(field, &mut output).miss(-7.0),
            &device.stream(),
        )
        .unwrap();
    output.to_vec().unwrap()
}

fn every_field_has_its_value_for_a_hit_and_a_miss(on: On) {
    let device = device(on);
    let tracer = &mut tracer(&device);
    let origins = Buffer::from_slice(
        &device,
        &[[0.5_f32, 1.5, 4.0], [5.0, 0.6, 4.8], [9.0, 9.0, 9.0]],
    )
    .unwrap();
    let down = Buffer::from_slice(&device, &[[0.0_f32, 0.0, -2.0]]).unwrap();
    let rays = Rays::new(&origins, &down);
    for (name, expected) in [
        (Field::Object, [1, 0, -1]),
        (Field::Instance, [1, 0, -1]),
        (Field::Label, [0, 0, -1]),
        (Field::Face, [1, 0, -1]),
        (Field::Triangle, [1, -1, -1]),
    ] {
        assert_eq!(
            field::<i32>(tracer, &device, &rays, 3, name),
            expected,
            "{name}"
        );
    }
    let normals = [0.0, 0.0, 1.0, 0.0, 0.6, 0.8, 0.0, 0.0, 0.0];
    let floats: [(Field, &[f32]); 7] = [
        (Field::T, &[2.0, 2.0, -7.0]),
        (
            Field::Barycentric,
            &[0.25, 0.25, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        ),
        (Field::Weights, &[0.25, 0.5, 0.0, 0.0, 0.0, 0.0]),
        (
            Field::Position,
            &[0.5, 1.5, 0.0, 5.0, 0.6, 0.8, f32::NAN, f32::NAN, f32::NAN],
        ),
        (Field::Normal, &normals),
        (Field::ShadingNormal, &normals),
        (Field::Color, &[0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
    ];
    for (name, expected) in floats {
        let found = field::<f32>(tracer, &device, &rays, expected.len(), name);
        let is_close = |(a, b): (&f32, &f32)| (a - b).abs() < 1e-5 || (a.is_nan() && b.is_nan());
        assert!(
            found.iter().zip(expected).all(is_close),
            "{name}: {found:?}"
        );
    }
}

/// They are more than three of the pieces in which host arrays pass through a GPU.
fn host_and_device_arrays_agree_with_single_rays(on: On) {
    let (device, mut random, count) = (device(on), Random::new(5), 1_600_003);
    let (tracer, stream) = (&mut tracer(&device), device.stream());
    let origins = Vec::from_iter(
        (0..count).map(|_| <[f64; 3]>::from(random.point() * 4.0 + Vector3::new(2.0, 0.0, 0.0))),
    );
    let directions = Vec::from_iter((0..count).map(|_| <[f32; 3]>::from(random.point().cast())));
    let single = |(&origin, &direction): (&[f64; 3], &[f32; 3])| {
        Ray::new(origin.into(), Vector3::from(direction).cast())
    };
    let hits = tracer
        .closest_hits(&Vec::from_iter(origins.iter().zip(&directions).map(single)))
        .unwrap();
    let expected = Vec::from_iter(hits.iter().map(|hit| hit.map_or(-7.0, |hit| hit.t)));
    let faces = Vec::from_iter(hits.iter().map(|hit| hit.map_or(-1, |hit| hit.face as i32)));
    assert!(hits.iter().flatten().count() > count / 50);

    let on_device = (
        Buffer::from_slice(&device, &origins).unwrap(),
        Buffer::from_slice(&device, &directions).unwrap(),
    );
    for is_coherent in [true, false] {
        let (mut t, mut face, mut flags) =
            (vec![0.0_f64; count], vec![0_i32; count], vec![9_u8; count]);
        let rays = Rays::new(&origins, &directions).coherent(is_coherent);
        let outputs = HitsMut::new()
            .with(Field::T, &mut t)
            .with(Field::Face, &mut face)
            .miss(-7.0);
        tracer.intersect(&rays, outputs, &stream).unwrap();
        tracer
            .intersect(
                &rays,
                HitsMut::new().with(Field::Occluded, &mut flags),
                &stream,
            )
            .unwrap();
        assert!(t == expected && face == faces);
        assert!(
            hits.iter()
                .map(|hit| u8::from(hit.is_some()))
                .eq(flags.iter().copied())
        );

        let rays = Rays::new(&on_device.0, &on_device.1).coherent(is_coherent);
        let mut occluded = Buffer::<u8>::zeroed(&device, count).unwrap();
        tracer
            .intersect(
                &rays,
                HitsMut::new().with(Field::Occluded, &mut occluded),
                &stream,
            )
            .unwrap();
        assert!(field::<f64>(tracer, &device, &rays, count, Field::T) == expected);
        assert!(occluded.to_vec().unwrap() == flags);
    }
}

fn arrays_broadcast_and_may_be_strided(on: On) {
    let device = device(on);
    let tracer = &mut tracer(&device);
    // Two origins in columns, to be read backwards, and then three directions.
    let numbers = [
        0.5_f32, 0.5, 1.5, 1.5, 8.0, 4.0, 0.0, 0.0, -1.0, 0.0, 0.0, -2.0, 0.0, 0.0, 1.0,
    ];
    let buffer = Buffer::from_slice(&device, &numbers).unwrap();
    let rays = |location, address: u64| {
        // SAFETY: both lie within the numbers, which outlive the queries.
        unsafe {
            let origins = Array::from_raw(
                location,
                address + 4,
                ElementType::F32,
                &[2, 1, 3],
                Some(&[-4, 0, 8]),
            );
            Rays::new(
                origins,
                Array::from_raw(location, address + 24, ElementType::F32, &[3, 3], None),
            )
            .far(5.0)
        }
    };
    let (mut t, expected) = (vec![0.0_f32; 6], [4.0, 2.0, -7.0, -7.0, 4.0, -7.0]);
    let outputs = HitsMut::new().with(Field::T, &mut t).miss(-7.0);
    tracer
        .intersect(
            &rays(Location::Host, numbers.as_ptr() as u64),
            outputs,
            &device.stream(),
        )
        .unwrap();
    assert_eq!(t, expected);
    assert_eq!(
        field::<f32>(
            tracer,
            &device,
            &rays(device.location(), buffer.address()),
            6,
            Field::T
        ),
        expected
    );
}

/// Some origins are so far away that one f32 `t` stands for many places along the ray.
fn limits_hold_for_the_reported_t(on: On) {
    let (device, mut random, count) = (device(on), Random::new(6), 20_000);
    let (tracer, stream) = (&mut tracer(&device), device.stream());
    let aim = |_| {
        let target = Vector3::new(random.between(0.1, 1.9), random.between(0.1, 1.9), 0.0);
        let direction = Vector3::new(0.0, random.between(-1.0, 1.0), -1.0);
        let origin = target - direction * random.magnitude(1e-2, 1e5);
        (
            <[f64; 3]>::from(origin),
            <[f64; 3]>::from(direction * random.magnitude(1e-3, 1e3)),
        )
    };
    let (origins, directions): (Vec<_>, Vec<_>) = (0..count).map(aim).unzip();
    let mut cast = |rays: Rays| {
        let (mut t, mut occluded) = (vec![0.0_f32; count], vec![0_u8; count]);
        tracer
            .intersect(&rays, HitsMut::new().with(Field::T, &mut t), &stream)
            .unwrap();
        tracer
            .intersect(
                &rays,
                HitsMut::new().with(Field::Occluded, &mut occluded),
                &stream,
            )
            .unwrap();
        assert!(t.iter().map(|t| u8::from(t.is_finite())).eq(occluded));
        t
    };
    let rays = || Rays::new(&origins, &directions);
    let t = cast(rays());
    let before = Vec::from_iter(t.iter().map(|t| t.next_down()));
    assert!(t.iter().all(|t| t.is_finite()));
    assert!(cast(rays().far(&t).near(&before)) == t);
    assert!(cast(rays().near(&t)).iter().all(|t| t.is_infinite()));
    assert!(cast(rays().far(&before)).iter().all(|t| t.is_infinite()));
}

fn a_wrong_array_is_named_and_nothing_is_written(on: On) {
    let device = device(on);
    let (mut tracer, mut t) = (tracer(&device), vec![9.0_f32; 2]);
    let (two, three, flat, whole) = (
        vec![[1.0_f32; 3]; 2],
        vec![[1.0_f32; 3]; 3],
        vec![[1.0_f32; 2]; 2],
        vec![[1; 3]; 2],
    );
    let on_device = Buffer::from_slice(&device, &two).unwrap();
    let mut cases = vec![
        (
            Rays::new(&two, &three),
            Field::T,
            "directions has the shape (3, 3), which does not broadcast",
        ),
        (
            Rays::new(&flat, &two),
            Field::T,
            "origins must have the shape (..., 3)",
        ),
        (
            Rays::new(&two, &whole),
            Field::T,
            "directions must be float32 or float64",
        ),
        (
            Rays::new(&two, &two).far(&three),
            Field::T,
            "far has the shape",
        ),
        (
            Rays::new(&three, &three),
            Field::T,
            "the output for t must have 3 numbers, not 2",
        ),
        (
            Rays::new(&two, &two),
            Field::Face,
            "the output for face must be int32",
        ),
    ];
    if device.is_gpu() {
        cases.push((
            Rays::new(&two, &on_device),
            Field::T,
            "directions is on gpu:0",
        ));
        cases.push((
            Rays::new(&on_device, &on_device),
            Field::T,
            "is on the host",
        ));
    }
    for (rays, field, words) in cases {
        let error = tracer
            .intersect(&rays, HitsMut::new().with(field, &mut t), &device.stream())
            .unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidInput && error.to_string().contains(words),
            "{error}"
        );
    }
    assert_eq!(t, [9.0; 2]);
}
