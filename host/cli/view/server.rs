//! Serving the page, which is built in, and carrying its WebSocket's messages.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, future, stream};
use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::unbounded_channel;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::access::{Access, Verdict};
use super::inbox::{Event, Inbox};
use super::protocol::Reply;

macro_rules! page_files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = page_files![
    "index.html",
    "icon.svg",
    "style.css",
    "camera.js",
    "connection.js",
    "dom.js",
    "export.js",
    "main.js",
    "navigation.js",
    "panel.js",
    "screen.js",
    "timeline.js"
];

/// The page loads nothing from elsewhere, runs no script but its own, and passes its address to no one.
const POLICIES: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

const MOST_REQUEST_BYTES: usize = 1 << 20;

/// Answers requests on a thread of its own, for as long as the program runs.
pub fn start(
    listener: std::net::TcpListener,
    access: Arc<Access>,
    inbox: Arc<Inbox>,
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    let accept = async move {
        for number in 0.. {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(serve(
                    stream,
                    number,
                    access.clone(),
                    inbox.clone(),
                ))),
                // Most likely there are no file descriptors left, until a connection ends.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    };
    std::thread::spawn(move || runtime.block_on(accept));
    Ok(())
}

/// A connection that fails is its client's affair alone.
async fn serve(stream: TcpStream, number: u64, access: Arc<Access>, inbox: Arc<Inbox>) {
    // Otherwise the end of a picture may wait 40 ms for an acknowledgement.
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request| {
        let mut response = respond(request, number, &access, &inbox);
        let policies = POLICIES.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(policies);
        future::ok::<_, Infallible>(response)
    });
    let mut builder = http1::Builder::new();
    let connection = builder
        .timer(TokioTimer::new())
        .serve_connection(TokioIo::new(stream), service);
    let _ = connection.with_upgrades().await;
}

fn respond(
    request: Request<Incoming>,
    number: u64,
    access: &Access,
    inbox: &Arc<Inbox>,
) -> Response<String> {
    let name = match access.judge(&request) {
        Verdict::Refused(reason) => return text(StatusCode::FORBIDDEN, reason),
        Verdict::Redirected => {
            let page = format!("/{}/", access.token);
            return with(StatusCode::SEE_OTHER, (header::LOCATION, &page), "");
        }
        Verdict::Allowed(_) if request.method() != Method::GET => {
            return with(StatusCode::METHOD_NOT_ALLOWED, (header::ALLOW, "GET"), "");
        }
        Verdict::Allowed("socket") => {
            return match create_response_with_body(&request, String::new) {
                Ok(response) => {
                    tokio::spawn(converse(hyper::upgrade::on(request), number, inbox.clone()));
                    response
                }
                Err(error) => text(StatusCode::BAD_REQUEST, &error.to_string()),
            };
        }
        Verdict::Allowed("") => "index.html",
        Verdict::Allowed(name) => name,
    };
    let Some((_, contents)) = FILES.iter().find(|(known, _)| *known == name) else {
        return text(
            StatusCode::NOT_FOUND,
            "The viewer serves only its own page.",
        );
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    with(StatusCode::OK, (header::CONTENT_TYPE, kind), contents)
}

fn text(status: StatusCode, text: &str) -> Response<String> {
    with(
        status,
        (header::CONTENT_TYPE, "text/plain; charset=utf-8"),
        text,
    )
}

fn with(status: StatusCode, (name, value): (HeaderName, &str), body: &str) -> Response<String> {
    let response = Response::builder().status(status).header(name, value);
    response.body(body.to_owned()).expect("the header is valid")
}

/// Passes messages both ways, until either the page or the session lets go.
async fn converse(upgrade: OnUpgrade, number: u64, inbox: Arc<Inbox>) {
    let Ok(upgraded) = upgrade.await else { return };
    let config = WebSocketConfig::default().max_message_size(Some(MOST_REQUEST_BYTES));
    let socket =
        WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(config));
    let (sink, mut source) = socket.await.split();
    let (sender, mut outgoing) = unbounded_channel();
    let refusals = sender.downgrade();
    inbox.post(Event::Connected(number, sender));

    let write = stream::poll_fn(|context| outgoing.poll_recv(context))
        .map(Ok)
        .forward(sink);
    let read = async {
        while let Some(Ok(message)) = source.next().await {
            let Message::Text(text) = message else {
                continue;
            };
            match serde_json::from_str(&text) {
                Ok(request) => inbox.post(Event::Request(number, request, Instant::now())),
                Err(error) => {
                    let message = Some(format!("the request makes no sense: {error}"));
                    let _ = refusals
                        .upgrade()
                        .map(|it| it.send(Reply::Error { message }.into()));
                }
            }
        }
    };
    future::select(pin!(write), pin!(read)).await;
    inbox.post(Event::Disconnected(number));
}
