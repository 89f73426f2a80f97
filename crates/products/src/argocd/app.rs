//! Argo CD's Application.

use std::collections::BTreeSet;
use std::time::Duration;

use analysis::{Inventory, Lookup, Origin, Snapshot};
use api::change::Action;
use jiff::Timestamp;
use objects::time::elapsed;
use objects::{Condition, Kind, Object, ObjectRef, Value};

use super::hook::SYNC_OPTIONS;
use crate::kubernetes::view;

view!(App);

/// An entry of `status.resources`, or of the last operation's results.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a>(pub &'a Value);

/// The sources of an Application, live or declared, or of the template of a set. With `sources`, Argo CD ignores
/// `source`.
pub fn sources(app: &Value) -> &[Value] {
    match app.list("spec.sources") {
        [] if app.has("spec.source") => std::slice::from_ref(app.at("spec.source")),
        sources => sources,
    }
}

pub fn auto_syncs(app: &Value) -> bool {
    app.has("spec.syncPolicy.automated") && app.str("spec.syncPolicy.automated.enabled") != "false"
}

impl<'a> App<'a> {
    pub const HOOK_FINALIZER: &'static str = api::change::HOOK_FINALIZER;

    /// With this finalizer, or a variant of it, deleting an app deletes its objects.
    pub const CASCADE: &'static str = "resources-finalizer.argocd.argoproj.io";

    pub const REFRESH: &'static str = "argocd.argoproj.io/refresh";

    /// Whether the destination is the snapshot's cluster. Other apps must not be judged by its objects.
    pub fn deploys_to(self, snapshot: &Snapshot) -> bool {
        if self.is_guest() || snapshot.links.aliases.contains(self.destination()) {
            return true;
        }
        match (self.text("spec.destination.server"), self.text("spec.destination.name")) {
            (Some(server), _) => {
                is_same_server(server, "https://kubernetes.default.svc")
                    || snapshot.facts.server.as_deref().is_some_and(|own| is_same_server(own, server))
            }
            (None, name) => name.is_none_or(|name| name == "in-cluster"),
        }
    }

    /// Whether this is the copy of a hub's app in the snapshot of its spoke.
    pub fn is_guest(self) -> bool {
        !self.id().cluster.is_empty()
    }

    pub fn destination(self) -> &'a str {
        self.0.text("spec.destination.server").unwrap_or(self.0.str("spec.destination.name"))
    }

    /// The namespace of the Argo CD instance that runs the app.
    pub fn control_plane(self) -> &'a str {
        self.0.text("status.controllerNamespace").unwrap_or(self.0.namespace())
    }

    /// The name by which tracking marks refer to the app.
    pub fn instance_name(self) -> String {
        if self.control_plane() == self.namespace() {
            self.name().into()
        } else {
            format!("{}_{}", self.namespace(), self.name())
        }
    }

    pub fn project(self) -> &'a str {
        self.0.text("spec.project").unwrap_or("default")
    }

    pub fn sources(self) -> &'a [Value] {
        sources(self.0)
    }

    /// The sources that people edit. An app with a source hydrator syncs from a branch that Argo CD renders from them.
    pub fn origins(self) -> &'a [Value] {
        let dry = self.0.at("spec.sourceHydrator.drySource");
        if dry.is_null() { self.sources() } else { std::slice::from_ref(dry) }
    }

    /// The source hydrator's last attempt, if it is in this phase. The status stays when the hydrator is taken out.
    pub fn hydration(self, phase: &str) -> Option<&'a Value> {
        let attempt = self.0.at("status.sourceHydrator.currentOperation");
        (self.has("spec.sourceHydrator") && attempt.str("phase") == phase).then_some(attempt)
    }

    pub fn sync_status(self) -> &'a str {
        self.0.str("status.sync.status")
    }

    pub fn health(self) -> &'a str {
        self.0.str("status.health.status")
    }

    pub fn auto_syncs(self) -> bool {
        auto_syncs(self.0)
    }

    pub fn is_skipped(self) -> bool {
        // These are the spellings that Go takes for true.
        matches!(self.annotation("argocd.argoproj.io/skip-reconcile"), Some("1" | "t" | "T" | "true" | "True" | "TRUE"))
    }

    /// The app's error conditions. Argo CD's conditions have no status, and count as true for as long as they are
    /// there.
    pub fn errors(self) -> impl Iterator<Item = Condition<'a>> {
        self.0.conditions().filter(|condition| condition.name().ends_with("Error"))
    }

    pub fn operation_phase(self) -> &'a str {
        self.0.str("status.operationState.phase")
    }

    pub fn operation_message(self) -> &'a str {
        self.0.str("status.operationState.message")
    }

    pub fn operation_started(self) -> Option<Timestamp> {
        self.time("status.operationState.startedAt")
    }

    pub fn is_syncing(self) -> bool {
        matches!(self.operation_phase(), "Running" | "Terminating")
    }

    /// Whether someone asked the last operation to end.
    pub fn was_stopped(self) -> bool {
        let was_ended =
            self.operation_phase() == "Terminating" || self.operation_message().starts_with("Operation terminat");
        was_ended && !self.has_timed_out()
    }

    /// Whether the controller has ended the last operation for taking longer than its sync timeout.
    pub fn has_timed_out(self) -> bool {
        let message = self.operation_message();
        message.contains("triggered by controller sync timeout") || message.contains("is terminating due to timeout")
    }

    /// Whether a sync deletes and recreates objects, as far as the app and its live objects show.
    pub fn replaces_objects(self, inventory: &Inventory<'a>) -> bool {
        let is_forceful = |options: &str| options.contains("Replace=true") || options.contains("Force=true");
        let rows = self.resources().filter(|row| !row.is_hook());
        // A dump is asked only about objects that it holds, since each missing kind would add a gap to the report.
        let is_there = |row: &Row<'a>| inventory.get(row.kind(), row.namespace_in(inventory), row.name()).is_some();
        let is_at_hand = |row: &Row<'a>| inventory.facts.origin == Origin::Live || is_there(row);
        let live = rows.filter(is_at_hand).filter_map(|row| self.live(inventory, row).found());
        let own = live.filter_map(|object| object.annotation("argocd.argoproj.io/sync-options"));
        self.strings("spec.syncPolicy.syncOptions").chain(own).any(is_forceful)
    }

    /// The objects that someone has changed in the cluster since Argo CD applied them, and that a sync would put back.
    /// There are none while self-heal is at work, since no such change is meant to last then.
    pub fn changed_by_hand(self, snapshot: &Snapshot) -> Vec<Row<'a>> {
        if self.auto_syncs() && self.flag("spec.syncPolicy.automated.selfHeal") && !self.is_failing() {
            return Vec::new();
        }
        let has_ended_at_newest_commit = !self.is_syncing() && !self.has_newer_commit();
        let was_applied = |row: Row<'a>| {
            // A sync by hand may have covered only some objects.
            (self.auto_syncs() && self.operation_phase() == "Succeeded")
                || self.results().any(|done| done.is(row) && done.0.str("status") == "Synced")
        };
        let differs_from_last_applied = |row: Row<'a>| {
            let live = snapshot.get(row.kind(), row.namespace_in(snapshot), row.name());
            self.deploys_to(snapshot) && live.is_some_and(|live| live.has("refloat.drift.changed"))
        };
        let differing = self.resources().filter(|row| row.is_out_of_sync() && !row.needs_pruning());
        differing
            .filter(|&row| (has_ended_at_newest_commit && was_applied(row)) || differs_from_last_applied(row))
            .collect()
    }

    /// Whether the app is deleted, and Argo CD has PreDelete or PostDelete hooks to run for it.
    pub fn has_delete_hooks(self) -> bool {
        let finalizers = ["pre-delete-finalizer.argocd.argoproj.io", "post-delete-finalizer.argocd.argoproj.io"];
        self.is_terminating() && self.finalizers().any(|name| finalizers.contains(&name))
    }

    /// Whether deleting the app deletes its objects.
    pub fn cascades(self) -> bool {
        self.finalizers().any(|name| name.starts_with(App::CASCADE))
    }

    /// The value that a sync option, such as `Prune`, has for one of the app's objects. Its own beats the app's.
    pub fn sync_option(self, object: &'a Object, name: &str) -> Option<&'a str> {
        own_sync_option(object, name).or_else(|| option_value(self.0.strings("spec.syncPolicy.syncOptions"), name))
    }

    /// Whether a sync may delete a row's object and create it again. Argo CD takes `Force` only from the object. Alone
    /// it applies when a change is refused, and with `Replace` always.
    pub fn recreates(self, row: Row<'_>, object: &'a Object) -> bool {
        let replaces = self.sync_option(object, "Replace") == Some("true");
        own_sync_option(object, "Force") == Some("true") && (replaces || row.is_out_of_sync())
    }

    /// The objects that Git has dropped. A live hook is marked for pruning too, but no sync prunes it.
    pub fn dropped(self) -> impl Iterator<Item = Row<'a>> + Clone {
        self.resources().filter(|row| row.needs_pruning() && !row.is_hook())
    }

    /// Whether a sync of the app has ever gone through, so that what it deploys may be in use.
    pub fn has_been_deployed(self) -> bool {
        let has_failed = matches!(self.operation_phase(), "Failed" | "Error") || self.is_syncing();
        // With no history kept, a sync that failed cannot be told from a first one.
        let keeps_no_history = self.int("spec.revisionHistoryLimit") == Some(0) && !self.operation_phase().is_empty();
        !self.list("status.history").is_empty()
            || keeps_no_history
            || self.operation_phase() == "Succeeded"
            || (self.sync_status() == "Synced" && (self.health() == "Healthy" || !has_failed))
    }

    pub fn is_retrying(self) -> bool {
        self.is_syncing() && self.count("status.operationState.retryCount") > 0
    }

    /// Whether the last sync failed in a way that still counts. Hooks have no sync status, so one that failed stays
    /// failed in a Synced app, whatever is committed, until someone syncs.
    pub fn has_failed(self) -> bool {
        let failed = matches!(self.operation_phase(), "Failed" | "Error");
        let hook_failed = || self.failed_results().any(Row::is_hook);
        failed && (self.sync_status() == "OutOfSync" || hook_failed())
    }

    /// The commits that the last operation synced, one per source.
    pub fn operation_revisions(self) -> Vec<&'a str> {
        let result = revisions(self.0.at("status.operationState.syncResult"));
        if result.is_empty() { revisions(self.0.at("status.operationState.operation.sync")) } else { result }
    }

    /// The commits that the sources point at now.
    pub fn revisions(self) -> Vec<&'a str> {
        revisions(self.0.at("status.sync"))
    }

    pub fn has_newer_commit(self) -> bool {
        let (then, now) = (self.operation_revisions(), self.revisions());
        // While a source cannot be resolved, its status holds the branch name instead of a commit.
        self.sync_status() != "Unknown" && !then.is_empty() && !now.is_empty() && then != now
    }

    /// A full sync of the app as it is seen now, which prunes nothing.
    pub fn sync_action(self) -> Action {
        self.sync_to(Vec::new(), true)
    }

    /// A sync to one commit for each source. With `always`, it runs even if the app turns out to be in sync.
    pub fn sync_to(self, revisions: Vec<String>, always: bool) -> Action {
        Action::Sync { after: self.operation_started(), revisions, prune: false, extras: Vec::new(), always }
    }

    /// Whether self-heal is applying one commit again and again. Its count is kept for as long as the commit stays,
    /// so it shows a loop only while the last attempt is fresh. By default the attempts are at most five minutes apart.
    pub fn keeps_healing(self, snapshot: &Snapshot) -> bool {
        const LONGEST_PAUSE: Duration = Duration::from_secs(20 * 60);
        let now = self.time("status.reconciledAt").or(snapshot.facts.captured_at);
        let pause = self.time("status.operationState.finishedAt").zip(now).map(|(then, now)| elapsed(then, now));
        self.count("status.operationState.operation.sync.autoHealAttemptsCount") >= 2
            && pause.is_none_or(|pause| pause <= LONGEST_PAUSE)
    }

    pub fn resources(self) -> impl Iterator<Item = Row<'a>> + Clone {
        self.0.list("status.resources").iter().map(Row)
    }

    pub fn results(self) -> impl Iterator<Item = Row<'a>> + Clone {
        self.0.list("status.operationState.syncResult.resources").iter().map(Row)
    }

    /// What the running operation waits for. Rows of a finished one stay `Running`, and mean nothing.
    pub fn awaited(self) -> impl Iterator<Item = Row<'a>> + Clone {
        // An operation that is Running and has an end time is pausing before a retry.
        let is_under_way = self.is_syncing() && !self.has("status.operationState.finishedAt");
        let waits_for_deletion = self.operation_message().contains("waiting for deletion of");
        self.results().filter(move |row| {
            let pruned = row.0.str("status") == "Pruned";
            is_under_way && if pruned { waits_for_deletion } else { row.0.str("hookPhase") == "Running" }
        })
    }

    pub fn failed_results(self) -> impl Iterator<Item = Row<'a>> + Clone {
        self.results()
            .filter(|row| row.0.str("status") == "SyncFailed" || matches!(row.0.str("hookPhase"), "Failed" | "Error"))
    }

    /// Whether the last operation's failures still stand.
    pub fn is_failing(self) -> bool {
        self.is_syncing() || self.has_failed()
    }

    /// The resources that are declared and have not been reached by the last operation.
    pub fn unapplied(self) -> impl Iterator<Item = Row<'a>> + Clone {
        let done = self.results().filter(|row| row.0.str("status") == "Synced");
        // Results give cluster-scoped objects a namespace, and the resource list does not.
        let applied: BTreeSet<_> =
            done.flat_map(|row| [row.namespace(), ""].map(|namespace| (row.kind(), namespace, row.name()))).collect();
        let is_applied = move |row: &Row<'a>| applied.contains(&(row.kind(), row.namespace(), row.name()));
        self.resources().filter(move |row| row.is_out_of_sync() && !row.needs_pruning() && !is_applied(row))
    }

    /// The live object behind a row. For an app that deploys elsewhere it is unknown.
    pub fn live(self, inventory: &Inventory<'a>, row: Row<'a>) -> Lookup<'a> {
        if !self.deploys_to(inventory) {
            return Lookup::Unknown;
        }
        inventory.lookup(row.kind(), row.namespace_in(inventory), row.name())
    }
}

/// The value of a sync option in an object's own annotation.
pub fn own_sync_option<'a>(object: &'a Object, name: &str) -> Option<&'a str> {
    option_value(object.annotation(SYNC_OPTIONS)?.split(','), name)
}

/// Whether two URLs name one API server.
pub(super) fn is_same_server(one: &str, other: &str) -> bool {
    fn host(url: &str) -> &str {
        let url = url.trim_end_matches('/');
        url.strip_suffix(":443").unwrap_or(url).trim_end_matches(".cluster.local")
    }
    host(one) == host(other)
}

fn option_value<'a>(mut options: impl Iterator<Item = &'a str>, name: &str) -> Option<&'a str> {
    options.find_map(|option| option.trim().strip_prefix(name)?.strip_prefix('='))
}

fn revisions(holder: &Value) -> Vec<&str> {
    match holder.list("revisions") {
        [] => holder.text("revision").into_iter().collect(),
        several => several.iter().map(Value::as_str).collect(),
    }
}

impl<'a> Row<'a> {
    pub fn kind(self) -> Kind<'a> {
        Kind::new(self.0.str("group"), self.0.str("kind"))
    }

    pub fn name(self) -> &'a str {
        self.0.str("name")
    }

    pub fn namespace(self) -> &'a str {
        self.0.str("namespace")
    }

    /// The object's real namespace: results give cluster-scoped objects the app's destination namespace.
    pub fn namespace_in(self, snapshot: &Snapshot) -> &'a str {
        let cluster_scoped = match snapshot.all(self.kind()).next() {
            Some(object) => object.namespace().is_empty(),
            None => snapshot.facts.served(self.kind()).is_some_and(|resource| !resource.namespaced),
        };
        if cluster_scoped { "" } else { self.namespace() }
    }

    pub fn id(self) -> ObjectRef {
        ObjectRef::new(self.kind(), self.namespace(), self.name())
    }

    pub fn id_in(self, snapshot: &Snapshot) -> ObjectRef {
        let is_namespaced = snapshot.resource(self.kind()).namespaced;
        ObjectRef::new(self.kind(), if is_namespaced { self.namespace() } else { "" }, self.name())
    }

    pub fn title(self) -> String {
        format!("{} {}", self.kind().name, self.name())
    }

    /// Whether both rows name one object.
    pub fn is(self, other: Row<'_>) -> bool {
        let namespaces = [self.namespace(), other.namespace()];
        self.name() == other.name()
            && self.kind() == other.kind()
            && (namespaces[0] == namespaces[1] || namespaces.contains(&""))
    }

    /// Whether the row is a hook. Other rows have a `hookPhase` too, so only the hook's type tells.
    pub fn is_hook(self) -> bool {
        self.0.text("hookType").is_some() || self.0.flag("hook")
    }

    pub fn is_out_of_sync(self) -> bool {
        self.0.str("status") == "OutOfSync"
    }

    /// Whether Git has dropped the object. When Git cannot be read, Argo CD marks every row for pruning, with the
    /// status Unknown.
    pub fn needs_pruning(self) -> bool {
        self.0.flag("requiresPruning") && self.0.str("status") != "Unknown"
    }

    pub fn wave(self) -> i64 {
        self.0.count("syncWave")
    }

    pub fn message(self) -> &'a str {
        self.0.str("message")
    }

    /// Argo CD's verdict, where it is stored in the app and is not a good one.
    pub fn bad_health(self) -> Option<&'a str> {
        self.0.text("health.status").filter(|health| !matches!(*health, "Healthy" | "Suspended"))
    }
}

/// The path of a row of the last operation's results, for evidence.
pub(crate) fn result_field(row: Row<'_>) -> String {
    format!("status.operationState.syncResult.resources[{}/{}]", row.kind().name, row.name())
}
