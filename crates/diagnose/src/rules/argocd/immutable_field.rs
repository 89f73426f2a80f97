use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "immutable-field",
    title: "Git changes a field that cannot be changed",
    detects: "A sync that failed because a field is immutable: a selector, a Job's template, a StatefulSet's volume \
              claims, a binding's role.",
    why: "No retry can succeed. A hook Job with only `HookSucceeded` ends here too, when a failed run is left in the \
          way.",
    repair: "Undo the change, or have the object replaced, which deletes it first.",
    subjects: Unready(&[APPLICATION]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let fragments = [
        "is immutable",
        "updates to statefulset spec for fields other than",
        "cannot change roleref",
        "may not change once set",
    ];
    let row = super::refusals(app).find(|row| mentions(row.message(), &fragments))?;
    let field = between(row.message(), "is invalid: ", ":").map_or("a field", |field| field.trim_start_matches('['));
    let cure = match row.is_hook() {
        false if matches!(row.kind(), CLAIM | VOLUME | NAMESPACE | CRD | SECRET) => {
            format!(
                "undo the change, or declare a new {} under another name: replacing this one would lose its data",
                row.kind().name
            )
        }
        true => format!("give {} the hook-delete-policy BeforeHookCreation", row.title()),
        false => format!(
            "undo the change, or annotate {} with argocd.argoproj.io/sync-options: Force=true,Replace=true for one \
             sync, which deletes and recreates it",
            row.title()
        ),
    };
    Some(
        super::refused(app, row, format!("Git changes {field} of {}, which is immutable", row.title()), cure)
            .patch(row.is_hook().then(|| {
                patch::set(cx, &row.id_in(cx), patch::annotations(&[("hook-delete-policy", "BeforeHookCreation")]))
            }))
            .risk(Risk::Disruptive),
    )
}
