use objects::schema::is_unfilled;
use objects::text::{enumerate_up_to, mentions};
use objects::{Kind, Value};

use crate::kubernetes::kinds::{CONFIG_MAP, SECRET};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout, values_at};
use crate::kubernetes::views::produced_secret;

pub(super) const RULE: CheckRule = CheckRule {
    id: "key-absent",
    title: "A pod names a key that its Secret or ConfigMap lacks",
    detects: "A variable or a volume's item that names a key of an object of the tree, which has other keys and which no \
              script mentions. The keys of a SealedSecret or an ExternalSecret count. A `subPath` is a warning.",
    why: "The container is never created.",
    repair: "Correct the key, or add it.",
    rests_on: RestsOn::Neighbours,
    check,
};

/// A key that a pod takes from a Secret or a ConfigMap.
struct Wanted<'a> {
    kind: Kind<'static>,
    name: &'a str,
    key: &'a str,
    pointer: String,
}

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let makers = Vec::from_iter(rollout.applied().filter(|item| produced_secret(item).is_some()));
    let mut findings = Vec::new();
    for (user, (pointer, pod)) in rollout.synced().filter_map(|item| Some((item, item.pod()?))) {
        findings.extend(wanted_by(pod, pointer).iter().filter_map(|wanted| judge(rollout, &makers, user, wanted)));
    }
    findings
}

fn wanted_by<'a>(pod: &'a Value, pointer: &str) -> Vec<Wanted<'a>> {
    let mut all = Vec::new();
    let containers =
        Vec::from_iter(["initContainers/*", "containers/*"].iter().flat_map(|path| values_at(pod, pointer, path)));
    let mounts = Vec::from_iter(containers.iter().flat_map(|(at, one)| values_at(one, at, "volumeMounts/*")));
    for (kind, field, name_key) in [(SECRET, "secret", "secretName"), (CONFIG_MAP, "configMap", "name")] {
        let mut want = |name: &'a str, found: Vec<(String, &'a Value)>| {
            all.extend(found.into_iter().map(|(pointer, key)| Wanted { kind, name, key: key.as_str(), pointer }));
        };
        let variables =
            containers.iter().flat_map(|(at, one)| values_at(one, at, &format!("env/*/valueFrom/{field}KeyRef")));
        for (at, reference) in variables.filter(|(_, reference)| !reference.flag("optional")) {
            want(reference.str("name"), values_at(reference, &at, "key"));
        }
        for (at, volume) in values_at(pod, pointer, "volumes/*") {
            let Some(source) = Some(volume.get(field)).filter(|one| one.has(name_key) && !one.flag("optional")) else {
                continue;
            };
            want(source.str(name_key), values_at(source, &format!("{at}/{field}"), "items/*/key"));
            for (at, mount) in
                mounts.iter().filter(|(_, one)| one.get("name") == volume.get("name") && !source.has("items"))
            {
                want(source.str(name_key), values_at(mount, at, "subPath"));
            }
        }
    }
    all
}

/// The keys of the Secret that an object makes. There are none if they cannot all be known.
fn keys_made_by(maker: &Value) -> Vec<&str> {
    let keys_at = |path| maker.at(path).as_map().iter().map(|(key, _)| key.as_str());
    match maker.str("kind") {
        "SealedSecret" => keys_at("spec.encryptedData").chain(keys_at("spec.template.data")).collect(),
        "ExternalSecret" if !["spec.dataFrom", "spec.target.template"].iter().any(|path| maker.has(path)) => {
            maker.list("spec.data").iter().map(|entry| entry.str("secretKey")).collect()
        }
        _ => Vec::new(),
    }
}

fn judge(rollout: &Rollout<'_>, makers: &[Item<'_>], user: Item<'_>, wanted: &Wanted<'_>) -> Option<CheckFinding> {
    let Wanted { kind, name, key, pointer } = wanted;
    let objects: Vec<_> = rollout.named(*kind, name).filter(|one| one.namespace() == user.namespace()).collect();
    let entries = objects.iter().flat_map(|one| ["data", "stringData", "binaryData"].map(|part| one.get(part)));
    let mut keys: Vec<_> = entries.flat_map(Value::as_map).map(|(key, _)| key.as_str()).collect();
    let makes_it =
        |one: &&Item<'_>| *kind == SECRET && one.namespace() == user.namespace() && produced_secret(one) == Some(name);
    for maker in makers.iter().filter(makes_it) {
        let is_merged = maker.str("spec.target.creationPolicy") == "Merge"
            || !maker.annotation("sealedsecrets.bitnami.com/patch").is_empty();
        keys.extend(Some(keys_made_by(maker)).filter(|keys| !keys.is_empty() && !is_merged)?);
    }
    if keys.is_empty() || key.is_empty() || keys.contains(key) || keys.iter().chain([key]).any(|key| is_unfilled(key)) {
        return None;
    }
    if rollout.scripts_mention(name)
        || objects.iter().any(|one| mentions(&one.get("metadata").to_string(), &["inject", "generat", "replicat"]))
    {
        return None;
    }
    let summary =
        format!("{} needs key {key} of {} {name}, which has {}", user.label(), kind.name, enumerate_up_to(6, keys));
    // For a `subPath` that is not there, the kubelet mounts an empty folder.
    let is_sure = !pointer.ends_with("/subPath") && !rollout.lacks_values(user);
    Some(CheckFinding::at(user, pointer, summary, "correct the key, or add it").error_if(is_sure))
}
