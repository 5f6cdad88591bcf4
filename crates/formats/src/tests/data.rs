use std::io::Cursor;

use acasxu_core::Result;
use acasxu_core::files::Stream;

use crate::data::labelled::{LabelColumn, Labelled, Layout};

type Rows = Vec<(Vec<f64>, Option<usize>)>;

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

/// For a model with the inputs a, b and c, and the classes 0, 1 and 7.
pub(super) fn read_with(bytes: impl AsRef<[u8]>, layout: Layout) -> Result<Rows> {
    let (input_names, classes) = (&names(&["a", "b", "c"]), &names(&["0", "1", "7"]));
    let stream = Stream::of(Cursor::new(bytes.as_ref().to_vec()));
    let data = Labelled::parse(stream, &Layout { inputs: 3, input_names, classes, ..layout })?.0;
    Ok((0..data.len()).map(|row| (data.row(row), data.label(row))).collect())
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Rows> {
    read_with(bytes, Layout::default())
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let expected = vec![(vec![0.0, 3.0, 0.0], Some(2)), (vec![0.0, -1234.5, 0.0], Some(1))];
    let saved = [
        "7,0,3,0\n1,0,-1234.5,0\n",
        "0,3,0,7\n0,-1234.5,0,1",
        "# 2 3\n7,0,3,0\n1,0,-1234.5,0\n",
        "\u{feff}Label,x1,x2,x3\r\n\r\n7,0,3,0  \r\n,,,\r\n1,0,-1234.5,0\r\n",
        "Test set, 2024\n\nC;B;A;Class\n0;3;0;7\n0;-1234,5;0;1\n",
        "sep=;\n0;3;0;7,0\n0;-1.234,5;0;1,0\n",
        "p0\tp1\tp2\tp3\r7\t0\t3\t0\r1\t0\t−1234.5\t0\r",
        "  7.0e0  0  3  0\n  1.0e0  0  -1.2345e3  0\n",
        ",a,b,c,y\n0,0,3,0,7\n,a,b,c,y\n1,0,\"-1,234.5\",0,1\n",
        "# c,a,b,label\n0,0,3,7,\n0,0,-1234.5,1,\n",
    ];
    for text in saved {
        assert_eq!(read(text).as_ref(), Ok(&expected), "{text:?}");
    }
    let utf16 = saved[3].encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(read(utf16.collect::<Vec<_>>()), Ok(expected));
}

#[test]
fn what_is_wrong_or_ambiguous_is_named() {
    let faults = [
        ("7;0;1.234;0\n", "line 1: column 3: `1.234` is ambiguous"),
        ("7,0,1,0\r\n\r\n7,0,NaN,0\r\n", "line 3: column 3: `NaN` is not a finite number"),
        ("a,b,c,label\n1,,3,7\n", "line 2: column `b`: the cell is empty"),
        ("1,2,3,7\n1,2\n", "line 2: the row has 2 cells"),
        ("a,b,c,label\n1,2,3,7\n#DIV/0!,2,3,7\n", "line 3: column `a`"),
        ("a,b,c,label\n1,2,3,5\n", "line 2: the label `5` is not one of the model's classes"),
        ("a,b,c,label\nft,deg,deg,-\n1,2,3,7\n", "line 2: this is a second header"),
        ("1,2,3,7\n7,2,3,1\n", "both could hold"),
        ("1,2,3,4,5,6\n", "6 values, and the model takes 3"),
        ("a,b,c\n", "no rows"),
        ("a,b,c,label\n1,,,\n1,2,3,7\n", "line 2: column `b`: the cell is empty"),
        ("a,b,c,label\n1,x,y,z\n1,2,3,7\n", "line 2: column `b`: `x`"),
        ("1,,\n1,2,3\n", "line 1: column 2: the cell is empty"),
        ("1,n/a,n/a\n1,2,3\n", "line 1: column 2: `n/a`"),
        ("NA,NA,NA\n1,2,3\n", "line 1: column 1: `NA`"),
        (",a,b,c\n0,1,2,3\nGrand Total,1,2,3\n", "line 3: the row `Grand Total`"),
        ("a,b,c,id\n1,2,3,p\n1,2,3,Mean:\n", "line 3: the row `Mean:`"),
        ("p,q,r,label\n1,2,3,7\n", "no inputs named p, q, r"),
        ("x2,x1,x0\n1,2,3\n", "no inputs named x2, x1, x0"),
        ("# 3 3\n7,0,3,0\n", "says 3 rows, and there are 1"),
    ];
    for (text, cause) in faults {
        let error = read(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn the_label_column_and_a_limit_can_be_stated() {
    let layout =
        Layout { label_column: Some(LabelColumn::Last), limit: Some(1), ..Layout::default() };
    assert_eq!(read_with("1,2,3,7\n7,2,3,1\n", layout), Ok(vec![(vec![1.0, 2.0, 3.0], Some(2))]));
    assert_eq!(read("1,2,3\n"), Ok(vec![(vec![1.0, 2.0, 3.0], None)]));
}

pub(super) const IDX: &[u8] = b"\0\0\x08\x03\0\0\0\x02\0\0\0\x01\0\0\0\x03\x01\x02\x03\x04\x05\xff";

#[test]
fn idx_rows_take_their_labels_from_a_second_file() {
    let folder = tempfile::tempdir().unwrap();
    let [images, labels] = ["images", "labels"].map(|name| folder.path().join(name));
    std::fs::write(&images, IDX).unwrap();
    let classes = &names(&["0", "1", "7"]);
    let read = |content: &[u8]| {
        std::fs::write(&labels, content).unwrap();
        Labelled::read(
            &images,
            &Layout { inputs: 3, classes, labels: Some(&labels), ..Layout::default() },
        )
    };
    for content in [&b"\0\0\x08\x01\0\0\0\x02\x01\x07"[..], b"label\r\n1\r\n7\r\n"] {
        let data = read(content).unwrap();
        assert_eq!((data.len(), data.row(1), data.label(1)), (2, vec![4.0, 5.0, 255.0], Some(2)));
    }
    assert!(read(b"1\n7\n0\n").unwrap_err().to_string().contains("3 labels for 2 rows"));
    assert!(read(IDX).unwrap_err().to_string().contains("not one label"));
}

#[test]
fn an_idx_file_must_be_as_long_as_it_says() {
    let cause = |bytes: &[u8]| read(bytes).unwrap_err().to_string();
    assert!(cause(&IDX[..IDX.len() - 1]).contains("truncated"));
    assert!(cause(&[IDX, b"!"].concat()).contains("more in the IDX file"));
    assert!(cause(b"\0\0\x08\x02\xff\xff\xff\xff\xff\xff\xff\xff").contains("limit"));
}

#[test]
fn a_windows_code_page_keeps_its_numbers_and_names() {
    let (input_names, classes) = (&names(&["größe", "b"]), &names(&["café", "thé", "thè"]));
    let read = |bytes: &'static [u8]| {
        Labelled::parse(
            Stream::of(bytes),
            &Layout { inputs: 2, input_names, classes, ..Layout::default() },
        )
    };
    let (data, _) = read(b"b;gr\xf6\xdfe;label\n1\xa0234,5;2;caf\xe9\n").unwrap();
    assert_eq!((data.row(0), data.label(0), data.notes.len()), (vec![2.0, 1234.5], Some(0), 1));
    assert!(read(b"x,y,label\n1,2,th\xe9\n").is_err());
}
