use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use regenmc::AnyError;
use regenmc::estimate::Draws;
use regenmc::output::CsvWriter;

fn draws() -> Draws<f64> {
    let mut draws = Draws::new(["θ[1,\"a\"]", "=1+1"]).unwrap();
    draws.push_chain(vec![0.1 + 0.2, -1e300, f64::NAN, f64::NEG_INFINITY]).unwrap();
    draws.add_chain();
    draws.push_chain(vec![1.0, 5e-324]).unwrap();
    draws
}

const TEXT: &str = "chain,draw,\"θ[1,\"\"a\"\"]\",'=1+1\n\
                    0,0,0.30000000000000004,-1e300\n0,1,NaN,-inf\n2,0,1.0,5e-324\n";

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn saving_replaces_a_file_with_exact_numbers_and_names_as_text() {
    let folder = empty_folder("replace");
    let path = folder.join("draws.csv");
    fs::write(&path, "x".repeat(1000)).unwrap();
    draws().save_csv(&path).unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), TEXT);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn streamed_chains_may_interleave_and_a_bad_draw_writes_nothing() {
    let mut text = Vec::new();
    let mut writer = CsvWriter::new(&mut text, ["x"]).unwrap();
    for chain in [1, 0, 1] {
        writer.write(chain, &[0.5_f32]).unwrap();
        assert!(matches!(
            writer.write(chain, &[1.0, 2.0]),
            Err(AnyError::WrongLength { .. } | AnyError::UnknownChain { .. })
        ));
    }
    writer.finish().unwrap();
    assert_eq!(text, b"chain,draw,x\n1,0,0.5\n0,0,0.5\n1,1,0.5\n");
}

#[test]
fn an_unwritable_path_or_full_writer_is_reported() {
    let folder = empty_folder("unwritable");
    let kept = folder.join("kept.csv");
    draws().save_csv(&kept).unwrap();
    for path in [folder.join("missing/draws.csv"), kept.join("draws.csv"), folder.clone()] {
        let message = draws().save_csv(&path).unwrap_err().to_string();
        assert!(message.starts_with(&format!("cannot save {}: ", path.display())), "{message}");
    }
    assert_eq!(fs::read_to_string(kept).unwrap(), TEXT);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    let full = draws().write_csv(&mut [0; 20][..]);
    assert!(matches!(full, Err(AnyError::Io { kind: ErrorKind::WriteZero, .. })));
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = empty_folder("link");
    let (target, link) = (folder.join("target.csv"), folder.join("link.csv"));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&target, &link).unwrap();
    draws().save_csv(&link).unwrap();
    assert!(link.is_symlink() && fs::read_to_string(&target).unwrap() == TEXT);
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
