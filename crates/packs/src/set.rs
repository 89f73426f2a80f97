//! All the packs of one run: the user's, and then the built-in ones.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use analysis::Registry;
use analysis::packs::{Packs, Violation};
use api::Gap;
use api::packs::PackSummary;
use api::report::RulePage;
use objects::kinds::SECRET;
use objects::{Kind, Object, Value};

use crate::describe::{self, Fitting};
use crate::error::{Mistake, PackError};
use crate::format::{Place, Rule};
use crate::pack::{Pack, Trust};
use crate::run::Run;

/// Each file's name and text.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// The API groups with kinds that carry whole manifests, Secrets included. The service gets no right to all of these.
const EMBEDDING_SECRETS: [&str; 3] =
    ["hive.openshift.io", "policy.open-cluster-management.io", "work.open-cluster-management.io"];

/// The packs last as long as the process, since reports borrow the ids of their rules.
pub struct PackSet {
    pub(crate) registry: &'static Registry,
    pub(crate) own: &'static [Pack],
    built_in: OnceLock<&'static [Pack]>,
    pages: OnceLock<Vec<RulePage>>,
}

impl PackSet {
    /// `taken` holds the ids of the rules that are written in code.
    pub fn new(own: Vec<Pack>, registry: &'static Registry, taken: &[&str]) -> Result<&'static PackSet, PackError> {
        let set = PackSet { registry, own: own.leak(), built_in: OnceLock::new(), pages: OnceLock::new() };
        let (mut names, mut ids) = (BTreeMap::new(), BTreeSet::from_iter(taken.iter().copied()));
        if !set.own.is_empty() {
            ids.extend(set.built_in().iter().flat_map(Pack::rules).map(|rule| rule.id.text.as_str()));
        }
        for pack in set.own {
            if let Some(other) = names.insert(pack.name(), pack.path.clone()) {
                return Err(pack.error(pack.file.name.line, Mistake::PackTwice { name: pack.name().into(), other }));
            }
            if let Some(rule) = pack.rules().find(|rule| !ids.insert(&rule.id.text)) {
                return Err(pack.error(rule.id.line, Mistake::RuleTwice(rule.id.text.clone())));
            }
        }
        Ok(Box::leak(Box::new(set)))
    }

    fn built_in(&self) -> &'static [Pack] {
        self.built_in.get_or_init(|| {
            let parsed = BUILT_IN.iter().map(|(path, text)| Pack::parse(path, text, Trust::Full));
            let mut packs: Vec<Pack> =
                parsed.filter_map(|pack| pack.inspect_err(|why| tracing::error!("{why}")).ok()).collect();
            for pack in &mut packs {
                if self.own.iter().any(|own| own.trust == Trust::Full && own.name() == pack.name()) {
                    pack.trust = Trust::OnlyGuards;
                }
            }
            packs.leak()
        })
    }

    fn all(&self) -> impl Iterator<Item = &'static Pack> {
        self.own.iter().chain(self.built_in())
    }

    fn descriptions(&self) -> impl Iterator<Item = Fitting> {
        self.all().flat_map(|pack| pack.file.kinds.iter().map(move |description| (pack, description)))
    }

    /// The descriptions of a kind. One that a product knows has to have its group named outright.
    pub(crate) fn fitting(&self, kind: Kind<'_>) -> Vec<Fitting> {
        let is_known = kind.is_built_in() || !self.registry.leaves_to_convention(kind);
        let fits = |(_, description): &Fitting| {
            let is_of_group = match is_known {
                true => description.group.exact().any(|group| group == kind.group),
                false => description.group.matches(kind.group),
            };
            is_of_group && description.kind.matches(kind.name)
        };
        self.descriptions().filter(|_| kind != SECRET).filter(fits).collect()
    }

    /// The descriptions of a kind that are not for every group.
    fn naming(&self, kind: Kind<'_>) -> impl Iterator<Item = Fitting> {
        self.fitting(kind).into_iter().filter(|(_, description)| description.group.patterns != ["*"])
    }

    pub fn summaries(&self) -> Vec<PackSummary> {
        let summary = |(pack, file): (&Pack, Option<String>)| {
            let groups = pack.file.kinds.iter().flat_map(|description| description.group.patterns.iter().cloned());
            let groups = groups.collect::<BTreeSet<_>>().into_iter().collect();
            PackSummary { name: pack.name().into(), file, groups, rules: pack.rules().count() }
        };
        let own = self.own.iter().map(|pack| (pack, Some(pack.path.clone())));
        let built_in = self.built_in().iter().filter(|pack| pack.trust == Trust::Full).map(|pack| (pack, None));
        own.chain(built_in).map(summary).collect()
    }
}

impl Packs for PackSet {
    fn describe(&self, whole: &Object) -> Value {
        let fitting = self.fitting(whole.kind());
        if fitting.is_empty() { Value::Null } else { describe::in_cluster(&mut Run::new(whole), whole, &fitting) }
    }

    fn check(&self, manifest: &Value, gaps: &mut Vec<Gap>) -> Vec<Violation> {
        let mut fitting = self.fitting(Kind::of(manifest.str("apiVersion"), manifest.str("kind")));
        fitting.retain(|(_, description)| description.rules.iter().any(|rule| rule.applies_in(Place::Repository)));
        if fitting.is_empty() {
            return Vec::new();
        }
        let mut run = Run::new(manifest);
        let found = describe::in_repository(&mut run, &fitting);
        gaps.extend(run.failures().map(|(what, why)| Gap::new(what, why)));
        found
    }

    fn names(&self, kind: Kind<'_>) -> bool {
        self.naming(kind).any(|(_, description)| description.kind.exact().any(|name| name == kind.name))
    }

    fn may_hold_data(&self, kind: Kind<'_>) -> bool {
        self.naming(kind).any(|(_, description)| description.holds_data.is_some())
    }

    fn pages(&self) -> &[RulePage] {
        self.pages.get_or_init(|| self.all().flat_map(|pack| pack.rules().map(move |rule| page(pack, rule))).collect())
    }

    fn groups(&self) -> BTreeSet<&str> {
        let named = self.descriptions().flat_map(|(_, description)| description.group.exact());
        named.filter(|group| !EMBEDDING_SECRETS.contains(group)).collect()
    }
}

fn page(pack: &Pack, rule: &'static Rule) -> RulePage {
    let sentence = |text: String| -> &'static str { format!("{}.", text.trim_end_matches('.')).leak() };
    let detects = sentence(rule.summary.outline());
    RulePage {
        id: &rule.id.text,
        layer: format!("Pack {}", pack.name()).leak(),
        title: rule.title.as_deref().unwrap_or(detects.trim_end_matches('.')),
        detects,
        why: rule.why.as_deref().unwrap_or("The pack does not say."),
        repair: sentence(objects::text::capitalised(&rule.remedy.outline())),
        in_repository: rule.applies_in(Place::Repository).then_some(detects),
    }
}
