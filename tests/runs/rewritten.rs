//! JSON checkpoints after a trip through programs that hold every number as an `f64`.

use std::fmt::Debug;
use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use regenmc::checkpoint::{self, Stored};
use regenmc::discrete::Counts;
use serde_json::{Value, json};

use crate::checkpoints::{chain, parse, text};
use crate::model::*;
use crate::own_forms::{Own, everything, labels, tagged};

const JAVASCRIPT: &str = "console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, 'utf8'))))";

/// What `program` makes of `text`, if it is installed.
fn through(program: &[&str], text: &str) -> Option<String> {
    let mut command = Command::new(program[0]);
    command.args(&program[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = match command.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        child => child.unwrap(),
    };
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    Some(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap())
}

/// What those programs do, for machines that have neither. It sorts the keys too.
fn rounded(value: Value) -> Value {
    match value {
        Value::Number(number) => match number.as_f64().unwrap() {
            x if x == x as i64 as f64 => json!(x as i64),
            x => json!(x),
        },
        Value::Array(list) => list.into_iter().map(rounded).collect(),
        Value::Object(map) => map.into_iter().map(|(key, value)| (key, rounded(value))).collect(),
        other => other,
    }
}

fn survives<T: Stored + Clone + PartialEq + Debug>(value: T) {
    let written = text(value.clone());
    let programs: [&[&str]; 3] = [&["jq", "."], &["jq", "-S", "."], &["node", "-e", JAVASCRIPT]];
    let rewritten = programs.into_iter().filter_map(|program| through(program, &written));
    for rewritten in rewritten.chain([rounded(written.parse().unwrap()).to_string()]) {
        let loaded: T = parse(&rewritten).unwrap();
        assert_eq!(loaded, value);
        assert_eq!(text(loaded), written);
    }
}

#[test]
fn checkpoints_survive_jq_and_javascript() {
    survives(history(&by_tours::<f64>(normal).seed(u64::MAX - 1)).swap_remove(1));
    survives(chain::<f64>(normal, 1).checkpoint().unwrap());
    survives(Counts::from_array([[(1 << 53) + 1, 2], [3, 4]]).unwrap());
    survives((vec![u64::MAX, 0], [i64::MIN + 1, -1], [-0.0, 1.0]));
    survives(Own(everything()));
    survives(Own(tagged()));
    survives(Own((labels(), '5', "'5".to_owned())));
}

#[test]
fn a_file_with_sorted_keys_still_names_its_kind() {
    let path = std::env::temp_dir().join(format!("regenmc-sorted-{}.json", std::process::id()));
    std::fs::write(&path, rounded(text(vec![1.0]).parse().unwrap()).to_string()).unwrap();
    let error = checkpoint::load::<bool>(&path).unwrap_err().to_string();
    std::fs::remove_file(path).unwrap();
    assert!(error.contains("holds \"list(f64)\""), "{error}");
}
