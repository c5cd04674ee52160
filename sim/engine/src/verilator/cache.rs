//! Keeps builds in a directory of bounded size that several processes can share.
//!
//! A build is a file `HASH-NAME.EXTENSION`. Beside it is `HASH-NAME.lock`, which is held while the
//! build is looked for, made or removed, and whose time is that of the last use.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

use tempfile::{NamedTempFile, TempDir};

use crate::RtlError;
use crate::error::at;

const LIMIT_BYTES: u64 = 512 << 20;
/// Whoever asked for a build this recently may not have loaded it yet.
const GRACE: Duration = Duration::from_secs(600);
const HASH_DIGITS: usize = 16;

pub(super) struct Cache {
    directory: PathBuf,
    limit_bytes: u64,
}

/// Where Heddle keeps what it builds: `$HEDDLE_CACHE_DIR`, or else `heddle` in the user's cache.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let user_cache =
        || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    variable("HEDDLE_CACHE_DIR").or_else(|| Some(user_cache()?.join("heddle")))
}

impl Cache {
    pub fn open() -> Result<Self, RtlError> {
        let directory = cache_folder().ok_or_else(|| {
            at(Path::new("the build cache"))(io::Error::other(
                "there is no home directory; set HEDDLE_CACHE_DIR",
            ))
        })?;
        let directory = directory.join("verilator");
        fs::create_dir_all(&directory).map_err(at(&directory))?;
        Ok(Self {
            directory,
            limit_bytes: LIMIT_BYTES,
        })
    }

    /// The file `name` for `key`. If the cache lacks it, `build` makes it in an empty directory.
    ///
    /// The lock makes others who want the same file wait, and a rename keeps half of one from
    /// showing.
    pub fn file(
        &self,
        name: &str,
        key: &impl Hash,
        build: impl FnOnce(&Path) -> Result<(), RtlError>,
    ) -> Result<PathBuf, RtlError> {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let path = (self.directory).join(format!("{:0HASH_DIGITS$x}-{name}", hasher.finish()));
        let lock_path = path.with_extension("lock");
        let lock = File::create(&lock_path).map_err(at(&lock_path))?;
        lock.lock().map_err(at(&lock_path))?;
        if !path.exists() {
            // Verilator's makefiles refuse a path with a space, which a home directory may well have.
            let directory = TempDir::with_prefix("heddle-").map_err(at(&env::temp_dir()))?;
            build(directory.path())?;
            let partial = NamedTempFile::new_in(&self.directory).map_err(at(&self.directory))?;
            let partial = partial.into_temp_path();
            fs::copy(directory.path().join(name), &partial).map_err(at(&partial))?;
            fs::rename(&partial, &path).map_err(at(&path))?;
            self.trim().map_err(at(&self.directory))?;
        }
        // Only its owner can set a file's time. For others, creating it anew has done that.
        lock.set_modified(SystemTime::now()).ok();
        Ok(path)
    }

    /// Removes the builds that have gone unused the longest, until the rest fit.
    fn trim(&self) -> io::Result<()> {
        let mut builds = BTreeMap::<PathBuf, Vec<(PathBuf, u64)>>::new();
        for entry in fs::read_dir(&self.directory)? {
            let path = entry?.path();
            // Another process may be removing it.
            if let Some(metadata) = path.metadata().ok().filter(|_| is_ours(&path)) {
                let files = builds.entry(path.with_extension("lock")).or_default();
                files.push((path, metadata.len()));
            }
        }
        let mut total: u64 = builds.values().flatten().map(|(_, bytes)| bytes).sum();
        let last_use = |lock: &Path| lock.metadata().and_then(|file| file.modified()).ok();
        let mut builds = Vec::from_iter(builds);
        builds.sort_by_cached_key(|(lock, _)| last_use(lock));
        for (lock_path, files) in builds {
            if total <= self.limit_bytes {
                break;
            }
            let lock = File::options().write(true).open(&lock_path);
            let is_busy = lock.as_ref().is_ok_and(|lock| lock.try_lock().is_err());
            let is_recent = |time: SystemTime| time + GRACE > SystemTime::now();
            if !is_busy && !last_use(&lock_path).is_some_and(is_recent) {
                // A file that cannot be removed is no reason to fail a run.
                let removed = files
                    .iter()
                    .filter(|(path, _)| fs::remove_file(path).is_ok());
                total -= removed.map(|(_, bytes)| bytes).sum::<u64>();
            }
        }
        Ok(())
    }
}

fn is_ours(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.and_then(|name| name.split_once('-'))
        .is_some_and(|(hash, _)| {
            hash.len() == HASH_DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asks for a file of 100 bytes, and tells whether it had to be built.
    fn ask(cache: &Cache, key: u8) -> (PathBuf, bool) {
        let mut built = false;
        let path = cache.file("model.so", &key, |directory| {
            built = true;
            fs::write(directory.join("model.so"), [key; 100]).map_err(at(directory))
        });
        (path.unwrap(), built)
    }

    fn last_used(path: &Path, hours_ago: u64) -> File {
        let lock = File::create(path.with_extension("lock")).unwrap();
        let time = SystemTime::now() - Duration::from_secs(3600 * hours_ago);
        lock.set_modified(time).unwrap();
        lock
    }

    fn cache(directory: &TempDir, limit_bytes: u64) -> Cache {
        Cache {
            directory: directory.path().to_owned(),
            limit_bytes,
        }
    }

    #[test]
    fn the_build_that_has_gone_unused_the_longest_makes_room() {
        let directory = TempDir::new().unwrap();
        let cache = cache(&directory, 300);
        let paths = [0, 1, 2].map(|key| ask(&cache, key).0);
        for (path, hours_ago) in paths.iter().zip([3, 2, 1]) {
            last_used(path, hours_ago);
        }
        assert!(!ask(&cache, 0).1);
        assert!(ask(&cache, 3).1);
        assert_eq!(
            paths.each_ref().map(|path| path.exists()),
            [true, false, true]
        );
        assert_eq!(
            fs::read_dir(&directory).unwrap().count(),
            6,
            "three builds and their locks"
        );
        assert!(ask(&cache, 1).1);
    }

    #[test]
    fn builds_in_use_and_other_files_stay() {
        let directory = TempDir::new().unwrap();
        let cache = cache(&directory, 0);
        let notes = directory.path().join("my-notes.txt");
        fs::write(&notes, "mine").unwrap();
        let [recent, locked, idle] = [0, 1, 2].map(|key| ask(&cache, key).0);
        let lock = last_used(&locked, 5);
        lock.lock().unwrap();
        last_used(&idle, 5);
        let (new, _) = ask(&cache, 3);
        assert!(
            [notes, recent, locked, new]
                .iter()
                .all(|path| path.exists())
        );
        assert!(!idle.exists());
    }
}
