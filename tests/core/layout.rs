//! The order of the modules in ARCHITECTURE.md, and one meaning for each public name.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The uses of a later module that ARCHITECTURE.md explains.
const EXCEPTIONS: [(&str, &str); 1] = [("density", "batch")];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The text of a file without its comments, which may point anywhere.
fn code(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    text.lines().map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n")
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The module and the names of each `pub use` in `code`.
fn exports(code: &str) -> impl Iterator<Item = (&str, &str)> {
    code.split("pub use ").skip(1).flat_map(|rest| {
        let mut words = words(rest.split(';').next().unwrap());
        let module = words.next().unwrap();
        words.map(move |name| (module, name))
    })
}

/// The first word of each path in `code` that begins at the crate's root.
fn used(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| words(path).next()).collect()
}

/// Each use of a later module, given their `order`.
fn violations(order: &[&str]) -> Vec<String> {
    let library = code(&root().join("src/lib.rs"));
    let homes: BTreeMap<_, _> = exports(&library).map(|(module, name)| (name, module)).collect();
    let rank = |module: &str| order.iter().position(|&listed| listed == module);
    let mut found = Vec::new();
    for entry in fs::read_dir(root().join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        assert!(rank(module).is_some(), "ARCHITECTURE.md does not list `{module}`");
        for file in files(path.clone()) {
            for name in used(&code(&file)) {
                let home = homes.get(name).copied().unwrap_or(name);
                if rank(home) > rank(module) && !EXCEPTIONS.contains(&(module, home)) {
                    found.push(format!("{} uses `{name}`", file.display()));
                }
            }
        }
    }
    found
}

#[test]
fn a_module_uses_only_those_before_it() {
    let map = fs::read_to_string(root().join("ARCHITECTURE.md")).unwrap();
    let rows = map.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let mut order: Vec<_> = rows.flat_map(words).collect();
    assert_eq!(violations(&order), [""; 0]);
    order.reverse();
    assert!(!violations(&order).is_empty());
}

#[test]
fn no_two_exported_types_share_a_name() {
    let sources: Vec<_> = files(root().join("src")).iter().map(|file| code(file)).collect();
    let mut definitions = BTreeMap::new();
    for kind in ["\npub struct ", "\npub enum ", "\npub trait "] {
        for rest in sources.iter().flat_map(|code| code.split(kind).skip(1)) {
            *definitions.entry(words(rest).next().unwrap()).or_insert(0) += 1;
        }
    }
    assert_eq!(definitions["Error"], 1);
    let exported = sources.iter().flat_map(|code| exports(code)).map(|(_, name)| name);
    let twice: Vec<_> = exported.filter(|name| definitions.get(name) > Some(&1)).collect();
    assert_eq!(twice, [""; 0]);
}
