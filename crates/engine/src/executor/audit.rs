//! The trail of every write: an Event in the cluster, a line in a local file, and for a loss a backup.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use model::change::{Progress, Step, Task};
use model::kinds::EVENT;
use model::text::brief;
use model::{API_VERSION, ObjectRef, Resource};
use serde_json::{Value, json};

use super::Executor;
use super::lease::micro_time;

const FORMAT_VERSION: u32 = 1;
/// The server takes 1,024 bytes.
const MAX_EVENT_CHARACTERS: usize = 250;

pub(super) struct Audit {
    folder: PathBuf,
    log: File,
    count: AtomicU64,
}

/// A backup holds all of an object, so only its owner may read these files.
fn private_file(path: &Path, options: &mut OpenOptions) -> std::io::Result<File> {
    let mut folders = DirBuilder::new();
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    }
    path.parent().map_or(Ok(()), |folder| folders.recursive(true).create(folder))?;
    options.open(path)
}

impl Audit {
    pub(super) fn open() -> Result<Self, String> {
        let named = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let home = named.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
        let folder = home.ok_or("there is no home folder for the audit log; set XDG_STATE_HOME")?.join("refloat");
        let path = folder.join("audit.jsonl");
        let log = private_file(&path, OpenOptions::new().create(true).append(true)).map_err(|error| {
            format!("cannot write the audit log {}: {error}; XDG_STATE_HOME moves it", path.display())
        })?;
        Ok(Audit { folder, log, count: AtomicU64::new(0) })
    }

    fn next(&self) -> u64 {
        self.count.fetch_add(1, Ordering::Relaxed)
    }
}

impl Executor<'_> {
    /// Saves the objects in a form that `kubectl create -f` takes. Returns the file's name.
    pub(crate) fn back_up(&self, id: &ObjectRef, mut objects: Vec<Value>) -> Result<String, String> {
        let audit = self.audit.as_ref().ok_or("there is no folder for backups")?;
        for object in &mut objects {
            let is_secret = object["kind"] == "PartialObjectMetadata";
            let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else { continue };
            for field in ["managedFields", "resourceVersion", "uid", "deletionTimestamp", "deletionGracePeriodSeconds"]
            {
                metadata.remove(field);
            }
            // A Secret's values were never read, but its last-applied annotation repeats them.
            if is_secret {
                metadata.remove("annotations");
            }
        }
        let backup = json!({"apiVersion": "v1", "kind": "List", "items": objects, "metadata": {"annotations": {
            "refloat.dev/backup-version": FORMAT_VERSION.to_string(), "refloat.dev/server": self.run.cluster.server()}}});
        let name: String = format!("{}-{}", id.kind, id.name)
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .take(120)
            .collect();
        let time = self.run.cluster.now().strftime("%Y%m%d-%H%M%S");
        let path = audit.folder.join("backups").join(format!(
            "{time}-{}-{}-{}.json",
            name.to_lowercase(),
            self.run_id,
            audit.next()
        ));
        let written = private_file(&path, OpenOptions::new().write(true).create_new(true))
            .and_then(|mut file| writeln!(file, "{backup:#}").and_then(|()| file.sync_all()));
        written.map_err(|error| format!("cannot back {id} up to {}: {error}", path.display()))?;
        Ok(path.display().to_string())
    }

    /// Records a write that was made or refused. The write stands even if its record cannot be made.
    pub(super) async fn record(&self, task: &Task, step: &Step, backup: Option<&str>, failure: Option<&str>) {
        let Some(audit) = &self.audit else { return };
        let now = self.run.cluster.now();
        let line = json!({"apiVersion": API_VERSION, "formatVersion": FORMAT_VERSION, "time": now, "user": self.user,
            "server": self.run.cluster.server(), "run": self.run_id, "task": task.id, "rule": task.rule, "why": task.title,
            "what": step.text(), "step": step, "backup": backup, "result": if failure.is_some() { "failed" } else { "done" }, "error": failure});
        // One call, so that the lines of two runs do not mix.
        if let Err(error) = (&audit.log).write_all(format!("{line}\n").as_bytes()) {
            self.tell(Progress::Warning(format!("the audit log lacks \"{}\": {error}", step.text())));
        }

        let object = &step.object;
        let result = failure.map_or("done".to_owned(), |why| format!("failed: {why}"));
        let message = format!("{}: {} ({}): {result}", self.user, step.text(), step.reason);
        let name = format!("refloat.{}.{}", self.run_id, audit.next());
        let event = json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": name},
            "involvedObject": {"apiVersion": self.resource(object.as_kind()).api_version(), "kind": object.kind,
                "namespace": object.namespace, "name": object.name, "uid": step.uid},
            "type": if failure.is_some() { "Warning" } else { "Normal" }, "reason": format!("Refloat{}", step.action.name()),
            "action": step.action.name(), "message": brief(&message, MAX_EVENT_CHARACTERS), "eventTime": micro_time(now),
            "reportingComponent": "refloat.dev/refloat", "reportingInstance": self.run_id});
        let post = async |namespace| {
            self.create(&Resource::presumed(EVENT), &ObjectRef::new(EVENT, namespace, &name), event.clone()).await
        };
        let home = if object.namespace.is_empty() { "default" } else { &object.namespace };
        // A namespace that is being deleted takes nothing new. For a cluster-scoped object there is no other place.
        if let Err(error) = post(home).await
            && (object.namespace.is_empty() || post(self.state_namespace()).await.is_err())
        {
            self.tell(Progress::Warning(format!("no Event records \"{}\": {error}", step.text())));
        }
    }
}
