//! Stanford PLY, as text or binary.

mod body;
mod color;
mod faces;
mod header;
mod reader;
mod records;
mod vertices;
mod write;

pub use self::write::write_ply;

use self::body::{Binary, Body};
use self::header::{Encoding, Header};
use self::reader::Reader;
use crate::tokens::Tokens;
use crate::{Result, Source};
use gridray_scene::Scene;

pub fn read(source: &Source) -> Result<Scene> {
    let (file, mut tokens) = (source.bytes, Tokens::new(source.bytes));
    let header = Header::read(&mut tokens, file)?;
    let (mut reader, start) = (Reader::new(&header, source)?, tokens.offset());
    match header.encoding {
        Encoding::Text => read_elements(&mut reader, &header, tokens),
        Encoding::LittleEndian => {
            read_elements(&mut reader, &header, Binary::<false>::new(file, start))
        }
        Encoding::BigEndian => {
            read_elements(&mut reader, &header, Binary::<true>::new(file, start))
        }
    }?;
    reader.finish(&header, source)
}

fn read_elements<'a>(reader: &mut Reader, header: &Header, mut body: impl Body<'a>) -> Result<()> {
    for element in header.elements.iter().filter(|element| element.count > 0) {
        match element.name.as_str() {
            "vertex" => reader.vertices(element, &mut body)?,
            "face" | "tristrips" => reader.faces(element, &mut body)?,
            _ => reader.skip(element, &mut body)?,
        }
    }
    if body.has_more() {
        reader
            .warnings
            .add("the body is longer than the header declares; the rest is ignored");
    }
    Ok(())
}
