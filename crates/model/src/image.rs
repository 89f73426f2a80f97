//! The reference of a container image, and where a cluster would pull it from.

use std::fmt;

use crate::Value;
use crate::text::pattern;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// As written, with its registry if it names one.
    pub name: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
}

impl Image {
    pub fn parse(text: &str) -> Result<Self, String> {
        let form = pattern!(
            r"^((?:[a-zA-Z0-9.-]+(?::\d+)?/)?[a-z0-9][a-z0-9._/-]*)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$"
        );
        let parts = form.captures(text.trim().trim_start_matches("docker://")).ok_or_else(|| {
            format!("{text:?} is no image; the form is REGISTRY/NAME:TAG, with @sha256: and 64 hex digits for a digest")
        })?;
        let part = |at| parts.get(at).map(|part| part.as_str().to_owned());
        Ok(Image { name: part(1).unwrap_or_default(), tag: part(2), digest: part(3) })
    }

    /// A whole reference; or a tag, a digest or both of this image's repository.
    pub fn sibling(&self, text: &str) -> Result<Self, String> {
        let rest = text.trim_start_matches([':', '@']);
        match () {
            () if text.contains('/') => Image::parse(text),
            () if rest.starts_with("sha256:") => Image::parse(&format!("{}@{rest}", self.floating())),
            () => Image::parse(&format!("{}:{rest}", self.name)),
        }
    }

    pub fn floating(&self) -> Image {
        Image { digest: None, ..self.clone() }
    }

    pub fn pinned(&self, digest: &str) -> Image {
        Image { digest: Some(digest.into()), ..self.clone() }
    }

    /// The registry, and the repository in it.
    pub fn location(&self) -> (&str, String) {
        match self.name.split_once('/') {
            Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (host, path.into()),
            Some(_) => ("docker.io", self.name.clone()),
            None => ("docker.io", format!("library/{}", self.name)),
        }
    }

    /// Where to look for it, in order. The lists are the entries of a cluster's mirror sets.
    /// None if the cluster could not pull it once it is pinned.
    pub fn sources(&self, by_tag: &[Value], by_digest: &[Value]) -> Vec<Image> {
        let rest = |entry: &Value| {
            let source = entry.text("source")?;
            let rest = match source.strip_prefix('*') {
                Some(domain) => self.name.split_once(domain).filter(|(host, _)| !host.contains('/'))?.1,
                None => self.name.strip_prefix(source)?,
            };
            (rest.is_empty() || rest.starts_with('/')).then_some(rest)
        };
        let mirrors = |entries: &[Value]| {
            let mut matching: Vec<_> = entries.iter().filter_map(|entry| Some((rest(entry)?, entry))).collect();
            matching.sort_by_key(|(rest, _)| rest.len());
            let names =
                matching.iter().flat_map(|(rest, entry)| entry.strings("mirrors").map(move |at| format!("{at}{rest}")));
            names.map(|name| Image { name, ..self.clone() }).collect::<Vec<_>>()
        };
        let cuts_off = |entry: &Value| rest(entry).is_some() && entry.str("mirrorSourcePolicy") == "NeverContactSource";
        // A cluster asks a digest's mirror for no tag, but whoever filled the mirror has usually pushed that too.
        if by_tag.iter().chain(by_digest).any(cuts_off) {
            return mirrors(by_digest);
        }
        [mirrors(by_tag), vec![self.clone()], mirrors(by_digest)].concat()
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_may_be_given_in_part() {
        let (old, digest) = (Image::parse("r.example:5000/a/b:1").unwrap(), format!("sha256:{}", "0".repeat(64)));
        let sibling = |text: &str| old.sibling(text).map(|image| image.to_string());
        assert_eq!(sibling("2.0").unwrap(), "r.example:5000/a/b:2.0");
        assert_eq!(sibling(&digest).unwrap(), format!("r.example:5000/a/b:1@{digest}"));
        assert_eq!(Image::parse("x/y").unwrap().location(), ("docker.io", "x/y".into()));
        assert!(sibling("sha256:12").is_err() && sibling("a b").is_err() && sibling("x/y\"z").is_err());
    }

    #[test]
    fn a_mirror_covers_whole_segments() {
        let entry = |source, mirror| {
            serde_json::from_value(serde_json::json!({"source": source, "mirrors": [mirror]})).unwrap()
        };
        let (by_tag, by_digest) =
            ([entry("r.example/a", "m/1"), entry("r.example/a/b", "no")], [entry("*.example", "m/2")]);
        let sources = Image::parse("r.example/a/bc:1").unwrap().sources(&by_tag, &by_digest);
        assert_eq!(
            Vec::from_iter(sources.iter().map(Image::to_string)),
            ["m/1/bc:1", "r.example/a/bc:1", "m/2/a/bc:1"]
        );
        let mut closed: Value = entry("r.example/a", "m/3");
        closed.set("mirrorSourcePolicy", "NeverContactSource".into());
        let (image, closed) = (Image::parse("r.example/a/bc:1").unwrap(), [closed]);
        assert_eq!(image.sources(&by_tag, &closed), [Image::parse("m/3/bc:1").unwrap()]);
        assert_eq!(image.sources(&closed, &[]), []);
    }
}
