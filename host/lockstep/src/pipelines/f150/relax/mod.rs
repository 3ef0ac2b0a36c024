//! The comparison for real firmware: any order, masks, tolerances, and tracks by shared hits.
//!
//! This only says what the records are, and what their fields may differ by. `lockstep_diff::relax`
//! pairs and compares them.

mod container;
mod rule;
mod stream;

use std::sync::Arc;

use anyhow::{Result, ensure};
use lockstep_core::f150::container::Table;
use lockstep_core::f150::{Grammar, LAYOUTS};
use lockstep_diff::relax::Judgement;
use lockstep_diff::{Event, Relaxation};

use crate::pipelines::Settings;

const ALWAYS_MASKED: [&str; 4] = ["spare", "crc", "hdr_crc", "index"];

/// What the user allows beyond any order.
#[derive(Clone, Default)]
pub struct Allowed {
    masks: Vec<String>,
    /// In mm.
    tolerance: f64,
    shared_hits: Option<usize>,
}

impl Allowed {
    /// `None` for the exact comparison.
    pub fn new(settings: &Settings) -> Result<Option<Self>> {
        let masks = settings.get::<String>("mask")?.filter(|list| list != "none");
        let masks: Vec<_> = masks
            .iter()
            .flat_map(|list| list.split(','))
            .map(|name| name.trim().to_owned())
            .collect();
        for mask in &masks {
            let mut fields = LAYOUTS.iter().flat_map(|layout| layout.fields);
            ensure!(
                fields.any(|field| fits(mask, field.name)),
                "--set mask: no F150 word has a field {mask:?}"
            );
        }
        let tolerance: f64 = settings.get("tolerance")?.unwrap_or(0.0);
        ensure!(
            tolerance.is_finite() && tolerance >= 0.0,
            "--set tolerance={tolerance}: give a length in mm"
        );
        let all_hits = settings.given().get("shared_hits").is_some_and(|value| value == "all");
        let shared_hits = if all_hits { None } else { settings.get("shared_hits")? };
        ensure!(shared_hits != Some(0), "--set shared_hits=0: tracks must share at least one hit");

        let asks_more = !masks.is_empty() || tolerance > 0.0 || shared_hits.is_some();
        let relaxed = settings
            .choice("compare", &[("exact", false), ("firmware", true)])?
            .unwrap_or(asks_more);
        ensure!(
            relaxed || !asks_more,
            "--set compare=exact leaves no room for mask, tolerance or shared_hits"
        );
        Ok(relaxed.then_some(Self { masks, tolerance, shared_hits }))
    }

    pub fn in_stream(&self, grammar: Grammar) -> Arc<dyn Relaxation> {
        Arc::new(Firmware { allowed: self.clone(), kind: Kind::Stream(grammar) })
    }

    pub fn in_container(&self, table: &'static Table) -> Arc<dyn Relaxation> {
        Arc::new(Firmware { allowed: self.clone(), kind: Kind::Container(table) })
    }

    fn masks(&self, field: &str) -> bool {
        ALWAYS_MASKED.contains(&field) || self.masks.iter().any(|mask| fits(mask, field))
    }
}

fn fits(mask: &str, field: &str) -> bool {
    mask.strip_suffix('*').map_or(mask == field, |start| field.starts_with(start))
}

enum Kind {
    Stream(Grammar),
    Container(&'static Table),
}

struct Firmware {
    allowed: Allowed,
    kind: Kind,
}

impl Relaxation for Firmware {
    fn describe(&self) -> String {
        let Allowed { masks, tolerance, shared_hits } = &self.allowed;
        let masked: Vec<_> =
            ALWAYS_MASKED.into_iter().chain(masks.iter().map(String::as_str)).collect();
        let mut text = format!("any order; {} masked", masked.join(", "));
        if *tolerance > 0.0 {
            text += &format!("; positions within {tolerance} mm");
        }
        if let (Some(hits), Kind::Stream(Grammar::Tracks)) = (shared_hits, &self.kind) {
            text += &format!("; tracks matched by {hits} shared hits");
        }
        text
    }

    fn judge(&self, _: &str, _: Event<'_>, _: Event<'_>, judgement: &mut Judgement<'_>) {
        match self.kind {
            Kind::Stream(grammar) => stream::judge(&self.allowed, grammar, judgement),
            Kind::Container(table) => container::judge(&self.allowed, table, judgement),
        }
    }
}
