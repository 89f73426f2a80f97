//! Lua 5.1 scripts that are given one object.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use mlua::{HookTriggers, Lua, LuaOptions, StdLib, VmState};
use objects::Value;

use crate::error::shown;
use crate::{DEADLINE, Error, MAX_MEMORY};

const MAX_INSTRUCTIONS: u32 = 2_000_000;
/// One instruction can copy megabytes, so the deadline is looked at often.
const INSTRUCTIONS_PER_LOOK: u32 = 100;
/// The most steps that one call of the string library may take in the worst case.
const MAX_LIBRARY_STEPS: f64 = 2e8;
const MAX_FIELD_BYTES: usize = 16 * 1024;

/// Why the script has been stopped, once it has.
type Stop = Rc<RefCell<Option<Error>>>;

/// Runs a script with `object` in the global `name`. Returns those `fields` of the table that the script returns
/// which are texts, or null if it returns nothing.
pub fn run_script(source: &str, name: &str, object: &Value, fields: &[&str]) -> Result<Value, Error> {
    let stop = Stop::default();
    let result = run(source, name, object, fields, &stop);
    if let Some(why) = stop.take() {
        return Err(why);
    }
    result.map_err(|error| match error {
        mlua::Error::MemoryError(_) => Error::TooGreedy,
        mlua::Error::SyntaxError { message, .. } => Error::Syntax(shown(&message)),
        mlua::Error::RuntimeError(message) => Error::Failed(shown(&message)),
        other => Error::Failed(shown(&other.to_string())),
    })
}

fn run(source: &str, name: &str, object: &Value, fields: &[&str], stop: &Stop) -> mlua::Result<Value> {
    let lua = Lua::new_with(StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::OS, LuaOptions::default())?;
    lua.globals().set(name, to_lua(&lua, object)?)?;
    confine(&lua, stop)?;
    let chunk = lua.load(source).set_name("=line").set_mode(mlua::chunk::ChunkMode::Text);
    let table = match chunk.call::<mlua::Value>(())? {
        mlua::Value::Nil => return Ok(Value::Null),
        mlua::Value::Table(table) => table,
        other => return Err(mlua::Error::runtime(format!("it returns a {}, and not a table", other.type_name()))),
    };
    let texts = fields.iter().filter_map(|&key| {
        let text = table.raw_get::<mlua::Value>(key).ok()?.as_string()?.to_string_lossy();
        Some((key.into(), text.get(..text.floor_char_boundary(MAX_FIELD_BYTES))?.into()))
    });
    Ok(Value::map(texts.collect()))
}

fn confine(lua: &Lua, stop: &Stop) -> mlua::Result<()> {
    let halt = |stop: &Stop, why: Error| {
        stop.borrow_mut().get_or_insert(why);
        mlua::Error::runtime("stopped")
    };
    let (seen, charged, watched) = (stop.clone(), stop.clone(), stop.clone());
    let is_stopped = lua.create_function(move |_, ()| Ok(seen.borrow().is_some()))?;
    let charge =
        lua.create_function(
            move |_, steps: f64| {
                if steps > MAX_LIBRARY_STEPS { Err(halt(&charged, Error::TooManySteps)) } else { Ok(()) }
            },
        )?;
    lua.load(include_str!("prelude.lua")).set_name("=library").call::<()>((is_stopped, charge))?;

    lua.set_memory_limit(lua.used_memory() + MAX_MEMORY)?;
    let (started, instructions) = (Instant::now(), Cell::new(0));
    lua.set_hook(HookTriggers::new().every_nth_instruction(INSTRUCTIONS_PER_LOOK), move |_, _| {
        instructions.set(instructions.get() + INSTRUCTIONS_PER_LOOK);
        match (instructions.get() > MAX_INSTRUCTIONS, started.elapsed() > DEADLINE) {
            (true, _) => Err(halt(&watched, Error::TooManySteps)),
            (_, true) => Err(halt(&watched, Error::TooSlow)),
            _ => Ok(VmState::Continue),
        }
    })
}

fn to_lua(lua: &Lua, value: &Value) -> mlua::Result<mlua::Value> {
    Ok(match value {
        Value::Null => mlua::Value::Nil,
        Value::Bool(flag) => mlua::Value::Boolean(*flag),
        Value::Number(text) => text.parse().map_or(mlua::Value::Nil, mlua::Value::Number),
        Value::Text(text) => mlua::Value::String(lua.create_string(text.as_str())?),
        Value::List(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            items.iter().try_for_each(|item| table.raw_push(to_lua(lua, item)?))?;
            mlua::Value::Table(table)
        }
        Value::Map(entries) => {
            let table = lua.create_table_with_capacity(0, entries.len())?;
            entries.iter().try_for_each(|(key, value)| table.raw_set(key.as_str(), to_lua(lua, value)?))?;
            mlua::Value::Table(table)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(source: &str) -> Result<String, Error> {
        let object = Value::map(vec![
            ("copies".into(), Value::Number("3".into())),
            ("tags".into(), Value::from_iter(["v1.22.4"])),
        ]);
        run_script(source, "obj", &object, &["says"]).map(|answer| answer.str("says").into())
    }

    #[test]
    fn a_script_sees_the_object_and_the_harmless_libraries() {
        let source = r#"
            local os = require("os")
            local minor = obj.tags[1]:match("^v%d+%.([0-9]+)%.%d+$")
            local caught, why = xpcall(function() error("oops", 0) end, string.upper)
            return { says = table.concat({ obj.copies, minor, why, type(os.time()), (("a-b"):gsub("%-", "+")) }, " ") }"#;
        assert_eq!(run(source).as_deref(), Ok("3 22 OOPS number a+b"));
        assert_eq!(run("").as_deref(), Ok(""));
    }

    #[test]
    fn nothing_reaches_outside() {
        for name in [
            "io",
            "package",
            "debug",
            "dofile",
            "loadfile",
            "load",
            "loadstring",
            "os.execute",
            "os.getenv",
            "os.remove",
        ] {
            assert_eq!(run(&format!("return {{ says = type({name}) }}")).as_deref(), Ok("nil"), "{name}");
        }
        assert!(matches!(run("require('io')"), Err(Error::Failed(_))));
        assert!(matches!(run("\x1bLua"), Err(Error::Syntax(_))));
    }

    #[test]
    fn an_endless_or_greedy_script_is_stopped() {
        for source in [
            "while true do end",
            "while true do pcall(function() while true do end end) end",
            "while true do xpcall(function() while true do end end, function() end) end",
            "('a'):rep(3000):find('a*a*a*a*a*a*b')",
            "('a'):rep(3000):gsub('[%]a]-(.-).-x', '')",
            "(''):rep(2e9)",
            "table.insert({}, -2147483000, 1)",
            "local s, t = ('a'):rep(4e6), {} for i = 1, 50000 do t[i] = s end table.sort(t)",
            "('[]' .. ('a'):rep(300)):find('%b[]a*a*a*a*a*a*b')",
            "('a'):rep(14000):find('a*' .. ('a'):rep(990) .. 'b')",
            "('a'):rep(4e6):find(('a'):rep(990) .. 'b', 1, true)",
            "('a'):rep(9000):find('(a*)%1%1b')",
            "local s = ('a'):rep(4e6) while true do s:upper() end",
        ] {
            assert!(matches!(run(source), Err(Error::TooManySteps | Error::TooSlow | Error::TooGreedy)), "{source}");
        }
        assert_eq!(run("local s = 'a' while true do s = s .. s end"), Err(Error::TooGreedy));
        assert!(run("local function f() return 1 + f() end return f()").is_err());
    }
}
