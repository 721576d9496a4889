use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Result};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use tempfile::{TempDir, tempdir};

use super::*;

type Counts = BTreeMap<String, u32>;

fn file_in(folder: &Path) -> SettingsFile {
    SettingsFile::new(Rc::new(NativeFiles), folder.to_str().unwrap(), "s", 64)
}

fn holding(bytes: impl AsRef<[u8]>) -> (TempDir, SettingsFile) {
    let folder = tempdir().unwrap();
    let file = file_in(folder.path());
    fs::write(file.path(), bytes).unwrap();
    (folder, file)
}

fn bump(file: &SettingsFile) -> std::result::Result<Counts, Error> {
    file.update(|counts: &mut Counts| {
        *counts.entry("n".into()).or_default() += 1;
        Ok(())
    })
}

fn names(folder: &TempDir) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_first_save_makes_a_private_tidy_file_and_nothing_else() {
    let folder = tempdir().unwrap();
    let file = file_in(folder.path());
    assert_eq!(file.load::<Counts>(), Ok(None));
    bump(&file).unwrap();
    assert_eq!(fs::read_to_string(file.path()).unwrap(), "{\n  \"n\": 1\n}\n");
    assert_eq!(fs::metadata(file.path()).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(names(&folder), ["s.json"]);
}

#[test]
fn files_as_people_save_them_read_as_the_clean_file() {
    for (text, length) in [("\u{feff}{\r\n\r\n\"a\": 1\r\n}\r\n", 1), ("", 0), ("\u{feff} \r\n", 0)] {
        assert_eq!(holding(text).1.load::<Counts>().unwrap().unwrap().len(), length);
    }
}

#[test]
fn a_bad_file_names_its_fault_keeps_its_bytes_and_yields_to_replace() {
    let cases: [(&[u8], &str); 6] = [
        (b"{\n\"a\": true}", "a: invalid type: boolean `true`, expected u32 at line 2"),
        (b"[]", "expected an object"),
        (b"{} {}", "trailing characters"),
        (b"{\"a\":", "EOF"),
        (b"\xff\xfe{\0}\0", "save it as UTF-8"),
        (&[b' '; 65], "may not exceed 64 bytes"),
    ];
    for (bytes, cause) in cases {
        let (_folder, file) = holding(bytes);
        let error = bump(&file).unwrap_err();
        assert!(error.is_invalid() && error.to_string().contains(cause), "{error}");
        assert_eq!(fs::read(file.path()).unwrap(), bytes);
        file.replace(Counts::new()).unwrap();
        assert_eq!(fs::read(file.path()).unwrap(), b"{}\n");
    }
}

#[test]
fn the_size_limit_is_inclusive_and_binds_saves_too() {
    let (_folder, file) = holding(format!("{:64}", "{}"));
    assert_eq!(file.load(), Ok(Some(Counts::new())));
    assert_eq!(file.replace(Counts::from([("k".repeat(60), 1)])).unwrap_err().cause, Cause::TooLarge(64));
}

#[test]
fn links_folders_and_pipes_are_refused() {
    let (real, target) = holding("{}");
    let folder = tempdir().unwrap();
    let file = file_in(folder.path());
    let refused = |file: &SettingsFile, cause: Cause| {
        assert_eq!(file.load::<Counts>().unwrap_err().cause, cause);
        assert_eq!(file.replace(Counts::new()).unwrap_err().cause, cause);
    };
    symlink(target.path(), file.path()).unwrap();
    refused(&file, Cause::Symlink);
    fs::remove_file(file.path()).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(file.path()).status().unwrap().success());
    refused(&file, Cause::NotRegular);
    fs::remove_file(file.path()).unwrap();
    fs::create_dir(file.path()).unwrap();
    refused(&file, Cause::NotRegular);

    symlink(real.path(), folder.path().join("link")).unwrap();
    let linked = file_in(&folder.path().join("link/"));
    refused(&linked, Cause::LinkedFolder);
    assert_eq!(fs::read(target.path()).unwrap(), b"{}");
    fs::remove_file(target.path()).unwrap();
    assert_eq!(linked.load::<Counts>(), Ok(None));
}

#[test]
fn a_foreign_lock_is_named_and_left_alone() {
    let (folder, file) = holding("{}");
    fs::write(format!("{}.lock", file.path()), "").unwrap();
    let error = bump(&file).unwrap_err();
    assert!(matches!(error.cause, Cause::Locked(_)) && error.path.ends_with("s.json.lock"));
    assert_eq!(names(&folder), ["s.json", "s.json.lock"]);
    assert!(Cause::Locked(200_000).to_string().contains("for 2 days; try again, or delete it"));
}

#[test]
fn a_writer_that_ignores_the_lock_is_not_overwritten() {
    let (folder, file) = holding("{}");
    let meddle = |_: &mut Counts| fs::write(file.path(), "{\"x\":1}").map_err(|error| error.to_string());
    assert_eq!(file.update(meddle).unwrap_err().cause, Cause::Changed);
    assert_eq!(fs::read(file.path()).unwrap(), b"{\"x\":1}");
    assert_eq!(names(&folder), ["s.json"]);
}

#[test]
fn no_acknowledged_save_is_lost_among_eight_writers() {
    let folder = tempdir().unwrap();
    let writer = || (0..20).filter(|_| bump(&file_in(folder.path())).is_ok()).count() as u32;
    let acknowledged: u32 = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..8).map(|_| scope.spawn(writer)).collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).sum()
    });
    assert_eq!(file_in(folder.path()).load::<Counts>().unwrap().unwrap()["n"], acknowledged);
    assert_eq!(names(&folder), ["s.json"]);
}

/// Fails one step, counted from the first, and has no hard links.
struct Failing(Cell<i32>);

impl Failing {
    fn step(&self) -> Result<NativeFiles> {
        if self.0.replace(self.0.get() - 1) == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(NativeFiles) }
    }
}

impl FileSystem for Failing {
    fn join(&self, folder: &str, name: &str) -> String {
        NativeFiles.join(folder, name)
    }
    fn inspect(&self, path: &str) -> Result<Option<Stat>> {
        NativeFiles.inspect(path)
    }
    fn read(&self, path: &str, offset: u64, most: usize) -> Result<Vec<u8>> {
        self.step()?.read(path, offset, most)
    }
    fn resolve(&self, path: &str) -> Result<String> {
        self.step()?.resolve(path)
    }
    fn make_folder(&self, path: &str) -> Result<()> {
        self.step()?.make_folder(path)
    }
    fn create(&self, path: &str) -> Result<Stat> {
        self.step()?.create(path)
    }
    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.step()?.write(path, bytes)
    }
    fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.step()?.rename(from, to)
    }
    fn link(&self, _from: &str, _to: &str) -> Result<()> {
        Err(io::ErrorKind::PermissionDenied.into())
    }
    fn remove(&self, path: &str) -> Result<()> {
        NativeFiles.remove(path)
    }
    fn sync_folder(&self, path: &str) -> Result<()> {
        self.step()?.sync_folder(path)
    }
    fn uuid(&self) -> String {
        NativeFiles.uuid()
    }
}

#[test]
fn a_failure_at_any_step_leaves_the_file_that_the_error_says() {
    for step in 0.. {
        let (folder, native) = holding("{\"n\":1}");
        let file = SettingsFile { files: Rc::new(Failing(Cell::new(step))), ..native.clone() };
        let Err(error) = bump(&file) else { return assert!(step > 6) };
        let expected = if error.after_save().starts_with("Nothing was saved") { 1 } else { 2 };
        assert_eq!(native.load::<Counts>().unwrap().unwrap()["n"], expected, "{error}");
        assert_eq!(names(&folder), ["s.json"]);
    }
}

#[test]
fn a_first_save_works_where_hard_links_are_refused() {
    let folder = tempdir().unwrap();
    let file = SettingsFile { files: Rc::new(Failing(Cell::new(-1))), ..file_in(folder.path()) };
    bump(&file).unwrap();
    assert_eq!(file.load::<Counts>().unwrap().unwrap()["n"], 1);
    assert_eq!(names(&folder), ["s.json"]);
}

#[test]
fn an_unknown_key_gets_the_likely_one_or_else_all() {
    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    #[expect(dead_code)]
    struct Settings {
        compact_at: u32,
        model: String,
    }
    let fault = |text: &str| parse::<Settings>(text.as_bytes()).unwrap_err();
    assert_eq!(
        fault(r#"{"compactat": 1}"#),
        "unknown field `compactat` at line 1 column 12; did you mean `compactAt`?"
    );
    assert!(fault(r#"{"zebra": 1}"#).contains("expected `compactAt` or `model`"));
}
