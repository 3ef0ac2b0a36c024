//! Finds the processes that a command started, even those that left its group or session.
//!
//! They are known by a variable in their environment, or by their parents. Adopting orphans would
//! find them too, but would change the whole process, and that belongs to the library's user.

use std::collections::HashSet;
use std::fs;
use std::process::{self, Command};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{Pid, Signal, kill_process};

/// The processes of one call of a command.
pub struct Offspring {
    /// The name of their variable. Each call has its own, so a nested call inherits both.
    mark: String,
}

/// What `/proc/ID/stat` says.
struct Process {
    id: Pid,
    parent: i32,
    /// When it started, in ticks since the boot.
    start: u64,
}

impl Offspring {
    /// Marks a command that is about to start.
    pub fn of(command: &mut Command) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let call = CALLS.fetch_add(1, Ordering::Relaxed);
        let mark = format!("LOCKSTEP_CALL_{}_{call}", process::id());
        command.env(&mark, "");
        Self { mark }
    }

    /// Kills them all. `first` is the command's own process, which must not have been reaped.
    pub fn kill(&self, first: Pid) {
        let Some(first) = Process::read(first) else { return };
        let (mut family, mut killed) = (HashSet::from([first.id.as_raw_pid()]), HashSet::new());
        // One may start another before it is killed, so look again until there is no new one.
        loop {
            let mut younger = Vec::from_iter(all_processes().filter(|it| it.start >= first.start));
            younger.retain(|process| !killed.contains(&process.id));
            let marked = younger.iter().filter(|process| self.has_marked(process));
            family.extend(marked.map(|process| process.id.as_raw_pid()));
            while let Some(child) = younger.iter().find(|process| {
                family.contains(&process.parent) && !family.contains(&process.id.as_raw_pid())
            }) {
                family.insert(child.id.as_raw_pid());
            }
            younger.retain(|process| family.contains(&process.id.as_raw_pid()));
            for process in &younger {
                // This fails only for one that has just ended, or that has become another user's.
                _ = kill_process(process.id, Signal::KILL);
                killed.insert(process.id);
            }
            if younger.iter().all(|process| process.id == first.id) {
                return;
            }
        }
    }

    fn has_marked(&self, process: &Process) -> bool {
        let variables = fs::read(format!("/proc/{}/environ", process.id.as_raw_pid()));
        let is_mark = |variable: &[u8]| variable.strip_suffix(b"=") == Some(self.mark.as_bytes());
        variables.is_ok_and(|variables| variables.split(|&byte| byte == 0).any(is_mark))
    }
}

impl Process {
    fn read(id: Pid) -> Option<Self> {
        let line = fs::read(format!("/proc/{}/stat", id.as_raw_pid())).ok()?;
        // The fields start at number 3, after a name in brackets that may hold anything.
        let fields = str::from_utf8(line.rsplit(|&byte| byte == b')').next()?).ok()?;
        let field = |number: usize| fields.split_whitespace().nth(number - 3);
        Some(Self { id, parent: field(4)?.parse().ok()?, start: field(22)?.parse().ok()? })
    }
}

fn all_processes() -> impl Iterator<Item = Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    ids.filter_map(Process::read)
}
