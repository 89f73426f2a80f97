//! One pack, read from its text and checked.

use analysis::Registry;
use objects::Kind;
use objects::kinds::SECRET;
use objects::text::{check_glob, pattern};
use objects::time::parse_duration;

use crate::error::{Mistake, PackError};
use crate::format::{Description, File, Place, Rule};
use crate::source::{Cel, Names, Scalar, Text};

/// How much of a pack counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Full,
    /// Only what it says about data and finalizers, which can make refloat do less and never more.
    OnlyGuards,
}

pub struct Pack {
    /// The name of its file, for messages.
    pub(crate) path: String,
    pub(crate) file: File,
    pub(crate) trust: Trust,
}

type Checked = Result<(), (u64, Mistake)>;

pub fn schema() -> serde_json::Value {
    schemars::schema_for!(File).to_value()
}

impl Pack {
    /// Reads a pack, and compiles all its expressions so that a mistake shows at once.
    pub fn read(path: &str, text: &str, trust: Trust, registry: &Registry) -> Result<Pack, PackError> {
        let pack = Pack::parse(path, text, trust)?;
        let checked = check_name(&pack.file.name)
            .and_then(|()| pack.file.kinds.iter().try_for_each(|description| check_description(description, registry)));
        checked.map_err(|(line, mistake)| pack.error(line, mistake))?;
        Ok(pack)
    }

    pub(crate) fn parse(path: &str, text: &str, trust: Trust) -> Result<Pack, PackError> {
        // A key or a value such as `on` or `no` is a word here.
        let options = serde_saphyr::options! { strict_booleans: true };
        let file = serde_saphyr::from_str_with_options(text, options).map_err(|error| PackError {
            file: path.into(),
            line: error.location().map(|location| location.line()),
            mistake: Mistake::Yaml(error.into()),
        })?;
        Ok(Pack { path: path.into(), file, trust })
    }

    pub fn name(&self) -> &str {
        &self.file.name.text
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.file.kinds.iter().filter(|_| self.trust == Trust::Full).flat_map(|description| &description.rules)
    }

    pub(crate) fn error(&self, line: u64, mistake: Mistake) -> PackError {
        PackError { file: self.path.clone(), line: Some(line), mistake }
    }
}

fn check_name(name: &Scalar) -> Checked {
    let is_valid = name.text.len() <= 63 && pattern!("^[a-z0-9]+(?:-[a-z0-9]+)*$").is_match(&name.text);
    if is_valid { Ok(()) } else { Err((name.line, Mistake::BadName(name.text.clone()))) }
}

fn check_description(description: &Description, registry: &Registry) -> Checked {
    let finalizers = description.finalizers.iter().map(|finalizer| &finalizer.name);
    let names = [&description.group, &description.kind].into_iter().chain(&description.controller).chain(finalizers);
    names.into_iter().try_for_each(check_patterns)?;
    check_kinds(description, registry)?;
    let does = description.finalizers.iter().map(|finalizer| &finalizer.does);
    let texts = description.makes_secret.iter().chain(&description.series).chain(does);
    check_entry(&None, description.when.iter().chain(&description.holds_data), texts)?;
    for verdict in &description.health {
        check_entry(&verdict.each, &verdict.when, verdict.message.iter().chain(&verdict.remedy))?;
        if let Some(patience) = &verdict.patience {
            parse_duration(&patience.text).map_err(|why| (patience.line, why.into()))?;
        }
    }
    for edge in description.waits_for.iter().flatten() {
        let texts = [&edge.kind].into_iter().chain(&edge.group).chain(&edge.namespace).chain(&edge.name);
        check_entry(&edge.each, &edge.when, texts.chain(edge.labels.values()))?;
        if let Some(name) = edge.name.as_ref().filter(|_| !edge.labels.is_empty()) {
            return Err((name.source.line, Mistake::NameAndLabels));
        }
    }
    for rule in &description.rules {
        check_name(&rule.id)?;
        check_entry(&rule.each, &rule.when, [&rule.summary, &rule.remedy].into_iter().chain(&rule.field))?;
        let mut places = rule.places.iter().flat_map(|places| places.patterns.iter().map(|name| (places.line, name)));
        if let Some((line, name)) = places.find(|(_, name)| Place::ALL.iter().all(|place| place.name() != *name)) {
            return Err((line, Mistake::UnknownPlace(name.clone())));
        }
    }
    Ok(())
}

fn check_patterns(names: &Names) -> Checked {
    names.patterns.iter().try_for_each(|pattern| {
        check_glob(pattern).map_err(|why| (names.line, Mistake::Pattern { pattern: pattern.clone(), why }))
    })
}

/// Refuses what would have no effect on a kind that is named outright. A wildcard merely passes such kinds by.
fn check_kinds(description: &Description, registry: &Registry) -> Checked {
    let Description { group, kind, health, rules, finalizers, .. } = description;
    if let Some(versioned) = group.patterns.iter().find(|group| group.contains('/')) {
        return Err((group.line, Mistake::GroupWithVersion(versioned.clone())));
    }
    if let Some(name) = kind.exact().find(|name| name.starts_with(char::is_lowercase)) {
        return Err((kind.line, Mistake::LowerCaseKind(name.into())));
    }
    let is_about_clusters = !health.is_empty()
        || !finalizers.is_empty()
        || description.waits_for.is_some()
        || description.holds_data.is_some()
        || rules.iter().any(|rule| rule.applies_in(Place::Cluster));
    for named in group.exact().flat_map(|group| kind.exact().map(move |name| Kind::new(group, name))) {
        let mistake = match named {
            SECRET => Mistake::Secret,
            _ if named.is_built_in() && is_about_clusters => Mistake::BuiltInKind(named.name.into()),
            _ if !health.is_empty() && registry.kind_is(named, |spec| spec.is_judged()) => {
                Mistake::JudgedInCode(named.to_string())
            }
            _ => continue,
        };
        return Err((kind.line, mistake));
    }
    Ok(())
}

/// Checks the expressions of one entry. Those beside an `each` may use `item`.
fn check_entry<'p>(
    each: &'p Option<Cel>,
    conditions: impl IntoIterator<Item = &'p Cel>,
    texts: impl Iterator<Item = &'p Text> + Clone,
) -> Checked {
    const VARIABLES: [&str; 3] = ["self", "conditions", "item"];
    let check = |cel: &Cel, has_item: bool| {
        if cel.source.text.is_empty() {
            return Err((cel.source.line, Mistake::EmptyExpression));
        }
        let variables = &VARIABLES[..2 + usize::from(has_item)];
        let checked = cel.compiled().and_then(|expression| expression.require_declared(variables));
        checked.map_err(|why| (cel.source.line, Mistake::Expression { expression: cel.source.text.clone(), why }))
    };
    if let Some(text) = texts.clone().find(|text| text.has_open_braces()) {
        return Err((text.source.line, Mistake::OpenBraces));
    }
    each.iter().try_for_each(|each| check(each, false))?;
    conditions.into_iter().chain(texts.flat_map(Text::expressions)).try_for_each(|cel| check(cel, each.is_some()))
}
