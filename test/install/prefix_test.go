//go:build install

package install

import (
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/internal/version"
)

// tryOut uses the programs in the directory bin as a new user would.
func (s site) tryOut(t *testing.T, setup, bin, suffix string) {
	t.Helper()
	r := s.asUser(t, setup, `PATH="`+bin+`:$PATH" suffix=`+suffix+`
		cd "$(mktemp -d -p .)"
		mpicc$suffix ../sum.c -o c
		mpifort$suffix ../sum.f90 -o fortran
		mpicc.mpich ../sum.c -o mpich
		mpicc.openmpi ../sum.c -o openmpi
		mpifort.openmpi ../sum.f90 -o openmpi-fortran
		for program in c fortran mpich openmpi openmpi-fortran; do mpirun$suffix -n 2 ./$program; done
		./c
		mpicc$suffix "$(dirname "$(realpath "$(command -v highball)")")/../share/doc/highball/examples/c/poisson.c" -o example -lm
		highball run ./mpich
		mpiexec$suffix --version; highball --version; mpicc$suffix --version | tail -1
		test "$(mpicc$suffix --version | head -1)" = "$(cc --version | head -1)"`)
	const c, fortran = "C: 2 on Highball", "Fortran: 2 on Highball"
	expect(t, r, c, fortran, c, c, fortran, "C: 1 on Highball", "C: 1 on Highball",
		version.Line("mpirun"), version.Line("highball"), version.Line("mpicc"+suffix))
}

func TestMakeInstall(t *testing.T) {
	s := newSite(t)
	s.asBuilder(t, `umask 077; make install PREFIX="$PWD/my prefix"`).MustSucceed(t)
	s.tryOut(t, "", "$PWD/my prefix/bin", "")

	t.Run("a program outlives a move of the prefix", func(t *testing.T) {
		s.asBuilder(t, `"my prefix/bin/mpicc" sum.c -o early; "my prefix/bin/mpifort" sum.f90 -o early-fortran; mv "my prefix" moved`).MustSucceed(t)
		expect(t, s.asUser(t, "", `moved/bin/mpirun -n 2 ./early; moved/bin/mpirun -n 2 ./early-fortran`), "C: 2 on Highball", "Fortran: 2 on Highball")
	})
	t.Run("an upgrade and a removal touch only our files", func(t *testing.T) {
		expect(t, s.asBuilder(t, `
			staged() { make "$1" DESTDIR="$PWD/stage" PREFIX=/usr/local >/dev/null; }
			mkdir -p stage/usr/local/bin; touch stage/usr/local/bin/theirs
			staged install
			diff -r moved stage/usr/local || :
			touch stage/usr/local/bin/retired; echo bin/retired >>stage/usr/local/lib/highball/manifest
			staged install
			staged uninstall
			find stage/usr/local -mindepth 1`),
			"Only in stage/usr/local/bin: theirs", "stage/usr/local/bin", "stage/usr/local/bin/theirs")
	})
	t.Run("another MPI is not overwritten", func(t *testing.T) {
		expectRefusal(t, s.asBuilder(t, `mkdir -p other/include; echo theirs >other/include/mpi.h; make install PREFIX="$PWD/other"`), "mpi.h is there already")
		expectRefusal(t, s.asBuilder(t, `make uninstall PREFIX="$PWD/other"`), "not installed")
		expect(t, s.asBuilder(t, `grep -r '' other`), "other/include/mpi.h:theirs")
	})
}

func TestMakeDist(t *testing.T) {
	testenv.Tool(t, "dpkg-deb")
	s := newSite(t)
	s.asBuilder(t, `umask 077; make -j2 dist DIST="$PWD"; chmod 644 highball*`).MustSucceed(t)

	t.Run("tarball", func(t *testing.T) {
		s.asUser(t, "", `mkdir here; tar -xf highball-`+version.Number+`-linux-*.tar.gz -C here; mv here/highball-* elsewhere`).MustSucceed(t)
		s.tryOut(t, "", "$PWD/elsewhere/bin", "")
	})
	t.Run("deb unpacked by a user", func(t *testing.T) {
		s.asUser(t, "", `dpkg-deb -x highball_`+version.Number+`_*.deb unpacked`).MustSucceed(t)
		s.tryOut(t, "", "$PWD/unpacked/usr/bin", ".highball")
		expect(t, s.asBuilder(t, `cd unpacked; find . ! -type d ! -path '*highball*'; find . -xtype l; ls`), "opt", "usr")
	})
	t.Run("deb installed beside the system's MPIs", func(t *testing.T) {
		// dpkg writes to overlays, which end with the namespace.
		const install = `mkdir -p layers; mount -t tmpfs none layers
			for directory in /opt /usr /var/lib/dpkg; do
				mkdir -p layers$directory/{upper,work}
				mount -t overlay none -o lowerdir=$directory,upperdir=layers$directory/upper,workdir=layers$directory/work $directory
			done
			dpkg --no-triggers --log=/dev/null -i highball_*.deb >/dev/null`
		s.tryOut(t, install, "/usr/bin", ".highball")
		const theirs = `realpath /usr/bin/mpirun /usr/bin/mpicc; mpicc.mpich sum.c -o theirs; mpirun.mpich -n 2 ./theirs`
		before, after := s.asUser(t, "", theirs).MustSucceed(t), s.asUser(t, install, theirs+"; dpkg --verify highball")
		if before != after {
			t.Errorf("without the package: %v\nwith it: %v", before, after)
		}
	})
}
