//! Versions and constraints on them, as Helm and Sprig read them. Cargo's rules differ in most details.

use semver::Version;

/// Alternatives, each of which is a list of conditions that must all hold.
pub(crate) struct Constraint(Vec<Vec<Condition>>);

struct Condition {
    operator: String,
    version: Version,
    /// How many of major, minor and patch are given. The others are left out or are wildcards.
    given: usize,
}

/// Reads a version, which may start with `v` and may lack its minor and patch numbers.
pub(crate) fn version(text: &str) -> Option<Version> {
    let has_wildcard = text.split(['-', '+']).next()?.contains(['x', 'X', '*']);
    partial(text).filter(|_| !has_wildcard).map(|(version, _)| version)
}

fn partial(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (core, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let given = core.split('.').take_while(|part| !matches!(*part, "x" | "X" | "*"));
    let numbers = given.map(|part| part.parse().ok()).collect::<Option<Vec<u64>>>().filter(|all| all.len() <= 3)?;
    let [major, minor, patch] = [0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or_default());
    Some((Version::parse(&format!("{major}.{minor}.{patch}{suffix}")).ok()?, numbers.len()))
}

impl Constraint {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        text.split("||").map(conditions).collect::<Option<_>>().map(Constraint)
    }

    pub(crate) fn allows(&self, version: &Version) -> bool {
        self.0.iter().any(|all| all.iter().all(|condition| condition.allows(version)))
    }
}

fn conditions(text: &str) -> Option<Vec<Condition>> {
    let (mut all, mut operator) = (Vec::<Condition>::new(), String::new());
    for word in text.split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
        if word == "-" {
            all.last_mut()?.operator = ">=".into();
            operator = "<=".into();
            continue;
        }
        let number = word.trim_start_matches(['=', '!', '<', '>', '~', '^']);
        operator.push_str(word.strip_suffix(number)?);
        if !number.is_empty() {
            let (version, given) = partial(number)?;
            all.push(Condition { operator: std::mem::take(&mut operator), version, given });
        }
    }
    let is_known = |one: &Condition| " = != > < >= => <= =< ~ ~> ^".split(' ').any(|known| known == one.operator);
    Some(all).filter(|all| !all.is_empty() && operator.is_empty() && all.iter().all(is_known))
}

impl Condition {
    fn allows(&self, version: &Version) -> bool {
        // A prerelease meets only a condition that names one.
        if !version.pre.is_empty() && self.version.pre.is_empty() {
            return false;
        }
        let numbers = |one: &Version| [one.major, one.minor, one.patch];
        let shares = |count: usize| numbers(version).iter().take(count).eq(numbers(&self.version).iter().take(count));
        let order = version.cmp_precedence(&self.version);
        let is_within = if self.given == 3 { order.is_eq() } else { shares(self.given) };
        match self.operator.as_str() {
            "!=" => !is_within,
            ">" => order.is_gt() && !is_within,
            "<" => order.is_lt(),
            ">=" | "=>" => order.is_ge(),
            "<=" | "=<" => order.is_le() || is_within,
            "~" | "~>" => order.is_ge() && shares(self.given.min(2)),
            "^" => {
                let leading_zeros = numbers(&self.version).iter().take_while(|number| **number == 0).count();
                order.is_ge() && shares(self.given.min(leading_zeros + 1))
            }
            _ => order.is_ge() && is_within,
        }
    }
}
