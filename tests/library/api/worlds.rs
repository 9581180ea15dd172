//! Meshes that move in several worlds, sensors, points and lists of hits. tests/python has the oracles.

use gridray::nalgebra::{Matrix4, Vector3};
use gridray::{
    Device, Field, HitsMut, Mesh, Placement, Points, Poses, Rays, Scene, Sensor, Tracer, Views,
};

use super::device;
use crate::device_tests;
use crate::support::harness::{On, Test};

pub fn tests() -> Vec<Test> {
    device_tests![
        each_world_sees_its_own_poses,
        points_and_crossings_follow_new_vertices
    ]
}

fn corners(half: f32) -> Vec<[f32; 3]> {
    let corner = |index: u32| [4, 2, 1].map(|bit| if index & bit == 0 { -half } else { half });
    (0..8).map(corner).collect()
}

fn cube(device: &Device) -> Mesh {
    let quads = vec![
        [0, 1, 3, 2],
        [4, 6, 7, 5],
        [0, 4, 5, 1],
        [2, 3, 7, 6],
        [0, 2, 6, 4],
        [1, 5, 7, 3],
    ];
    Mesh::new(&corners(1.0), &quads, &device.stream()).unwrap()
}

fn rows_of_shift(z: f64) -> [[f64; 4]; 4] {
    let pose = Matrix4::new_translation(&(Vector3::z() * z));
    pose.transpose().into()
}

fn each_world_sees_its_own_poses(on: On) {
    let device = device(on);
    let (mut tracer, stream) = (
        Tracer::with_worlds(&device, Scene::new(), 2).unwrap(),
        device.stream(),
    );
    let placement = Placement::new().moving(true).label(7);
    assert_eq!(tracer.add(&cube(&device), &placement).unwrap(), 0);
    let poses = vec![[rows_of_shift(5.0)], [rows_of_shift(9.0)]];
    let poses = Poses::Matrices((&poses).into());
    tracer.set_poses(poses, &stream).unwrap();

    let camera = Sensor::pinhole([[2.0, 0.0, 1.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]], 3, 1);
    let views = vec![rows_of_shift(0.0); 2];
    let (mut depths, mut labels) = (vec![0.0_f32; 6], vec![0_i32; 6]);
    let hits = HitsMut::new().miss(0.0).with(Field::Depth, &mut depths);
    let hits = hits.with(Field::Label, &mut labels);
    let rays = Views::new(camera, &views).into();
    tracer.intersect(&rays, hits, &stream).unwrap();
    assert_eq!(depths, [0.0, 4.0, 0.0, 0.0, 8.0, 0.0]);
    assert_eq!(labels, [-1, 7, -1, -1, 7, -1]);
}

fn points_and_crossings_follow_new_vertices(on: On) {
    let device = device(on);
    let (mut tracer, stream) = (
        Tracer::with_worlds(&device, Scene::new(), 1).unwrap(),
        device.stream(),
    );
    let mesh = cube(&device).deformable(true);
    tracer.add(&mesh, &Placement::new()).unwrap();
    let (points, down) = (
        vec![[0.0_f32, 0.0, 0.5], [0.0, 0.0, 6.0]],
        vec![[0.0_f32, 0.0, -1.0]],
    );
    for half in [1.0, 4.0] {
        tracer.set_vertices(&mesh, &corners(half), &stream).unwrap();
        let (mut distances, mut t) = (vec![0.0_f32; 2], vec![0.0_f32; 4]);
        let answers = HitsMut::new().with(Field::SignedDistance, &mut distances);
        tracer
            .query_points(&Points::new(&points), answers, &stream)
            .unwrap();
        assert_eq!(distances, [0.5 - half, 6.0 - half]);
        let hits = HitsMut::new().all(2).with(Field::T, &mut t);
        tracer
            .intersect(&Rays::new(&points, &down), hits, &stream)
            .unwrap();
        assert_eq!(t, [0.5 + half, f32::INFINITY, 6.0 - half, 6.0 + half]);
    }
}
