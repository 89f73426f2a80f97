//! CEL expressions over the values of an object.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use cel::common::ast::{Expr, IdedExpr};
use cel::objects::OptionalValue;
use cel::{Context, Deadline, Env, ExecutionError, RuntimeOptions};
use objects::Value;
use objects::text::did_you_mean;

use crate::error::shown;
use crate::{DEADLINE, Error, meter};

const MAX_SOURCE_BYTES: usize = 4096;
const MAX_NESTING: u16 = 24;
const MAX_ITERATIONS: u64 = 100_000;
/// The parser and the interpreter recurse with frames that are large, above all in a build without optimisation.
const STACK_PER_LEVEL: usize = if cfg!(debug_assertions) { 384 << 10 } else { 48 << 10 };
const OWN_STACK: usize = 64 << 20;
/// The names of types and of groups of functions, which look like variables.
const RESERVED: &str = "bool bytes double int list map null_type optional string strings type uint";

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    env.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS).with_interrupt_check_frequency(1));
    let declared = env
        .add_extension(cel::extensions::strings)
        .and_then(|()| env.add_extension(cel::extensions::network))
        .and_then(|()| env.add_extension(cel::extensions::sets))
        .and_then(|()| meter::declare(&mut env));
    debug_assert!(declared.is_ok(), "{declared:?}");
    Arc::new(env)
});

#[derive(Clone, Debug)]
pub struct Expression {
    tree: IdedExpr,
    depth: usize,
}

/// The values that an expression sees. They are converted once, for any number of expressions.
pub struct Variables(Context<'static, 'static>);

impl Default for Variables {
    fn default() -> Self {
        Variables(Context::with_env(ENVIRONMENT.clone()))
    }
}

impl Variables {
    pub fn set(&mut self, name: &str, value: &Value) {
        self.0.add_variable_from_value(name, to_cel(value));
    }
}

impl Expression {
    pub fn compile(source: &str) -> Result<Self, Error> {
        stacker::grow(OWN_STACK, || Expression::parse(source))
    }

    fn parse(source: &str) -> Result<Self, Error> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(Error::TooLarge);
        }
        let parsed = ENVIRONMENT.parser().max_recursion_depth(MAX_NESTING).parse(source);
        let mut tree = parsed.map_err(|failure| {
            let message = failure.errors.first().map_or("", |error| error.msg.as_str());
            if message.contains("Recursion limit") {
                return Error::TooLarge;
            }
            // The parser goes on to list every token of the language.
            let message = message.trim_start_matches("Syntax error: ").split(" expecting ").next();
            Error::Syntax(shown(message.unwrap_or_default()))
        })?;
        meter::install(&mut tree, 0)?;
        Ok(Expression { depth: depth_of(&mut tree), tree })
    }

    /// Refuses an expression that uses any variable but these, or a function that does not exist.
    pub fn require_declared(&self, variables: &[&str]) -> Result<(), Error> {
        let (mut tree, mut bound) = (self.tree.clone(), BTreeSet::new());
        let mut pending = vec![&mut tree];
        while let Some(node) = pending.pop() {
            let is_known = |name: &String| {
                variables.contains(&name.as_str()) || bound.contains(name) || objects::text::has_word(RESERVED, name)
            };
            match &node.expr {
                Expr::Comprehension(each) => bound.extend([each.iter_var.clone(), each.accu_var.clone()]),
                Expr::Ident(name) if !is_known(name) => {
                    let hint = match did_you_mean(name, variables.iter().copied()) {
                        hint if hint.is_empty() => format!("; the variables are {}", variables.join(", ")),
                        hint => hint,
                    };
                    return Err(Error::Undeclared { name: name.clone(), hint });
                }
                Expr::Call(call) if !is_function(&call.func_name) => {
                    return Err(Error::Undeclared { name: format!("{}()", call.func_name), hint: String::new() });
                }
                _ => {}
            }
            pending.extend(meter::children(node));
        }
        Ok(())
    }

    pub fn evaluate(&self, variables: &Variables) -> Result<Value, Error> {
        let deadline = Deadline::after(DEADLINE);
        let root: &Context<'_, '_> = &variables.0;
        let mut scope = root.new_inner_scope();
        scope.set_interrupt(&deadline);
        let resolve = || meter::within_budget(|| scope.resolve(&self.tree));
        let result = stacker::maybe_grow(self.depth * STACK_PER_LEVEL, OWN_STACK, resolve)?;
        result.map(|value| from_cel(&value)).map_err(|error| match error {
            ExecutionError::NoSuchKey(key) | ExecutionError::UndeclaredReference(key) => {
                Error::MissingField(shown(&key))
            }
            ExecutionError::IndexOutOfBounds(index) => Error::MissingField(format!("[{}]", from_cel(&index))),
            ExecutionError::IterationBudgetExceeded { .. } => Error::TooManySteps,
            ExecutionError::Interrupted => Error::TooSlow,
            ExecutionError::NoSuchOverload(_) | ExecutionError::FunctionError { .. } => {
                Error::Failed(shown(&error.to_string()))
            }
            ExecutionError::UnexpectedType { got, want } => Error::Failed(format!("expected {want}, and got {got}")),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
                Error::Failed("division by zero".into())
            }
            // The other messages quote whole values of the object.
            _ => Error::Failed("an operator or function does not suit the types of its values".into()),
        })
    }

    pub fn holds(&self, variables: &Variables) -> Result<bool, Error> {
        match self.evaluate(variables)? {
            Value::Bool(answer) => Ok(answer),
            _ => Err(Error::Failed("its result is neither true nor false".into())),
        }
    }
}

fn depth_of(node: &mut IdedExpr) -> usize {
    1 + meter::children(node).into_iter().map(depth_of).max().unwrap_or(0)
}

fn is_function(name: &str) -> bool {
    let is_operator = !name.starts_with(char::is_alphabetic);
    let is_declared = |prefix: &&str| ENVIRONMENT.function(&format!("{prefix}{name}")).is_some();
    is_operator || ["or", "orValue"].contains(&name) || ["", "optional.", "strings."].iter().any(is_declared)
}

/// A field that is null is left out, as the API server would leave it out.
fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => cel::Value::Bool(*flag),
        Value::Number(text) => match (text.parse(), text.parse()) {
            (Ok(whole), _) => cel::Value::Int(whole),
            (_, Ok(fraction)) => cel::Value::Float(fraction),
            _ => (**text).into(),
        },
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Map(entries) => {
            let filled = entries.iter().filter(|(_, value)| !value.is_null());
            filled.map(|(key, value)| (key.as_str(), to_cel(value))).collect::<HashMap<_, _>>().into()
        }
    }
}

fn from_cel(value: &cel::Value) -> Value {
    match value {
        cel::Value::Bool(flag) => Value::Bool(*flag),
        cel::Value::Int(number) => Value::Number(number.to_string().into()),
        cel::Value::UInt(number) => Value::Number(number.to_string().into()),
        cel::Value::Float(number) => Value::Number(number.to_string().into()),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::List(items) => Value::List(items.iter().map(from_cel).collect()),
        cel::Value::Map(map) => Value::map(
            map.map.iter().map(|(key, value)| (from_cel(&key.into()).as_str().into(), from_cel(value))).collect(),
        ),
        other => {
            <&OptionalValue>::try_from(other).ok().and_then(OptionalValue::value).map(from_cel).unwrap_or_default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(source: &str) -> Result<String, Error> {
        let mut variables = Variables::default();
        let numbers = Value::List((0..100).map(|number| Value::Number(number.to_string().into())).collect());
        variables.set("self", &Value::map(vec![("name".into(), "Web".into()), ("numbers".into(), numbers)]));
        let expression = Expression::compile(source)?;
        expression.require_declared(&["self"])?;
        expression.evaluate(&variables).map(|value| value.to_string())
    }

    #[test]
    fn metering_changes_no_result() {
        for (source, expected) in [
            ("self.name.lowerAscii() + '-' + string(size(self.numbers))", "web-100"),
            ("self.numbers.filter(n, n > 97).map(n, string(n + 1)).join(', ')", "99, 100"),
            ("self.?kind.orValue('Issuer').replace('ss', 's')", "Isuer"),
            ("{'a': [self.name, ?self.?kind]}", r#"{"a":["Web"]}"#),
            ("self.numbers.exists_one(n, n == 3) && (self.kind == 'x' || has(self.name))", "true"),
        ] {
            assert_eq!(run(source).as_deref(), Ok(expected), "{source}");
        }
    }

    #[test]
    fn mistakes_are_told_apart() {
        assert_eq!(run("self.status.phase == 'x'"), Err(Error::MissingField("status".into())));
        assert!(matches!(run("self.name =="), Err(Error::Syntax(_))));
        assert!(matches!(run("self.name + 1"), Err(Error::Failed(_))));
        assert_eq!(
            run("selff.name").unwrap_err().to_string(),
            "it uses selff, which does not exist; did you mean self?"
        );
        assert_eq!(run("self.name.lower()").unwrap_err().to_string(), "it uses lower(), which does not exist");
    }

    #[test]
    fn an_endless_or_greedy_expression_is_stopped() {
        let nested = "self.numbers.all(a, self.numbers.all(b, self.numbers.all(c, self.numbers.all(d, true))))";
        assert!(matches!(run(nested), Err(Error::TooManySteps | Error::TooSlow)));
        let thousand = format!("['{}']", "x".repeat(1000));
        for doubling in [".map(x, x + x + x + x)", ".map(x, [x, x, x, x])", ".map(x, x.replace('x', 'xxxx'))"] {
            let source = format!("size({thousand}{}) > 0 || true", doubling.repeat(20));
            assert_eq!(run(&source), Err(Error::TooGreedy), "{doubling}");
        }
        let long = format!("{thousand}.map(x, x.replace('x', '{}') + x + x)", "x".repeat(64));
        assert_eq!(run(&format!("size({long}.map(x, x.split('')))")), Err(Error::TooGreedy));
        assert!(matches!(run(&format!("{thousand}.map(x, x.replace('', x))")), Err(Error::Failed(_))));
        assert_eq!(run(&format!("1{}", "+1".repeat(2000))), Err(Error::TooLarge));
        assert!(run(&format!("{}1{}", "(".repeat(2000), ")".repeat(2000))).is_err());
    }
}
