// Package version names this release, for the programs, the library and the packages alike.
package version

// Number is the release's git tag without its v. packaging/packaging.mk reads this line.
const Number = "0.2.3"

// Line is what a program prints for --version.
func Line(program string) string { return program + " (Highball) " + Number }
