//! Many modes and many dimensions, with default settings.

use std::f64::consts::PI;

use regenmc::Withheld;
use regenmc::tune::Findings;

use super::hard::{Case, Hard};
use super::*;

fn solve(case: &Case) -> Result<(Findings, Report), ChainError<Vec<f64>>> {
    let frozen =
        Tuner::in_box(case.target.clone(), case.low.clone(), case.high.clone())?.seed(1).tune()?;
    Ok((frozen.findings.clone(), frozen.run().means()?))
}

#[track_caller]
fn assert_solved(case: Case) -> Findings {
    let (findings, report) = solve(&case).unwrap();
    let names: Vec<_> = (1..=case.means.len()).map(|i| format!("x{i}")).collect();
    let means = names.iter().map(String::as_str).zip(case.means);
    assert_right(&report, &means.chain([("log_evidence", case.log_z)]).collect::<Vec<_>>(), 0.0);
    let least = report.means.iter().filter_map(|row| row.1.effective_size).fold(f64::MAX, f64::min);
    assert!(least >= 10_000.0, "{report}");
    findings
}

#[test]
fn a_frequency_is_found_among_its_aliases() {
    let case = Case::sinusoid(30, 1000.0, 0.2364);
    assert!((case.means[0] - 0.277837).abs() < 1e-6 && (case.log_z + 60.47908).abs() < 1e-5);
    assert!(assert_solved(case).search.unwrap().starts > 4000);
}

#[test]
fn every_symmetric_mode_is_found() {
    assert_eq!(assert_solved(Case::labels(4)).modes.len(), 24);
    assert_eq!(assert_solved(Case::eggbox(10.0 * PI)).modes.len(), 18);
}

#[test]
fn flat_and_curved_modes_are_sampled() {
    assert_eq!(assert_solved(Case::islands(0.003, &[0.2, 0.7])).modes.len(), 2);
    assert_solved(Case::floor(6));
    assert_solved(Case::shells(3));
}

#[test]
fn narrow_and_skewed_modes_are_sampled() {
    assert_solved(Case::regression(23, 5000.0));
    assert_eq!(assert_solved(Case::log_gamma(12)).modes.len(), 4);
}

#[test]
fn hierarchies_have_their_exact_evidence() {
    assert!(assert_solved(Case::hierarchy(200, 1.0, false, 1)).choice.unwrap().components == 2);
    assert_solved(Case::hierarchy(8, 3.0, true, 1));
}

#[test]
fn a_funnel_too_deep_to_follow_has_no_error_bars() {
    let (findings, report) = solve(&Case::funnel(40)).unwrap();
    assert!(findings.withheld.is_some() || findings.choice.unwrap().components == 0, "{findings}");
    assert!(report.rows().all(|row| row.1.error.is_err()), "{report}");
}

#[test]
fn improper_posteriors_are_refused() {
    let refusal = |target, reach| solve(&Case::improper(target, reach)).unwrap_err();
    assert_eq!(refusal(Hard::Angle, 1.0), ChainError::Improper { coordinate: 0 });
    assert_eq!(refusal(Hard::Plateau, 10.0), ChainError::Improper { coordinate: 1 });
}

#[test]
fn a_search_that_did_not_finish_withholds_every_row() {
    let Case { target, low, high, .. } = Case::sinusoid(30, 1000.0, 0.2364);
    let frozen = Tuner::in_box(target, low, high).unwrap().budget(50_000).tune().unwrap();
    assert!(!frozen.settled && frozen.findings.to_string().contains("did NOT finish"));
    assert!(frozen.to_rust().starts_with("compile_error!"));
    let report = frozen.run().means().unwrap();
    assert!(report.rows().all(|row| row.1.error == Err(Withheld::UnfinishedSearch)));
}
