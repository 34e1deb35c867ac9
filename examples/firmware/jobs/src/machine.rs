//! Watches a stream of a machine's states, learns its transition matrix, and notices a change.

use regenmc::discrete::FadingCounts;
use regenmc::{Error, Noise};

/// The states.
pub const NAMES: [&str; 3] = ["idle", "running", "jammed"];
/// The matrices behind the two halves of [`readings`], which the watcher does not see.
pub const SOUND: [[f32; 3]; 3] = [[0.8, 0.2, 0.0], [0.05, 0.9, 0.05], [0.4, 0.1, 0.5]];
/// See [`SOUND`].
pub const WORN: [[f32; 3]; 3] = [[0.8, 0.2, 0.0], [0.05, 0.55, 0.4], [0.1, 0.6, 0.3]];
/// The length of the stream.
pub const READINGS: u32 = 20_000;
/// The transitions that the counts remember.
pub const WINDOW: u32 = 1000;

/// The transitions over which the recent surprise is averaged.
const RECENT: f32 = 100.0;
/// The alarm sounds when that is this many nats above the usual: five standard deviations.
const MARGIN: f32 = 0.35;

/// Stands in for a sensor on the machine, which wears out half way.
pub fn readings(mut rng: impl Noise<f32>) -> impl Iterator<Item = usize> {
    (0..READINGS).scan(0, move |state: &mut usize, time| {
        let matrix = if time < READINGS / 2 { &SOUND } else { &WORN };
        let (&[idle, running, _], u) = (matrix.get(*state)?, rng.uniform());
        *state = usize::from(u > idle) + usize::from(u > idle + running);
        Some(*state)
    })
}

/// Counts that forget, and two moving averages of their surprise.
#[derive(Clone, Debug)]
pub struct Watcher {
    counts: FadingCounts<3>,
    recent: f32,
    usual: f32,
    time: u32,
    alarm: Option<u32>,
}

impl Watcher {
    /// A watcher that has seen nothing.
    pub fn new() -> Result<Self, Error> {
        let counts = FadingCounts::new(WINDOW)?;
        Ok(Self { counts, recent: 0.0, usual: 0.0, time: 0, alarm: None })
    }

    /// Takes the next state.
    pub fn push(&mut self, state: usize) -> Result<(), Error> {
        let Some(surprise) = self.counts.push(state)? else { return Ok(()) };
        self.time = self.time.saturating_add(1);
        self.recent += (surprise - self.recent) / RECENT;
        self.usual += (surprise - self.usual) / self.time.min(WINDOW) as f32;
        if self.time > WINDOW && self.recent > self.usual + MARGIN {
            self.alarm.get_or_insert(self.time);
        }
        Ok(())
    }

    /// What it knows now.
    pub fn model(&self) -> Result<Model, Error> {
        let matrix = self.counts.to_matrix()?.into_irreducible()?;
        let (transitions, shares) = (*matrix.table().as_array(), matrix.stationary_law()?);
        Ok(Model { transitions, shares, alarm: self.alarm })
    }
}

/// What the recent transitions say of the machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Model {
    /// The transition matrix, by rows.
    pub transitions: [[f32; 3]; 3],
    /// The long-run share of time in each state, under that matrix.
    pub shares: [f32; 3],
    /// The reading at which a change was first noticed.
    pub alarm: Option<u32>,
}

impl Model {
    /// The bits of every number.
    pub fn bits(self) -> impl Iterator<Item = u32> {
        let floats = self.transitions.into_iter().flatten().chain(self.shares);
        floats.map(f32::to_bits).chain(self.alarm)
    }
}
