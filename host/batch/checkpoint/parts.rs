//! The parts that shards write, and whether some are all those of one job.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::format::{FrameFile, Header, Identity, Saved, checksum_of_file};
use crate::batch::error::{JobError, shown};
use crate::batch::progress::Progress;
use crate::scene::printable;

/// So many missing shards are named; the rest are counted.
const MOST_NAMED: usize = 100;

pub struct Part<'a> {
    pub path: &'a Path,
    pub header: Header,
}

/// Each shard's part, in order. The error names every shard that is missing, doubled, unfinished or
/// from another job. A lone checkpoint of a whole picture may be unfinished.
pub fn gather_parts<'a>(
    paths: &'a [PathBuf],
    progress: &dyn Progress,
) -> Result<Vec<Part<'a>>, JobError> {
    let (mut parts, mut problems) = (Vec::new(), Vec::new());
    for path in paths {
        match Header::read(path) {
            Ok(header) => parts.push(Part { path, header }),
            Err(error) => problems.push(error.to_string()),
        }
    }
    let mut shards = BTreeMap::<u32, Part>::new();
    if let Some((model_path, model)) = most_common(&parts) {
        let (count, is_alone) = (model.shard.count, paths.len() == 1);
        for part in parts {
            let (name, shard) = (shown(part.path), part.header.shard);
            if let Some(difference) = difference(&part.header, &model) {
                problems.push(format!(
                    "{name} is from another job than {model_path}: {difference}"
                ));
            } else if !(is_finished(&part.header) || is_alone && part.header.is_whole_picture()) {
                problems.push(format!(
                    "{name} is an unfinished checkpoint of shard {shard}"
                ));
            } else if let Some(first) = shards.get(&shard.index) {
                problems.push(format!(
                    "shard {shard} is doubled: {} and {name}",
                    shown(first.path)
                ));
            } else {
                shards.insert(shard.index, part);
            }
        }
        let mut missing = (0..count).filter(|index| !shards.contains_key(index));
        problems.extend(
            missing
                .by_ref()
                .take(MOST_NAMED)
                .map(|index| format!("shard {index}/{count} is missing")),
        );
        if let more @ 1.. = missing.count() {
            problems.push(format!("{more} more shards are missing"));
        }
    }
    if !problems.is_empty() {
        return Err(JobError::Failed(format!(
            "cannot merge:\n  {}",
            problems.join("\n  ")
        )));
    }
    let parts: Vec<_> = shards.into_values().collect();
    let Header {
        kernels, release, ..
    } = &parts[0].header;
    if let Some(other) = parts
        .iter()
        .find(|part| (&part.header.kernels, &part.header.release) != (kernels, release))
    {
        let [first, other] = [parts[0].path, other.path].map(shown);
        progress.warn(&format!(
            " {first} and {other} were traced with different kernels or by different releases"
        ));
    }
    Ok(parts)
}

/// The name and header of the first part of the job that most parts belong to.
fn most_common(parts: &[Part]) -> Option<(String, Header)> {
    let mut jobs: Vec<(&Part, usize)> = Vec::new();
    // A part that records its motion is the stricter model.
    let mut parts = Vec::from_iter(parts);
    parts.sort_by_key(|part| part.header.job.motion.is_none());
    for part in parts {
        match jobs
            .iter_mut()
            .find(|(first, _)| difference(&part.header, &first.header).is_none())
        {
            Some((_, count)) => *count += 1,
            None => jobs.push((part, 1)),
        }
    }
    let (part, _) = jobs.into_iter().rev().max_by_key(|&(_, count)| count)?;
    Some((shown(part.path), part.header.clone()))
}

fn difference(part: &Header, model: &Header) -> Option<String> {
    let Identity { spp, movie, .. } = &model.job;
    if part.shard.count != model.shard.count {
        Some(format!(
            "it is one of {} shards, not {}",
            part.shard.count, model.shard.count
        ))
    } else if part.job.spp != *spp {
        Some(format!(
            "it has {} samples per pixel, not {spp}",
            part.job.spp
        ))
    } else if part.job.movie != *movie {
        Some("its frames differ".to_owned())
    } else if part.job.differs_by_revision(&model.job) {
        Some("their releases draw the scene's materials or light differently".to_owned())
    } else {
        (!part.job.is_same_job(&model.job)).then(|| match part.release == model.release {
            true => "its scene or settings differ".to_owned(),
            false => format!(
                "its scene or settings differ, or else gridray {} and {} made different things of them",
                printable(&part.release),
                printable(&model.release)
            ),
        })
    }
}

fn is_finished(
    Header {
        job, shard, tiles, ..
    }: &Header,
) -> bool {
    let expected = |tile| {
        if shard.has_tile(job.size, tile) {
            job.spp
        } else {
            0
        }
    };
    tiles
        .iter()
        .enumerate()
        .all(|(tile, &samples)| samples == expected(tile))
}

/// Writes `NAME.part` for a movie's shard, which vouches for its frames `NAME.<anything>`.
pub fn write_movie_part(
    path: &Path,
    mut header: Header,
    frames: &[(u32, PathBuf)],
) -> Result<(), JobError> {
    let stem = path.file_stem().unwrap_or_default().len();
    for (frame, file) in frames {
        let extension = &file.file_name().unwrap_or_default().as_encoded_bytes()[stem + 1..];
        let extension = String::from_utf8_lossy(extension).into_owned();
        header.files.push(FrameFile {
            frame: *frame,
            extension,
            checksum: checksum_of_file(file)?,
        });
    }
    Ok(header.write(path, &[], &[])?)
}

/// The number and file of each frame of a part, if all are as its shard left them.
pub fn frames_of_part(path: &Path) -> Result<Vec<(u32, PathBuf)>, JobError> {
    let Header { files, shard, .. } = Saved::read(path)?.header;
    let verify = |file: FrameFile| {
        let path = path.with_extension(file.extension);
        if checksum_of_file(&path)? == file.checksum {
            Ok((file.frame, path))
        } else {
            Err(JobError::Failed(format!(
                "{} has changed since shard {shard} saved it",
                shown(&path)
            )))
        }
    };
    files.into_iter().map(verify).collect()
}
