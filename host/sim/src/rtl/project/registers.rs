//! Reads an AXI4-Lite register map from the `ADDR_` constants of the module that decodes it.

use std::collections::BTreeMap;

use super::verilog::{identifiers, without_comments};

/// The registers behind one AXI4-Lite port.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegisterMap {
    /// The offset of the register that starts a call.
    pub control: Option<u64>,
    /// Whether that register has a continue bit.
    pub is_chain: bool,
    pub registers: Vec<Register>,
}

/// Where an argument lies.
#[derive(Clone, Debug, PartialEq)]
pub struct Register {
    pub name: String,
    pub place: Place,
    /// Whether the host writes it, if the decoder shows that.
    pub is_input: Option<bool>,
    /// The offset of a word whose bit 0 says that it is valid.
    pub valid: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// The offsets of its 32-bit words, lowest first.
    Words(Vec<u64>),
    /// An array.
    Window { base: u64, bytes: u64 },
}

impl RegisterMap {
    /// The map that a file of Verilog defines, if any.
    pub fn read(verilog: &str) -> Option<Self> {
        let code = without_comments(verilog);
        let offsets: BTreeMap<_, _> = code.split([',', ';']).filter_map(constant).collect();
        let squeezed: String = code.split_whitespace().collect();
        let is_written = |name: &str| squeezed.contains(&format!("waddr==ADDR_{name})"));
        let is_read = |name: &str| squeezed.contains(&format!("ADDR_{name}:"));
        let shows_writes = offsets.keys().any(|name| is_written(name));

        let mut registers = Vec::new();
        for (&constant, &base) in &offsets {
            if let Some(name) = constant.strip_suffix("_BASE")
                && let Some(high) = offsets.get(format!("{name}_HIGH").as_str())
            {
                let place =
                    Place::Window { base, bytes: high.saturating_sub(base).saturating_add(1) };
                registers.push(Register {
                    name: name.to_owned(),
                    place,
                    is_input: None,
                    valid: None,
                });
            }
            let name = constant.strip_suffix("_DATA_0");
            if let Some(name) = name.or((constant == "AP_RETURN_0").then_some("AP_RETURN")) {
                let stem = constant.trim_end_matches('0');
                let words = (0..).map_while(|word| offsets.get(format!("{stem}{word}").as_str()));
                let flags = format!("{name}_CTRL");
                let is_input = shows_writes.then(|| is_written(constant));
                let has_valid =
                    if is_input == Some(true) { is_written(&flags) } else { is_read(&flags) };
                registers.push(Register {
                    name: name.to_owned(),
                    place: Place::Words(words.copied().collect()),
                    is_input,
                    valid: offsets.get(flags.as_str()).copied().filter(|_| has_valid),
                });
            }
        }
        let control = offsets.get("AP_CTRL").copied();
        let is_chain = identifiers(&code).any(|word| word == "ap_continue");
        (control.is_some() || !registers.is_empty()).then_some(Self {
            control,
            is_chain,
            registers,
        })
    }
}

/// The name and value in a declaration such as `localparam ADDR_X_DATA_0 = 6'h10`.
fn constant(declaration: &str) -> Option<(&str, u64)> {
    let (left, right) = declaration.split_once('=')?;
    let name = identifiers(left).last()?.strip_prefix("ADDR_")?;
    let right = right.trim().to_lowercase().replace('_', "");
    let (radix, digits) = match right.split_once('\'') {
        None => (10, right.as_str()),
        Some((_, based)) => match based.split_at_checked(1)? {
            ("h", digits) => (16, digits),
            ("d", digits) => (10, digits),
            ("b", digits) => (2, digits),
            _ => return None,
        },
    };
    Some((name, u32::from_str_radix(digits.trim(), radix).ok()?.into()))
}
