//! Finds the schemas of a chart's values for which Helm would fetch or read something outside the chart.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use objects::text::pattern;

const NAME: &str = "values.schema.json";
/// Helm itself refuses a chart that is larger when unpacked.
const MAX_BYTES: u64 = 100 << 20;
/// How deep packed charts are searched. One that lies deeper is not trusted.
const MAX_DEPTH: usize = 4;

pub(super) fn is_packed(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "tgz")
}

/// Whether a file of a chart is such a schema, or a packed chart that holds one.
pub(super) fn refers_outside(file: &Path) -> bool {
    (file.ends_with(NAME) || is_packed(file)) && File::open(file).is_ok_and(|mut opened| search(file, &mut opened, 0))
}

fn search(name: &Path, content: &mut dyn Read, depth: usize) -> bool {
    if name.ends_with(NAME) {
        let mut bytes = Vec::new();
        _ = content.take(MAX_BYTES).read_to_end(&mut bytes);
        return has_outer_reference(&String::from_utf8_lossy(&bytes));
    }
    if !is_packed(name) {
        return false;
    }
    let mut archive = tar::Archive::new(flate2::read::MultiGzDecoder::new(content).take(MAX_BYTES));
    let Ok(entries) = archive.entries() else { return false };
    depth >= MAX_DEPTH
        || entries.map_while(Result::ok).any(|mut entry| {
            let name = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
            search(Path::new(&name), &mut entry, depth + 1)
        })
}

/// It goes by the strings of the JSON, so that no limit of a parser hides a reference.
fn has_outer_reference(schema: &str) -> bool {
    let strings = Vec::from_iter(pattern!(r#""(?:[^"\\]|\\.)*""#).find_iter(schema));
    let decoded = |string: &str| serde_json::from_str::<String>(string).unwrap_or_else(|_| string.into());
    let draft = pattern!(r"^https?://json-schema\.org/(draft-0[467]/|draft/(2019-09|2020-12)/)?schema#?$");
    strings.iter().zip(strings.iter().skip(1)).any(|(key, value)| {
        schema.get(key.end()..value.start()).is_some_and(|between| between.trim() == ":")
            && match decoded(key.as_str()).as_str() {
                "$ref" | "$dynamicRef" | "$recursiveRef" => !decoded(value.as_str()).starts_with('#'),
                "$schema" => !draft.is_match(&decoded(value.as_str())),
                _ => false,
            }
    })
}
