//! Secrets that are known only by the name before them, such as `password=…` or `--token …`.
//!
//! The hard case is `token: word`, since Go joins the parts of an error in just that way. The word is taken for a
//! secret unless something shows that a sentence goes on there.

use std::ops::Range;

use regex::Captures;

use super::HIDDEN;
use crate::text::pattern;

/// How the names of secrets end, as a part of a pattern that ignores case.
macro_rules! secret_word {
    () => {
        "(?:passw(?:or)?d|passphrase|[_-]pass|[_-]pwd|token|secret|credentials?|authorization|cookie\
         |(?:api|access|private|secret|account|license|signing|encryption|master)[_-]?key)"
    };
}

/// Ordinary words that follow `token: ` or `--password ` in an error's sentence, and so are no secret.
const SENTENCE_WORDS: &str = "a access already an and argument auth authentication authorization bad can't cannot \
    certificate client configmap configmaps connection context could couldn't credentials deadline denied dial does \
    doesn't empty eof error expected expired failed failure false field flag flags for forbidden found from get has \
    http illegal in incorrect internal invalid is json key lookup malformed may missing must namespace net/http nil no \
    none not null oauth2 object of open operation option or parse password permission post put read received remote \
    request required requires resource revoked rpc secret secrets server serviceaccount serviceaccounts status the \
    timed timeout tls to token too true unable unauthenticated unauthorized unavailable unexpected unknown \
    unsupported was with wrong x509 yaml yes <nil> <none>";

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// `name=value`.
    Equals,
    /// `name: value`, which may as well be two parts of an error.
    Colon,
    /// `Name:value`, as Go prints a struct. An image and its tag look the same.
    TightColon,
    /// `--name value`.
    Flag,
    /// `"--name", "value"`, in a list of arguments.
    Listed,
    /// `-pvalue`.
    Attached,
    /// `password value` or `bearer value`, in a sentence.
    Space,
}

/// A name that secrets have, as it was found in a text.
struct Mention<'a> {
    name: &'a str,
    /// The character before the name.
    preceded_by: Option<char>,
    is_quoted: bool,
    link: Link,
    /// Where its value begins.
    end: usize,
}

pub(super) fn mask_values(text: &str) -> String {
    let mut mentions = mentions(text);
    mentions.extend(short_flags(text));
    mentions.sort_by_key(|mention| mention.end);
    let (mut masked, mut done) = (String::new(), 0);
    for mention in mentions {
        // A name inside a value that is already hidden is skipped, which keeps the work linear.
        if mention.end >= done
            && let Some(value) = secret_after(&mention, text)
        {
            masked.push_str(text.get(done..value.start).unwrap_or_default());
            masked.push_str(HIDDEN);
            done = value.end;
        }
    }
    masked + text.get(done..).unwrap_or_default()
}

fn mentions(text: &str) -> Vec<Mention<'_>> {
    if !pattern!(r"(?i-u)pass|pwd|token|secret|credential|authorization|cookie|key|bearer|identified").is_match(text) {
        return Vec::new();
    }
    let assignment = pattern!(concat!(
        r"(?i-u)(?<name>[\w.-]*",
        secret_word!(),
        r#"\w*|(?-i:\b[A-Z0-9_]*_KEY[A-Z0-9_]*))(?<quote>\\?["'])?(?<link>[ \t]*(?:=>|:=|=)[ \t]*|:[ \t]*|[ \t]+:[ \t]*)"#,
        r"(?:(?:bearer|basic|token|negotiate) +)?",
    ));
    let flag = pattern!(concat!(r"(?i-u)(?<name>--[\w-]*", secret_word!(), r"[\w-]*) +"));
    let listed = pattern!(concat!(r"(?i-u)(?<name>--(?:key|[\w-]*", secret_word!(), r#"[\w-]*))\\?["'][, ] *"#));
    let key_flag = pattern!(r"(?<name>--key)(?:=| +)");
    // In small letters these words are plain English, unless a statement has begun.
    let sql = pattern!(concat!(
        r"(?:(?-u:\b)IDENTIFIED|(?i-u:\b(?:create user|alter user|grant) )[^\n;]*?(?i-u: identified))",
        r"(?i-u)(?: with \w+)? (?<name>by|as) +",
    ));
    let sentence = pattern!(r"(?i-u)\b(?<name>password|passphrase|token|api key|bearer)(?: is| was)?\s+");
    // An environment variable as JSON or Go prints it, a value that the API server refuses, and an XML element.
    let distant = pattern!(concat!(
        r"(?i-u)(?<name>[\w.-]*",
        secret_word!(),
        r#"\w*)(?:\\?"?, ?\\?"?value\\?"?: ?|\]?: Invalid value: |(?<tag>>))"#,
    ));
    // These names are too short to mean a secret in any other form.
    let short = pattern!(r"(?i-u)\b(?<name>pass|pwd)=");
    let mut found = Vec::new();
    found.extend(short.captures_iter(text).filter_map(|captures| Mention::new(text, &captures, Link::Equals)));
    for captures in assignment.captures_iter(text) {
        let link = match captures.name("link").map_or("", |link| link.as_str()) {
            ":" => Link::TightColon,
            link if link.contains('=') => Link::Equals,
            _ => Link::Colon,
        };
        found.extend(Mention::new(text, &captures, link));
    }
    let forms = [
        (flag, Link::Flag),
        (listed, Link::Listed),
        (key_flag, Link::Flag),
        (sql, Link::Flag),
        (sentence, Link::Space),
    ];
    for (form, link) in forms {
        found.extend(form.captures_iter(text).filter_map(|captures| Mention::new(text, &captures, link)));
    }
    for captures in distant.captures_iter(text) {
        let is_tag = captures.name("tag").is_some();
        let mention = Mention::new(text, &captures, Link::Equals);
        found.extend(mention.filter(|mention| !is_tag || mention.preceded_by == Some('<')));
    }
    found
}

/// A short flag means a password only to certain programs: to `ssh`, `-p` is a port.
fn short_flags(text: &str) -> Vec<Mention<'_>> {
    /// Matches a program, its other arguments up to the end of the command, and the flag.
    macro_rules! command {
        ($programs:literal, $argument:literal, $flag:literal) => {
            pattern!(concat!(
                r"(?-u:\b)(?:",
                $programs,
                r#")(?:(?: +|\\?["'], ?\\?["']|\\?["'] \\?["'])"#,
                $argument,
                r#")*?(?: +|\\?["'][, ] *\\?["'])(?<name>"#,
                $flag,
                r#")(?<gap> +|=|\\?["'][, ] *)?"#,
            ))
        };
        ($programs:literal, $flag:literal) => {
            command!($programs, r"[^\s|;&]*[^\s|;&:]", $flag)
        };
    }
    if !pattern!(r#"[ "']-[apPw]"#).is_match(text) {
        return Vec::new();
    }
    // Each command comes with whether a space may precede the password. After MySQL's bare `-p` comes a database's
    // name.
    let commands = [
        (command!("mysql(?:admin|dump|check|import|sh)?|mariadb(?:-admin|-dump|-check)?", "-p"), false),
        (command!("(?:redis|valkey|keydb)-cli", "-a"), true),
        (command!("sshpass", "-[A-Za-z]+", "-p"), true),
        (command!("ipmitool|sqlcmd", "-P"), true),
        (command!("ldap(?:search|add|modify|delete|whoami)", "-w"), true),
        (command!("mongo(?:sh|dump|restore|export|import)", "-p"), true),
        (command!(r#"(?:podman|docker|buildah|skopeo|nerdctl|oras|oc|az|registry)[ ",\\]+login"#, "-p"), true),
    ];
    let mut found = Vec::new();
    for (command, may_stand_apart) in commands {
        for captures in command.captures_iter(text) {
            let link = match captures.name("gap").map(|gap| gap.as_str()) {
                None | Some("=") => Link::Attached,
                Some(_) if !may_stand_apart => continue,
                Some(gap) if gap.starts_with(' ') => Link::Flag,
                Some(_) => Link::Listed,
            };
            found.extend(Mention::new(text, &captures, link));
        }
    }
    found
}

/// Whether a variable of this name holds a secret.
pub(super) fn is_name_of_secret(name: &str) -> bool {
    let assignment = format!("{name}=x");
    mask_values(&assignment) != assignment
}

impl<'a> Mention<'a> {
    fn new(text: &'a str, captures: &Captures<'a>, link: Link) -> Option<Self> {
        let name = captures.name("name")?;
        Some(Mention {
            name: name.as_str(),
            preceded_by: text.get(..name.start())?.chars().next_back(),
            is_quoted: captures.name("quote").is_some(),
            link,
            end: captures.get(0)?.end(),
        })
    }

    /// Whether the name says where a secret is or what it is like, as `secretName` and `--password-file` do.
    fn is_about_a_secret(&self) -> bool {
        pattern!(concat!(
            r"(?i-u)(?:names?|namespace|refs?|file|path|dir|stdin|type|store|ttl|seconds|count|length|reviews?",
            r"|izer|through|_passed|pullsecrets?|externalsecret|sealedsecret)$",
        ))
        .is_match(self.name)
    }

    /// Whether the name is that of a variable, as in `SECRET_KEY_BASE: …`, and not a reason, as in `SecretMissing: …`.
    fn is_variable(&self) -> bool {
        self.name.contains('_') || pattern!(concat!("(?i-u)", secret_word!(), r"\d*$")).is_match(self.name)
    }

    fn is_one_of(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.name.eq_ignore_ascii_case(word))
    }

    /// Whether the word may mean the Kubernetes kind, so that the name of an object follows.
    fn is_kind(&self) -> bool {
        self.is_one_of(&["secret", "secrets"])
    }

    /// Whether the name is the end of a longer word, such as a path, an image or `system:serviceaccount:…`.
    fn ends_a_path(&self) -> bool {
        matches!(self.preceded_by, Some('/' | ':' | '-' | '.'))
    }
}

/// Where the mention's value is, if that is a secret.
fn secret_after(mention: &Mention<'_>, text: &str) -> Option<Range<usize>> {
    if mention.is_about_a_secret() {
        return None;
    }
    let rest = text.get(mention.end..)?;
    let (value, is_secret) = match quoted_value(rest) {
        Some(value) => (value.clone(), is_quoted_secret(mention, rest.get(value.clone())?, rest.get(value.end..)?)),
        None if !takes_bare_value(mention) => return None,
        None => {
            let value = bare_value(rest);
            (0..value.len(), is_bare_secret(mention, value, rest.get(value.len()..)?))
        }
    };
    if mention.is_one_of(&["--key"]) && !is_key_material(rest.get(value.clone())?) {
        return None;
    }
    (is_secret && !value.is_empty()).then(|| mention.end + value.start..mention.end + value.end)
}

/// What is within the quotes, which a log may have escaped. A value that is cut off ends with its line.
fn quoted_value(text: &str) -> Option<Range<usize>> {
    let quoted = pattern!(concat!(
        r#"^\[?(?:"((?:\\.|[^"\\\n])*)|'((?:\\.|[^'\\\n])*)"#,
        r#"|\\"((?:\\\\\\"|\\[^"]|[^"\\\n])*)|\\'((?:\\[^']|[^'\\\n])*))"#,
    ));
    quoted.captures(text)?.iter().skip(1).flatten().next().map(|value| value.range())
}

/// The next word, without the punctuation of the sentence around it.
fn bare_value(text: &str) -> &str {
    // A comma or a semicolon is a part of the value, unless a space or another `name=` follows it.
    let is_another_pair = |at: usize| {
        pattern!(r#"^[,;](?:$|[\s"']|[A-Za-z0-9_.-]{1,64}[=:])"#).is_match(text.get(at..).unwrap_or_default())
    };
    let ends_it =
        |&(at, c): &(usize, char)| c.is_whitespace() || "\"'".contains(c) || (",;".contains(c) && is_another_pair(at));
    let word = text.char_indices().find(ends_it).map_or(text, |(at, _)| text.get(..at).unwrap_or_default());
    let word = word.split("</").next().unwrap_or_default();
    word.trim_end_matches(['.', ':', ')', ']', '}', '`', '\\'])
}

fn takes_bare_value(mention: &Mention<'_>) -> bool {
    match mention.link {
        Link::Equals | Link::Flag | Link::Attached => true,
        Link::Listed => false,
        Link::Colon => mention.is_variable(),
        Link::TightColon => mention.is_variable() && !mention.ends_a_path() && !mention.name.contains(['-', '.']),
        Link::Space => !mention.ends_a_path(),
    }
}

fn is_quoted_secret(mention: &Mention<'_>, value: &str, after: &str) -> bool {
    match mention.link {
        Link::Listed => !value.starts_with('-'),
        // The quote closes the command.
        Link::Attached => !value.starts_with([' ', ',', ':', ']']),
        // In `the key "password" is …` the quote after the word closes it, and opens nothing.
        Link::Space if mention.ends_a_path() || value.starts_with(' ') => false,
        // A parser complains of an `unexpected token "}"`.
        Link::Space if !mention.is_one_of(&["password", "passphrase"]) => value.len() >= 8 && !value.contains(' '),
        Link::Colon if !mention.is_quoted && is_said_of_an_object(after) => mention.is_variable() && !mention.is_kind(),
        _ => true,
    }
}

fn is_bare_secret(mention: &Mention<'_>, value: &str, after: &str) -> bool {
    let is_word = value.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    // A quota counts `secrets=10`, and a model `max_tokens=4096`.
    let is_count = is_number && mention.name.ends_with('s') && !mention.name.to_lowercase().ends_with("pass");
    if is_count || matches!(value, "true" | "false") {
        return false;
    }
    match mention.link {
        Link::Equals | Link::Attached => true,
        Link::Flag | Link::Listed => !value.starts_with('-') && !is_sentence_word(value),
        Link::Space if mention.is_one_of(&["bearer"]) => {
            value.len() >= 8 && !is_sentence_word(value) && !value.starts_with("realm=")
        }
        Link::Space => {
            let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
            // No word of a sentence has a capital inside, and the name of a variable has an underscore.
            let has_capital = value.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
            let is_odd_word = is_word && has_capital && mention.is_one_of(&["password"]) && !is_sentence_word(value);
            (has_digit || is_odd_word)
                && !is_number
                && value.len() >= 6
                && !value.contains(['/', ':', '=', '('])
                && !is_version(value)
        }
        Link::Colon | Link::TightColon => {
            // These names are those of objects and files: `secret "db-password": …`, `open /run/token: …`.
            let follows_a_place = is_word && (mention.is_quoted || mention.ends_a_path());
            let begins_a_clause = is_word && after.starts_with(" \"") && !value.contains(char::is_uppercase);
            let is_object = mention.is_kind() && (is_said_of_an_object(after) || is_object_path(value));
            // People also choose these very words as passwords, so such a word counts as English only if a sentence
            // follows it.
            let is_usual_password = ["secret", "password", "token"].iter().any(|word| value.eq_ignore_ascii_case(word));
            if is_usual_password {
                return !follows_a_place
                    && !pattern!(r#"^(?::| "| (?:is|has|was|not|does|must|cannot) )"#).is_match(after);
            }
            !(follows_a_place || begins_a_clause || is_object || is_file_path(value) || is_sentence_word(value))
        }
    }
}

fn is_sentence_word(word: &str) -> bool {
    SENTENCE_WORDS.split(' ').any(|known| word.eq_ignore_ascii_case(known))
        || pattern!(r"^[A-Z][A-Za-z]*(?:Error|Exception|Failed|Exceeded|Denied|NotFound|BackOff|Token)$").is_match(word)
}

/// Whether the text goes on as the API server does after the name of an object.
fn is_said_of_an_object(after: &str) -> bool {
    pattern!(r#"^\\?["']? (?:not found|does not exist|already exists|is (?:forbidden|invalid|missing))"#)
        .is_match(after)
}

/// Whether the word has the form `namespace/name`.
fn is_object_path(word: &str) -> bool {
    pattern!(r"^[a-z0-9-]+/[a-z0-9.-]+$").is_match(word)
}

fn is_file_path(word: &str) -> bool {
    pattern!(r"^(?:/[a-z0-9._-]+){2,}$").is_match(word)
}

/// Whether the word looks like a key itself. The flag `--key` just as often takes a file or the name of an entry.
fn is_key_material(word: &str) -> bool {
    let is_name = pattern!(r"^[a-z_./-]+$|\.(?:key|pem|pub|json)$|://").is_match(word);
    word.len() >= 8 && !is_name && !is_file_path(word)
}

fn is_version(word: &str) -> bool {
    pattern!(r"^v[0-9]+(?:(?:alpha|beta)[0-9]+|(?:\.[0-9]+)+)$").is_match(word)
}
