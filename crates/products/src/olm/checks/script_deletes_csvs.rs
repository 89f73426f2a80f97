use scripts::Request;

use crate::kubernetes::CRON_JOB;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout, first_calls};
use crate::olm::kinds::CSV;

pub(super) const RULE: CheckRule = CheckRule {
    id: "script-deletes-csvs",
    title: "A CronJob deletes CSVs",
    detects: "A CronJob whose script deletes ClusterServiceVersions.",
    why: "A CSV passes through Failed and Pending in the normal course of an install, and OLM does not reinstall \
          one that is deleted under its Subscription.",
    repair: "Remove the CronJob, and clear an orphaned CSV when it occurs.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let deletes = |request: &Request| {
        request.verb == "delete"
            && rollout.names.resolve(&request.resource).iter().any(|resource| resource.as_kind() == CSV)
    };
    let found = first_calls(rollout, |job, call| job.kind() == CRON_JOB && call.requests.iter().any(deletes));
    let cure = "remove this step; `refloat fix` clears a CSV that is really orphaned";
    found
        .map(|(job, call)| {
            CheckFinding::at(job, "", format!("{} deletes CSVs on a timer", job.label()), cure).in_line(&call.line)
        })
        .collect()
}
