//! `pack`: the commands for those who write packs.

use api::packs::{CaseOutcome, PackSummary};
use engine::PackSet;
use output::Exit;
use serde::Serialize;

use super::{Outcome, Run, print_text};
use crate::args::Pack;

#[derive(Serialize)]
struct Listed {
    packs: Vec<PackSummary>,
}

#[derive(Serialize)]
struct Tested {
    cases: Vec<CaseOutcome>,
}

impl Run<'_> {
    pub(super) fn pack(&self, command: &Pack, packs: &PackSet) -> Outcome {
        match command {
            Pack::List => {
                self.print(&Listed { packs: packs.summaries() }, |listed, _| output::packs::list(&listed.packs))?;
                Ok(Exit::Fine)
            }
            Pack::Test { .. } => {
                let tested = Tested { cases: packs.run_cases() };
                self.print(&tested, |tested, layout| output::packs::cases(&tested.cases, layout))?;
                Ok(if tested.cases.iter().all(|case| case.mismatches.is_empty()) { Exit::Fine } else { Exit::Found })
            }
            Pack::Schema => print_text(&format!("{:#}\n", engine::pack_schema())),
        }
    }
}
