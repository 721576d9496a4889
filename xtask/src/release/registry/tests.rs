//! Uploads that go wrong, against a real registry on loopback.

use serde_json::json;

use super::*;
use crate::release::loopback::Loopback;

/// A release of two tiny packages, where `app` pins `base`.
fn release(ws: &Workspace, pin: &str, content: &str) -> (Manifest, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let base = format!("{}/base", ws.scope);
    let packages = [("base", Value::Null, "base"), ("app", json!({base: pin}), content)];
    let packages = packages.map(|(name, dependencies, content)| {
        let (source, name) = (folder.path().join(name), format!("{}/{name}", ws.scope));
        let mut manifest = json!({"name": name, "version": "1.0.0", "gitHead": "abc"});
        if !dependencies.is_null() {
            manifest["dependencies"] = dependencies.clone();
        }
        ws.write_json(source.join("package.json"), &manifest).unwrap();
        ws.sh.write_file(source.join("index.js"), content).unwrap();
        let file = npm(&ws.sh).arg("pack").arg(source).arg("--pack-destination").arg(folder.path()).read().unwrap();
        let integrity = integrity(&folder.path().join(&file)).unwrap();
        Artifact { name, version: "1.0.0".into(), file, integrity, dependencies }
    });
    (Manifest { commit: "abc".into(), packages: packages.into() }, folder)
}

fn only(manifest: &Manifest, index: usize) -> Manifest {
    Manifest { packages: vec![manifest.packages[index].clone()], ..manifest.clone() }
}

fn complaint(result: Result<()>) -> String {
    format!("{:#}", result.unwrap_err())
}

#[test]
fn a_broken_upload_is_noticed_and_then_finished() {
    let ws = &Workspace::open().unwrap();
    let loopback = Loopback::start(ws).unwrap();
    let registry = loopback.registry(ws).unwrap();
    let (manifest, tarballs) = release(ws, "1.0.0", "ours");
    registry.publish(&only(&manifest, 0), tarballs.path(), false).unwrap();
    assert!(complaint(registry.verify(&manifest)).ends_with("/app@1.0.0: it is not published"));

    registry.publish(&manifest, tarballs.path(), false).unwrap();
    registry.verify(&manifest).unwrap();
    let elsewhere = Manifest { commit: "def".into(), ..only(&manifest, 0) };
    assert!(complaint(registry.verify(&elsewhere)).contains(r#"source commit is "abc", not "def""#));
}

#[test]
fn other_bytes_or_another_pin_stop_the_upload_and_fail_verification() {
    let ws = &Workspace::open().unwrap();
    let (ours, our_tarballs) = release(ws, "1.0.0", "ours");
    for (pin, content, fault) in [("1.0.0", "changed", "the tarball's hash"), ("^1.0.0", "ours", "dependency pin")] {
        let loopback = Loopback::start(ws).unwrap();
        let registry = loopback.registry(ws).unwrap();
        let (theirs, their_tarballs) = release(ws, pin, content);
        registry.publish(&only(&theirs, 1), their_tarballs.path(), false).unwrap();

        assert!(complaint(registry.publish(&ours, our_tarballs.path(), false)).contains("other bytes"));
        let faults = complaint(registry.verify(&ours));
        assert!(faults.contains(fault) && faults.contains("/base@1.0.0: it is not published"), "{faults}");
    }
}
