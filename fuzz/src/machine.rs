//! A small machine that exists only in memory.

use std::ops::ControlFlow;

use gatec_gate::Context;
use gatec_gate::host::{Descend, FileKind, Host, KubeContext, Skip, Unreadable};
use gatec_gate::verdict::Facts;

pub const WORKSPACE: &str = "/workspace/app";
pub const HOME: &str = "/home/dev";

const GIT_CONFIG: &str = "[remote \"origin\"]\n\turl = git@example.com:team/app.git\n\
    [branch \"topic\"]\n\tremote = origin\n\tmerge = refs/heads/main\n\
    [alias]\n\tup = push --force\n\tsh = !sh -c\n\tloop = loop\n";

pub const FILES: [(&str, &str); 11] = [
    ("/etc/hosts", ""),
    ("/home/dev/.agents/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Ships it\n---\n"),
    ("/home/dev/.ssh/id_rsa", ""),
    ("/tmp/q.sql", "drop table users;"),
    ("/workspace/app/.env", "A=1\n"),
    ("/workspace/app/.git/HEAD", "ref: refs/heads/topic\n"),
    ("/workspace/app/.git/config", GIT_CONFIG),
    ("/workspace/app/.github/workflows/ci.yml", ""),
    ("/workspace/app/a.sh", "#!/bin/sh\ncase $1 in x) . ./a.sh;; esac\nrm -r \"$@\"\n"),
    ("/workspace/app/src/a.py", ""),
    ("/workspace/app/src/é b.txt", ""),
];
const LINK: (&str, &str) = ("/workspace/app/keys", "/home/dev/.ssh");

pub fn context() -> Context<'static> {
    static FACTS: Facts = Facts::new();
    let harness = Some("codex");
    Context { workspace: WORKSPACE, home: HOME, harness, facts: &FACTS, host: &Machine, typed_input_escapes: true }
}

struct Machine;

/// The files below `folder`, relative to it.
fn below(folder: &str) -> impl Iterator<Item = &'static str> {
    FILES.iter().filter_map(move |(path, _)| path.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/'))
}

impl Host for Machine {
    fn env(&self, name: &str) -> Option<String> {
        (name == "HOME").then(|| HOME.into())
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        let real = self.real_path(path);
        let path = real.as_deref().unwrap_or(path);
        let file = FILES.iter().any(|file| file.0 == path).then_some(FileKind::File);
        file.or_else(|| below(path).next().map(|_| FileKind::Directory))
    }

    fn real_path(&self, path: &str) -> Option<String> {
        let rest = path.strip_prefix(LINK.0).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(gatec_gate::path::normalize(&[LINK.1, rest].concat()).into_owned())
    }

    fn read(&self, path: &str, _limit: usize) -> Result<String, Unreadable> {
        FILES.iter().find(|file| file.0 == path).map(|file| file.1.into()).ok_or(Unreadable::Missing)
    }

    fn list(&self, directory: &str) -> Vec<String> {
        let mut names: Vec<_> = below(directory).filter_map(|rest| rest.split('/').next()).collect();
        names.dedup();
        names.into_iter().map(Into::into).collect()
    }

    fn walk(&self, root: &str, skip: Skip, visit: &mut dyn FnMut(&str, FileKind) -> ControlFlow<(), Descend>) {
        let mut folders = vec![root.trim_end_matches('/').to_owned()];
        while let Some(folder) = folders.pop() {
            for name in self.list(&folder).iter().filter(|name| !(skip.hidden && name.starts_with('.'))) {
                let path = format!("{folder}/{name}");
                match visit(&path, self.kind(&path).unwrap_or(FileKind::File)) {
                    ControlFlow::Break(()) => return,
                    ControlFlow::Continue(Descend::Yes) => folders.push(path),
                    ControlFlow::Continue(Descend::No) => {}
                }
            }
        }
    }

    fn ignores_case(&self, path: &str) -> bool {
        path.starts_with(HOME)
    }

    fn kube_context(&self, _files: &[String], name: Option<&str>) -> Option<KubeContext> {
        Some(KubeContext { name: name.unwrap_or("prod-eu").into(), namespace: "default".into() })
    }
}
