//! `serve` on 10,000 pods, calm and in a storm of updates, beside one run of `diagnose`.
//! Run it with `cargo xtask bench service`.
#![expect(clippy::print_stdout, reason = "the table is its result")]

mod fleet;
mod program;

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fleet::{APPS, BROKEN_EVERY, NAMESPACES, REPLICAS};
use serde_json::{Value, json};
use testbed::{Bed, Served};

const FAULTS: usize = 10;
const QUESTIONS: usize = 100;
const STORM_ROUNDS: usize = 3;
const MAX_FAULT: Duration = Duration::from_secs(2);
const MAX_ANSWER: Duration = Duration::from_millis(50);
const MAX_MB: f64 = 150.0;
/// Keeps the questions under the service's own limit on their rate.
const PAUSE: Duration = Duration::from_millis(40);

fn main() -> Result<()> {
    let bed = fleet::start()?;
    let start = Instant::now();
    Command::new(program::path()).arg("diagnose").env("KUBECONFIG", bed.kubeconfig()).output()?;
    let baseline = start.elapsed();
    let served = Served::start(&program::path(), &["--grace=0"], &[("KUBECONFIG", bed.kubeconfig().into())])?;
    let token = bed.token_of("admin")?;
    let diagnosis = || served.ask(&token, "/api/v1/diagnosis", None).map(|(_, report)| report);
    ensure!(diagnosis()?["total"] == APPS / BROKEN_EVERY, "the diagnosis is wrong");
    println!("{} pods; one `refloat diagnose` takes {baseline:.2?}", APPS * REPLICAS);

    let measure = |weather: &str, first_app: usize| {
        let faults = sorted((first_app..first_app + FAULTS).map(|app| until_shown(&bed, app, &diagnosis)))?;
        let answers = sorted((0..QUESTIONS).map(|_| {
            std::thread::sleep(PAUSE);
            let start = Instant::now();
            diagnosis().map(|_| start.elapsed())
        }))?;
        let (fault, answer, megabytes) = (faults[FAULTS - 1], answers[QUESTIONS * 95 / 100], served.peak_megabytes()?);
        println!(
            "{weather}: a fault shows in {:.2?} (slowest {fault:.2?}); an answer takes {:.1?} (95th percentile {answer:.1?}), {:.0} times as fast; peak {megabytes:.0} MB",
            faults[FAULTS / 2],
            answers[QUESTIONS / 2],
            baseline.div_duration_f64(answers[QUESTIONS / 2])
        );
        anyhow::Ok(fault < MAX_FAULT && answer < MAX_ANSWER)
    };
    let is_fast_in_calm = measure("calm", 1)?;
    let is_fast_in_storm = std::thread::scope(|scope| {
        let storm = scope.spawn(|| {
            let (start, pods) = (Instant::now(), || (0..APPS).flat_map(|app| (0..REPLICAS).map(move |replica| pod(app, replica))));
            // Each pod gets a label of its own, so that no two can share their memory.
            let patch = |round| move |path: String| (path.clone(), json!({"metadata": {"labels": {"storm": format!("{round}-{}", objects::text::stable_hash([path.as_str()]))}}}));
            bed.patch_all((0..STORM_ROUNDS).flat_map(|round| pods().map(patch(round)))).map(|()| start.elapsed())
        });
        let is_fast = measure("storm", 1 + FAULTS)?;
        ensure!(!storm.is_finished(), "the storm was over before it had been measured");
        let lasted = storm.join().ok().context("the storm broke off")??;
        println!("the storm was {} updates in {lasted:.0?}", STORM_ROUNDS * APPS * REPLICAS);
        Ok(is_fast)
    })?;
    let megabytes = served.peak_megabytes()?;
    println!("peak after it: {megabytes:.0} MB");
    ensure!(is_fast_in_calm && is_fast_in_storm && megabytes < MAX_MB, "a target is missed");
    Ok(())
}

fn pod(app: usize, replica: usize) -> String {
    format!("/api/v1/namespaces/team-{}/pods/service-{app}-7c9d5f6b8d-{replica}", app % NAMESPACES)
}

/// From before the write that breaks a pod, until a diagnosis names its workload.
fn until_shown(bed: &Bed, app: usize, diagnosis: &impl Fn() -> Result<Value>) -> Result<Duration> {
    let start = Instant::now();
    let mut status = fleet::pod_status(true);
    status["containerStatuses"][0]["state"]["running"] = Value::Null;
    bed.patch_all([(pod(app, 0) + "/status", json!({"status": status}))])?;
    let is_it = |cause: &Value| cause["object"]["name"] == format!("service-{app}");
    while !diagnosis()?["causes"].as_array().context("no report")?.iter().any(is_it) {
        ensure!(start.elapsed() < 30 * MAX_FAULT, "the fault does not show");
        std::thread::sleep(PAUSE);
    }
    Ok(start.elapsed())
}

fn sorted(times: impl Iterator<Item = Result<Duration>>) -> Result<Vec<Duration>> {
    let mut times = times.collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times)
}
