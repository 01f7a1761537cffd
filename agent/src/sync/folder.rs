//! The folder of synced bundles.
//!
//! Bundles are named by digest and never change. `stack.json` lists those in force, and is replaced in one rename
//! after they are all on disk, so a reader sees the old stack or the new one.

use std::collections::HashMap;
use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use gatec_fleet::exception::Exception;
use gatec_fleet::signing::{self, Pins};
use gatec_fleet::{feed, packed};
use gatec_gate::Layer;
use gatec_gate::bundle::{Bundle, Digest};
use serde::{Deserialize, Serialize};

use super::Error;
use crate::home::{self, Home, if_present};

const STACK: &str = "stack.json";
const LOCK: &str = "lock";
const VERSION: u32 = 1;

/// A reader that loses a race with pruning reads the newer stack.
const READ_ATTEMPTS: usize = 8;

/// `stack.json`. It has the exceptions too, so that the hook opens no other file to learn that there are none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Synced {
    version: u32,
    pub layers: Vec<feed::Layer>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<Exception>,
}

/// Why a layer was not activated.
#[derive(Clone, Debug)]
pub(super) struct Refusal {
    pub reason: String,
    /// The same bundle would be refused again, however well it arrived.
    pub is_final: bool,
}

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Refusal {
        Refusal::passing(error.to_string())
    }
}

impl Refusal {
    fn passing(reason: impl Into<String>) -> Refusal {
        Refusal { reason: reason.into(), is_final: false }
    }
}

/// The synced layers, opened: `None` if this home has never received a stack, and empty if nothing selects it.
pub fn active(home: &Path, pins: Pins) -> Result<Option<(Vec<Layer>, Synced)>, Error> {
    let folder = Folder::of(&Home::new(home), pins);
    let open_all = |synced: Synced| {
        Ok((synced.layers.iter().map(|layer| folder.open(layer)).collect::<Result<_, Error>>()?, synced))
    };
    let open = || folder.read()?.map(open_all).transpose();
    (1..READ_ATTEMPTS).find_map(|_| open().ok()).map_or_else(open, Ok)
}

pub(super) struct Folder<'a>(PathBuf, Pins<'a>);

impl<'a> Folder<'a> {
    /// A bundle that is not signed as `pins` ask counts as damaged.
    pub fn of(home: &Home, pins: Pins<'a>) -> Folder<'a> {
        Folder(home.synced(), pins)
    }

    /// What is active, if every byte of it is as it was received.
    pub fn intact(&self) -> Option<Synced> {
        self.read().ok()?.filter(|synced| synced.layers.iter().all(|layer| self.verify(layer).is_ok()))
    }

    /// Puts `wanted` in force in one step, less what [`feed::fall_back`] keeps for the layers that are refused.
    /// `received` has, packed, the bundles that are not here yet. Returns what is active, if anything is, and the
    /// refusals by [`feed::Layer::parcel`].
    pub fn activate(
        &self,
        wanted: &[feed::Layer],
        received: &HashMap<Digest, Vec<u8>>,
        exceptions: &[Exception],
    ) -> Result<(Option<Synced>, HashMap<Digest, Refusal>), Error> {
        let lock = home::open_private(&self.0.join(LOCK), OpenOptions::new().append(true).create(true));
        let _lock = lock.and_then(|file| file.lock().map(|()| file)).map_err(Error::at(&self.0))?;
        let refuse = |layer: &feed::Layer| Some((layer.parcel(), self.obtain(layer, received).err()?));
        let refusals = HashMap::from_iter(wanted.iter().filter_map(refuse));
        let is_usable = |layer: &feed::Layer| !refusals.contains_key(&layer.parcel());
        let before = self.read().ok().flatten();
        let last_good = before.as_ref().map(|before| &before.layers[..]);
        let is_good = |layer: &feed::Layer| (wanted.contains(layer) && is_usable(layer)) || self.verify(layer).is_ok();
        let Some(layers) = feed::fall_back(wanted, last_good, is_usable).filter(|layers| layers.iter().all(is_good))
        else {
            // The server does not send the good ones again.
            self.prune(wanted.iter().filter(|layer| is_usable(layer)).chain(last_good.into_iter().flatten()));
            return Ok((None, refusals));
        };
        let synced = Synced { version: VERSION, layers, exceptions: exceptions.to_vec() };
        if before.as_ref() != Some(&synced) {
            self.save(STACK, &synced)?;
        }
        self.prune(synced.layers.iter());
        Ok((Some(synced), refusals))
    }

    /// Writes the bundle of `layer`, for [`Folder::activate`] to find.
    pub fn patch(&self, base: &feed::Layer, layer: &feed::Layer, delta: &[u8]) -> Result<(), Refusal> {
        if self.verify(layer).is_err() {
            let base = Bundle::open(&self.path(base))?;
            self.receive(layer, |file| packed::apply_delta(base.as_bytes(), delta, file))?;
        }
        Ok(())
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        let path = self.0.join(name);
        self.write(&path, |file| file.write_all(&serde_json::to_vec(value)?)).map_err(Error::at(&path))
    }

    fn obtain(&self, layer: &feed::Layer, received: &HashMap<Digest, Vec<u8>>) -> Result<(), Refusal> {
        if let settled @ (Ok(()) | Err(Refusal { is_final: true, .. })) = self.verify(layer)
            && (settled.is_ok() || !received.contains_key(&layer.parcel()))
        {
            return settled;
        }
        let bundle = received.get(&layer.parcel()).ok_or_else(|| Refusal::passing("it did not arrive"))?;
        self.receive(layer, |file| packed::unpack(bundle, file))
    }

    /// What is no bundle is removed at once, since a few bytes can unpack to many, and for every layer.
    fn receive(&self, layer: &feed::Layer, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Refusal> {
        self.write(&self.path(layer), fill)?;
        self.verify(layer).inspect_err(|refusal| {
            if !refusal.is_final {
                fs::remove_file(self.path(layer)).ok();
            }
        })
    }

    fn read(&self) -> Result<Option<Synced>, Error> {
        let path = self.0.join(STACK);
        let damaged = |reason: String| Error::Damaged { path: path.clone(), reason };
        let Some(bytes) = if_present(fs::read(&path)).map_err(|error| damaged(error.to_string()))? else {
            // The lock shows that a server has sent a policy, and losing that policy must not open the gate.
            return if self.0.join(LOCK).exists() { Err(damaged("it is missing".into())) } else { Ok(None) };
        };
        match serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))? {
            synced @ Synced { version: VERSION, .. } => Ok(Some(synced)),
            Synced { version, .. } => Err(damaged(format!("its version, {version}, needs a newer gatec"))),
        }
    }

    fn path(&self, layer: &feed::Layer) -> PathBuf {
        let edition = layer.edition.map(|edition| format!("-{edition}")).unwrap_or_default();
        self.0.join(format!("{}{edition}.bundle", layer.digest))
    }

    fn open(&self, layer: &feed::Layer) -> Result<Layer, Error> {
        let damaged = |Refusal { reason, .. }| Error::Damaged { path: self.path(layer), reason };
        Ok(Layer { bundle: self.bundle(layer).map_err(damaged)?, mode: layer.mode })
    }

    pub fn bundle(&self, layer: &feed::Layer) -> Result<Bundle, Refusal> {
        let bundle = Bundle::open(&self.path(layer))?;
        if (bundle.digest(), bundle.edition()) != (layer.digest, layer.edition) {
            return Err(Refusal::passing("it has another digest"));
        }
        self.1.check(&bundle).map(|()| bundle).map_err(|refusal| Refusal {
            is_final: !matches!(refusal, signing::Refusal::Damaged(_)),
            reason: refusal.to_string(),
        })
    }

    fn verify(&self, layer: &feed::Layer) -> Result<(), Refusal> {
        Ok(self.bundle(layer)?.verify()?)
    }

    /// The folder decides who may read: in a pod, the hook can run as another user than `sync`.
    fn write(&self, path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        home::replace_with(path, |file| file.set_permissions(Permissions::from_mode(0o644)).and_then(|()| fill(file)))?;
        File::open(&self.0)?.sync_all()
    }

    /// What cannot be removed now is tried again at the next activation.
    fn prune<'l>(&self, kept: impl Iterator<Item = &'l feed::Layer>) {
        let kept = Vec::from_iter(kept.map(|layer| self.path(layer)));
        for path in fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let ours = path.extension().is_some_and(|extension| extension == "bundle" || extension == "tmp");
            if ours && !kept.contains(&path) {
                fs::remove_file(path).ok();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use gatec_gate::rule::Mode;
    use tempfile::TempDir;

    use super::*;

    type Delivery = (Vec<feed::Layer>, HashMap<Digest, Vec<u8>>);

    fn delivery(ids: &[&str]) -> Delivery {
        let compile = |id: &&str| {
            let text = format!("commitments: [{{id: {id}, statement: s, match: {{run: [{id}]}}}}]");
            let bundle = Bundle::from_bytes(gatec_compiler::compile_text(id, &text).unwrap().bytes).unwrap();
            let layer =
                feed::Layer { name: id.to_string(), digest: bundle.digest(), edition: None, mode: Mode::Enforce };
            (layer, (bundle.digest(), packed::pack(bundle.as_bytes()).unwrap()))
        };
        ids.iter().map(compile).unzip()
    }

    fn synced((layers, received): &Delivery) -> (TempDir, Home, Folder<'static>) {
        let root = TempDir::new().unwrap();
        let home = Home::new(root.path());
        assert!(active(home.root(), Pins::default()).unwrap().is_none());
        let folder = Folder::of(&home, Pins::default());
        folder.activate(layers, received, &[]).unwrap();
        (root, home, folder)
    }

    #[test]
    fn a_reader_never_sees_half_a_stack() {
        let deliveries = [delivery(&["a", "b"]), delivery(&["c", "d"])];
        let (_root, home, folder) = synced(&deliveries[0]);
        let whole = deliveries.each_ref().map(|(layers, _)| Vec::from_iter(layers.iter().map(|layer| layer.digest)));
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                for (layers, received) in deliveries.iter().cycle().take(40) {
                    folder.activate(layers, received, &[]).unwrap();
                }
            });
            while !writer.is_finished() {
                let seen = active(home.root(), Pins::default())
                    .unwrap()
                    .unwrap()
                    .0
                    .iter()
                    .map(|layer| layer.bundle.digest())
                    .collect();
                assert!(whole.contains(&seen));
            }
        });
        assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 4, "two bundles, the stack and the lock");
    }

    #[test]
    fn a_bad_download_leaves_its_layer_as_it_was_and_holds_back_no_other() {
        let old = delivery(&["a", "z"]);
        let (_root, _home, folder) = synced(&old);
        let (mut layers, received) = delivery(&["b", "c"]);
        (layers[0].name, layers[1].name) = ("a".into(), "z".into());
        let good = &received[&layers[1].digest];
        let mut flipped = Vec::new();
        packed::unpack(good, &mut flipped).unwrap();
        let middle = flipped.len() / 2;
        flipped[middle] ^= 1;
        let another = received[&layers[0].digest].clone();
        for bad in [Vec::new(), good[..good.len() / 2].to_vec(), packed::pack(&flipped).unwrap(), another] {
            let mut received = received.clone();
            received.insert(layers[1].digest, bad);
            let (_, refusals) = folder.activate(&layers, &received, &[]).unwrap();
            assert!(!refusals[&layers[1].digest].is_final);
            assert_eq!(folder.intact().unwrap().layers, [layers[0].clone(), old.0[1].clone()]);

            let bare = TempDir::new().unwrap();
            let (first, _) =
                Folder::of(&Home::new(bare.path()), Pins::default()).activate(&layers, &received, &[]).unwrap();
            assert!(first.is_none() && active(bare.path(), Pins::default()).is_err(), "half of a first policy");
        }
    }

    #[test]
    fn a_lost_or_emptied_file_is_an_error_and_not_an_absent_policy() {
        let stack = delivery(&["a", "b"]);
        let (_root, home, folder) = synced(&stack);
        for path in [folder.0.join(STACK), folder.path(&stack.0[1])] {
            fs::write(&path, "").unwrap();
            assert!(active(home.root(), Pins::default()).is_err());
            fs::remove_file(&path).unwrap();
            assert!(active(home.root(), Pins::default()).is_err());
            folder.activate(&stack.0, &stack.1, &[]).unwrap();
            assert_eq!(active(home.root(), Pins::default()).unwrap().unwrap().0.len(), 2);
        }
    }
}
