//! The shell scripts that a campaign's jobs run, made from the user's command.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use lockstep::text::shell_line;

/// The merged report in each of its forms.
pub const MERGED: [&str; 3] = ["report.json", "report.xml", "report.html"];

pub struct Scripts {
    /// Its arguments are the binary, and the number of the job array's first shard.
    pub shard: String,
    /// Its argument is the binary.
    pub merge: String,
    /// The folders in which the shards write.
    pub outputs: Vec<PathBuf>,
    /// The command of a shard, without its number and its report.
    pub arguments: Vec<String>,
}

impl Scripts {
    /// For `count` shards of `command`, which leave their reports in `folder`.
    pub fn new(command: &[String], count: u32, folder: &Path) -> Result<Self> {
        let (mut words, mut folders, mut for_merge) = (Vec::new(), Vec::new(), Vec::new());
        let mut given = command.iter().map(String::as_str);
        while let Some(word) = given.next() {
            let (flag, attached) = word.split_once('=').map_or((word, None), |(f, v)| (f, Some(v)));
            let mut value =
                || attached.or_else(|| given.next()).context(format!("{flag} needs a value"));
            match flag {
                "--shard" | "--report" => {
                    bail!("leave out {flag}: the campaign gives each shard its own")
                }
                // Shards that wrote in one folder would replace each other's files.
                "--out" | "--corpus" => folders.push((flag, value()?)),
                "--junit-name" => for_merge.push(format!("{flag}={}", value()?)),
                _ => words.push(word.to_owned()),
            }
        }
        match words.first().map(String::as_str) {
            Some("fuzz") if folders.iter().all(|(flag, _)| *flag != "--out") => {
                folders.push(("--out", text(folder)?))
            }
            Some("fuzz" | "run") => {}
            _ => bail!("a campaign's command begins with run or fuzz"),
        }

        let own_folder =
            |(flag, path): &(&str, &str)| format!(" {flag}={}/shard-$shard", shell_line([path]));
        let own_folders = String::from_iter(folders.iter().map(own_folder));
        let [here, reports] =
            [text(&std::env::current_dir()?)?, text(folder)?].map(|path| shell_line([path]));
        let line = shell_line(&words);
        let shard = format!(
            "#!/bin/sh\nshard=$((${{2:-0}} + SLURM_ARRAY_TASK_ID))\ncd {here} || exit 2\n\
             exec \"$1\" {line} --shard=$shard/{count} --report={reports}/shard-$shard.json{own_folders}\n"
        );
        let merged = MERGED.map(|name| format!("--report={name}"));
        let merge = format!(
            "#!/bin/sh\nexec \"$1\" merge . {}\n",
            shell_line(merged.iter().chain(&for_merge))
        );
        words.extend(folders.iter().map(|(flag, path)| format!("{flag}={path}")));
        let outputs = folders.iter().map(|(_, path)| path.into()).chain([folder.into()]).collect();
        Ok(Self { shard, merge, outputs, arguments: words })
    }
}

pub fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))
}
