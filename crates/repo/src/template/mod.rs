//! Go templates as an ApplicationSet runs them, with the functions of Sprig and Argo CD.
//!
//! A function whose result depends on the clock, on chance or on a secret key is not computed. A template that calls
//! one is not at fault, so it fails with [`TemplateError::Unsupported`].

mod call;
mod collections;
mod encodings;
mod numbers;
mod paths;
mod patterns;
mod rewrite;
mod texts;
mod values;
mod words;

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use gotmpl::parse::Parser;
use gotmpl::{MissingKey, Template, Value};

use call::{Function, MAX_BYTES, Stop};
pub(crate) use words::normalised;

const TABLES: [&[Function]; 7] = [
    collections::FUNCTIONS,
    encodings::FUNCTIONS,
    numbers::FUNCTIONS,
    paths::FUNCTIONS,
    patterns::FUNCTIONS,
    texts::FUNCTIONS,
    words::FUNCTIONS,
];

/// The functions that Argo CD has and whose results cannot be known from a repository.
const UNSUPPORTED: &str = "ago date date_in_zone date_modify dateInZone dateModify durationRound htmlDate \
                           htmlDateInZone must_date_modify mustDateModify mustToDate now toDate unixEpoch randAlphaNum \
                           randAlpha randAscii randNumeric randInt randBytes shuffle uuidv4 bcrypt htpasswd \
                           genPrivateKey derivePassword buildCustomCert genCA genCAWithKey genSelfSignedCert \
                           genSelfSignedCertWithKey genSignedCert genSignedCertWithKey encryptAES decryptAES";

const BUILT_IN: &str = "and or not eq ne lt le gt ge len index call";
/// The built-in functions that can make a text longer.
const PRINTERS: [&str; 6] = ["print", "printf", "println", "js", "html", "urlquery"];

/// The name under which the template itself is kept beside those that it defines.
const MAIN: &str = "\0main";

#[derive(Clone, Debug, thiserror::Error)]
pub enum TemplateError {
    #[error("it makes more than 1 MiB of text")]
    TooLarge,
    #[error("{function} is given {found} where it takes {expected}")]
    WrongType { function: &'static str, expected: &'static str, found: &'static str },
    #[error("{0} is given the wrong number of arguments")]
    WrongCount(&'static str),
    #[error("{0} fails on its arguments")]
    Fails(&'static str),
    #[error("it calls fail: {0}")]
    Refuses(String),
    #[error("there is no function {name}{hint}")]
    NoSuchFunction { name: String, hint: String },
    /// The template may be right, but refloat cannot compute what this function gives.
    #[error("refloat cannot compute {0}")]
    Unsupported(String),
    #[error(transparent)]
    Library(Arc<gotmpl::TemplateError>),
}

impl TemplateError {
    /// Whether the template might work with other parameters.
    pub(crate) fn is_due_to_parameters(&self) -> bool {
        use gotmpl::TemplateError::{Lex, Parse};
        match self {
            TemplateError::Library(error) => !matches!(**error, Lex { .. } | Parse { .. }),
            other => !matches!(other, TemplateError::NoSuchFunction { .. } | TemplateError::WrongCount(_)),
        }
    }
}

thread_local! {
    /// Why the last function failed. The library takes a function's error only as text.
    static STOPPED: std::cell::Cell<Option<TemplateError>> = const { std::cell::Cell::new(None) };
}

fn stop(error: TemplateError) -> gotmpl::TemplateError {
    let text = error.to_string();
    STOPPED.set(Some(error));
    gotmpl::TemplateError::Exec(text)
}

fn functions() -> impl Iterator<Item = (&'static str, &'static Function)> {
    TABLES.into_iter().flatten().flat_map(|function| function.0.split(' ').map(move |name| (name, function)))
}

/// The names of the functions that refloat computes, besides those of Go itself.
pub fn template_functions() -> impl Iterator<Item = &'static str> {
    functions().map(|(name, _)| name)
}

static ENGINE: LazyLock<Template> = LazyLock::new(|| {
    let mut engine = Template::new("").max_range_iters(100_000);
    for (name, (_, signature, function)) in functions() {
        engine = engine.func(name, move |arguments| {
            let result = call::checked(signature, arguments).and_then(function).and_then(bounded);
            result.map_err(|why| stop(explained(name, why)))
        });
    }
    for name in UNSUPPORTED.split_whitespace().chain([rewrite::CHANGE_IN_PLACE]) {
        let name_shown = if name == rewrite::CHANGE_IN_PLACE { "a change to a nested map" } else { name };
        engine = engine.func(name, move |_| Err(stop(TemplateError::Unsupported(name_shown.into()))));
    }
    // A loop can double a text with these built-in functions too, so each is wrapped to limit the size of its result.
    // The wrapper calls it in a separate template, where the name still means the built-in function.
    for name in PRINTERS {
        engine = engine.func(name, move |arguments| {
            let arguments = values::for_printing(name, arguments);
            let places: String = (0..arguments.len()).map(|index| format!(" (index . {index})")).collect();
            let text = gotmpl::execute(&format!("{{{{{name}{places}}}}}"), &Value::List(arguments.into()))?;
            bounded(Value::String(text.into())).map_err(|why| stop(explained(name, why)))
        });
    }
    engine.func(rewrite::SHOW, |arguments| {
        Ok(match arguments.first() {
            None | Some(Value::Nil) => Value::Nil,
            Some(value) => Value::String(values::shown(value).into()),
        })
    })
});

fn explained(function: &'static str, why: Stop) -> TemplateError {
    match why {
        Stop::TooLarge => TemplateError::TooLarge,
        Stop::WrongCount => TemplateError::WrongCount(function),
        Stop::WrongType { expected, found } => TemplateError::WrongType { function, expected, found },
        Stop::Fails => TemplateError::Fails(function),
        Stop::Refuses(message) => TemplateError::Refuses(message),
        Stop::Unsupported => TemplateError::Unsupported(format!("{function} with these arguments")),
    }
}

/// Fills in a Go template. With `is_strict`, a key that the parameters lack is an error, as with `missingkey=error`.
pub fn execute_template(source: &str, parameters: &objects::Value, is_strict: bool) -> Result<String, TemplateError> {
    let library = |error| TemplateError::Library(Arc::new(error));
    let (main, defined) = Parser::new(source, "{{", "}}").and_then(Parser::parse).map_err(library)?;
    let mut template = if is_strict { ENGINE.clone().missing_key(MissingKey::Error) } else { ENGINE.clone() };
    let known =
        || template_functions().chain(PRINTERS).chain(BUILT_IN.split(' ')).chain(UNSUPPORTED.split_whitespace());
    for (name, mut body) in defined.into_iter().map(|one| (one.name, one.body)).chain([(MAIN.into(), main)]) {
        // Go refuses an unknown function even in a branch that is not taken.
        let called = rewrite::prepare(&mut body);
        if let Some(name) = called.into_iter().find(|name| known().all(|known| known != name.as_str())) {
            let hint = objects::text::did_you_mean(&name, known());
            return Err(TemplateError::NoSuchFunction { name: name.into(), hint });
        }
        template = template.add_parse_tree(&name, body);
    }
    let mut output = Bounded(String::new());
    let ending = template.execute_template_fmt(&mut output, MAIN, &values::decoded(parameters));
    match (ending, STOPPED.take()) {
        _ if output.0.len() > MAX_BYTES => Err(TemplateError::TooLarge),
        (Ok(()), _) => Ok(output.0),
        (Err(error), stopped) => Err(stopped.unwrap_or_else(|| library(error))),
    }
}

fn bounded(value: Value) -> Result<Value, Stop> {
    let fits = write!(Bounded(String::new()), "{value}").is_ok() && !values::is_nested_too_deep(&value, 0);
    if fits { Ok(value) } else { Err(Stop::TooLarge) }
}

/// A text buffer whose writes fail once it holds more than [`MAX_BYTES`].
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, more: &str) -> std::fmt::Result {
        self.0.push_str(more);
        if self.0.len() > MAX_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}
