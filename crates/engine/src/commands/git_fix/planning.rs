//! Turns the corrections and patches of one cause into wishes: fields of rendered objects, each with its new value.

use api::correction::{Answer, Edit, Form, Hotfix, Setting, Suspects, WrongAddress};
use api::report::{Cause, Patch};
use objects::field::{FieldPath, Segment, differences, is_same, parts, scalars};
use objects::image::Image;
use objects::{ObjectRef, Value, quantity};
use products::argocd::{armed_deletion, hook};
use products::kubernetes::hotfix::changed_by_hand;
use products::kubernetes::rollout::{self, EditKind, below};
use repo::repair::{AppId, Obstacle, Wish, Workshop, would_commit_secret};

use super::reason::{Reason, Stop};
use super::request::GitFixRequest;
use super::set_back::{Found, Search};
use super::values;
use crate::wiring::wrong_field;

/// Where the new values come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Ground {
    Diagnosis,
    User,
    Commit(String),
    Cluster,
}

pub(super) struct Plan {
    pub(super) app: AppId,
    pub(super) wishes: Vec<Wish>,
    pub(super) ground: Ground,
    /// A wrong address and the right one. They may be shown, unlike the value that holds them.
    pub(super) address: Option<(String, String)>,
}

pub(super) struct Planner<'a, 'w> {
    pub(super) workshop: &'a mut Workshop<'w>,
    pub(super) request: &'a GitFixRequest,
    pub(super) cause: &'a Cause,
    pub(super) app: AppId,
    /// The index of the app's source in this repository.
    pub(super) source: usize,
    /// The value that the user has given.
    pub(super) value: Option<&'a str>,
}

/// An object as Git declares it.
struct Declared {
    app: AppId,
    id: ObjectRef,
    body: Value,
}

impl Declared {
    fn wish(&self, field: FieldPath, value: Value) -> Wish {
        Wish::new(self.app, &self.id, field, value)
    }
}

fn title(object: &ObjectRef, field: &FieldPath) -> String {
    format!("{field} of {} {}", object.kind, object.name)
}

impl Planner<'_, '_> {
    pub(super) fn plan(mut self) -> Result<Plan, Stop> {
        let (cause, remedy) = (self.cause, &self.cause.remedy);
        let mut plan = Plan { app: self.app, wishes: Vec::new(), ground: Ground::Diagnosis, address: None };
        for correction in &remedy.corrections {
            let object = self.declared(&correction.object)?;
            match &correction.edit {
                Edit::Set(setting) => self.set(&object, setting, &mut plan)?,
                Edit::Readdress(address) => self.readdress(&object, address, &mut plan)?,
                Edit::SetBack(suspects) => self.set_back(&object, suspects, &mut plan)?,
                Edit::Adopt(hotfix) => self.adopt(&object, hotfix, &mut plan)?,
            }
        }
        if self.request.set_back && remedy.corrections.is_empty() {
            let fields = ["spec", "data", "rules"].map(FieldPath::of).into();
            let suspects = Suspects { fields, with_config_maps: true, ..Suspects::default() };
            self.set_back(&self.declared(&cause.object)?, &suspects, &mut plan)?;
        } else {
            remedy.patches.iter().try_for_each(|patch| self.patch(patch, &mut plan))?;
        }
        plan.wishes.retain(|wish| !wish.is_met(&self.workshop.original(wish.app)));
        if plan.wishes.iter().all(|wish| wish.is_optional) {
            return Err(Reason::AlreadyInGit.into());
        }
        let fellows = self.fellows(&plan.wishes);
        plan.wishes.extend(fellows);
        let companions: Vec<_> =
            plan.wishes.iter().flat_map(|wish| self.companions(wish, plan.address.is_some())).collect();
        plan.wishes.extend(companions);
        Ok(plan)
    }

    fn declared(&self, live: &ObjectRef) -> Result<Declared, Obstacle> {
        let app = self.workshop.declarer(self.app, live)?;
        let objects = self.workshop.original(app);
        let (id, body) = objects.find(live).ok_or_else(|| Obstacle::Undeclared(live.clone()))?;
        Ok(Declared { app, id: id.clone(), body: body.clone() })
    }

    fn stop<'f>(
        &self,
        reason: Reason,
        app: AppId,
        fields: impl IntoIterator<Item = (&'f ObjectRef, &'f FieldPath)>,
    ) -> Stop {
        let mut locations: Vec<_> =
            fields.into_iter().filter_map(|(object, field)| self.workshop.locate(app, object, field)).collect();
        locations.dedup();
        Stop { reason, locations }
    }

    fn set(&mut self, object: &Declared, setting: &Setting, plan: &mut Plan) -> Result<(), Stop> {
        let Setting { field, form, live, answer, worked_at } = setting;
        let (old, name) = (field.get(&object.body), title(&object.id, field));
        let stop = |planner: &Self, reason| planner.stop(reason, object.app, [(&object.id, field)]);
        if !field.has_items_in(&object.body) || (*form != Form::Memory && field.parent().get(&object.body).is_null()) {
            return Err(stop(self, Reason::NotInManifest { field: name }));
        }
        let is_current = live.as_ref().is_none_or(|live| values::agrees(*form, old, live));
        let suspects = Suspects { fields: vec![field.clone()], worked_at: *worked_at, ..Suspects::default() };
        let new = match (self.value, answer) {
            (Some(text), _) => {
                plan.ground = Ground::User;
                values::parse(*form, text, old).ok_or(Reason::BadValue(*form))?
            }
            _ if self.request.set_back => return self.set_back(object, &suspects, plan),
            (None, Answer::Right(text)) if let Some(right) = values::parse(*form, text, old) => {
                if !is_current && !is_same(old, &right) {
                    return Err(stop(self, Reason::GitDiffers { field: name }));
                }
                right
            }
            (None, _) if !is_current => return Err(stop(self, Reason::GitDiffers { field: name })),
            (None, _) => {
                let mut choices = if let Answer::Open(choices) = answer { choices.clone() } else { Vec::new() };
                if let Ok(found) = self.search(object, &suspects) {
                    let former = found
                        .past
                        .objects
                        .find(&object.id)
                        .map(|(_, body)| field.get(body).clone())
                        .unwrap_or_default();
                    // A lower limit or a shorter time is no cure for one that is too low.
                    let amount = |value: &Value| {
                        quantity::parse(value.as_str()).filter(|_| matches!(form, Form::Memory | Form::Count))
                    };
                    let is_cure = amount(&former).zip(amount(old)).is_none_or(|(former, now)| former > now);
                    if is_cure && found.is_linked {
                        return self.take_back(object, found, plan);
                    }
                    let former = Some(values::show(&former)).filter(|text| is_cure && !choices.contains(text));
                    choices.extend(former.filter(|text| values::parse(*form, text, old).is_some()));
                }
                return Err(stop(self, Reason::NeedsValue { field: name, form: *form, choices }));
            }
        };
        if *form == Form::Memory {
            let is_no_more = |had: &&String| {
                quantity::parse(new.as_str()).zip(quantity::parse(had)).is_some_and(|(new, had)| new <= had)
            };
            if let Some(had) = live.as_ref().filter(is_no_more) {
                return Err(stop(self, Reason::NoMoreMemory { had: had.clone() }));
            }
            let edited = field.set(&object.body, &new);
            let resources = field.parent().parent().get(&edited);
            let [request, limit] = ["requests.memory", "limits.memory"].map(|key| resources.str(key));
            if quantity::parse(request).zip(quantity::parse(limit)).is_some_and(|(request, limit)| request > limit) {
                let other = if field.has_key("limits") { request } else { limit }.to_owned();
                return Err(stop(self, Reason::RequestAboveLimit { other }));
            }
        }
        plan.wishes.extend(differences(field, old, &new).into_iter().map(|one| object.wish(one.field, one.new)));
        Ok(())
    }

    fn readdress(&mut self, object: &Declared, address: &WrongAddress, plan: &mut Plan) -> Result<(), Stop> {
        let fields = wrong_field::holding(&object.body, address);
        let wrong = address.port.map_or(address.host.clone(), |port| format!("{}:{port}", address.host));
        let name = fields.first().map_or(format!("the address {wrong}"), |field| title(&object.id, field));
        let stop =
            |planner: &Self, reason| planner.stop(reason, object.app, fields.iter().map(|field| (&object.id, field)));
        if fields.is_empty() {
            return Err(Reason::GitDiffers { field: name }.into());
        }
        let suspects = Suspects { fields: fields.clone(), ..Suspects::default() };
        let right = match (self.value, &address.answer) {
            (Some(text), _) => {
                plan.ground = Ground::User;
                values::parse(Form::Address, text, &Value::Null).ok_or(Reason::BadValue(Form::Address))?.to_string()
            }
            _ if self.request.set_back => return self.set_back(object, &suspects, plan),
            (None, Answer::Right(right)) => right.clone(),
            (None, Answer::Open(choices)) => {
                return match self.search(object, &suspects) {
                    Ok(found) if found.is_linked => self.take_back(object, found, plan),
                    _ => Err(stop(
                        self,
                        Reason::NeedsValue { field: name, form: Form::Address, choices: choices.clone() },
                    )),
                };
            }
        };
        let edits = values::readdressed(&object.body, address, &right);
        if edits.is_empty() {
            return Err(stop(self, Obstacle::NoPlace.into()));
        }
        plan.wishes.extend(edits.into_iter().map(|(field, value)| object.wish(field, value)));
        let right =
            address.port.filter(|_| !right.contains(':')).map_or(right.clone(), |port| format!("{right}:{port}"));
        plan.address = Some((wrong, right));
        Ok(())
    }

    fn search(&mut self, object: &Declared, suspects: &Suspects) -> Result<Found, Reason> {
        let search = Search { cause: self.cause, app: object.app, source: self.source, object: &object.id, suspects };
        match &self.request.earlier {
            Some(commit) => search.since(self.workshop, commit),
            None => search.in_history(self.workshop),
        }
    }

    fn set_back(&mut self, object: &Declared, suspects: &Suspects, plan: &mut Plan) -> Result<(), Stop> {
        let found = self.search(object, suspects)?;
        if self.request.set_back || (found.is_linked && found.changes.len() == 1) {
            return self.take_back(object, found, plan);
        }
        let (commit, changed) = (found.commit, found.changes.iter().map(|(id, change)| (id, &change.field)));
        let fields = changed.clone().map(|(id, field)| title(id, field)).collect();
        let reason = if found.is_linked {
            Reason::SeveralChanges { commit, fields }
        } else {
            Reason::NotLinked { commit, fields }
        };
        Err(self.stop(reason, object.app, changed))
    }

    fn take_back(&self, object: &Declared, found: Found, plan: &mut Plan) -> Result<(), Stop> {
        let objects = self.workshop.original(object.app);
        for (id, change) in &found.changes {
            let (id, body) = objects.find(id).ok_or_else(|| Obstacle::Undeclared(id.clone()))?;
            let (now, field) = (change.field.get(body), title(id, &change.field));
            let reason = match () {
                () if is_same(now, &change.new) => continue,
                () if !is_same(now, &change.old) => Reason::GitDiffers { field },
                () if would_commit_secret(body, &change.field, &change.new) => Reason::Secret { field },
                () => {
                    let wish = Wish::new(object.app, id, change.field.clone(), change.new.clone());
                    plan.wishes.push(Wish { past: Some(found.past.clone()), ..wish });
                    continue;
                }
            };
            return Err(self.stop(reason, object.app, [(id, &change.field)]));
        }
        plan.ground = Ground::Commit(found.commit);
        Ok(())
    }

    fn adopt(&mut self, object: &Declared, hotfix: &Hotfix, plan: &mut Plan) -> Result<(), Stop> {
        // Only what differs from the commit that was synced was changed by hand. Git may have moved on since.
        let sync = self.cause.remedy.deployer.as_ref().and_then(|deployer| deployer.syncs.first());
        let commit = sync.and_then(|sync| sync.revisions.get(self.source)).ok_or(Reason::NothingToAdopt)?;
        let past = self.workshop.past(object.app, commit)?;
        let (_, synced) = past.objects.find(&object.id).ok_or_else(|| Obstacle::Undeclared(object.id.clone()))?;
        let is_scaled = past.objects.iter().any(|(_, other)| object.id.name == other.str("spec.scaleTargetRef.name"));
        let mut changes = changed_by_hand(synced, &hotfix.live);
        changes.retain(|change| !is_scaled || change.field.last_key() != "replicas");
        if !hotfix.withheld.is_empty() {
            let fields = hotfix.withheld.iter().map(|field| title(&object.id, field)).collect();
            return Err(self.stop(
                Reason::Withheld { fields },
                object.app,
                hotfix.withheld.iter().map(|field| (&object.id, field)),
            ));
        }
        if changes.is_empty() {
            return Err(self.stop(Reason::NothingToAdopt, object.app, [(&object.id, &FieldPath::of("metadata.name"))]));
        }
        for change in changes {
            let now = change.field.get(&object.body);
            if !is_same(now, &change.old) && !is_same(now, &change.new) {
                let reason = Reason::GitDiffers { field: title(&object.id, &change.field) };
                return Err(self.stop(reason, object.app, [(&object.id, &change.field)]));
            }
            plan.wishes.push(object.wish(change.field, change.new));
        }
        plan.ground = Ground::Cluster;
        Ok(())
    }

    fn patch(&self, patch: &Patch, plan: &mut Plan) -> Result<(), Stop> {
        let manifest: Value = serde_json::from_value(patch.manifest.clone()).unwrap_or_default();
        if patch.new {
            plan.wishes.push(Wish::new(self.app, &patch.object, FieldPath::default(), manifest));
            return Ok(());
        }
        let object = self.declared(&patch.object)?;
        let is_set = |(field, value): &(FieldPath, &Value)| {
            let is_identity =
                ["apiVersion", "kind", "metadata.name", "metadata.namespace"].contains(&field.to_string().as_str());
            !is_identity
                && !matches!(value, Value::Map(_))
                && field.0.iter().all(|segment| matches!(segment, Segment::Key(_)))
        };
        for (field, value) in parts(&manifest).into_iter().filter(is_set) {
            // A diagnosis cannot know which sync options Git declares, so its own is added to them.
            let is_option = field.last_key() == hook::SYNC_OPTIONS;
            let value = if is_option {
                hook::options_with(&object.body, value.as_str()).as_str().into()
            } else {
                value.clone()
            };
            if let Some(effect) = self.deletion(&object, &field, &value) {
                return Err(self.stop(Reason::WouldDelete { effect }, object.app, [(&object.id, &field)]));
            }
            plan.wishes.push(object.wish(field, value));
        }
        Ok(())
    }

    /// What a sync could delete once the field has this value.
    fn deletion(&self, object: &Declared, field: &FieldPath, value: &Value) -> Option<String> {
        let tree = self.workshop.trees().get(object.app.0)?;
        let (place, _) = tree.places().find(|(place, manifest)| place.0 == object.app.1 && manifest.id == object.id)?;
        let pointer = field.0.iter().fold(String::new(), |pointer, segment| below(&pointer, segment.as_key()));
        armed_deletion(
            tree,
            &rollout::Edit { place, pointer, change: EditKind::Set(serde_json::to_value(value).ok()?) },
        )
    }

    /// The same wishes for the other apps that the cause holds up and that declare the same wrong value. Those deploy
    /// to other clusters, where they have the same fault.
    fn fellows(&self, wishes: &[Wish]) -> Vec<Wish> {
        let held = self.cause.objects().filter(|other| other.as_kind() == products::argocd::APPLICATION);
        let own_name = self.workshop.name(self.app);
        let apps = held.filter(|other| other.name != own_name).flat_map(|other| self.workshop.named(&other.name));
        let mut found = Vec::new();
        for app in apps {
            let objects = self.workshop.original(app);
            for wish in wishes.iter().filter(|wish| !wish.is_addition() && wish.app != app) {
                let own = self.workshop.original(wish.app);
                let Some(((id, body), (_, own))) = objects.find(&wish.object).zip(own.find(&wish.object)) else {
                    continue;
                };
                if is_same(wish.field.get(body), wish.field.get(own)) {
                    found.push(Wish { app, object: id.clone(), ..wish.clone() });
                }
            }
        }
        found
    }

    /// The other fields of the app that may change along with a wish, since they have the very same wrong value. One
    /// tag often serves several containers, and a label too.
    fn companions(&self, wish: &Wish, is_address: bool) -> Vec<Wish> {
        let objects = self.workshop.original(wish.app);
        let old = objects.find(&wish.object).map_or("", |(_, body)| wish.field.get(body).as_str());
        let is_image = wish.field.last_key() == "image";
        let tag = |image: &str| Image::parse(image).ok().filter(|_| is_image)?.tag;
        let tags = tag(old).zip(tag(wish.value.as_str()));
        let mut found = Vec::new();
        for (id, body) in objects.iter().filter(|_| !old.is_empty()) {
            let former = wish.past.as_ref().and_then(|past| past.objects.find(id)).map(|(_, former)| former);
            for (field, value) in
                scalars(body).into_iter().filter(|(field, _)| (id, field) != (&wish.object, &wish.field))
            {
                let was_so = former.is_some_and(|former| is_same(field.get(former), &wish.value));
                let new = match &tags {
                    _ if value.as_str() == old && (is_image || is_address || was_so) => wish.value.clone(),
                    Some((old, new)) if value.as_str() == old && field.last_key().ends_with("version") => {
                        new.as_str().into()
                    }
                    _ => continue,
                };
                found.push(Wish { is_optional: true, ..Wish::new(wish.app, id, field, new) });
            }
        }
        found
    }
}
