//! Opens the target that the flags name.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use lockstep_host::Patience;
use lockstep_host::card::{self, Backend, Rename};
use lockstep_host::device::{DeviceTarget, Form};
use lockstep_host::opencl::{self, Device, DeviceKind};
use lockstep_host::pipeline::{Pipeline, Selection};
use lockstep_host::target::{ExecTarget, Injection, Injector, Target};

use super::inputs::hash_file;
use super::signals::interruptible;
use crate::report::Report;

const DEVICE_TIMEOUT: Duration = Duration::from_secs(60);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(600);

/// What to check.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// An OpenCL device, by index, name or PCIe address [default: the first GPU, else the CPU]
    #[arg(long, value_name = "DEVICE", conflicts_with = "exec")]
    pub device: Vec<String>,
    /// Firmware for an FPGA card; repeatable
    #[arg(long, value_name = "FILE", conflicts_with = "exec")]
    pub xclbin: Vec<PathBuf>,
    /// The name that one of our kernels has in the xclbin; repeatable
    #[arg(long, value_name = "OURS=THEIRS", requires = "xclbin")]
    pub kernel: Vec<String>,
    /// Program a card whose fit with the xclbin cannot be told from their names
    #[arg(long, requires = "xclbin")]
    pub assume_compatible: bool,
    /// A command, such as a simulator, that reads the vector set {in} and writes its outputs in {out}
    #[arg(long, value_name = "COMMAND")]
    pub exec: Option<String>,
    /// OpenCL C to run in place of ours, which `lockstep list PIPELINE --source` prints
    #[arg(long, value_name = "FILE", conflicts_with_all = ["exec", "xclbin"])]
    pub source: Option<PathBuf>,
    /// Which form of the kernels to run [default: by the device]
    #[arg(long, value_parser = ["portable", "gpu", "card"], conflicts_with_all = ["exec", "xclbin"])]
    pub plan: Option<String>,
    /// Corrupt the target's output: flip, drop, duplicate, truncate or stale; add @EVENT for one event
    #[arg(long, value_name = "FAULT")]
    pub inject: Option<Injection>,
    /// The deadline for a launch or a call of the command [default: 60, or 600 with --exec]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

/// An open target, and how it likes its work.
pub struct Opened {
    pub target: Arc<dyn Target>,
    pub jobs: Option<NonZeroUsize>,
    /// Its batches, in multiples of the usual size; 0 for one event at a time.
    pub batch_scale: usize,
}

pub fn seconds(text: &str) -> Result<Duration> {
    let seconds = Duration::try_from_secs_f64(text.parse()?).ok().filter(|time| !time.is_zero());
    seconds.context("give a positive number of seconds")
}

/// PoCL's single-threaded driver, under its old name and its new.
fn blocks_its_caller(device: &Device) -> bool {
    ["basic-", "cpu-minimal-"].iter().any(|driver| device.name.starts_with(driver))
}

impl TargetArgs {
    /// No target, and the deadline that suits a reference model which is a command.
    pub fn for_commands() -> Self {
        Self { timeout: Some(COMMAND_TIMEOUT), ..Self::default() }
    }

    pub fn deadline(&self) -> Duration {
        self.timeout.unwrap_or(if self.exec.is_some() { COMMAND_TIMEOUT } else { DEVICE_TIMEOUT })
    }

    /// The deadline, cut short by Ctrl-C or SIGTERM.
    pub fn patience(&self) -> Result<Patience> {
        interruptible(self.deadline())
    }

    /// Opens the target, and tells the report what it is.
    pub fn open(
        &self,
        selection: &Selection,
        has_our_kernels: bool,
        patience: &Patience,
        report: &mut Report,
    ) -> Result<Opened> {
        let mut opened = if let Some(command) = &self.exec {
            let (pipeline, ports) = (Arc::clone(&selection.pipeline), selection.compared.clone());
            let target = ExecTarget::new(command, pipeline, ports, patience.clone());
            report.target = target.name();
            // Many simulators write into the folder they run in, so two at once would collide.
            Opened { target: Arc::new(target), jobs: Some(NonZeroUsize::MIN), batch_scale: 1 }
        } else if self.xclbin.is_empty() {
            let device = self.choose_device()?;
            let target = self.compile(&device, &selection.pipeline, patience, report)?;
            report.target = target.name();
            report.own_kernels = has_our_kernels && self.source.is_none();
            // On a GPU, each launch has a fixed cost that only many events make up for.
            let is_wide = device.kind == DeviceKind::Gpu && target.launches_batches();
            Opened {
                target: Arc::new(target),
                jobs: None,
                batch_scale: if is_wide { 4 } else { 1 },
            }
        } else {
            self.program(&selection.pipeline, patience, report)?
        };
        if let Some(injection) = self.inject {
            opened.target =
                Arc::new(Injector::new(opened.target, injection, selection.compared.clone()));
            report.target += &format!(" with the injected fault {injection}");
            report.settings.insert("--inject".to_owned(), injection.to_string());
        }
        Ok(opened)
    }

    pub fn card_request(&self) -> Result<card::Request> {
        let mut request = card::Request::default();
        request.xclbins.clone_from(&self.xclbin);
        request.devices.clone_from(&self.device);
        let rename = |text: &String| {
            text.parse::<Rename>().map_err(|cause| anyhow!("--kernel {text}: {cause}"))
        };
        request.renames = self.kernel.iter().map(rename).collect::<Result<_>>()?;
        request.assume_compatible = self.assume_compatible;
        Ok(request)
    }

    fn program(
        &self,
        pipeline: &Arc<Pipeline>,
        patience: &Patience,
        report: &mut Report,
    ) -> Result<Opened> {
        let cards = card::open(pipeline, &self.card_request()?)?;
        (report.target, report.xclbin_uuids) = (cards.description, cards.uuids);
        report.emulation = cards.backend != Backend::Hardware;
        report.warnings.extend(cards.warnings);
        let jobs = NonZeroUsize::new(cards.placements.len());
        let target =
            DeviceTarget::on_cards(Arc::clone(pipeline), cards.placements, patience.clone())?;
        // A card takes one event a launch anyway, and this spreads even a short run over its units.
        Ok(Opened {
            target: Arc::new(target.programmed_in(cards.programming)),
            jobs,
            batch_scale: 0,
        })
    }

    fn compile(
        &self,
        device: &Device,
        pipeline: &Arc<Pipeline>,
        patience: &Patience,
        report: &mut Report,
    ) -> Result<DeviceTarget> {
        let (mut pipeline, mut cache) =
            (Arc::clone(pipeline), dirs::cache_dir().map(|folder| folder.join("lockstep")));
        if let Some(path) = &self.source {
            let text = lockstep_diff::files::read_text(path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            let stages = Arc::make_mut(&mut pipeline).stages.iter_mut();
            let plans = stages.flat_map(|stage| [&mut stage.portable, &mut stage.gpu]).flatten();
            plans
                .filter_map(|plan| plan.source.as_mut())
                .for_each(|source| source.text.clone_from(&text));
            hash_file(path, &mut report.input_hashes)?;
            // A file that is being edited would fill the cache with programs used once.
            cache = None;
        }
        if blocks_its_caller(device) {
            report.warnings.push(format!(
                "{device} runs kernels in the calling thread, so --timeout cannot end them"
            ));
        }
        let form = match (self.plan.as_deref(), device.kind) {
            (Some("card"), _) => Form::Card,
            (Some("gpu"), _) | (None, DeviceKind::Gpu) => Form::Gpu,
            _ => Form::Portable,
        };
        Ok(DeviceTarget::compile(pipeline, device, form, cache.as_deref(), patience.clone())?)
    }

    /// The device that is to compile kernels.
    pub fn choose_device(&self) -> Result<Device> {
        ensure!(
            self.device.len() < 2,
            "only cards, with --xclbin, can share a run; give one --device"
        );
        let devices = opencl::devices()?;
        let is_asked =
            |device: &&Device| self.device.iter().all(|selector| device.is_named(selector));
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
                    self.device.concat(),
                    known.join("; ")
                )
            }
        }
    }
}
