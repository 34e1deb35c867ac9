//! The names in a model, and the rows that each has in a table.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use std::collections::{HashMap, HashSet};

use crate::AnyError;
use crate::estimate::draws::column_names;
use crate::run::names::require_printable;

/// The first word of a posterior's heading.
pub(super) const HEADING: &str = "parameter";

/// What a name stands for. Only the last three may come in more than one statement.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Kind {
    Parameter,
    Derived,
    Data,
    Drawn,
    Term,
}

/// All that has one name.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Group {
    pub(super) name: String,
    kind: Kind,
    /// The statements so far.
    count: usize,
    pub(super) rows: Vec<usize>,
}

/// An entry of a group, with up to two indices from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Place {
    pub(super) group: usize,
    pub(super) indices: [Option<usize>; 2],
}

impl Place {
    /// The entry `index` of this one.
    pub(super) fn at(self, index: usize) -> Self {
        let [first, _] = self.indices;
        Self {
            indices: if first.is_none() { [Some(index), None] } else { [first, Some(index)] },
            ..self
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Layout {
    pub(super) groups: Vec<Group>,
    positions: HashMap<String, usize>,
    /// The group of the terms from `add`, apart from any that a user has named so.
    terms: Option<usize>,
    pub(super) rows: Vec<Place>,
}

impl Layout {
    pub(super) fn find(&self, name: &str) -> Option<&Group> {
        self.positions.get(name).map(|&group| &self.groups[group])
    }

    /// The place of a new statement, and whether it may have this name.
    pub(super) fn enter(&mut self, name: &str, kind: Kind) -> (Place, bool) {
        let known = if kind == Kind::Term { self.terms } else { self.positions.get(name).copied() };
        let group = known.unwrap_or(self.groups.len());
        if known.is_none() {
            self.groups.push(Group { name: name.into(), kind, count: 0, rows: Vec::new() });
            match kind {
                Kind::Term => self.terms = Some(group),
                _ => _ = self.positions.insert(name.into(), group),
            }
        }
        let (own, repeats) = (&mut self.groups[group], kind >= Kind::Data);
        let allowed = own.kind == kind && (repeats || own.count == 0);
        own.count += 1;
        (Place { group, indices: [(repeats && allowed).then_some(own.count - 1), None] }, allowed)
    }

    pub(super) fn has_terms(&self) -> bool {
        self.terms.is_some()
    }

    pub(super) fn add_row(&mut self, place: Place) {
        self.groups[place.group].rows.push(self.rows.len());
        self.rows.push(place);
    }

    pub(super) fn error(&self, place: Place, problem: impl Into<String>) -> AnyError {
        let name = self.groups[place.group].name.clone();
        AnyError::Statement { name, index: place.indices[0], problem: problem.into() }
    }

    /// As in Stan, these count from 1.
    fn name(&self, place: Place) -> String {
        let name = &self.groups[place.group].name;
        match place.indices {
            [Some(i), Some(j)] => format!("{name}[{},{}]", i + 1, j + 1),
            [Some(i), None] => format!("{name}[{}]", i + 1),
            _ => name.clone(),
        }
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.rows.iter().map(|&place| self.name(place)).collect()
    }

    /// The same, if all can head a row of a report and a column of draws.
    pub(super) fn checked_names(&self) -> Result<Vec<String>, AnyError> {
        let (names, mut seen) = (self.names(), HashSet::new());
        for (name, &place) in names.iter().zip(&self.rows) {
            let own = core::slice::from_ref(name);
            let blank = self.groups[place.group].name.is_empty();
            if blank
                || name == HEADING
                || require_printable(own).is_err()
                || column_names(own).is_err()
            {
                let problem = "this cannot name a row: take one printable word that does not start \
                               with #, other than chain, draw, parameter and the rows of a run's \
                               report, such as log_evidence, steps and tours";
                return Err(self.error(Place { indices: [None; 2], ..place }, problem));
            }
            if !seen.insert(name) {
                return Err(self.error(place, USED_TWICE));
            }
        }
        Ok(names)
    }
}

pub(super) const USED_TWICE: &str =
    "the name is used twice: rename one, or declare a vector with `parameters` or `derive_all`";
