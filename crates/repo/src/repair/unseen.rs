//! What may use an edited file, although no rendering can show that.

use std::path::{Path, PathBuf};

use products::argocd::sources;
use products::kubernetes::rollout::Rendered;

use super::sources::{SourceFiles, is_defaults};
use super::wish::Wish;
use super::world::{World, app_at};
use crate::Draft;
use crate::checkout::tidied;
use crate::roots::builders_on;

/// The apps that cannot be rendered and may use the file. For a chart whose apps the repository does not declare, each
/// further file of values in its folder stands for such an app.
pub(super) fn users(world: &World, draft: &Draft, files: &SourceFiles, file: &Path, wishes: &[Wish]) -> Vec<String> {
    let (checkout, top) = (&draft.checkout, &draft.checkout.top);
    let is_values = files.value_files.iter().any(|own| own == file);
    let chart = files.chart.as_ref().filter(|chart| file.starts_with(chart) && !is_values);

    let is_own = |id| wishes.iter().any(|wish| world.is_same_app(wish.app, id));
    let partial: Vec<_> = world.apps(top).filter(|(id, app)| app.is_partial && !is_own(*id)).collect();
    let builders = if partial.is_empty() { Vec::new() } else { builders_on(checkout, file, None) };
    let leads_to_it =
        |folder: &PathBuf| chart == Some(folder) || builders.iter().any(|entry| entry.parent() == Some(folder));
    let using =
        partial.into_iter().filter(|(id, app)| names(app, file) || world.folders(top, *id).iter().any(leads_to_it));
    let mut found: Vec<String> = using.map(|(id, _)| world.name(id)).collect();

    if let Some(chart) = chart.filter(|_| wishes.iter().any(|wish| world.is_undeclared(wish.app))) {
        let is_foreign = |other: &PathBuf| {
            let name = other.file_name().unwrap_or_default().to_string_lossy();
            let is_used = wishes.iter().filter_map(|wish| app_at(&world.trees, wish.app)).any(|app| names(app, other));
            name.contains("values") && name.ends_with("ml") && !is_defaults(other) && !is_used
        };
        let beside = chart.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        found.extend(beside.filter(is_foreign).map(|other| checkout.shown(&other)));
    }
    found
}

/// Whether one of the app's `valueFiles` may stand for the file.
fn names(app: &Rendered, file: &Path) -> bool {
    let all = app.application.iter().flat_map(|application| sources(application));
    all.flat_map(|source| source.strings("helm.valueFiles")).any(|name| {
        let name = name.split_once('/').filter(|_| name.starts_with(['$', '/'])).map_or(name, |(_, rest)| rest);
        file.ends_with(tidied(Path::new(name)))
    })
}
