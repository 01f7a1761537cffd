//! Filling the volumes of an injected pod. The image has no shell, so gatec copies itself.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use gatec_fleet::inject::layout::{self, Harness, Order};
use serde::Deserialize;

use super::change::create_folder;
use super::{Change, Error, HookCommand, Places, Scope, apply, config_path, connect, own};
use crate::config::Config;
use crate::harness::{self, Site};
use crate::home;

pub fn furnish(order: Order) -> Result<(), Error> {
    let places = places();
    let path = config_path(Scope::Managed, &places);
    let config = Config::deserialize(order.config).map_err(|error| Error::shape(&path, error))?;
    let files = order.files.into_iter().map(|(name, text)| Change::write(Path::new("/etc").join(name), text));
    let authorities = order.authorities.map(|pem| Change::write(layout::AUTHORITIES.into(), pem));
    apply(files.chain(authorities).chain([own::replace(&config, path)?]).collect(), Scope::Managed)?;

    let program = Path::new(layout::PROGRAM);
    copy_self(program).map_err(Error::io(program))?;
    let synced = Path::new(layout::SHARED).join("synced");
    create_folder(&synced, Scope::Managed).map_err(Error::io(&synced))?;
    for harness in order.harnesses.into_iter().filter(|harness| *harness != Harness::Gemini) {
        hook_up(harness, &places, None)?;
    }
    // Each container's user must be able to write to these.
    for folder in [layout::SPOOL, layout::DSH_HOME].map(Path::new).into_iter().filter(|folder| !folder.exists()) {
        let create =
            || fs::create_dir(folder).and_then(|()| fs::set_permissions(folder, Permissions::from_mode(0o777)));
        create().map_err(Error::io(folder))?;
    }
    Ok(())
}

fn places() -> Places {
    Places { user_home: layout::SHARED.into(), project: layout::SHARED.into() }
}

/// As `gatec install` does. DeepSeek Harness has only a user's settings, which go on the read-only volume.
fn hook_up(harness: Harness, places: &Places, settings: Option<&Path>) -> Result<(), Error> {
    let scope = if harness == Harness::Dsh { Scope::User } else { Scope::Managed };
    let harness = harness::find(harness.name()).expect("a test compares the two lists of harnesses");
    let settings = settings.map_or(places.site(harness, scope)?.settings, Path::to_owned);
    let config = config_path(Scope::Managed, places).to_string_lossy().into_owned();
    let hook = HookCommand { program: layout::PROGRAM.into(), harness: harness.name(), config };
    connect(harness, &Site { scope: Scope::Managed, places, settings }, Some(&hook), Vec::new()).map(drop)
}

fn copy_self(to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), |folder| create_folder(folder, Scope::Managed))?;
    home::replace_with(to, |file| {
        io::copy(&mut File::open(std::env::current_exe()?)?, file)?;
        file.set_permissions(Permissions::from_mode(0o755))
    })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_pod_has_a_volume_for_the_managed_settings_of_every_harness() {
        assert_eq!(Harness::ALL.map(Harness::name), harness::ALL.map(|harness| harness.name()));
        for (in_pod, harness) in Harness::ALL.into_iter().zip(harness::ALL).filter(|(it, _)| *it != Harness::Gemini) {
            let settings = harness.settings(Scope::Managed, &places());
            assert_eq!(in_pod.folder().map(Path::new), settings.as_deref().and_then(Path::parent));
        }
    }

    #[test]
    fn the_settings_that_a_pod_gets_for_gemini_are_what_install_writes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        hook_up(Harness::Gemini, &places(), Some(&path)).unwrap();
        let written = fs::read_to_string(path).unwrap();
        if std::env::var_os("GATEC_BLESS").is_some() {
            let kept = concat!(env!("CARGO_MANIFEST_DIR"), "/../fleet/src/inject/gemini-settings.json");
            return fs::write(kept, written).unwrap();
        }
        assert_eq!(layout::GEMINI_SETTINGS, written, "run this test with GATEC_BLESS=1");
    }
}
