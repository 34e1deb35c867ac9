use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};
use std::path::Path;
use std::process::Command;

use regenmc::checkpoint;
use regenmc::estimate::Draws;
use regenmc::output::Plot;
use tempfile::tempdir;

use super::{child, task};

fn draws() -> Draws<f64> {
    let mut draws = Draws::new(["x"]).unwrap();
    draws.push_chain(vec![0.5, 1.5]).unwrap();
    draws
}

type Save = fn(&Path) -> Option<()>;

const SAVES: [Save; 3] = [
    |path| checkpoint::save(path, &1.5).ok(),
    |path| draws().save_csv(path).ok(),
    |path| Plot::trace(&draws()).unwrap().save(path).ok(),
];

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn expected(save: Save) -> String {
    let folder = tempdir().unwrap();
    save(&folder.path().join("plain")).unwrap();
    read(folder.path().join("plain"))
}

#[test]
fn links_stay_whether_or_not_they_dangle() {
    for save in SAVES {
        let folder = tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::create_dir(at("below")).unwrap();
        let links = [("first", "below/second"), ("below/second", "../file")];
        let broken = [("lost", "missing/file"), ("loop", "loop")];
        links.iter().chain(&broken).for_each(|(link, to)| symlink(to, at(link)).unwrap());
        for _ in 0..2 {
            save(&at("first")).unwrap();
            assert_eq!(read(at("file")), expected(save));
            fs::write(at("file"), "old").unwrap();
        }
        assert!(broken.iter().all(|(link, _)| save(&at(link)).is_none()));
        assert!(links.iter().chain(&broken).all(|(link, _)| at(link).is_symlink()));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 5);
    }
}

#[test]
fn a_new_file_has_the_usual_rights_and_a_replaced_one_keeps_its_own() {
    let rights = |path: &Path| path.metadata().map(|it| (it.mode(), it.uid(), it.gid())).unwrap();
    for (save, mode) in SAVES.into_iter().zip([0o600, 0o666, 0o640]) {
        let folder = tempdir().unwrap();
        let [usual, saved] = ["usual", "saved"].map(|name| folder.path().join(name));
        fs::write(&usual, "").unwrap();
        save(&saved).unwrap();
        assert_eq!(rights(&saved), rights(&usual));

        // Only root may.
        let _ = chown(&saved, Some(1234), Some(5678));
        fs::set_permissions(&saved, Permissions::from_mode(mode)).unwrap();
        let before = rights(&saved);
        save(&saved).unwrap();
        assert_eq!(rights(&saved), before);
    }
}

#[test]
fn a_pipe_is_written_to() {
    let folder = tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    for save in SAVES {
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| read(&pipe));
            save(&pipe).unwrap();
            assert_eq!(reader.join().unwrap(), expected(save));
        });
    }
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
}

#[test]
fn redirected_output_keeps_all_that_was_written_in_order() {
    if let Some(path) = task() {
        print!("<before>");
        SAVES.iter().for_each(|save| save(Path::new(&path)).unwrap());
        return println!("<after>");
    }
    let saved = SAVES.map(expected).concat();
    let printed = format!("<before>{saved}<after>");
    for (redirection, path, start, holds) in [
        (">>log", "/dev/stdout", "old\n", &printed),
        (">>log", "link", "old\n", &printed),
        (">log", "/dev/stdout", "", &printed),
        ("| cat >>log", "/proc/self/fd/1", "old\n", &printed),
        (">log 2>&1", "/dev/stderr", "", &printed),
        ("3>>log", "/dev/fd/3", "old\n", &saved),
    ] {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("log"), "old\n").unwrap();
        symlink("/dev/stdout", folder.path().join("link")).unwrap();
        let status = child(folder.path(), &format!("\"$@\" {redirection}"), path).status();
        let log = read(folder.path().join("log"));
        assert!(status.unwrap().success());
        assert!(log.starts_with(start) && log.contains(holds), "{path} {redirection}");
    }
}
