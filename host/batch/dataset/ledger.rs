//! What a dataset's folder records: its settings, which objects are done, and the report.

use std::collections::HashSet;
use std::fmt::Debug;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use super::layers::{Layer, MESH, file_name};
use super::object::Object;
use super::sources::Source;
use super::{DatasetSummary, Plan};
use crate::batch::error::{JobError, shown};
use crate::batch::job_files::JobFiles;
use crate::batch::scheduler::lock;
use crate::formats::LoadOptions;
use crate::formats::write::{remove_fragments, write_atomically};

const SETTINGS: &str = "dataset.json";
const TRANSFORMS: &str = "transforms.json";

pub fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", xxh3_128(bytes))
}

/// A file that an object names, as it was when it was read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputFile {
    /// From the model's folder; empty for the model itself.
    path: String,
    /// Its bytes and the nanoseconds at which it was changed, and its digest, if it exists.
    stamp: Option<(u64, u64)>,
    digest: Option<String>,
}

fn stamp_of(path: &Path) -> Option<(u64, u64)> {
    let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
    Some((
        file.len(),
        file.modified()
            .ok()?
            .duration_since(UNIX_EPOCH)
            .map_or(0, |it| it.as_nanos() as u64),
    ))
}

fn digest_of(path: &Path) -> Option<String> {
    stamp_of(path).and_then(|_| Some(digest(&fs::read(path).ok()?)))
}

impl InputFile {
    /// Of the files that `model` names, those that are its own to read. What lies elsewhere must not leave a
    /// trace in the dataset.
    pub fn of_all(model: &Path, files: &[PathBuf]) -> Vec<Self> {
        let folder = model.parent().unwrap_or(Path::new(""));
        let homes = [folder.join("."), folder.join("../textures")].map(|it| it.canonicalize().ok());
        let entry = |file: &PathBuf| {
            let is_own = file.canonicalize().map_or(true, |real| {
                homes.iter().flatten().any(|home| real.starts_with(home))
            });
            let path = if file == model {
                Path::new("")
            } else {
                file.strip_prefix(folder)
                    .ok()
                    .filter(|it| is_own && it.is_relative())?
            };
            Some(Self {
                path: path.to_str()?.to_owned(),
                stamp: stamp_of(file),
                digest: digest_of(file),
            })
        };
        files.iter().filter_map(entry).collect()
    }

    /// A copy of a file has another time, and only then is it read.
    fn is_unchanged(&self, model: &Path) -> bool {
        let path = if self.path.is_empty() {
            model.to_owned()
        } else {
            model.with_file_name(&self.path)
        };
        stamp_of(&path) == self.stamp || digest_of(&path) == self.digest
    }
}

/// What `transforms.json` holds for this program's own use.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    settings: String,
    inputs: Vec<InputFile>,
    triangles: usize,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    folder: &'a str,
    status: &'static str,
    error: Option<String>,
    warnings: &'a [String],
    triangles: Option<usize>,
    seconds: f64,
}

pub struct Ledger<'a> {
    plan: &'a Plan<'a>,
    /// The digest of the settings.
    settings: String,
    summary: Mutex<DatasetSummary>,
}

/// The lines of a value's description that differ from its default's, so that an option which a later
/// release adds changes nothing.
fn changes<T: Debug + Default>(value: &T) -> Vec<String> {
    let usual = format!("{:#?}", T::default());
    let usual = HashSet::<&str>::from_iter(usual.lines());
    format!("{value:#?}")
        .lines()
        .filter(|line| !usual.contains(line))
        .map(|line| line.trim().to_owned())
        .collect()
}

/// All that decides what an object's files hold.
fn settings(plan: &Plan) -> Value {
    let dataset = plan.dataset;
    let (camera, reading) = (
        &dataset.overrides.camera,
        LoadOptions {
            names: Default::default(),
            assets: Vec::new(),
            ..dataset.load.clone()
        },
    );
    json!({
        "format": "gridray dataset 1",
        "cameras": plan.cameras,
        "lens": [camera.aperture, camera.focus],
        "up": camera.up.map(<[f64; 3]>::from),
        "normalize": dataset.normalize,
        "layers": plan.layers,
        "normals": if dataset.normals_in_camera { "camera" } else { "world" },
        "depth_png": dataset.depth_png,
        "environment": plan.skies.identity(),
        "keep_lights": dataset.keep_lights,
        "save_mesh": dataset.save_mesh,
        "render": changes(&dataset.overrides.settings).concat(),
        "reading": changes(&reading).concat(),
    })
}

fn cannot<'a>(what: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> JobError + 'a {
    move |error| JobError::Io(format!("cannot {what} {}: {error}", shown(path)))
}

impl<'a> Ledger<'a> {
    /// Fails if the folder holds other settings, or files of another program where ours would go. Returns the
    /// text of the settings, and whether they are there already.
    pub fn check(plan: &Plan, all: &[Source]) -> Result<(String, bool), JobError> {
        let (output, own) = (&plan.dataset.output, settings(plan));
        let (path, text) = (output.join(SETTINGS), format!("{own:#}\n"));
        let in_the_way = |path: &PathBuf| {
            path.is_file() || path.read_dir().is_ok_and(|mut it| it.next().is_some())
        };
        let mut places = all
            .iter()
            .map(|source| output.join(&source.name))
            .chain([plan.dataset.report()]);
        // Another shard writes the settings before anything else, so they are read last.
        let foreign = if path.exists() {
            None
        } else {
            places.find(in_the_way)
        };
        let stored = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let refusal = |it: PathBuf| {
                    JobError::Usage(format!(
                        "{} exists and is no part of a dataset; choose another output",
                        shown(&it)
                    ))
                };
                return foreign.map(refusal).map_or(Ok((text, false)), Err);
            }
            bytes => serde_json::from_slice::<Value>(&bytes.map_err(cannot("read", &path))?)
                .unwrap_or_default(),
        };
        // Numbers are compared as they read back.
        let own: Value = serde_json::from_str(&text).expect("it was just written");
        let keys = own
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, value)| stored[key] != **value);
        match Vec::from_iter(keys.map(|it| it.0.as_str())).join(", ") {
            keys if keys.is_empty() => Ok((text, true)),
            keys => Err(JobError::Usage(format!(
                "{} was rendered with other settings, which differ in: {keys}. {SETTINGS} there has them; use those, or another output",
                shown(output)
            ))),
        }
    }

    pub fn open(plan: &'a Plan, all: &[Source]) -> Result<Self, JobError> {
        let ((text, is_stored), output) = (Self::check(plan, all)?, &plan.dataset.output);
        if !is_stored {
            fs::create_dir_all(output).map_err(cannot("make", output))?;
            write_atomically(&output.join(SETTINGS), |file| {
                file.write_all(text.as_bytes())
            })?;
        }
        let stored = fs::read(output.join(SETTINGS)).map_err(cannot("read", output))?;
        Ok(Self {
            plan,
            settings: digest(&stored),
            summary: Mutex::default(),
        })
    }

    pub fn folder(&self, source: &Source) -> PathBuf {
        self.plan.dataset.output.join(&source.name)
    }

    /// The receipt of an object that is done, with these settings and the input as it is now.
    pub fn finished(&self, source: &Source) -> Option<Receipt> {
        #[derive(Deserialize)]
        struct Transforms {
            gridray: Receipt,
        }
        let Transforms { gridray: receipt } =
            serde_json::from_slice(&fs::read(self.folder(source).join(TRANSFORMS)).ok()?).ok()?;
        let is_current = receipt.settings == self.settings
            && receipt
                .inputs
                .iter()
                .all(|it| it.is_unchanged(&source.path));
        is_current.then_some(receipt)
    }

    /// Starts the report with the objects that are done, and returns the others. The lines of objects that
    /// are not in this run stay.
    pub fn start_report(
        &self,
        found: Vec<(Option<Receipt>, Source)>,
    ) -> Result<Vec<Source>, JobError> {
        let path = self.plan.dataset.report();
        let own = HashSet::<_>::from_iter(found.iter().map(|it| it.1.name.to_string_lossy()));
        let is_of_another = |line: &&str| {
            serde_json::from_str::<Value>(line)
                .is_ok_and(|it| it["folder"].as_str().is_some_and(|it| !own.contains(it)))
        };
        let earlier = fs::read(&path).unwrap_or_default();
        let mut text = String::from_iter(
            String::from_utf8_lossy(&earlier)
                .lines()
                .filter(is_of_another)
                .flat_map(|line| [line, "\n"]),
        );
        for (receipt, source) in &found {
            text.extend(
                receipt
                    .as_ref()
                    .map(|it| line(source, "skipped", Ok(it), Duration::ZERO)),
            );
        }
        write_atomically(&path, |file| file.write_all(text.as_bytes()))?;
        lock(&self.summary).skipped = found.iter().filter(|it| it.0.is_some()).count();
        Ok(found
            .into_iter()
            .filter(|it| it.0.is_none())
            .map(|it| it.1)
            .collect())
    }

    /// Makes an object's folder ready for its files. From now on it is not done.
    pub fn begin(&self, source: &Source, object: &Object) -> Result<(), JobError> {
        let (folder, views) = (self.folder(source), object.shots.len());
        if folder.is_dir() {
            let layers = || self.plan.layers.iter().copied().map(Some).chain([None]);
            let names = (0..views).flat_map(|view| {
                layers().map(move |layer| file_name(self.plan, (view, views), layer))
            });
            let inputs = JobFiles::reading(&object.scene.source().files);
            let is_hidden =
                |entry: fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
            let has_fragments = folder
                .read_dir()
                .is_ok_and(|it| it.flatten().any(is_hidden));
            for path in names
                .chain([MESH, TRANSFORMS].map(String::from))
                .map(|name| folder.join(name))
            {
                if inputs.has(&path) {
                    return Err(JobError::Failed(format!(
                        "{} is also an input, and would be overwritten",
                        shown(&path)
                    )));
                }
                if has_fragments {
                    remove_fragments(&path);
                }
            }
            match fs::remove_file(folder.join(TRANSFORMS)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(cannot("replace", &folder)(error));
                }
                _ => {}
            }
        }
        fs::create_dir_all(&folder).map_err(cannot("make", &folder))
    }

    /// Writes `transforms.json`, after which the object is done.
    pub fn finish(
        &self,
        source: &Source,
        object: &Object,
        more_warnings: &[String],
    ) -> Result<Receipt, JobError> {
        let (scene, shots) = (object.scene.source(), &object.shots);
        let receipt = Receipt {
            settings: self.settings.clone(),
            inputs: object.inputs.clone(),
            triangles: scene.geometry.drawn()[0],
            warnings: [&scene.warnings, more_warnings].concat(),
        };
        // nerfstudio looks at a frame's own intrinsics only if there are none at the top.
        let are_shared = shots
            .iter()
            .all(|shot| shot.intrinsics == shots[0].intrinsics);
        let frame = |(view, shot): (usize, &super::cameras::Shot)| {
            let mut frame = if are_shared {
                json!({ "camera_angle_x": shot.intrinsics.camera_angle_x })
            } else {
                json!(shot.intrinsics)
            };
            frame["file_path"] = json!(file_name(self.plan, (view, shots.len()), None));
            frame["transform_matrix"] = json!(shot.matrix());
            frame
        };
        let mut top = if are_shared {
            json!(shots[0].intrinsics)
        } else {
            json!({})
        };
        (top["aabb"], top["scale"], top["offset"]) = (
            json!(object.aabb),
            json!(object.scale),
            json!(<[f64; 3]>::from(object.offset)),
        );
        (top["frames"], top["gridray"]) = (
            shots.iter().enumerate().map(frame).collect(),
            json!(receipt),
        );
        let further = [
            (
                "depth_scale",
                self.plan.dataset.depth_png.map(|scale| json!(scale)),
            ),
            ("environment", object.sky.as_ref().map(|name| json!(name))),
            (
                "objects",
                self.plan
                    .layers
                    .contains(&Layer::Id)
                    .then(|| json!(scene.geometry.objects)),
            ),
        ];
        further
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .for_each(|(key, value)| top[key] = value);
        write_atomically(&self.folder(source).join(TRANSFORMS), |file| {
            writeln!(file, "{top:#}")
        })?;
        Ok(receipt)
    }

    /// Adds an object's line to the report, in one write. Returns the number of objects that have ended.
    pub fn record(
        &self,
        source: &Source,
        outcome: Result<&Receipt, &JobError>,
        time: Duration,
    ) -> Result<usize, JobError> {
        let (path, mut summary) = (self.plan.dataset.report(), lock(&self.summary));
        *(if outcome.is_ok() {
            &mut summary.done
        } else {
            &mut summary.failed
        }) += 1;
        let text = line(
            source,
            if outcome.is_ok() { "done" } else { "failed" },
            outcome,
            time,
        );
        let append = |mut file: File| file.write_all(text.as_bytes());
        OpenOptions::new()
            .append(true)
            .open(&path)
            .and_then(append)
            .map_err(cannot("write", &path))?;
        Ok(summary.done + summary.failed)
    }

    pub fn add_trace_time(&self, time: Duration) {
        lock(&self.summary).trace_time += time;
    }

    pub fn summary(&self) -> DatasetSummary {
        *lock(&self.summary)
    }
}

fn line(
    source: &Source,
    status: &'static str,
    outcome: Result<&Receipt, &JobError>,
    time: Duration,
) -> String {
    let line = Line {
        file: &source.path.to_string_lossy(),
        folder: &source.name.to_string_lossy(),
        status,
        error: outcome.err().map(ToString::to_string),
        warnings: outcome.map_or(&[], |receipt| &receipt.warnings),
        triangles: outcome.ok().map(|receipt| receipt.triangles),
        seconds: time.as_millis() as f64 / 1e3,
    };
    serde_json::to_string(&line).expect("it has only text and numbers") + "\n"
}
