//! Silences as text.

use api::silence::{Silence, Silences};

use crate::history::time;
use crate::layout::*;

/// How long a silence lasts, who made it, and why.
pub(crate) fn terms(silence: &Silence) -> String {
    let by = silence.by.as_ref().map_or("in the settings".into(), |user| format!("by {user}"));
    format!("until {} UTC, {by}: {}", time(silence.until), silence.reason)
}

pub fn silences(all: &Silences, layout: Layout) -> String {
    let mut page = Page::new(layout);
    for (label, silences) in [("silenced", &all.silences), ("ended", &all.ended)] {
        for silence in silences {
            let covered = [&silence.cause, &silence.rule, &silence.object].into_iter().flatten();
            let covered = covered.map(String::as_str).collect::<Vec<_>>().join(" ");
            page.paragraph(&lead(BOLD, label), MARGIN, PLAIN, &format!("{covered}, {}", terms(silence)));
        }
    }
    page.gaps(&all.gaps);
    if page.text.is_empty() {
        page.line("Nothing is silenced.");
    }
    page.text
}
