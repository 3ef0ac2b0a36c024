//! Names the words of strip clusters that ATLAS's kernel has written row by row.

use lockstep_core::f150::words::{ModuleHeader, StripCluster};
use lockstep_core::f150::{Record, RowEvent};
use lockstep_core::{Layout, Word};
use lockstep_diff::Part;

/// Describes the words at `indices`, which ascend.
pub fn parts(event: RowEvent<'_>, indices: &[usize]) -> Vec<Part> {
    let (mut parts, mut index) = (Vec::new(), 0);
    // Takes the next word, with its parts from the top down.
    let mut word = |layout: Layout<'static>, places: &dyn Fn() -> Vec<String>| {
        if indices.binary_search(&index).is_ok() {
            let lsbs = (0..u64::BITS / layout.width).rev().map(|part| part * layout.width);
            parts.extend(lsbs.zip(places()).map(|(lsb, place)| Part { index, lsb, layout, place }));
        }
        index += 1;
    };
    for &layout in Record::EventHeader.layouts() {
        word(layout, &|| vec!["header".to_owned()]);
    }
    for (module, pairs) in event.modules() {
        let (module, mut clusters) = (format!("module {}", module.modhash()), 0);
        word(ModuleHeader::LAYOUT, &|| vec![module.clone()]);
        for &pair in pairs {
            let held = RowEvent::clusters(pair).len();
            clusters += held;
            word(StripCluster::LAYOUT, &|| {
                let numbered =
                    (1..=held).map(|back| format!("{module}, cluster {}", clusters - back));
                numbered.chain([format!("{module}, padding")]).collect()
            });
        }
    }
    for &layout in Record::EventFooter.layouts() {
        word(layout, &|| vec!["footer".to_owned()]);
    }
    parts
}
