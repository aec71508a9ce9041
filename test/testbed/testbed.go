// Package testbed runs a test on the first of several hosts, which are private namespaces joined
// by shaped rails. The script beside this file describes them.
package testbed

import (
	_ "embed" // for the script
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

//go:embed testbed
var script []byte

// Agent is a value for plm_rsh_agent that reaches a host without crossing a rail.
const Agent = "/run/netns/agent"

const insideVariable = "HIGHBALL_TEST_IN_TESTBED"

// Run calls body on hosta of a testbed that options describe, as in "--decoy 500 100". It does so
// by running the test again in another process, so it must be all that a test or subtest does,
// apart from t.Parallel. Each has a testbed of its own.
func Run(t *testing.T, options string, body func(t *testing.T)) {
	if os.Getenv(insideVariable) != "" {
		body(t)
		return
	}
	testenv.Root(t)
	for _, tool := range []string{"ip", "tc", "unshare"} {
		testenv.Tool(t, tool)
	}
	RunAgain(t, script, append(strings.Fields(options), "--"), insideVariable+"=1", "AGENT=")
}

// RunAgain runs the current test in another process, as the command that follows a script's
// arguments, and passes, fails or skips as that does.
func RunAgain(t *testing.T, script []byte, arguments []string, environ ...string) {
	var levels []string
	for name := range strings.SplitSeq(t.Name(), "/") {
		levels = append(levels, "^"+regexp.QuoteMeta(name)+"$")
	}
	// Bash installs the script: a file that this process wrote could be held open by a parallel
	// test's fork, and then could not be run.
	const install = `printf %s "$1" >"$0" && chmod +x "$0" && shift && exec "$0" "$@"`
	command := slices.Concat([]string{"-c", install, filepath.Join(t.TempDir(), "script"), string(script)}, arguments,
		[]string{os.Args[0], "-test.v", "-test.run=" + strings.Join(levels, "/")})
	result := prefix.Exec(t, append(environ, "HIGHBALL_PREFIX="+prefix.Dir(t)), "bash", command...).MustSucceed(t)
	t.Log(result.Stdout)
	if strings.Contains(result.Stdout, "--- SKIP: "+t.Name()+" ") {
		t.SkipNow()
	}
}

// On runs a shell command on a host, and returns its output.
func On(t testing.TB, host, command string) string {
	t.Helper()
	return prefix.Exec(t, nil, Agent, host, command).MustSucceed(t).Stdout
}

// AwaitCarriers waits for the kernel to call the new rails running, since libfabric lists no others.
func AwaitCarriers(t testing.TB) {
	t.Helper()
	for _, host := range []string{"hosta", "hostb"} {
		On(t, host, "while ip -br link show type veth | grep -qv ' UP '; do sleep 0.02; done")
	}
}

// SetLink takes a host's end of a rail "down" or "up".
func SetLink(t testing.TB, host, rail, state string) {
	t.Helper()
	On(t, host, "ip link set "+rail+" "+state)
}

// Silence has a host drop all that arrives on a rail, with no sign to either end, until restore is called.
func Silence(t testing.TB, host, rail string) (restore func()) {
	t.Helper()
	nft, table := testenv.Tool(t, "nft"), "inet silence_"+rail
	On(t, host, nft+" 'table "+table+" { chain in { type filter hook input priority 0; iifname "+rail+" drop; }; }'")
	return func() { On(t, host, nft+" delete table "+table) }
}
