//! What several policies are called in one table or picture.

use acasxu_core::{Error, Result};
use acasxu_domain::Policy;

/// The same policies, each with a name of its own: its label, or else its short name, or else its
/// whole path.
pub(super) fn named_apart(policies: &[Policy], labels: &[String]) -> Result<Vec<Policy>> {
    if policies.is_empty() {
        return Err(Error::new("there is no model").fix("give at least one"));
    }
    if labels.len() > policies.len() {
        return Err(Error::new("there are more labels than models").fix("give one label for each"));
    }
    let mut named: Vec<Policy> = Vec::new();
    for (place, policy) in policies.iter().enumerate() {
        let is_shared = policies.iter().filter(|other| other.name == policy.name).count() > 1;
        let usual = if is_shared { &policy.given_as } else { &policy.name };
        let mut policy = policy.clone();
        policy.name.clone_from(labels.get(place).unwrap_or(usual));
        if named.iter().any(|other| other.name == policy.name) {
            policy.name = format!("{} ({})", policy.name, place + 1);
        }
        named.push(policy);
    }
    Ok(named)
}
