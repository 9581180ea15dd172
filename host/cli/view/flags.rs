//! The view as a command line of `render`. What the page sets goes through the same parser as what is
//! typed, so the command that it copies cannot mean anything else.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args as _, Command, FromArgMatches};

use super::protocol::{Control, Pose, Settings};
use crate::batch::Job;
use crate::cli::render;
use crate::cli::submit::script::flag;

/// The flags that the panel shows if `render` has them, with their labels. None of them names a file.
const PICTURE_CONTROLS: [(&str, &str); 11] = [
    ("preset", "Preset"),
    ("integrator", "Integrator"),
    ("spp", "Samples"),
    ("exposure", "Exposure"),
    ("tone-mapping", "Tone mapping"),
    ("background", "Background"),
    ("transparent", "Transparent"),
    ("outline", "Outlines"),
    ("fog", "Fog"),
    ("legend", "Legend"),
    ("denoise", "Denoise"),
];
const PARTICLE_CONTROLS: [(&str, &str); 6] = [
    ("style", "Style"),
    ("color-by", "Colour by"),
    ("colormap", "Colour map"),
    ("color-range", "Range"),
    ("select", "Selection"),
    ("cell", "Cell"),
];
/// The page sets this one too, where it saves a picture.
const SIZE: &str = "size";
/// The flags that the page's camera takes the place of.
const CAMERA_FLAGS: [&str; 9] = [
    "from",
    "at",
    "up",
    "fov",
    "orthographic",
    "view",
    "azimuth",
    "elevation",
    "zoom",
];

/// The parser of `render`.
pub struct Grammar(Command);

#[derive(Clone, Debug, PartialEq)]
pub struct CommandLine {
    pub scene: PathBuf,
    /// Long names, each with its values. A flag with none stands by itself.
    pub flags: Vec<(String, Vec<OsString>)>,
}

impl Grammar {
    pub fn new() -> Self {
        let mut command =
            render::Args::augment_args(Command::new("render").disable_help_flag(true));
        command.build();
        Self(command)
    }

    pub fn arg(&self, name: &str) -> Option<&Arg> {
        self.0
            .get_arguments()
            .find(|arg| arg.get_long() == Some(name))
    }

    /// The flags of `render` among those that were typed.
    pub fn typed(&self, scene: PathBuf, matches: &ArgMatches) -> CommandLine {
        let typed = |arg: &Arg| {
            let (id, name) = (arg.get_id().as_str(), arg.get_long()?);
            let values = matches
                .get_raw(id)
                .into_iter()
                .flatten()
                .map(OsString::from);
            let values = values.filter(|value| !(is_switch(arg) && value == "true"));
            (matches.value_source(id)? == ValueSource::CommandLine)
                .then(|| (name.to_owned(), values.collect()))
        };
        CommandLine {
            scene,
            flags: self.0.get_arguments().filter_map(typed).collect(),
        }
    }

    pub fn job(&mut self, line: &CommandLine) -> Result<Job, String> {
        let words = ["render".into()].into_iter().chain(line.words());
        let matches = self.0.try_get_matches_from_mut(words);
        let args = matches.and_then(|matches| render::Args::from_arg_matches(&matches));
        args.map(|args| args.job()).map_err(|error| {
            // The rest is advice for a terminal.
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default();
            cause.trim_start_matches("error: ").to_owned()
        })
    }

    pub fn controls(&self) -> Vec<Control> {
        let control = |(flag, label), needs_particles| {
            let arg = self.arg(flag)?;
            Some(Control {
                flag,
                label,
                help: arg.get_help().map(ToString::to_string).unwrap_or_default(),
                is_switch: is_switch(arg),
                choices: self.choices(flag),
                needs_particles,
            })
        };
        let picture = PICTURE_CONTROLS.map(|named| control(named, false));
        let particles = PARTICLE_CONTROLS.map(|named| control(named, true));
        picture.into_iter().chain(particles).flatten().collect()
    }

    pub fn choices(&self, flag: &str) -> Vec<String> {
        let values = self
            .arg(flag)
            .into_iter()
            .flat_map(Arg::get_possible_values);
        let shown = values.filter(|value| !value.is_hide_set());
        shown.map(|value| value.get_name().to_owned()).collect()
    }

    /// The line with the page's settings in place of its own. The page can set no other flag.
    pub fn with_settings(
        &self,
        line: &CommandLine,
        settings: &Settings,
    ) -> Result<CommandLine, String> {
        let mut line = line.without(is_setting);
        for (name, value) in settings {
            let arg = self.arg(name).filter(|_| is_setting(name));
            let arg = arg.ok_or_else(|| format!("the page cannot set --{name}"))?;
            match value.as_str() {
                "true" if is_switch(arg) => line.flags.push((name.clone(), Vec::new())),
                "false" if !arg.get_action().takes_values() => {}
                value => line.push(name, value),
            }
        }
        Ok(line)
    }
}

fn is_setting(name: &str) -> bool {
    let mut controls = PICTURE_CONTROLS.iter().chain(&PARTICLE_CONTROLS);
    name == SIZE || controls.any(|(flag, _)| *flag == name)
}

fn is_switch(arg: &Arg) -> bool {
    let parser = arg.get_value_parser().type_id();
    matches!(arg.get_action(), ArgAction::SetTrue) || parser == std::any::TypeId::of::<bool>()
}

impl CommandLine {
    /// What follows `gridray render`.
    pub fn words(&self) -> Vec<OsString> {
        let looks_like_flag = self.scene.as_os_str().as_encoded_bytes().starts_with(b"-");
        let folder = PathBuf::from(if looks_like_flag { "." } else { "" });
        let mut words = vec![folder.join(&self.scene).into()];
        for (name, values) in &self.flags {
            words.extend(values.is_empty().then(|| format!("--{name}").into()));
            words.extend(values.iter().map(|value| flag(name, value)));
        }
        words
    }

    pub fn has(&self, name: &str) -> bool {
        self.flags.iter().any(|(own, _)| own == name)
    }

    pub fn push(&mut self, name: &str, value: impl ToString) {
        self.flags
            .push((name.to_owned(), vec![value.to_string().into()]));
    }

    pub fn without(&self, is_dropped: impl Fn(&str) -> bool) -> Self {
        let mut line = self.clone();
        line.flags.retain(|(name, _)| !is_dropped(name));
        line
    }

    /// Those of its flags that the page sets.
    pub fn settings(&self) -> Settings {
        let setting = |(name, values): &(String, Vec<OsString>)| {
            let value = values
                .last()
                .map(|value| value.to_string_lossy().into_owned());
            (name.clone(), value.unwrap_or("true".into()))
        };
        let own = self.flags.iter().filter(|(name, _)| is_setting(name));
        own.map(setting).collect()
    }

    pub fn without_camera(&self) -> Self {
        self.without(|name| CAMERA_FLAGS.contains(&name))
    }

    /// The numbers have all their digits.
    pub fn with_camera(&self, pose: &Pose) -> Self {
        let mut line = self.without_camera();
        for (name, [x, y, z]) in [("from", pose.from), ("at", pose.at), ("up", pose.up)] {
            // Adding zero turns −0 into 0.
            line.push(name, format_args!("{},{},{}", x + 0.0, y + 0.0, z + 0.0));
        }
        pose.fov.inspect(|fov| line.push("fov", fov));
        pose.height
            .inspect(|height| line.push("orthographic", height));
        line
    }
}
