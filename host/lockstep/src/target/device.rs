//! OpenCL C on a device as a target.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail};
use lockstep_host::device::{DeviceTarget, Form};
use lockstep_host::opencl::{self, Device, DeviceKind};
use lockstep_host::pipeline::Pipeline;
use lockstep_host::target::Target;

use super::{OpenTarget, Opening, repeated};
use crate::subject::fingerprint;
use crate::{Error, Result, Work};

/// Which OpenCL device, and what it is to compile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceChoice {
    /// Its index, PCIe address or a part of its name. With none, the first GPU, or else the CPU.
    pub device: Option<String>,
    /// A file of OpenCL C to run in place of the pipeline's.
    pub source: Option<PathBuf>,
    /// Which form of the kernels to run. With none, the form that suits the device.
    pub form: Option<Form>,
}

/// PoCL's single-threaded driver, under its old name and its new.
fn blocks_its_caller(device: &Device) -> bool {
    ["basic-", "cpu-minimal-"].iter().any(|driver| device.name.starts_with(driver))
}

/// A hash of a pipeline's OpenCL C, which is the same on every device.
fn source_hash(pipeline: &Pipeline) -> String {
    let plans = pipeline.stages.iter().flat_map(|stage| [&stage.portable, &stage.gpu]).flatten();
    let sources = plans.filter_map(|plan| plan.source.as_ref());
    fingerprint(sources.flat_map(|source| [&source.text, &source.options]))
}

impl DeviceChoice {
    pub(crate) fn open(&self, opening: &mut Opening<'_>) -> Result<OpenTarget> {
        let device = self.choose().map_err(Error::target)?;
        let mut pipeline = Arc::clone(&opening.selection.pipeline);
        if let Some(text) = self.source_text()? {
            let stages = Arc::make_mut(&mut pipeline).stages.iter_mut();
            let plans = stages.flat_map(|stage| [&mut stage.portable, &mut stage.gpu]).flatten();
            plans
                .filter_map(|plan| plan.source.as_mut())
                .for_each(|source| source.text.clone_from(&text));
        }
        if let Some(path) = &self.source {
            opening.subject.add_file(path)?;
        }
        if blocks_its_caller(&device) {
            opening.observed.warnings.push(format!(
                "{device} runs kernels in the calling thread, so --timeout cannot end them"
            ));
        }
        opening.subject.identity.firmware = format!("OpenCL C {}", source_hash(&pipeline));

        let is_gpu = device.kind == DeviceKind::Gpu;
        let form = self.form.unwrap_or(if is_gpu { Form::Gpu } else { Form::Portable });
        // A file that is being edited would fill the cache with programs used once.
        let cache = dirs::cache_dir().filter(|_| self.source.is_none());
        let cache = cache.map(|folder| folder.join("lockstep"));
        let _compiling = opening.monitor.begin(Work::Uncounted("compiling the kernels"));
        let patience = opening.patience.clone();
        let target = DeviceTarget::compile(pipeline, &device, form, cache.as_deref(), patience)?;
        opening.subject.target = target.name();
        opening.subject.own_kernels = opening.has_our_kernels && self.source.is_none();
        // On a GPU, each launch has a fixed cost that only many events make up for.
        let batch_scale = if is_gpu && target.launches_batches() { 4 } else { 1 };
        Ok(OpenTarget { target: Arc::new(target), jobs: None, batch_scale, warms_up: true })
    }

    pub(crate) fn source_text(&self) -> Result<Option<String>> {
        let read = |path: &PathBuf| {
            lockstep_diff::files::read_text(path)
                .with_context(|| format!("cannot read {}", path.display()))
        };
        self.source.as_ref().map(read).transpose().map_err(Error::target)
    }

    /// The device that is to compile kernels.
    pub(crate) fn choose(&self) -> anyhow::Result<Device> {
        let devices = opencl::devices()?;
        let is_asked = |device: &&Device| self.device.iter().all(|name| device.is_named(name));
        let rank = |device: &&Device| {
            let preferred = [DeviceKind::Gpu, DeviceKind::Cpu, DeviceKind::Other];
            let kind = preferred.iter().position(|kind| *kind == device.kind);
            (kind.unwrap_or(usize::MAX), blocks_its_caller(device))
        };
        match devices.iter().filter(is_asked).min_by_key(rank) {
            Some(card) if card.kind == DeviceKind::Card => {
                bail!(
                    "{card} is an FPGA card and needs --xclbin; to run our own kernels on the CPU, install PoCL (pocl-opencl-icd)"
                )
            }
            Some(device) => Ok(device.clone()),
            None => {
                let known: Vec<_> =
                    devices.iter().map(|device| format!("{}: {device}", device.index)).collect();
                bail!(
                    "--device {}: no such device; there are {}",
                    self.device.as_deref().unwrap_or_default(),
                    known.join("; ")
                )
            }
        }
    }

    pub(crate) fn arguments(&self) -> Vec<String> {
        [
            repeated("--device", &self.device),
            repeated("--source", self.source.iter().map(|path| path.display())),
            repeated("--plan", self.form.map(|form| format!("{form:?}").to_lowercase())),
        ]
        .concat()
    }
}
