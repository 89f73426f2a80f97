//! Flux's syntax for variables: `${NAME}`, with some of a shell's operators, and `$$` for a dollar sign.

const MAX_DEPTH: usize = 32;
const MAX_BYTES: usize = 4 << 20;
/// Each operator comes before those that it starts with.
const OPERATORS: [&str; 18] =
    [":=", ":-", ":?", ":+", ":", "=", ",,", ",", "^^", "^", "//", "/#", "/%", "/", "##", "#", "%%", "%"];
/// Flux treats all of these as "use the default if the value is empty".
const DEFAULTS: [&str; 5] = [":=", ":-", ":?", ":+", "="];

/// What is known of one variable.
#[derive(Clone, Copy)]
pub(super) enum Lookup<'v> {
    Value(&'v str),
    /// It is set, to a value that is secret or is not in the repository.
    Hidden,
    /// It may be set by a source whose keys are not in the repository.
    Unknown,
    Unset,
}

#[derive(Default)]
pub(super) struct Filled {
    /// The text, in which each expression without a known result stays as it is written.
    pub(super) text: String,
    pub(super) is_incomplete: bool,
    /// The first variable that is not set and has no default.
    pub(super) unset: Option<String>,
    /// Whether it has an expression that Flux cannot parse.
    pub(super) is_malformed: bool,
}

pub(super) fn fill<'v>(text: &str, lookup: &dyn Fn(&str) -> Lookup<'v>) -> Filled {
    let (mut filler, mut rest) = (Filler { lookup, filled: Filled::default() }, text);
    while let Some((before, after)) = rest.split_once('$') {
        filler.filled.text.push_str(before);
        let Some(inner) = after.strip_prefix('{') else {
            filler.filled.text.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let (value, following) = filler.expression(inner, 0).unwrap_or((None, inner));
        let value = value.filter(|_| filler.filled.text.len() < MAX_BYTES);
        filler.filled.is_incomplete |= value.is_none();
        filler.filled.text +=
            &value.unwrap_or_else(|| format!("${}", after.strip_suffix(following).unwrap_or_default()));
        rest = following;
    }
    filler.filled.text.push_str(rest);
    filler.filled
}

struct Filler<'l, 'v> {
    lookup: &'l dyn Fn(&str) -> Lookup<'v>,
    filled: Filled,
}

impl Filler<'_, '_> {
    /// Reads an expression from after its opening brace. It returns the result, if that is known, and the text after
    /// the expression. It returns `None` if the expression has no end.
    fn expression<'t>(&mut self, text: &'t str, depth: usize) -> Option<(Option<String>, &'t str)> {
        let named = text.strip_prefix('#').unwrap_or(text);
        let (name, rest) =
            named.split_at(named.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(named.len()));
        let is_length = named.len() < text.len();
        let operator =
            OPERATORS.into_iter().find(|operator| !is_length && rest.starts_with(operator)).unwrap_or_default();
        let rest = rest.strip_prefix(operator)?;
        let takes_nothing = matches!(operator, "" | "," | ",," | "^" | "^^");
        if name.is_empty() || (takes_nothing && !rest.starts_with('}')) {
            self.filled.is_malformed = true;
            return None;
        }
        let (argument, rest) = self.argument(rest, depth)?;
        let value = match (self.lookup)(name) {
            Lookup::Value(value) => Some(value),
            Lookup::Unknown | Lookup::Unset if DEFAULTS.contains(&operator) => Some(""),
            Lookup::Unset => {
                self.filled.unset.get_or_insert_with(|| name.into());
                None
            }
            Lookup::Hidden | Lookup::Unknown => None,
        };
        let result = value.and_then(|value| match operator {
            "" if is_length => Some(value.len().to_string()),
            _ if DEFAULTS.contains(&operator) && !value.is_empty() => Some(value.into()),
            _ => applied(operator, value, &argument?),
        });
        Some((result, rest))
    }

    /// Reads up to the closing brace, and fills in the expressions on the way.
    fn argument<'t>(&mut self, mut rest: &'t str, depth: usize) -> Option<(Option<String>, &'t str)> {
        let mut whole = Some(String::new());
        loop {
            let (before, after) = rest.split_once('}').filter(|_| depth < MAX_DEPTH)?;
            let Some((plain, _)) = before.split_once("${") else {
                return Some((whole.map(|whole| whole + before), after));
            };
            let (value, following) = self.expression(rest.get(plain.len() + 2..)?, depth + 1)?;
            whole =
                whole.zip(value).map(|(whole, value)| whole + plain + &value).filter(|whole| whole.len() < MAX_BYTES);
            rest = following;
        }
    }
}

fn applied(operator: &str, value: &str, argument: &str) -> Option<String> {
    let (first, others) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    Some(match operator {
        "" => value.into(),
        "^^" => value.to_uppercase(),
        ",," => value.to_lowercase(),
        "^" => first.to_uppercase() + others,
        "," => first.to_lowercase() + others,
        ":" => part(value, argument)?.into(),
        "#" | "##" | "%" | "%%" => trimmed(operator, value, argument).into(),
        "/" | "//" | "/#" | "/%" => replaced(operator, value, argument)?,
        _ => argument.into(),
    })
}

fn part<'v>(value: &'v str, argument: &str) -> Option<&'v str> {
    let (start, length) = argument.split_once(':').map_or((argument, None), |(start, length)| (start, Some(length)));
    let Ok(start) = start.parse::<isize>() else { return Some(value) };
    let start = usize::try_from(start).unwrap_or_else(|_| value.len().saturating_add_signed(start)).min(value.len());
    let length = length.map_or(Ok(value.len()), str::parse).ok()?;
    value.get(start..start.saturating_add(length).min(value.len()))
}

fn trimmed<'v>(operator: &str, value: &'v str, pattern: &str) -> &'v str {
    let matches = objects::text::glob(pattern, true);
    let halves = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let cuts = halves.map(|(head, tail)| if operator.starts_with('#') { (head, tail) } else { (tail, head) });
    let kept = cuts.filter(|(cut, _)| !cut.is_empty() && matches(cut)).map(|(_, kept)| kept);
    let chosen =
        if operator.len() == 2 { kept.min_by_key(|kept| kept.len()) } else { kept.max_by_key(|kept| kept.len()) };
    chosen.unwrap_or(value)
}

fn replaced(operator: &str, value: &str, argument: &str) -> Option<String> {
    let escaped = argument.replace("\\/", "\0");
    let (old, new) = escaped.split_once('/').map(|(old, new)| (old.replace('\0', "/"), new.replace('\0', "/")))?;
    Some(match operator {
        _ if value.len().saturating_mul(new.len()) > MAX_BYTES => return None,
        "/" => value.replacen(&old, &new, 1),
        "//" => value.replace(&old, &new),
        _ if new.is_empty() => value.into(),
        "/#" => value.strip_prefix(&old).map_or(value.into(), |rest| new + rest),
        _ => value.strip_suffix(&old).map_or(value.into(), |rest| format!("{rest}{new}")),
    })
}
