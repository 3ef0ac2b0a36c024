//! Keeps a search's corpus as a vector set, for the next search to start from.

use std::path::Path;

use anyhow::{Result, anyhow};
use lockstep_diff::EventReader;
use lockstep_diff::set::{SetReader, SetWriter};
use lockstep_host::pipeline::Selection;

use super::Search;
use crate::pipelines::user::events::Draft;

impl Search {
    /// Starts from the corpus in `folder`, if an earlier search has left one.
    pub fn read_corpus(&self, folder: &Path, selection: &Selection) -> Result<()> {
        // A folder that cannot take the corpus is refused now, and not after the search.
        drop(SetWriter::create(folder, &selection.pipeline.name, None)?);
        if !folder.join("manifest.json").exists() {
            return Ok(());
        }
        let mut reader = SetReader::open(folder)?.events(&selection.given)?;
        let (mut stored, mut legal) = (self.empty.clone(), self.empty.clone());
        while reader.read(&mut stored).map_err(|error| anyhow!(error))? {
            // The pipeline's file may have been given narrower ranges since.
            let (event, shapes) = (stored.event(0), self.events.shapes());
            let mut draft = Draft::of(event, shapes);
            draft.conform(shapes);
            draft.append(shapes, event, &mut legal.streams);
            legal.end_event();
            if self.events.check(legal.event(0)).is_none_or(|objection| !objection.fatal) {
                self.start_from(&legal);
            }
            [&mut stored, &mut legal].into_iter().for_each(|batch| batch.reset(0));
        }
        Ok(())
    }

    /// Replaces the corpus in `folder`. Those that the next search should take first come first.
    pub fn write_corpus(&self, folder: &Path, selection: &Selection) -> Result<()> {
        let (learnt, mut events) = (self.learnt(), self.empty.clone());
        let pool = &learnt.corpus.pool;
        let not_run = pool.seeds.iter().skip(learnt.events);
        let kept = pool.milestones.iter().chain(not_run).chain(pool.novel.iter());
        kept.for_each(|entry| events.push_event(entry.event()));
        if events.events() == 0 {
            return Ok(());
        }
        let mut set = SetWriter::create(folder, &selection.pipeline.name, None)?;
        for constant in &selection.pipeline.constants {
            set.constant(&constant.name, constant.words.view())?;
        }
        set.write(&events)?;
        Ok(set.finish()?)
    }
}
