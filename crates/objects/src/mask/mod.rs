//! The one masker for all text from outside: conditions, Events, logs, and the errors of servers and renderers.
//!
//! A secret is recognised by its own form (here), or by the name that stands before it ([`named`]).

mod named;
mod scrub;

pub use scrub::{root_cause, scrub, scrub_log};

use std::borrow::Cow;

use crate::text::{mentions, pattern};
use crate::{Value, fingerprint};

/// What stands in the place of a secret.
const HIDDEN: &str = "…";
/// How often a text is masked at most. Masking one secret can uncover another, as in a URL whose password holds an `@`.
const MAX_PASSES: usize = 8;

/// Replaces each secret with `…` and keeps the rest of the text. Masking the result again changes nothing.
pub fn mask(text: &str) -> Cow<'_, str> {
    if is_one_word(text) {
        return text.into();
    }
    until_stable(text, |text| named::mask_values(&mask_forms(text)))
}

/// The secrets that a pod's spec spells out. Its log may print them with no name before them.
#[derive(Default)]
pub struct PodSecrets(Vec<String>);

impl PodSecrets {
    /// Shorter values, such as `true` or a port, are all over a log with other meanings.
    const MIN_LENGTH: usize = 6;

    /// Collects the secrets of a pod's spec. That must be whole, as the API server sends it.
    pub fn of(spec: &Value) -> Self {
        let containers = spec.list("initContainers").iter().chain(spec.list("containers"));
        let mut values = Vec::new();
        for variable in containers.flat_map(|container| container.list("env")) {
            if variable.str("value").len() >= Self::MIN_LENGTH && is_name_of_secret(variable.str("name")) {
                values.push(variable.str("value").to_owned());
            }
        }
        // Longer secrets are masked first, since one secret may contain another.
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        PodSecrets(values)
    }

    pub fn hide_in(&self, log: &str) -> String {
        self.0.iter().fold(log.to_owned(), |log, value| log.replace(value, HIDDEN))
    }

    /// The length and fingerprint of each secret, by which [`hide_known`] finds it once the pod has been reduced.
    pub fn fingerprints(&self) -> Value {
        let describe = |secret: &String| {
            Value::record([("length", secret.len().to_string().as_str().into()), ("is", fingerprint::of((), secret))])
        };
        Value::List(self.0.iter().map(describe).collect())
    }
}

/// Hides the secrets in a line that have one of these [`PodSecrets::fingerprints`].
pub fn hide_known(line: &str, fingerprints: &Value) -> String {
    let mut line = line.to_owned();
    for known in fingerprints.as_list() {
        let length = usize::try_from(known.count("length")).unwrap_or_default();
        let mut candidates = (0..line.len()).filter_map(|start| line.get(start..start.saturating_add(length)));
        if let Some(secret) = candidates.find(|candidate| fingerprint::of((), candidate) == *known.get("is")) {
            line = line.replace(secret, HIDDEN);
        }
    }
    line
}

/// Whether a variable of this name holds a secret.
pub fn is_name_of_secret(name: &str) -> bool {
    // Most variables are plainly none, and asking the masker about each would slow down the reading of every workload.
    let hints =
        ["pass", "pw", "secret", "token", "key", "cred", "auth", "dsn", "conn", "sig", "salt", "cookie", "session"];
    mentions(name, &hints) && named::is_name_of_secret(name)
}

/// Repeats `pass` until it changes nothing more.
fn until_stable(text: &str, pass: impl Fn(&str) -> String) -> Cow<'_, str> {
    let mut current = Cow::Borrowed(text);
    for _ in 0..MAX_PASSES {
        let next = pass(&current);
        if next == current {
            break;
        }
        current = next.into();
    }
    current
}

/// Whether the text is a plain word, as most reasons and phases are, and so needs no search for secrets.
fn is_one_word(text: &str) -> bool {
    let is_short = text.len() < 20 || (text.len() < 39 && text.bytes().any(|byte| byte.is_ascii_lowercase()));
    is_short && text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// A private key spans many lines, so a log loses its keys before it is split.
pub fn mask_private_keys(text: &str) -> Cow<'_, str> {
    pattern!(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z ]*-----|$)")
        .replace_all(text, HIDDEN)
}

fn mask_forms(text: &str) -> String {
    let forms = [
        // This is a patch as Go prints it. Its values can hold brackets, so everything up to the last bracket is
        // hidden.
        (pattern!(r"(?s)(?-u:\b)map\[(?:.*\]|.*$)"), "map[…]"),
        // The query of a URL, and the path of a Slack webhook.
        (pattern!(r#"(://[^\s"'?]+\?|://hooks\.slack\.com/)[^\s"']+"#), "$1…"),
        // The webhooks of other chat services, whose paths are their passwords.
        (pattern!(r#"(://api\.telegram\.org/(?:file/)?bot)[0-9]+[^\s"'/]+"#), "$1…"),
        (
            pattern!(concat!(
                r"(://(?:[a-z]+\.)?discord(?:app)?\.com/api/(?:v[0-9]+/)?webhooks/",
                r#"|://[a-z0-9.-]+\.office(?:365)?\.com/webhook(?:b2)?/)[^\s"']+"#,
            )),
            "$1…",
        ),
        // Oracle's login, `user/password@database`.
        (pattern!(r#"((?:jdbc:oracle:[a-z0-9]+:|sqlplus (?:-[A-Za-z]+ )*)[A-Za-z0-9_$#]+/)\S+@"#), "$1…@"),
        (pattern!(r"(--set(?:-string|-file|-json|-literal)?[ =]\S+?=)(?:[^\s`]+| [^\s`-])*"), "$1…"),
        // The logins of curl and of Go's MySQL driver.
        (pattern!(r#"((?:^|\s)(?:-u|--user)[ =]["']?[A-Za-z][A-Za-z0-9_.@-]*:)[^\s"']+"#), "$1…"),
        (pattern!(r"([A-Za-z0-9_]:)[^\s:]+(@(?:tcp|unix)\()"), "$1…$2"),
        (pattern!(r#"((?i-u:cookie): *)[^\s=;"']+=[^\s;"']*(?:; *[^\s=;"']+=[^\s;"']*)*"#), "$1…"),
        // A header that nginx is told to set.
        (
            pattern!(concat!(
                r"(_header +(?i-u:[a-z-]*(?:authorization|key|token|secret)) +",
                r#"["']?(?:(?i-u:basic|bearer) +)?)[^\s;"'$]+(["']? *;)"#
            )),
            "$1…$2",
        ),
        // Go takes a password for the port of a URL that it cannot parse.
        (pattern!(r#"(invalid port \\?":)[^"\\]+(\\?" after host)"#), "$1…$2"),
        // A login in a pull secret.
        (pattern!(r#"("auth\\?" *: *\\?")[A-Za-z0-9+/=]{8,}"#), "$1…"),
        // Tokens whose issuers give them a prefix.
        (
            pattern!(concat!(
                r"(?-u)\b(?:eyJ[\w-]{8,}\.[\w.-]*[\w-]",
                r"|(?:sha256~|gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt)-|xox[abeprs]-|xapp-|hv[sbr]\.|dckr_pat_)[\w-]{16,}",
                r"|[sr]k_(?:live|test)_\w{16,}|(?:hf|npm)_[A-Za-z0-9]{30,}|nvapi-[\w-]{30,}",
                r"|sk-(?:(?:proj|ant)-[\w-]{30,}|[A-Za-z0-9]{32,})|AIza[\w-]{35}|ya29\.[\w-]{20,}",
                r"|AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{20,}|A[KS]IA[A-Z0-9]{16}\b)",
            )),
            HIDDEN,
        ),
        // A line from the middle of a private key.
        (pattern!(r"(?mR)^[A-Za-z0-9+/]{60,}={0,2}$"), HIDDEN),
    ];
    let mut text = mask_url_logins(&mask_private_keys(text));
    for (form, replacement) in forms {
        if let Cow::Owned(replaced) = form.replace_all(&text, replacement) {
            text = replaced;
        }
    }
    text
}

/// Removes the user and password from each URL. The address stays whole, so that it can still be compared with others.
fn mask_url_logins(text: &str) -> String {
    let login = pattern!(r#"://(?:[^/\s"]+|[^/\s@:"]+:[^\s@0-9][^\s@]*)@(?<digest>sha(?:256|512):)?"#);
    let replace = |found: &regex::Captures<'_>| match found.name("digest") {
        // In `docker://nginx@sha256:…`, what stands before the `@` is an image.
        Some(_) => found[0].to_owned(),
        None => "://".to_owned(),
    };
    login.replace_all(text, replace).into_owned()
}
