//! Why a command could not run. It is printed as one line, and the exit status is 2.

use std::io;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error(transparent)]
    LogSetting(#[from] crate::logging::LogSettingError),
    #[error(transparent)]
    Settings(#[from] engine::SettingsError),
    #[error(transparent)]
    Engine(#[from] engine::Error),
    #[error(transparent)]
    Measuring(#[from] engine::MeasuringError),
    #[error(transparent)]
    Incidents(#[from] engine::service::IncidentsError),
    #[error(transparent)]
    Service(#[from] engine::service::Refusal),
    #[error(transparent)]
    Server(#[from] serve::Error),
    #[error(transparent)]
    Format(#[from] output::FormatError),
    #[error(transparent)]
    Print(#[from] crate::terminal::PrintError),

    #[error("cannot start: {0}")]
    Runtime(#[source] io::Error),
    #[error("quit at once; `refloat diagnose` shows what was left halfway")]
    Aborted,
    #[error("the service has stopped")]
    ServiceStopped,
    #[error("the server has crashed: {0}")]
    ServerCrashed(#[source] tokio::task::JoinError),
    #[error("{variable}: {source}")]
    Webhook { variable: &'static str, source: serve::WebhookError },
    #[error("there is no incident {name}{hint}")]
    NoIncident { name: String, hint: String },
    #[error("cannot write the report {}: {source}", .path.display())]
    Report { path: std::path::PathBuf, source: io::Error },
    #[error("cannot write the manual pages: {0}")]
    Manual(#[source] io::Error),
    #[error(
        "`sweep` needs the program refloat-sweep, beside refloat or on PATH; in refloat's source, `cargo install \
         --locked --path crates/sweep` builds it"
    )]
    NoSweep,
    #[error("cannot run refloat-sweep: {0}")]
    Sweep(#[source] io::Error),
}

/// Arguments, variables or settings that do not go together, beyond what the argument parser checks.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Usage {
    #[error("only `check` has that output format; use text, json or yaml")]
    FormatOnlyForCheck,
    #[error("only `diagnose` of one cluster or dump has that output format; `refloat serve` shows it live")]
    FormatOnlyForDiagnose,
    #[error("the web page shows no comparison; use --compare with another output format")]
    ComparisonAsHtml,
    #[error("only `diagnose` without --watch and `check` have that output format; use text, json or yaml")]
    MarkdownNotOffered,
    #[error("--context names a live cluster, so it cannot be used with --from or --demo")]
    ContextWithDump,
    #[error("only `diagnose` without --watch takes several contexts")]
    SeveralSources,
    #[error("a fleet has one hub, so --fleet and --spoke take one context")]
    SeveralHubs,
    #[error("--on names a cluster of a fleet, so it needs --fleet or --spoke")]
    OnWithoutFleet,
    #[error("a dump has no API server to review a caller's rights, so it cannot be a spoke of a live service")]
    DumpAsSpoke,
    #[error("beside the dump of a hub, whose callers are not checked, the service takes only dumps as spokes")]
    LiveSpokeOfDump,
    #[error("a dump cannot be repaired; with --repo and --branch, `fix` commits its repair to Git")]
    DumpWithoutBranch,
    #[error("{command} takes one context")]
    SeveralContexts { command: &'static str },
    #[error("--no-wait cannot be used with this command: each of its steps waits for the one before")]
    NoWait,
    #[error(
        "refloat.yaml sets api_url, where your Argo CD token would go; if you trust it, name the file with --config"
    )]
    UntrustedArgoCdServer,
    #[error("an Argo CD server is named, but ARGOCD_AUTH_TOKEN holds no token for it")]
    NoArgoCdToken,
    #[error("name a server with --prometheus, or a file with --from")]
    NoPrometheus,
    #[error("name a file with --from, or a query with --query")]
    NoSeries,
    #[error("--limit must say at which value it runs out")]
    NoLimit,
    #[error(
        "refloat.yaml sets stateNamespace, where the service keeps its Incidents and backups; if you trust it, name \
         the file with --config"
    )]
    UntrustedStateNamespace,
    #[error("the service covers the whole cluster; --state-namespace names the namespace of its Incidents")]
    ServiceInNamespace,
    #[error("a dump has no API server to check tokens, so it is served only on loopback")]
    DumpBeyondLoopback,
    #[error("on an address other than loopback, callers' tokens need --tls-cert and --tls-key, or else --plain-http")]
    TokensWithoutTls,
}
