//! The driver on the CPU: wrong arguments, and runs after one that failed.

use std::sync::Arc;
use std::time::Duration;

use lockstep_diff::{Batch, FaultKind, Format, Port};
use lockstep_host::device::{DeviceTarget, Form};
use lockstep_host::opencl::{self, Buffer, Context, Device, DeviceKind, Program};
use lockstep_host::pipeline::{
    Arg, Binding, Extent, Launch, Pipeline, Plan, Range, Scope, Size, Source, Stage,
};
use lockstep_host::target::{Slot, Target};
use lockstep_host::{Error, Patience};

use crate::support::Folder;

/// Copies its input, after as many turns of a loop as the first word says.
const COPY: &str = "
kernel void copy(global const uint *a, uint n, global uint *b) {
    for (volatile uint turn = 0; turn < a[0]; turn++) {}
    for (uint i = 0; i < n; i++) b[i] = a[i];
}
kernel void odd(local uint *a, sampler_t b, read_only image2d_t c, ulong d, constant uint *e) {}";

fn cpu() -> Device {
    opencl::devices().unwrap().into_iter().find(|device| device.kind == DeviceKind::Cpu).unwrap()
}

/// A target whose input holds at most four words.
fn copier(timeout: Duration) -> DeviceTarget {
    let mut input = Arg::input("a");
    if let Binding::Input(input) = &mut input.binding {
        input.capacity = Some(4);
    }
    let length = Arg::new("n", Binding::Length32("a".to_owned()));
    let args = vec![input, length, Arg::output("b", Size::per_word("a", 1), Extent::Whole)];
    let launches = vec![Launch::new("copy", Range::Single, args)];
    let mut stage = Stage::new("copy", &["a"], &["b"]);
    stage.portable = Some(Plan::compiled(Source::new(COPY), Scope::Event, launches));
    let mut pipeline = Pipeline::new("copy");
    pipeline.ports = ["a", "b"].map(|name| Port::new(name, Format::Bits(32))).into();
    pipeline.stages = vec![stage];
    DeviceTarget::compile(Arc::new(pipeline), &cpu(), Form::Portable, None, Patience::new(timeout))
        .unwrap()
}

fn run(slot: &mut dyn Slot, words: &[u32]) -> Result<Batch, Error> {
    let [mut inputs, mut outputs] =
        ["a", "b"].map(|name| Batch::new(&[Port::new(name, Format::Bits(32))]));
    inputs.streams[0].words.extend(words);
    inputs.end_event();
    slot.run(&inputs, None, &mut outputs).map(|()| outputs)
}

#[track_caller]
fn assert_copies(slot: &mut dyn Slot) {
    assert_eq!(run(slot, &[1, 2]).unwrap().streams[0].words.view().as_slice::<u32>(), [1, 2]);
}

/// A pipeline file of one kernel, `k`, from the port `a` to the port `b`.
fn one_kernel(source: &str, width: u32, args: &str) -> Folder {
    let folder = Folder::default();
    folder.write("k.cl", source);
    let file = format!(
        "format = 1\nsource = 'k.cl'\nports = {{ a = {width}, b = {width} }}\n\
         [stages.s]\ninputs = ['a']\noutputs = ['b']\nopencl = [{{ kernel = 'k', args = [{args}] }}]"
    );
    folder.write("k.toml", file);
    folder
}

#[test]
fn a_pipeline_file_that_gives_the_wrong_kind_of_argument_is_refused() {
    let cases = [
        ("{ length64 = 'a' }, { length32 = 'a' }", "0 of the kernel k is a buffer, but"),
        ("{ input = 'a' }, { input = 'a' }", "1 of the kernel k is a scalar, but"),
    ];
    for (args, complaint) in cases {
        let args = format!("{args}, {{ output = 'b', room = 'a' }}");
        let folder = one_kernel(&COPY.replace("copy", "k"), 32, &args);
        folder.write("a.hex", "2\n4\n");
        folder.lockstep("run k.toml a=a.hex --expect b=a.hex").exits(2).complains(complaint);
    }
}

#[test]
fn safe_code_cannot_pass_a_number_for_a_pointer_or_the_reverse() {
    let context = Context::new(&cpu()).unwrap();
    let mut kernel = Program::compile(&context, COPY, "").unwrap().kernel("odd").unwrap();
    let buffer = Buffer::new(&context, 8).unwrap();
    for index in 0..6 {
        assert_eq!(kernel.set_scalar(index, 3_u64).is_ok(), index == 3, "{index}");
        assert_eq!(kernel.set_buffer(index, &buffer).is_ok(), index == 4, "{index}");
    }
}

#[test]
fn a_failed_run_does_not_spoil_the_next() {
    let target = copier(Duration::from_secs(60));
    let mut slot = target.slot(0, 1).unwrap();
    assert!(matches!(run(&mut *slot, &[0; 5]), Err(Error::Capacity { .. })));
    assert_copies(&mut *slot);
}

#[test]
fn a_run_that_passed_its_deadline_does_not_spoil_the_next() {
    let hasty = copier(Duration::from_millis(50));
    let late = run(&mut *hasty.slot(0, 1).unwrap(), &[1 << 30]).unwrap();
    assert_eq!(late.faults[0].kind, FaultKind::Timeout);
    assert_copies(&mut *copier(Duration::from_secs(60)).slot(0, 1).unwrap());
    assert!(run(&mut *hasty.slot(0, 1).unwrap(), &[0]).is_ok());
}

#[test]
fn a_stride_spaces_the_words_of_inputs_outputs_and_arrays_changed_in_place() {
    let folder = one_kernel(
        "kernel void k(global const uint4 *a, global uint4 *b) { b[0] += a[1]; b[1].w = 7; }",
        96,
        "{ input = 'a', stride = 16 }, { output = 'b', room = 'a', starts_as = 'a', stride = 16 }",
    );
    folder.write("a.hex", "000000030000000200000001\n000000300000002000000010\n");
    folder.write("b.hex", "000000330000002200000011\n000000300000002000000010\n");
    folder.lockstep("run k.toml a=a.hex --expect b=b.hex").exits(0);
}

#[test]
fn a_pass_says_if_a_constant_word_cannot_be_told_from_an_unwritten_one() {
    let folder = one_kernel(
        "kernel void k(global const uint *a, global uint *b) { b[0] = a[0]; }",
        32,
        "{ input = 'a' }, { output = 'b', room = 'a' }",
    );
    let run = "run k.toml a=a.hex --expect b=a.hex";
    folder.write("a.hex", "00000001\na5a5a5a5\n");
    folder.lockstep(run).exits(0).says("b[1] always equals the marker");
    folder.write("a.hex", "00000001\n");
    assert!(!folder.lockstep(run).exits(0).stdout.contains("marker"));
}
