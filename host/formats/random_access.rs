//! Reading pieces of a file that may be too large for memory, from any thread.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::bufread::MultiGzDecoder;

use super::files::{self, check_readable, unreadable};
use super::{LoadError, Result};

type Stream = Box<dyn Read + Send>;

pub struct RandomAccessFile {
    pub path: PathBuf,
    contents: Contents,
}

enum Contents {
    Plain,
    /// Gzip has no way back, so decoders wait where they stopped, with that offset.
    Gzipped(Mutex<Vec<(u64, Stream)>>),
    InMemory(Arc<[u8]>),
}

impl RandomAccessFile {
    pub fn open(path: &Path) -> Result<Self> {
        check_readable(path)?;
        let (_, is_gzipped) = files::open(path).map_err(|error| unreadable(path, &error))?;
        Ok(Self {
            path: path.to_owned(),
            contents: if is_gzipped {
                Contents::Gzipped(Mutex::default())
            } else {
                Contents::Plain
            },
        })
    }

    pub fn in_memory(path: &Path, bytes: &[u8]) -> Self {
        Self {
            path: path.to_owned(),
            contents: Contents::InMemory(bytes.into()),
        }
    }

    pub fn failure(&self, error: &io::Error) -> LoadError {
        unreadable(&self.path, error)
    }

    /// All the contents, decompressed.
    pub fn stream(&self) -> io::Result<Stream> {
        Ok(match &self.contents {
            Contents::Plain => Box::new(File::open(&self.path)?),
            Contents::Gzipped(_) => Box::new(MultiGzDecoder::new(files::open(&self.path)?.0)),
            Contents::InMemory(bytes) => Box::new(io::Cursor::new(Arc::clone(bytes))),
        })
    }

    /// The number of bytes. For gzip, that takes a pass over the file.
    pub fn measure(&self) -> Result<u64> {
        match &self.contents {
            Contents::Plain => self.path.metadata().map(|file| file.len()),
            _ => (self.stream()).and_then(|mut all| io::copy(&mut all, &mut io::sink())),
        }
        .map_err(|error| self.failure(&error))
    }

    /// The bytes of a range that the caller has seen to be in the file.
    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let length = range.end - range.start;
        let mut bytes = Vec::new();
        let mut fill = |source: &mut dyn Read| {
            bytes.try_reserve_exact(length as usize)?;
            bytes.resize(length as usize, 0);
            source.read_exact(&mut bytes)
        };
        let filled = match &self.contents {
            Contents::Plain => File::open(&self.path).and_then(|mut file| {
                file.seek(SeekFrom::Start(range.start))?;
                fill(&mut file)
            }),
            Contents::Gzipped(waiting) => {
                let lock = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
                let nearest = take_nearest(&mut lock(), range.start);
                let decoder = nearest.map_or_else(|| Ok((0, self.stream()?)), io::Result::Ok);
                decoder.and_then(|(offset, mut decoder)| {
                    let mut between = decoder.by_ref().take(range.start - offset);
                    io::copy(&mut between, &mut io::sink())?;
                    fill(&mut decoder)?;
                    lock().push((range.end, decoder));
                    Ok(())
                })
            }
            Contents::InMemory(all) => {
                fill(&mut all.get(range.start as usize..).unwrap_or_default())
            }
        };
        filled.map_err(|error| self.failure(&error))?;
        Ok(bytes)
    }
}

/// The decoder that has least to skip. If all are past `offset`, one makes room for a new one.
fn take_nearest(waiting: &mut Vec<(u64, Stream)>, offset: u64) -> Option<(u64, Stream)> {
    const MOST_WAITING: usize = 16;
    waiting.sort_by_key(|(reached, _)| *reached);
    let usable = waiting.partition_point(|(reached, _)| *reached <= offset);
    if usable == 0 {
        waiting.truncate(MOST_WAITING);
    }
    Some(waiting.remove(usable.checked_sub(1)?))
}
