//! Firmware on FPGA cards as a target.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lockstep_host::card::{self, Backend, Cards, Request};
use lockstep_host::device::DeviceTarget;

use super::{OpenTarget, Opening, repeated};
use crate::observed::Observed;
use crate::subject::Subject;
use crate::{Error, Result};

pub fn open(request: &Request, opening: &mut Opening<'_>) -> Result<OpenTarget> {
    let pipeline = &opening.selection.pipeline;
    let mut request = request.clone();
    request.patience = Some(opening.patience.clone());
    let cards = card::open(pipeline, &request).map_err(Error::target)?;
    record(&cards, opening.subject, opening.observed);
    let jobs = NonZeroUsize::new(cards.placements.len());
    let target =
        DeviceTarget::on_cards(Arc::clone(pipeline), cards.placements, opening.patience.clone())?;
    // A card takes one event a launch anyway, and this spreads even a short run over its units.
    Ok(OpenTarget {
        target: Arc::new(target.programmed_in(cards.programming)),
        jobs,
        batch_scale: 0,
        warms_up: false,
    })
}

/// Notes what was programmed where.
pub fn record(cards: &Cards, subject: &mut Subject, observed: &mut Observed) {
    subject.target.clone_from(&cards.description);
    subject.xclbin_uuids.clone_from(&cards.uuids);
    subject.emulation = cards.backend != Backend::Hardware;
    subject.identity.firmware = "an xclbin".to_owned();
    observed.warnings.extend_from_slice(&cards.warnings);
    observed.notes.extend_from_slice(&cards.notes);
}

pub fn arguments(request: &Request) -> Vec<String> {
    [
        repeated("--device", &request.devices),
        repeated("--xclbin", request.xclbins.iter().map(|path| path.display())),
        repeated("--kernel", &request.renames),
        // Words that the failing run left in the card's FIFOs must not reach its replay.
        vec!["--fresh".to_owned()],
        request.assume_compatible.then(|| "--assume-compatible".to_owned()).into_iter().collect(),
    ]
    .concat()
}
