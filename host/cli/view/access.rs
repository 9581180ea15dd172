//! Who may use the viewer. Other users of the node can reach its port, and any page in the user's
//! browser can send requests to it.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use hyper::Request;
use hyper::header::{HOST, ORIGIN, UPGRADE};
use hyper::http::uri::Authority;

/// The time that a browser has to start.
const TICKET_LIFE: Duration = Duration::from_secs(60);

pub struct Access {
    /// The first segment of every path. A cookie would also go to the other ports of this host.
    pub token: String,
    ticket: Mutex<Option<(String, Instant)>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict<'a> {
    /// With the path after the token.
    Allowed(&'a str),
    /// It may know the token, and is sent to the page.
    Redirected,
    Refused(&'static str),
}

impl Access {
    pub fn new() -> Result<Self, getrandom::Error> {
        Ok(Self {
            token: secret()?,
            ticket: Mutex::default(),
        })
    }

    /// A stand-in for the token that works once, and only soon. The arguments of a browser that is
    /// started with it show in every user's list of processes.
    pub fn issue_ticket(&self) -> Result<String, getrandom::Error> {
        let ticket = secret()?;
        *self.ticket.lock().expect("nothing panics with it") =
            Some((ticket.clone(), Instant::now()));
        Ok(ticket)
    }

    pub fn judge<'a, Body>(&self, request: &'a Request<Body>) -> Verdict<'a> {
        let header = |name| {
            request
                .headers()
                .get(name)
                .map(|value| value.to_str().unwrap_or(""))
        };
        let host = header(HOST).unwrap_or("");
        // Any port will do, since a tunnel may begin at another.
        let is_loopback =
            |host: Authority| ["127.0.0.1", "localhost", "[::1]"].contains(&host.host());
        if !host.parse().is_ok_and(is_loopback) {
            return Verdict::Refused("The Host header must be 127.0.0.1 or localhost.");
        }
        // Browsers name the origin of each WebSocket, but not that of a page's own files.
        let is_own = |origin: &str| origin.strip_prefix("http://") == Some(host);
        if !header(ORIGIN).map_or(header(UPGRADE).is_none(), is_own) {
            return Verdict::Refused("The Origin header must be that of the viewer's own page.");
        }
        let path = request.uri().path().trim_start_matches('/');
        let (first, rest) = match path.split_once('/') {
            Some((first, rest)) => (first, Some(rest)),
            None => (path, None),
        };
        if is_secret(first, &self.token) {
            return rest.map_or(Verdict::Redirected, Verdict::Allowed);
        }
        let mut ticket = self.ticket.lock().expect("nothing panics with it");
        match ticket.take_if(|(ticket, _)| is_secret(first, ticket)) {
            Some((_, issued)) if issued.elapsed() < TICKET_LIFE => Verdict::Redirected,
            _ => Verdict::Refused("Open the whole address that `gridray view` has printed."),
        }
    }
}

/// 128 random bits.
fn secret() -> Result<String, getrandom::Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Its time does not tell how much of a guess is right.
fn is_secret(guess: &str, secret: &str) -> bool {
    let pairs = guess.bytes().zip(secret.bytes());
    let difference = pairs.fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b)));
    guess.len() == secret.len() && difference == 0
}
