//! The header of a PLY file.

use crate::Result;
use crate::text::{quote, to_text};
use crate::tokens::Tokens;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    fn named(word: Option<&[u8]>, tokens: &Tokens) -> Result<Self> {
        Ok(
            match word.unwrap_or_default().to_ascii_lowercase().as_slice() {
                b"char" | b"int8" => Self::I8,
                b"uchar" | b"uint8" => Self::U8,
                b"short" | b"int16" => Self::I16,
                b"ushort" | b"uint16" => Self::U16,
                b"int" | b"int32" => Self::I32,
                b"uint" | b"uint32" => Self::U32,
                b"int64" => Self::I64,
                b"uint64" => Self::U64,
                b"float" | b"float32" => Self::F32,
                b"double" | b"float64" => Self::F64,
                _ => {
                    return Err(
                        tokens.unexpected(word, "a type such as uchar, int, float or double")
                    );
                }
            },
        )
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

pub struct Property {
    /// In lower case.
    pub name: String,
    /// The type of the value, or of a list's items.
    pub scalar: Scalar,
    /// The type of a list's length.
    pub length: Option<Scalar>,
}

/// Where a value is in a binary record.
#[derive(Clone, Copy)]
pub struct Field {
    pub offset: usize,
    pub scalar: Scalar,
}

pub struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

impl Element {
    /// The index of the single-valued property called `name`.
    pub fn scalar(&self, name: &str) -> Option<usize> {
        self.properties
            .iter()
            .position(|property| property.name == name && property.length.is_none())
    }

    /// The indices of several single-valued properties, if all are there.
    pub fn scalars<const N: usize>(&self, names: [&str; N]) -> Option<[usize; N]> {
        let columns = names.map(|name| self.scalar(name));
        (!columns.contains(&None)).then(|| columns.map(Option::unwrap_or_default))
    }

    /// The index of the list called `name`.
    pub fn list(&self, name: &str) -> Option<usize> {
        (self.properties.iter())
            .position(|property| property.name == name && property.length.is_some())
    }

    /// The place of each property in a binary record, and the record's size, unless it has lists.
    pub fn fixed_layout(&self) -> Option<(Vec<Field>, usize)> {
        let mut size = 0;
        let field = |&Property { scalar, length, .. }: &Property| {
            let offset = size;
            size += scalar.size();
            length.is_none().then_some(Field { offset, scalar })
        };
        let fields = self.properties.iter().map(field).collect::<Option<_>>()?;
        Some((fields, size))
    }
}

pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// The names in `comment TextureFile` lines.
    pub textures: Vec<String>,
}

impl Header {
    /// Reads the header, leaves `tokens` at the first byte of the body, and checks that `file` is
    /// long enough for the counts, so that they are safe to allocate for.
    pub fn read(tokens: &mut Tokens, file: &[u8]) -> Result<Self> {
        tokens.seek_word();
        if !tokens
            .word()
            .is_some_and(|word| word.eq_ignore_ascii_case(b"ply"))
        {
            return Err(tokens
                .error("a PLY file starts with `ply`, and this one does not")
                .advise("Check that the extension names the file's format"));
        }
        let mut first_line_end = tokens.clone();
        first_line_end.skip_to_line_end();
        let lines_end_in_cr = first_line_end.take(b'\r') && !first_line_end.take(b'\n');

        let mut encoding = None;
        let mut elements: Vec<Element> = Vec::new();
        let (mut declarations, mut textures) = (Vec::new(), Vec::new());
        loop {
            tokens.skip_to_line_end();
            tokens.seek_word();
            let keyword = tokens.word();
            match keyword.unwrap_or_default().to_ascii_lowercase().as_slice() {
                b"end_header" => break,
                b"comment" => {
                    let mut comment = tokens.clone();
                    if comment
                        .word()
                        .is_some_and(|word| word.eq_ignore_ascii_case(b"TextureFile"))
                    {
                        textures.push(to_text(comment.name()).into_owned());
                    }
                }
                b"obj_info" => {}
                b"format" => encoding = Some(read_encoding(tokens)?),
                b"element" => {
                    elements.push(read_element(tokens)?);
                    declarations.push(tokens.clone());
                }
                b"property" => match elements.last_mut() {
                    Some(element) => element.properties.push(read_property(tokens)?),
                    None => return Err(tokens.error("a property comes before any element")),
                },
                // Early Blender versions wrote a credit here without the word `comment`.
                b"created" => {}
                _ => {
                    return Err(tokens.unexpected(
                        keyword,
                        "`format`, `comment`, `element`, `property` or `end_header`",
                    ));
                }
            }
        }
        let encoding = encoding.ok_or_else(|| tokens.error("the header has no `format` line"))?;
        // Exactly one line ending: binary data may itself start with 0x0A.
        tokens.skip_to_line_end();
        if !(tokens.take(b'\r') && lines_end_in_cr) {
            tokens.take(b'\n');
        }

        let body = file.len() - tokens.offset();
        // The last value of a text needs no separator.
        let mut room = body + usize::from(encoding == Encoding::Text);
        for (element, declaration) in elements.iter().zip(declarations) {
            let least_size = |property: &Property| match encoding {
                Encoding::Text => 2,
                _ => property.length.unwrap_or(property.scalar).size(),
            };
            let needed = element
                .count
                .saturating_mul(element.properties.iter().map(least_size).sum());
            room = room.checked_sub(needed).ok_or_else(|| {
                let (count, name) = (element.count, quote(element.name.as_bytes()));
                let cause =
                    format!("{SHORT_BODY}: its {body} bytes cannot hold {count} {name} elements");
                declaration.error(cause).advise(SHORT_BODY_ADVICE)
            })?;
        }
        Ok(Self {
            encoding,
            elements,
            textures,
        })
    }
}

pub const SHORT_BODY: &str = "the body is shorter than the header declares";
pub const SHORT_BODY_ADVICE: &str = "Copy or export the file again";

fn read_encoding(tokens: &mut Tokens) -> Result<Encoding> {
    let word = tokens.word();
    match word.unwrap_or_default().to_ascii_lowercase().as_slice() {
        b"ascii" => Ok(Encoding::Text),
        b"binary_little_endian" => Ok(Encoding::LittleEndian),
        b"binary_big_endian" => Ok(Encoding::BigEndian),
        _ => Err(tokens.unexpected(word, "ascii, binary_little_endian or binary_big_endian")),
    }
}

fn read_name(tokens: &mut Tokens) -> Result<String> {
    let word = tokens
        .word()
        .ok_or_else(|| tokens.unexpected(None, "a name"))?;
    Ok(to_text(word).to_ascii_lowercase())
}

fn read_element(tokens: &mut Tokens) -> Result<Element> {
    let name = read_name(tokens)?;
    let word = tokens.word();
    let count = word
        .and_then(|word| to_text(word).parse().ok())
        .ok_or_else(|| tokens.unexpected(word, "a count"))?;
    Ok(Element {
        name,
        count,
        properties: Vec::new(),
    })
}

fn read_property(tokens: &mut Tokens) -> Result<Property> {
    let (mut word, mut length) = (tokens.word(), None);
    if word.is_some_and(|word| word.eq_ignore_ascii_case(b"list")) {
        length = Some(Scalar::named(tokens.word(), tokens)?);
        word = tokens.word();
    }
    Ok(Property {
        scalar: Scalar::named(word, tokens)?,
        length,
        name: read_name(tokens)?,
    })
}
