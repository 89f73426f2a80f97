//! Takes credentials and quoted manifests out of free text.

use std::borrow::Cow;

use crate::text::{brief, pattern};

const MAX_CHARACTERS: usize = 4000;
/// Short braces carry meaning, such as a taint; longer ones are an object quoted in an error.
const MAX_BRACED: usize = 90;

pub fn scrub(text: &str) -> Cow<'_, str> {
    // Most reasons are one word.
    if text.len() <= MAX_CHARACTERS && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return text.into();
    }
    let mut text = collapse_objects(text);
    let credentials = [
        (pattern!(r"(://)[^/\s@]+@"), "$1"),
        (pattern!(r#"(://[^\s"'?]+\?)[^\s"']+"#), "$1…"),
        (pattern!(r"(--set(?:-string|-file|-json|-literal)?[ =]\S+?=)\S+"), "$1…"),
        (pattern!(r"(?i)\b(bearer\s+)[\w.~+/=-]{8,}"), "$1…"),
        (pattern!(r#"(?i)((?:password|passwd|token|secret|api_?key|access_?key)\w*=)[^\s"',;]+"#), "$1…"),
    ];
    for (pattern, replacement) in credentials {
        if let Cow::Owned(replaced) = pattern.replace_all(&text, replacement) {
            text = replaced;
        }
    }
    if text.chars().count() > MAX_CHARACTERS { brief(&text, MAX_CHARACTERS).into() } else { text.into() }
}

/// The API server quotes whole pod templates and patches in its refusals, environment values included.
fn collapse_objects(text: &str) -> String {
    let (mut kept, mut braced, mut depth) = (String::new(), String::new(), 0_usize);
    let (mut quoted, mut escaped) = (false, false);
    let close = |kept: &mut String, braced: &mut String| {
        let is_object = braced.len() > MAX_BRACED || braced.contains('"');
        kept.push_str(if is_object { "{…}" } else { braced });
        braced.clear();
    };
    for character in text.chars() {
        if depth == 0 && character != '{' {
            kept.push(character);
            continue;
        }
        braced.push(character);
        match character {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => quoted = !quoted,
            '{' if !quoted => depth += 1,
            '}' if !quoted => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            close(&mut kept, &mut braced);
        }
    }
    close(&mut kept, &mut braced);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_meaning_stays() {
        for (text, expected) in [
            ("clone https://bot:hunter2@git.example/a.git failed", "clone https://git.example/a.git failed"),
            (r#"Get "https://h/x?token=hunter2": EOF"#, r#"Get "https://h/x?…": EOF"#),
            ("helm template . --set db.pass=hunter2 failed", "helm template . --set db.pass=… failed"),
            (
                r#"Invalid value: {"env":[{"value":"a}b"}]}: field is immutable"#,
                "Invalid value: {…}: field is immutable",
            ),
            (r#"cut off {"env":[{"value":"hunter2"#, "cut off {…}"),
            ("untolerated taint {nvidia.com/gpu: true}", "untolerated taint {nvidia.com/gpu: true}"),
            (r#"secret "db" not found"#, r#"secret "db" not found"#),
        ] {
            assert_eq!(scrub(text), expected);
            assert_eq!(scrub(expected), expected);
        }
    }
}
