//! Finds the line that decides a rendered field, for a person who has to edit it.

use api::report::Location;
use objects::field::FieldPath;
use objects::{ObjectRef, Value};
use products::kubernetes::rollout::{Spot, Tree, below};

use super::in_place::by_text;
use super::rendered::{Objects, id_of};
use super::sources::SourceFiles;
use super::wish::{AppId, Wish, first_change};
use super::world::{World, manifest_in};
use crate::{Draft, Sources};

/// A bound on the lines to try, since each costs a rendering.
const MAX_TRIES: usize = 6;

/// Each line that has the value is given another in turn, until the field follows. That sees through `images` and Helm
/// values. Failing that, the nearest line of a manifest or template is taken.
pub(super) fn locate(
    world: &World,
    draft: &Draft,
    tree: &Tree,
    id: AppId,
    object: &ObjectRef,
    field: &FieldPath,
) -> Option<Location> {
    let app = tree.apps.get(id.1)?;
    let (index, manifest) = manifest_in(app, object)?;
    let (files, old) = (SourceFiles::of(draft, app, manifest), field.get(&manifest.body));
    let other = format!("{old}1");
    let other = if let Value::Number(_) = old { Value::Number(other.into()) } else { other.as_str().into() };
    let probe = Wish::new(id, &id_of(manifest), field.clone(), other);
    let tried = by_text(&files, &probe, old).into_iter().take(MAX_TRIES).flatten().find_map(|(file, text)| {
        let original = files.text(&file)?;
        std::fs::write(&file, &text).ok()?;
        let rendered = world.render_app(&draft.checkout, id);
        std::fs::write(&file, original).ok()?;
        rendered.filter(|app| probe.is_met(&Objects::of(app))).map(|_| Spot::Line(file, first_change(original, &text)))
    });
    let pointer = field.steps_in(&manifest.body).iter().fold(String::new(), |pointer, step| below(&pointer, step));
    let spot = tried.unwrap_or(Spot::Field { place: (id.1, index), pointer, line: None });
    Sources::new(&draft.checkout).locate(tree, &spot)
}
