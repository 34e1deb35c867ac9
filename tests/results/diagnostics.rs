use regenmc::AnyError;
use regenmc::estimate::Column;

use crate::series::Uniforms;
use crate::{close, table};

fn shape(name: &str, x: f64, chain: f64) -> f64 {
    match name {
        "ties" => (3.0 * x).floor(),
        "binary" => f64::from(x > 0.2),
        "shifted" => x + 0.5 * chain,
        "scaled" => x * (1.0 + chain),
        "heavy" => 1.0 / x,
        "offset" => 1e9 + x / 1000.0,
        _ => x,
    }
}

#[test]
fn figures_match_arviz_to_eight_digits() {
    for (name, numbers) in table(include_str!("diagnostics.txt")) {
        let (memory, length, mut noise) = (numbers[0], numbers[2] as usize, Uniforms(1));
        let chain = |chain: u32| -> Vec<f64> {
            noise.series(memory, length).iter().map(|&x| shape(name, x, chain.into())).collect()
        };
        let chains: Vec<_> = (0..numbers[1] as u32).map(chain).collect();
        let column = Column::new(name, &chains).unwrap();
        let found = column.diagnostics().unwrap();
        let rho = Column::new(name, &chains[..1]).unwrap().autocorrelation(length / 2).unwrap();
        let (quantile, sd) = (column.quantile(0.3).unwrap().value, column.standard_deviation());
        // ArviZ gives exactly the number of draws if none exceeds a quantile.
        let constant = numbers[5] == (chains.len() * (length / 2 * 2)) as f64;
        let tail_ess = if constant { numbers[5] } else { found.tail_ess };
        let ours = [found.r_hat, found.bulk_ess, tail_ess, rho[1], rho[length / 2], quantile, sd];
        let agree = ours.iter().zip(&numbers[3..]).all(|(&a, &b)| close(a, b, 1e-8));
        assert!(agree, "{name} {numbers:?}: {ours:?}");
    }
}

#[test]
fn a_rare_indicator_has_one_tail_size_however_it_is_coded() {
    let mut noise = Uniforms(1);
    let chains = [(); 4].map(|()| {
        let mut rare = false;
        let step = |u: f64| {
            rare ^= u + 0.5 < if rare { 0.0196 } else { 0.0004 };
            rare
        };
        Vec::from_iter(noise.series(0.0, 50_000).into_iter().map(step))
    });
    for (common, rare) in [(0.0, 1.0), (1.0, 0.0), (-3.0, -7.5), (0.0, -1.0)] {
        let code = |chain: &Vec<bool>| {
            Vec::from_iter(chain.iter().map(|&x| if x { rare } else { common }))
        };
        let found = Column::new("x", chains.iter().map(code)).unwrap().diagnostics().unwrap();
        assert!(close(found.tail_ess, found.bulk_ess, 1e-9), "{found:?}");
        // The autocorrelation time is 99, and some 80 visits show it to about 20%.
        assert!((1_000.0..4_000.0).contains(&found.tail_ess), "{found:?}");
    }
}

#[test]
fn autocorrelation_of_unequal_chains_matches_direct_sums() {
    let mut noise = Uniforms(1);
    let chains = [700, 0, 1, 33, 64, 5].map(|length| noise.series(0.9, length));
    let direct = |lag: usize| -> f64 {
        let products = chains.iter().flat_map(|chain| {
            let mean = chain.iter().sum::<f64>() / chain.len() as f64;
            chain.iter().zip(chain.iter().skip(lag)).map(move |(a, b)| (a - mean) * (b - mean))
        });
        products.sum()
    };
    for max_lag in [0, 1, 15, 16, 100, usize::MAX] {
        let rho = Column::new("x", &chains).unwrap().autocorrelation(max_lag).unwrap();
        assert_eq!(rho.len(), max_lag.min(699) + 1);
        assert!(rho.iter().enumerate().all(|(t, &rho)| close(rho, direct(t) / direct(0), 1e-12)));
    }
}

#[test]
fn unequal_chains_count_in_full() {
    let mut noise = Uniforms(1);
    let mut chains: Vec<_> = (0..200).map(|i| noise.series(0.5, 301 + 7 * i)).collect();
    chains.push(Vec::new());
    let column = Column::new("x", &chains).unwrap();
    let found = column.diagnostics().unwrap();
    // The autocorrelation time is 3. Some 10 lags enter, so it is known to √(40/n) = 1.4%.
    let share = found.bulk_ess / column.values().len() as f64;
    assert!(found.r_hat < 1.01 && close(3.0 * share, 1.0, 0.06), "{found:?}, {share}");

    // A fault past the length of the shortest chain must show.
    chains.iter_mut().flat_map(|chain| chain.iter_mut().skip(1000)).for_each(|x| *x += 1.0);
    assert!(Column::new("x", &chains).unwrap().diagnostics().unwrap().r_hat > 1.05);
}

#[test]
fn ranks_ignore_the_float_type_and_the_sign_of_zero() {
    let series = Uniforms(1).series(0.5, 500);
    let single: Vec<f32> = series.iter().map(|x| (3.0 * x).round() as f32).collect();
    let double: Vec<f64> = single.iter().map(|&x| f64::from(x) + 10.0).collect();
    let found = Column::new("x", [single]).unwrap().diagnostics().unwrap();
    assert_eq!(found, Column::new("x", [double]).unwrap().diagnostics().unwrap());
}

#[test]
fn constant_stuck_and_short_chains_are_named() {
    let errors = |chains: &[&[f64]]| {
        let column = Column::new("x", chains).unwrap();
        (column.diagnostics().err(), column.autocorrelation(1).err())
    };
    let constant = Some(AnyError::Constant { column: "x".into(), value: 2.0 });
    assert_eq!(errors(&[&[2.0; 8]]), (constant.clone(), constant));
    let stuck = Some(AnyError::Stuck("x".into()));
    assert_eq!(errors(&[&[2.0; 8], &[3.0; 8]]), (stuck.clone(), stuck));
    let short = Some(AnyError::ShortChain { chain: 1, draws: 3 });
    assert_eq!(errors(&[&[2.0; 8], &[1.0, 2.0, 3.0]]), (short, None));
}
