//! Benchmarks of the kernels, on one thread and with no files. On x86-64, `ACASXU_SIMD` set to
//! `avx2` or `portable` times the narrower instruction sets.

use std::fmt::Write as _;
use std::time::Duration;

use acasxu::{FitContext, Input, Learner, Predictor, Region, VerifyOptions, output_range};
use acasxu_domain::acas::oracle;
use acasxu_domain::acas::oracle::Backend;
use acasxu_domain::acas::sampler::{Sampler, Samples};
use acasxu_domain::train::Boosted;
use criterion::{Criterion, Throughput};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const ROWS: usize = 100_000;

fn region() -> Region {
    "1_1".parse().unwrap()
}

/// A random network of ACAS Xu's shape. About half of its neurons fire, where a quarter do there.
fn network() -> acasxu::Model {
    let widths = [5, 50, 50, 50, 50, 50, 50, 5];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut text = "7,5,5,50,\n5,50,50,50,50,50,50,5,\n0,\n0,-4,-4,0,0,\n70000,4,4,1200,1200,\n\
                    20000,0,0,600,600,0,\n60000,6,6,1200,1200,1,\n"
        .to_owned();
    for pair in widths.windows(2) {
        // A line of weights for each output, then a line for each bias.
        for length in [pair[0], 1].into_iter().flat_map(|length| vec![length; pair[1]]) {
            (0..length).for_each(|_| write!(text, "{},", random.gen_range(-0.3..0.3)).unwrap());
            text.push('\n');
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    oracle::load(&file, Backend::Native).unwrap()
}

fn oracle(criterion: &mut Criterion, rows: &[f64]) {
    let (network, batch) = (network(), &rows[..4096 * 5]);
    let mut group = criterion.benchmark_group("oracle");
    group.throughput(Throughput::Elements(4096));
    group.bench_function("batch", |bench| bench.iter(|| network.predict_rows(batch)));
    let sampler = Sampler::new(&network, region(), 1);
    group.bench_function("sample", |bench| bench.iter(|| sampler.draw(4096, 0.5)));
}

fn ensembles(criterion: &mut Criterion, samples: &Samples, rows: &[f64]) {
    for (name, settings) in [("oblivious", "trees = 20"), ("free", "trees = 20\nleaves = 256")] {
        let learner: Boosted = toml::from_str(settings).unwrap();
        let fit = || learner.fit(&samples.train, &FitContext::new(1)).unwrap();
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(ROWS as u64));
        group.bench_function("train", |bench| bench.iter(fit));
        let model = fit();
        group.bench_function("predict", |bench| bench.iter(|| model.predict_rows(rows)));
        let (domain, options) = (Input::domain_box(), VerifyOptions::default());
        let range = || output_range(&model, &domain, &[(0, 1.0), (3, -1.0)], &options).unwrap();
        group
            .throughput(Throughput::Elements(1))
            .bench_function("range", |bench| bench.iter(range));
    }
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let criterion = Criterion::default().sample_size(10).warm_up_time(Duration::from_secs(1));
    let mut criterion = criterion.measurement_time(Duration::from_secs(3)).configure_from_args();
    let samples = Sampler::new(&oracle::demo(region()), region(), 1).draw(2 * ROWS, 0.5).unwrap();
    let rows: Vec<f64> = samples.test.rows().iter().copied().map(f64::from).collect();
    oracle(&mut criterion, &rows);
    ensembles(&mut criterion, &samples, &rows);
    criterion.final_summary();
}
