//! The crate `lockstep`, as a user's program calls it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lockstep::{
    Batch, Check, Description, Diff, Error, Event, Format, Kind, Pipeline, Port, Side, Stage,
    Target, Verdict,
};
use lockstep_core::Coverage;
use lockstep_diff::{Fault, FaultKind, Stream};
use lockstep_host::target::{self, Slot};

use crate::search::wire;

/// A program's own pipeline, which doubles 12-bit words.
fn doubler() -> Pipeline {
    let mut stage = Stage::new("double", &["a"], &["b"]);
    stage.model = Some(Arc::new(|| {
        Box::new(|event: Event<'_>, outputs: &mut [Stream]| {
            outputs[0].words.extend(&doubled(event));
            Coverage::NONE
        })
    }));
    let mut description = Description::new("doubler");
    description.ports = vec![Port::new("a", Format::Bits(12)), Port::new("b", Format::Bits(13))];
    description.stages = vec![stage];
    Pipeline::new(description).unwrap()
}

fn doubled(event: Event<'_>) -> Vec<u16> {
    event.words::<u16>("a").iter().map(|word| word * 2).collect()
}

fn batch(port: &str, width: u32, events: &[&[u16]]) -> Batch {
    let mut batch = Batch::new(&[Port::new(port, Format::Bits(width))]);
    for words in events {
        batch.streams[0].words.extend(words);
        batch.end_event();
    }
    batch
}

#[test]
fn a_closure_is_fuzzed_against_a_programs_own_pipeline() {
    let check = |change: fn(u16) -> u16| {
        let target = Target::function("mine", move |inputs, outputs| {
            outputs.extend("b", &Vec::from_iter(doubled(inputs).into_iter().map(change)))
        });
        Check::new(&doubler()).target(target).fuzz(1).events(300).run()
    };
    assert_eq!(check(|word| word).unwrap().verdict(), Verdict::Match);
    let outcome = check(|word| word.min(0x1ffc)).unwrap();
    assert_eq!(outcome.verdict(), Verdict::Mismatch);
    assert_eq!(outcome.shrink().unwrap().inputs().event(0).words::<u16>("a"), [0xfff]);

    let outcome = check(|word| if word == 0x1ffe { panic!("overflow") } else { word }).unwrap();
    let finding = &outcome.tally().findings[0];
    assert_eq!(
        (finding.kind, finding.message.as_deref()),
        (Kind::Crash, Some("it panicked: overflow"))
    );
    let too_wide = check(|word| word | u16::from(word == 0x1ffe) << 15).unwrap();
    assert_eq!(too_wide.verdict(), Verdict::Mismatch);
}

#[test]
fn the_rules_hold_for_a_program_as_for_the_command() {
    let silent = || Target::function("silent", |_, _| Ok(()));
    let mut check = Check::new(&doubler()).target(silent());
    check.options.held = Some(batch("a", 12, &[&[], &[]]));
    assert!(matches!(check.run(), Err(Error::NothingCompared)));
    check.options.held = Some(batch("a", 12, &[&[1], &[0x1000]]));
    assert!(
        matches!(check.run(), Err(Error::Input(cause)) if cause.to_string().contains("event 1: word 0"))
    );

    let broken = Target::function("broken", |_, _| Err("no licence".into()));
    let ran = Check::new(&doubler()).target(broken).run();
    assert!(
        matches!(ran, Err(Error::Target(cause)) if cause.to_string().contains("every event: no licence"))
    );

    let folder = wire("sed s/.*/07/ {in}/a.hex > {out}/b.hex");
    let pipeline = lockstep::open(folder.path("p.toml").to_str().unwrap()).unwrap();
    let sevens = Target::function("sevens", |_, outputs| outputs.extend("b", &[7_u8; 4]));
    assert_eq!(Check::new(&pipeline).target(sevens).run().unwrap().verdict(), Verdict::Match);
    assert!(matches!(
        lockstep::open("pixel").unwrap().set("dialect", "latin"),
        Err(Error::Pipeline(_))
    ));
}

#[test]
fn words_in_memory_are_compared() {
    let diff = |actual| {
        Diff::new(Side::Words(batch("b", 13, &[&[1, 2], &[3]])), Side::Words(actual)).run()
    };
    assert_eq!(diff(batch("b", 13, &[&[1, 2], &[3]])).unwrap().verdict(), Verdict::Match);
    let outcome = diff(batch("b", 13, &[&[1, 2], &[4]])).unwrap();
    assert_eq!(outcome.tally().failing_events(), [1]);
    for other in [
        batch("b", 13, &[&[1, 2]]),
        batch("c", 13, &[&[1, 2], &[3]]),
        batch("b", 12, &[&[1, 2], &[3]]),
    ] {
        assert!(matches!(diff(other), Err(Error::Input(_))));
    }
}

#[test]
fn a_check_is_driven_one_step_at_a_time_with_several_events_in_flight() {
    let drive = |taken: usize, answered: usize| {
        let mut steps = Check::new(&doubler()).events(5).steps().unwrap();
        let outputs: Vec<_> =
            (0..taken).map_while(|_| Some(doubled(steps.next_inputs()?.event(0)))).collect();
        for words in outputs.iter().take(answered) {
            assert_eq!(steps.words_due(0, "b"), Some(words.len()));
            assert_eq!(
                steps.answer(|outputs| outputs.extend("b", words)).unwrap().findings_total,
                0
            );
        }
        steps.finish().verdict()
    };
    assert_eq!([drive(9, 9), drive(5, 5)], [Verdict::Match; 2]);
    assert_eq!(
        [drive(9, 2), drive(3, 3), drive(0, 0)],
        [Verdict::Mismatch, Verdict::Incomplete, Verdict::Incomplete]
    );
}

/// A device that doubles nothing in its first event, and from then on hangs until it is reset.
#[derive(Clone, Default)]
struct Wedging(Arc<AtomicUsize>);

impl target::Target for Wedging {
    fn name(&self) -> String {
        "a device".to_owned()
    }

    fn slot(&self, _: usize, _: usize) -> Result<Box<dyn Slot>, lockstep_host::Error> {
        Ok(Box::new(self.clone()))
    }

    fn needs_one_job(&self) -> bool {
        true
    }
}

impl Slot for Wedging {
    fn run(
        &mut self,
        inputs: &Batch,
        _: Option<&Batch>,
        outputs: &mut Batch,
    ) -> Result<(), lockstep_host::Error> {
        let (port, message) = ("b".to_owned(), "no answer".to_owned());
        match self.0.fetch_add(1, Ordering::Relaxed) {
            0 => {
                outputs.streams[0].words.extend(inputs.event(0).words::<u16>("a"));
                outputs.end_event();
            }
            _ => outputs.faults.push(Fault {
                kind: FaultKind::Timeout,
                position: 0,
                port,
                index: 0,
                message,
            }),
        }
        Ok(())
    }
}

#[test]
fn wrong_words_past_the_cap_and_then_a_hang_are_not_called_flaky() {
    let (device, folder) = (Wedging::default(), crate::support::Folder::default());
    let mut check = Check::new(&doubler())
        .target(Target::Custom(Arc::new(device.clone())))
        .out(folder.path("out"));
    check.options.held = Some(batch("a", 12, &[&[1; 1001], &[2]]));
    check.options.batch = Some(1.try_into().unwrap());
    let outcome = check.run().unwrap();
    assert_eq!((outcome.tally().findings_total, outcome.failures().len()), (1002, 2));
    assert!(!outcome.report().to_string().contains("flaky"));
    assert_eq!(device.0.load(Ordering::Relaxed), 2);
}
