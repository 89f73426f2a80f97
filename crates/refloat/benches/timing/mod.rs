//! Times whole commands.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub(crate) const RUNS: usize = 3;

/// The median in seconds, and the highest resident size in megabytes as GNU time reports it.
pub(crate) fn measure(command: &Command) -> Result<(f64, f64)> {
    let (mut times, mut peak) = (Vec::new(), 0.0_f64);
    for _ in 0..RUNS {
        let mut timed = Command::new("time");
        timed.args(["--format", "%M"]).arg(command.get_program()).args(command.get_args());
        timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let start = Instant::now();
        let output = timed.stdout(Stdio::null()).output().context("GNU time is needed")?;
        times.push(start.elapsed().as_secs_f64());
        let said = String::from_utf8(output.stderr)?;
        ensure!(output.status.code().is_some_and(|code| code <= 2), "{command:?} failed: {said}");
        peak = peak.max(said.lines().last().context("time printed nothing")?.parse::<f64>()? * 1024.0 / 1e6);
    }
    times.sort_by(f64::total_cmp);
    Ok((times[RUNS / 2], peak))
}
