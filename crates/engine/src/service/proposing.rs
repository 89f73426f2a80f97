//! The edit in Git that would repair a cause. It is only shown, and committing it is for the command line.

use std::path::PathBuf;

use api::commit::GitFix;

use super::{Caller, Refusal, Service};
use crate::{CheckRequest, GitFixRequest, Lookup, Repository};

impl Service {
    /// `request` lacks its repository, which `folder` and `root` name.
    pub async fn propose_commit(
        &self,
        caller: &Caller,
        (folder, root): (PathBuf, Option<PathBuf>),
        namespace: Option<String>,
        request: GitFixRequest,
    ) -> Result<GitFix, Refusal> {
        let report = self.diagnose(caller, namespace, None, None).await?;
        let given = Lookup { repository: Some(&folder), ..Lookup::default() }.load()?.settings.given;
        let check = CheckRequest {
            repository: Repository { folder, roots: root.into_iter().collect(), given, ..Repository::default() },
            production: self.options.settings.production.clone(),
            ignore: self.options.settings.ignore.clone(),
            ..CheckRequest::default()
        };
        let request = GitFixRequest { check, ..request };
        Ok(tokio::task::spawn_blocking(move || crate::propose(&report, &request).map(|proposal| proposal.fix))
            .await??)
    }
}
