//! One run on the twenty modes over MPI: rank k of n runs shard k of n, and rank 0 merges them.
//!
//!     mpirun --map-by ppr:1:node --bind-to none regenmc-mpi [--check]    # Open MPI
//!     mpirun -ppn 1 -n MACHINES regenmc-mpi [--check]                    # MPICH
//!
//! Those start one rank on each machine, with all of its cores.
//!
//! With `--check`, rank 0 also does the whole run alone, and fails unless every bit agrees.

#[path = "../../common/twenty_modes.rs"]
mod twenty_modes;

use std::error::Error;

use mpi::Threading;
use mpi::traits::{Communicator, Destination, Source};
use regenmc::Run;
use regenmc::checkpoint::Checkpoint;
use regenmc::run::Coordinates;
use twenty_modes::{NAMES, TwentyModes};

fn main() {
    // Each rank has threads of its own, but only this one calls MPI.
    let (universe, _) = mpi::initialize_with_threading(Threading::Funneled).expect("MPI is new");
    let world = universe.world();
    if let Err(error) = take_part(&world) {
        eprintln!("error in rank {}: {error}", world.rank());
        // Returning would leave the other ranks waiting.
        world.abort(1);
    }
}

fn take_part(world: &impl Communicator) -> Result<(), Box<dyn Error>> {
    let check = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => false,
        [option] if option == "--check" => true,
        _ => return Err("the only option is --check".into()),
    };
    let run = Run::new(TwentyModes, twenty_modes::p2()?).seed(1);
    let start = || run.start(NAMES, Coordinates);

    let shard = start()?.shard(world.rank().try_into()?, world.size().try_into()?)?;
    if world.rank() > 0 {
        world.process_at_rank(0).send(&postcard::to_allocvec(&Checkpoint(shard))?[..]);
        return Ok(());
    }

    let mut shards = vec![shard];
    for _ in 1..world.size() {
        let (bytes, _) = world.any_process().receive_vec::<u8>();
        let Checkpoint(shard) = postcard::from_bytes(&bytes)?;
        shards.push(shard);
    }
    let report = start()?.merge(shards)?;
    println!("{report}");

    if check {
        if report != start()?.finish()? {
            return Err("the merged shards differ from a run in one process".into());
        }
        println!("# {} ranks gave the same bits as one", world.size());
    }
    Ok(())
}
