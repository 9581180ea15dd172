//! A version line, a line of JSON, a body and a checksum.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3Default;

use super::Header;
use crate::formats::write::{WriteError, write_atomically};
use crate::scene::printable;

const MAGIC: &str = "gridray film ";
const VERSION: u32 = 1;
const MAX_HEADER_BYTES: u64 = 256 << 20;

/// Why a checkpoint or a part cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", printable(&path.to_string_lossy()))]
pub struct ReadError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Io(io::Error),
    #[error("it is not a checkpoint or a part")]
    Foreign,
    #[error("it has format version {0}, and this gridray reads version {VERSION}. Update gridray")]
    Version(u32),
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self::Damaged("it is cut short"),
            ErrorKind::InvalidData => Self::Damaged("its header makes no sense"),
            _ => Self::Io(error),
        }
    }
}

/// Hashes what is read through it.
struct Hashing {
    file: BufReader<File>,
    hasher: Xxh3Default,
}

impl Read for Hashing {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.file
            .read(bytes)
            .inspect(|&count| self.hasher.update(&bytes[..count]))
    }
}

impl Hashing {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: BufReader::new(File::open(path)?),
            hasher: Xxh3Default::new(),
        })
    }

    fn line(&mut self, longest: u64) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.file)
            .take(longest)
            .read_until(b'\n', &mut line)?;
        self.hasher.update(&line);
        Ok(line)
    }

    fn header(&mut self) -> Result<Header, Cause> {
        let first = self.line(32)?;
        let version = str::from_utf8(&first)
            .ok()
            .and_then(|line| line.strip_prefix(MAGIC)?.trim_end().parse().ok());
        match version.ok_or(Cause::Foreign)? {
            VERSION => {}
            0 => return Err(Cause::Foreign),
            later => return Err(Cause::Version(later)),
        }
        let header = serde_json::from_slice(&self.line(MAX_HEADER_BYTES)?)
            .ok()
            .filter(Header::is_sound);
        let header = header.ok_or(io::Error::from(ErrorKind::InvalidData))?;
        // Before anything is allocated for it.
        if header.body_bytes() > self.file.get_ref().metadata()?.len() {
            return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
        }
        Ok(header)
    }
}

pub fn write<'a>(
    path: &Path,
    header: &Header,
    body: impl Iterator<Item = &'a [u8]>,
) -> Result<(), WriteError> {
    write_atomically(path, |sink| {
        let mut hasher = Xxh3Default::new();
        let mut put = |bytes: &[u8]| {
            hasher.update(bytes);
            sink.write_all(bytes)
        };
        put(format!("{MAGIC}{VERSION}\n{}\n", serde_json::to_string(header)?).as_bytes())?;
        body.into_iter().try_for_each(put)?;
        sink.write_all(&hasher.digest128().to_le_bytes())
    })
}

pub fn read_header(path: &Path) -> Result<Header, ReadError> {
    let read = || Hashing::open(path)?.header();
    read().map_err(|cause| ReadError {
        path: path.to_owned(),
        cause,
    })
}

pub fn read<T>(
    path: &Path,
    body: impl FnOnce(Header, &mut dyn Read) -> io::Result<T>,
) -> Result<T, ReadError> {
    let read = || {
        let mut file = Hashing::open(path)?;
        let contents = body(file.header()?, &mut file)?;
        let mut checksum = [0; 16];
        file.file.read_exact(&mut checksum)?;
        if checksum != file.hasher.digest128().to_le_bytes() || !file.line(1)?.is_empty() {
            return Err(Cause::Damaged("its checksum is wrong"));
        }
        Ok(contents)
    };
    read().map_err(|cause| ReadError {
        path: path.to_owned(),
        cause,
    })
}

/// The checksum of any file, in hexadecimal.
pub fn checksum_of_file(path: &Path) -> Result<String, ReadError> {
    let read = || {
        let mut file = Hashing::open(path)?;
        io::copy(&mut file, &mut io::sink())?;
        Ok(format!("{:032x}", file.hasher.digest128()))
    };
    read().map_err(|cause| ReadError {
        path: path.to_owned(),
        cause,
    })
}
