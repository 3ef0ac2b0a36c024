//! Which lines of the RTL have run, from Verilator's counts.

use std::collections::BTreeMap;
use std::path::Path;

/// For each block or branch, whether any instance of it has run: by file, line, and what it is.
#[derive(Clone, Debug, Default)]
pub struct Lines(BTreeMap<(String, u32, String), bool>);

impl Lines {
    /// Adds a file of lines such as `C '\x01f\x02dct.v\x01l\x0217\x01o\x02if' 3`.
    pub fn add(&mut self, counts: &str) {
        for line in counts.lines() {
            let Some((keys, count)) = line.strip_prefix("C '").and_then(|it| it.rsplit_once("' "))
            else {
                continue;
            };
            let value = |key| {
                keys.split('\u{1}').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('\u{2}'))
            };
            if let (Some(file), Some(Ok(line))) = (value("f"), value("l").map(str::parse)) {
                let kind = format!("{} {}", value("o").unwrap_or(""), value("n").unwrap_or(""));
                *self.0.entry((file.to_owned(), line, kind)).or_default() |= count != "0";
            }
        }
    }

    /// A note on the whole, and one for each file with a line that was never reached.
    pub fn notes(&self) -> Vec<String> {
        let mut missed = BTreeMap::<&str, Vec<String>>::new();
        for ((file, line, kind), _) in self.0.iter().filter(|(_, is_reached)| !**is_reached) {
            let branch = if kind.starts_with("else") { " (else)" } else { "" };
            missed.entry(file).or_default().push(format!("{line}{branch}"));
        }
        let reached = self.0.values().filter(|&&is_reached| is_reached).count();
        let total = format!(
            "The calls reached {reached} of the RTL's {} blocks and branches.",
            self.0.len()
        );
        let files = missed.into_iter().map(|(file, mut lines)| {
            lines.dedup();
            let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
            format!("Never reached in {name}: line {}.", lines.join(", "))
        });
        (!self.0.is_empty()).then_some(total).into_iter().chain(files).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_reached_if_any_instance_ran_it_after_any_power_up() {
        let point = |line, kind, count| {
            format!("C '\u{1}f\u{2}/a/m.v\u{1}l\u{2}{line}\u{1}o\u{2}{kind}' {count}\n")
        };
        let mut lines = Lines::default();
        lines.add(
            &[point(3, "if", 0), point(3, "if", 7), point(3, "else", 0), point(9, "block", 0)]
                .concat(),
        );
        lines.add(
            &["# SystemC::Coverage-3\n".to_owned(), point(9, "block", 1), point(12, "case", 0)]
                .concat(),
        );
        let expected = [
            "The calls reached 2 of the RTL's 4 blocks and branches.",
            "Never reached in m.v: line 3 (else), 12.",
        ];
        assert_eq!(lines.notes(), expected);
    }
}
