//! The types of custom resources, from the crates that kopium has generated. Equal types are written once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::rust::{Declaration, Member, between, declarations, notation};
use super::{entry, field, rust_files};

/// A type with at most this many characters is written where it is used.
const MAX_INLINE: usize = 40;

/// The crates have plain strings for these fields: the end of a group, the form, and the fields' names.
const FORMS: [(&str, &str, &str); 4] = [
    ("toolkit.fluxcd.io", "duration", "interval timeout retryInterval"),
    ("cert-manager.io", "duration", "duration renewBefore"),
    ("external-secrets.io", "duration", "refreshInterval"),
    ("monitoring.coreos.com", "long-duration", "interval scrapeTimeout for keep_firing_for"),
];

/// The form of the field `url` in the sources of Flux.
const URLS: [(&str, &str); 3] =
    [("GitRepositorySpec", "git-url"), ("HelmRepositorySpec", "chart-url"), ("OciRepositorySpec", "oci-url")];

/// The crates do not tell whether a required field has a default. For these groups, a test on the real CRDs shows that
/// only the provider of a signature has one.
const TESTED: [&str; 4] =
    ["argoproj.io", "helm.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io", "source.toolkit.fluxcd.io"];

struct Writer<'a> {
    group: &'a str,
    declared: &'a BTreeMap<&'a str, Declaration<'a>>,
    /// The name of each type that has been written, by its fields.
    names: &'a mut BTreeMap<String, String>,
}

pub(super) fn table(sources: &[PathBuf]) -> Result<String> {
    let (mut kinds, mut names) = (Vec::new(), BTreeMap::new());
    let files = sources.iter().map(|source| rust_files(&source.join("src"))).collect::<Result<Vec<_>>>()?;
    for file in files.concat() {
        let source = std::fs::read_to_string(file)?;
        let Some((_, resource)) = source.split_once("\n#[kube(group") else { continue };
        let setting = |start: &str| between(resource, start, "\"").unwrap_or_default();
        let (group, version, kind) = (setting(" = \""), setting("version = \""), setting("kind = \""));
        let mut writer = Writer { group, declared: &declarations(&source), names: &mut names };
        let spec = writer.named(between(resource, "\npub struct ", " ").unwrap_or_default());
        // The crates know only `spec`, and some kinds have their fields beside it.
        let fields = if spec == "{*}" { "*".into() } else { format!("spec:{spec}") };
        kinds.push(entry(&format!("{group}/{version}:{kind}"), &fields));
    }
    ensure!(BTreeSet::from_iter(names.values()).len() == names.len(), "two types have the same checksum");
    let mut types = Vec::from_iter(names.iter().map(|(fields, name)| entry(name, fields)));
    types.sort();
    Ok(kinds.concat() + &types.concat())
}

impl Writer<'_> {
    fn named(&mut self, name: &str) -> String {
        let Some(declaration) = self.declared.get(name) else { return "any".into() };
        if declaration.is_enum {
            let options = Vec::from_iter(declaration.members.iter().map(|member| member.name));
            let is_word = |option: &&str| !option.contains([' ', '|', '(', ')']) && option.parse::<f64>().is_err();
            return if options.iter().all(is_word) { format!("({})", options.join("|")) } else { "any".into() };
        }
        let fields = Vec::from_iter(declaration.members.iter().map(|member| self.field(name, member))).join(" ");
        match fields.len() {
            // A struct without fields may stand for an object that keeps whatever it is given.
            0 => "{*}".into(),
            1..=MAX_INLINE => format!("{{{fields}}}"),
            _ => {
                let new = format!("{}.{:06x}", last_word(name), checksum(&fields));
                self.names.entry(fields).or_insert(new).clone()
            }
        }
    }

    fn field(&mut self, owner: &str, member: &Member<'_>) -> String {
        let kind = notation(member.kind, &mut |name| self.named(name));
        let form = FORMS.iter().find(|(group, _, names)| {
            kind == "string" && self.group.ends_with(group) && names.split(' ').any(|name| name == member.name)
        });
        let kind = match (member.name, kind.as_str()) {
            ("requests" | "limits", "<int-or-string>") => "<quantity>",
            ("capacity" | "cacheCapacity" | "sizeLimit", "int-or-string") => "quantity",
            ("url", "string") => {
                URLS.iter().find(|(name, _)| name.eq_ignore_ascii_case(owner)).map_or("string", |(_, form)| form)
            }
            (_, "<any>") => "{*}",
            (_, other) => form.map_or(other, |(_, form, _)| form),
        };
        let has_default = owner.ends_with("Verify") && member.name == "provider";
        let presence = match member.kind.starts_with("Option<") || has_default {
            true => "",
            false if TESTED.iter().any(|group| self.group.ends_with(group)) => "!",
            false => "?",
        };
        field(member.name, kind, presence)
    }
}

fn last_word(name: &str) -> &str {
    name.rfind(char::is_uppercase).and_then(|start| name.get(start..)).unwrap_or(name)
}

/// 24 bits of FNV-1a, so that a type keeps its name for as long as it keeps its fields.
fn checksum(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)) >> 8
}
