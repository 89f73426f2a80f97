use crate::kubernetes::rollout::{CheckFinding, CheckRule, Edit, EditKind, Item, RestsOn, Rollout, annotation_pointer};

pub(super) const RULE: CheckRule = CheckRule {
    id: "annotation-misspelt",
    title: "A hook, wave, delete policy or sync option is misspelt",
    detects: "A key or value that Argo CD does not know. It is an error for a hook type, a wave that is no integer, \
              and a slip for a known key or option.",
    why: "Argo CD ignores it in silence: an object with an unknown hook type is never applied, and a wave that is no \
          integer is 0.",
    repair: "Correct the spelling.",
    rests_on: RestsOn::Object,
    check,
};

const KEYS: [&str; 5] = ["hook", "hook-delete-policy", "sync-wave", "sync-options", "compare-options"];
const HOOKS: &str = "PreSync Sync PostSync SyncFail Skip PreDelete PostDelete";
const HELM_HOOKS: &str = "pre-install post-install pre-upgrade post-upgrade pre-delete post-delete pre-rollback \
                          post-rollback test test-success test-failure crd-install";
const POLICIES: &str = "BeforeHookCreation HookSucceeded HookFailed";
const OPTIONS: &str = "Prune=false Prune=confirm Prune=true Delete=false Delete=confirm Delete=true Validate=false \
                       Validate=true SkipDryRunOnMissingResource=true SkipDryRunOnMissingResource=false \
                       ApplyOutOfSyncOnly=true ApplyOutOfSyncOnly=false PruneLast=true PruneLast=false Replace=true \
                       Replace=false Force=true Force=false ServerSideApply=true ServerSideApply=false \
                       FailOnSharedResource=true FailOnSharedResource=false RespectIgnoreDifferences=true \
                       RespectIgnoreDifferences=false CreateNamespace=true CreateNamespace=false \
                       ClientSideApplyMigration=true ClientSideApplyMigration=false PrunePropagationPolicy=foreground \
                       PrunePropagationPolicy=background PrunePropagationPolicy=orphan";

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    for item in rollout.items.iter().copied() {
        for (key, value) in item.at("metadata.annotations").as_map() {
            let (pointer, value) = (annotation_pointer(key), value.as_str());
            findings.extend(match key.strip_prefix("argocd.argoproj.io/") {
                Some("hook") => listed(item, &pointer, value, HOOKS, "hook type").map(|finding| finding.error_if(true)),
                Some("hook-delete-policy") => listed(item, &pointer, value, POLICIES, "delete policy"),
                Some("sync-options") => listed(item, &pointer, value, OPTIONS, "sync option"),
                Some("sync-wave") => value.parse::<i64>().is_err().then(|| {
                    CheckFinding::at(
                        item,
                        &pointer,
                        format!("{} has the sync-wave {value:?}, which is no integer and counts as 0", item.title()),
                        "use an integer",
                    )
                    .error_if(true)
                }),
                None if key == "helm.sh/hook" => listed(item, &pointer, value, HELM_HOOKS, "hook type"),
                _ => KEYS
                    .iter()
                    .map(|known| format!("argocd.argoproj.io/{known}"))
                    .find(|known| key.contains("arg") && (1..=2).contains(&strsim::damerau_levenshtein(known, key)))
                    .map(|known| {
                        CheckFinding::at(
                            item,
                            &pointer,
                            format!("{} has the annotation {key}; did you mean {known}?", item.title()),
                            "correct the key",
                        )
                        .error_if(true)
                    }),
            });
        }
    }
    for app in rollout.apps() {
        let options = (0..).zip(app.strings("spec.syncPolicy.syncOptions"));
        findings.extend(options.filter_map(|(at, option): (usize, _)| {
            let pointer = format!("/spec/syncPolicy/syncOptions/{at}");
            let joined = option.contains(',').then(|| {
                let summary = format!("{} has the sync options {option} in one item, so none counts", app.title());
                CheckFinding::at(app, &pointer, summary, "give each an item of its own").error_if(true)
            });
            joined.or_else(|| listed(app, &pointer, option, OPTIONS, "sync option"))
        }));
    }
    findings
}

/// Checks the comma list `value` against `known`, which is all that it may hold.
fn listed(item: Item<'_>, pointer: &str, value: &str, known: &str, noun: &str) -> Option<CheckFinding> {
    let wrong = value
        .split(',')
        .map(str::trim)
        .find(|word| !word.is_empty() && !known.split_whitespace().any(|known| known == *word))?;
    let distance = |known: &&str| {
        let [known, wrong] = [*known, wrong].map(|word| word.to_lowercase().replace(['-', '_', ' '], ""));
        strsim::damerau_levenshtein(&known, &wrong)
    };
    let meant = known.split_whitespace().min_by_key(distance).filter(|known| distance(known) <= 2);
    let hint = meant.map(|meant| format!("; did you mean {meant}?")).unwrap_or_default();
    let corrected = |meant: &str| {
        let word = |word: &str| if word.trim() == wrong { word.replace(wrong, meant) } else { word.into() };
        Vec::from_iter(value.split(',').map(word)).join(",")
    };
    let edit = meant.map(|meant| Edit {
        place: item.place,
        pointer: pointer.into(),
        change: EditKind::Set(corrected(meant).into()),
    });
    let cure = meant.map_or(format!("remove it, or use a {noun} that Argo CD has"), |meant| format!("write {meant}"));
    Some(
        CheckFinding::at(item, pointer, format!("{} has the unknown {noun} {wrong}{hint}", item.title()), cure)
            .error_if(meant.is_some())
            .fixed_by(edit),
    )
}
