//! The changes of some signals in the order of time, from a waveform of any format.

use std::fs::File;
use std::io::{BufReader, Seek};

use wellen::stream::{Filter, StreamError, StreamingWaveform};
use wellen::viewers::{self, HeaderResult};
use wellen::{FileFormat, Hierarchy, LoadOptions, SignalRef, SignalValueRef, Time, WellenError};

use crate::files::input::{Counted, Input, Line};
use crate::files::{Parsed, ReadOptions};

pub(super) struct Changes(HeaderResult<BufReader<Counted<File>>>);

pub(super) fn damaged(cause: &str) -> String {
    let cause: String = cause.lines().next().unwrap_or_default().chars().take(200).collect();
    let colon = if cause.is_empty() { "" } else { ": " };
    format!("the waveform is cut or damaged{colon}{cause}")
}

fn refusal(error: WellenError) -> String {
    match error {
        WellenError::FailedToLoad(_, cause) => damaged(&cause),
        WellenError::Io(cause) => damaged(&cause.to_string()),
        WellenError::UnknownFileFormat => damaged("it has no whole header"),
    }
}

/// Refuses what `wellen` would pass over in a VCD: a time that goes back, and a last line that is cut.
/// `input` is given the line of the fault.
pub(super) fn check_vcd(mut file: &File, input: &mut Input) -> Parsed<()> {
    let copy = file.try_clone().map_err(|cause| cause.to_string())?;
    let text = Input::new(copy, None, &input.path, &ReadOptions::default());
    let mut text = text.map_err(|error| error.cause)?;
    let (mut now, mut has_header) = (0, false);
    let mut check = |line: Line<'_>| {
        input.line = line.number;
        has_header = has_header || line.text.contains("$enddefinitions");
        let time = line.text.strip_prefix('#').filter(|_| has_header);
        if let Some(Ok(time)) =
            time.map(|rest| rest.split(' ').next().unwrap_or(rest).parse::<Time>())
        {
            if time < now {
                return Err(damaged(&format!("time {time} comes after {now}")));
            }
            now = time;
        }
        Ok(())
    };
    while text.some_lines(&mut check)? {}
    if !has_header {
        return Err(damaged("it ends before $enddefinitions"));
    }
    if !text.ends_with_a_blank() {
        return Err(damaged("its last line has no end; if the file is whole, add a line break"));
    }
    input.line = 0;
    file.rewind().map_err(|cause| cause.to_string())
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
