//! Results for people: tables, and the documents that hold them.

mod csv_file;
pub(crate) mod evaluation_text;
pub(crate) mod html;
mod latex;
mod markdown;
mod model_tables;
pub(crate) mod model_text;
pub(crate) mod phrases;
pub(crate) mod policy_tables;
pub mod property_text;
mod reach_table;
pub(crate) mod robustness_text;
mod simulation_tables;
pub(crate) mod sweep;
mod table;
mod text;
mod verdict_tables;
pub mod verdict_text;

pub(crate) use csv_file::verdicts_csv;
pub(crate) use latex::latex;
pub(crate) use model_tables::{
    accuracy_table, brief_comparison, comparison, repair_table, sample_table,
};
pub(crate) use phrases::region_list;
pub use reach_table::reach_table;
pub use simulation_tables::{search_table, simulation_table};
pub use table::Table;
pub(crate) use table::on_one_line;
pub(crate) use text::{caveats, failure_list, summary, tables};
pub(crate) use verdict_tables::{brief_verdicts, table_3, violation_table};
