//! Checks the proofs that `acasxu` writes, without trusting or sharing any of its code.
