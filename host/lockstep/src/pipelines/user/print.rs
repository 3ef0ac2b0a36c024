//! A built-in pipeline as a file to start from.

use lockstep_host::pipeline::{Arg, Binding, Extent, Launch, Pipeline, Range, Scope, Size};
use toml::Value;

use super::document::FORMAT_VERSION;
use super::plans::default_name;

/// A pipeline file that runs as the built-in `pipeline` does, with its kernels' signatures to edit.
pub fn to_toml(pipeline: &Pipeline) -> String {
    let mut lines = vec![
        format!("format = {FORMAT_VERSION}"),
        "\n# The ports, model, settings and events are the base's. Edit the kernels to suit your own:".into(),
        "# `opencl` and `gpu` ones come from source = \"FILE\" if you add that here, `card` ones from --xclbin.".into(),
        format!("base = {}", Value::from(&*pipeline.name)),
    ];
    for stage in &pipeline.stages {
        lines.push(format!(
            "\n# {}: {} -> {}",
            stage.name,
            stage.inputs.join(", "),
            stage.outputs.join(", ")
        ));
        for (kind, plan) in
            [("opencl", &stage.portable), ("gpu", &stage.gpu), ("card", &stage.card)]
        {
            let Some(plan) = plan else { continue };
            for launch in &plan.launches {
                lines.push(format!("\n[[stages.{}.{kind}]]", stage.name));
                lines.extend(launch_lines(launch, plan.scope));
            }
        }
    }
    lines.join("\n") + "\n"
}

fn pair(key: &str, value: impl Into<Value>) -> String {
    format!("{key} = {}", value.into())
}

fn launch_lines(launch: &Launch, scope: Scope) -> Vec<String> {
    let mut lines = vec![pair("kernel", &*launch.kernel)];
    lines.extend((scope == Scope::Batch).then(|| pair("batch", true)));
    lines.extend(match &launch.range {
        Range::Items { count, group } => {
            vec![pair("items", size(count)), format!("group = {group}")]
        }
        Range::WordsByEvent { port, group } => {
            vec![pair("words_by_event", &**port), format!("group = {group}")]
        }
        _ => Vec::new(),
    });
    lines.push("args = [".into());
    lines.extend(launch.args.iter().map(|arg| format!("  {{ {} }},", arg_pairs(arg).join(", "))));
    lines.push("]".into());
    lines
}

fn arg_pairs(arg: &Arg) -> Vec<String> {
    let mut pairs = match &arg.binding {
        Binding::Input(input) => {
            let sizes = [("capacity", input.capacity), ("pad_to", input.pad_to)];
            let sizes =
                sizes.into_iter().filter_map(|(key, words)| Some(format!("{key} = {}", words?)));
            std::iter::once(pair("input", &*input.port)).chain(sizes).collect()
        }
        Binding::Output(output) => {
            let pairs = [pair("output", &*output.port), pair("room", size(&output.room))];
            pairs.into_iter().chain(extent(&output.extent)).collect()
        }
        Binding::Scratch { name, bytes } => {
            vec![pair("scratch", &**name), pair("bytes", size(bytes))]
        }
        Binding::Constant(name) => vec![pair("constant", &**name)],
        Binding::Counts(port) => vec![pair("counts", &**port)],
        Binding::Offsets(port) => vec![pair("offsets", &**port)],
        Binding::Length32(port) => vec![pair("length32", &**port)],
        Binding::Length64(port) => vec![pair("length64", &**port)],
        Binding::U32(value) => vec![format!("u32 = {value}")],
        Binding::U64(value) => vec![format!("u64 = {value}")],
        Binding::Events => return vec![pair("events", &*arg.name)],
        Binding::Stream => return vec![pair("stream", &*arg.name)],
        _ => Vec::new(),
    };
    pairs.extend(arg.stride.map(|bytes| format!("stride = {bytes}")));
    pairs.extend((arg.name != default_name(&arg.binding)).then(|| pair("name", &*arg.name)));
    pairs
}

fn extent(extent: &Extent) -> Option<String> {
    match extent {
        Extent::UpToMarker => Some(pair("up_to_marker", true)),
        Extent::Framed => Some(pair("framed", true)),
        Extent::Columns { header, stride, rows } => {
            Some(format!("columns = {{ header = {header}, stride = {stride}, rows = {rows:?} }}"))
        }
        _ => None,
    }
}

fn size(size: &Size) -> Value {
    match size {
        Size::Fixed(count) => Value::Integer(*count as i64),
        Size::PerWord { of, times, plus } => {
            let times = if *times == 1 { String::new() } else { format!("{times} * ") };
            let plus = if *plus == 0 { String::new() } else { format!(" + {plus}") };
            format!("{times}{of}{plus}").into()
        }
        _ => "".into(),
    }
}
