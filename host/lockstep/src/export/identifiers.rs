//! Turns any name into an identifier that every language accepts.

use std::collections::HashSet;

/// The identifiers that are taken in one scope.
#[derive(Clone, Default)]
pub struct Scope(HashSet<String>);

impl Scope {
    pub fn reserve(&mut self, words: impl IntoIterator<Item = impl Into<String>>) {
        self.0.extend(words.into_iter().map(Into::into));
    }

    /// Takes `wanted`, or if that is taken, the first that is free of `wanted_1`, `wanted_2` and so on.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut identifier = wanted.to_owned();
        for number in 1.. {
            if self.0.insert(identifier.clone()) {
                break;
            }
            identifier = format!("{wanted}_{number}");
        }
        identifier
    }
}

/// Lower case, since VHDL ignores case; and a letter first, with single underscores only inside.
pub fn snake_case(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("_");
    if joined.starts_with(char::is_alphabetic) { joined } else { format!("n{joined}") }
}

/// `evt_hdr` as `EvtHdr`.
pub fn camel_case(snake: &str) -> String {
    snake.split('_').map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_a_free_identifier() {
        let mut scope = Scope::default();
        scope.reserve(["signal"]);
        let names = ["Signal", "signal", "_z0  [cm]", "2nd", "η", "φ"];
        let claimed = names.map(|name| scope.claim(&snake_case(name)));
        assert_eq!(claimed, ["signal_1", "signal_2", "z0_cm", "n2nd", "n", "n_1"]);
        assert_eq!(camel_case("evt_hdr_w1"), "EvtHdrW1");
    }
}
