//! A job that answers a file of rays or points.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::error::JobError;
use super::job::{Job, while_opening};
use super::job_files::JobFiles;
use super::progress::Progress;
use super::report::Report;
use super::shown;
use crate::device::{Device, ElementType, Profiler};
use crate::engine::{DeviceScene, Field, RayCaster, RayRecord, Record, Subject};
use crate::formats::npy::{self, Items, RayFile};
use crate::formats::write::Output;

/// The fields that every record of a hit starts with.
const USUAL_FIELDS: [(Field, ElementType); 5] = [
    (Field::T, ElementType::F32),
    (Field::Object, ElementType::U32),
    (Field::Face, ElementType::U32),
    (Field::Weights, ElementType::F32),
    (Field::Normal, ElementType::F32),
];

/// The same for a closest point, whose position follows.
const POINT_FIELDS: [(Field, ElementType); 4] = [
    (Field::Distance, ElementType::F32),
    USUAL_FIELDS[1],
    USUAL_FIELDS[2],
    USUAL_FIELDS[3],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    ClosestHit,
    /// So many hits along each ray.
    AllHits(u32),
    ClosestPoint,
}

pub struct TraceJob {
    /// Its scene, the options for reading that and building its grid, its output and its statistics.
    pub job: Job,
    pub rays: PathBuf,
    pub query: Query,
    /// The fields after the usual ones; `None` asks only whether each ray hits anything, or each point is inside.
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
        let are_points = self.query == Query::ClosestPoint;
        for field in self.fields.iter().flatten() {
            field
                .check_for(if are_points {
                    Subject::Points
                } else {
                    Subject::Rays
                })
                .map_err(JobError::Usage)?;
            if field.element(ElementType::F32) == ElementType::Bool {
                return Err(JobError::Usage(format!(
                    "{field} has a file of its own; ask for it with --{field}"
                )));
            } else if matches!(self.query, Query::AllHits(_)) && !field.is_of_hit() {
                return Err(JobError::Usage(format!(
                    "a list of all hits has no field {field}"
                )));
            }
        }
        let mut rays = RayFile::open(
            &self.rays,
            if are_points {
                Items::Points
            } else {
                Items::Rays
            },
        )?;
        let mut shape = rays.shape().to_vec();
        if let Query::AllHits(most) = self.query {
            if rays.is_fortran() {
                let name = shown(&self.rays);
                return Err(JobError::Failed(format!(
                    "{name}: all hits need rays in C's order; save numpy.ascontiguousarray(rays)"
                )));
            }
            shape.push(most as usize);
        }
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
        let count = rays.shape().iter().product::<usize>() as u64;
        let mut scene = DeviceScene::new(&device, job.build_options(false, Some(count)));
        scene.set_geometry(&packed)?;

        let (record, mut caster) = (
            Self::record(self.query, self.fields.as_deref(), element),
            RayCaster::new(&device),
        );
        let needs_inside = record
            .fields()
            .iter()
            .any(|(field, _)| matches!(field, Field::Inside | Field::SignedDistance));
        if needs_inside && !caster.worlds.is_closed((&mut scene, &packed))? {
            progress
                .warn("the surface is not closed, so which points are inside is not well defined");
        }

        progress.advance("tracing", 0.0);
        let mut output = Output::create(&job.output())?;
        output.write(&npy::header(
            &Self::numpy_type(&record),
            &shape,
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
        caster.stream_records(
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
        report.grid = Some(scene.grid_summary());
        (report.times.build, report.times.trace) = (scene.builds.1, profiler.elapsed);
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
    pub fn record(query: Query, fields: Option<&[Field]>, rays: ElementType) -> Record {
        let (mut all, fields) = match (query, fields) {
            (Query::ClosestPoint, None) => return Record::Inside,
            (_, None) => return Record::Occlusion(ElementType::F32),
            (Query::ClosestPoint, Some(fields)) => (
                [&POINT_FIELDS[..], &[(Field::Position, rays)]].concat(),
                fields,
            ),
            (_, Some(fields)) => (USUAL_FIELDS.to_vec(), fields),
        };
        for &field in fields {
            if all.iter().all(|&(other, _)| other != field) {
                all.push((field, field.element(rays)));
            }
        }
        match query {
            Query::AllHits(most) => Record::AllHits(all, most),
            _ => Record::Hit(all),
        }
    }

    /// A record's type as NumPy describes it.
    pub fn numpy_type(record: &Record) -> String {
        let (Record::Hit(fields) | Record::AllHits(fields, _)) = record else {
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
