//! Spreading a study over several machines.

mod sbatch;
mod slurm;

pub(crate) use slurm::Jobs;
pub(super) use slurm::Shards;
