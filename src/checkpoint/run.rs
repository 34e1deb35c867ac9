//! The stored form of a run's progress, and so of a shard.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::sums::{CountsForm, SumsForm};
use super::{CheckpointError, Number, Stored, form, kind};
use crate::estimate::mixing::Scatter;
use crate::estimate::tally::Totals;
use crate::kernel::{Goal, TunerVerdict};
use crate::run::block::BlockSums;
use crate::run::monitor::{Mixing, Survey};
use crate::run::plan::{Plan, Work};
use crate::run::progress::Identity;
use crate::run::{Progress, names};
use crate::{Scalar, Withheld};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum BudgetForm {
    Tours(u64),
    Steps(u64),
    /// In each chain of each block.
    Batches {
        warm_up: u64,
        count: u64,
        length: u64,
    },
}

form!(PrecisionForm { error: Number, max_budgets: u32 });
form!(ShardForm { index: u64, count: u64 });
form!(PartForm {
    sums: SumsForm,
    /// With batch means, the sums of the first half of each chain.
    first_half: Option<SumsForm>,
    counts: CountsForm,
    #[serde(default, with = "super::version::since_2")]
    mixing: Option<MixingForm>,
    #[serde(default, with = "super::version::since_2")]
    far_nan: Option<Vec<Number>>,
});
form!(MixingForm { whole: SurveyForm, first_half: SurveyForm, settled: bool });
form!(SurveyForm {
    batches: u64,
    /// For the log-density and then each coordinate: the mean, the sum of the batches' variances,
    /// and the sums of the squares and fourth powers of the contrasts of their means.
    scatters: Vec<[Number; 4]>,
});
form!(ProgressForm {
    names: Vec<String>,
    seed: u64,
    budget: BudgetForm,
    blocks_in_budget: u64,
    precision: Option<PrecisionForm>,
    log_c: Option<Number>,
    fingerprint: u64,
    shard: Option<ShardForm>,
    blocks_done: u64,
    blocks_to_run: u64,
    /// One for a whole run, and one for each finished block of a shard.
    parts: Vec<PartForm>,
    #[serde(default, with = "super::version::since_2")]
    verdict: Option<VerdictForm>,
});
form!(VerdictForm {
    doubt: Option<DoubtForm>,
    tails_checked: bool,
    steps: u64,
    tours: u64,
    goal: Option<GoalForm>,
});
form!(GoalForm { draws: u64, blocks: u64, most_steps: u64 });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DoubtForm {
    UnfinishedSearch,
    Neglected,
    Unsettled,
}

impl VerdictForm {
    pub(super) fn of(
        TunerVerdict { doubt, tails_checked, steps, tours, goal }: TunerVerdict,
    ) -> Self {
        let goal =
            goal.map(|Goal { draws, blocks, most_steps }| GoalForm { draws, blocks, most_steps });
        let doubt = doubt.map(|doubt| match doubt {
            Withheld::UnfinishedSearch => DoubtForm::UnfinishedSearch,
            Withheld::Neglected => DoubtForm::Neglected,
            _ => DoubtForm::Unsettled,
        });
        Self { doubt, tails_checked, steps, tours, goal }
    }

    pub(super) fn get(&self) -> TunerVerdict {
        let doubt = self.doubt.as_ref().map(|doubt| match doubt {
            DoubtForm::UnfinishedSearch => Withheld::UnfinishedSearch,
            DoubtForm::Neglected => Withheld::Neglected,
            DoubtForm::Unsettled => Withheld::Unsettled,
        });
        let Self { tails_checked, steps, tours, .. } = *self;
        let goal = |&GoalForm { draws, blocks, most_steps }| Goal { draws, blocks, most_steps };
        TunerVerdict { doubt, tails_checked, steps, tours, goal: self.goal.as_ref().map(goal) }
    }
}

impl<F: Scalar + Stored> Stored for Progress<F> {
    type Form = ProgressForm;
    kind!("run"; F);

    fn to_form(&self) -> ProgressForm {
        let Identity { names, seed, plan, precision, log_c, verdict, fingerprint } =
            self.identity.clone();
        let part = |BlockSums { totals, early, mixing, counts, far_nan }: &BlockSums<F>| PartForm {
            sums: SumsForm::of(totals),
            first_half: early.as_ref().map(SumsForm::of),
            counts: counts.into(),
            mixing: mixing.as_ref().map(|Mixing { whole, early, settled }| MixingForm {
                whole: SurveyForm::of(whole),
                first_half: SurveyForm::of(early),
                settled: *settled,
            }),
            far_nan: far_nan.as_ref().map(Stored::to_form),
        };
        let precision = precision
            .map(|(error, max_budgets)| PrecisionForm { error: Number::of(error), max_budgets });
        ProgressForm {
            names,
            seed,
            budget: match plan.work {
                Work::Tours(tours) => BudgetForm::Tours(tours),
                Work::Steps(steps) => BudgetForm::Steps(steps),
                Work::Batches { warm_up, batches, length } => {
                    BudgetForm::Batches { warm_up, count: batches, length }
                }
            },
            blocks_in_budget: plan.blocks,
            precision,
            log_c: log_c.map(Number::of),
            fingerprint,
            shard: self.shard.map(|(index, count)| ShardForm { index, count }),
            blocks_done: self.done,
            blocks_to_run: self.total(),
            parts: self.parts.iter().map(part).collect(),
            verdict: verdict.map(VerdictForm::of),
        }
    }

    fn from_form(form: ProgressForm) -> Result<Self, CheckpointError> {
        let identity = form.identity()?;
        let shard = form.shard.as_ref().map(|shard| (shard.index, shard.count));
        let (done, total, budget) = (form.blocks_done, form.blocks_to_run, identity.plan.blocks);
        let most = form.precision.as_ref().map_or(1, |precision| precision.max_budgets.into());
        let (blocks, parts) = match shard {
            None if total % budget == 0 && (1..=most).contains(&(total / budget)) => {
                (0..total, done.min(1))
            }
            None if identity.goal().is_some() && (1..budget).contains(&total) => {
                (0..total, done.min(1))
            }
            Some((index, count)) if index < count && form.precision.is_none() => {
                (identity.shard((index, count)), done)
            }
            _ => return Err(CheckpointError::invalid("its blocks do not fit its budget")),
        };
        let counted =
            blocks.end - blocks.start == total && done <= total && form.parts.len() as u64 == parts;
        CheckpointError::require(counted, "its sums do not fit its blocks")?;
        let parts = form.parts.iter().map(|part| part.get(&identity)).collect::<Result<_, _>>()?;
        Ok(Self { identity, shard, blocks, done, parts })
    }
}

impl ProgressForm {
    fn identity<F: Scalar>(&self) -> Result<Identity<F>, CheckpointError> {
        let work = match self.budget {
            BudgetForm::Tours(tours) => Work::Tours(tours),
            BudgetForm::Steps(steps) => Work::Steps(steps),
            BudgetForm::Batches { warm_up, count, length } => {
                Work::Batches { warm_up, batches: count, length }
            }
        };
        let plan = Plan { blocks: self.blocks_in_budget, work };
        let valid = plan.blocks > 0 && plan.is_by_tours() == self.log_c.is_some();
        CheckpointError::require(valid, "its budget is none that a run can have")?;
        names::require_distinct_words(&self.names)?;
        Ok(Identity {
            names: self.names.clone(),
            seed: self.seed,
            plan,
            precision: self.precision.as_ref().map(|form| (form.error.get(), form.max_budgets)),
            log_c: self.log_c.map(Number::get),
            verdict: self.verdict.as_ref().map(VerdictForm::get),
            fingerprint: self.fingerprint,
        })
    }
}

impl PartForm {
    fn get<F: Scalar>(&self, identity: &Identity<F>) -> Result<BlockSums<F>, CheckpointError> {
        let early = self.first_half.as_ref().map(SumsForm::get).transpose()?;
        let far_nan = self.far_nan.clone().map(Stored::from_form).transpose()?;
        let mixing = self.mixing.as_ref().map(|MixingForm { whole, first_half, settled }| Mixing {
            whole: whole.get(),
            early: first_half.get(),
            settled: *settled,
        });
        let part = BlockSums {
            totals: self.sums.get()?,
            early,
            mixing,
            counts: (&self.counts).into(),
            far_nan,
        };
        let fits = |sums: &Totals<F>| sums.quantities.len() == identity.names.len();
        let valid = part.early.is_none() == identity.plan.is_by_tours()
            && part.early.iter().chain([&part.totals]).all(fits);
        CheckpointError::require(valid, "its sums do not fit its names and budget")?;
        Ok(part)
    }
}

impl SurveyForm {
    fn of<F: Scalar>(Survey { batches, scatters }: &Survey<F>) -> Self {
        let row = |&Scatter { mean, within, between, fourths }: &Scatter<F>| {
            [mean, within, between, fourths].map(Number::of)
        };
        Self { batches: *batches, scatters: scatters.iter().map(row).collect() }
    }

    fn get<F: Scalar>(&self) -> Survey<F> {
        let scatter = |row: &[Number; 4]| {
            let [mean, within, between, fourths] = row.map(Number::get);
            Scatter { mean, within, between, fourths }
        };
        Survey { batches: self.batches, scatters: self.scatters.iter().map(scatter).collect() }
    }
}
