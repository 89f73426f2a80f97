use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::change::{Action, Step};
use objects::Object;
use objects::text::{between, mentions};

use crate::argocd::app::App;
use crate::argocd::kinds::APPLICATION;
use crate::argocd::sync::argocd_command;
use crate::kubernetes::gist;

pub(super) const RULE: Rule = Rule {
    id: "repository-unreachable",
    title: "Argo CD cannot fetch the repository",
    detects: "An error that shows a network, certificate or credential failure on the way to a source. All apps of \
              one repository are one cause.",
    why: "The app keeps its last health, often Healthy, while no commit can reach the cluster.",
    repair: "Repair the credentials, the certificate or the route, then refresh.",
    subjects: Subjects::Unready(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(_: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let fragments = [
        "failed to list refs",
        "authentication required",
        "authentication failed",
        "repository not found",
        "repository not accessible",
        "could not read username",
        "ssh: handshake failed",
        "permission denied (publickey",
        "failed to fetch",
        "unable to access",
        "failed to get git client",
    ];
    // These renderers run after the repository was fetched, so their network errors are about other servers.
    let renderers = ["kustomize build", "helm dependency"];
    let error =
        app.errors().find(|error| mentions(error.message(), &fragments) && !mentions(error.message(), &renderers))?;
    let position = between(error.message(), "for source ", " of ").and_then(|number| number.parse::<usize>().ok());
    let source = app.origins().get(position.unwrap_or(1).saturating_sub(1));
    // A hydrator may write to another repository than it reads from, and the app is compared with what it wrote.
    let url = app.text("spec.sourceHydrator.syncSource.repoURL").or(source.map(|source| source.str("repoURL")));
    let url = url.unwrap_or_default();
    let text = gist(error.message());
    Some(
        Finding::on(object, format!("Argo CD cannot fetch {url}: {}", text.rsplit(": ").next().unwrap_or(text)))
            .may_settle()
            .one_per(format!("{}/{url}", app.control_plane()))
            .condition(object, error)
            .automate([Step::new(object, Action::Refresh { hard: true }, "the repository may be back")])
            .say(format!(
                "Check the URL, its repository Secret in {} and the way to it from the repo server",
                app.control_plane()
            ))
            .run("Fetch again", format!("{} --hard-refresh", argocd_command("get", app))),
    )
}
