//! Checkpoints, in any `serde` format, from which work goes on with the same bits.
//!
//! What is [`Stored`] can be wrapped in a [`Checkpoint`], or be a field marked
//! `#[serde(with = "regenmc::checkpoint")]`. With the feature `json`, `save` and `load` keep it in
//! a file.
//!
//! ```
//! use regenmc::checkpoint::Checkpoint;
//! use regenmc::{Chain, Generator, MetropolisHastings, RandomWalk, rand_core::SeedableRng};
//!
//! let kernel = MetropolisHastings::new(RandomWalk::new(2.3)?);
//! let fresh = || Chain::new(|x: &f64| -0.5 * x * x, kernel, 0.0, Generator::seed_from_u64(1));
//!
//! let mut chain = fresh()?;
//! chain.step()?;
//! let text = serde_json::to_string(&Checkpoint(chain.checkpoint()?))?;
//!
//! let mut resumed = fresh()?;
//! let Checkpoint(saved) = serde_json::from_str(&text)?;
//! resumed.restore(saved)?;
//! assert!(resumed.take(50).eq(chain.take(50)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The stored form
//!
//! A checkpoint has the fields `version`, `kind`, `data` and `checksum`. This release writes version
//! 2, and every release loads all earlier versions. The kind names the type. The checksum is the
//! 64-bit FNV-1a hash of the first three in the `postcard` encoding, so it is the same in every
//! format. In text, integers of 64 bits or more are strings, since JavaScript and `jq` round them.
//! To tell them apart, a string that spells an integer gets an apostrophe in front.

// The names, order and meaning of the fields of each `…Form` never change. A field that version 1
// lacks goes at the END of its struct, as
//
//     #[serde(default, with = "super::version::since_2")]
//     name: Type,
//
// and version 1 loads it as `Type::default()`: take an `Option` if that must mean "not known". A new
// variant goes at the end of its enum. Once a version is released, a new field needs a new version.
// `tests/runs/version*` hold samples of every version.

mod chain;
#[cfg(feature = "csv")]
mod csv;
mod discrete;
mod envelope;
mod error;
#[cfg(feature = "json")]
mod file;
mod kernels;
mod laws;
mod model;
mod quote;
mod run;
#[cfg(all(feature = "csv", feature = "json"))]
mod stream;
mod sums;
mod tuned;
mod unquote;
mod values;
mod version;

use alloc::string::String;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use chain::{SavedChain, SavedTours};
pub use envelope::{Checkpoint, deserialize, serialize};
pub use error::CheckpointError;
#[cfg(feature = "json")]
pub use file::{load, save};
pub use values::Number;

/// A value with a stored form that does not depend on how it is held in memory.
///
/// States, references, kernels, counts, matrices, the [`Progress`](crate::run::Progress) of a run
/// and saved chains have one, in `f32` and `f64`. So do arrays, `Vec`s, pairs and triples of those.
/// A state or a kernel of your own needs three short methods:
///
/// ```
/// use regenmc::checkpoint::{CheckpointError, Number, Stored};
///
/// struct Cluster {
///     size: u32,
///     centre: f64,
/// }
///
/// impl Stored for Cluster {
///     type Form = (u32, Number);
///
///     fn kind() -> String {
///         "cluster".into()
///     }
///
///     fn to_form(&self) -> Self::Form {
///         (self.size, Number(self.centre))
///     }
///
///     fn from_form((size, Number(centre)): Self::Form) -> Result<Self, CheckpointError> {
///         Ok(Self { size, centre })
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no stored form",
    note = "store `chain.checkpoint()?` for a chain and the `Progress` for a run; for a type of your own, implement `regenmc::checkpoint::Stored`"
)]
pub trait Stored: Sized {
    /// What is written. It must serialize alike each time, which a `HashMap` does not.
    type Form: Serialize + DeserializeOwned;

    /// The name of this type, which keeps a value from being loaded as another.
    fn kind() -> String;

    /// The form of this value.
    fn to_form(&self) -> Self::Form;

    /// The value, checked as a constructor would check it.
    fn from_form(form: Self::Form) -> Result<Self, CheckpointError>;

    /// Whether this is a reference from the tuner that wrote version 1, which stored no such mark.
    #[doc(hidden)]
    fn is_fitted_in_version_1(&self, _: crate::private::Private) -> bool {
        false
    }
}

/// Defines a struct of the stored form.
macro_rules! form {
    ($name:ident $(<$($generic:ident),*>)? { $($(#[$doc:meta])* $field:ident: $type:ty),* $(,)? }) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name $(<$($generic),*>)? { $($(#[$doc])* $field: $type),* }
    };
}
use form;

/// The body of [`Stored::kind`]: a name, and the kinds of some types.
macro_rules! kind {
    ($name:expr $(; $($part:ty),+)?) => {
        fn kind() -> alloc::string::String {
            let name = alloc::string::String::from($name);
            $(let name = alloc::format!("{name}({})", [$(<$part as Stored>::kind()),+].join(", "));)?
            name
        }
    };
}
use kind;
