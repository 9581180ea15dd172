//! `--denoise`, in each kind of job. Most of these need Open Image Denoise, at `GRIDRAY_OIDN`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gridray::{Device, ErrorKind, Job, Progress, RenderOptions, Scene, Tracer};

use crate::film_file::FilmFile;
use crate::support::harness::{On, Test};
use crate::support::path_from;
use crate::support::picture::Picture;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::{ENDLESS, SCENE, device_tests, tests};

pub fn tests() -> Vec<Test> {
    let mut with_library = tests![
        it_comes_nearer_to_the_converged_picture,
        the_flag_the_key_and_the_option_agree,
        parts_keep_raw_samples_and_merge_to_the_whole_picture,
        finished_work_is_denoised_without_tracing_it_again,
        a_job_that_is_stopped_while_denoising_keeps_its_samples,
        a_movies_frames_are_denoised_like_stills,
        an_active_conda_environment_is_enough,
    ];
    with_library.extend(device_tests![it_is_the_same_on_each_device]);
    let is_installed = path_from("GRIDRAY_OIDN").is_some();
    let mut tests = tests![without_the_library_nothing_is_rendered];
    tests.extend(
        with_library
            .into_iter()
            .map(|test| test.only_if(is_installed)),
    );
    tests
}

/// The folder that holds the library's `lib`.
fn prefix() -> PathBuf {
    let library = path_from("GRIDRAY_OIDN").unwrap();
    library.ancestors().nth(2).unwrap().to_owned()
}

fn without_the_library_nothing_is_rendered() {
    let sandbox = Sandbox::with("a.toml", SCENE);
    sandbox.write("key.toml", SCENE.replace("spp = 6", "denoise = true"));
    sandbox
        .run("a.toml --device cpu --layers --shard 0/1 -o 0.part")
        .succeeds();
    for words in [
        format!("a.toml --denoise {ENDLESS}"),
        format!("key.toml {ENDLESS}"),
        format!("a.toml --denoise {ENDLESS} --turntable=2"),
        format!("a.toml --denoise {ENDLESS} --shard 0/2"),
        "merge 0.part --denoise -o a.png".into(),
        "submit a.toml --denoise --shards 2 --dry-run".into(),
        "view a.toml --denoise --port 0 --no-open".into(),
    ] {
        let mut command = sandbox.command(words.split(' '));
        Outcome::of(command.env("GRIDRAY_OIDN", sandbox.path("missing.so")))
            .fails(1, "conda install -c conda-forge openimagedenoise")
            .fails(1, "missing.so");
    }
    assert_eq!(sandbox.files(), ["0.part", "a.toml", "key.toml"]);
}

/// A point light's caustic would not converge, so the glass is left out.
fn it_comes_nearer_to_the_converged_picture() {
    let matt = SCENE.replace("transmission = 1, roughness = 0.1", "color = 0.9");
    let sandbox = Sandbox::with("a.toml", matt.replace("[45, 61]", "[90, 122]"));
    let converged = sandbox.render(On::Cpu, "a.toml --spp 256 --seed 1");
    let error = |picture: &Picture| -> f32 {
        let [own, right] = [picture, &converged].map(|picture| picture.pixels.as_flattened());
        own.iter()
            .zip(right)
            .map(|(a, b)| (a.min(1.0) - b.min(1.0)).powi(2))
            .sum()
    };
    let [raw, denoised] =
        ["a.toml", "a.toml --denoise"].map(|words| sandbox.render(On::Cpu, words));
    let errors = [&raw, &denoised].map(error);
    assert!(errors[1] < 0.6 * errors[0], "{errors:?}");
    assert_eq!(
        denoised.at(0, 0),
        [0.3, 0.4, 0.6],
        "the sky keeps its very colour"
    );
}

fn the_flag_the_key_and_the_option_agree() {
    let sandbox = Sandbox::with("a.toml", SCENE);
    sandbox.write(
        "key.toml",
        SCENE.replace("spp = 6", "spp = 6, denoise = true"),
    );
    let render = |words| sandbox.render(On::Cpu, words);
    let (raw, denoised) = (render("a.toml"), render("a.toml --denoise"));
    assert_ne!(raw, denoised);
    assert_eq!(render("key.toml"), denoised);
    assert_eq!(render("key.toml --denoise=false"), raw);
    let job = Job::new(sandbox.path("a.toml"), sandbox.path("job.pfm"));
    let job = job.render_options(RenderOptions::new().denoise(true));
    job.run(&[Device::cpu()], &()).unwrap();
    assert_eq!(sandbox.picture("job.pfm"), denoised);
    let scene = Scene::load(sandbox.path("a.toml")).unwrap();
    let mut tracer = Tracer::new(&Device::cpu(), scene).unwrap();
    let image = tracer.render(&RenderOptions::new().denoise(true)).unwrap();
    assert_eq!(image.pixels(), denoised.pixels);
}

fn it_is_the_same_on_each_device(on: On) {
    let sandbox = Sandbox::with("a.toml", SCENE);
    let check = if on == On::Gpu { "--check" } else { "" };
    assert_eq!(
        sandbox.render(on, &format!("a.toml --denoise --threads 3 {check}")),
        sandbox.render(On::Cpu, "a.toml --denoise --threads 1")
    );
}

fn parts_keep_raw_samples_and_merge_to_the_whole_picture() {
    for layers in ["", "--layers depth,normal --transparent"] {
        let sandbox = Sandbox::with("a.toml", SCENE);
        let run = |words: &str| {
            sandbox
                .run(&format!("a.toml --device cpu {layers} {words}"))
                .succeeds()
        };
        run("--denoise --shard 0/2 -o 0.part");
        run("--denoise --shard 1/2 -o 1.part");
        for (merge, render) in [("", "--denoise"), ("--denoise=false", "")] {
            sandbox
                .run(&format!("merge 1.part 0.part {merge} -o merged.exr"))
                .succeeds();
            run(&format!("{render} -o whole.exr"));
            assert!(
                sandbox.read("merged.exr") == sandbox.read("whole.exr"),
                "{layers} {merge}"
            );
        }
    }
}

fn finished_work_is_denoised_without_tracing_it_again() {
    let sandbox = Sandbox::with("a.toml", SCENE);
    let render = |words| sandbox.render(On::Cpu, words);
    let (raw, denoised) = (
        render("a.toml"),
        render("a.toml --denoise --checkpoint sums"),
    );
    assert_eq!(FilmFile::parse(&sandbox.read("sums")).means(), raw.pixels);
    assert_eq!(render("a.toml --checkpoint sums"), raw);

    let (shard, merge) = (
        "a.toml --device cpu --shard 0/1 -o 0.part",
        "merge 0.part --denoise -o a.pfm",
    );
    sandbox.run(shard).succeeds();
    sandbox
        .run(merge)
        .fails(2, "run the shards again with --denoise");
    let again = sandbox.run(&format!("{shard} --denoise")).succeeds();
    assert!(again.stderr.contains("has 6.0 samples"), "{again:#?}");
    sandbox.run(merge).succeeds();
    assert_eq!(sandbox.picture("a.pfm"), denoised);
}

fn a_job_that_is_stopped_while_denoising_keeps_its_samples() {
    struct StopsDenoising(AtomicBool);
    impl Progress for StopsDenoising {
        fn advance(&self, stage: &'static str, _: f64) {
            self.0.fetch_or(stage == "denoising", Relaxed);
        }

        fn is_cancelled(&self) -> bool {
            self.0.load(Relaxed)
        }
    }

    let sandbox = Sandbox::with("a.toml", SCENE);
    let stop = |job: Job| {
        let job = job.render_options(RenderOptions::new().denoise(true));
        let stopped = job.run(&[Device::cpu()], &StopsDenoising(false.into()));
        assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Interrupted);
    };
    let job = |output| Job::new(sandbox.path("a.toml"), sandbox.path(output));
    stop(job("a.pfm").checkpoint(sandbox.path("sums")));
    assert_eq!(FilmFile::parse(&sandbox.read("sums")).samples(), [6; 8]);
    stop(job("b.##.pfm"));
    let files = sandbox.files();
    assert!(!files.iter().any(|it| it.ends_with(".pfm")), "{files:?}");
}

fn a_movies_frames_are_denoised_like_stills() {
    let sandbox = Sandbox::with("a.toml", SCENE);
    let movie = "a.toml --device cpu --turntable=2 -o ##.pfm";
    sandbox.run(movie).succeeds();
    // The noisy frames are not this movie's.
    let mut command = sandbox.command(movie.split(' ').chain(["--denoise", "--resume"]));
    Outcome::of(&mut command).succeeds().says("2 frames");
    assert_eq!(
        sandbox.picture("00.pfm"),
        sandbox.render(On::Cpu, "a.toml --denoise")
    );

    sandbox
        .run("a.toml --device cpu --turntable=2 --shard 0/1 -o m.part")
        .succeeds();
    sandbox
        .run("merge m.part --denoise -o m##.png")
        .fails(2, "give --denoise to them");
}

fn an_active_conda_environment_is_enough() {
    let sandbox = Sandbox::with("a.toml", SCENE);
    let mut command = sandbox.command("a.toml --device cpu --denoise -o a.pfm".split(' '));
    Outcome::of(
        command
            .env_remove("GRIDRAY_OIDN")
            .env("CONDA_PREFIX", prefix()),
    )
    .succeeds();
    assert_ne!(sandbox.picture("a.pfm"), sandbox.render(On::Cpu, "a.toml"));
}
