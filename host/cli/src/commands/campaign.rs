//! `lockstep campaign`: the shards of a run as a Slurm job array, and their merge after it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use sha2::{Digest, Sha256};

use super::{Status, merge};
use crate::report::{ReportArgs, Stored, shell_line, write_whole};

/// The script of one shard. It is also the record of which campaign a folder holds.
const SHARD_SCRIPT: &str = "shard.sh";
const MERGE_SCRIPT: &str = "merge.sh";
const MERGED: [&str; 3] = ["report.json", "report.xml", "report.html"];

/// Asking about the queue more often than this would be a burden on a shared controller.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Submit the shards of a run or fuzz to Slurm, with a merge after them
///
/// Submitting the same campaign again runs only the shards that have no complete report.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lockstep campaign --shards 64 --dir nightly --sbatch=--time=2:00:00 -- run pixel --events 100000000")]
pub struct Args {
    /// The number of shards
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    shards: u32,
    /// The folder for scripts, logs and reports, which every node must see
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// An option of sbatch for the shards and the merge, such as --sbatch=--account=cms; repeatable
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// The same for the shards alone, such as --shard-sbatch=--gres=gpu:1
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
    /// A run or fuzz command, without `lockstep`
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub fn run(args: Args) -> Result<Status> {
    let folder = std::path::absolute(&args.dir)?;
    let script = args.shard_script(&folder)?;
    claim(&folder, &script)?;
    let name = format!(
        "lockstep-{}",
        hex::encode(&Sha256::digest(folder.as_os_str().as_encoded_bytes())[..4])
    );
    ensure!(
        args.dry_run || !is_queued(&name)?,
        "this campaign still has jobs in the queue; wait, or end them with scancel --name={name}"
    );
    write_whole(&folder.join(SHARD_SCRIPT), script.as_bytes())?;
    let reports = MERGED.map(|name| format!("--report={name}")).join(" ");
    write_whole(
        &folder.join(MERGE_SCRIPT),
        format!("#!/bin/sh\nexec \"$1\" merge . {reports}\n").as_bytes(),
    )?;

    let is_done = |index: &u32| {
        Stored::read(&folder.join(format!("shard-{index}.json")))
            .is_ok_and(|one| one.shortfall().is_none())
    };
    let due: Vec<_> = (0..args.shards).filter(|index| !is_done(index)).collect();
    let binary = text(&std::env::current_exe()?)?.to_owned();
    let sbatch = |options: Vec<String>, script: &str| -> Result<Vec<String>> {
        let ours = [
            "--parsable".to_owned(),
            format!("--job-name={name}"),
            format!("--chdir={}", text(&folder)?),
        ];
        let script = [text(&folder.join(script))?.to_owned(), binary.clone()];
        Ok([&["sbatch".to_owned()], &args.sbatch[..], &options, &ours, &script].concat())
    };
    let mut merge_options = vec!["--output=merge.log".to_owned()];
    if !due.is_empty() {
        let limit = args.at_once.map(|limit| format!("%{limit}")).unwrap_or_default();
        let array =
            [format!("--array={}{limit}", ranges(&due)), "--output=shard-%a.log".to_owned()];
        let job = args.submit(
            &sbatch([&args.shard_sbatch[..], &array].concat(), SHARD_SCRIPT)?,
            &format!("shards {} of {}", ranges(&due), args.shards),
        )?;
        merge_options.push(format!("--dependency=afterany:{job}"));
        if !args.dry_run {
            // Left in place, an earlier verdict would pass for this one's.
            MERGED
                .iter()
                .map(|name| folder.join(name))
                .filter(|path| path.exists())
                .try_for_each(fs::remove_file)?;
        }
    }
    args.submit(
        &sbatch(merge_options, MERGE_SCRIPT)?,
        &format!("the merge, into {}", args.dir.join(MERGED[0]).display()),
    )?;
    if !args.wait {
        return Ok(Status::Success);
    }
    let mut pause = Duration::from_secs(1);
    while is_queued(&name)? {
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause + pause / 4);
    }
    merge::run(merge::Args { reports: vec![args.dir], report: ReportArgs::default() })
}

impl Args {
    /// A script that runs the shard which Slurm names, with the binary that its argument names.
    fn shard_script(&self, folder: &Path) -> Result<String> {
        let (mut words, mut out) = (Vec::new(), None);
        let mut given = self.command.iter();
        while let Some(word) = given.next() {
            match word.split_once('=').map_or((&**word, None), |(flag, value)| (flag, Some(value)))
            {
                (flag @ ("--shard" | "--report"), _) => {
                    bail!("leave out {flag}: the campaign gives each shard its own")
                }
                ("--out", value) => {
                    out = Some(
                        value.or_else(|| Some(given.next()?)).context("--out needs a folder")?,
                    )
                }
                _ => words.push(word.as_str()),
            }
        }
        match words.first() {
            Some(&"fuzz") => out = out.or(Some(text(folder)?)),
            Some(&"run") => {}
            _ => bail!("a campaign's command begins with run or fuzz"),
        }
        let tried = ["lockstep"].into_iter().chain(words.clone()).chain(out.map(|_| "--out=."));
        if let Err(error) = super::Command::try_parse_from(tried) {
            bail!(
                "the shards' command would fail: {}",
                error.to_string().trim_start_matches("error: ").trim_end()
            );
        }
        let out =
            out.map(|out| format!(" --out={}/shard-$shard", shell_line([out]))).unwrap_or_default();
        let [here, folder] =
            [text(&std::env::current_dir()?)?, text(folder)?].map(|path| shell_line([path]));
        let (command, count) = (shell_line(words), self.shards);
        Ok(format!(
            "#!/bin/sh\nshard=$SLURM_ARRAY_TASK_ID\ncd {here} || exit 2\n\
             exec \"$1\" {command} --shard=$shard/{count} --report={folder}/shard-$shard.json{out}\n"
        ))
    }

    /// Submits a job, and gives its number.
    fn submit(&self, sbatch: &[String], what: &str) -> Result<String> {
        if self.dry_run {
            writeln!(io::stdout(), "{}", shell_line(sbatch))?;
            return Ok("ARRAY_JOB".to_owned());
        }
        let answer = slurm(sbatch)?;
        let job = answer.split(';').next().unwrap_or_default();
        // A closed pipe must not keep the merge from being submitted.
        _ = writeln!(io::stdout(), "Submitted job {job}: {what}");
        Ok(job.to_owned())
    }
}

/// Requires a folder that is new, empty, or this campaign's already.
fn claim(folder: &Path, script: &str) -> Result<()> {
    match fs::read_to_string(folder.join(SHARD_SCRIPT)) {
        Ok(earlier) => ensure!(
            earlier == script,
            "{} holds another campaign, whose command is in its {SHARD_SCRIPT}; choose another --dir",
            folder.display()
        ),
        Err(_) => ensure!(
            fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none()),
            "{} holds other files; choose a new or empty --dir",
            folder.display()
        ),
    }
    Ok(())
}

/// Whether any job of this name is waiting or running.
fn is_queued(name: &str) -> Result<bool> {
    let squeue = ["squeue", "--me", "--noheader", "--format=%i", &format!("--name={name}")];
    Ok(!slurm(&squeue.map(String::from))?.is_empty())
}

/// Runs one of Slurm's commands, and gives what it printed.
fn slurm(command: &[String]) -> Result<String> {
    let program = &command[0];
    let output = Command::new(program).args(&command[1..]).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {program}; a campaign needs Slurm"))?;
    ensure!(output.status.success(), "{program} failed: {}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))
}

/// Ascending indices as Slurm writes them: `0-3,7`.
fn ranges(indices: &[u32]) -> String {
    let ranges = indices.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(",")
}
