//! Why a pack cannot be used.

use objects::time::InvalidDuration;
use serde_saphyr::UserMessageFormatter;

#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {mistake}", .line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct PackError {
    pub file: String,
    pub line: Option<u64>,
    pub mistake: Mistake,
}

#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    #[error("{}", explain(.0.without_snippet()))]
    Yaml(Box<serde_saphyr::Error>),
    #[error("the expression `{}` cannot be used: {why}", objects::text::brief(.expression, 80))]
    Expression { expression: String, why: sandbox::Error },
    #[error("the expression is empty; put quotes around one that starts with ! or #")]
    EmptyExpression,
    #[error("the kind is {0:?}; write it as its objects do, with a capital letter and in the singular")]
    LowerCaseKind(String),
    #[error("a {{{{ has no }}}} after it")]
    OpenBraces,
    #[error("{0:?} must be lower-case words with hyphens")]
    BadName(String),
    #[error("there is another rule with the id {0}")]
    RuleTwice(String),
    #[error("{other} has the name {name} too")]
    PackTwice { name: String, other: String },
    #[error("`in` takes cluster and repository, and not {0:?}")]
    UnknownPlace(String),
    #[error("{pattern:?} is not a valid pattern: {why}")]
    Pattern { pattern: String, why: objects::text::InvalidGlob },
    #[error("the group is {0:?}; leave out the version and its slash")]
    GroupWithVersion(String),
    #[error(transparent)]
    Patience(#[from] InvalidDuration),
    #[error("a pack never sees a Secret")]
    Secret,
    #[error("{0} is a kind of Kubernetes, for which a pack can have only rules `in: [repository]`")]
    BuiltInKind(String),
    #[error("refloat judges {0} in code, so a pack can have rules for it, but no `health`")]
    JudgedInCode(String),
    #[error("an edge has either a `name` or `labels`")]
    NameAndLabels,
}

/// The parser's message without its place, which stands before it already.
fn explain(error: &serde_saphyr::Error) -> String {
    if matches!(error, serde_saphyr::Error::MultipleDocuments { .. }) {
        return "a second YAML document begins; a pack is one".into();
    }
    let message = error.render_with_formatter(&UserMessageFormatter);
    let hints = [
        ("expected string scalar", "; put quotes around a text that starts with {{"),
        ("while parsing a block", "; check the indentation"),
        ("unexpected end of file", "; a pack needs a name and kinds"),
    ];
    let hint = hints.iter().find(|(start, _)| message.starts_with(start)).map_or("", |(_, hint)| hint);
    objects::text::brief(message.split(" at line ").next().unwrap_or_default(), 300) + hint
}
