//! What the words in a status mean.

use std::collections::HashMap;
use std::sync::LazyLock;

use objects::text::pattern;

/// What a part of a status says, from the most to the least alarming.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    /// Something has gone wrong.
    Bad,
    /// Something is not so that should be, and no fault is named.
    Lacking,
    /// It is switched off on purpose, or does not apply.
    Off,
    Busy,
    Good,
}

const BAD: &str = "abnormal aborted blocked broken conflict conflicted conflicting corrupt corrupted crash crashed \
    crashing crashloop critical dead degraded denied disconnected down err error errored erroring errors exceeded \
    exhausted fail failed failing failure failures fatal fault faulted faulty forbidden incompatible insufficient \
    invalid lost misconfigured mismatch missing noncompliant offline red refused rejected stalled stuck terminal timedout \
    timeout unable unauthorized unavailable unhealthy unreachable unready unrecoverable unresolved unschedulable \
    unsuccessful unsupported";
const OFF: &str = "archived canceled cancelled disabled halted hibernated hibernating hibernation idle ignored inactive pause \
    paused removed skipped standby stopped superseded suspend suspended unmanaged";
const BUSY: &str = "applying awaiting bootstrapping building configuring creating deploying initialising initializing \
    installing issuing migrating modifying pending preparing processing progress progressing provisioning queued \
    reconciling recovering restarting restoring resuming rolling scaling starting syncing updating upgrading waiting";
const GOOD: &str = "accepted admitted applied approved attached available bound complete completed compliant \
    configured connected created deployed done established finished found green healthy initialized installed ok \
    online operational programmed provisioned reachable ready reconciled registered resolved running satisfied \
    succeeded success successful successfully synced synchronized valid validated verified";
/// These are good as a state, but to lack them is no fault.
const OPTIONAL: &str = "active applicable defined enabled needed present requested required specified used";

static TONES: LazyLock<HashMap<&str, Tone>> = LazyLock::new(|| {
    let lists = [(BAD, Tone::Bad), (OFF, Tone::Off), (BUSY, Tone::Busy), (GOOD, Tone::Good)];
    lists.into_iter().flat_map(|(list, tone)| list.split(' ').map(move |word| (word, tone))).collect()
});

/// The words of a name such as `TLSNotReady`, `not_ready` or `Cluster is ready`, in lower case.
pub fn split(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut letters = name.chars().peekable();
    let mut follows_lower_case = false;
    while let Some(letter) = letters.next() {
        let starts_word =
            letter.is_uppercase() && (follows_lower_case || letters.peek().is_some_and(|next| next.is_lowercase()));
        if starts_word || !letter.is_alphabetic() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
            word.push(letter.to_ascii_lowercase());
        }
        follows_lower_case = letter.is_lowercase();
    }
    words.retain(|word| !word.is_empty());
    words
}

/// The tone of a phase, a reason or a condition's type, if it has a word that tells.
pub fn tone(name: &str) -> Option<Tone> {
    let words = split(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let negation = words.iter().position(|word| ["no", "non", "not", "without"].contains(&word.as_str()));
    let is_optional = negation
        .and_then(|at| words.get(at + 1))
        .is_some_and(|word| OPTIONAL.split(' ').any(|optional| optional == word));
    let tones = words.iter().enumerate().filter_map(|(at, word)| Some((*TONES.get(word.as_str())?, at)));
    // A negation turns only what follows it, so `FailedNoCapacity` stays bad.
    let plainest = tones.min();
    let is_negated =
        negation.is_some_and(|negation| plainest.is_none_or(|(tone, at)| negation < at || tone != Tone::Bad));
    match (plainest.map(|(tone, _)| tone), is_negated) {
        _ if has(&["timed"]) && has(&["out"]) => Some(Tone::Bad),
        (Some(Tone::Bad), true) => Some(Tone::Good),
        (_, true) if is_optional => Some(Tone::Off),
        (_, true) if has(&["allowed", "authorized", "exist", "found", "permitted", "supported", "valid"]) => {
            Some(Tone::Bad)
        }
        (Some(Tone::Good), true) => Some(Tone::Lacking),
        (_, true) => None,
        (None, false) => has(&["active", "enabled"]).then_some(Tone::Good),
        (Some(Tone::Good), false) if has(&["partial", "partially"]) => Some(Tone::Lacking),
        (tone, false) => tone,
    }
}

/// Whether a text tells of a state in words, and is not data such as JSON or a token.
pub(super) fn is_sentence(text: &str) -> bool {
    let is_data = text.starts_with(['{', '[']) || (text.len() > 40 && !text.contains(' '));
    !is_data && (is_complaint(text) || tone(text).is_some())
}

/// Whether a message tells of a fault, and not only of progress.
pub fn is_complaint(message: &str) -> bool {
    let denials = pattern!(r"(?i-u)\b(?:no|0|without|not) (?:errors?|fail[a-z]*)|\b(?:errors?|fail[a-z]*)[:=] ?0\b");
    let faults = pattern!(concat!(
        r"(?i-u)error|fail|cannot|can't|could ?n[o']t|unable|denied|forbidden|not ?found|invalid|refused|rejected|",
        r"timed out|missing|does ?n[o']t exist|not (?:allowed|permitted|authorized|supported)|unauthorized|exceeded|",
        r"no such|insufficient|unsupported|unknown (?:parameter|field|option|key|value|type|version)"
    ));
    faults.is_match(message) && faults.is_match(&denials.replace_all(message, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_the_tone_of_its_plainest_word() {
        for (name, expected) in [
            ("Cluster in healthy state", Some(Tone::Good)),
            ("CREATE_FAILED", Some(Tone::Bad)),
            ("TLSSecretNotFound", Some(Tone::Bad)),
            ("NoErrors", Some(Tone::Good)),
            ("FailedNoCapacity", Some(Tone::Bad)),
            ("PartiallyReady", Some(Tone::Lacking)),
            ("DaemonSetNotReady", Some(Tone::Lacking)),
            ("notReady", Some(Tone::Lacking)),
            ("BackupNotEnabled", Some(Tone::Off)),
            ("ReconcilePaused", Some(Tone::Off)),
            ("InProgress", Some(Tone::Busy)),
            ("Failover", None),
            ("NotPaused", None),
        ] {
            assert_eq!(tone(name), expected, "{name}");
        }
    }

    #[test]
    fn a_count_of_no_failures_is_no_complaint() {
        assert!(is_complaint("Tasks Completed: 2 (Failed: 1, Cancelled 0)"));
        assert!(!is_complaint("Tasks Completed: 2 (Failed: 0, Cancelled 0)"));
    }
}
