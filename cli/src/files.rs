//! Reading files, and writing them so that a failure loses nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::data::read_at_most;
use anyhow::{Context, Result};
use tempfile::TempPath;

use crate::failure::bad_input;
use crate::interrupt;
use crate::stream::Stream;

/// No output is C or CUDA, so a file with such a name is somebody's source.
const SOURCE_EXTENSIONS: [&str; 8] = ["cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hpp"];

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let name = path.display();
    match read_at_most(path, limit) {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => Err(bad_input!(
            "{name} is past the limit of {} MiB",
            limit >> 20
        )),
        Err(error) => Err(bad_input!("cannot read {name}: {error}")),
    }
}

pub fn create_directory(path: &Path) -> Result<()> {
    fs::create_dir_all(path)
        .map_err(|error| bad_input!("cannot make the folder {}: {error}", path.display()))
}

/// The one name of a file that need not exist yet, with links followed.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let missing = match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => error,
        resolved => return resolved,
    };
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => Err(missing),
    }
}

/// The files that a command reads and writes, so that it writes none twice and none that it reads.
pub struct Files {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
}

impl Files {
    pub fn reading<'a>(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self {
            inputs: inputs.into_iter().flat_map(resolve).collect(),
            outputs: Vec::new(),
        }
    }

    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    pub fn optional_output(&mut self, path: Option<&Path>) -> Result<Option<Output>> {
        path.map(|path| self.output(path)).transpose()
    }

    /// Starts an output. Doing so before the work finds a bad path before the wait.
    pub fn output(&mut self, path: &Path) -> Result<Output> {
        let name = path.display();
        let failed = |error| bad_input!("cannot write {name}: {error}");
        let existing = fs::metadata(path).ok();
        // A device or a pipe cannot be replaced, and holds nothing to lose.
        let is_stream = existing
            .as_ref()
            .is_some_and(|existing| !existing.is_file());
        if is_stream
            || ["/dev/stdout", "/dev/stderr"]
                .map(Path::new)
                .contains(&path)
        {
            let file = File::options().append(true).open(path).map_err(failed)?;
            return Output::new(file, path, None).map_err(failed);
        }

        let target = resolve(path).map_err(failed)?;
        if self.inputs.contains(&target) {
            return Err(bad_input!(
                "{name} is an input, and is never overwritten; choose another name"
            ));
        }
        let extension = target.extension().unwrap_or_default().to_ascii_lowercase();
        if existing.is_some() && SOURCE_EXTENSIONS.iter().any(|it| extension == *it) {
            return Err(bad_input!(
                "{name} is source code, and is never overwritten; choose another name"
            ));
        }
        if self.outputs.contains(&target) {
            return Err(bad_input!("{name} is named as two outputs"));
        }
        let permissions = existing.map(|existing| existing.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(bad_input!("cannot write {name}: it is read-only"));
        }
        let folder = target.parent().unwrap_or(&target);
        let mut staging_files = interrupt::staging_files();
        let mut builder = tempfile::Builder::new();
        let staged = builder
            .prefix(".heddle-")
            .make_in(folder, |path| File::create_new(path));
        let (file, staged) = staged.map_err(failed)?.into_parts();
        staging_files.push(staged.to_path_buf());
        if let Some(permissions) = permissions {
            file.set_permissions(permissions).map_err(failed)?;
        }
        self.outputs.push(target.clone());
        Output::new(file, path, Some((staged, target))).map_err(failed)
    }
}

/// A file that takes the place of `path` when it is kept, and vanishes if it is dropped.
pub struct Output {
    file: File,
    stream: Stream,
    path: PathBuf,
    /// Where it is meanwhile, and where it goes.
    staged: Option<(TempPath, PathBuf)>,
}

impl Output {
    fn new(file: File, path: &Path, staged: Option<(TempPath, PathBuf)>) -> io::Result<Self> {
        Ok(Self {
            stream: Stream::new(file.try_clone()?, failure(path)),
            file,
            path: path.to_owned(),
            staged,
        })
    }

    /// Where it is until it is kept.
    pub fn staging_path(&self) -> &Path {
        self.staged
            .as_ref()
            .map_or(&self.path, |(staged, _)| staged)
    }

    /// The name that it will have, unless it is a stream.
    pub fn file_path(&self) -> Option<&Path> {
        self.staged.as_ref().map(|_| self.path.as_path())
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// A handle for something that writes as it goes.
    pub fn stream(&self) -> Stream {
        self.stream.clone()
    }

    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut writer = BufWriter::new(&self.file);
        let written = contents(&mut writer).and_then(|()| writer.flush());
        written.with_context(|| self.failure())
    }

    pub fn keep(self) -> Result<()> {
        let failure = self.failure();
        drop((self.file, self.stream));
        let Some((staged, target)) = self.staged else {
            return Ok(());
        };
        let mut staging_files = interrupt::staging_files();
        staging_files.retain(|path| **path != *staged);
        (staged.persist(target).map_err(|error| error.error)).context(failure)
    }

    pub fn failure(&self) -> String {
        failure(&self.path)
    }
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
