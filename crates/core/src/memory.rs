//! How much memory there is to be had, and how much this process has used.

use std::fs::read_to_string;
use std::path::Path;

use crate::error::{Error, ErrorKind, Result};

/// Asking the system costs more than a smaller amount is worth.
const ALWAYS_FITS: u64 = 64 << 20;

/// Refuses work that needs more `bytes` than there are. `what` is the subject of the sentence.
pub fn check(bytes: u64, what: impl std::fmt::Display) -> Result<()> {
    if fits(bytes) {
        return Ok(());
    }
    let gigabytes = |bytes: u64| format!("{:.1} GB", bytes as f64 / 1e9);
    let free = available().filter(|&free| free < bytes).map(gigabytes);
    let free =
        free.map_or("more than this process may have".into(), |n| format!("and {n} is free"));
    Err(Error::new(format!("{what} need about {} of memory, {free}", gigabytes(bytes)))
        .of_kind(ErrorKind::TooLarge)
        .fix("draw fewer samples, or run where there is more memory"))
}

/// Whether the process can take this many more bytes.
pub fn fits(bytes: u64) -> bool {
    // Pages that are never touched cost nothing, and `ulimit -v` refuses them all the same.
    let is_granted =
        |bytes| std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok();
    bytes <= ALWAYS_FITS
        || available().is_none_or(|free| bytes <= free) && bytes.try_into().is_ok_and(is_granted)
}

/// Has the allocator keep what is freed, for a program that goes on to ask for as much again.
///
/// Otherwise glibc hands each region's samples back to the system, and faulting the pages in anew
/// takes a twentieth of a run.
pub fn keep_what_is_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    {
        use std::ffi::c_int;

        // SAFETY: this is its signature in malloc.h, and it takes any two numbers.
        unsafe extern "C" {
            safe fn mallopt(setting: c_int, value: c_int) -> c_int;
        }
        const M_TOP_PAD: c_int = -2;
        const M_MMAP_THRESHOLD: c_int = -3;
        mallopt(M_TOP_PAD, 64 << 20);
        mallopt(M_MMAP_THRESHOLD, 32 << 20);
    }
}

/// What Linux has free, within the limit of a container or a cluster's job.
fn available() -> Option<u64> {
    let free = stated("/proc/meminfo", "MemAvailable:")? + stated("/proc/meminfo", "SwapFree:")?;
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    Some(group_limit(Path::new("/sys/fs/cgroup"), &groups).map_or(free, |most| most.min(free)))
}

/// The lowest limit of the control `groups` of a process, and of those above them.
fn group_limit(root: &Path, groups: &str) -> Option<u64> {
    let limit = |line: &str| {
        let (controller, group) = line.split_once(':')?.1.split_once(":/")?;
        let file = match controller {
            "" => "memory.max",
            "memory" => "memory.limit_in_bytes",
            _ => return None,
        };
        let read = |group| read_to_string(root.join(controller).join(group).join(file)).ok();
        Path::new(group).ancestors().filter_map(|group| read(group)?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(limit).min()
}

/// The most memory that this process has held, on Linux. That count starts anew with each
/// program, where `getrusage` carries over the parent's.
pub fn peak_bytes() -> Option<u64> {
    stated("/proc/self/status", "VmHWM:")
}

fn stated(file: &str, key: &str) -> Option<u64> {
    let text = read_to_string(file).ok()?;
    let amount = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(amount.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_held_to_the_lowest_limit_above_it() {
        let root = tempfile::tempdir().unwrap();
        let limits = [
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "2000\n"),
            ("memory.max", "9000\n"),
            ("memory/old/memory.limit_in_bytes", "700\n"),
        ];
        for (name, limit) in limits {
            crate::files::write(&root.path().join(name), limit).unwrap();
        }
        let limit = |groups| group_limit(root.path(), groups);
        assert_eq!(limit("0::/job/step"), Some(2000));
        assert_eq!(limit("4:memory:/old\n1:cpu:/job\n0::/"), Some(700));
        assert_eq!(limit("1:cpu:/job"), None);
    }
}
