//! A property that no file can state: the margin that COC must win by grows with the distance.
//!
//!     cargo run --example custom_checker [MODEL]

mod small_model;

use acasxu::{Check, Input, InputBox, Interval, Result, Verdict, VerifyOptions, verify_with};

fn margin_grows(inputs: &InputBox, costs: &[Interval]) -> Check {
    let (rho, clear) = (inputs[Input::Rho.index()], costs[0]);
    let wanted = |distance: f64| distance / 40_000.0;
    if costs[1..].iter().all(|turn| turn.lo - clear.hi >= wanted(rho.hi)) {
        Check::Pass
    } else if costs[1..].iter().any(|turn| turn.hi - clear.lo < wanted(rho.lo)) {
        Check::Fail
    } else {
        Check::Unsure
    }
}

fn main() -> Result<()> {
    let mut far = Input::domain_box();
    far[Input::Rho.index()].lo = 50_000.0;
    let options = VerifyOptions::default().with_node_budget(100_000);
    match verify_with(&small_model::load()?, &far, &margin_grows, &options)?.verdict {
        Verdict::Holds => println!("it holds"),
        Verdict::Violated(witness) => println!("it is violated at {:?}", witness.input),
        Verdict::Unknown(undecided) => println!("it is unknown: {}", undecided.reason),
    }
    Ok(())
}
