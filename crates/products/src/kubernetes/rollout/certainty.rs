//! Limits a finding to what can be known of its tree. The rules assume that they see all that is deployed, exactly as
//! it is applied. That does not hold for a piece that is checked alone, or for a text that something fills in later.

use api::Severity;
use objects::text::between;
use objects::{Value, pointer_segments};

use super::Rollout;
use super::finding::CheckFinding;
use super::tree::{FaultKind, Spot, Usage};

/// How much of a tree must be known for a rule's findings to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RestsOn {
    /// Only what the rule has seen, so it may judge a mere part of an app.
    Object,
    WholeApp,
    /// The whole app and its namespace, since the rule looks for one object beside another.
    Neighbours,
}

/// The finding as it may be reported, or `None` if it rests on something that is not known.
pub(super) fn limited(rollout: &Rollout<'_>, rests_on: RestsOn, finding: CheckFinding) -> Option<CheckFinding> {
    let usage = rollout.tree.usage;
    if finding.is_syntax_error() && usage != Usage::Retired {
        return Some(finding);
    }
    let value = value_of(rollout, &finding);
    if is_filled_in_later(rollout, &finding, value) {
        return None;
    }
    let is_about_neighbours = rests_on == RestsOn::Neighbours;
    let needs_whole_app = rests_on != RestsOn::Object;
    let app = rollout.tree.apps.get(finding.app);
    let is_part = usage == Usage::Part || app.is_some_and(|app| app.lacks_patches);
    let is_placeholder = value.is_some_and(|value| placeholder_in(value.as_str()).is_some());
    match usage {
        Usage::Unused | Usage::Retired if needs_whole_app || finding.severity < Severity::Error => None,
        Usage::Unused | Usage::Retired => Some(finding.doubted("nothing seems to deploy it")),
        _ if finding.fault.is_some() => Some(finding),
        _ if is_part && (needs_whole_app || is_placeholder) => None,
        _ if is_part && is_hole(&finding, value) => Some(finding.doubted("an overlay may fill that in")),
        _ if is_about_neighbours && app.is_some_and(|app| app.is_partial) => {
            Some(finding.doubted("a part of its app could not be rendered"))
        }
        Usage::Alone if is_placeholder => Some(finding.doubted("an overlay may fill that in")),
        Usage::Alone if is_about_neighbours && mixes_namespaces(rollout) => {
            Some(finding.doubted("the namespace of its app is not known"))
        }
        _ => Some(finding),
    }
}

/// The value of the field that the finding is about. It is `None` for a line of a file or of a script.
fn value_of<'a>(rollout: &Rollout<'a>, finding: &CheckFinding) -> Option<&'a Value> {
    let Spot::Field { place, pointer, line: None } = &finding.spot else { return None };
    let step = |value: &'a Value, key: String| {
        key.parse().ok().and_then(|index: usize| value.as_list().get(index)).unwrap_or(value.get(&key))
    };
    Some(pointer_segments(pointer).fold(&rollout.tree.manifest(*place)?.body, step))
}

/// Whether the finding is about a variable. Whoever deploys a lone piece may fill in any.
fn is_filled_in_later(rollout: &Rollout<'_>, finding: &CheckFinding, value: Option<&Value>) -> bool {
    let text = value.map(Value::as_str).filter(|text| !text.contains('\n')).unwrap_or_default();
    let is_known = |name: &String| text.contains(name) || finding.statement().contains(name.as_str());
    let is_any = || is_variable(text) || (value.is_some() && finding.statement().contains("${"));
    rollout.tree.variables.iter().any(is_known)
        || (rollout.tree.usage != Usage::Deployed && finding.fault != Some(FaultKind::Build) && is_any())
}

fn is_variable(text: &str) -> bool {
    let starts_name = |rest: &str| rest.starts_with(|next: char| next.is_ascii_alphabetic() || "{(_".contains(next));
    text.split('$').skip(1).any(starts_name)
        || ["{{", "<path:"].iter().any(|start| text.contains(start))
        || between(text, "__", "__").is_some_and(|name| !name.is_empty())
}

/// Whether the finding is that something is absent, and not that something is wrong.
fn is_hole(finding: &CheckFinding, value: Option<&Value>) -> bool {
    let is_selector = matches!(&finding.spot, Spot::Field { pointer, .. } if pointer.ends_with("/selector"));
    match value {
        Some(Value::Map(_) | Value::List(_)) => !is_selector,
        // A name such as `shop-` waits for its ending.
        Some(scalar) => scalar.as_str().is_empty() || scalar.as_str().ends_with('-'),
        None => false,
    }
}

/// Whether some objects name their namespace, while others take that of an app which is not known.
fn mixes_namespaces(rollout: &Rollout<'_>) -> bool {
    let namespaced = rollout.items.iter().filter(|item| rollout.names.get(item.kind()).is_some_and(|it| it.namespaced));
    let has = |is_empty: bool| namespaced.clone().any(|item| item.namespace().is_empty() == is_empty);
    has(true) && has(false)
}

/// The text, if it is a placeholder that someone forgot to replace.
pub fn placeholder_in(text: &str) -> Option<&str> {
    const WORDS: [&str; 8] =
        ["patchme", "changeme", "replaceme", "fillme", "placeholder", "tobereplaced", "yourorg", "replacethis"];
    let letters: String = text.to_lowercase().chars().filter(|c| !"-_".contains(*c)).collect();
    let is_word =
        |inside: &str| inside.len() > 2 && inside.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let is_bracketed = between(text, "<", ">").is_some_and(is_word)
        && (text.ends_with('>') || letters.contains("<your"))
        && !["</", "<none>", "<nil>"].iter().any(|other| text.contains(other));
    (!text.contains(' ') && (is_bracketed || WORDS.iter().any(|word| letters.contains(word)))).then_some(text)
}
