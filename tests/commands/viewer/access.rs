//! Starting the viewer, and who may use it.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use serde_json::json;

use super::client::Viewer;
use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{BALL, tests};

pub fn tests() -> Vec<Test> {
    tests![
        it_prints_one_address_and_the_tunnel,
        it_listens_on_loopback_alone,
        each_request_needs_the_token_and_our_host_and_origin,
        it_serves_no_file_and_the_page_can_name_none,
        a_browser_is_started_without_the_token,
        what_cannot_be_viewed_is_refused_at_once,
    ]
}

fn it_prints_one_address_and_the_tunnel() {
    let sandbox = Sandbox::with("a.toml", BALL);
    let mut command = sandbox.command("view a.toml --port 0 --no-open".split(' '));
    let viewer = Viewer::of(
        command
            .env("USER", "ada")
            .env("SLURM_SUBMIT_HOST", "login-7"),
    );
    let other = Viewer::start(&sandbox, On::Cpu, "a.toml");
    assert!(viewer.token.len() == 32 && viewer.token != other.token);
    let port = viewer.port;
    let (status, stdout, stderr) = viewer.stop();
    assert_eq!((status, stdout.as_str()), (Some(130), ""));
    let tunnel = format!("ssh -L {port}:127.0.0.1:{port} -N -J ada@login-7 ada@");
    assert!(stderr.contains(&tunnel), "{stderr}");
}

fn it_listens_on_loopback_alone() {
    let sandbox = Sandbox::with("a.toml", BALL);
    let viewer = Viewer::start(&sandbox, On::Cpu, "a.toml");
    let tables = ["tcp", "tcp6"].map(|name| std::fs::read_to_string(format!("/proc/net/{name}")));
    let table: String = tables.into_iter().flatten().collect();
    let port = format!(":{:04X}", viewer.port);
    let sockets = table
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()));
    let listening = sockets.filter(|fields| fields[1].ends_with(&port) && fields[3] == "0A");
    let mut addresses: Vec<_> = listening.map(|fields| fields[1].to_owned()).collect();
    // The table can repeat a row if other sockets open while it is read.
    addresses.dedup();
    assert_eq!(addresses, [format!("0100007F{port}")]);
}

fn each_request_needs_the_token_and_our_host_and_origin() {
    let sandbox = Sandbox::with("a.toml", BALL);
    let viewer = Viewer::start(&sandbox, On::Cpu, "a.toml");
    let (token, host) = (&viewer.token, &*format!("Host: {}", viewer.host()));
    let origin = &*format!("Origin: http://{}", viewer.host());
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
    for (name, usual, status) in [
        ("", &[][..], 200),
        ("main.js", &[], 200),
        ("socket", &[upgrade], 101),
    ] {
        let ask = |path: &str, headers: &[&str]| {
            viewer
                .ask(&format!("GET {path}"), &[headers, usual].concat())
                .0
        };
        let path = format!("/{token}/{name}");
        assert_eq!(ask(&path, &[host, origin]), status);
        // The near end of a tunnel may have any port.
        assert_eq!(
            ask(&path, &["Host: localhost:9", "Origin: http://localhost:9"]),
            status
        );
        assert_eq!(ask(&path, &[host]), if status == 200 { 200 } else { 403 });
        for guess in ["", &token[..31], &format!("{token}0"), &"0".repeat(32)] {
            assert_eq!(
                ask(&format!("/{guess}/{name}"), &[host, origin]),
                403,
                "{guess}"
            );
        }
        for headers in [
            &["Host: rebound.test", "Origin: http://rebound.test"][..],
            &["Host: 127.0.0.1.test", "Origin: http://127.0.0.1.test"],
            &[origin],
            &[host, "Origin: http://other.test"],
            &[host, "Origin: http://127.0.0.1:9"],
            &[host, "Origin: null"],
        ] {
            assert_eq!(ask(&path, headers), 403, "{headers:?}");
        }
    }
}

fn it_serves_no_file_and_the_page_can_name_none() {
    let sandbox = Sandbox::with("a.toml", BALL);
    let viewer = Viewer::start(&sandbox, On::Cpu, "a.toml");
    let (token, host) = (&viewer.token, format!("Host: {}", viewer.host()));
    for name in [
        "a.toml",
        "../a.toml",
        &sandbox.path("a.toml").display().to_string(),
    ] {
        assert_eq!(viewer.ask(&format!("GET /{token}/{name}"), &[&host]).0, 404);
    }
    assert_eq!(viewer.ask(&format!("PUT /{token}/a.toml"), &[&host]).0, 405);
    let head = viewer.ask(&format!("GET /{token}/"), &[&host]).1;
    assert!(
        head.contains("default-src 'self'") && head.contains("no-referrer"),
        "{head}"
    );

    let mut page = viewer.page();
    for flag in ["environment", "trajectory", "output", "checkpoint"] {
        page.wish(0.0, [16, 16], json!({flag: "a.toml"}));
        assert_eq!(
            page.wait_for("error").0["message"],
            format!("the page cannot set --{flag}")
        );
    }
    page.send(json!({"type": "view"}));
    let message = page.wait_for("error").0["message"].to_string();
    assert!(message.contains("missing field"), "{message}");
}

fn a_browser_is_started_without_the_token() {
    let sandbox = Sandbox::with("a.toml", BALL);
    sandbox.write_script("bin/xdg-open", r#"echo "$1" > opened"#);
    let mut command = sandbox.command("view a.toml --port 0".split(' '));
    let viewer = Viewer::of(
        command
            .env_clear()
            .env("PATH", sandbox.path("bin"))
            .env("DISPLAY", ":9"),
    );
    let start = Instant::now();
    let address = loop {
        match std::fs::read_to_string(sandbox.path("opened")) {
            Ok(text) if text.ends_with('\n') => break text,
            _ => assert!(start.elapsed() < Duration::from_secs(50), "no browser"),
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    assert!(!address.contains(&viewer.token));
    let path = address
        .trim()
        .strip_prefix(&format!("http://{}", viewer.host()))
        .unwrap();
    let ask = || {
        viewer.ask(
            &format!("GET {path}"),
            &[&format!("Host: {}", viewer.host())],
        )
    };
    let (status, head) = ask();
    assert!(
        status == 303 && head.contains(&format!("/{}/", viewer.token)),
        "{head}"
    );
    assert_eq!(ask().0, 403, "it works only once");
}

fn what_cannot_be_viewed_is_refused_at_once() {
    let sandbox = Sandbox::with("a.toml", BALL);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let run = |words: &str| sandbox.run(&format!("view --no-open {words}"));
    run(&format!("a.toml --port {port}")).fails(1, "--port 0 picks a free one");
    run("missing.toml --port 0").fails(1, "missing.toml");
    run("a.toml --port 0 --frame 3").fails(1, "there is no frame 3");
    run("a.toml --port 0 --from 0,1,0").fails(1, "looks nowhere");
    run("a.toml --port 0 --spd").fails(2, "view cannot take --spd");
}
