use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;
use objects::text::enumerate;

use crate::argocd::app::App;
use crate::argocd::kinds::APPLICATION;

pub(super) const RULE: Rule = Rule {
    id: "shared-resource",
    title: "Two apps claim one object",
    detects: "A SharedResourceWarning. The apps that share an object are one cause: an error while self-heal makes \
              them fight over it, otherwise a warning.",
    why: "Each sync takes the object from the other app, so one of them is always OutOfSync, and pruning or \
          deleting either removes it for both.",
    repair: "Declare the object in one app only.",
    subjects: Subjects::Every(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let warning = app.condition("SharedResourceWarning").filter(|_| !app.is_terminating())?;
    let (what, apps) = warning.message().split_once(" is part of applications ")?;
    let (kind, name) = what.split_once('/')?;
    let row = app.resources().find(|row| row.kind().name == kind && row.name() == name);
    let shared = row.and_then(|row| app.live(cx, row).found());
    let mut names: Vec<_> = apps.split(" and ").map(|path| path.rsplit(['/', '_']).next().unwrap_or(path)).collect();
    names.sort_unstable();
    Some(
        Finding::on(
            shared.unwrap_or(object),
            format!("{kind} {name} is claimed by Applications {}", enumerate(&names)),
        )
        .when(!app.keeps_healing(cx), Finding::warning)
        .when(!cx.is_unready(object) || cx.is_broken(object), Finding::side_note)
        .one_per(format!("{}/{}", app.control_plane(), names.join("+")))
        .condition(object, warning)
        .by(Route::Git, Risk::Safe)
        .say(format!("In Git, keep {kind} {name} in one app. Take it out of the other without pruning it")),
    )
}
