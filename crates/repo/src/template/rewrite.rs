//! Rewrites a parsed template where the library's values behave differently from Go's.

use gotmpl::parse::{CommandNode, Expr, ListNode, Node, PipeNode, Pos, SmolStr};

/// The function that formats what an action prints. No template can spell these two names.
pub(super) const SHOW: &str = "\0show";
/// The function that stands for a change in place which refloat cannot follow.
pub(super) const CHANGE_IN_PLACE: &str = "\0change";

/// The functions that change the map which they are given.
const MUTATORS: [&str; 6] = ["set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"];

/// Rewrites the template, and returns the names of the functions that it called before.
pub(super) fn prepare(body: &mut ListNode) -> Vec<SmolStr> {
    let mut called = Vec::new();
    rewrite_list(body, &mut called);
    called
}

fn rewrite_list(list: &mut ListNode, called: &mut Vec<SmolStr>) {
    for node in &mut list.nodes {
        match node {
            Node::List(list) => rewrite_list(list, called),
            Node::Define(defined) => rewrite_list(&mut defined.body, called),
            Node::Template(call) => call.pipe.iter_mut().for_each(|pipe| rewrite_pipe(pipe, called)),
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                rewrite_pipe(&mut branch.pipe, called);
                rewrite_list(&mut branch.body, called);
                branch.else_body.iter_mut().for_each(|body| rewrite_list(body, called));
            }
            Node::Action(action) => {
                rewrite_pipe(&mut action.pipe, called);
                if action.pipe.decl.is_empty() {
                    action.pipe.commands.push(command(action.pos, SHOW, None));
                }
            }
            Node::Text(_) | Node::Break(_) | Node::Continue(_) => {}
        }
    }
}

fn command(pos: Pos, function: &str, argument: Option<Expr>) -> CommandNode {
    CommandNode { pos, args: [Expr::Identifier(pos, function.into())].into_iter().chain(argument).collect() }
}

fn rewrite_expression(expression: &mut Expr, called: &mut Vec<SmolStr>) {
    match expression {
        Expr::Identifier(_, name) => called.push(name.clone()),
        Expr::Pipe(_, pipe) => rewrite_pipe(pipe, called),
        Expr::Chain(_, inner, _) => rewrite_expression(inner, called),
        _ => {}
    }
}

fn rewrite_pipe(pipe: &mut PipeNode, called: &mut Vec<SmolStr>) {
    pipe.commands.iter_mut().flat_map(|one| &mut one.args).for_each(|one| rewrite_expression(one, called));
    let is_result_dropped = pipe.decl.iter().any(|name| name.trim_start_matches('$') == "_");
    let mut rewritten = Vec::new();
    for one in std::mem::take(&mut pipe.commands) {
        let (pos, call) = (one.pos, one.args.first().cloned().zip(one.args.get(1).cloned()));
        rewritten.push(one);
        let Some((Expr::Identifier(_, function), subject)) = call else { continue };
        match subject {
            // The library's maps cannot change, so the variable is given the changed copy.
            Expr::Variable(_, name, fields) if MUTATORS.contains(&function.as_str()) && fields.is_empty() => {
                let commands = std::mem::take(&mut rewritten);
                let assignment = PipeNode { pos, decl: vec![name], commands, is_assign: true };
                rewritten.push(CommandNode { pos, args: vec![Expr::Pipe(pos, assignment)] });
            }
            _ if MUTATORS.contains(&function.as_str()) && is_result_dropped => {
                rewritten.push(command(pos, CHANGE_IN_PLACE, None));
            }
            // Labels and annotations are maps of strings in Go, so `index` gives an empty text for a missing key.
            Expr::Field(_, fields) | Expr::Variable(_, _, fields) if function == "index" && is_of_strings(&fields) => {
                rewritten.push(command(pos, "default", Some(Expr::String(pos, "".into()))));
            }
            _ => {}
        }
    }
    pipe.commands = rewritten;
}

fn is_of_strings(fields: &[SmolStr]) -> bool {
    matches!(fields, [.., outer, inner] if outer == "metadata" && (inner == "labels" || inner == "annotations"))
}
