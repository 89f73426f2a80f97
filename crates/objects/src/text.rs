//! Small helpers for reading controllers' messages and writing sentences.

/// The text after the first `marker`.
pub fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    text.split_once(marker).map(|(_, rest)| rest)
}

/// The text between `start` and the next `end`.
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    after(text, start)?.split_once(end).map(|(inside, _)| inside)
}

/// The name that follows `marker`, without its quotes or the punctuation behind it.
pub fn word_after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    let rest = after(text, marker)?.trim_start_matches([' ', '"', '\'', '\\']);
    let word = rest.split([' ', '"', '\'', '\\', ',', ';', '\n']).next()?.trim_end_matches([':', '.', ')']);
    Some(word).filter(|word| !word.is_empty())
}

/// Whether the text holds any of the lower-case fragments, in any case.
pub fn mentions(text: &str, fragments: &[&str]) -> bool {
    let text = text.to_lowercase();
    fragments.iter().any(|fragment| text.contains(fragment))
}

/// Whether the text holds the whole name, and not just a longer one that contains it.
pub fn names(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && !"-.".contains(c)).any(|word| word.trim_end_matches('.') == name)
}

/// Whether a list of words, separated by white space, holds this one.
pub fn has_word(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

/// The text on one line, with its middle cut out beyond `limit` characters: errors end with their cause.
pub fn brief(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let length = line.chars().count();
    if length <= limit {
        return line;
    }
    let head = limit / 2;
    let tail = limit - head - 1;
    line.chars().take(head).chain(['…']).chain(line.chars().skip(length - tail)).collect()
}

/// Joins items as in `a, b and c`. Of more than four, only the first three are named.
pub fn enumerate<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    enumerate_up_to(4, items)
}

/// Like [`enumerate`], naming at most `limit` items.
pub fn enumerate_up_to<T: AsRef<str>>(limit: usize, items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > limit {
        let more = items.split_off(limit - 1).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// The text with its first letter in upper case.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A count with its noun, as in `1 pod` or `2 pods`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A commit's first characters. A chart's version stays whole.
pub fn short_commit(revision: &str) -> &str {
    revision.get(..8).filter(|_| revision.len() >= 40).unwrap_or(revision)
}

/// Ten hexadecimal digits of FNV-1a, since the standard hasher may change between Rust releases and ids must not.
pub fn stable_hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let text = parts.into_iter().collect::<Vec<_>>().join("\0");
    let hash = text
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{:010x}", (hash ^ (hash >> 40)) & 0xff_ffff_ffff)
}

/// The word as one argument of a POSIX shell command. Names from a dump can hold anything.
pub fn shell_quote(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=@,+".contains(c);
    if !word.is_empty() && word.chars().all(plain) { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate));
    let close = |&(distance, candidate): &(usize, &str)| {
        distance <= (word.len() / 3).max(1) || (word.len() > 3 && candidate.contains(word))
    };
    scored.filter(close).min().map(|(_, candidate)| candidate)
}

/// Whether `word` differs from `meant` only as a slip of the hand would: in case, in separators, or in a letter or two.
/// Words that differ in a digit, such as `db-1` and `db-2`, are told apart on purpose.
pub fn is_slip(word: &str, meant: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let (own, other) = (plain(word), plain(meant));
    let allowed = match own.len().max(other.len()) {
        ..4 => 0,
        4..10 => 1,
        _ => 2,
    };
    word != meant && digits(word) == digits(meant) && strsim::damerau_levenshtein(&own, &other) <= allowed
}

/// The hint `; did you mean x?` if a candidate is close to the word, and else an empty text.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, candidates).map(|name| format!("; did you mean {name}?")).unwrap_or_default()
}

pub fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?', '[', '{'])
}

/// A matcher for a pattern with `*`, `?`, `[a-c]` and `{a,b}`. With `by_segment`, `*` does not cross a slash.
///
/// Every pattern also matches its own text, so a name that is no valid pattern can still be given as it is.
pub fn glob(pattern: &str, by_segment: bool) -> impl Fn(&str) -> bool + use<> {
    let matcher = compile_glob(pattern, by_segment).unwrap_or_default();
    let pattern = pattern.to_owned();
    move |text| text == pattern || matcher.is_match(text)
}

pub fn glob_matches(pattern: &str, text: &str) -> bool {
    glob(pattern, false)(text)
}

/// Why a pattern is not valid.
#[derive(Debug, thiserror::Error)]
pub enum InvalidGlob {
    #[error("it has over {MAX_BRACES} braces")]
    TooManyBraces,
    #[error("{}", .0.kind())]
    Syntax(globset::Error),
}

/// Compiling a pattern recurses once for each brace within a brace, so their number is limited.
const MAX_BRACES: usize = 100;

pub fn check_glob(pattern: &str) -> Result<(), InvalidGlob> {
    compile_glob(pattern, false).map(drop)
}

fn compile_glob(pattern: &str, by_segment: bool) -> Result<globset::GlobSet, InvalidGlob> {
    if pattern.matches('{').count() > MAX_BRACES {
        return Err(InvalidGlob::TooManyBraces);
    }
    let parsed = globset::GlobBuilder::new(pattern).literal_separator(by_segment).empty_alternates(true).build();
    // Unlike a lone matcher, a set does not panic on a pattern that is too large to compile.
    parsed.and_then(|parsed| globset::GlobSet::new([parsed])).map_err(InvalidGlob::Syntax)
}

/// A regular expression written in the source, compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub use pattern;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_lose_their_punctuation() {
        assert_eq!(word_after(r#"failed calling webhook "a.b.io": x"#, "calling webhook"), Some("a.b.io"));
        assert_eq!(word_after("error using catalogsource ns/name: x", "catalogsource"), Some("ns/name"));
    }

    #[test]
    fn globs_have_classes_and_alternatives_and_bad_ones_match_themselves() {
        let matched = |pattern| ["prod-a", "prod-d", "prod", "x/prod-a", "[x"].map(|text| glob_matches(pattern, text));
        assert_eq!(matched("prod-[a-c]"), [true, false, false, false, false]);
        assert_eq!(matched("prod{,-d}"), [false, true, true, false, false]);
        assert_eq!(matched("*-?"), [true, true, false, true, false]);
        assert_eq!(matched("[x"), [false, false, false, false, true]);
        assert!(!glob("*-a", true)("x/prod-a"));
        assert!(!glob_matches(&format!("{}a{}", "{a,".repeat(100_000), "}".repeat(100_000)), "b"));
    }

    #[test]
    fn hostile_names_stay_one_argument() {
        assert_eq!(shell_quote("job/a-b"), "job/a-b");
        assert_eq!(shell_quote("a'; rm -rf $HOME"), r"'a'\''; rm -rf $HOME'");
    }

    #[test]
    fn long_text_keeps_both_ends() {
        assert_eq!(brief("one\n two  three four", 11), "one t… four");
        assert_eq!(enumerate(["a", "b", "c", "d", "e"]), "a, b, c and 2 more");
    }
}
