//! Finds how the top function's arrays are split, in pragmas and in Tcl directives.

use std::collections::BTreeMap;

use super::verilog::{identifiers, without_comments};
use crate::rtl::options::{Split, Splits, Style};

/// What was asked of HLS, by variable.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Directives {
    pub partition: BTreeMap<String, Splits>,
    pub reshape: BTreeMap<String, Splits>,
    /// Whether some input must stay the same for as long as the design runs.
    pub has_stable_input: bool,
}

impl Directives {
    /// Reads the pragmas in the body of `function`.
    pub fn read_pragmas(&mut self, source: &str, function: &str) {
        let code = without_comments(source).replace("\\\n", " ");
        for line in body(&code, function).unwrap_or_default().lines() {
            let words: Vec<_> = identifiers(line).collect();
            if let ["pragma", tool, kind, rest @ ..] = words.as_slice()
                && tool.eq_ignore_ascii_case("hls")
            {
                self.add(&kind.to_lowercase(), after(rest, "variable"), rest);
            }
        }
    }

    /// Reads the `set_directive_` commands that concern `function`, as in `directives.tcl`, and the
    /// `syn.directive.` lines of a component's configuration.
    pub fn read_commands(&mut self, script: &str, function: &str) {
        for line in script.lines().filter(|line| !line.trim_start().starts_with('#')) {
            let words: Vec<_> = identifiers(line).collect();
            let (kind, rest) = match words.as_slice() {
                ["syn", "directive", kind, rest @ ..] => (*kind, rest),
                [command, rest @ ..] => {
                    (command.strip_prefix("set_directive_").unwrap_or(""), rest)
                }
                [] => continue,
            };
            if let Some(place) = rest.iter().position(|&word| word == function) {
                // The variable follows the place, whether the options come before or after them.
                let is_option = |word: &&&str| ["type", "dim", "factor"].contains(word);
                let variable = rest[place + 1..].iter().take_while(|word| !is_option(word)).last();
                self.add(kind, variable.copied(), rest);
            }
        }
    }

    fn add(&mut self, kind: &str, variable: Option<&str>, words: &[&str]) {
        self.has_stable_input |= kind == "stable" || words.contains(&"ap_stable");
        let all = match kind {
            "array_partition" => &mut self.partition,
            "array_reshape" => &mut self.reshape,
            _ => return,
        };
        let options = words.iter().filter(|&&word| Some(word) != variable);
        let style = options.filter_map(|word| Style::named(word)).next().unwrap_or(Style::Complete);
        // A dimension that is a macro is left to the user.
        if let (Some(variable), Ok(dim)) = (variable, after(words, "dim").unwrap_or("1").parse()) {
            let Splits(splits) = all.entry(variable.to_owned()).or_default();
            splits.retain(|split| split.dim != dim);
            splits.push(Split { dim, style });
        }
    }
}

fn after<'a>(words: &[&'a str], key: &str) -> Option<&'a str> {
    words.windows(2).find(|pair| pair[0].eq_ignore_ascii_case(key)).map(|pair| pair[1])
}

/// What stands between the braces of a function's definition.
fn body<'a>(code: &'a str, function: &str) -> Option<&'a str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    code.match_indices(function).find_map(|(at, _)| {
        let rest = code[at + function.len()..].trim_start();
        if code[..at].ends_with(is_name) || !rest.starts_with('(') {
            return None;
        }
        let rest = rest[enclosed(rest, '(', ')')?.len()..].trim_start();
        rest.starts_with('{').then(|| enclosed(rest, '{', '}'))?
    })
}

/// The start of `text`, up to the bracket that closes its first.
fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    let mut depth = 0;
    let (end, _) = text.char_indices().find(|&(_, c)| {
        depth += i64::from(c == open) - i64::from(c == close);
        depth == 0
    })?;
    Some(&text[..=end])
}
