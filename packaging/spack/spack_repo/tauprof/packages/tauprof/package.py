from pathlib import Path

from spack.package import depends_on, license, requires, version
from spack_repo.builtin.build_systems.makefile import MakefilePackage


class Tauprof(MakefilePackage):
    """A profiler for C, C++, Fortran and MPI programs, with TAU's interface."""

    # The project has no public home, so the source is the checkout that holds this file.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("develop", branch="main")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("rust@1.88:", type="build")
    depends_on("binutils", type="build")

    @property
    def install_targets(self) -> list[str]:
        return ["install", f"PREFIX={self.prefix}"]
