//! Slurm's commands: `sbatch`, `squeue`, `scancel` and `scontrol`.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use lockstep::text::shell_line;

/// Slurm's default `MaxArraySize`. The cluster that takes a job may not be the one that is asked
/// for its limit, so no array is larger.
const LARGEST_ARRAY: u32 = 1001;
/// Asking about the queue more often than this would be a burden on a shared controller.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// The failures of `squeue` in a row that end a wait. They take five minutes at least.
const FAILURES_IN_A_WAIT: u32 = 20;
/// The same before a submission, where the user is at hand.
const FAILURES_AT_FIRST: u32 = 3;

/// The jobs of one campaign.
pub struct Jobs {
    /// The name that they all have.
    pub name: String,
    /// The cluster that took them, if `--clusters` chose one.
    pub cluster: Option<String>,
}

impl Jobs {
    /// The `sbatch` command for one more. Later options override earlier ones, so ours come last.
    pub fn sbatch(&self, options: &[String], script: &[String]) -> Vec<String> {
        let ours = ["--parsable".to_owned(), format!("--job-name={}", self.name)];
        [&["sbatch".to_owned()], options, &ours, &self.on_cluster(), script].concat()
    }

    /// Runs such a command, and gives the job's number.
    pub fn submit(&mut self, sbatch: &[String]) -> Result<String> {
        let answer = run(sbatch)?;
        // Some sites print a notice before it.
        let mut parts = answer.lines().last().unwrap_or_default().split(';').map(str::to_owned);
        let job = parts.next().unwrap_or_default();
        self.cluster = parts.next().or(self.cluster.take());
        Ok(job)
    }

    /// The command that cancels them all.
    pub fn scancel(&self) -> Vec<String> {
        [vec!["scancel".to_owned(), format!("--name={}", self.name)], self.on_cluster()].concat()
    }

    /// Cancels them all.
    pub fn cancel(&self) -> Result<()> {
        let hint = || format!("end the jobs with {}", shell_line(self.scancel()));
        run(&self.scancel()).map(drop).with_context(hint)
    }

    /// Whether any is waiting or running.
    pub fn are_queued(&self) -> Result<bool> {
        self.ask_queue(&mut pauses(), FAILURES_AT_FIRST)
    }

    /// Waits until none is.
    pub fn wait(&self) -> Result<()> {
        let mut pauses = pauses();
        while self.ask_queue(&mut pauses, FAILURES_IN_A_WAIT)? {
            pauses.next();
        }
        Ok(())
    }

    fn ask_queue(&self, pauses: &mut impl Iterator, tries: u32) -> Result<bool> {
        // `--all` includes hidden partitions.
        let squeue = ["squeue", "--me", "--all", "--noheader", "--format=%i"].map(String::from);
        let squeue = [&squeue[..], &[format!("--name={}", self.name)], &self.on_cluster()].concat();
        let mut answer = run(&squeue);
        for _ in 1..tries {
            match &answer {
                Err(error) if !error.is::<io::Error>() => {
                    _ = writeln!(io::stderr(), "warning: {error}; asking again");
                }
                _ => break,
            }
            pauses.next();
            answer = run(&squeue);
        }
        // With `--clusters` it prints the cluster's name, even for an empty queue.
        Ok(answer?.lines().any(|line| line.trim_start().starts_with(|c: char| c.is_ascii_digit())))
    }

    fn on_cluster(&self) -> Vec<String> {
        Vec::from_iter(self.cluster.iter().map(|cluster| format!("--clusters={cluster}")))
    }
}

/// The most tasks in one job array, whose indices must be below that too.
pub fn array_limit() -> u32 {
    let config = Command::new("scontrol").args(["show", "config"]).output();
    let config = config.map(|output| output.stdout).unwrap_or_default();
    let config = String::from_utf8_lossy(&config);
    let limit = |setting: &str| match setting.split_once('=')? {
        (key, value) if matches!(key.trim(), "MaxArraySize" | "max_array_tasks") => {
            value.trim().parse().ok().filter(|&limit| limit > 0)
        }
        _ => None,
    };
    let scheduler = config.lines().filter_map(|line| line.strip_prefix("SchedulerParameters"));
    let scheduler = scheduler.flat_map(|list| list.trim_start_matches([' ', '=']).split(','));
    config.lines().chain(scheduler).filter_map(limit).fold(LARGEST_ARRAY, u32::min)
}

/// Ascending indices as Slurm writes them: `0-3,7`.
pub fn ranges(indices: &[u32]) -> String {
    let ranges = indices.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(",")
}

/// Sleeps a little longer at each step.
fn pauses() -> impl Iterator {
    let longer = |pause: &Duration| Some(LONGEST_PAUSE.min(*pause + *pause / 4));
    std::iter::successors(Some(Duration::from_secs(1)), longer).map(thread::sleep)
}

/// Runs one of Slurm's commands, and gives what it printed.
fn run(words: &[String]) -> Result<String> {
    let (program, mut command) = (&words[0], Command::new(&words[0]));
    // A user's default filters, such as SQUEUE_PARTITION, would hide jobs.
    let filters =
        env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_"));
    filters.for_each(|(name, _)| _ = command.env_remove(name));
    let output = command.args(&words[1..]).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {program}; a campaign needs Slurm"))?;
    ensure!(output.status.success(), "{program} failed: {}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
