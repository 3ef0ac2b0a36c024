//! The changes of some signals in the order of time, from a waveform of any format.

use std::fs::File;
use std::io::BufReader;

use wellen::stream::{Filter, StreamError, StreamingWaveform};
use wellen::viewers::{self, HeaderResult};
use wellen::{FileFormat, Hierarchy, LoadOptions, SignalRef, SignalValueRef, Time, WellenError};

use super::damage::damaged;
use crate::files::Parsed;
use crate::files::input::Counted;

pub(super) struct Changes(HeaderResult<BufReader<Counted<File>>>);

fn refusal(error: WellenError) -> String {
    match error {
        WellenError::FailedToLoad(_, cause) => damaged(&cause),
        WellenError::Io(cause) => damaged(&cause.to_string()),
        WellenError::UnknownFileFormat => damaged("it has no whole header"),
    }
}

impl Changes {
    /// Reads only the names of the signals.
    pub fn open(file: Counted<File>) -> Parsed<Self> {
        let options = LoadOptions { multi_thread: false, remove_scopes_with_empty_name: true };
        viewers::read_header(BufReader::with_capacity(1 << 16, file), &options)
            .map(Self)
            .map_err(refusal)
    }

    pub fn hierarchy(&self) -> &Hierarchy {
        &self.0.hierarchy
    }

    /// Gives each change of `signals` to `visit`.
    pub fn each(
        self,
        signals: &[SignalRef],
        mut visit: impl FnMut(Time, SignalRef, SignalValueRef<'_>) -> Parsed<()>,
    ) -> Parsed<()> {
        if self.0.file_format != FileFormat::Ghw {
            let streamed = StreamingWaveform::from(self.0)
                .stream_changes(Filter::include_signals(signals), visit);
            return streamed.map_err(|error| match error {
                StreamError::Wellen(error) => refusal(error),
                StreamError::Callback(cause) => cause,
            });
        }
        // `wellen` cannot stream GHW. It keeps every signal compressed, and unpacks those asked for.
        let HeaderResult { hierarchy, body, .. } = self.0;
        let mut body = viewers::read_body(body, &hierarchy, None).map_err(refusal)?;
        let loaded = body.source.load_signals(signals, &hierarchy, false);
        let mut queues: Vec<_> =
            loaded.iter().map(|it| (it.signal_ref(), it.iter_changes().peekable())).collect();
        while let Some(step) = queues.iter_mut().filter_map(|(_, it)| Some(it.peek()?.0)).min() {
            for (signal, changes) in &mut queues {
                while let Some((_, value)) = changes.next_if(|change| change.0 == step) {
                    visit(body.time_table[step as usize], *signal, value)?;
                }
            }
        }
        Ok(())
    }
}
