//! Names from C++ and Verilog, made fit for a pipeline file.

/// With room for a suffix under the file's limit.
const MAX_LENGTH: usize = 56;

/// The name as one that a port, a layout or a stage may have.
pub fn fit(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let start = if plain.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "x" };
    start.chars().chain(plain.chars()).take(MAX_LENGTH).collect()
}

/// The names that are in use. Case does not tell them apart, as it may not in file names.
#[derive(Default)]
pub struct Names(Vec<String>);

impl Names {
    /// Takes the name, or if that is in use, the name with a number.
    pub fn take(&mut self, name: &str) -> String {
        let name = fit(name);
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let is_free = |name: &String| !self.0.iter().any(|used| used.eq_ignore_ascii_case(name));
        let free = std::iter::once(name.clone()).chain(numbered).find(is_free).unwrap_or_default();
        self.0.push(free.clone());
        free
    }
}
