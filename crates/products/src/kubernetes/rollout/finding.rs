//! What a rule of `check` says about one place in the tree.

use api::Severity;
use objects::{Kind, ObjectRef};

use super::item::Item;
use super::tree::{Edit, Fault, FaultKind, Manifest, Place, Spot, Tree};

#[derive(Clone, Debug)]
pub struct CheckFinding {
    pub severity: Severity,
    pub summary: String,
    /// What to do in Git, starting in lower case.
    pub cure: String,
    pub object: ObjectRef,
    /// The index of the app that the fault stops.
    pub app: usize,
    pub spot: Spot,
    pub edits: Vec<Edit>,
    /// The only time at which the finding matters, if it does not matter to every sync.
    pub occasion: Option<Occasion>,
    /// Why the finding is no error, although it would be one in what is known to be deployed.
    pub doubt: Option<&'static str>,
    /// Set if the finding is that something could not be rendered.
    pub fault: Option<FaultKind>,
    pub(crate) place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    FreshInstall,
    Teardown,
}

impl CheckFinding {
    /// A warning on the field with this JSON pointer.
    pub(crate) fn at(item: Item<'_>, pointer: &str, summary: String, cure: impl Into<String>) -> Self {
        let spot = Spot::Field { place: item.place, pointer: pointer.into(), line: None };
        let (object, place) = (item.id.clone(), Some(item.place));
        CheckFinding {
            severity: Severity::Warning,
            summary,
            cure: cure.into(),
            object,
            app: item.place.0,
            spot,
            edits: Vec::new(),
            occasion: None,
            doubt: None,
            fault: None,
            place,
        }
    }

    pub(crate) fn of_fault(tree: &Tree, fault: &Fault, cure: &str) -> Self {
        let declared = if let Spot::Field { place, .. } = fault.at { tree.manifest(place) } else { None };
        let app = tree
            .apps
            .get(fault.app)
            .and_then(|app| app.application.as_ref())
            .filter(|_| fault.kind != FaultKind::Generator);
        let root = || ObjectRef::new(Kind::new("", "Folder"), "", &tree.root);
        let object = app.or(declared).map_or_else(root, |manifest: &Manifest| manifest.id.clone());
        let (summary, spot) = (fault.summary.clone(), fault.at.clone());
        CheckFinding {
            severity: Severity::Error,
            summary,
            cure: cure.into(),
            object,
            app: fault.app,
            spot,
            edits: Vec::new(),
            occasion: None,
            doubt: None,
            fault: Some(fault.kind),
            place: None,
        }
    }

    /// The summary without the object's title at its start. A variable in that name does not bear on the rest.
    pub(crate) fn statement(&self) -> &str {
        let title = format!("{} {}", self.object.kind, self.object.name);
        self.summary.strip_prefix(title.as_str()).unwrap_or(&self.summary)
    }

    pub fn is_syntax_error(&self) -> bool {
        self.fault == Some(FaultKind::Syntax)
    }

    /// Turns an error into a warning, which says why it may be none.
    pub fn doubted(self, why: &'static str) -> Self {
        match self.severity {
            Severity::Error => CheckFinding { severity: Severity::Warning, doubt: Some(why), ..self },
            _ => self,
        }
    }

    pub(crate) fn only_for(self, occasion: Occasion) -> Self {
        CheckFinding { occasion: Some(occasion), ..self }
    }

    pub(crate) fn error_if(self, is_sure: bool) -> Self {
        CheckFinding { severity: if is_sure { Severity::Error } else { self.severity }, ..self }
    }

    /// Places the finding at this line of the object's script.
    pub(crate) fn in_line(mut self, text: &str) -> Self {
        if let Spot::Field { line, .. } = &mut self.spot {
            *line = Some(text.into());
        }
        self
    }

    pub(crate) fn fixed_by(self, edits: impl IntoIterator<Item = Edit>) -> Self {
        CheckFinding { edits: edits.into_iter().collect(), ..self }
    }
}
