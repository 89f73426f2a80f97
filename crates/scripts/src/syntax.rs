//! Whether a shell script leaves something open.

use tree_sitter::Parser;

const MAX_SCRIPT_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unpaired {
    what: &'static str,
}

impl std::fmt::Display for Unpaired {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} do not pair up", self.what)
    }
}

/// What does not pair up in a script. The parser rejects some scripts that bash takes, and counting is misled by
/// quoted text, so both have to agree.
pub fn left_open(script: &str) -> Option<Unpaired> {
    let what = unpaired(script).filter(|_| script.len() <= MAX_SCRIPT_BYTES)?;
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(script.replace("\r\n", "\n") + "\n", None)?.root_node().has_error().then_some(Unpaired { what })
}

fn unpaired(script: &str) -> Option<&'static str> {
    let lines = || script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let commands = lines().flat_map(|line| line.split([';', '&', '|', '(', ')', '{', '}']));
    let mut keywords = Vec::new();
    for command in commands {
        // A keyword counts only at the start of a command, or behind another keyword.
        let is_keyword = |word: &&str| matches!(*word, "if" | "then" | "else" | "fi" | "do" | "done" | "case" | "esac");
        keywords.extend(command.split_whitespace().take_while(is_keyword));
    }
    let count = |keyword: &str| keywords.iter().filter(|word| **word == keyword).count();
    let is_odd = |mark: &str| {
        let unescaped = |line: &str| line.matches(mark).count() - line.matches(&format!("\\{mark}")).count();
        lines().map(unescaped).sum::<usize>() % 2 == 1
    };
    let findings = [
        (is_odd("`"), "the backticks"),
        (count("if") != count("fi"), "if and fi"),
        (count("if") > count("then"), "if and then"),
        (count("do") != count("done"), "do and done"),
        (count("case") != count("esac"), "case and esac"),
        (is_odd("\""), "the double quotes"),
    ];
    findings.into_iter().find(|(is_so, _)| *is_so).map(|(_, what)| what)
}
