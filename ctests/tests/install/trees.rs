//! Installs the project once by each route, from a clone that is then removed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::harness::{output_of, repository, stage};

/// The work tree as it is now is committed to a repository of its own, so that a file which git
/// ignores is missed here too. The clone starts with a copy of what has been compiled, and its
/// files get the originals' times: cargo checks everything, and finds little to do.
const INSTALL: &str = r#"
git init -q --bare origin.git
in_origin="git --git-dir=$PWD/origin.git --work-tree=$REPOSITORY"
$in_origin add -A
$in_origin -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm test
git clone -q "file://$PWD/origin.git" clone
mkdir clone/target
cp -a "$REPOSITORY/target/release" clone/target
(cd clone && git ls-files | while read -r path; do
  while [ "$path" != . ]; do touch -r "$REPOSITORY/$path" "$path"; path=$(dirname "$path"); done
done)

(umask 077; make -C clone install DESTDIR="$PWD/root" PREFIX=/opt/tau)
mv root/opt/tau installed
# For an older glibc, all would be compiled again.
make -C clone dist SYSROOT=/ GLIBC="$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)"
tar -xf clone/target/dist/tau-*.tar.gz
mv tau-* unpacked

unoptimised() { echo "--config=profile.release.package.$1.opt-level=0"; }
cargo install -q --locked --git "file://$PWD/origin.git" --root reader --target-dir clone/target \
  $(unoptimised tauprof) $(unoptimised tau-format) $(unoptimised tau-select) tauprof
rm -rf clone origin.git root
"#;

/// One of `installed`, `unpacked` and `reader`.
pub fn tree(name: &str) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        stage();
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("install");
        _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        output_of(
            Command::new("sh")
                .args(["-ec", INSTALL])
                .current_dir(&folder)
                .env("REPOSITORY", repository())
                .env_remove("MAKEFLAGS"),
        );
        folder
    });
    FOLDER.join(name)
}
