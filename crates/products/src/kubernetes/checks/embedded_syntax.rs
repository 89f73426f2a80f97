use objects::Value;
use objects::text::has_word;

use crate::kubernetes::kinds::{CONFIG_MAP, CRD};
use crate::kubernetes::rollout::schema::dotted;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout, below};

pub(super) const RULE: CheckRule = CheckRule {
    id: "embedded-syntax",
    title: "A text within a manifest is malformed",
    detects: "A shell script in a command or a ConfigMap that leaves a quote, an `if` or a loop open, and YAML or JSON \
              that cannot be parsed, in a ConfigMap's file or in Argo CD's settings.",
    why: "The object is applied, and whatever reads the text then fails.",
    repair: "Correct the text.",
    rests_on: RestsOn::Object,
    check,
};

/// The fields and keys that hold YAML, although their names do not say so.
const YAML_KEYS: &str = "configManagementPlugins dex.config helm.repositories initialRepositories oidc.config oidcConfig \
    repositories repository.credentials repositoryCredentials resource.compareoptions resource.customizations \
    resource.exclusions resource.inclusions resourceCustomizations resourceExclusions resourceInclusions";
const SHELLS: &str = "sh bash ash dash";

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    for item in rollout.applied().filter(|item| item.kind() != CRD) {
        let mut report = |pointer: String, why: String| {
            let summary = format!("{}: {} {why}", item.title(), dotted(&pointer));
            findings.push(CheckFinding::at(item, &pointer, summary, "correct the text"));
        };
        files(item, &mut report);
        let mut scripts = Vec::new();
        commands(&item.manifest.body, &mut Vec::new(), &mut scripts);
        for (pointer, script) in scripts {
            if let Some(open) = scripts::left_open(script) {
                report(pointer, format!("is a shell script in which {open}"));
            }
        }
    }
    findings
}

fn files(item: Item<'_>, report: &mut impl FnMut(String, String)) {
    let (top, is_of_argo_cd) = match item.kind() {
        CONFIG_MAP => ("data", item.name() == "argocd-cm"),
        kind if kind.name == "ArgoCD" => ("spec", true),
        _ => return,
    };
    for (key, value) in item.get(top).as_map() {
        let Value::Text(text) = value else { continue };
        let why = match key.rsplit_once('.').map(|(_, ending)| ending) {
            Some("sh") => scripts::left_open(text).map(|open| format!("is a shell script in which {open}")),
            // A program may fill in a template before it parses the result.
            _ if ["{{", "{%", "<%", "${", "$("].iter().any(|mark| text.contains(mark)) && !is_of_argo_cd => None,
            Some("yaml" | "yml") => yaml_fault(text),
            Some("json") => json_fault(text),
            _ if is_of_argo_cd && has_word(YAML_KEYS, key) => yaml_fault(text),
            _ => None,
        };
        if let Some(why) = why {
            report(below(&format!("/{top}"), key), why);
        }
    }
}

fn yaml_fault(text: &str) -> Option<String> {
    let error = granit_parser::Parser::new_from_str(text).find_map(Result::err)?;
    Some(format!("is no valid YAML: in its line {}, {}", error.marker().line(), error.info()))
}

fn json_fault(text: &str) -> Option<String> {
    // Many programs take comments, and several documents in a row.
    let has_comment = text.lines().any(|line| line.trim_start().starts_with(['/', '#']) || line.contains(" //"));
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let error = documents.find_map(Result::err).filter(|_| !has_comment)?;
    Some(format!("is no valid JSON: {error}"))
}

/// Collects the scripts that a `command` and its `args` hand to a shell, at any depth. A chart's values hold them too.
fn commands<'v>(value: &'v Value, path: &mut Vec<(&'v str, usize)>, found: &mut Vec<(String, &'v str)>) {
    let words = ["command", "args"]
        .into_iter()
        .flat_map(|key| value.get(key).as_list().iter().enumerate().map(move |(at, word)| (key, at, word.as_str())));
    let mut words = words.skip_while(|(.., word)| !has_word(SHELLS, word.rsplit('/').next().unwrap_or(word)));
    let is_flag = |word: &str| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    if words.by_ref().take(4).any(|(.., word)| is_flag(word))
        && let Some((key, at, script)) = words.find(|(.., word)| !word.starts_with('-'))
    {
        let step = |pointer: String, (key, at): &(&str, usize)| {
            if key.is_empty() { format!("{pointer}/{at}") } else { below(&pointer, key) }
        };
        found.push((format!("{}/{key}/{at}", path.iter().fold(String::new(), step)), script));
    }
    let items = value.as_list().iter().enumerate().map(|(at, item)| (("", at), item));
    let inner = items.chain(value.as_map().iter().map(|(key, inner)| ((key.as_str(), 0), inner)));
    for (step, inner) in inner.filter(|(_, inner)| matches!(inner, Value::Map(_) | Value::List(_))) {
        path.push(step);
        commands(inner, path, found);
        path.pop();
    }
}
