//! `submit` against a real Slurm of one node, which the test starts on 127.0.0.1.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::support::harness::{On, Test};
use crate::support::sandbox::{Outcome, Sandbox};
use crate::{SCENE, wait_until};

const PROGRAMS: [&str; 5] = [
    "/usr/sbin/munged",
    "/usr/sbin/slurmctld",
    "/usr/sbin/slurmd",
    "/usr/bin/sbatch",
    "/usr/bin/scontrol",
];

pub fn tests() -> Vec<Test> {
    let is_root = std::fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0);
    let can_run = is_root && PROGRAMS.iter().all(|program| Path::new(program).exists());
    vec![
        Test::new(
            "slurm::a_requeued_task_resumes_and_the_merge_follows",
            a_requeued_task_resumes_and_the_merge_follows,
        )
        .only_if(can_run),
    ]
}

/// Daemons with their own configuration, key, socket and ports.
struct Cluster {
    daemons: Vec<Child>,
    home: Sandbox,
}

impl Cluster {
    fn start() -> Self {
        let mut cluster = Self {
            daemons: Vec::new(),
            home: Sandbox::with("key", [0x5a; 64]),
        };
        let home = cluster.home.path("").display().to_string();
        std::fs::set_permissions(cluster.home.path("key"), PermissionsExt::from_mode(0o600))
            .unwrap();
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [control_port, node_port] =
            listeners.map(|listener| listener.local_addr().unwrap().port());
        let configuration = format!(
            "ClusterName=test
            SlurmctldHost=localhost(127.0.0.1)
            SlurmctldPort={control_port}
            SlurmdPort={node_port}
            CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
            SlurmUser=root
            AuthInfo=socket={home}munge.socket,cred_expire=5
            StateSaveLocation={home}state
            SlurmdSpoolDir={home}spool
            SlurmctldPidFile={home}slurmctld.pid
            SlurmdPidFile={home}slurmd.pid
            MailProg=/bin/true
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            MpiDefault=none
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SchedulerParameters=sched_interval=1,batch_sched_delay=0
            SlurmdParameters=config_overrides
            ReturnToService=2
            NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
            PartitionName=idle Nodes=localhost Default=YES State=DOWN
            PartitionName=render Nodes=localhost State=UP\n"
        );
        cluster.home.write("slurm.conf", configuration);
        cluster.home.write("spool/keep", "");
        cluster.home.write("state/keep", "");

        let files = [
            ("socket", "munge.socket"),
            ("key-file", "key"),
            ("pid-file", "munged.pid"),
            ("seed-file", "seed"),
        ];
        let files = files.map(|(option, name)| format!("--{option}={home}{name}"));
        cluster.launch(
            "munged",
            &[&["--foreground", "--force"].map(String::from)[..], &files].concat(),
        );
        wait_until("munged listens", || {
            cluster.home.path("munge.socket").exists()
        });
        cluster.launch("slurmctld", &["-D".into()]);
        cluster.launch("slurmd", &["-D", "-N", "localhost"].map(String::from));
        wait_until("the node is idle", || {
            cluster
                .ask("sinfo --noheader --partition=render --format=%t")
                .trim()
                == "idle"
        });
        cluster
    }

    fn launch(&mut self, daemon: &str, arguments: &[String]) {
        let log = std::fs::File::create(self.home.path(&format!("{daemon}.log"))).unwrap();
        let mut command = Command::new(Path::new("/usr/sbin").join(daemon));
        let command = self
            .aim(&mut command)
            .args(arguments)
            .current_dir(self.home.path(""));
        self.daemons
            .push(command.stdout(Stdio::null()).stderr(log).spawn().unwrap());
    }

    /// Makes a command talk to this cluster, and to no other that the environment names.
    fn aim<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("SLURM_CONF", self.home.path("slurm.conf"))
    }

    fn run(&self, words: &str) -> Outcome {
        let mut words = words.split(' ');
        Outcome::of(
            self.aim(&mut Command::new(words.next().unwrap()))
                .args(words),
        )
    }

    fn ask(&self, words: &str) -> String {
        std::thread::sleep(std::time::Duration::from_millis(100));
        self.run(words).stdout
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.run("scancel --full --signal=KILL --user=root");
            for log in ["munged.log", "slurmctld.log", "slurmd.log"] {
                eprintln!(
                    "{log}:\n{}",
                    std::fs::read_to_string(self.home.path(log)).unwrap_or_default()
                );
            }
        }
        for daemon in self.daemons.iter_mut().rev() {
            daemon.kill().and_then(|()| daemon.wait()).unwrap();
        }
    }
}

fn a_requeued_task_resumes_and_the_merge_follows() {
    let (cluster, sandbox) = (Cluster::start(), Sandbox::with("a.toml", SCENE));
    let output = "it's 100%a $HOME.pfm";
    let folder = format!("{output}.shards");
    // On any machine, a task should take a few seconds.
    let trial = sandbox
        .run("a.toml --device cpu --threads 1 --time-limit 0.4 -o trial.pfm")
        .succeeds()
        .stdout;
    let trial: u32 = trial
        .split(" spp")
        .next()
        .unwrap()
        .rsplit(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    let flags = format!("a.toml --spp {}", 20 * trial);

    let words = format!(
        "submit {flags} --device cpu --threads 1 --checkpoint-interval 0.1 --shards 2 --partition render --time 5"
    );
    let mut submit = sandbox.command(words.split(' '));
    let said = Outcome::of(cluster.aim(&mut submit).args(["-o", output]))
        .succeeds()
        .stdout;
    let array = said
        .split("as job ")
        .nth(1)
        .unwrap()
        .split(',')
        .next()
        .unwrap();

    // Shard 1 holds the floor and most of the spheres, and is the slower.
    wait_until("task 1 has a checkpoint", || {
        assert_ne!(cluster.ask("squeue --noheader"), "", "the job has ended");
        sandbox
            .path(&format!("{folder}/1.part.checkpoint"))
            .exists()
    });
    // This is what pre-emption does: it kills the task and puts it back in the queue.
    cluster
        .run(&format!("scontrol requeue {array}_1"))
        .succeeds();
    wait_until("the queue is empty", || {
        cluster.ask("squeue --noheader --format=%i").is_empty()
    });

    let log = String::from_utf8(sandbox.read(&format!("{folder}/1.log"))).unwrap();
    assert!(
        log.contains("interrupted") && log.contains("resuming from"),
        "{log}"
    );
    assert_eq!(sandbox.picture(output), sandbox.render(On::Cpu, &flags));
}
