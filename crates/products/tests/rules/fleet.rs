//! One graph over a hub and its spokes.

use analysis::guard::refusal;
use analysis::{Inventory, Snapshot, diagnose_fleet};
use api::change::{Action, Step};
use objects::ObjectRef;
use refloat_products::kubernetes::DEPLOYMENT;

use crate::cases::bases;
use crate::fixture::{headlines, merge, options, snapshot, yaml};

/// A hub whose app deploys to `prod`. The hub has a healthy Deployment of the same name as the app's.
fn hub() -> Snapshot {
    let mut cluster = bases(&["app", "web"]);
    let remote = "Application argocd/shop: {spec: {destination: {server: null, name: prod}}, status: {health: {status: Degraded}}}";
    merge(&mut cluster, &yaml(remote));
    snapshot(&cluster)
}

#[test]
fn an_app_leads_to_the_cause_on_its_own_spoke_and_on_no_other() {
    let (hub, spoke) = (hub(), snapshot(&bases(&["web", "web-down", "web-crashing"])));
    let report = diagnose_fleet(&hub, &[("prod", &spoke), ("test", &spoke)], &options()).report;
    assert_eq!(
        headlines(&report),
        [
            "error crash-loop Deployment shop/web on cluster prod",
            "error crash-loop Deployment shop/web on cluster test"
        ]
    );
    let chain = |index: usize| Vec::from_iter(report.causes[index].chain.iter().map(|link| link.object.to_string()));
    assert_eq!(chain(0), ["Application argocd/shop", "Deployment shop/web on cluster prod"]);
    assert_eq!(chain(1), ["Deployment shop/web on cluster test"]);
    assert_ne!(report.causes[0].id, report.causes[1].id);
}

#[test]
fn a_step_for_a_spoke_is_refused_on_the_hub() {
    let hub = hub();
    let web = ObjectRef::new(DEPLOYMENT, "shop", "web");
    let refused = |id| refusal(&Inventory::new(&hub), &Step::on_name(id, Action::Restart { at: None }, "")).is_some();
    assert!(refused(web.in_cluster("prod")));
    assert!(!refused(web));
}
