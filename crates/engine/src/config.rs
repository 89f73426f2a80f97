//! `refloat.yaml`. Flags beat the environment, which beats the file.

use std::path::Path;
use std::time::Duration;

use model::Value;
use model::change::DEFAULT_STATE_NAMESPACE;
use model::text::did_you_mean;
use model::time::parse_duration;
use plan::Policy;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Error;

const DEFAULT_PATH: &str = "refloat.yaml";

/// The settings of refloat. All are optional.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// How long something that may still be on its way counts as info, such as `10m`. The default is `5m`.
    grace: Option<String>,
    /// The time allowed for one request to the API server. The default is `30s`.
    request_timeout: Option<String>,
    /// The time allowed for a whole command that changes things. The default is `15m`, and `2h` for rollouts and upgrades.
    timeout: Option<String>,
    /// The namespace of refloat's journals and Leases. The default is `refloat`.
    state_namespace: Option<String>,
    /// If given, nothing outside these namespaces is changed; an app counts as part of the one it deploys to. `*` and `?` work.
    #[serde(default)]
    namespaces: Vec<String>,
    /// Objects that are never changed, as `Kind/name` or `Kind/namespace/name`. `*` and `?` work.
    #[serde(default)]
    protected: Vec<String>,
    /// For `check`: the roots that are production, such as `clusters/prod-*`.
    #[serde(default)]
    production: Vec<String>,
    /// For `check`: findings to leave out, as `RULE` or `RULE:FILES`. `*` and `?` work in the files.
    #[serde(default)]
    ignore: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub grace: Duration,
    pub request_timeout: Duration,
    pub timeout: Duration,
    /// For `up` and `down`, in which nodes reboot and disks are wiped.
    pub rollout_timeout: Duration,
    pub state_namespace: String,
    pub policy: Policy,
    pub production: Vec<String>,
    pub ignore: Vec<String>,
}

impl Config {
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(Config).to_value()
    }

    /// Reads `path`, or else `refloat.yaml` in the working folder if there is one.
    pub fn load(path: Option<&Path>) -> Result<Settings, Error> {
        let path = path.or(Some(Path::new(DEFAULT_PATH)).filter(|path| path.exists()));
        let text = path.map_or(Ok(String::new()), cluster::dump::read_text);
        let settings = text.and_then(|text| Config::parse(&text)?.settings());
        settings
            .map_err(|why| Error::Config { path: path.unwrap_or(Path::new(DEFAULT_PATH)).display().to_string(), why })
    }

    fn parse(text: &str) -> Result<Config, String> {
        let value: Value = serde_saphyr::from_str(text).map_err(|error| error.without_snippet().to_string())?;
        if !matches!(value, Value::Map(_) | Value::Null) {
            return Err("expected lines of `key: value`".into());
        }
        let schema = Config::schema();
        let known = || schema["properties"].as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str));
        let mut fields = serde_json::Map::new();
        for (key, value) in value.as_map() {
            if !known().any(|known| known == key) {
                let line = text.lines().position(|line| line.trim_start().starts_with(key.as_str()));
                let place = line.map(|index| format!("line {}: ", index + 1)).unwrap_or_default();
                return Err(format!("{place}unknown key {key}{}", did_you_mean(key, known())));
            }
            let field = match (value, schema["properties"][key.as_str()]["type"] == "array") {
                (Value::Null, _) => continue,
                (Value::List(items), true) if items.iter().all(|item| item.size() == 1) => {
                    items.iter().map(Value::to_string).collect()
                }
                (Value::List(_) | Value::Map(_), true) => return Err(format!("{key}: expected a list of names")),
                (single, true) => vec![single.to_string()].into(),
                (single, false) => single.to_string().into(),
            };
            fields.insert(key.to_string(), field);
        }
        serde_json::from_value(fields.into()).map_err(|error| error.to_string())
    }

    fn settings(&self) -> Result<Settings, String> {
        let duration = |key, text: &Option<String>, default| {
            parse_duration(text.as_deref().unwrap_or(default)).map_err(|why| format!("{key}: {why}"))
        };
        // A pattern that can match nothing would protect nothing, in silence.
        if let Some(pattern) = self.protected.iter().find(|pattern| !pattern.contains(['/', '*'])) {
            return Err(format!("protected: {pattern:?} is neither Kind/name nor Kind/namespace/name"));
        }
        Ok(Settings {
            production: self.production.clone(),
            ignore: self.ignore.clone(),
            timeout: duration("timeout", &self.timeout, "15m")?,
            rollout_timeout: duration("timeout", &self.timeout, "2h")?,
            state_namespace: self.state_namespace.clone().unwrap_or(DEFAULT_STATE_NAMESPACE.into()),
            policy: Policy {
                namespaces: self.namespaces.clone(),
                protected: self.protected.clone(),
                ..Policy::default()
            },
            grace: duration("grace", &self.grace, "5m")?,
            request_timeout: duration("requestTimeout", &self.request_timeout, "30s")?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(text: &str) -> Result<Settings, String> {
        Config::parse(text)?.settings()
    }

    #[test]
    fn an_empty_file_gives_the_defaults() {
        assert_eq!(settings("# nothing\n").unwrap().grace, Duration::from_secs(300));
        assert_eq!(settings("grace: 0").unwrap().grace, Duration::ZERO);
    }

    #[test]
    fn a_list_may_be_one_name() {
        assert_eq!(settings("namespaces: shop").unwrap().policy.namespaces, ["shop"]);
        assert_eq!(settings("protected: [Node/*, Application/root]").unwrap().policy.protected.len(), 2);
        assert!(settings("protected: root").unwrap_err().contains("neither Kind/name"));
        assert!(settings("protected: [{kind: Node}]").unwrap_err().contains("a list of names"));
    }

    #[test]
    fn mistakes_are_named() {
        assert_eq!(
            settings("grace: 1m\nrequestTimout: 5s").unwrap_err(),
            "line 2: unknown key requestTimout; did you mean requestTimeout?"
        );
        assert!(settings("grace: 5").unwrap_err().starts_with("grace: \"5\" is not a duration"));
    }
}
