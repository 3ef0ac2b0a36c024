//! Which xclbin goes on which card. Nothing here touches a device.

use std::collections::BTreeSet;
use std::fmt;

use super::xclbin::{Mode, Xclbin};

/// Whether XRT drives real cards or an emulation, which `XCL_EMULATION_MODE` chooses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Real cards.
    #[default]
    Hardware,
    /// An RTL simulator.
    HardwareEmulation,
    /// The kernels' C code, run on the host.
    SoftwareEmulation,
    /// Nothing: XRT takes any hardware build, checks the host's calls and runs no kernel.
    Noop,
}

/// A card, as far as pairing is concerned. Cards of one name are of one type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Card {
    /// Its device name, which is that of its shell.
    pub name: String,
    /// What messages call it: its PCIe address, if it has one.
    pub label: String,
}

/// The options of [`pair`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Policy {
    /// Whether XRT drives real cards, or an emulation.
    pub backend: Backend,
    /// Whether the user chose these very cards, so that every one of them is to be used.
    pub chosen: bool,
    /// Whether to pair a file with a card when their names neither prove nor disprove that it fits.
    pub assume_compatible: bool,
}

/// Whether an xclbin fits a card, judged by the card's name and the file's platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The board and the shell's version agree.
    Yes,
    /// The board agrees but the shell's version may not, or a name is empty or in an old style.
    Unknown,
    /// They are different boards.
    No,
}

/// A file on a card, by their positions in the lists given to [`pair`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pair {
    /// The card.
    pub card: usize,
    /// The file.
    pub file: usize,
    /// Whether the file already has another card. This card is then programmed only if another
    /// run has locked that one.
    pub spare: bool,
}

/// The outcome of [`pair`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pairing {
    /// The pairs, in the cards' order.
    pub pairs: Vec<Pair>,
    /// Why the pairs may not be programmed. If there is no problem, there is a pair.
    pub problems: Vec<String>,
    /// The files that are left over on a machine with several types of card.
    pub warnings: Vec<String>,
}

impl Backend {
    /// The backend of this process.
    pub fn from_environment() -> Self {
        match std::env::var("XCL_EMULATION_MODE").as_deref() {
            Ok("hw_emu") => Self::HardwareEmulation,
            Ok("sw_emu") => Self::SoftwareEmulation,
            Ok("noop") => Self::Noop,
            _ => Self::Hardware,
        }
    }

    /// Says why a file's mode rules it out, if it does.
    fn objection(self, file: &Xclbin) -> Option<String> {
        let wanted = match self {
            Self::Hardware | Self::Noop => Mode::Hardware,
            Self::HardwareEmulation => Mode::HardwareEmulation,
            Self::SoftwareEmulation => Mode::SoftwareEmulation,
        };
        let remedy = match file.mode {
            mode if mode == wanted => return None,
            Mode::Hardware => ", or unset XCL_EMULATION_MODE".to_owned(),
            Mode::Unknown(_) => String::new(),
            mode => format!(", or set XCL_EMULATION_MODE={mode}"),
        };
        let (path, mode) = (file.path.display(), file.mode);
        Some(format!(
            "{path} was built for {mode}, but XRT is on {self}: build for {wanted}{remedy}"
        ))
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Hardware => "hardware",
            Self::HardwareEmulation => "hw_emu emulation",
            Self::SoftwareEmulation => "sw_emu emulation",
            Self::Noop => "noop emulation",
        })
    }
}

impl Card {
    /// A card with this device name.
    pub fn new(name: impl Into<String>, label: impl Into<String>) -> Self {
        Self { name: name.into(), label: label.into() }
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.name {
            "" => f.write_str(&self.label),
            name => write!(f, "{name} ({})", self.label),
        }
    }
}

impl Fit {
    /// Compares a card's device name with the platform that an xclbin was linked for.
    ///
    /// The shell `xilinx_u250_gen3x16_xdma_shell_4_1` takes files for the platform
    /// `xilinx_u250_gen3x16_xdma_4_1_202210_1`: vendor, board, shell and then the platform's own version.
    pub fn of(device_name: &str, xsa_name: &str) -> Self {
        fn parts(name: &str) -> Vec<&str> {
            name.split('_').filter(|part| !matches!(*part, "shell" | "base")).collect()
        }
        let says_nothing = |name: &str| name.is_empty() || name.contains([':', '.']);
        let (device, xsa) = (parts(device_name), parts(xsa_name));
        if !device_name.is_empty() && xsa.starts_with(&device) {
            Self::Yes
        } else if says_nothing(device_name)
            || says_nothing(xsa_name)
            || device.iter().take(2).eq(xsa.iter().take(2))
        {
            Self::Unknown
        } else {
            Self::No
        }
    }
}

/// Gives each file the first free card that it fits, and each other card the first file that fits it.
///
/// Those other cards are [spares](Pair::spare), unless the user chose them.
pub fn pair(cards: &[Card], files: &[Xclbin], policy: Policy) -> Pairing {
    let mut pairing = Pairing::default();
    pairing.problems.extend(files.iter().filter_map(|file| policy.backend.objection(file)));
    if let Some(problem) = impossible(cards, files) {
        pairing.problems.push(problem);
        return pairing;
    }

    let fit = |card: usize, file: usize| match policy.backend {
        Backend::Noop => Fit::Yes,
        _ => Fit::of(&cards[card].name, &files[file].xsa_name),
    };
    // Sure fits go first, so that an assumed one takes nobody's card.
    let allowed = &[Fit::Yes, Fit::Unknown][..if policy.assume_compatible { 2 } else { 1 }];
    let mut free: Vec<_> = (0..cards.len()).collect();
    let mut left_over: Vec<_> = (0..files.len()).collect();
    for &wanted in allowed {
        left_over.retain(|&file| {
            let position = free.iter().position(|&card| fit(card, file) == wanted);
            let pair = position.map(|at| Pair { card: free.remove(at), file, spare: false });
            pairing.pairs.extend(pair);
            pair.is_none()
        });
    }
    for card in free {
        let best = (0..files.len()).min_by_key(|&file| fit(card, file));
        match best.filter(|&file| allowed.contains(&fit(card, file))) {
            Some(file) => pairing.pairs.push(Pair { card, file, spare: !policy.chosen }),
            None if policy.chosen && left_over.is_empty() => {
                pairing.problems.push(format!("no xclbin fits the chosen card {}", cards[card]));
            }
            None => {}
        }
    }
    pairing.pairs.sort_by_key(|pair| pair.card);

    let only_warn = types(cards) > 1 && !policy.chosen && !pairing.pairs.is_empty();
    let list = if only_warn { &mut pairing.warnings } else { &mut pairing.problems };
    for file in left_over {
        let best = (0..cards.len()).map(|card| fit(card, file)).min().unwrap_or(Fit::No);
        list.push(unpaired(&files[file], cards, best, allowed.contains(&best)));
    }
    pairing
}

fn types(cards: &[Card]) -> usize {
    cards.iter().map(|card| &card.name).collect::<BTreeSet<_>>().len()
}

fn impossible(cards: &[Card], files: &[Xclbin]) -> Option<String> {
    let parts = files.iter().map(|file| &*file.fpga_device_name).filter(|part| !part.is_empty());
    let parts = Vec::from_iter(parts.collect::<BTreeSet<_>>());
    if files.is_empty() {
        Some("a card needs firmware: give --xclbin FILE".to_owned())
    } else if cards.is_empty() {
        Some("there is no Xilinx card: install XRT and source its setup.sh".to_owned())
    } else if files.len() > cards.len() {
        let (files, cards) = (files.len(), cards.len());
        Some(format!("there are more xclbin files ({files}) than cards ({cards})"))
    } else if types(cards) == 1 && parts.len() > 1 {
        let parts = parts.join(" and ");
        Some(format!("the cards are of one type, but the files are for the FPGAs {parts}"))
    } else {
        None
    }
}

fn unpaired(file: &Xclbin, cards: &[Card], best: Fit, taken: bool) -> String {
    let names = cards.iter().map(|card| format!("{:?}", card.name)).collect::<BTreeSet<_>>();
    let names = Vec::from_iter(names).join(", ");
    let reason = match best {
        _ if taken => "and every card that it fits has another file".to_owned(),
        Fit::No => format!("which is the wrong shell for {names}"),
        _ => format!("which may be the wrong shell for {names}; --assume-compatible tries it"),
    };
    format!("{} is for the platform {:?}, {reason}", file.path.display(), file.xsa_name)
}

#[cfg(test)]
mod tests;
