use crate::rules::prelude::*;


pub(super) const RULE: Rule = Rule {
    id: "sync-failed",
    title: "A sync failed",
    detects: "A manual sync that failed, or any sync that is being retried, where no more specific rule names the \
              reason and nothing that it failed on is still unready.",
    why: "The app stays half applied until someone syncs it again.",
    repair: "Repair what the message names, and sync.",
    subjects: Unready(&[APPLICATION]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
let app = App(object);
let is_between_attempts = app.is_retrying() && app.awaited().next().is_none();
(app.has_failed() || is_between_attempts).then(|| {
    let verb = if is_between_attempts { "keeps failing" } else { "failed" };
    super::failed(cx, app, format!("the sync of Application {} {verb}", app.name())).when(is_between_attempts, Finding::settling)
})
}

