//! Who owns an object, and so through whom it may be changed.
//!
//! The whole chain of owners is kept, from a pod up to whatever deploys it from Git. The method comes from the
//! nearest link that is evidence of one.

use api::ownership::{ChainLink, Method, Owner, Ownership};
use objects::{Kind, Object, ObjectRef};

use crate::{Extension, Inventory, Registry};

/// No real chain comes near this length. The limit ends a forged one.
const MAX_LINKS: usize = 32;

/// What one object's marks say about its owner.
pub struct Claim {
    /// Set if the marks are evidence of a method. A ReplicaSet's reference to its Deployment is not.
    pub owner: Option<Owner>,
    /// The next link up.
    pub next: Option<ChainLink>,
}

impl Claim {
    pub fn by(owner: Owner) -> Self {
        let next = owner.object.clone().map(|object| ChainLink { object, via: owner.reason.clone() });
        Claim { owner: Some(owner), next }
    }

    pub fn unknown(reason: impl Into<String>) -> Self {
        Claim::by(Owner::new(Method::Unknown, None, reason))
    }

    pub fn link(object: ObjectRef, via: &str) -> Self {
        Claim { owner: None, next: Some(ChainLink { object, via: via.into() }) }
    }
}

/// What sort of evidence a product's marks are. The sorts are listed from the strongest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// Only this product may act on the object, whoever declares it. The chain still goes on to the declarer.
    Exclusive,
    /// The mark is better than the object's owner references, which mislead for this kind.
    AboveReferences,
    /// A tool lists the object as its own. This alone beats a reference to a built-in owner.
    Listed,
    /// An operator has marked what it made.
    Operator,
    /// A tool that applies Git again and again has marked the object. Two such marks contradict each other. The name
    /// is that of the tool.
    GitOps(&'static str),
    /// An installer has marked the object. Tools that apply Git leave such marks too on what they render.
    Installer,
    /// The mark may be a tool's, and what would tell could not be read.
    Doubtful,
    /// The object has no marks, but there is reason not to take it for one that a person made.
    Unmarked,
}

/// Reads one product's marks.
pub struct Marks {
    pub strength: Strength,
    /// The order among marks of the same strength.
    pub rank: i8,
    pub claim: for<'a> fn(&Inventory<'a>, &'a Object) -> Option<Claim>,
}

impl Extension for Marks {
    fn rank(&self) -> i8 {
        self.rank
    }
}

/// What an owner reference to certain kinds is evidence of, if it is not what such a reference usually means.
pub struct OwnerKind {
    pub applies: fn(Kind<'_>) -> bool,
    pub method: Method,
    pub reason: &'static str,
}
impl Extension for OwnerKind {}

/// Finds the name of a manager whose way of making changes refloat does not know, and the evidence for it.
pub struct ManagerMark {
    pub rank: i8,
    pub find: fn(&Object) -> Option<(String, String)>,
}

impl Extension for ManagerMark {
    fn rank(&self) -> i8 {
        self.rank
    }
}

/// Whether a tool's Git repository still asks for this very object.
pub struct Declares(pub for<'a> fn(&Inventory<'a>, &'a Object) -> bool);
impl Extension for Declares {}

pub fn is_declared<'a>(inventory: &Inventory<'a>, object: &'a Object) -> bool {
    inventory.registry.extensions().any(|Declares(declares)| declares(inventory, object))
}

/// A manager that the object names and that would undo a direct edit, if refloat knows no way to work through it.
pub fn other_manager(registry: &Registry, object: &Object) -> Option<Owner> {
    let (name, reason) = registry.extensions::<ManagerMark>().find_map(|mark| (mark.find)(object))?;
    Some(Owner { name: Some(name), ..Owner::new(Method::Unknown, None, reason) })
}

pub fn of<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Ownership {
    if let Some(on_hub) = inventory.owners_of_guest(object.id()) {
        return on_hub;
    }
    let mut chain = vec![ChainLink { object: object.id().clone(), via: String::new() }];
    let is_off = !inventory.facts.layers.detects_owners;
    let mut owner = is_off.then(|| Owner::new(Method::Unknown, None, "the settings turn the detection of owners off"));
    let mut current = object;
    let mut manager = other_manager(inventory.registry, object);
    while let Some(claim) = strongest_claim(inventory, current).filter(|_| !is_off) {
        owner = owner.or(claim.owner);
        let is_new = |next: &ChainLink| chain.len() < MAX_LINKS && chain.iter().all(|link| link.object != next.object);
        let Some(next) = claim.next.filter(is_new) else { break };
        let id = next.object.clone();
        chain.push(next);
        if let Some(on_hub) = inventory.owners_of_guest(&id) {
            chain.extend(on_hub.chain.into_iter().skip(1));
            break;
        }
        match inventory.find(&id).found() {
            Some(found) => {
                current = found;
                manager = manager.or_else(|| other_manager(inventory.registry, found));
            }
            None => {
                owner = owner.or_else(|| Claim::unknown(format!("its owner {id} could not be read")).owner);
                break;
            }
        }
    }
    // If the method is unknown, the name of a manager is still worth showing.
    let owner = match owner {
        Some(owner) if owner.method == Method::Unknown => {
            Owner { name: manager.and_then(|manager| manager.name), ..owner }
        }
        owner => owner.or(manager).unwrap_or_else(|| unmarked(inventory, current)),
    };
    Ownership { object: object.id().clone(), route: owner.method.route(), owner, chain, gaps: Vec::new() }
}

/// The owner of an object at the top of a chain in which nothing was evidence of a method.
fn unmarked<'a>(inventory: &Inventory<'a>, top: &'a Object) -> Owner {
    let doubt = first_claim(inventory, top, Strength::Unmarked).and_then(|claim| claim.owner);
    doubt.unwrap_or_else(|| Owner::new(Method::Manual, None, "no tool or operator has marked it"))
}

fn first_claim<'a>(inventory: &Inventory<'a>, object: &'a Object, strength: Strength) -> Option<Claim> {
    let mut marks = inventory.registry.extensions::<Marks>().filter(|marks| marks.strength == strength);
    marks.find_map(|marks| (marks.claim)(inventory, object))
}

/// What the strongest of an object's marks say.
fn strongest_claim<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    let claim = first_claim(inventory, object, Strength::AboveReferences)
        .or_else(|| claim_by_reference(inventory, object))
        .or_else(|| first_claim(inventory, object, Strength::Operator))
        .or_else(|| claim_by_tool(inventory, object));
    match first_claim(inventory, object, Strength::Exclusive) {
        Some(exclusive) => Some(Claim { next: claim.and_then(|claim| claim.next).or(exclusive.next), ..exclusive }),
        None => claim,
    }
}

fn claim_by_reference<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    const REASON: &str = "owner reference";
    let reference = object.main_owner_reference()?;
    let kind = Kind::of(reference.str("apiVersion"), reference.str("kind"));
    let id = match inventory.resolve_owner(object, reference) {
        Some(owner) => owner.id().clone(),
        None => inventory.placed(&ObjectRef::new(kind, object.namespace(), reference.str("name"))),
    };
    if let Some(special) = inventory.registry.extensions::<OwnerKind>().find(|special| (special.applies)(kind)) {
        return Some(Claim::by(Owner::new(special.method, Some(id), special.reason)));
    }
    if kind.is_built_in() || inventory.registry.is_workload(kind) {
        return first_claim(inventory, object, Strength::Listed).or(Some(Claim::link(id, REASON)));
    }
    if reference.flag("controller") {
        return Some(Claim::by(Owner::new(Method::Operator, Some(id), REASON)));
    }
    // A reference that is not to a controller only ties lifetimes together, so a tool's own mark says more.
    claim_by_tool(inventory, object).or(Some(Claim::link(id, REASON)))
}

/// What the marks of tools that deploy or install say about the object.
pub fn claim_by_tool<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    let (mut sure, mut unsure) = (Vec::new(), None);
    for marks in inventory.registry.extensions::<Marks>() {
        let Strength::GitOps(tool) = marks.strength else { continue };
        match (marks.claim)(inventory, object) {
            Some(claim) if claim.owner.as_ref().is_some_and(|owner| owner.method != Method::Unknown) => {
                sure.push((tool, claim))
            }
            claim => unsure = unsure.or(claim),
        }
    }
    if let [(one, _), (other, _), ..] = sure.as_slice() {
        return Some(Claim::unknown(format!("both {one} and {other} have marked it")));
    }
    let by_git = sure.pop().map(|(_, claim)| claim).or(unsure);
    by_git
        .or_else(|| first_claim(inventory, object, Strength::Installer))
        .or_else(|| first_claim(inventory, object, Strength::Doubtful))
}
