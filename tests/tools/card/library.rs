//! The driver as a library, against XRT's noop mode.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use lockstep_cli::pipelines::built_in;
use lockstep_diff::Tally;
use lockstep_host::Patience;
use lockstep_host::card::{self, Cards, Request, Xclbin};
use lockstep_host::device::DeviceTarget;
use lockstep_host::opencl::{self, Buffer, Context, Grid, Program, Queue, Staging, State};
use lockstep_host::pipeline::{Available, Wanted};
use lockstep_host::runner::{Generator, Job, Supply};
use lockstep_host::target::{ModelTarget, Target};
use lockstep_model::{Draw, Style};

use super::Xrt;
use crate::support::repository;

const EVENTS: u64 = 12;

fn patience() -> Patience {
    Patience::new(Duration::from_secs(60))
}

fn request(xrt: &Xrt, file: &str) -> Request {
    let mut request = Request::default();
    request.xclbins = vec![xrt.folder.path(file)];
    request
}

/// Runs generated events on the card, with the model's words uploaded after each marker fill.
fn rehearse(name: &str, request: &Request, jobs: usize) -> (Tally, Vec<String>) {
    let opened = built_in(name).unwrap().open_default().unwrap();
    let selection = opened.pipeline.select(Available::Inputs, None, Wanted::All).unwrap();
    let pipeline = Arc::clone(&selection.pipeline);
    let Cards { placements, programming, .. } = card::open(&pipeline, request).unwrap();
    let target = DeviceTarget::on_cards(Arc::clone(&pipeline), placements, patience()).unwrap();
    let target = target.programmed_in(programming).rehearsing(Arc::new(ModelTarget::new(pipeline)));
    let target: Arc<dyn Target> = Arc::new(target);

    let mut job = Job::new(selection, patience());
    (job.target, job.jobs) = (Some(target.clone()), NonZeroUsize::new(jobs).unwrap());
    let mut supply = Supply::default();
    supply.limit = Some(EVENTS);
    supply.generator = Some(Generator {
        generate: Box::new(move |index, _, inputs| {
            Ok(opened.events.generate(Draw::new(1, index, Style::Plain), inputs)?)
        }),
        steered: false,
    });
    let mut tally = Tally::default();
    let deliver = |checked: lockstep_host::runner::Checked<'_>, ()| {
        tally.merge(checked.tally);
        Ok(ControlFlow::Continue(()))
    };
    job.run(&mut supply, |_| (), deliver).unwrap();
    (tally, target.profile().steps().map(|(step, _)| step.to_owned()).collect())
}

#[test]
fn the_right_words_match_on_two_banks_from_any_number_of_threads() {
    let xrt = Xrt::noop();
    xrt.run_test(|| {
        xrt.pack("pixel.xclbin", "pixel", 2);
        for jobs in [1, 2, 5] {
            let (tally, steps) = rehearse("pixel", &request(&xrt, "pixel.xclbin"), jobs);
            assert_eq!(tally.events_matching, EVENTS, "{:?}", tally.findings.first());
            assert!(tally.words_compared > 0);
            for step in ["programming", "upload", "kernel pixel_decode", "copy digi", "download"] {
                assert!(steps.iter().any(|name| name == step), "no {step} in {steps:?}");
            }
        }
    });
}

#[test]
fn the_right_words_match_through_every_stage_of_the_other_pipelines() {
    let xrt = Xrt::noop();
    xrt.run_test(|| {
        for name in ["f150", "ecal"] {
            let mut design = xrt.pack(name, name, 1);
            design.uuid = name.as_bytes()[0];
            xrt.folder.write(name, design.pack());
            let (tally, _) = rehearse(name, &request(&xrt, name), 2);
            assert_eq!(tally.events_matching, EVENTS, "{:?}", tally.findings.first());
        }
    });
}

#[test]
fn another_xclbin_loads_once_the_first_is_released() {
    let xrt = Xrt::noop();
    xrt.run_test(|| {
        let mut design = xrt.pack("first.xclbin", "pixel", 2);
        design.uuid = 2;
        xrt.folder.write("second.xclbin", design.pack());
        for file in ["first.xclbin", "second.xclbin", "first.xclbin"] {
            assert_eq!(rehearse("pixel", &request(&xrt, file), 2).0.events_matching, EVENTS);
        }

        let pipeline = built_in("pixel").unwrap().open_default().unwrap().pipeline;
        let first = card::open(&pipeline, &request(&xrt, "first.xclbin")).unwrap();
        let units = first.placements.iter().map(|placement| &placement.kernels["pixel_decode"]);
        let expected = ["pixel_decode:{pixel_decode_1}", "pixel_decode:{pixel_decode_2}"];
        assert_eq!(Vec::from_iter(units), expected);
        let refusal = card::open(&pipeline, &request(&xrt, "second.xclbin")).unwrap_err();
        assert!(matches!(refusal, card::Error::Programming(_)), "{refusal}");
    });
}

fn sample_on_the_card() -> (Program, Queue) {
    let file = Xclbin::read(repository("vectors/card/noop.xclbin").as_ref()).unwrap();
    let context = Context::new(&opencl::devices().unwrap()[0]).unwrap();
    (Program::load(&context, file.bytes(), "").unwrap(), Queue::new(&context).unwrap())
}

#[test]
fn a_copy_carries_words_from_one_bank_to_another() {
    Xrt::copying().run_test(|| {
        let (program, queue) = sample_on_the_card();
        let [(_, mut from), (_, mut to)] = ["pass:{pass_1}", "pass:{pass_2}"].map(|name| {
            let mut kernel = program.kernel(name).unwrap();
            let buffer = Buffer::new(program.context(), 64).unwrap();
            kernel.set_buffer(0, &buffer).unwrap();
            queue.wait(&[queue.migrate(&buffer, &[]).unwrap()], &patience()).unwrap();
            (kernel, buffer)
        });
        let filled = [queue.fill(&mut from, 0..64, 1, &[]), queue.fill(&mut to, 0..64, 2, &[])];
        let copied = queue.copy(&from, &mut to, 24, &filled.map(Result::unwrap)).unwrap();
        let mut staging = Staging::new(&queue, 64, &patience()).unwrap();
        let read = queue.download(&to, 0, &mut staging, 0..64, &[copied]).unwrap();
        queue.wait(&[read], &patience()).unwrap();
        assert_eq!(staging.bytes().unwrap(), [&[1; 24][..], &[2; 40]].concat());
    });
}

#[test]
fn both_ends_of_a_stream_run_at_once_on_one_queue() {
    Xrt::slow().run_test(|| {
        let (program, queue) = sample_on_the_card();
        let [mut feed, mut drain] = ["feed", "drain"].map(|name| program.kernel(name).unwrap());
        let buffers = [(); 2].map(|()| Buffer::new(program.context(), 64).unwrap());
        feed.set_buffer(0, &buffers[0]).unwrap();
        feed.set_scalar(2, 8_u64).unwrap();
        drain.set_buffer(1, &buffers[1]).unwrap();
        let ends = [&feed, &drain].map(|kernel| queue.launch(kernel, Grid::Task, &[]).unwrap());
        queue.flush().unwrap();
        let patience = patience();
        let deadline = patience.deadline();
        while ends.iter().any(|end| end.state().unwrap() != State::Running) {
            assert!(ends.iter().all(|end| end.state().unwrap() != State::Done));
            deadline.pause().unwrap();
        }
        opencl::abandon((program, queue, feed, drain, buffers, ends));
    });
}
