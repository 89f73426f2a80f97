use objects::schema::is_unfilled;

use crate::argocd::kinds::APPLICATION;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "destination-invalid",
    title: "An app's destination names no cluster",
    detects: "A `destination` with both `server` and `name`, with a name where the server's URL belongs, or the other \
              way round.",
    why: "Argo CD finds no such cluster, and never syncs the app.",
    repair: "Give either the URL as `server`, or the cluster's name as `name`.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let finding = |app: Item<'_>| {
        let (server, name) = (app.str("spec.destination.server"), app.str("spec.destination.name"));
        let is_word = |text: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        };
        let (field, why) = match () {
            () if is_unfilled(server) || is_unfilled(name) => return None,
            () if !server.is_empty() && !name.is_empty() => {
                ("name", "has both a server and a name as its destination".into())
            }
            () if is_word(server) => ("server", format!("has {server} as destination.server, where a URL belongs")),
            () if name.starts_with("https://kubernetes.default") => ("name", "has a URL as destination.name".into()),
            () => return None,
        };
        let cure = "give either the URL as server, or the cluster's name as name";
        let finding =
            CheckFinding::at(app, &format!("/spec/destination/{field}"), format!("{} {why}", app.title()), cure);
        Some(finding.error_if(true))
    };
    rollout.apps().filter(|app| app.kind() == APPLICATION).filter_map(finding).collect()
}
