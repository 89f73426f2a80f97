use crate::kubernetes::rollout::{CheckFinding, CheckRule, Edit, EditKind, Item, RestsOn, Rollout};
use crate::olm::kinds::{CATALOG_SOURCE, OPERATOR_GROUP, SUBSCRIPTION};

pub(super) const RULE: CheckRule = CheckRule {
    id: "catalog-missing",
    title: "A Subscription names an unknown catalog",
    detects: "A catalog that is neither in the tree nor one of OpenShift's. It is an error if the name or namespace is \
              a slip for a known one, or if the catalog is in a namespace that the Subscription cannot see.",
    why: "The Subscription never resolves.",
    repair: "Declare the CatalogSource, or correct `source` or `sourceNamespace`.",
    rests_on: RestsOn::Object,
    check,
};

const GLOBAL: &str = "openshift-marketplace";
const EXCLUDE_GLOBAL: &str = "olm.operatorframework.io/exclude-global-namespace-resolution";
const BUILT_IN: [&str; 4] = ["redhat-operators", "certified-operators", "community-operators", "redhat-marketplace"];

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let declared = rollout.all(CATALOG_SOURCE).map(|catalog| (catalog.manifest.namespace(), catalog.manifest.name()));
    let known: Vec<_> =
        declared.chain(BUILT_IN.map(|name| (GLOBAL, name))).chain([("olm", "operatorhubio-catalog")]).collect();
    let unknown = |subscription: Item<'_>| {
        let (name, namespace) = (subscription.text("spec.source")?, subscription.str("spec.sourceNamespace"));

        let finding = |pointer, why: String, cure: &str| {
            CheckFinding::at(
                subscription,
                pointer,
                format!("{} names catalog {namespace}/{name}, {why}", subscription.title()),
                cure,
            )
        };
        if known.contains(&(namespace, name)) && ![GLOBAL, "olm", "", subscription.namespace()].contains(&namespace) {
            let cure = format!("move the catalog to {GLOBAL}, or to the Subscription's namespace");
            let why = "which serves only its own namespace".into();
            return Some(finding("/spec/sourceNamespace", why, &cure).error_if(!subscription.namespace().is_empty()));
        }
        let hides_global = |group: Item<'_>| {
            group.namespace() == subscription.namespace() && group.annotation(EXCLUDE_GLOBAL) == "true"
        };
        if namespace == GLOBAL && namespace != subscription.namespace() && rollout.all(OPERATOR_GROUP).any(hides_global)
        {
            let cure = format!("use a catalog of its own namespace, or remove {EXCLUDE_GLOBAL} from the OperatorGroup");
            return Some(
                finding("/spec/sourceNamespace", "which its OperatorGroup hides".into(), &cure).error_if(true),
            );
        }
        if known.contains(&(namespace, name)) || known.contains(&("", name)) || rollout.scripts_mention(name) {
            return None;
        }
        let slip = known.iter().find(|(_, other)| {
            strsim::damerau_levenshtein(other, name) <= 2 && !name.ends_with(|c: char| c.is_ascii_digit())
        });
        match slip {
            Some((home, other)) if *other == name => Some(
                finding("/spec/sourceNamespace", format!("which is in {home}"), "correct sourceNamespace")
                    .error_if(true),
            ),
            Some((_, other)) => {
                let edit = Edit {
                    place: subscription.place,
                    pointer: "/spec/source".into(),
                    change: EditKind::Set((*other).into()),
                };
                Some(
                    finding("/spec/source", format!("which does not exist; did you mean {other}?"), "correct source")
                        .error_if(true)
                        .fixed_by([edit]),
                )
            }
            None => rollout.covers(namespace).then(|| {
                finding(
                    "/spec/source",
                    "which is not in the tree".into(),
                    "declare the CatalogSource, or make sure that the cluster has it",
                )
            }),
        }
    };
    rollout.all(SUBSCRIPTION).filter_map(unknown).collect()
}
