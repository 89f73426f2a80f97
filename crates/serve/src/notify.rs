//! Sends the news of incidents to webhooks. Each Incident notes what has been sent, so a new leader goes on from there.

use std::time::Duration;

use engine::service::Service;
use model::incident::{Entry, Event, Incident, word};
use model::time::elapsed;
use reqwest::{Client, StatusCode, Url};
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Slack takes about one message a second.
const PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// Older news is dropped, so that a new or mended webhook is not flooded.
const FRESH_FOR: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Slack,
    Plain,
}

/// Its URL is a secret, and appears in no message.
pub struct Webhook {
    format: Format,
    url: Url,
    client: Client,
}

impl Format {
    fn name(self) -> &'static str {
        if self == Format::Slack { "slack" } else { "plain" }
    }

    fn body(self, incident: &Incident, entry: &Entry) -> Value {
        let Incident { name, state, summary, rule, object, .. } = incident;
        if self == Format::Plain {
            let id = format!("{name}-{}-{}", entry.time.as_second(), entry.number);
            return json!({"apiVersion": model::API_VERSION, "id": id, "event": entry.event, "time": entry.time, "text": entry.text,
                "incident": {"name": name, "state": state, "summary": summary, "rule": rule, "object": object}});
        }
        let about = if entry.text.contains(summary) { String::new() } else { format!("\n{}", output::clean(summary)) };
        let text = format!("refloat {name} {}: {}{about}", word(entry.event), output::clean(&entry.text));
        // Otherwise a message from the cluster could call a whole channel, or pose as a link.
        json!({"text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"), "mrkdwn": false, "unfurl_links": false})
    }
}

impl Webhook {
    pub fn new(format: Format, url: &str) -> Result<Self, String> {
        let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let client =
            Client::builder().timeout(TIMEOUT).user_agent("refloat").redirect(reqwest::redirect::Policy::none());
        Ok(Webhook {
            format,
            url: url.ok_or("it is no http or https URL")?,
            client: client.build().map_err(|error| error.to_string())?,
        })
    }

    /// An error is worth another try. What the receiver refuses for good is only logged.
    async fn send(&self, service: &Service, incident: &Incident, entry: &Entry) -> Result<(), String> {
        let sent = self.client.post(self.url.clone()).json(&self.format.body(incident, entry)).send().await;
        let status = sent.map_err(|error| if error.is_timeout() { "no answer" } else { "no connection" })?.status();
        if status.is_server_error() || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT) {
            return Err(status.to_string());
        } else if !status.is_success() {
            service.log(&format!(
                "warning: the {} webhook refuses the news of {}: {status}",
                self.format.name(),
                incident.name
            ));
        }
        service
            .mark_notified(&incident.name, self.format.name(), entry.number)
            .await
            .map_err(|refusal| refusal.to_string())
    }
}

/// One at a time, the oldest first, and each at least once.
pub async fn notify(service: &Service, webhook: &Webhook) {
    let mut pause = PAUSE;
    loop {
        tokio::time::sleep(pause).await;
        let (incidents, now) = (service.led_incidents().await, service.now());
        let is_due = |(incident, entry): &(&Incident, &Entry)| {
            matches!(
                entry.event,
                Event::Opened | Event::Approved | Event::Succeeded | Event::Failed | Event::Held | Event::Resolved
            ) && incident.notified.get(webhook.format.name()).is_none_or(|sent| *sent < entry.number)
                && elapsed(entry.time, now) < FRESH_FOR
        };
        let next_of_each =
            incidents.iter().filter_map(|one| one.timeline.iter().map(|entry| (&**one, entry)).find(is_due));
        let Some((incident, entry)) = next_of_each.min_by_key(|(_, entry)| entry.time) else { continue };
        pause = match webhook.send(service, incident, entry).await {
            Ok(()) => PAUSE,
            Err(why) => {
                service.log(&format!("warning: the {} webhook failed ({why}); trying again", webhook.format.name()));
                (pause * 2).min(MAX_PAUSE)
            }
        };
    }
}
