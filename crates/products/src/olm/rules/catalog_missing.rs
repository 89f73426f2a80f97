use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Lookup};
use objects::Object;
use objects::text::{enumerate, nearest};

use crate::olm::kinds::{CATALOG_SOURCE, OPERATOR_GROUP, SUBSCRIPTION};

pub(super) const RULE: Rule = Rule {
    id: "catalog-missing",
    title: "A Subscription names a catalog that is missing or empty",
    detects: "A resolution error that says `no operators found from catalog`. The Subscription that the message \
              names is the cause; its neighbours are listed as blocked. If the OperatorGroup hides the global \
              catalog that it names, the group is the cause.",
    why: "Resolution is per namespace: one Subscription that cannot be satisfied stops all the others there, \
          and OLM writes the same error on each.",
    repair: "Correct `source` and `sourceNamespace`, or create the catalog.",
    subjects: Subjects::Unready(&[SUBSCRIPTION]),
    check: Check::One(check),
};

const EXCLUDES_GLOBAL: &str = "olm.operatorframework.io/exclude-global-namespace-resolution";

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let (culprit, error) = super::culprit(cx, object, "no operators found from catalog")?;
    let (namespace, name) = culprit.catalog();
    let catalog = cx.lookup(CATALOG_SOURCE, namespace, name);
    // A catalog in any other namespace but the global one is invisible to the Subscription.
    let is_visible = |namespace: &str| [culprit.namespace(), "openshift-marketplace", "olm"].contains(&namespace);
    let hiding =
        cx.within(OPERATOR_GROUP, culprit.namespace()).find(|one| one.annotation(EXCLUDES_GLOBAL) == Some("true"));
    if let Some(group) = hiding.filter(|_| namespace != culprit.namespace() && is_visible(namespace)) {
        let summary = format!(
            "{} hides CatalogSource {namespace}/{name} from Subscription {}, by its annotation {EXCLUDES_GLOBAL}",
            group.title(),
            culprit.name()
        );
        return Some(
            Finding::on(group, summary)
                .evidence(group, format!("metadata.annotations[{EXCLUDES_GLOBAL}]"), "true")
                .condition(object, error)
                .change("remove that annotation, or give the Subscription a catalog in its own namespace"),
        );
    }
    let state = match catalog {
        Lookup::Found(_) if !is_visible(namespace) => "is in a namespace that it cannot see",
        Lookup::Found(_) => "offers no operator",
        Lookup::Absent => "does not exist",
        Lookup::Unknown => "is missing or empty",
    };
    let others = cx.all(CATALOG_SOURCE).filter(|other| is_visible(other.namespace()) && catalog.found().is_none());
    let similar = nearest(name, others.clone().map(|other| other.name()))
        .and_then(|near| others.clone().find(|other| other.name() == near));
    let hint = similar.map(|other| format!("; did you mean {}?", other.id().path())).unwrap_or_default();
    Some(
        Finding::on(
            culprit.0,
            format!("Subscription {} names CatalogSource {namespace}/{name}, which {state}{hint}", culprit.name()),
        )
        .field(culprit.0, "spec.source")
        .condition(object, error)
        .may_settle()
        .when(catalog.found().is_some_and(|catalog| cx.is_unready(catalog)), Finding::unless_waiting)
        .evidence(culprit.0, "catalogs in sight", enumerate(others.map(|other| other.id().path())))
        .change("correct spec.source and spec.sourceNamespace, or declare the CatalogSource"),
    )
}
