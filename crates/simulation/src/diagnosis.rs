//! Diagnoses the simulated cluster between two runs, as a person or the service would.

use std::collections::BTreeSet;
use std::time::Duration;

use analysis::{Inventory, Options, Snapshot, Want};
use api::report::Report;

use crate::client::reading;
use crate::store::Store;

/// Asks a question again until all that it wants has been fetched.
fn settle<T>(store: &Store, snapshot: &mut Snapshot, ask: impl Fn(&Snapshot) -> (T, BTreeSet<Want>)) -> T {
    let mut fetched = BTreeSet::new();
    loop {
        let (answer, mut wants) = ask(snapshot);
        if wants.is_subset(&fetched) {
            return answer;
        }
        reading::fetch(store, snapshot, &wants);
        fetched.append(&mut wants);
    }
}

/// A diagnosis of the whole cluster with no grace period, and the snapshot that it was made of.
pub(crate) fn diagnose(store: &Store) -> (Report, Snapshot) {
    let (mut snapshot, _) = reading::read(store);
    let options = Options { grace: Duration::ZERO, ..Options::default() };
    let report = settle(store, &mut snapshot, |snapshot| {
        let diagnosis = analysis::diagnose(snapshot, &options);
        (diagnosis.report, diagnosis.wants)
    });
    (report, snapshot)
}

pub(crate) fn ask<T>(store: &Store, snapshot: &mut Snapshot, question: impl Fn(&Inventory<'_>) -> T) -> T {
    settle(store, snapshot, |snapshot| {
        let inventory = Inventory::new(snapshot);
        (question(&inventory), inventory.into_wants())
    })
}
