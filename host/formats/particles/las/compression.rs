//! LAZ. The `laz` crate decodes it, and trusts the sizes in the file, so these are checked first.

use std::io::Cursor;

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::{LazItemRecordBuilder, LazItemType, LazVlr};

use super::header::{Header, fault, unsigned};
use crate::{LoadError, Result, reserve};

/// No real point packs into less than this share of a byte.
const MOST_POINTS_PER_BYTE: usize = 64;

/// The points, as an uncompressed file stores them. `record` is LASzip's, which lies at `place`.
pub fn decompress(
    bytes: &[u8],
    header: &Header,
    (record, place): (&[u8], usize),
) -> Result<Vec<u8>> {
    let damaged = |byte: usize, cause: &dyn std::fmt::Display| -> LoadError {
        let error = fault(
            byte,
            format!("the compressed points are damaged or cut short ({cause})"),
        );
        error.advise("Copy or download the file again")
    };
    let scheme = LazVlr::from_buffer(record).map_err(|error| damaged(place, &error))?;
    let usual = LazItemRecordBuilder::default_for_point_format_id(
        header.format as u8,
        header.extra_bytes as u16,
    );
    let kinds =
        |items: &[laz::LazItem]| Vec::from_iter(items.iter().map(|it| (it.item_type(), it.size())));
    if !usual.is_ok_and(|usual| kinds(&usual) == kinds(scheme.items())) {
        return Err(damaged(place, &"their parts are not those of their format"));
    }
    // The points start with the place of the table of their chunks. A stream has that at its end.
    let (start, first_chunk) = (header.points_start, header.points_start + 8);
    let integer = |start: usize, size: usize| {
        Some(unsigned(bytes.get(start..start.checked_add(size)?)?) as usize)
    };
    let table = [start, bytes.len() - 8]
        .into_iter()
        .filter_map(|at| integer(at, 8))
        .find(|it| (first_chunk..bytes.len()).contains(it));
    let table = table
        .filter(|&table| integer(table + 4, 4).is_some_and(|chunks| chunks <= table - first_chunk));
    let table = table.ok_or_else(|| damaged(start, &"the table of their chunks is missing"))?;
    let chunks = ChunkTable::read(
        &mut Cursor::new(&bytes[table..]),
        scheme.uses_variable_size_chunks(),
    );

    let (mut entries, mut left, mut rest) = (Vec::new(), header.count, &bytes[first_chunk..table]);
    for chunk in chunks.map_err(|error| damaged(table, &error))?.as_ref() {
        let given = if scheme.uses_variable_size_chunks() {
            chunk.point_count
        } else {
            scheme.chunk_size().into()
        };
        let points = left.min(given as usize);
        let own = rest.split_off(..chunk.byte_count as usize);
        let is_sound = |own: &[u8]| {
            points == 0 || (points <= own.len() * MOST_POINTS_PER_BYTE && layers_fit(own, &scheme))
        };
        if !own.is_some_and(is_sound) {
            return Err(damaged(table, &"a chunk has the wrong size"));
        }
        entries.push(ChunkTableEntry {
            point_count: points as u64,
            ..*chunk
        });
        left -= points;
    }
    if left > 0 {
        return Err(damaged(table, &format_args!("{left} points are missing")));
    }
    let mut points = Vec::new();
    reserve(
        &mut points,
        header.count * header.point_size,
        "bytes of points",
    )?;
    points.resize(header.count * header.point_size, 0);
    let decoded = laz::par_decompress(&bytes[first_chunk..table], &mut points, &scheme, &entries);
    decoded
        .map(|()| points)
        .map_err(|error| damaged(first_chunk, &error))
}

/// Whether the layers of a chunk lie within it. Their sizes follow its first point and its count.
fn layers_fit(chunk: &[u8], scheme: &LazVlr) -> bool {
    let layers = scheme.items().iter().map(|item| match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::RGBNIR14 => 2,
        LazItemType::Byte14(count) => count.into(),
        _ => 0,
    });
    let sizes = chunk
        .get(scheme.items_size() as usize + 4..)
        .and_then(|it| it.get(..4 * layers.sum::<usize>()));
    sizes.is_some_and(|sizes| sizes.chunks(4).map(unsigned).sum::<u64>() <= chunk.len() as u64)
}
