//! `lockstep devices`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use indicatif::BinaryBytes;
use lockstep::text::{printable, table};
use lockstep_host::card::{Backend, ComputeUnit, Kernel, Request, Survey, Xclbin};
use lockstep_host::opencl::{self, Device, DeviceKind};
use serde_json::{Value, json};

use super::Status;

/// List the OpenCL devices and FPGA cards, or show what an xclbin holds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lockstep devices --xclbin decoder.xclbin")]
pub struct Args {
    /// Show the kernels in this firmware, and which card it would go on; nothing is programmed
    #[arg(long = "xclbin", value_name = "FILE", num_args = 1..)]
    xclbins: Vec<PathBuf>,
    /// Use this card for the xclbin, by its index, PCIe address or part of its name; repeatable
    #[arg(long = "device", value_name = "DEVICE", requires = "xclbins")]
    devices: Vec<String>,
    /// Use a card even if its name does not show that the xclbin was built for it
    #[arg(long, requires = "xclbins")]
    assume_compatible: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let mut request = Request::default();
    request.xclbins = args.xclbins;
    request.devices = args.devices;
    request.assume_compatible = args.assume_compatible;
    let survey = Survey::new(&request);

    let devices = survey.devices.as_deref().unwrap_or_default();
    let out = &mut io::stdout().lock();
    if args.json {
        writeln!(out, "{:#}", survey_json(&survey, devices))?;
    } else {
        let files = survey.files.iter().map(xclbin_text);
        let parts = [devices_text(devices, survey.backend)].into_iter().chain(files);
        for (index, part) in parts.chain([pairing_text(&survey)]).flatten().enumerate() {
            for line in (index > 0).then_some("").into_iter().chain(part.lines()) {
                writeln!(out, "{}", printable(line.trim_end()))?;
            }
        }
    }

    let mut errors: Vec<_> = survey.unreadable.iter().map(ToString::to_string).collect();
    match &survey.devices {
        Ok(_) => {}
        // A file can be examined on any machine.
        Err(opencl::Error::NoDevice(_)) if !request.xclbins.is_empty() => {}
        Err(error) => errors.push(error.to_string()),
    }
    for error in &errors {
        anstream::eprintln!("error: {}", printable(error));
    }
    Ok(if errors.is_empty() { Status::Success } else { Status::NoVerdict })
}

fn devices_text(devices: &[Device], backend: Backend) -> Option<String> {
    let or_dash = |text: &str| if text.is_empty() { "-" } else { text }.to_owned();
    let row = |device: &Device| {
        let kind = match device.kind {
            DeviceKind::Card if backend != Backend::Hardware => backend.to_string(),
            DeviceKind::Card => "card".to_owned(),
            DeviceKind::Gpu => "GPU".to_owned(),
            DeviceKind::Cpu => "CPU".to_owned(),
            _ => "accelerator".to_owned(),
        };
        [
            device.index.to_string(),
            or_dash(&device.name),
            kind,
            device.platform.clone(),
            or_dash(device.address.as_deref().unwrap_or_default()),
            device.compute_units.to_string(),
            device.max_work_group_size.to_string(),
            BinaryBytes(device.memory_bytes).to_string(),
        ]
    };
    let header =
        ["device", "name", "kind", "platform", "address", "compute units", "work-group", "memory"];
    (!devices.is_empty()).then(|| table(header, devices.iter().map(row)))
}

fn xclbin_text(file: &Xclbin) -> Option<String> {
    let mut lines = vec![
        file.path.display().to_string(),
        format!("  UUID      {}", file.uuid),
        format!("  platform  {}", file.xsa_name),
        format!("  FPGA      {}", file.fpga_device_name),
        format!("  mode      {}", file.mode),
    ];
    for bank in file.memories.iter().filter(|memory| memory.used && !memory.is_stream) {
        let size = BinaryBytes(bank.bytes);
        lines.push(format!("  bank      {}: {size} of {}", bank.tag, bank.technology));
    }
    for (tag, ends) in stream_links(file) {
        lines.push(format!("  stream    {tag}: {}", ends.join(" and ")));
    }
    for kernel in &file.kernels {
        lines.push(String::new());
        lines.extend(kernel_text(file, kernel).lines().map(|line| format!("  {line}")));
    }
    Some(lines.join("\n"))
}

fn kernel_text(file: &Xclbin, kernel: &Kernel) -> String {
    let units = kernel.compute_units.iter().map(|unit| match unit.free_running {
        true => format!("{} (free-running: the host cannot start it)", unit.instance),
        false => unit.instance.clone(),
    });
    let units = match units.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => "none, so it cannot run".to_owned(),
        units => units,
    };
    let rows = kernel.args.iter().enumerate().map(|(index, argument)| {
        let reach = |unit: &ComputeUnit| {
            let tags: Vec<_> = unit.memories(index).map(|at| &*file.memories[at].tag).collect();
            (!tags.is_empty()).then(|| format!("{}: {}", unit.instance, tags.join(" ")))
        };
        [
            index.to_string(),
            argument.name.clone(),
            argument.kind.to_string(),
            argument.size.to_string(),
            argument.host_type.clone(),
            kernel.compute_units.iter().filter_map(reach).collect::<Vec<_>>().join(", "),
        ]
    });
    let arguments = table(["argument", "name", "kind", "bytes", "type", "reaches"], rows);
    format!("kernel {}, compute units: {units}\n{arguments}", kernel.name)
}

/// Each stream's tag, with its ends as `kernel:instance.argument`.
fn stream_links(file: &Xclbin) -> Vec<(&str, Vec<String>)> {
    let mut ends = vec![Vec::new(); file.memories.len()];
    for kernel in &file.kernels {
        for unit in &kernel.compute_units {
            for (argument, memory) in unit.connections() {
                let argument = &kernel.args[argument].name;
                ends[memory].push(format!("{}:{}.{argument}", kernel.name, unit.instance));
            }
        }
    }
    let streams = file.memories.iter().zip(ends).filter(|(memory, _)| memory.is_stream);
    streams.map(|(stream, ends)| (&*stream.tag, ends)).collect()
}

fn pairing_text(survey: &Survey) -> Option<String> {
    let mut lines = vec!["Pairing".to_owned()];
    for (position, card) in survey.cards.iter().enumerate() {
        let pair = survey.pairing.pairs.iter().find(|pair| pair.card == position);
        let outcome = pair.map_or("left alone".to_owned(), |pair| {
            let when = if pair.spare {
                ", if --device chooses this card or the others are in use"
            } else {
                ""
            };
            format!("gets {}{when}", survey.files[pair.file].path.display())
        });
        lines.push(format!("  {card}: {outcome}"));
    }
    lines.extend(survey.pairing.warnings.iter().map(|warning| format!("  not used: {warning}")));
    lines.extend(survey.pairing.problems.iter().map(|problem| format!("  cannot run: {problem}")));
    (!survey.files.is_empty()).then(|| lines.join("\n"))
}

fn survey_json(survey: &Survey, devices: &[Device]) -> Value {
    let pairs = survey.pairing.pairs.iter().map(|pair| {
        let card = &survey.cards[pair.card];
        json!({
            "device": card.index,
            "address": card.address,
            "xclbin": survey.files[pair.file].path.to_string_lossy(),
            "spare": pair.spare,
        })
    });
    let pairing = json!({
        "backend": survey.backend.to_string(),
        "pairs": Vec::from_iter(pairs),
        "problems": survey.pairing.problems,
        "warnings": survey.pairing.warnings,
    });
    json!({
        "format_version": 1,
        "devices": devices,
        "xclbins": Vec::from_iter(survey.files.iter().map(xclbin_json)),
        "pairing": (!survey.files.is_empty()).then_some(pairing),
    })
}

fn xclbin_json(file: &Xclbin) -> Value {
    let banks = file.memories.iter().enumerate().filter(|(_, memory)| !memory.is_stream);
    let banks = banks.map(|(index, bank)| {
        json!({
            "index": index,
            "tag": bank.tag,
            "type": bank.technology,
            "used": bank.used,
            "bytes": bank.bytes,
        })
    });
    let links = stream_links(file).into_iter().map(|(tag, ends)| json!({"tag": tag, "ends": ends}));
    let free_running = file.kernels.iter().flat_map(|kernel| {
        let units = kernel.compute_units.iter().filter(|unit| unit.free_running);
        units.map(|unit| format!("{}:{}", kernel.name, unit.instance))
    });
    json!({
        "file": file.path.to_string_lossy(),
        "uuid": file.uuid,
        "xsa_name": file.xsa_name,
        "fpga_device_name": file.fpga_device_name,
        "mode": file.mode.to_string(),
        "kernels": Vec::from_iter(file.kernels.iter().map(|kernel| kernel_json(file, kernel))),
        "free_running": Vec::from_iter(free_running),
        "banks": Vec::from_iter(banks),
        "stream_links": Vec::from_iter(links),
    })
}

/// The keys are those of XRT's `xrt::xclbin`, so that the two readings can be compared.
fn kernel_json(file: &Xclbin, kernel: &Kernel) -> Value {
    let units =
        kernel.compute_units.iter().map(|unit| format!("{}:{}", kernel.name, unit.instance));
    let args = kernel.args.iter().enumerate().map(|(index, argument)| {
        let memory = |index: usize| json!({"index": index, "tag": file.memories[index].tag});
        json!({
            "index": index,
            "name": argument.name,
            "host_type": argument.host_type,
            "port": argument.port,
            "offset": argument.offset,
            "size": argument.size,
            "mems": Vec::from_iter(kernel.memories(index).into_iter().map(memory)),
        })
    });
    json!({"name": kernel.name, "compute_units": Vec::from_iter(units), "args": Vec::from_iter(args)})
}
