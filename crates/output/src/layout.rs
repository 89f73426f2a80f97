//! Styles, escaping and labelled paragraphs.

use std::collections::BTreeMap;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use api::{Gap, Severity};
use objects::ObjectRef;
use objects::text::enumerate_up_to;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const COMMAND: Style = AnsiColor::Cyan.on_default();
pub(crate) const PLAIN: Style = Style::new();
/// Where the text of a labelled paragraph starts.
pub(crate) const MARGIN: usize = 14;
const MIN_TEXT_WIDTH: usize = 40;

#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// The terminal's width. Without one nothing is wrapped, so that `grep` finds whole sentences.
    pub width: Option<usize>,
    /// Show in full what is otherwise summed up in a line.
    pub verbose: bool,
}

pub(crate) fn severity(severity: Severity) -> Style {
    let color = match severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Info => AnsiColor::Blue,
    };
    color.on_default().bold()
}

/// Escapes every character that a terminal would act on, so that text from a cluster cannot control the terminal.
pub fn clean(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // XML forbids these two, besides the control characters.
    let is_no_character = |c| matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut cleaned = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || reorders(character) || is_no_character(character) {
            cleaned.extend(character.escape_default());
        } else {
            cleaned.push(character);
        }
    }
    cleaned
}

/// The text, cleaned and in this style.
pub(crate) fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", clean(text))
}

/// The text, padded with spaces to `width` columns after it is cleaned.
pub(crate) fn pad(text: &str, width: usize) -> String {
    let text = clean(text);
    let padding = " ".repeat(width.saturating_sub(textwrap::core::display_width(&text)));
    text + &padding
}

pub(crate) fn widest<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> usize {
    texts.into_iter().map(|text| textwrap::core::display_width(&clean(text.as_ref()))).max().unwrap_or(0)
}

/// One line for each object, each indented further than the one before.
pub(crate) fn staircase<'a>(objects: impl Iterator<Item = &'a ObjectRef>) -> Vec<String> {
    let step = |(depth, object): (usize, &ObjectRef)| match depth {
        0 => object.to_string(),
        _ => format!("{}└─ {object}", "   ".repeat(depth - 1)),
    };
    objects.enumerate().map(step).collect()
}

/// `[name] `, when a report covers several clusters.
pub(crate) fn context_tag(context: Option<&String>) -> String {
    context.map(|name| format!("[{name}] ")).unwrap_or_default()
}

/// Collects the lines of an output, and wraps them to the terminal's width.
pub(crate) struct Page {
    pub(crate) text: String,
    pub(crate) layout: Layout,
}

impl Page {
    pub(crate) fn new(layout: Layout) -> Self {
        Page { text: String::new(), layout }
    }

    /// Adds a line as it is. The caller must have passed its text through [`paint`] or [`clean`].
    pub(crate) fn line(&mut self, line: impl AsRef<str>) {
        _ = writeln!(self.text, "{}", line.as_ref().trim_end());
    }

    /// Adds `text`, wrapped, after `lead`. `lead` must be painted already, and `indent` columns wide.
    pub(crate) fn paragraph(&mut self, lead: &str, indent: usize, style: Style, text: &str) {
        let text = clean(text);
        let width = self.layout.width.map_or(usize::MAX, |width| width.saturating_sub(indent).max(MIN_TEXT_WIDTH));
        let options =
            textwrap::Options::new(width).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
        for (index, line) in textwrap::wrap(&text, options).iter().enumerate() {
            let lead = if index == 0 { lead.to_owned() } else { " ".repeat(indent) };
            self.line(format!("{lead}{style}{line}{style:#}"));
        }
    }

    pub(crate) fn labelled(&mut self, label: &str, text: &str) {
        self.paragraph(&margin(label), MARGIN, PLAIN, text);
    }

    /// One paragraph for each text, with the label before the first.
    pub(crate) fn list(&mut self, label: &str, texts: &[String]) {
        for (index, text) in texts.iter().enumerate() {
            self.labelled(if index == 0 { label } else { "" }, text);
        }
    }

    /// One paragraph for each reason why something was not read.
    pub(crate) fn gaps<'a>(&mut self, gaps: impl IntoIterator<Item = &'a Gap>) {
        let mut by_reason: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for gap in gaps {
            by_reason.entry((&gap.context, &gap.why)).or_default().push(short_name(gap));
        }
        // Clusters that lack the same for the same reason share a paragraph.
        let mut paragraphs: Vec<(Vec<&String>, &String, Vec<&str>)> = Vec::new();
        for ((context, why), what) in by_reason {
            match paragraphs.iter_mut().find(|other| !other.0.is_empty() && other.1 == why && other.2 == what) {
                Some((contexts, ..)) => contexts.extend(context),
                None => paragraphs.push((context.iter().collect(), why, what)),
            }
        }
        for (index, (contexts, why, what)) in paragraphs.into_iter().enumerate() {
            let names = enumerate_up_to(if self.layout.verbose { usize::MAX } else { 6 }, &contexts);
            let context = context_tag((!contexts.is_empty()).then_some(&names));
            let what = enumerate_up_to(if self.layout.verbose { usize::MAX } else { 6 }, what);
            self.labelled(if index == 0 { "not read" } else { "" }, &format!("{context}{what}: {why}"));
        }
    }
}

/// What a gap is about. A kind that a dump lacks is named without its API group, since such lists are long.
pub(crate) fn short_name(gap: &Gap) -> &str {
    gap.what.split('.').next().filter(|_| gap.not_in_dump.is_some()).unwrap_or(&gap.what)
}

/// A word in the margin that says how something went, such as `fixed` or `failed`.
pub(crate) fn lead(style: Style, word: &str) -> String {
    format!("{}  ", paint(style, &pad(word, MARGIN - 2)))
}

/// The label of a paragraph, dimmed and padded to the margin.
pub(crate) fn margin(label: &str) -> String {
    format!("  {}", paint(DIM, &pad(label, MARGIN - 2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_cannot_steer_the_terminal() {
        assert_eq!(clean("a\x1b[2J\r\nb\u{9b}\u{202e}é"), r"a\u{1b}[2J\r\nb\u{9b}\u{202e}é");
    }
}
