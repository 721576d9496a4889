//! The branch that `pi install git:...` takes on a machine without Rust.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use xshell::cmd;

use super::inspect::extract;
use crate::pack::tarball;
use crate::workspace::{Package, Workspace};

pub const BRANCH: &str = "prebuilt";

/// Commits the packed packages on top of the branch in `repository`, and touches no work tree or index there.
pub fn commit(ws: &Workspace, repository: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let tree = scratch.path().join("tree");
    lay_out(ws, &tree)?;
    let git_dir = cmd!(ws.sh, "git -C {repository} rev-parse --absolute-git-dir").read()?;
    let git = || cmd!(ws.sh, "git -C {tree} --git-dir {git_dir} --work-tree {tree}").quiet();
    let index = scratch.path().join("index");
    git().args(["add", "--all", "--force"]).env("GIT_INDEX_FILE", &index).run()?;
    let tree_id = git().arg("write-tree").env("GIT_INDEX_FILE", &index).read()?;

    let tip = |name: String| git().args(["rev-parse", "--quiet", "--verify", &name]).read().ok();
    let parent = tip(format!("refs/heads/{BRANCH}")).or_else(|| tip(format!("refs/remotes/origin/{BRANCH}")));
    let message = format!("Build {} from {}", ws.version, ws.commit().unwrap_or_default());
    // The source commit's author, since a CI machine has no git identity.
    let [name, email] = ["%an", "%ae"].map(|field| cmd!(ws.sh, "git log -1 --format={field}").read());
    let identity = ["-c", &format!("user.name={}", name?), "-c", &format!("user.email={}", email?)];
    let create = git().args(identity).args(["commit-tree", &tree_id, "-m", &message]);
    let commit = create.args(parent.iter().flat_map(|parent| ["-p", parent])).read()?;
    Ok(git().args(["update-ref", &format!("refs/heads/{BRANCH}"), &commit]).run()?)
}

/// Pi tells git packages apart by their URL alone, so one branch holds every extension.
fn lay_out(ws: &Workspace, tree: &Path) -> Result<()> {
    for package in ws.packages() {
        extract(ws, &tarball(ws, package), &tree.join(&package.crate_name))?;
    }
    let each = |file: &str| {
        let paths = ws.consumers.iter().map(|consumer: &Package| format!("./{}/{file}", consumer.crate_name));
        paths.filter(|path| tree.join(path).exists()).collect::<Vec<_>>()
    };
    let manifest = json!({
        "name": "ferropi", "version": ws.version, "private": true, "type": "module",
        "pi": {"extensions": each("index.ts"), "skills": each("skills")},
        "dependencies": {&ws.common.npm_name: format!("file:{}", ws.common.crate_name)},
    });
    ws.write_json(tree.join("package.json"), &manifest)
}
