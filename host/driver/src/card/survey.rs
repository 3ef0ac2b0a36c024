//! Lists the xclbin files that the user named and the machine's cards, and pairs them.

use std::path::PathBuf;

use super::kernels::Rename;
use super::pairing::{Backend, Card, Pairing, Policy, pair};
use super::xclbin::{Xclbin, XclbinError};
use crate::Patience;
use crate::opencl::{self, Device, DeviceKind, Listing};

/// The firmware and the cards that the user asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// The firmware.
    pub xclbins: Vec<PathBuf>,
    /// The cards to use, as [`Device::is_named`] takes them. With none, each file finds one card.
    pub devices: Vec<String>,
    /// The firmware's names for our kernels.
    pub renames: Vec<Rename>,
    /// Whether to pair a file with a card when their names neither prove nor disprove that it fits.
    pub assume_compatible: bool,
    /// Whether a card is programmed even with the file that it already holds, which empties its
    /// FIFOs. XRT decides this once in a process, so the first request must ask for it.
    pub fresh: bool,
    /// Stopping this ends the wait for a card that another run has locked. Its timeout does not
    /// apply to that wait.
    pub patience: Option<Patience>,
}

/// The files of a [`Request`], this machine's cards, and how they pair. It programs nothing.
#[derive(Debug)]
#[non_exhaustive]
pub struct Survey {
    /// The files that could be read.
    pub files: Vec<Xclbin>,
    /// Why each of the other files could not be read.
    pub unreadable: Vec<XclbinError>,
    /// Every OpenCL device.
    pub devices: Result<Vec<Device>, opencl::Error>,
    /// The devices that are cards. If the request chose cards, only those, in its order.
    pub cards: Vec<Device>,
    /// How [`Self::files`] pair with [`Self::cards`].
    pub pairing: Pairing,
    /// Whether XRT drives real cards, or an emulation.
    pub backend: Backend,
}

impl Survey {
    /// Reads the files, lists the devices and pairs the two.
    pub fn new(request: &Request) -> Self {
        let (mut files, mut unreadable) = (Vec::new(), Vec::new());
        for path in &request.xclbins {
            match Xclbin::read(path) {
                Ok(file) => files.push(file),
                Err(error) => unreadable.push(error),
            }
        }
        let listing = opencl::list();
        let skipped = listing.iter().flat_map(|listing| &listing.skipped);
        let skipped: Vec<_> = skipped.map(ToString::to_string).collect();
        let devices = listing.and_then(Listing::into_devices);
        let backend = Backend::from_environment();
        let chosen = !request.devices.is_empty();
        let policy = Policy { backend, chosen, assume_compatible: request.assume_compatible };
        let cards = match &devices {
            Ok(devices)
                if !skipped.is_empty() && devices.iter().all(|it| it.kind != DeviceKind::Card) =>
            {
                Err(skipped)
            }
            Ok(devices) => choose(devices, &request.devices),
            Err(opencl::Error::NoDevice(_)) => Ok(Vec::new()),
            Err(error) => Err(vec![error.to_string()]),
        };
        let pairing = match &cards {
            Err(problems) => Pairing { problems: problems.clone(), ..Pairing::default() },
            Ok(_) if files.is_empty() && !unreadable.is_empty() => Pairing::default(),
            Ok(cards) => pair(&cards.iter().map(card).collect::<Vec<_>>(), &files, policy),
        };
        Self { files, unreadable, devices, cards: cards.unwrap_or_default(), pairing, backend }
    }
}

fn card(device: &Device) -> Card {
    let label = device.address.clone().unwrap_or_else(|| format!("device {}", device.index));
    Card::new(&device.name, label)
}

fn choose(devices: &[Device], selectors: &[String]) -> Result<Vec<Device>, Vec<String>> {
    let cards = || devices.iter().filter(|device| device.kind == DeviceKind::Card);
    if selectors.is_empty() || cards().next().is_none() {
        return Ok(cards().cloned().collect());
    }
    let (mut chosen, mut problems) = (Vec::<Device>::new(), Vec::new());
    for selector in selectors {
        if !cards().any(|card| card.is_named(selector)) {
            let cards: Vec<_> = cards().map(|device| card(device).to_string()).collect();
            let cards = cards.join(", ");
            problems.push(format!("--device {selector} names no Xilinx card; there are: {cards}"));
        }
        for card in cards().filter(|card| card.is_named(selector)) {
            if chosen.iter().all(|earlier| earlier.index != card.index) {
                chosen.push(card.clone());
            }
        }
    }
    if problems.is_empty() { Ok(chosen) } else { Err(problems) }
}
