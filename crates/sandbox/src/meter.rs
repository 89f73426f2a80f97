//! Limits the memory of a CEL expression, which the interpreter does not do.
//!
//! An expression can only grow its data by adding, by building a list or a map, and through a few functions on strings.
//! Each such place is wrapped in a call that charges the size of the value to the budget of the running thread.

use std::cell::Cell;

use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, operators};
use cel::common::types::DYN_TYPE;
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};

use crate::{Error, MAX_MEMORY};

const CHARGE: &str = "@charge";
const SHORT: &str = "@short";
const MODEST: &str = "@modest";
/// These repeat an argument once for each part of their target, so that argument has to be short.
const MULTIPLYING: [&str; 2] = ["replace", "join"];
const GROWING: [&str; 5] = ["replace", "join", "split", "format", "quote"];
const MAX_REPEATED_BYTES: usize = 64;
/// `replace` and `split` make many times their target before that can be charged.
const MAX_TARGET_BYTES: usize = 64 * 1024;
const BYTES_PER_VALUE: usize = 64;
/// The interpreter recurses once for each level.
const MAX_DEPTH: usize = 48;

thread_local! {
    static SPENT: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn declare(env: &mut Env) -> Result<(), cel::DeclarationError> {
    env.add_overload(CHARGE, CHARGE, vec![DYN_TYPE], charge)?;
    env.add_overload(MODEST, MODEST, vec![DYN_TYPE], require_modest)?;
    env.add_overload(SHORT, SHORT, vec![DYN_TYPE], require_short)
}

/// Runs an evaluation with a fresh budget. An expression can swallow the error of a charge, but not the debt.
pub(crate) fn within_budget<T>(evaluate: impl FnOnce() -> T) -> Result<T, Error> {
    SPENT.set(0);
    let result = evaluate();
    if SPENT.get() > MAX_MEMORY { Err(Error::TooGreedy) } else { Ok(result) }
}

/// Puts the charges into an expression.
pub(crate) fn install(node: &mut IdedExpr, depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        return Err(Error::TooLarge);
    }
    for child in children(node) {
        install(child, depth + 1)?;
    }
    match &mut node.expr {
        Expr::List(list) => list.elements.iter_mut().for_each(|element| wrap(element, CHARGE)),
        Expr::Map(_) => children(node).into_iter().for_each(|part| wrap(part, CHARGE)),
        Expr::Call(call) => {
            let name = call.func_name.as_str();
            // A macro adds each item to its own variable. Those items are in a list, and so are charged already.
            let is_accumulating =
                matches!(call.args.first(), Some(IdedExpr { expr: Expr::Ident(first), .. }) if first.starts_with('@'));
            let grows = GROWING.contains(&name) || (name == operators::ADD && !is_accumulating);
            if MULTIPLYING.contains(&name) {
                call.args.iter_mut().skip(usize::from(name == "replace")).for_each(|argument| wrap(argument, SHORT));
            }
            if let ("replace" | "split", Some(target)) = (name, &mut call.target) {
                wrap(target, MODEST);
            }
            if grows {
                wrap(node, CHARGE);
            }
        }
        _ => {}
    }
    Ok(())
}

pub(crate) fn children(node: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut node.expr {
        Expr::Call(call) => call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(),
        Expr::Comprehension(each) => {
            vec![&mut each.iter_range, &mut each.accu_init, &mut each.loop_cond, &mut each.loop_step, &mut each.result]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => map.entries.iter_mut().flat_map(|entry| parts_of(&mut entry.expr)).collect(),
        Expr::Struct(fields) => fields.entries.iter_mut().flat_map(|entry| parts_of(&mut entry.expr)).collect(),
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Unspecified | Expr::Ident(_) | Expr::Literal(_) => Vec::new(),
    }
}

fn parts_of(entry: &mut EntryExpr) -> Vec<&mut IdedExpr> {
    match entry {
        EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
        EntryExpr::StructField(field) => vec![&mut field.value],
    }
}

fn wrap(node: &mut IdedExpr, function: &str) {
    let inner = IdedExpr { id: node.id, expr: std::mem::take(&mut node.expr) };
    node.expr = Expr::Call(CallExpr { func_name: function.into(), target: None, args: vec![inner] });
}

fn charge<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let value = arguments.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    SPENT.set(SPENT.get().saturating_add(size_of(value.as_ref())));
    // This error ends the evaluation at once.
    if SPENT.get() > MAX_MEMORY { Err(ExecutionError::Interrupted) } else { Ok(value) }
}

fn require_short<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let value = arguments.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    if size_of(value.as_ref()) > BYTES_PER_VALUE + MAX_REPEATED_BYTES {
        let why = format!("a separator or replacement may have at most {MAX_REPEATED_BYTES} bytes");
        return Err(ExecutionError::function_error("join or replace", why));
    }
    Ok(value)
}

fn require_modest<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    if arguments.iter().any(|target| size_of(target.as_ref()) > MAX_TARGET_BYTES) {
        SPENT.set(usize::MAX);
    }
    charge(arguments)
}

fn size_of(value: &dyn Val) -> usize {
    cel::Value::try_from(value).map_or(BYTES_PER_VALUE, |value| bytes_in(&value))
}

fn bytes_in(value: &cel::Value) -> usize {
    let content = match value {
        cel::Value::String(text) => text.len(),
        cel::Value::Bytes(bytes) => bytes.len(),
        cel::Value::List(items) => items.iter().map(bytes_in).sum(),
        cel::Value::Map(map) => map.map.iter().map(|(key, value)| bytes_in(&key.into()) + bytes_in(value)).sum(),
        other => <&cel::objects::OptionalValue>::try_from(other).ok().and_then(|some| some.value()).map_or(0, bytes_in),
    };
    BYTES_PER_VALUE + content
}
