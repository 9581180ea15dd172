//! A running viewer, and a stand-in for its page.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use image::{GenericImage, RgbImage};
use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

use crate::support::harness::On;
use crate::support::sandbox::Sandbox;

/// It only ends a test that has failed.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Viewer {
    pub child: Child,
    pub port: u16,
    pub token: String,
}

impl Viewer {
    /// The sandbox must outlive it, since it reads the scene only after it has printed its address.
    pub fn start(sandbox: &Sandbox, on: On, words: &str) -> Self {
        let words = format!("view --port 0 --no-open --device {} {words}", on.name());
        Self::of(&mut sandbox.command(words.split_whitespace()))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let Some(rest) = line.strip_prefix("http://127.0.0.1:") else {
            panic!("{line:?}, and {:?}", child.wait_with_output());
        };
        let (port, token) = rest.strip_suffix("/\n").unwrap().split_once('/').unwrap();
        Self {
            child,
            port: port.parse().unwrap(),
            token: token.to_owned(),
        }
    }

    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    fn stream(&self) -> TcpStream {
        let stream = TcpStream::connect(self.host()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// The status and the head of the answer to a request, such as `GET /`.
    pub fn ask(&self, request: &str, headers: &[&str]) -> (u16, String) {
        let mut stream = self.stream();
        let headers: String = headers
            .iter()
            .map(|header| format!("{header}\r\n"))
            .collect();
        write!(stream, "{request} HTTP/1.1\r\n{headers}\r\n").unwrap();
        let lines = BufReader::new(stream).lines().map(Result::unwrap);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
        (head.split(' ').nth(1).unwrap().parse().unwrap(), head)
    }

    /// Connects, and acknowledges the greeting.
    pub fn page(&self) -> Page {
        let address = format!("ws://{}/{}/socket", self.host(), self.token);
        let mut request = address.into_client_request().unwrap();
        let origin = format!("http://{}", self.host());
        request
            .headers_mut()
            .insert("Origin", origin.parse().unwrap());
        let mut page = Page {
            socket: tungstenite::client(request, self.stream()).unwrap().0,
            wishes: 0,
        };
        page.wait_for("hello");
        page.send(json!({"type": "ack"}));
        page
    }

    /// Interrupts it, and gives its exit status and the rest of its two outputs.
    pub fn stop(mut self) -> (Option<i32>, String, String) {
        let id = self.child.id().to_string();
        assert!(
            Command::new("kill")
                .args(["-INT", &id])
                .status()
                .unwrap()
                .success()
        );
        let (status, mut texts) = (self.child.wait().unwrap(), [String::new(), String::new()]);
        self.child
            .stdout
            .take()
            .unwrap()
            .read_to_string(&mut texts[0])
            .unwrap();
        self.child
            .stderr
            .take()
            .unwrap()
            .read_to_string(&mut texts[1])
            .unwrap();
        let [stdout, stderr] = texts;
        (status.code(), stdout, stderr)
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub struct Page {
    socket: WebSocket<TcpStream>,
    pub wishes: u64,
}

impl Page {
    pub fn send(&mut self, request: Value) {
        self.socket
            .send(Message::text(request.to_string()))
            .unwrap();
    }

    /// Asks for a view of the origin from `[x, 2, 5]`.
    pub fn wish(&mut self, x: f64, size: [u32; 2], settings: Value) {
        self.wishes += 1;
        let camera =
            json!({"from": [x, 2, 5], "at": [0, 1, 0], "up": [0, 1, 0], "fov": 40, "height": null});
        self.send(json!({"type": "view", "id": self.wishes, "size": size, "camera": camera, "settings": settings, "frame": 0}));
    }

    /// The next message, and the files that come with it.
    pub fn receive(&mut self) -> (Value, Vec<u8>) {
        let bytes = self.socket.read().unwrap().into_data();
        let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
        let header = serde_json::from_slice(parts.next().unwrap()).unwrap();
        (header, parts.next().unwrap_or_default().to_vec())
    }

    /// The next message of a type. Strips that come before it are acknowledged.
    pub fn wait_for(&mut self, kind: &str) -> (Value, Vec<u8>) {
        loop {
            match self.receive() {
                (header, files) if header["type"] == kind => return (header, files),
                (header, _) if header["type"] == "strips" => self.send(json!({"type": "ack"})),
                (header, _) => assert!(header["message"].is_null(), "{header}"),
            }
        }
    }

    /// Draws all strips until the latest wish's picture is finished, and gives that with its command.
    pub fn finished_picture(&mut self) -> (RgbImage, String) {
        let mut canvas = RgbImage::new(0, 0);
        loop {
            let (header, files) = self.wait_for("strips");
            self.send(json!({"type": "ack"}));
            let (width, height) = serde_json::from_value(header["size"].clone()).unwrap();
            if canvas.dimensions() != (width, height) {
                canvas = RgbImage::new(width, height);
            }
            let mut files = &files[..];
            for (top, length) in
                serde_json::from_value::<Vec<(u32, usize)>>(header["strips"].clone()).unwrap()
            {
                let strip = image::load_from_memory(files.split_off(..length).unwrap());
                canvas
                    .copy_from(&strip.unwrap().into_rgb8(), 0, top)
                    .unwrap();
            }
            if header["is_final"] == true && header["id"] == self.wishes {
                return (canvas, header["command"].as_str().unwrap().to_owned());
            }
        }
    }
}
