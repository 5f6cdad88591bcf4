//! Spreading a study over several machines.

mod slurm;

pub(crate) use slurm::Jobs;
