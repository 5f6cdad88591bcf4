//! Uniform samples, and their files.

use std::fs;

use acasxu::{Dataset, Input, Predictor, Relation, Requirement};
use acasxu_domain::acas::oracle;
use acasxu_domain::acas::oracle::Backend;
use acasxu_domain::acas::sampler::Sampler;
use acasxu_formats::data::samples::SampleFormat;

use super::{demo, inputs, on_threads, property, region, widened};
use crate::support::{Exited, python, shared};

#[test]
fn samples_depend_on_the_seed_and_the_region_alone() {
    let oracle = demo();
    let draw = |threads, name, seed, count| {
        on_threads(threads, || Sampler::new(&oracle, region(name), seed).draw(count, 0.9).unwrap())
    };
    let samples = draw(1, "1_1", 7, 30_000);
    assert_eq!((samples.train.len(), samples.test.len()), (27_000, 3000));
    assert!(samples == draw(3, "1_1", 7, 30_000));
    assert_ne!(samples.train.row(0), draw(1, "1_1", 8, 10).train.row(0));
    assert_ne!(samples.train.row(0), draw(1, "1_2", 7, 10).train.row(0));

    let rows = samples.train.rows().chunks(5).chain(samples.test.rows().chunks(5));
    let mut rows: Vec<Vec<u32>> =
        rows.map(|row| row.iter().map(|x| x.to_bits()).collect()).collect();
    rows.sort_unstable();
    rows.dedup();
    assert_eq!(rows.len(), 30_000, "a row was drawn twice");
    assert!(inputs(&samples.train).all(|input| Input::domain_box().contains(&input)));
    for input in Input::ALL {
        let is_low = |row: &Vec<f64>| row[input.index()] < input.domain().middle();
        assert!(inputs(&samples.train).filter(is_low).count().abs_diff(13_500) < 400, "{input}");
    }
}

#[test]
fn violators_are_drawn_again_and_counted() {
    let clear = Requirement::LowestAmong(vec![0]);
    let properties = [
        property("far", &[(Input::Rho, 60_000.0, 70_000.0)], &clear),
        property("near", &[(Input::Rho, 0.0, 15_190.0)], &Requirement::NotLowest(vec![0])),
    ];
    let oracle = demo();
    let sampler = Sampler::new(&oracle, region("1_1"), 1).watching(&properties);
    let free = sampler.draw(8000, 0.5).unwrap();
    let kept = sampler.clone().rejecting(&properties[1..]).draw(8000, 0.5).unwrap();
    let violators = |data: &Dataset| {
        let violates = |&row: &usize| {
            properties[1].is_violated_by(&widened(data.row(row)), &widened(data.costs(row)))
        };
        (0..data.len()).filter(violates).count()
    };
    let expected = violators(&free.train) + violators(&free.test);
    assert!(expected > 100 && free.report.redraws == 0);
    assert_eq!((violators(&kept.train), violators(&kept.test), kept.train.len()), (0, 0, 4000));
    assert!((expected..2 * expected).contains(&kept.report.redraws));
    assert_eq!(kept.report.redraws_by_property["near"], kept.report.redraws);
    for property in &properties {
        let inside = inputs(&kept.train).chain(inputs(&kept.test)).filter(|x| property.covers(x));
        assert_eq!(kept.report.draws_per_box[property.name()], inside.count());
    }
}

#[test]
fn a_draw_that_cannot_be_made_is_an_error() {
    let never =
        [property("never", &[], &Requirement::Linear(vec![(0, 1.0)], Relation::Below, 0.0))];
    let oracle = demo();
    let sampler = Sampler::new(&oracle, region("1_1"), 1);
    let error = sampler.clone().rejecting(&never).draw(2_000_000, 0.5).unwrap_err().to_string();
    assert!(error.contains("`never` rejected") && error.contains("reject"), "{error}");
    for (count, fraction) in [(1, 0.5), (10, 0.0), (10, 1.0), (10, f64::NAN), (usize::MAX, 0.5)] {
        assert!(sampler.draw(count, fraction).is_err(), "{count}, {fraction}");
    }

    struct Overflowing;
    impl Predictor for Overflowing {
        fn inputs(&self) -> usize {
            5
        }
        fn outputs(&self) -> usize {
            5
        }
        fn predict_rows(&self, rows: &[f64]) -> acasxu::Result<Vec<f64>> {
            Ok(vec![f64::NAN; rows.len()])
        }
    }
    let error = Sampler::new(&Overflowing, region("1_1"), 1).draw(10, 0.5).unwrap_err();
    assert!(error.to_string().contains("NaN"));
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_region_has_the_reference_shares() {
    let network = shared("networks/ACASXU_run2a_1_1_batch_2000.onnx");
    let oracle = oracle::load(network, Backend::Native).unwrap();
    let data = Sampler::new(&oracle, region("1_1"), 1).draw(20_002, 0.9999).unwrap().train;
    let table = fs::read_to_string(shared("networks/region_shares.csv")).unwrap();
    let shares = table.lines().find_map(|line| line.strip_prefix("1_1,")).unwrap().split(',');
    for (count, share) in data.label_counts().into_iter().zip(shares) {
        let expected = share.parse::<f64>().unwrap() * data.len() as f64;
        assert!((count as f64 - expected).abs() < 4.0 * expected.sqrt(), "{count}, {expected}");
    }
}

fn cells(data: &Dataset) -> Vec<f32> {
    let row = |row| [data.row(row), data.costs(row), &[data.labels()[row].into()]].concat();
    (0..data.len()).flat_map(row).collect()
}

#[test]
fn csv_and_npy_hold_every_value_exactly() {
    let data = Sampler::new(&demo(), region("1_1"), 1).draw(400, 0.5).unwrap().train;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows");

    SampleFormat::Csv.write(&path, &data).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    let (header, body) = text.split_once('\n').unwrap();
    assert_eq!(header, "rho,theta,psi,v_own,v_int,COC,WL,WR,SL,SR,advisory");
    let read: Vec<f32> = body.split_terminator([',', '\n']).map(|x| x.parse().unwrap()).collect();
    assert_eq!(read, cells(&data));

    SampleFormat::Npy.write(&path, &data).unwrap();
    let file = fs::read(&path).unwrap();
    assert!(String::from_utf8_lossy(&file[..128]).contains("'shape': (200, 11)"));
    assert_eq!(acasxu_formats::data::npy::values(&file).unwrap(), cells(&data));
}

#[test]
#[ignore = "needs Python"]
fn pandas_reads_the_same_values_from_parquet() {
    // Enough rows for a second row group.
    let mut data = Dataset::new(&["x"], &["a", "b"]).unwrap();
    for row in 0..270_000 {
        data.push(&[row as f32 / 7.0], &[(row % 3) as f32, 0.5]).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    SampleFormat::Parquet.write(folder.path().join("rows.parquet"), &data).unwrap();
    let script = "import pandas; t = pandas.read_parquet('rows.parquet'); \
                  print(*t.columns, *t.dtypes); t.to_numpy('float32').tofile('cells')";
    let ran = Exited::of(python().current_dir(&folder).args(["-c", script])).exits(0);
    assert_eq!(ran.stdout.trim(), "x a b advisory float32 float32 float32 int32");
    let expected: Vec<u8> = cells(&data).into_iter().flat_map(f32::to_ne_bytes).collect();
    assert!(fs::read(folder.path().join("cells")).unwrap() == expected);
}
