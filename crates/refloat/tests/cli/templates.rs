//! The templates of ApplicationSets against the real Helm, which has Go's engine and Sprig.

use std::process::Command;

use objects::text::has_word;
use repo::{TemplateError, execute_template, template_functions};
use serde_json::{Value, json};

/// One template on each line. A line that starts with `!` must fail.
const CASES: &str = include_str!("templates.txt");
/// The functions of Argo CD that Helm lacks.
const OF_ARGO_CD: &str = "normalize slugify";

fn parameters() -> Value {
    json!({
        "n": 3, "big": 1_000_000, "half": 2.5, "word": "web", "none": [], "items": ["b", 1, null, "a", "b"],
        "map": {"a": {"b": "deep"}, "empty": "", "list": [{"k": 1, "l": [1]}, "yes", "a: b", "two\nlines\n"]},
    })
}

fn ours(template: &str) -> Result<String, TemplateError> {
    execute_template(template, &serde_json::from_value(parameters()).unwrap(), false)
}

/// What Helm makes of each of the templates, or `None` if it fails on one.
fn of_helm(templates: &[&str]) -> Option<Vec<String>> {
    let chart = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| std::fs::write(chart.path().join(name), text).unwrap();
    std::fs::create_dir(chart.path().join("templates")).unwrap();
    write("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0".into());
    let definitions = templates.iter().enumerate().map(|(at, one)| format!("{{{{define \"{at}\"}}}}{one}{{{{end}}}}"));
    write("templates/_all.tpl", definitions.collect());
    write("data.json", parameters().to_string());
    let calls: String =
        (0..templates.len()).map(|at| format!(" (include \"{at}\" (.Files.Get \"data.json\" | fromJson))")).collect();
    write("templates/a.yaml", format!("results: {{{{ list{calls} | toJson }}}}"));
    let output = Command::new("helm").arg("template").arg(chart.path()).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    Some(serde_json::from_str(printed.lines().find_map(|line| line.strip_prefix("results: "))?).unwrap())
}

#[test]
fn each_template_gives_what_it_gives_in_helm() {
    let templates: Vec<_> = CASES.lines().filter(|line| !line.starts_with('!')).collect();
    let refused = || Vec::from_iter(templates.iter().filter(|one| of_helm(&[one]).is_none()));
    let results = of_helm(&templates).unwrap_or_else(|| panic!("Helm refuses {:#?}", refused()));
    let compared = templates.iter().zip(results).map(|(template, theirs)| (template, ours(template), theirs));
    let wrong: Vec<_> = compared.filter(|(_, ours, theirs)| ours.as_ref().ok() != Some(theirs)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn what_fails_in_helm_fails_here() {
    for template in CASES.lines().filter_map(|line| line.strip_prefix('!')) {
        assert!(of_helm(&[template]).is_none(), "Helm accepts {template}");
        assert!(ours(template).is_err_and(|error| !matches!(error, TemplateError::Unsupported(_))), "{template}");
    }
}

#[test]
fn every_function_is_compared() {
    let words = CASES.replace(['{', '}', '(', ')'], " ");
    let untested: Vec<_> =
        template_functions().filter(|name| !has_word(&words, name) && !has_word(OF_ARGO_CD, name)).collect();
    assert_eq!(untested, [""; 0]);
}

#[test]
fn the_functions_of_argo_cd_make_names() {
    let template = r#"{{ normalize "_A b.c" }} {{ slugify "Fix: a.b" }} {{ slugify 8 "one-two-three" }} {{ slugify 6 false "one-two" }}"#;
    assert_eq!(ours(template).unwrap(), "a-b.c fix-a-b one-two one-tw");
    assert_eq!(ours(r#"{{ hasKey .absent "a" }}"#).unwrap(), "false");
}

#[test]
fn what_cannot_be_computed_is_no_mistake_and_growth_is_bounded() {
    for template in ["{{ now }}", "{{ randAlpha 3 }}", r#"{{ $_ := set .map "a" 1 }}"#] {
        assert!(matches!(ours(template), Err(TemplateError::Unsupported(_))), "{template}");
    }
    let nesting = "{{ $a := list }}{{ range 999 }}{{ $a = list $a }}{{ end }}";
    for template in
        [r#"{{ repeat 999999999999 "a" }}"#, "{{ until 99999999999 }}", r#"{{ indent 99999999999 "a" }}"#, nesting]
    {
        assert!(matches!(ours(template), Err(TemplateError::TooLarge)), "{template}");
    }
}
