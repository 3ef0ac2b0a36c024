//! A Python function as a target. It runs in a process that stays up, under `lockstep._serve`.
//!
//! The first message describes the ports and holds the constants. Each later one is a batch: for each
//! input, the lengths of its events and then its words. Every event gets an answer of its own, which is
//! an empty part and then each output's words, or else why there are none.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use lockstep_diff::{Batch, Fault, FaultKind, Port, bytes_per_word};
use lockstep_host::Patience;
use lockstep_host::pipeline::Pipeline;
use lockstep_host::target::{Slot, Target};
use serde_json::json;

use crate::child::{Child, Message, Silence, with_output};
use crate::{Error, Failure, Result};

/// The answer of a repair function that will not have an event.
const REJECTED: &str = "rejected";

/// A Python function that is given each event's inputs.
#[derive(Clone)]
pub struct PythonTarget {
    function: String,
    folder: PathBuf,
    pipeline: Arc<Pipeline>,
    outputs: Vec<Port>,
    is_repair: bool,
    patience: Patience,
}

struct PythonSlot {
    target: PythonTarget,
    child: Option<Child>,
    printed: String,
}

impl PythonTarget {
    /// `function` is `FILE.py:NAME`, as seen from `folder`. It gives the words of `outputs`.
    pub fn new(
        function: &str,
        folder: PathBuf,
        pipeline: Arc<Pipeline>,
        outputs: Vec<Port>,
        patience: Patience,
    ) -> Self {
        Self {
            function: function.to_owned(),
            folder,
            pipeline,
            outputs,
            is_repair: false,
            patience,
        }
    }

    /// The function gives only the inputs that it changes. An event that it rejects is [`FaultKind::Missing`].
    #[must_use]
    pub fn repairing(self) -> Self {
        Self { is_repair: true, ..self }
    }

    fn start(&self) -> Result<Child> {
        let mut command =
            Command::new(std::env::var_os("LOCKSTEP_PYTHON").unwrap_or("python3".into()));
        command.args(["-m", "lockstep._serve"]).current_dir(PathBuf::from(".").join(&self.folder));
        let mut child = Child::spawn(command)?;

        let named = |name: &str, width: u32| json!({ "name": name, "width": width });
        let (port, constants) =
            (|port: &Port| named(&port.name, port.width()), &self.pipeline.constants);
        let description = json!({
            "function": self.function,
            "repair": self.is_repair,
            "inputs": self.pipeline.inputs().map(port).collect::<Vec<_>>(),
            "outputs": self.outputs.iter().map(port).collect::<Vec<_>>(),
            "constants": constants.iter().map(|it| named(&it.name, it.words.width())).collect::<Vec<_>>(),
        });
        let mut greeting = Message::new();
        greeting.part(&*description.to_string());
        for constant in constants {
            greeting.part(constant.words.view().bytes());
        }
        let answer = child
            .send(&mut greeting, &self.patience)
            .and_then(|()| Ok(child.receive(&self.patience)?.text()));
        let cause = match answer {
            Ok(refusal) if refusal.is_empty() => return Ok(child),
            Ok(refusal) => refusal,
            Err(silence) => format!(
                "{}\npython3 needs the package lockstep-fpga; LOCKSTEP_PYTHON may name another Python",
                child.failure(silence)?.message.replace("the design", "Python")
            ),
        };
        Err(Error::Design(format!("cannot load {}: {cause}", self.function)))
    }

    fn request(&self, inputs: &Batch, first: usize) -> Message {
        let mut request = Message::new();
        for port in self.pipeline.inputs() {
            let events = (first..inputs.events())
                .filter_map(|position| inputs.event(position).port(&port.name));
            let (lengths, words): (Vec<_>, Vec<_>) =
                events.map(|words| (words.len() as u64, words.bytes())).unzip();
            request.part(&lengths[..]).part(&words.concat()[..]);
        }
        request
    }

    /// Appends the words of the next answer to `outputs`, or says why there are none.
    fn take(
        &self,
        child: &mut Child,
        outputs: &mut Batch,
    ) -> std::result::Result<Option<Failure>, Silence> {
        let mut parts = child.receive(&self.patience)?;
        Ok(match parts.text() {
            text if text.is_empty() => {
                for port in &self.outputs {
                    let bytes = parts.bytes();
                    let whole = &bytes[..bytes.len() - bytes.len() % bytes_per_word(port.width())];
                    outputs
                        .stream_mut(&port.name)
                        .into_iter()
                        .for_each(|stream| stream.words.extend(whole));
                }
                None
            }
            text if text == REJECTED => Some(Failure::new(FaultKind::Missing, text)),
            text => Some(Failure::new(
                FaultKind::Crash,
                with_output(format!("{} raised an exception", self.function), &text),
            )),
        })
    }
}

impl Target for PythonTarget {
    fn name(&self) -> String {
        self.function.clone()
    }

    fn slot(&self, _: usize, _: usize) -> std::result::Result<Box<dyn Slot>, lockstep_host::Error> {
        Ok(Box::new(PythonSlot {
            target: self.clone(),
            child: Some(self.start()?),
            printed: String::new(),
        }))
    }
}

impl Slot for PythonSlot {
    fn run(
        &mut self,
        inputs: &Batch,
        _: Option<&Batch>,
        outputs: &mut Batch,
    ) -> std::result::Result<(), lockstep_host::Error> {
        let (target, mut is_sent) = (&self.target, false);
        for position in 0..inputs.events() {
            let mut child = self.child.take().map_or_else(|| target.start(), Ok)?;
            let sent = if is_sent {
                Ok(())
            } else {
                child.send(&mut target.request(inputs, position), &target.patience)
            };
            let answer = sent.and_then(|()| target.take(&mut child, outputs));
            is_sent = answer.is_ok();
            let failure = answer.or_else(|silence| child.failure(silence).map(Some))?;
            self.child = is_sent.then_some(child);
            outputs.end_event();
            let Some(Failure { kind, message, .. }) = failure else { continue };
            let fault = |port: &Port| Fault {
                kind,
                position,
                port: port.name.clone(),
                index: 0,
                message: message.clone(),
            };
            outputs.faults.extend(target.outputs.iter().map(fault));
            if kind == FaultKind::Timeout {
                break;
            }
        }
        self.printed = self.child.as_mut().map(Child::printed).unwrap_or_default();
        Ok(())
    }

    fn printed(&self) -> &str {
        &self.printed
    }
}
