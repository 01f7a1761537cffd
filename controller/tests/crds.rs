//! `crds/` is generated from the types. `GATEC_BLESS=1 cargo test -p gatec-controller --test crds` rewrites it.

use std::fs;
use std::path::Path;

use gatec_fleet::crd::{ClusterCommitmentSet, CommitmentException, CommitmentSet, RuleBundle};
use kube::{CustomResourceExt, ResourceExt};

/// Far below the 256 KiB at which `kubectl apply` fails.
const MAX_BYTES: usize = 24 << 10;

#[test]
fn the_crds_are_current_and_small() {
    for crd in [ClusterCommitmentSet::crd(), CommitmentSet::crd(), CommitmentException::crd(), RuleBundle::crd()] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../crds/{}.yaml", crd.name_any()));
        let text = format!("# Generated from fleet/src/crd. Do not edit.\n{}", serde_saphyr::to_string(&crd).unwrap());
        if std::env::var_os("GATEC_BLESS").is_some() {
            fs::write(&path, &text).unwrap();
            fs::write(path.with_file_name("../charts/gatec/files/crds").join(path.file_name().unwrap()), &text)
                .unwrap();
        }
        assert!(text.len() < MAX_BYTES, "{} bytes", text.len());
        let stale = fs::read_to_string(&path).ok() != Some(text);
        assert!(!stale, "{} is stale; run this test with GATEC_BLESS=1", path.display());
    }
}

#[test]
fn the_chart_has_the_same_crds() {
    let [ours, charts] =
        ["../crds", "../charts/gatec/files/crds"].map(|it| Path::new(env!("CARGO_MANIFEST_DIR")).join(it));
    let read = |folder: &Path| {
        let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
        std::collections::BTreeMap::from_iter(files.map(|file| (file.file_name(), fs::read(file.path()).unwrap())))
    };
    let is_blessing = std::env::var_os("GATEC_BLESS").is_some();
    assert!(
        is_blessing || read(&ours) == read(&charts),
        "the chart's CRDs are stale; run this test with GATEC_BLESS=1"
    );
}
