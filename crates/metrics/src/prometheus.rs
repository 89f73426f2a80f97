//! Range queries of Prometheus, or of OpenShift's Thanos.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use model::reduce::scrub;
use model::series::{Point, Series};
use model::text::brief;
use reqwest::{Certificate, Client, Url};
use serde_json::Value;

/// Prometheus answers with at most 11,000.
const SAMPLES: u64 = 2000;
/// Below its usual scrape interval, samples only repeat.
const MIN_STEP_SECONDS: u64 = 30;

#[derive(Clone)]
pub struct Prometheus {
    pub url: String,
    pub token: Option<String>,
    /// Read for each query, since a ServiceAccount's token is replaced every hour.
    pub token_file: Option<PathBuf>,
    /// To trust besides the system's, such as OpenShift's service CA.
    pub certificate_authority: Option<PathBuf>,
    pub timeout: Duration,
}

impl Prometheus {
    /// Each series over the time until now.
    pub async fn range(&self, query: &str, length: Duration) -> Result<Vec<Series>, String> {
        let answer = self
            .ask(query, length)
            .await
            .map_err(|why| format!("Prometheus at {}: {}", scrub(&self.url), brief(&scrub(&why), 300)))?;
        let series = |result: &Value| {
            let labels = result["metric"].as_object().into_iter().flatten().filter(|(name, _)| *name != "__name__");
            let labels: Vec<_> = labels.map(|(name, value)| format!("{name}={value}")).collect();
            let point = |(row, sample): (usize, &Value)| {
                let time = Timestamp::from_second(sample[0].as_f64()? as i64).ok()?;
                let value = sample[1].as_str()?.parse().ok().filter(|value: &f64| value.is_finite())?;
                Some(Point { row, timestamp: time.to_string(), value, time: Some(time) })
            };
            let name = format!("{}{{{}}}", result["metric"]["__name__"].as_str().unwrap_or_default(), labels.join(","));
            Series {
                // A sum over everything has neither a name nor labels.
                name: if name == "{}" { query.into() } else { name },
                points: result["values"].as_array().into_iter().flatten().enumerate().filter_map(point).collect(),
            }
        };
        Ok(answer["data"]["result"].as_array().into_iter().flatten().map(series).collect())
    }

    async fn ask(&self, query: &str, length: Duration) -> Result<Value, String> {
        let base = if self.url.contains("://") { self.url.clone() } else { format!("https://{}", self.url) };
        let url = Url::parse(&format!("{}/api/v1/query_range", base.trim_end_matches('/')))
            .map_err(|_| "that is not a URL")?;
        let is_local = model::address::is_local(url.host_str().unwrap_or_default());
        let read = |file: &PathBuf| {
            std::fs::read_to_string(file).map_err(|error| format!("{} cannot be read: {error}", file.display()))
        };
        let token = self.token.clone().map(Ok).or_else(|| self.token_file.as_ref().map(read)).transpose()?;
        if token.is_some() && url.scheme() != "https" && !is_local {
            return Err("the token is sent only over https, or to this machine".into());
        }

        let cause = |error: reqwest::Error| model::text::root_cause(&error);
        let mut client = Client::builder().timeout(self.timeout).user_agent("refloat");
        if let Some(file) = &self.certificate_authority {
            client = client.tls_certs_merge(Certificate::from_pem_bundle(read(file)?.as_bytes()).map_err(cause)?);
        }
        let (step, now) =
            ((length.as_secs() / SAMPLES).max(MIN_STEP_SECONDS), Timestamp::now().as_second().unsigned_abs());
        // On whole steps, so that two runs see the same samples.
        let numbers = [("start", now.saturating_sub(length.as_secs()) / step * step), ("end", now), ("step", step)];
        // Thanos would else leave out the series of a store that is down, and call that a success.
        let words = [("query", query), ("partial_response", "false")];
        let mut request = client.build().map_err(cause)?.get(url).query(&words).query(&numbers);
        if let Some(token) = &token {
            request = request.bearer_auth(token.trim());
        }
        let response = request.send().await.map_err(cause)?;
        let status = response.status();
        match response.json::<Value>().await.unwrap_or_default() {
            answer if answer["status"] == "success" => Ok(answer),
            ref answer if let Some(why) = answer["error"].as_str() => Err(why.into()),
            _ if matches!(status.as_u16(), 401 | 403) => Err(format!(
                "{status}; PROMETHEUS_TOKEN must hold a token, on OpenShift of a user with cluster-monitoring-view"
            )),
            _ => Err(format!("it answers {status}, and not as Prometheus does")),
        }
    }
}
