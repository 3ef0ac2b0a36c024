//! The xclbin reader, and the choice of compute units in whatever it accepts.
#![no_main]

use lockstep_host::card::{
    ArgumentKind, Kernel, Parameter, Passed, Signature, Xclbin, choose_units,
};

/// The signature that a kernel answers to. Buffers of one name are shared.
fn signature(kernel: &Kernel) -> Signature {
    let parameters = kernel.args.iter().map(|argument| {
        let (identity, element) = (argument.name.clone(), String::new());
        let passed = match argument.kind {
            ArgumentKind::Scalar => Passed::Scalar(argument.host_size as usize),
            ArgumentKind::Stream => Passed::Stream,
            _ => Passed::Buffer { identity, element, least_bytes: 1 << 20 },
        };
        Parameter::new(&argument.name, passed, "")
    });
    Signature::new(&kernel.name, parameters.collect())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = Xclbin::parse("input".as_ref(), bytes.to_vec()) else { return };
    let signatures: Vec<_> = file.kernels.iter().map(signature).collect();
    let stages: Vec<_> = signatures.rchunks(2).map(<[_]>::to_vec).collect();
    let choice = choose_units(&stages, &file, &[]);
    assert_ne!(choice.sets.is_empty(), choice.problems.is_empty());
});
