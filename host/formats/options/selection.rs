//! The syntax of selections, which follows VMD's.

use std::str::FromStr;

use regex_lite::Regex;

use crate::text::{quote, suggest};
use gridray_scene::limits::MAX_SELECTION_DEPTH;

/// An expression that picks particles, such as `same residue as within 4 of resname HEM`.
#[derive(Clone, Debug)]
pub struct Selection {
    text: String,
    pub(crate) root: Node,
}

#[derive(Clone, Debug)]
pub enum Node {
    Class(Class),
    /// The particles whose field matches any of the terms.
    List(Field, Vec<Term>),
    /// The particles whose number lies on the wanted sides of a limit: below, at and above it.
    Compare(Field, [bool; 3], f64),
    Not(Box<Node>),
    And(Vec<Node>),
    Or(Vec<Node>),
    Within(f64, Box<Node>),
    SameResidue(Box<Node>),
    SameChain(Box<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    All,
    Protein,
    Nucleic,
    Backbone,
    Sidechain,
    Water,
    Ion,
    Ligand,
    Hydrogen,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Name,
    ResidueName,
    ResidueNumber,
    Chain,
    Element,
    Type,
    Index,
    /// A coordinate, or any column of numbers.
    Column(String),
}

#[derive(Clone, Debug)]
pub enum Term {
    Word(String),
    /// With both ends.
    Range(String, String),
    Pattern(Regex),
}

const CLASSES: [(&str, Class); 9] = [
    ("all", Class::All),
    ("protein", Class::Protein),
    ("nucleic", Class::Nucleic),
    ("backbone", Class::Backbone),
    ("sidechain", Class::Sidechain),
    ("water", Class::Water),
    ("ion", Class::Ion),
    ("ligand", Class::Ligand),
    ("hydrogen", Class::Hydrogen),
];
const FIELDS: [(&str, Field); 7] = [
    ("name", Field::Name),
    ("resname", Field::ResidueName),
    ("resid", Field::ResidueNumber),
    ("chain", Field::Chain),
    ("element", Field::Element),
    ("type", Field::Type),
    ("index", Field::Index),
];
const OPERATORS: [&str; 5] = ["and", "or", "not", "within", "same"];
const COMPARISONS: [(&str, [bool; 3]); 7] = [
    ("<", [true, false, false]),
    ("<=", [true, true, false]),
    ("==", [false, true, false]),
    ("=", [false, true, false]),
    ("!=", [true, false, true]),
    (">=", [false, true, true]),
    (">", [false, false, true]),
];

impl PartialEq for Selection {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Selection {
    /// The expression between backticks, for a message.
    pub(crate) fn quoted(&self) -> String {
        quote(self.text.trim().as_bytes())
    }

    /// Every part of the expression, each before its own parts.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Node> {
        let mut waiting = vec![&self.root];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            match node {
                Node::And(parts) | Node::Or(parts) => waiting.extend(parts.iter().rev()),
                Node::Not(part)
                | Node::Within(_, part)
                | Node::SameResidue(part)
                | Node::SameChain(part) => waiting.push(part),
                Node::Class(_) | Node::List(..) | Node::Compare(..) => {}
            }
            Some(node)
        })
    }

    /// The columns and coordinates that it reads.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        self.nodes().filter_map(|node| match node {
            Node::List(field, _) | Node::Compare(field, ..) => match field {
                Field::Column(name) => Some(name.as_str()),
                Field::Type => Some("type"),
                _ => None,
            },
            _ => None,
        })
    }

    /// Whether it may pick other particles in another frame.
    pub(crate) fn is_dynamic(&self) -> bool {
        self.columns().any(|name| name != "type")
            || self.nodes().any(|node| matches!(node, Node::Within(..)))
    }
}

impl Field {
    /// As a selection spells it.
    pub fn keyword(&self) -> &str {
        match self {
            Self::Column(name) => name,
            _ => (FIELDS.iter().find(|(_, field)| field == self)).map_or("", |(name, _)| name),
        }
    }
}

impl FromStr for Selection {
    type Err = String;

    /// The error names the word at fault, and the character at which it starts.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser {
            words: words(text)?,
            text,
            next: 0,
            depth: 0,
        };
        let root = parser.any()?;
        match parser.peek() {
            None => Ok(Self {
                text: text.to_owned(),
                root,
            }),
            Some(_) => Err(parser.expected("`and` or `or`")),
        }
    }
}

/// The words of a text, with their quotes. Brackets and comparisons need no blanks around them.
fn words(text: &str) -> Result<Vec<&str>, String> {
    let is_sign = |letter: char| "<>=!".contains(letter);
    let is_blank = |letter: char| letter.is_whitespace() || letter == ',';
    let (mut words, mut rest) = (Vec::new(), text.trim_start_matches(is_blank));
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '(' | ')' => Some(1),
            '"' | '\'' => match rest[1..].find(first) {
                Some(length) => Some(length + 2),
                None => return Err(format!("the quote {} is never closed", place(text, rest))),
            },
            _ if is_sign(first) => rest.find(|letter| !is_sign(letter)),
            _ => rest.find(|it: char| is_blank(it) || is_sign(it) || "()".contains(it)),
        };
        let (word, after) = rest.split_at(length.unwrap_or(rest.len()));
        words.push(word);
        rest = after.trim_start_matches(is_blank);
    }
    Ok(words)
}

/// A `word` that is a part of `text`, and where it stands.
fn place(text: &str, word: &str) -> String {
    let before = &text[..word.as_ptr().addr() - text.as_ptr().addr()];
    let (word, column) = (quote(word.as_bytes()), before.chars().count() + 1);
    format!("{word} at character {column}")
}

fn named<T: Clone>(table: &[(&str, T)], word: &str) -> Option<T> {
    let row = table.iter().find(|(name, _)| *name == word)?;
    Some(row.1.clone())
}

fn number(word: &str) -> Option<f64> {
    word.parse().ok().filter(|value: &f64| value.is_finite())
}

fn keywords() -> impl Iterator<Item = &'static str> {
    let classes = CLASSES.into_iter().map(|(name, _)| name);
    classes.chain(FIELDS.map(|(name, _)| name)).chain(OPERATORS)
}

struct Parser<'a> {
    text: &'a str,
    words: Vec<&'a str>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.words.get(self.next).copied()
    }

    fn is_at(&self, keyword: &str) -> bool {
        self.peek()
            .is_some_and(|it| it.eq_ignore_ascii_case(keyword))
    }

    /// Moves past `keyword`, if that comes next.
    fn take(&mut self, keyword: &str) -> bool {
        let is_there = self.is_at(keyword);
        self.next += usize::from(is_there);
        is_there
    }

    /// Moves past the next word, which `read` must make `what` of.
    fn read<T>(&mut self, what: &str, read: impl Fn(&'a str) -> Option<T>) -> Result<T, String> {
        let value = self.peek().and_then(read);
        let value = value.ok_or_else(|| self.expected(what))?;
        self.next += 1;
        Ok(value)
    }

    fn require(&mut self, keyword: &str) -> Result<(), String> {
        self.read(&format!("`{keyword}`"), |word| {
            word.eq_ignore_ascii_case(keyword).then_some(())
        })
    }

    fn expected(&self, what: &str) -> String {
        match (self.peek(), self.words.last()) {
            (Some(word), _) => format!("expected {what}, found {}", place(self.text, word)),
            (None, Some(last)) => format!("expected {what} after {}", place(self.text, last)),
            (None, None) => "expected a selection, such as `protein` or `x < 10`".to_owned(),
        }
    }

    /// The comparison that comes so many words on, if there is one.
    fn comparison(&self, ahead: usize) -> Option<[bool; 3]> {
        named(&COMPARISONS, self.words.get(self.next + ahead)?)
    }

    fn any(&mut self) -> Result<Node, String> {
        let mut parts = vec![self.every()?];
        while self.take("or") {
            parts.push(self.every()?);
        }
        Ok(Node::Or(parts))
    }

    /// As in `protein within 5 of nucleic`, `and` may be left out.
    fn every(&mut self) -> Result<Node, String> {
        let mut parts = vec![self.single()?];
        while self.take("and") || !(self.peek().is_none() || self.is_at("or") || self.is_at(")")) {
            parts.push(self.single()?);
        }
        Ok(Node::And(parts))
    }

    fn single(&mut self) -> Result<Node, String> {
        self.depth += 1;
        if self.depth > MAX_SELECTION_DEPTH {
            return Err(self.expected(&format!("at most {MAX_SELECTION_DEPTH} levels")));
        }
        // `within` and `same` take in all that follows, up to a closing bracket.
        let node = if self.take("not") {
            Node::Not(self.single()?.into())
        } else if self.take("(") {
            let inner = self.any()?;
            self.require(")")?;
            inner
        } else if self.take("within") {
            let distance = self.read("a distance", |word| number(word).filter(|&it| it >= 0.0))?;
            self.require("of")?;
            Node::Within(distance, self.any()?.into())
        } else if self.take("same") {
            let groups: [(_, fn(_) -> _); 2] =
                [("residue", Node::SameResidue), ("chain", Node::SameChain)];
            let group = self.read("`residue` or `chain`", |word| named(&groups, word))?;
            self.require("as")?;
            group(self.any()?.into())
        } else {
            self.test()?
        };
        self.depth -= 1;
        Ok(node)
    }

    /// A class, a list, or a comparison such as `x < 5` or `0 < x < 5`.
    fn test(&mut self) -> Result<Node, String> {
        let mut tests = Vec::new();
        let lower = self.peek().and_then(number).zip(self.comparison(1));
        self.next += 2 * usize::from(lower.is_some());
        let is_word = |word: &&str| {
            !word.starts_with(|first| "()<>=!".contains(first))
                && !["and", "or"].contains(word)
                && number(word).is_none()
        };
        let word = self.read("a keyword or a column", |word| Some(word).filter(is_word))?;
        if let Some(class) = named(&CLASSES, word).filter(|_| lower.is_none()) {
            return Ok(Node::Class(class));
        }
        let field = named(&FIELDS, word).unwrap_or_else(|| Field::Column(unquoted(word).into()));
        if let Some((limit, [below, at, above])) = lower {
            tests.push(Node::Compare(field.clone(), [above, at, below], limit));
        }
        if let Some(sides) = self.comparison(0) {
            self.next += 1;
            let limit = self.read("a number", number)?;
            tests.push(Node::Compare(field.clone(), sides, limit));
        }
        if !tests.is_empty() {
            return Ok(Node::And(tests));
        }
        if matches!(field, Field::Column(_)) && self.peek().and_then(number).is_none() {
            let (place, keywords) = (place(self.text, word), Vec::from_iter(keywords()));
            return Err(match word {
                "x" | "y" | "z" | "beta" => self.expected("a comparison such as `< 5`"),
                _ => format!(
                    "{place} is no keyword, nor a column with a comparison. {}",
                    suggest(word, &keywords)
                ),
            });
        }
        let mut terms = vec![self.term(&field)?];
        while !self.is_at_end_of_list() {
            terms.push(self.term(&field)?);
        }
        Ok(Node::List(field, terms))
    }

    fn is_at_end_of_list(&self) -> bool {
        self.peek().is_none_or(|word| {
            ["(", ")", "AND", "OR", "NOT"].contains(&word)
                || keywords().any(|keyword| keyword == word)
                || self.comparison(0).or(self.comparison(1)).is_some()
        })
    }

    fn term(&mut self, field: &Field) -> Result<Term, String> {
        let is_numeric = matches!(field, Field::Index | Field::Column(_));
        let what = match is_numeric || *field == Field::ResidueNumber {
            true => "a number",
            false => "a name",
        };
        let value = |parser: &mut Self| match parser.is_at_end_of_list() {
            true => Err(parser.expected(what)),
            false => parser.read(what, |word| {
                let is_residue =
                    unquoted(word).starts_with(|it: char| it.is_ascii_digit() || it == '-');
                let fits = match field {
                    Field::ResidueNumber => is_residue,
                    _ => !is_numeric || number(unquoted(word)).is_some(),
                };
                fits.then_some(word)
            }),
        };
        let word = value(self)?;
        if self.take("to") {
            let last = value(self)?;
            return Ok(Term::Range(unquoted(word).into(), unquoted(last).into()));
        }
        let pattern = match word.strip_suffix('*') {
            _ if what == "a number" => None,
            _ if word.starts_with('"') => Some(unquoted(word).to_owned()),
            stem => stem.map(|stem| regex_lite::escape(stem) + ".*"),
        };
        let Some(pattern) = pattern else {
            return Ok(Term::Word(unquoted(word).into()));
        };
        let pattern = Regex::new(&format!("^(?:{pattern})$"));
        pattern.map(Term::Pattern).map_err(|error| {
            let place = place(self.text, word);
            format!("{place} is no regular expression: {error}")
        })
    }
}

fn unquoted(word: &str) -> &str {
    match word.starts_with(['"', '\'']) {
        true => &word[1..word.len() - 1],
        false => word,
    }
}
