//! The bytes that a document refers to: the GLB chunk, data URIs and files beside it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::document::{BufferView, Document, Lookup, invalid};
use crate::assets::{Asset, Assets};
use crate::text::{quote, to_text};
use crate::{ErrorKind, LoadError, Result, Source, files};

/// What a URI stands for.
pub enum Resource {
    Data(Vec<u8>),
    File(PathBuf),
    /// The text completes a sentence about the buffer or image that has the URI.
    Missing(String),
}

impl Resource {
    /// Fails for a file that the model may not read.
    pub fn find(assets: Assets, uri: &str) -> Result<Self> {
        if has_scheme(uri, "data:") {
            let damaged = || Self::Missing("has a damaged data URI".into());
            return Ok(decode_data(uri).map_or_else(damaged, Self::Data));
        }
        let name = quote(uri.as_bytes());
        Ok(match assets.open(find_file(assets, uri), uri)? {
            Some(path) => Self::File(path),
            None if has_scheme(uri, "http:") || has_scheme(uri, "https:") => {
                Self::Missing(format!("is at {name}, and nothing is downloaded"))
            }
            None => Self::Missing(format!("is in {name}, which was not found")),
        })
    }
}

/// Records the files of all images among the scene's, including those that no material uses.
pub fn record_images(document: &Document, assets: Assets) {
    let uris = document
        .images
        .iter()
        .filter_map(|image| image.uri.as_ref());
    for uri in uris.filter(|uri| !has_scheme(uri, "data:")) {
        find_file(assets, uri);
    }
}

fn has_scheme(uri: &str, scheme: &str) -> bool {
    let start = uri.get(..scheme.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(scheme))
}

fn find_file(assets: Assets, uri: &str) -> Asset {
    let decoded = Cow::from(percent_decode_str(uri));
    // Some exporters do not encode, so `100%25.png` may be the file's real name.
    assets.find(&[&to_text(&decoded), uri])
}

fn decode_data(uri: &str) -> Option<Vec<u8>> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let (kind, data) = uri.split_once(',')?;
    if !kind.ends_with(";base64") {
        return Some(percent_decode_str(data).collect());
    }
    BASE64.decode(data).ok().or_else(|| {
        let plain = percent_decode_str(data).filter(|byte| !byte.is_ascii_whitespace());
        BASE64.decode(plain.collect::<Vec<_>>()).ok()
    })
}

/// A document with the contents of its buffers.
pub struct Buffers<'a> {
    pub document: Document,
    contents: Vec<Cow<'a, [u8]>>,
    /// For each buffer, its index in `contents`, where a file is only once; or why it is missing.
    slots: Vec<std::result::Result<usize, String>>,
    /// The bytes of the document and all its buffers.
    pub total_size: usize,
}

impl<'a> Buffers<'a> {
    /// A missing buffer is an error only once it is used: it may hold just animations, or the
    /// fallback for compressed data.
    pub fn read(document: Document, chunk: Option<&'a [u8]>, source: &Source) -> Result<Self> {
        let mut contents = Vec::new();
        let mut slots = Vec::new();
        let mut files_read = HashMap::new();
        for (index, buffer) in document.buffers.iter().enumerate() {
            let resource = (buffer.uri.as_ref()).map(|uri| Resource::find(Assets::of(source), uri));
            let next = contents.len();
            let mut slot = Ok(next);
            match resource.transpose()? {
                Some(Resource::Missing(fault)) => slot = Err(fault),
                Some(Resource::Data(bytes)) => contents.push(Cow::Owned(bytes)),
                Some(Resource::File(path)) => {
                    let path = path.canonicalize().unwrap_or(path);
                    slot = Ok(*files_read.entry(path.clone()).or_insert(next));
                    if slot == Ok(next) {
                        contents.push(Cow::Owned(files::read_raw(&path)?));
                    }
                }
                // Any other buffer without a URI stands in for an extension's compressed data.
                None => contents.push(chunk.filter(|_| index == 0).unwrap_or_default().into()),
            }
            slots.push(slot);
        }
        Ok(Self {
            document,
            total_size: source.bytes.len() + contents.iter().map(|c| c.len()).sum::<usize>(),
            contents,
            slots,
        })
    }

    /// The bytes of a buffer view, and its stride or 0.
    pub fn view(&self, index: usize) -> Result<(&[u8], usize)> {
        let view = self.document.buffer_views.item("bufferViews", index)?;
        let bytes = self.slice(index, view.buffer, view.byte_offset, view.byte_length)?;
        Ok((bytes, view.byte_stride))
    }

    /// A part of a buffer, which buffer view `view` refers to.
    pub fn slice(&self, view: usize, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let slot = self
            .slots
            .item("buffers", buffer)?
            .as_ref()
            .map_err(|fault| {
                LoadError::new(ErrorKind::Io, format!("buffers[{buffer}] {fault}"))
                    .advise("Copy the model together with the files that it was exported with")
            })?;
        let bytes = &self.contents[*slot];
        bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            invalid(format!(
                "bufferViews[{view}] takes {length} bytes from byte {offset}, but buffers[{buffer}] has only {}",
                bytes.len()
            ))
        })
    }

    /// Adds a buffer of decompressed data, and returns a view of all of it.
    pub fn add(&mut self, bytes: Vec<u8>, byte_stride: usize) -> BufferView {
        let view = BufferView {
            buffer: self.slots.len(),
            byte_offset: 0,
            byte_length: bytes.len(),
            byte_stride,
            extensions: Default::default(),
        };
        self.total_size += bytes.len();
        self.slots.push(Ok(self.contents.len()));
        self.contents.push(Cow::Owned(bytes));
        view
    }

    /// Each compressed stream may expand only in proportion to its size. That bounds their sum
    /// unless the same bytes serve as many streams, which this refuses.
    pub fn check_streams<'s>(&self, streams: impl Iterator<Item = &'s [u8]>) -> Result<()> {
        // Identical views are harmless in small numbers.
        const MOST_REUSE: usize = 16;
        if streams.map(<[u8]>::len).sum::<usize>() / MOST_REUSE > self.total_size {
            return Err(invalid(
                "the compressed buffer views overlap, and claim more data than the file holds",
            ));
        }
        Ok(())
    }
}
