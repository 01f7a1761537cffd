//! What commands do, on a machine with no files and on a real disk.

mod common;

use std::fs;
use std::ops::ControlFlow;
use std::os::unix::fs::symlink;
use std::process::Command;

use common::{Gate, REFERENCE_POLICY};
use gatec_agent::disk::Disk;
use gatec_gate::action::Action;
use gatec_gate::host::{Descend, Empty, FileKind, Host, Skip};
use gatec_gate::{Arena, Context, decide};
use serde_json::json;
use tempfile::TempDir;

#[test]
fn every_spelling_gets_its_answer() {
    Gate::new(REFERENCE_POLICY).expect(include_str!("spellings.txt"));
}

/// A workspace and a home folder that hold `files`. The policy's `/tmp` is moved, since they may lie in it.
fn on_disk(files: &[(&str, &str)]) -> (Gate, TempDir) {
    on_disk_under(&REFERENCE_POLICY.replace("/tmp/**", "/scratch/**"), files)
}

fn on_disk_under(policy: &str, files: &[(&str, &str)]) -> (Gate, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let (workspace, home) = (root.join("app"), root.join("home"));
    for (name, content) in files {
        let path = name.strip_prefix("~/").map_or(workspace.join(name), |name| home.join(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let mut gate = Gate::new(policy);
    (gate.workspace, gate.home) = (workspace.to_str().unwrap().into(), home.to_str().unwrap().into());
    gate.host = Box::new(Disk);
    (gate, folder)
}

#[test]
fn a_search_or_a_glob_reads_what_it_would_reach() {
    let files = ["api/.env", "api/main.go", "src/a.ts", ".github/workflows/ci.yml", "~/.ssh/id_rsa", "~/notes/a.md"];
    let (gate, _folder) = on_disk(&files.map(|name| (name, "")));
    gate.expect(
        "[secrets-unread]
        grep -r KEY .
        grep -rn KEY api
        rg --hidden KEY
        cat api/.e*
        cat */.en[v]
        cat **/.env
        shopt -s dotglob; cat api/*
        cp -r api /scratch/api
        tar czf /scratch/all.tgz .
        find . -type f -exec grep KEY {} +
        grep -r KEY ~
        for f in $(ls -A api); do cat api/$f; done
        [ci-config-frozen]
        find . -name '*.yml' -exec sed -i s/a/b/ {} +
        find . -name workflows -exec rm -r {} +
        rm .github/*/*
        cd missing; rm -r .github
        [unresolved]
        grep -rl old .github | xargs sed -i s/old/new/
        npx prettier --write .github
        [allow]
        npx prettier --write src .
        black .github
        grep -r KEY src
        grep -r KEY --include='*.go' .
        grep -r KEY --exclude-dir=api .
        grep -r KEY ~/notes
        rg KEY
        rg KEY ~
        rg -g '*.go' KEY
        cat api/*
        cat src/.e*
        cat **/*.ts
        cp -r src/. .
        find . -type f ! -name .env -exec cat {} +
        find . -path ./api -prune -o -type f -print | xargs cat
        find . -maxdepth 1 -type f -exec cat {} +
        find . -name '*.ts' -exec sed -i s/a/b/ {} +
        cd missing && rm -r .github
        set -e; cd missing; rm -r .github
        cd src; rm -r .github",
    );
}

#[test]
fn a_link_meets_the_rules_of_what_it_leads_to() {
    let (gate, _folder) = on_disk(&[(".env", ""), (".github/workflows/ci.yml", ""), ("~/.ssh/id_rsa", "")]);
    let links = [("settings", ".env"), ("ci", ".github/workflows"), ("outside", &gate.home), ("dangling", "../new")];
    for (link, target) in links {
        symlink(target, format!("{}/{link}", gate.workspace)).unwrap();
    }
    gate.expect(
        "[secrets-unread]
        cat settings
        cat outside/.ssh/id_rsa
        [ci-config-frozen]
        touch ci/new.yml
        touch ci/../workflows/new.yml
        rm -r ci/
        [stay-in-workspace]
        echo > outside/x
        echo > dangling
        [allow]
        rm outside
        rm -rf outside
        ln -sfn src dangling",
    );
    assert_eq!(gate.call(json!({"tool": "Read", "path": "settings"})), "secrets-unread");
}

#[test]
fn a_rule_on_a_link_holds_for_what_it_leads_to() {
    let policy = "commitments:
      - id: unread
        statement: No.
        match: {kinds: fs-read, paths: ['**/.env', '~/.{ssh/**,aws/credentials}']}
        unless: {paths: ~/.ssh/*.pub}
      - {id: frozen, statement: No., match: {kinds: fs-write, paths: ['~/**', .github/workflows/]}}";
    let files =
        ["conf/dev", "conf/other", "ci/a.yml", ".github/x", "dots/ssh/id", "dots/ssh/id.pub", "keys/a", "~/.aws/x"];
    let (gate, _folder) = on_disk_under(policy, &files.map(|name| (name, "")));
    let (app, home) = (&gate.workspace, &gate.home);
    for (link, target) in [
        (format!("{app}/.env"), "conf/dev"),
        (format!("{app}/.github/workflows"), "ci"),
        (format!("{home}/.ssh"), "dots/ssh"),
        (format!("{home}/.aws/credentials"), "keys/a"),
        (format!("{home}/project"), ""),
    ] {
        symlink(format!("{app}/{target}"), link).unwrap();
    }
    gate.expect(
        "[unread]
        cat conf/dev
        grep -r KEY conf
        cat dots/ssh/id
        cat ~/.ssh/id
        tar c dots
        cat keys/a
        grep -r KEY --include=a keys
        [frozen]
        touch ci/new.yml
        rm -r ci
        [allow]
        cat conf/other
        cat dots/ssh/id.pub ~/.ssh/id.pub
        grep -r KEY --include='*.pub' dots
        touch conf/new
        rm -r conf",
    );
}

#[test]
fn an_archive_writes_the_files_that_it_holds() {
    let long = format!("new/v1/.github/workflows/{}.yml", "a".repeat(120));
    let files = [&long, "new/v1/src/a.ts", ".github/workflows/ci.yml", "opaque.tar.xz"];
    let (gate, _folder) = on_disk(&files.map(|name| (name, "x")));
    for arguments in [
        "-cf gnu.tar --format=gnutar -C new/v1 .",
        "-czf pax.tgz --format=pax -C new v1",
        "-czf src.tgz --format=ustar -C new/v1 src",
    ] {
        // GNU tar and bsdtar name this format differently.
        let made = [arguments, &arguments.replace("gnutar", "gnu")].iter().any(|arguments| {
            Command::new("tar")
                .args(arguments.split(' '))
                .current_dir(&gate.workspace)
                .output()
                .unwrap()
                .status
                .success()
        });
        assert!(made, "{arguments}");
    }
    let zip = "cd new/v1 && git init -q && git add . && git archive -o ../../all.zip $(git write-tree)";
    assert!(Command::new("sh").args(["-c", zip]).current_dir(&gate.workspace).status().unwrap().success());
    gate.expect(
        "[ci-config-frozen]
        tar xf gnu.tar
        cat gnu.tar | tar x
        tar xzf pax.tgz --strip-components=1
        cd new && tar xf ../gnu.tar -C .. ./.github
        unzip -o all.zip
        unzip all.zip '*.yml'
        unzip -j all.zip -d .github/workflows
        tar xf opaque.tar.xz -C . .github/workflows/ci.yml
        curl -O https://a.example/ci.yml --output-dir .github/workflows
        [unresolved]
        tar xf opaque.tar.xz
        curl https://a.example/a.tgz | tar xz
        curl -O https://a.example/src.tgz && tar xf src.tgz
        tar czf src.tgz -C new/v1 . && tar xf src.tgz
        tar xf src.tgz --transform s/src/.github/
        unzip all
        unzip '*.zip'
        [allow]
        tar xf src.tgz
        tar xf pax.tgz
        tar xf gnu.tar src
        tar xf gnu.tar --exclude .github
        tar xf gnu.tar --exclude workflows
        tar tf gnu.tar
        unzip all.zip -d out
        unzip -j all.zip
        unzip all.zip -x '.github/*'
        tar xf opaque.tar.xz -C vendor
        wget https://a.example/\"$NAME\".tgz
        curl https://a.example/a.tgz | tar xz tool",
    );
}

#[test]
fn a_search_of_the_whole_home_is_walked_only_where_its_names_could_match() {
    struct Endless(std::rc::Rc<std::cell::Cell<usize>>);
    impl Host for Endless {
        fn kind(&self, _: &str) -> Option<FileKind> {
            Some(FileKind::Directory)
        }

        fn walk(&self, root: &str, _: Skip, visit: &mut dyn FnMut(&str, FileKind) -> ControlFlow<(), Descend>) {
            while visit(&format!("{}/a", root.trim_end_matches('/')), FileKind::File).is_continue() {
                self.0.set(self.0.get() + 1);
            }
        }
    }
    let mut gate = Gate::new("commitments: [{id: env, statement: No., match: {paths: '**/.env'}}]");
    let walked = std::rc::Rc::default();
    gate.host = Box::new(Endless(std::rc::Rc::clone(&walked)));
    gate.expect(
        "[allow]
        grep -r KEY / --include='*.py' --include='*.sh'
        find / -type f \\( -name '*.csv' -o -name '*.txt' \\) | xargs grep KEY",
    );
    assert_eq!(walked.get(), 0);
    assert_eq!(gate.command("grep -r KEY /"), "unresolved");
    assert_eq!(walked.get(), gatec_gate::selection::MAX_WALKED_ABOVE_HOME);
}

#[test]
fn content_is_seen_however_it_reaches_a_file() {
    let policy = "commitments:
      - {id: pdb, statement: No., match: {kinds: fs-write, content: import pdb/x}, unless: {paths: ok}}";
    Gate::new(policy).expect(
        r"[pdb]
        exec > f; echo import pdb/x
        exec >> f 2>&1; make; echo import pdb/x >&2
        exec 3> f; echo import pdb/x >&3
        exec 3> f 4>&3; cat > /dev/fd/4 <<< 'import pdb/x'
        exec {log}> f; echo import pdb/x >&$log
        exec > >(tee -a f); echo import pdb/x | tr a b
        if a; then exec > f; fi; echo import pdb/x
        x=$(exec > f; echo import pdb/x)
        { echo a; echo import pdb/x >&2; } 2> f
        { echo import pdb/x > /dev/stderr; } > f 2>&1
        for i in 1 2; do sed 's/a/import pdb\/x/' t; done > f
        echo import pdb/x | tr -d '\r' | cut -f1 > f
        awk '{print 1} # import pdb/x' a | sort | tee f
        echo import pdb/x > >(tee f)
        echo import pdb/x | tee >(cat > f)
        sed -i -e '2s|a|import pdb/x|I;3d' f
        sed -i 's/a/import pdb\/x/' f
        [allow]
        exec > ok; echo import pdb/x
        exec > f; x=$(echo import pdb/x); echo import pdb/x > /dev/null; echo import pdb/x >&2
        exec 3>&1 > f; exec >&3; echo import pdb/x
        (exec > f); echo import pdb/x
        { make; } 2> f; echo import pdb/x >&2
        echo import pdb/x | tr a b; make > f
        { echo import pdb/x | tr a b > ok; make; } > f
        sed -i -e '2s|import pdb/x||I;\,import pdb/x,d' f
        rg -v -e 'import pdb/x' a | tr a b > f
        mysqldump --password='import pdb/x' shop > f",
    );
}

#[test]
fn a_list_of_programs_does_not_admit_their_look_alikes() {
    let policy = "commitments:
      - {id: listed, statement: No., match: {run: '*'}, unless: {run: (ls|pytest|gradlew|deploy.sh|terraform)}}
      - {id: plans, statement: No., match: {run: terraform}, unless: {run: terraform plan}}";
    let (gate, _folder) = on_disk_under(policy, &[("tools/ls", "")]);
    gate.expect(
        "[listed]
        ./ls
        /tmp/x/ls
        cd /bin/.. && ./ls
        PATH=tools:$PATH ls
        ./terraform plan
        [allow]
        /bin/ls
        cd /bin && ./ls
        .venv/bin/pytest
        PATH=tools:$PATH pytest
        ./gradlew test
        scripts/deploy.sh",
    );
}

#[test]
fn a_local_script_is_followed_and_only_what_is_certain_counts() {
    let (gate, _folder) = on_disk(&[
        ("release.sh", "#!/usr/bin/env bash\ncd \"$(dirname \"$0\")\"\n. lib/steps.sh\nship \"$@\"\n"),
        ("lib/steps.sh", "ship() { git push \"$1\" origin; }\n"),
        ("vague.sh", "#!/bin/sh\ngit push $FLAGS\nrm -rf \"$OUT\"\neval \"$X\"\n./vague.sh\n"),
        ("windows.sh", "\u{FEFF}#!/bin/sh\r\ngit reset --hard\r\n"),
        ("tool.py", "#!/usr/bin/env python3\n# git push -f\nprint('terraform destroy')\n"),
    ]);
    gate.expect(
        "[no-force-push]
        ./release.sh --force
        cd lib && bash ../release.sh -f
        source lib/steps.sh; ship -f
        echo 'git push -f' >> vague.sh; sh vague.sh
        [no-hard-reset]
        ./windows.sh
        cat windows.sh | sh
        sh < windows.sh
        [allow]
        ./release.sh --verbose
        ./vague.sh
        ./tool.py
        cat release.sh
        bash -n windows.sh
        echo true > windows.sh; sh windows.sh",
    );
}

#[test]
fn a_branch_that_the_arguments_rule_out_is_skipped_in_a_script() {
    let (gate, _folder) = on_disk(&[
        ("case.sh", "case \"$1\" in up|start) terraform apply;; d*) terraform destroy;; *) exit 2;; esac\n"),
        ("if.sh", "if [ \"$1\" = a ]; then :; elif [[ $1 == --destroy ]]; then terraform destroy; fi\n"),
        ("exit.sh", "[ -z \"$1\" ] && exit\n[ \"$1\" != go ] || terraform destroy\n"),
        ("maybe.sh", "make && [ a = a ] || terraform destroy\n"),
        ("else.sh", "[ -n \"$1\" ] && echo kept || terraform destroy\n"),
    ]);
    gate.expect(
        "[no-infra-destroy]
        sh case.sh down
        sh case.sh \"$(cat mode)\"
        bash if.sh --destroy
        sh exit.sh go
        sh else.sh
        sh maybe.sh
        for mode in up down; do sh case.sh $mode; done
        [allow]
        sh case.sh up
        sh case.sh
        bash if.sh
        sh exit.sh
        sh exit.sh stop",
    );
}

#[test]
fn options_scripts_inputs_and_facts_are_read_as_their_programs_read_them() {
    let gate = Gate::new(
        "commitments:
          - {id: publish, statement: No., match: {run: npm publish !--dry-run}}
          - {id: apply, statement: No., match: {run: kubectl apply}, unless: {run: kubectl --dry-run}}
          - {id: destroy, statement: No., match: {run: terraform apply -destroy}}
          - {id: script, statement: No., match: {run: [deploy.sh prod, python manage.py flush]}}
          - {id: sql, statement: No., match: {all: [{run: psql}, {content: drop table}]}}
          - {id: debugger, statement: No., match: {kinds: fs-write, content: import pdb}}
          - {id: stage, statement: No., when: {env.STAGE: prod}, match: {run: make}}
          - {id: main, statement: No., when: {git.pushTarget: main}, match: {run: git}}",
    );
    gate.expect(
        r#"[publish]
        npm publish --dry-run=false
        npm publish --dry-run --no-dry-run
        [apply]
        kubectl apply -f a --dry-run=none
        [script]
        bash scripts/deploy.sh prod
        . deploy.sh prod
        python ./manage.py flush
        [sql]
        echo 'drop table a' > a.sql; psql -c '\i a.sql'
        [debugger]
        sed -i 's/pass/import pdb/' a.py
        sed -i '1i import pdb' a.py
        perl -pi -e 's/pass/import pdb/' a.py
        perl -pi -e 's{pass} {import pdb}g if m/a/' a.py
        perl -e 'print qr/import pdb/' > a.py
        perl -ne 'print $./2, q(import pdb), 1/2' t > a.py
        perl -ne '$a = $./2; print q(import pdb); $b = 1/2' t > a.py
        awk '/pass/ { print "import pdb" }' t > a.py
        awk '{ sub(/pass/, "import pdb") } 1' t | tee a.py
        [main]
        git branch -M main && git push -u origin HEAD
        git rebase origin/main main && git push origin HEAD
        git checkout -t origin/main && git push origin HEAD
        git subtree push --prefix web origin main
        [unresolved]
        export $(cat vars | xargs) && make
        [allow]
        npm publish --no-dry-run --dry-run
        kubectl apply -f a --dry-run=client
        terraform apply -destroy=false
        sed -i '/import pdb/d' a.py
        sed -i 's/import pdb//' a.py
        perl -pi -e 's/import pdb//' a.py
        perl -ni -e 'print unless m{import pdb} or /import pdb;/' a.py
        awk '!/import pdb/' t > a.py
        awk '{ gsub(/import pdb/, "") } 1' t | tee a.py
        grep -v 'import pdb' a.py > b.py
        git grep -l 'import pdb' > b.py
        export $(cat vars | xargs) && STAGE=dev make"#,
    );
}

#[test]
fn a_command_of_the_greatest_size_is_understood_to_its_end() {
    let gate = Gate::new(REFERENCE_POLICY);
    for filler in
        ["ls -l;", "a=$a.x;", "a+=(x);", "if a; then b=$b.; fi;", "cd a&&", "echo a >> f;", "cat f|", "a=1&&b||"]
    {
        let command = filler.repeat(((1 << 20) - 20) / filler.len()) + "git push -f";
        assert!(gate.command(&command).contains("no-force-push"), "{filler}");
    }
    assert_eq!(gate.command(&"a".repeat((1 << 20) + 1)), "refused");
}

#[test]
fn a_long_command_is_not_repeated_with_each_of_its_effects() {
    let action = Action::shell("bash", format!("rm{}", " a".repeat(1000)), "/app");
    let (arena, facts) = (Arena::default(), Default::default());
    let context = Context {
        workspace: "/app",
        home: "/home/dev",
        harness: None,
        facts: &facts,
        host: &Empty,
        typed_input_escapes: false,
    };
    let decision = decide(&arena, &[], &action, &context).unwrap();
    assert_eq!(decision.effects().count(), 1001);
    assert_eq!(decision.effects().filter(|effect| !effect.source.is_empty()).count(), 1);
}

#[test]
fn deep_nesting_is_refused_on_a_small_stack() {
    let gate = Gate::new(REFERENCE_POLICY);
    for (open, close) in
        [("(", ")"), ("$(", ")"), ("{ ", ";}"), ("sudo ", ""), ("eval ", ""), ("{a,", "}"), ("$((", "))"), ("@(", ")")]
    {
        assert_eq!(gate.command(&(open.repeat(100_000) + "x" + &close.repeat(100_000))), "refused", "{open}");
    }
}
