//! `lockstep campaign`: the shards of a run as Slurm job arrays, and their merge after them.

mod folder;
mod named_files;
mod scripts;
mod slurm;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use lockstep::text::{printable, shell_line};
use sha2::{Digest, Sha256};

use self::folder::{Folder, MERGE_SCRIPT, PREVIOUS, Record, SHARD_SCRIPT};
use self::scripts::{MERGED, Scripts, text};
use self::slurm::{Jobs, ranges};
use super::{Status, merge};
use crate::flags::ReportArgs;

/// Divide a run or fuzz among Slurm jobs, and merge their reports into one verdict
///
/// Each job checks one shard, which is its share of the events. To resume a campaign that was cut
/// short, submit the same command again. Every shard runs anew if the campaign had finished, or if a
/// file that the command names has changed.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lockstep campaign --shards 64 --dir nightly --sbatch=--time=2:00:00 -- run pixel --events 100000000")]
pub struct Args {
    /// How many jobs to divide the events among
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    shards: u32,
    /// The folder for scripts, logs and reports; every node must see it at this path
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// An sbatch option for every job, such as --sbatch=--account=cms; repeatable
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// An sbatch option for the shards but not the merge, such as --shard-sbatch=--gres=gpu:1; repeatable
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    shard_sbatch: Vec<String>,
    /// Run at most this many shards at a time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    at_once: Option<u32>,
    /// Wait for the merge, print its report and exit with its status
    #[arg(long)]
    wait: bool,
    /// Write the scripts and print the sbatch commands, but submit nothing
    #[arg(long, conflicts_with = "wait")]
    dry_run: bool,
    /// The run or fuzz command to divide, after `--` and without the word `lockstep`
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub fn run(args: Args) -> Result<Status> {
    let path = std::path::absolute(&args.dir)?;
    let scripts = Scripts::new(&args.command, args.shards, &path)?;
    let tried = ["lockstep"].into_iter().chain(scripts.arguments.iter().map(String::as_str));
    if let Err(error) = super::CommandLine::try_parse_from(tried) {
        let cause = error.to_string();
        bail!("the shards' command would fail: {}", cause.trim_start_matches("error: ").trim_end());
    }
    let folder = Folder::claim(&path, &scripts.shard)?;
    let digest = Sha256::digest(path.as_os_str().as_encoded_bytes());
    let mut jobs = Jobs {
        name: format!("lockstep-{}", hex::encode(&digest[..4])),
        cluster: folder.record.as_ref().and_then(|record| record.cluster.clone()),
    };
    if !args.dry_run {
        // First, so that no failure below leaves an earlier verdict in this one's place.
        folder.set_aside(&folder.existing(MERGED.map(String::from)))?;
        ensure!(
            !jobs.are_queued()?,
            "this campaign still has jobs in the queue; wait, or end them with {}",
            shell_line(jobs.scancel())
        );
    }
    jobs.cluster = None;

    folder.write_scripts(&scripts)?;
    let files = named_files::fingerprints(&args.command, &scripts.outputs);
    let work = folder.work(args.shards, &files);
    if let Some(reason) = &work.reason {
        say(&format!(
            "# Every shard runs anew, as {reason}. The earlier reports move to {PREVIOUS}/."
        ));
    }
    let mut record = Record { cluster: None, files };
    if args.dry_run {
        if !work.stale.is_empty() {
            let (folder, stale) = (shell_line([text(&path)?]), shell_line(&work.stale));
            say(&format!(
                "(cd {folder} && mkdir -p {PREVIOUS} && mv --backup=numbered {stale} {PREVIOUS})"
            ));
        }
        // An earlier record stays, or it would vouch for reports that other files gave.
        if work.reason.is_none() && folder.record.is_none() {
            folder.write_record(&record)?;
        }
        return args.submit_all(&mut jobs, &path, &work.due, &mut 0).map(|()| Status::Success);
    }

    folder.set_aside(&work.stale)?;
    folder.write_record(&record)?;
    let mut accepted = 0;
    let submitted = args.submit_all(&mut jobs, &path, &work.due, &mut accepted);
    record.cluster.clone_from(&jobs.cluster);
    folder.write_record(&record)?;
    if submitted.is_err() && accepted > 0 {
        // Left in the queue, they would keep the campaign from being submitted again.
        jobs.cancel()?;
        say("Cancelled those jobs, as the rest of the campaign was refused.");
    }
    submitted?;
    if !args.wait {
        return Ok(Status::Success);
    }
    jobs.wait().with_context(|| format!("the jobs go on, and will write {}", args.merged()))?;
    merge::run(merge::Args { reports: vec![args.dir], report: ReportArgs::default() })
}

impl Args {
    /// Submits the shards that are `due`, and then the merge. `accepted` counts the submissions.
    fn submit_all(
        &self,
        jobs: &mut Jobs,
        folder: &Path,
        due: &[u32],
        accepted: &mut u32,
    ) -> Result<()> {
        let binary = text(&crate::invocation::program()?)?.to_owned();
        let mut submit = |options: &[String], script: &str, first: Option<u32>, what: String| {
            let options =
                [&self.sbatch[..], options, &[format!("--chdir={}", text(folder)?)]].concat();
            let mut script = vec![text(&folder.join(script))?.to_owned(), binary.clone()];
            script.extend(first.map(|first| first.to_string()));
            let sbatch = jobs.sbatch(&options, &script);
            if self.dry_run {
                say(&shell_line(sbatch));
                return anyhow::Ok("ARRAY_JOB".to_owned());
            }
            let job = jobs.submit(&sbatch)?;
            *accepted += 1;
            say(&format!("Submitted job {job}: {what}"));
            Ok(job)
        };
        let after = |arrays: &[String]| format!("--dependency=afterany:{}", arrays.join(":"));

        // Slurm limits an array's indices, so each array counts from a first shard of its own.
        let (limit, mut arrays) = (slurm::array_limit(), Vec::new());
        for shards in due.chunk_by(|one, next| one / limit == next / limit) {
            let first = Some(shards[0] / limit * limit).filter(|&first| first > 0);
            let tasks = ranges(&Vec::from_iter(shards.iter().map(|shard| shard % limit)));
            let at_once = self.at_once.map(|most| format!("%{most}")).unwrap_or_default();
            let prefix = first.map(|first| format!("{first}+")).unwrap_or_default();
            let mut options = self.shard_sbatch.clone();
            options.extend([
                format!("--array={tasks}{at_once}"),
                format!("--output=shard-{prefix}%a.log"),
            ]);
            // The limit holds for each array by itself, so they must take turns.
            options.extend(arrays.rchunks(1).next().filter(|_| self.at_once.is_some()).map(after));
            let what = format!("shards {} of {}", ranges(shards), self.shards);
            arrays.push(submit(&options, SHARD_SCRIPT, first, what)?);
        }
        let options = ["--output=merge.log".to_owned(), after(&arrays)];
        submit(&options, MERGE_SCRIPT, None, format!("the merge, into {}", self.merged())).map(drop)
    }

    fn merged(&self) -> String {
        self.dir.join(MERGED[0]).display().to_string()
    }
}

/// Prints a line. A closed pipe must not keep the rest of the campaign from being submitted.
fn say(line: &str) {
    _ = writeln!(io::stdout(), "{}", printable(line));
}
