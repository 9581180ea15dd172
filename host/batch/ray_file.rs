//! A job that answers a file of rays.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::error::JobError;
use super::job::{Job, while_opening};
use super::job_files::JobFiles;
use super::progress::Progress;
use super::report::Report;
use crate::device::{Device, ElementType, Profiler};
use crate::engine::{DeviceScene, Field, RayCaster, RayRecord, Record};
use crate::formats::npy::{self, RayFile};
use crate::formats::write::Output;

/// The fields that every record of a hit starts with.
const USUAL_FIELDS: [(Field, ElementType); 5] = [
    (Field::T, ElementType::F32),
    (Field::Object, ElementType::U32),
    (Field::Face, ElementType::U32),
    (Field::Weights, ElementType::F32),
    (Field::Normal, ElementType::F32),
];

pub struct TraceJob {
    /// Its scene, the options for reading that and building its grid, its output and its statistics.
    pub job: Job,
    pub rays: PathBuf,
    /// The fields after the usual ones; `None` asks only whether each ray hits anything.
    pub fields: Option<Vec<Field>>,
}

impl TraceJob {
    /// Also gives the number of rays that hit. `open` runs while the scene is read.
    pub fn run(
        &self,
        open: impl FnOnce() -> Result<Arc<dyn Device>, JobError> + Send,
        progress: &dyn Progress,
    ) -> Result<(Report, u64), JobError> {
        let (job, start) = (&self.job, Instant::now());
        self.claim_outputs(&[])?;
        let mut rays = RayFile::open(&self.rays)?;
        let ((packed, load_time), device) =
            while_opening(open, || Ok((job.read_scene()?, start.elapsed())))?;
        packed
            .source()
            .warnings
            .iter()
            .for_each(|warning| progress.warn(warning));
        self.claim_outputs(&packed.source().files)?;
        let element = if rays.is_f64() {
            ElementType::F64
        } else {
            ElementType::F32
        };
        if let Some(warning) = packed.precision_warning(element) {
            progress.warn(&warning);
        }
        let mut scene = DeviceScene::new(&device, job.build_options(false));
        scene.set_geometry(&packed)?;

        progress.advance("tracing", 0.0);
        let record = Self::record(self.fields.as_deref(), element);
        let mut output = Output::create(&job.output())?;
        output.write(&npy::header(
            &Self::numpy_type(&record),
            rays.shape(),
            rays.is_fortran(),
        ))?;
        let mut profiler = match job.stats {
            Some(_) => Profiler::counting(&device)?,
            None => Profiler::new(&device),
        };
        let (count, ray) = (
            rays.count(),
            RayRecord {
                element,
                numbers: rays.columns(),
            },
        );
        let (mut hits, mut answered) = (0, 0);
        RayCaster::new(&device).stream_records(
            (&mut scene, &packed),
            (count, ray, &record),
            Some(&mut profiler),
            |_, bytes| Ok(rays.read(bytes)?),
            |bytes| {
                // A miss has no object, which follows its `t`.
                let is_hit = |answer: &&[u8]| {
                    answer
                        .get(4..8)
                        .map_or(answer[0] != 0, |object| object != [0xFF; 4])
                };
                let count_hits = || bytes.par_chunks(record.bytes()).filter(is_hit).count();
                let (written, more) = rayon::join(|| output.write(bytes), count_hits);
                (hits, answered) = (hits + more as u64, answered + bytes.len() / record.bytes());
                progress.advance("tracing", answered as f64 / count as f64);
                match progress.is_cancelled() {
                    true => Err(JobError::Interrupted("no answers were saved".into())),
                    false => Ok(written?),
                }
            },
        )?;
        output.commit()?;

        let mut report = Report::new(job.output(), load_time);
        (report.devices, report.rays) = (device.name().to_owned(), count as u64);
        report.counters = profiler.counters()?.unwrap_or_default();
        report.grid = Some(scene.accel.grid().summary());
        (report.times.build, report.times.trace) = (scene.accel.builds.1, profiler.elapsed);
        report.times.total = start.elapsed();
        report.write_stats(job.stats.as_deref())?;
        Ok((report, hits))
    }

    fn claim_outputs(&self, read: &[PathBuf]) -> Result<(), JobError> {
        let mut files = JobFiles::reading(
            self.job
                .named_inputs()
                .iter()
                .chain(read)
                .chain([&self.rays]),
        );
        (self.job.stats.iter().chain([&self.job.output()]))
            .try_for_each(|output| files.claim(output))
    }

    /// The record of an answer with the usual fields and `fields`, for rays of the type `rays`.
    pub fn record(fields: Option<&[Field]>, rays: ElementType) -> Record {
        let Some(fields) = fields else {
            return Record::Occlusion(ElementType::F32);
        };
        let mut all = USUAL_FIELDS.to_vec();
        for &field in fields {
            if all.iter().all(|&(other, _)| other != field) {
                all.push((field, field.element(rays)));
            }
        }
        Record::Hit(all)
    }

    /// A record's type as NumPy describes it.
    pub fn numpy_type(record: &Record) -> String {
        let Record::Hit(fields) = record else {
            return "'|b1'".to_owned();
        };
        let describe = |&(field, element): &(Field, ElementType)| {
            let code = match element {
                ElementType::I32 => "<i4",
                ElementType::U32 => "<u4",
                ElementType::F64 => "<f8",
                _ => "<f4",
            };
            match (field, field.width()) {
                (Field::Weights, _) => format!("('u', '{code}'), ('v', '{code}')"),
                (_, 1) => format!("('{field}', '{code}')"),
                (_, width) => format!("('{field}', '{code}', ({width},))"),
            }
        };
        format!(
            "[{}]",
            Vec::from_iter(fields.iter().map(describe)).join(", ")
        )
    }
}
