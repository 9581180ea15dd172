//! The point clouds of airborne and mobile lidar: LAS 1.0 to 1.4, and its compressed form LAZ.

mod compression;
mod header;

use std::borrow::Cow;

use nalgebra::Point3;
use rayon::prelude::*;

use self::header::{Header, OLD_POINT_COUNT, fault};
use super::request::Request;
use crate::molecule::Structure;
use crate::{Result, capacity, colors};

/// The standard classes of the ASPRS. Those without a name are reserved.
const CLASSES: [(&str, u32); 19] = [
    ("Never classified", 0xB9BEC5),
    ("Unclassified", 0x7FA3C8),
    ("Ground", 0xC8995C),
    ("Low vegetation", 0xB4D468),
    ("Medium vegetation", 0x6CC070),
    ("High vegetation", 0x2F8A4C),
    ("Building", 0xE0645C),
    ("Low noise", 0xE667D2),
    ("Key point", 0xF0D55A),
    ("Water", 0x2F6FD6),
    ("Rail", 0x7A5540),
    ("Road surface", 0x62676E),
    ("Overlap", 0xF09CC3),
    ("Wire guard", 0xF2B34C),
    ("Wire conductor", 0xF5E12E),
    ("Transmission tower", 0xAE8BDB),
    ("Wire connector", 0x56C9C4),
    ("Bridge deck", 0x7C82E0),
    ("High noise", 0xA0328F),
];

pub fn read(bytes: &[u8], request: Request) -> Result<Structure> {
    let header = Header::read(bytes)?;
    let body = bytes.get(header.points_start..).unwrap_or_default();
    let body = match (
        header.compression,
        body.get(..header.count * header.point_size),
    ) {
        (Some(record), _) => Cow::Owned(compression::decompress(bytes, &header, record)?),
        (None, Some(body)) => Cow::Borrowed(body),
        (None, None) => {
            let (count, found) = (header.count, body.len() / header.point_size);
            let cause =
                format!("the header declares {count} points, but the file ends after {found}");
            return Err(fault(OLD_POINT_COUNT, cause).advise("Check that it was saved completely"));
        }
    };
    let points = || body.par_chunks(header.point_size);
    let position = |point: &[u8]| Point3::from(header.position.map(|field| field.read(point)));
    let (mut values, fields) = request.columns(|name| header.field(name));
    for (column, field) in values.iter_mut().zip(fields) {
        column.values = capacity::collect(points().map(|point| field.read(point)), "points")?;
    }
    let mut colors = Vec::new();
    if let [Some(red), Some(green), Some(blue)] =
        ["red", "green", "blue"].map(|name| header.field(name))
    {
        let color = |point: &[u8]| [red, green, blue].map(|field| field.read(point) as f32);
        // A format with colours is often used for points that have none.
        if points().any(|point| color(point) != [0.0; 3]) {
            colors = colors::to_bytes(body.chunks(header.point_size).map(color));
        }
    }
    Ok(Structure {
        positions: capacity::collect(points().map(position), "points")?,
        columns: header.fields.iter().map(|(name, _)| name.clone()).collect(),
        classes: &CLASSES,
        frames: 1,
        colors,
        values,
        ..Structure::default()
    })
}
