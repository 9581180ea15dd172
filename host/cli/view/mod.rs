//! `gridray view`: a live view in the browser. docs/architecture.md tells how its parts fit.

mod access;
mod aim;
mod flags;
mod inbox;
mod link;
mod loader;
mod pace;
mod painter;
mod pick;
mod progressive;
mod protocol;
mod save;
mod server;
mod session;
mod shot;
mod source;
mod strips;
mod takeaway;

use std::env::var_os;
use std::ffi::OsStr;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::Arc;

use clap::ArgMatches;

use self::access::Access;
use self::flags::Grammar;
use self::inbox::Inbox;
use self::loader::Loader;
use self::painter::Painter;
use self::session::Session;
use self::source::Source;
use self::takeaway::quoted;
use super::{Failure, console, render, setup};
use crate::accel::BuildOptions;
use crate::batch::{JobError, shown, while_opening};
use crate::device::gpu::KernelOptions;
use crate::engine::Frame;

/// The same port each time lets a tunnel stay open from one scene to the next.
const USUAL_PORT: u16 = 8765;

/// The flags of `render` that make something other than a picture to look at.
const NOT_FOR_VIEWS: [&str; 3] = ["spd", "debug-pixel", "shard"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The port on 127.0.0.1, or 0 for any free one [default: 8765, or else any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Do not open a browser. Over SSH, none is opened anyway
    #[arg(long)]
    no_open: bool,
    #[command(flatten, next_help_heading = "Rendering")]
    render: render::Args,
}

pub fn run(args: &Args, matches: &ArgMatches, kernels: &KernelOptions) -> Result<(), Failure> {
    let grammar = Grammar::new();
    // The page chooses the frame.
    let line = grammar
        .typed(args.render.scene().to_owned(), matches)
        .without(|name| name == "frame");
    if let Some(name) = NOT_FOR_VIEWS.into_iter().find(|name| line.has(name)) {
        return Err(Failure::Usage(format!("view cannot take --{name}")));
    }
    let listener = listen(args.port)?;
    args.render.grid.start_threads()?;
    let (mut job, mut source) = (args.render.job(), Source::default());
    let first = job.load.frame.take().unwrap_or(0);
    let (loaded, device) = while_opening(
        || setup::open_first(&args.render.device, kernels),
        || source.read(&job, first),
    )?;
    let in_scene = |cause: String| Failure::Job(format!("{}: {cause}", shown(&job.scene)));
    if loaded.frame != first {
        let last = loaded.frame;
        return Err(in_scene(format!(
            "there is no frame {first}: the last is {last}. Frames count from 0"
        )));
    }
    console::warn_of_each(&loaded.scene.source().warnings);
    let frame =
        Frame::new(&loaded.scene, &job.overrides).map_err(|error| in_scene(error.to_string()))?;
    let options = BuildOptions {
        keeps_scratch: loaded.frames > 1,
        ..BuildOptions::default()
    };
    let mut painter = Painter::new(device, options);
    if frame.settings.denoise {
        painter.denoiser.load().map_err(JobError::from)?;
    }
    painter.scheduler.first().scene.set_frame(&frame)?;
    drop(frame);

    let no_secret = |error| Failure::Job(format!("cannot make a random token: {error}"));
    let (access, inbox) = (
        Arc::new(Access::new().map_err(no_secret)?),
        Arc::<Inbox>::default(),
    );
    let port = listener.local_addr()?.port();
    server::start(listener, Arc::clone(&access), Arc::clone(&inbox))?;
    console::note(format_args!(
        "note: from another machine, first run: {}\nnote: Ctrl-C stops the viewer",
        tunnel_command(port)
    ));
    console::say(format_args!("http://127.0.0.1:{port}/{}/", access.token))?;
    if !args.no_open && has_desktop() {
        let ticket = access.issue_ticket().map_err(no_secret)?;
        open_browser(format!("http://127.0.0.1:{port}/{ticket}"));
    }
    let loader = Loader::start(source, job, first, Arc::clone(&inbox));
    Session::new(inbox, (grammar, line), (loader, loaded), painter).run()
}

fn listen(port: Option<u16>) -> Result<TcpListener, Failure> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    match port {
        Some(port) => bind(port).map_err(|error| {
            Failure::Job(format!(
                "cannot listen on port {port}: {error}. --port 0 picks a free one"
            ))
        }),
        None => Ok(bind(USUAL_PORT).or_else(|_| bind(0))?),
    }
}

/// In a Slurm job it goes by way of the machine that the job came from.
fn tunnel_command(port: u16) -> String {
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or("HOST".into());
    let user = var_os("USER").map_or(String::new(), |user| quoted(&user) + "@");
    let login = |host: &OsStr| format!("{user}{}", quoted(host));
    let gateway = var_os("SLURM_SUBMIT_HOST").filter(|gateway| gateway != host.trim());
    let jump = gateway.map(|gateway| format!(" -J {}", login(&gateway)));
    format!(
        "ssh -L {port}:127.0.0.1:{port} -N{} {}",
        jump.unwrap_or_default(),
        login(host.trim().as_ref())
    )
}

fn has_desktop() -> bool {
    let is_set = |name| var_os(name).is_some_and(|value| !value.is_empty());
    (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"))
        && !is_set("SSH_CONNECTION")
        && !is_set("SLURM_JOB_ID")
}

fn open_browser(address: String) {
    std::thread::spawn(move || {
        let mut opener = Command::new("xdg-open");
        let quiet = opener
            .arg(address)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        if !quiet.status().is_ok_and(|status| status.success()) {
            console::note("note: xdg-open could not open a browser, so open the address yourself");
        }
    });
}
