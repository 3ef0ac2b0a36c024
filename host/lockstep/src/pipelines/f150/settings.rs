//! What `--set` can change in the F150 pipeline.

use anyhow::{Context, Result, anyhow, ensure};
use lockstep_core::f150::{EMPTY_EVENT_WORDS, WordCount};
use lockstep_model::f150::{Capacities, Cut, Cuts, Generator, Population, Slice};
use zerocopy::{FromBytes, Immutable};

use crate::pipelines::{Request, Setting};

const fn setting(key: &'static str, default: &'static str, about: &'static str) -> Setting {
    Setting { key, default, about }
}

pub const SETTINGS: &[Setting] = &[
    setting(
        "dialect",
        "lockstep",
        "whose strip clustering to follow: lockstep, or process-hits (ATLAS's kernel, defects included)",
    ),
    setting("word_count", "length-1", "what a footer counts: length-1 or length-3"),
    setting("size", "small", "a generated event: single, small, medium, tenth, full or dense"),
    setting("largest", "4200", "the most modules, clusters or words that a fuzzed event aims at"),
    setting(
        "geometry",
        "barrel",
        "the modules, if no file gives them: barrel, or random:SEED (the barrel, then modules of any shape)",
    ),
    setting(
        "regions",
        "34",
        "the slices, with commas between: each a region from 0 to 1279, a range such as 0..31, or sliceid:eta_region:phi_region:pc:tlo:thi:max_score",
    ),
    setting(
        "max_score",
        "by region",
        "the worst score of a track in every slice; 65535 lets all pass",
    ),
    setting(
        "compare",
        "exact",
        "exact; firmware: any order, with spares, crcs and index masked; \
         process-hits: with the conventions of ATLAS's strip kernel",
    ),
    setting("mask", "none", "more fields to mask, with commas between; a name may end in *"),
    setting("tolerance", "0", "how far a position may be off, in mm"),
    setting(
        "shared_hits",
        "all",
        "match tracks that share this many hits, whatever their parameters",
    ),
    setting("cut.slice_phi", "1700", "a hit's distance from its slice's centre, in 1/8192 rad"),
    setting("cut.slice_z", "20480", "a hit's distance beyond its slice's edges, in 1/128 mm"),
    setting("cut.gap", "2560", "the least step in radius within a seed, in 1/256 mm"),
    setting("cut.slope", "1024", "a track's sinh(eta) beyond its slice's edges, in 1/65536"),
    setting("cut.z0", "19840", "a track's z at the beam, in 1/128 mm"),
    setting("cut.curvature", "1416359", "a track's curvature; 1287599 is 1/GeV"),
    setting("cut.d0", "10240", "a track's distance from the beam, in 1/4096 mm"),
    setting("cut.phi", "850", "a track's direction from its slice's centre, in 1/8192 rad"),
    setting("cut.z_window", "64", "a hit's distance from its track in z, in 1/128 mm"),
    setting(
        "cut.u_window",
        "2048",
        "a hit's distance from its track across the beam, in 1/4096 mm",
    ),
    setting("capacity.pixel_rdo", "1232896", "in words"),
    setting("capacity.strip_rdo", "823296", "in words"),
    setting("capacity.pixel_hits", "3264512", "in words"),
    setting("capacity.pixel_edm", "3264512", "in words"),
    setting("capacity.strip_clusters", "2765824", "in words"),
    setting("capacity.strip_edm_local", "2765824", "in words"),
    setting("capacity.strip_hits", "2765824", "in words"),
    setting("capacity.strip_edm", "2765824", "in words"),
    setting("capacity.slices", "17096", "in words"),
    setting("capacity.tracks", "17096", "in words"),
    setting("capacity.pixel_container", "326400", "in clusters"),
    setting("capacity.strip_container", "307200", "in clusters"),
];

const SIZES: [(&str, Population); 6] = [
    ("single", Population::SINGLE),
    ("small", Population::SMALL),
    ("medium", Population::MEDIUM),
    ("tenth", Population::TENTH),
    ("full", Population::FULL),
    ("dense", Population::DENSE),
];

/// These keep every index within 32 bits, and every buffer within a gigabyte.
const MAX_WORDS: u32 = 1 << 27;
const MAX_COLUMNS: u32 = 1 << 23;
const MAX_LARGEST: u32 = 1 << 20;
/// As many as there are values of `sliceid`.
const MAX_SLICES: usize = 2048;

/// Whose strip clustering the model and the kernels follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Lockstep = 0,
    /// ATLAS's kernel `processHits`.
    ProcessHits = 1,
}

/// Whether the comparison accepts the conventions of ATLAS's strip kernel.
pub fn accepts_conventions(request: &Request<'_>) -> Result<bool> {
    let choices = [("exact", false), ("firmware", false), ("process-hits", true)];
    let accepts = request.settings.choice("compare", &choices)?.unwrap_or(false);
    for key in ["mask", "tolerance", "shared_hits"].into_iter().filter(|_| accepts) {
        ensure!(
            !request.settings.given().contains_key(key),
            "--set compare=process-hits accepts only that kernel's conventions, so it takes no {key}"
        );
    }
    Ok(accepts)
}

pub fn dialect(request: &Request<'_>) -> Result<Dialect> {
    let choices = [("lockstep", Dialect::Lockstep), ("process-hits", Dialect::ProcessHits)];
    let stored = request.stored_choice("dialect", &choices.map(|(_, dialect)| dialect))?;
    let given = request.settings.choice("dialect", &choices)?;
    if accepts_conventions(request)? {
        ensure!(
            given != Some(Dialect::ProcessHits),
            "--set compare=process-hits holds ATLAS's kernel against the dialect lockstep; \
             under dialect=process-hits it agrees exactly, so give only one of the two"
        );
        return Ok(Dialect::Lockstep);
    }
    Ok(given.or(stored).unwrap_or(Dialect::Lockstep))
}

pub fn word_count(request: &Request<'_>) -> Result<WordCount> {
    let choices = [("length-1", WordCount::LengthLess1), ("length-3", WordCount::LengthLess3)];
    let stored = request.stored_choice("word_count", WordCount::ALL)?;
    Ok(request.settings.choice("word_count", &choices)?.or(stored).unwrap_or_default())
}

/// What a generated event holds.
pub fn population(request: &Request<'_>) -> Result<Population> {
    Ok(request.settings.choice("size", &SIZES)?.unwrap_or(Population::SMALL))
}

/// The most things that a fuzzed event aims at.
pub fn largest(request: &Request<'_>) -> Result<u32> {
    let largest = request.settings.get("largest")?.unwrap_or(Generator::LARGEST);
    ensure!(largest <= MAX_LARGEST, "--set largest={largest}: the most is {MAX_LARGEST}");
    Ok(largest)
}

pub fn by_port(capacities: &mut Capacities) -> [(&'static str, &mut u32); 12] {
    [
        ("pixel_rdo", &mut capacities.pixel_rdo),
        ("strip_rdo", &mut capacities.strip_rdo),
        ("pixel_hits", &mut capacities.pixel_hits),
        ("pixel_edm", &mut capacities.pixel_edm),
        ("strip_clusters", &mut capacities.strip_clusters),
        ("strip_edm_local", &mut capacities.strip_edm_local),
        ("strip_hits", &mut capacities.strip_hits),
        ("strip_edm", &mut capacities.strip_edm),
        ("slices", &mut capacities.slices),
        ("tracks", &mut capacities.tracks),
        ("pixel_container", &mut capacities.pixel_container),
        ("strip_container", &mut capacities.strip_container),
    ]
}

pub fn stored<'a, T: FromBytes + Immutable>(request: &Request<'a>, name: &str) -> Option<&'a [T]> {
    Some(request.stored(name)?.view().as_slice())
}

pub fn slices(request: &Request<'_>) -> Result<Vec<Slice>> {
    let mut slices: Vec<Slice> = match (
        request.settings.get::<String>("regions")?,
        stored::<[i32; 7]>(request, "slice_list"),
    ) {
        (Some(list), _) => {
            let slices = list.split(',').map(parse_slices).collect::<Result<Vec<_>>>();
            slices.with_context(|| format!("--set regions={list}"))?.concat()
        }
        (None, Some(entries)) => {
            let slice = |(line, entry): (usize, &[i32; 7])| {
                Slice::new(entry.map(i64::from)).with_context(|| format!("slice_list.hex:{line}"))
            };
            (1..).zip(entries).map(slice).collect::<Result<_>>()?
        }
        (None, None) => vec![Slice::DEFAULT],
    };
    ensure!(
        (1..=MAX_SLICES).contains(&slices.len()),
        "there are {} slices, but must be 1 to {MAX_SLICES}",
        slices.len()
    );
    if let Some(score) = request.settings.get("max_score")? {
        for slice in &mut slices {
            *slice = slice.with_max_score(score).context("--set max_score")?;
        }
    }
    Ok(slices)
}

fn parse_slices(text: &str) -> Result<Vec<Slice>> {
    let number =
        |part: &str| part.trim().parse().map_err(|_| anyhow!("{part:?} is not a whole number"));
    if let Some((first, last)) = text.split_once("..") {
        let regions = number(first)?..=number(last)?;
        ensure!(!regions.is_empty(), "the range {text} ends before it starts");
        return Ok(regions.map(Slice::region).collect::<Result<_, _>>()?);
    }
    let numbers: Vec<i64> = text.split(':').map(number).collect::<Result<_>>()?;
    Ok(vec![match numbers[..] {
        [region] => Slice::region(region)?,
        _ => Slice::new(
            numbers
                .try_into()
                .map_err(|_| anyhow!("write a region's number, or {}", Slice::FIELDS.join(":")))?,
        )?,
    }])
}

/// One of `count` numbers: from its setting, or else from the constant that holds them all. With it
/// comes the place to name in an error.
fn number(
    request: &Request<'_>,
    key: &str,
    (name, index, count): (&str, usize, usize),
) -> Result<Option<(i64, String)>> {
    if let Some(value) = request.settings.get(key)? {
        return Ok(Some((value, format!("--set {key}"))));
    }
    let Some(words) = stored::<u32>(request, name) else { return Ok(None) };
    ensure!(words.len() == count, "{name}.hex has {} words, but must have {count}", words.len());
    Ok(Some((words[index].into(), format!("{name}.hex:{}", index + 1))))
}

pub fn cuts(request: &Request<'_>) -> Result<Cuts> {
    let mut cuts = Cuts::DEFAULT;
    for (index, &(cut, name)) in Cut::ALL.iter().enumerate() {
        if let Some((value, place)) =
            number(request, &format!("cut.{name}"), ("cuts", index, Cut::ALL.len()))?
        {
            cuts.set(cut, value).context(place)?;
        }
    }
    Ok(cuts)
}

pub fn capacities(request: &Request<'_>) -> Result<Capacities> {
    let mut capacities = Capacities::DEFAULT;
    let ports = by_port(&mut capacities);
    let count = ports.len();
    for (index, (port, capacity)) in ports.into_iter().enumerate() {
        if let Some((value, place)) =
            number(request, &format!("capacity.{port}"), ("capacities", index, count))?
        {
            let (min, max) = if port.ends_with("container") {
                (1, MAX_COLUMNS)
            } else {
                (EMPTY_EVENT_WORDS as u32, MAX_WORDS)
            };
            *capacity = u32::try_from(value)
                .ok()
                .filter(|value| (min..=max).contains(value))
                .with_context(|| {
                    format!("{place}: the capacity is {value}, but must be from {min} to {max}")
                })?;
        }
    }
    Ok(capacities)
}
