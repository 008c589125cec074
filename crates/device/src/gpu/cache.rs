//! Compiled binaries on disk. The cache only ever saves time: if it fails, kernels are compiled.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// Starts each file. A checksum of the rest follows, then the key's length, the key and the binary.
const FORMAT: &[u8] = b"hessia kernel 1\n";
const EXTENSION: &str = "kernel";
/// The oldest files go when there are more bytes than this.
const CAPACITY: u64 = 512 << 20;

pub(super) struct DiskCache {
    folder: Option<PathBuf>,
    capacity: u64,
}

/// FNV-1a. It need not be strong, since a file holds its whole key.
fn hash(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn platform_folder() -> Option<PathBuf> {
    if cfg!(windows) {
        folder_in("LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        Some(folder_in("HOME")?.join("Library/Caches"))
    } else {
        folder_in("XDG_CACHE_HOME").or_else(|| Some(folder_in("HOME")?.join(".cache")))
    }
}

impl DiskCache {
    pub(super) fn new() -> Self {
        let root =
            folder_in("HESSIA_CACHE_DIR").or_else(|| Some(platform_folder()?.join("hessia")));
        Self { folder: root.map(|root| root.join("kernels")), capacity: CAPACITY }
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{:016x}.{EXTENSION}", hash(key.as_bytes()))))
    }

    /// The binary that was stored under `key`, if it is intact.
    pub(super) fn get(&self, key: &str) -> Option<Vec<u8>> {
        let file = fs::read(self.path(key)?).ok()?;
        let (checksum, rest) = file.strip_prefix(FORMAT)?.split_first_chunk()?;
        let binary = rest.strip_prefix(&(key.len() as u64).to_le_bytes())?;
        let binary = binary.strip_prefix(key.as_bytes())?;
        (u64::from_le_bytes(*checksum) == hash(rest)).then(|| binary.to_vec())
    }

    /// Stores `binary` if it can. Other processes see all of the file or none of it.
    pub(super) fn put(&self, key: &str, binary: &[u8]) {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let (Some(folder), Some(path)) = (&self.folder, self.path(key)) else { return };
        let rest = [&(key.len() as u64).to_le_bytes(), key.as_bytes(), binary].concat();
        let file = [FORMAT, &hash(&rest).to_le_bytes(), &rest].concat();
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let draft = path.with_extension(format!("{}-{serial}.{EXTENSION}", std::process::id()));
        let written = fs::create_dir_all(folder)
            .and_then(|()| fs::write(&draft, file))
            .and_then(|()| fs::rename(&draft, path));
        match written {
            Ok(()) => self.trim(folder),
            Err(_) => drop(fs::remove_file(draft)),
        }
    }

    fn trim(&self, folder: &Path) {
        let describe = |entry: fs::DirEntry| {
            let (path, metadata) = (entry.path(), entry.metadata().ok()?);
            (path.extension()? == EXTENSION).then_some((metadata.modified().ok()?, metadata, path))
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.filter_map(describe).collect();
        files.sort_by_key(|(modified, ..)| std::cmp::Reverse(*modified));
        let mut bytes = 0;
        for (_, metadata, path) in files {
            bytes += metadata.len();
            if bytes > self.capacity {
                let _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_cache(name: &str, test: impl FnOnce(DiskCache)) {
        let folder = std::env::temp_dir().join(format!("hessia-{name}-{}", std::process::id()));
        test(DiskCache { folder: Some(folder.clone()), capacity: 1000 });
        fs::remove_dir_all(folder).unwrap();
    }

    #[test]
    fn any_damage_is_a_miss() {
        with_cache("damage", |cache| {
            cache.put("key", b"binary");
            assert_eq!(cache.get("key").unwrap(), b"binary");
            let path = cache.path("key").unwrap();
            let intact = fs::read(&path).unwrap();
            for position in 0..intact.len() {
                let mut flipped = intact.clone();
                flipped[position] ^= 1;
                for damaged in [&flipped, &intact[..position]] {
                    fs::write(&path, damaged).unwrap();
                    assert_eq!(cache.get("key"), None);
                }
            }
        });
    }

    #[test]
    fn a_file_of_another_key_is_a_miss() {
        with_cache("collision", |cache| {
            cache.put("key", b"binary");
            fs::copy(cache.path("key").unwrap(), cache.path("ke").unwrap()).unwrap();
            assert_eq!(cache.get("ke"), None);
        });
    }

    #[test]
    fn the_folder_stays_within_its_capacity() {
        with_cache("capacity", |cache| {
            let keys = ["a", "b", "c", "d", "e"];
            keys.iter().for_each(|key| cache.put(key, &[0; 400]));
            assert_eq!(keys.iter().filter_map(|key| cache.get(key)).count(), 2);
        });
    }
}
