//! Splits a statement of LLVM IR into tokens, and steps through them.

use crate::error::{Context, Result, bail};

/// The tokens of one statement, without its comment and metadata.
pub(super) struct Tokens<'a> {
    tokens: Vec<&'a str>,
    at: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(statement: &'a str) -> Result<Self> {
        let mut tokens = Vec::new();
        let mut rest = statement.trim_start();
        while !rest.is_empty() && !rest.starts_with([';', '!']) {
            let (token, after) = rest.split_at(token_length(rest)?);
            tokens.push(token);
            rest = after.trim_start();
        }
        if rest.starts_with('!') {
            tokens.pop_if(|last| *last == ",");
        }
        Ok(Self { tokens, at: 0 })
    }

    /// The next token, or an empty one at the end.
    pub(super) fn peek(&self) -> &'a str {
        self.rest().first().copied().unwrap_or_default()
    }

    pub(super) fn rest(&self) -> &[&'a str] {
        &self.tokens[self.at..]
    }

    pub(super) fn take(&mut self) -> Result<&'a str> {
        let token = *self.rest().first().context("the statement ends early")?;
        self.at += 1;
        Ok(token)
    }

    /// Takes the next token if it is among `choices`.
    pub(super) fn take_any(&mut self, choices: &[&str]) -> Option<&'a str> {
        let token = self.peek();
        choices.contains(&token).then(|| {
            self.at += 1;
            token
        })
    }

    /// Takes the next token if it is `token`.
    pub(super) fn accept(&mut self, token: &str) -> bool {
        self.take_any(&[token]).is_some()
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<()> {
        if !self.accept(token) {
            bail!("expected `{token}`, found `{}`", self.peek());
        }
        Ok(())
    }

    pub(super) fn number(&mut self) -> Result<u64> {
        let token = self.take()?;
        token.parse().context(format_args!("`{token}`"))
    }

    /// Reads comma-separated items up to and including `close`.
    pub(super) fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Skips a group in parentheses, if one is next.
    pub(super) fn skip_group(&mut self) -> Result<()> {
        if self.accept("(") {
            while !self.accept(")") {
                if self.peek() == "(" {
                    self.skip_group()?;
                } else {
                    self.take()?;
                }
            }
        }
        Ok(())
    }

    /// Reads `, align N` if it is next, and returns it as it stands.
    pub(super) fn alignment(&mut self) -> Result<String> {
        if !self.rest().starts_with(&[",", "align"]) {
            return Ok(String::new());
        }
        self.at += 2;
        Ok(format!(", align {}", self.number()?))
    }

    /// Fails if a token is left, so that nothing is dropped unread.
    pub(super) fn finish(&self) -> Result<()> {
        match self.peek() {
            "" => Ok(()),
            token => bail!("unexpected `{token}`"),
        }
    }
}

/// A token is a word or a quoted string, either after an optional sigil, or one punctuation mark.
fn token_length(text: &str) -> Result<usize> {
    let sigil = usize::from(text.starts_with(['%', '@', '#']) || text.starts_with("c\""));
    let body = &text[sigil..];
    if let Some(quoted) = body.strip_prefix('"') {
        return Ok(sigil + quoted.find('"').context("a string is not closed")? + 2);
    }
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"._$-+".contains(byte);
    match body.bytes().take_while(in_word).count() {
        0 if text.starts_with(|c| "()[]{}<>,=:".contains(c)) => Ok(1),
        0 => bail!("unexpected `{}`", text.chars().next().unwrap_or_default()),
        length => Ok(sigil + length),
    }
}
