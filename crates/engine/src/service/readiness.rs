//! Whether the cluster can be updated.

use api::Gap;
use api::readiness::Release;
use api::report::Report;
use cluster::live::Cluster;
use products::kubernetes::{NODE, POD};

use super::view::View;
use super::visibility::Visibility;
use super::{Caller, Refusal, Service};
use crate::wiring::source;

impl Service {
    /// The report of `refloat diagnose --upgrade-to`. What only it needs is read anew for each request.
    pub async fn readiness(&self, caller: &Caller, version: Release) -> Result<Report, Refusal> {
        let view = self.view().await?;
        // The verdict is on the whole cluster, so it is only for those who may see the whole.
        let may_ask = |visibility: &Visibility<'_>, _: &View| {
            [POD, NODE].into_iter().try_for_each(|kind| visibility.require(&visibility.right_to_list(kind, "")))
        };
        self.answer_from(&view, caller, may_ask).await??;
        let _turn = self.scoping.acquire().await;
        let mut snapshot = view.snapshot.clone();
        // With a new time, no earlier answer is used again. The caller may have just acknowledged a gate.
        snapshot.facts.captured_at = view.cluster.as_ref().map(Cluster::now).or(snapshot.facts.captured_at);
        let options = analysis::Options { upgrade_to: Some(version), ..self.diagnose_options(Default::default()) };
        let mut report = source::report(view.cluster.as_ref(), &mut snapshot, &options).await;
        if let Some((readiness, note)) = report.upgrade.as_mut().zip(self.staleness_note()) {
            let gap = Gap { failed: true, ..Gap::new("the cluster's present state", note) };
            readiness.miss(&gap.what);
            report.gaps.push(gap);
        }
        self.answer_from(&view, caller, |visibility, _| visibility.report(&report)).await
    }
}
