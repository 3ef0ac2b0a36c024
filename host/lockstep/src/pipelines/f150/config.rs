//! The settings and conditions of a run, and the constants that carry them in a vector set.

use anyhow::{Context, Result};
use lockstep_core::f150::WordCount;
use lockstep_core::f150::words::ModuleHeader;
use lockstep_diff::Words;
use lockstep_host::pipeline::Constant;
use lockstep_model::f150::{Capacities, Cut, Cuts, Detector, Module, Population, Slice, barrel};
use zerocopy::{Immutable, IntoBytes};

use super::files::geometry;
use super::settings::{self, Dialect, by_port, stored};
use crate::pipelines::Request;
use crate::pipelines::variations::{self, BuiltInConditions};

pub struct Config {
    pub pixels: Vec<Module>,
    pub strips: Vec<Module>,
    /// Whether the modules are the user's.
    pub has_own_geometry: bool,
    pub slices: Vec<Slice>,
    pub cuts: Cuts,
    pub capacities: Capacities,
    pub population: Population,
    /// The most things that a fuzzed event aims at.
    pub largest: u32,
    pub dialect: Dialect,
    pub word_count: WordCount,
    /// Whether `compare=process-hits` was asked for.
    pub accepts_conventions: bool,
}

impl Config {
    pub fn new(request: &Request<'_>) -> Result<Self> {
        let barrel: [Vec<_>; 2] = [barrel::pixels().collect(), barrel::strips().collect()];
        let tables = tables(request, barrel.clone())?;
        let has_own_geometry = request.conditions.is_some() || tables != barrel;
        let [pixels, strips] = tables;
        Ok(Self {
            has_own_geometry,
            largest: settings::largest(request)?,
            pixels,
            strips,
            slices: settings::slices(request)?,
            cuts: settings::cuts(request)?,
            capacities: settings::capacities(request)?,
            population: settings::population(request)?,
            dialect: settings::dialect(request)?,
            word_count: settings::word_count(request)?,
            accepts_conventions: settings::accepts_conventions(request)?,
        })
    }

    /// Whether the target's strip clustering is taken to be ATLAS's kernel.
    pub fn has_process_hits(&self) -> bool {
        self.dialect == Dialect::ProcessHits || self.accepts_conventions
    }

    /// The capacity of a port.
    pub fn capacity(&self, port: &str) -> usize {
        let mut capacities = self.capacities;
        let found = by_port(&mut capacities).into_iter().find(|(name, _)| *name == port);
        *found.expect("every port has a capacity").1 as usize
    }

    pub fn constants(&self) -> Vec<Constant> {
        let cuts: Vec<_> = Cut::ALL.iter().map(|&(cut, _)| self.cuts.get(cut) as i32).collect();
        vec![
            constant("pixel_geometry", &self.pixels),
            constant("strip_geometry", &self.strips),
            constant("slice_list", &self.slices),
            constant("cuts", &cuts),
            constant(
                "capacities",
                &by_port(&mut { self.capacities }).map(|(_, capacity)| *capacity),
            ),
            constant("dialect", &[self.dialect as u32]),
            constant("word_count", &[self.word_count as u32]),
        ]
    }
}

fn constant<T: IntoBytes + Immutable>(name: &str, words: &[T]) -> Constant {
    Constant { name: name.to_owned(), words: Words::from_slice(8 * size_of::<T>() as u32, words) }
}

/// The pixel and strip modules that a request asks for: from a file or a vector set, or built in.
fn tables(
    request: &Request<'_>,
    [mut pixels, mut strips]: [Vec<Module>; 2],
) -> Result<[Vec<Module>; 2]> {
    match (variations::conditions(request, "geometry", &[("barrel", ())])?, request.conditions) {
        (Some(BuiltInConditions::Named(())), _) => {}
        (Some(BuiltInConditions::Random(random)), _) => {
            let (rng, every_hash) = (&mut random.rng(), 1 << ModuleHeader::MODHASH.width);
            pixels.resize_with(every_hash, || Module::random(Detector::Pixel, rng));
            strips.resize_with(every_hash, || Module::random(Detector::Strip, rng));
        }
        (None, Some(path)) => return geometry::read(path),
        (None, None) => {
            pixels = table(request, "pixel_geometry", Detector::Pixel)?.unwrap_or(pixels);
            strips = table(request, "strip_geometry", Detector::Strip)?.unwrap_or(strips);
        }
    }
    Ok([pixels, strips])
}

fn table(request: &Request<'_>, name: &str, detector: Detector) -> Result<Option<Vec<Module>>> {
    let Some(modules) = stored::<Module>(request, name) else { return Ok(None) };
    for (line, module) in (1..).zip(modules).filter(|(_, module)| **module != Module::default()) {
        module.check(detector).with_context(|| format!("{name}.hex:{line}"))?;
    }
    Ok(Some(modules.to_vec()))
}

#[cfg(test)]
mod tests {
    use super::settings::SETTINGS;
    use super::*;
    use crate::pipelines::Settings;

    fn config(pairs: &[String], stored: &[Constant]) -> Result<Config> {
        let settings = &Settings::parse(pairs, SETTINGS)?;
        Config::new(&Request { settings, conditions: None, files: &[], stored })
    }

    #[test]
    fn every_cut_and_capacity_is_listed_with_its_default() {
        let config = config(&[], &[]).unwrap();
        let cuts =
            Cut::ALL.iter().map(|&(cut, name)| (format!("cut.{name}"), config.cuts.get(cut)));
        let ports = by_port(&mut { config.capacities })
            .map(|(port, words)| (format!("capacity.{port}"), i64::from(*words)));
        for (key, value) in cuts.chain(ports) {
            let setting = SETTINGS.iter().find(|setting| setting.key == key).unwrap();
            assert_eq!(setting.default, value.to_string());
        }
    }

    #[test]
    fn constants_bring_back_the_settings_and_flags_override_them() {
        let pairs = ["regions=418,7:1:2:-3:-4:5:6", "cut.d0=9", "cut.z0=8", "capacity.tracks=70"];
        let first = config(&pairs.map(String::from), &[]).unwrap();
        let again = config(&["cut.z0=5".into()], &first.constants()).unwrap();
        assert_eq!((&again.slices, again.capacity("tracks")), (&first.slices, 70));
        assert_eq!([Cut::D0, Cut::Z0].map(|cut| again.cuts.get(cut)), [9, 5]);
    }
}
