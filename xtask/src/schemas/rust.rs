//! Reads the structs and enums of generated Rust code, which has each field on a line of its own.

use std::collections::BTreeMap;

pub(super) struct Member<'a> {
    /// The name in JSON if serde renames it, and else the name in Rust.
    pub(super) name: &'a str,
    /// The type of a field, which is empty for a variant.
    pub(super) kind: &'a str,
}

pub(super) struct Declaration<'a> {
    pub(super) is_enum: bool,
    pub(super) members: Vec<Member<'a>>,
}

pub(super) fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

pub(super) fn declarations(source: &str) -> BTreeMap<&str, Declaration<'_>> {
    let (mut all, mut lines) = (BTreeMap::new(), source.lines());
    while let Some(line) = lines.next() {
        let start = line.strip_prefix("pub struct ").or(line.strip_prefix("pub enum "));
        let Some(name) = start.and_then(|rest| rest.strip_suffix(" {")) else { continue };
        let (mut members, mut renamed) = (Vec::new(), None);
        for line in lines.by_ref().take_while(|line| *line != "}").map(str::trim) {
            if line.starts_with("#[serde") {
                renamed = between(line, "rename = \"", "\"").or(between(line, "rename = r#\"", "\"")).or(renamed);
            } else if let Some(member) = line.strip_suffix(',').filter(|_| !line.starts_with("//")) {
                let (own, kind) = member.trim_start_matches("pub ").split_once(": ").unwrap_or((member, ""));
                members.push(Member { name: renamed.take().unwrap_or(own.trim_start_matches("r#")), kind });
            }
        }
        all.insert(name, Declaration { is_enum: line.starts_with("pub enum"), members });
    }
    all
}

/// Writes a Rust type in the notation of the tables. `named` is asked about all that is no standard type.
pub(super) fn notation(kind: &str, named: &mut dyn FnMut(&str) -> String) -> String {
    let (outer, inner) = kind.strip_suffix('>').and_then(|rest| rest.split_once('<')).unwrap_or((kind, ""));
    match outer.rsplit("::").next().unwrap_or(outer) {
        "Option" | "Box" => notation(inner, named),
        "Vec" => format!("[{}]", notation(inner, named)),
        "BTreeMap" => format!("<{}>", notation(inner.split_once(", ").map_or(inner, |(_, value)| value), named)),
        "String" => "string".into(),
        "bool" => "bool".into(),
        "i32" => "int32".into(),
        "i8" | "i16" | "i64" | "u8" | "u16" | "u32" | "u64" => "int".into(),
        "f32" | "f64" => "number".into(),
        "IntOrString" => "int-or-string".into(),
        "Quantity" => "quantity".into(),
        "ByteString" => "base64".into(),
        "Time" | "MicroTime" => "time".into(),
        _ => named(kind),
    }
}
