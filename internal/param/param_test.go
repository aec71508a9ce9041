package param

import (
	"flag"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/textfile"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/parameters.md")

func TestDefaults(t *testing.T) {
	for _, p := range All() {
		if got := p.Format(Defaults()); got != p.Default {
			t.Errorf("%s reads back as %s, not %s", p.Name, got, p.Default)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int{"0": 0, "1000": 1000, "64k": 64 << 10, " 3M ": 3 << 20, "1g": 1 << 30} {
		if v, err := Resolve([]Setting{{Name: "sm_pool_size", Value: text}}); err != nil || v.SMPoolSize != want {
			t.Errorf("%q: got %d, %v", text, v.SMPoolSize, err)
		}
	}
	for _, text := range []string{"", "k", "-1", "1.5m", "1kk", "2g", "1073741825", "17179869184g", "99999999999999999999"} {
		if v, err := Resolve([]Setting{{Name: "sm_pool_size", Value: text}}); err == nil {
			t.Errorf("%q: got %+v", text, v)
		}
	}
}

// changes lists the parameters that are not at their defaults.
func changes(v Values) string {
	var words []string
	for _, p := range All() {
		if p.Format(v) != p.Default {
			words = append(words, p.Name+"="+p.Format(v))
		}
	}
	return strings.Join(words, " ")
}

func TestEnviron(t *testing.T) {
	for settings, want := range map[string]string{
		"smsc=None unexpected_limit=0 sm_pool_size= other=x": "unexpected_limit=0 smsc=none",
		"btl=vader,self,openib":                              "btl=self,sm,ofi",
		"btl=mx,self btl_openib_flags=9":                     "btl=self,ofi ofi_rma=off",
		"btl_openib_flags=310":                               "",
		"btl_openib_flags=send,inplace":                      "ofi_rma=off",
		"mtl_ofi_provider_include=psm2,verbs":                "ofi_provider=psm2",
		"btl=^tcp":                                           "btl=^tcp",
		"btl=^vader,smcuda":                                  "btl=self,tcp,ofi",
		"btl=^openib,smcuda":                                 "btl=self,sm,tcp",
		"pml=ucx btl=self":                                   "",
		"pml=^ucx btl=self":                                  "btl=self",
		"btl_tcp_eager_limit=1m":                             "",
		"eager_limit=1k btl_sm_eager_limit=0":                "eager_limit=1k",
		"mpool_sm_min_size=0":                                "",
		"mpool_sm_min_size=8g":                               "sm_pool_size=1g",
		"mpool_sm_min_size=1m sm_pool_size=0":                "sm_pool_size=1m",
		"btl_vader_single_copy_mechanism=emulated":           "smsc=none",
		"smsc=^knem":                                         "",
		"coll_han_priority=0":                                "coll_hierarchy=off",
		"coll_ml_priority=90":                                "",
		"coll=^han":                                          "coll_hierarchy=off",
		"coll=^hcoll":                                        "",
		"express_lane=0":                                     "fiber=off",
		"btl_tcp_if_include=enP1s0,10.0.0.0/8,,fd00::/64":    "btl_tcp_if_include=enP1s0,10.0.0.0/8,fd00::/64",
		"orte_rsh_agent=/opt/My/ssh plm_ssh_no_tree_spawn=1": "plm_rsh_agent=/opt/My/ssh plm_rsh_no_tree_spawn=true",
		"btl_tcp_if_include=a btl_tcp_if_exclude=b":          "btl_tcp_if_include (a) and btl_tcp_if_exclude (b) are both set; keep one of them",
		"stall_report_after=nan":                             `OMPI_MCA_stall_report_after can't be "nan": it takes 0.001 to 31536000 seconds`,
		"path_timeout=0":                                     `OMPI_MCA_path_timeout can't be "0": it takes 1 to 604800 seconds`,
		"smsc=fast":                                          `OMPI_MCA_smsc can't be "fast": it takes cma or none`,
		"btl=self,^tcp":                                      `OMPI_MCA_btl can't be "self,^tcp": it takes a list of self, sm, tcp and ofi, or ^ and those to leave out`,
		"eager_limit=65k":                                    `OMPI_MCA_eager_limit can't be "65k": it takes 0 to 64k bytes, with k, m or g for powers of 1024`,
	} {
		v, err := FromEnviron(strings.Fields("smsc=junk" + strings.ReplaceAll(" "+settings, " ", " "+EnvPrefix)))
		got := fmt.Sprint(err)
		if err == nil {
			got = changes(v)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestBadInterfaces(t *testing.T) {
	for _, text := range []string{",", "10.0.0.1", "10.0.0.0/33", "^eth0", "eth0/1", "a-name-that-is-too-long"} {
		if v, err := Resolve([]Setting{{Name: "btl_tcp_if_exclude", Value: text}}); err == nil {
			t.Errorf("%q: got %q", text, v.ExcludeInterfaces)
		}
	}
}

func TestAllowsInterface(t *testing.T) {
	const list = "eth1,10.1.0.0/16,fe80::/10"
	for given, listed := range map[[2]string]bool{
		{"eth1", "10.9.0.1"}: true, {"eth10", "10.9.0.1"}: false, {"eth0", "::ffff:10.1.2.3"}: true, {"eth0", "fe80::1%eth0"}: true,
	} {
		allows := func(v Values) bool { return v.AllowsInterface(given[0], netip.MustParseAddr(given[1])) }
		if allows(Values{IncludeInterfaces: list}) != listed || allows(Values{ExcludeInterfaces: list}) == listed || !allows(Values{}) {
			t.Errorf("%v is not treated as listed=%v", given, listed)
		}
	}
}

func TestPorts(t *testing.T) {
	for given, want := range map[[2]string][2]int{
		{"0", "0"}: {0, 0}, {"5000", "0"}: {5000, 65535}, {"5000", "1"}: {5000, 5000}, {"0", "10"}: {1024, 1033}, {"65000", "1000"}: {65000, 65535},
	} {
		v, err := Resolve([]Setting{{Name: "btl_tcp_port_min_v4", Value: given[0]}, {Name: "btl_tcp_port_range_v6", Value: given[1]}})
		if got := [2]int{v.FirstPort, v.LastPort}; got != want || err != nil {
			t.Errorf("%v: got %v, %v", given, got, err)
		}
	}
}

func TestListing(t *testing.T) {
	if listing := Listing(Values{}); !strings.Contains(listing, "smsc = none\n") || !strings.Contains(listing, "mpool_sm_min_size") {
		t.Errorf("the listing lacks values or aliases:\n%s", listing)
	}
}

// FuzzFile checks that ranks get from their environment just what mpirun worked out.
func FuzzFile(f *testing.F) {
	f.Add("# x\r\nbtl = ^vader\r\npml = ucx\nmpool_sm_min_size = '64m' # y\nsm_pool_size=0")
	f.Add("eager_limit=1k\nbtl_tcp_eager_limit=2k\ncoll_hierarchy=on\ncoll=^han")
	f.Fuzz(func(t *testing.T, text string) {
		lines, _ := textfile.Split("f", strings.NewReader(text))
		var given []Setting
		for _, line := range lines {
			if s, err := ParseLine(line); err == nil && s.Name != filesName && s.Name != oldFilesName {
				given = append(given, s)
			}
		}
		settings, _ := Gather(nil, nil, given)
		if want, err := Resolve(settings); err == nil {
			if got, err := FromEnviron(Export(want, settings)); got != want {
				t.Errorf("got %+v, %v, want %+v", got, err, want)
			}
		}
	})
}

func TestManualIsCurrent(t *testing.T) {
	const path = "../../docs/parameters.md"
	const marker = "<!-- Generated from here on: go test ./internal/param -update -->\n"
	manual, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(manual), marker)
	want += marker + "\n| Name | Default | Values | Meaning |\n|---|---|---|---|\n"
	for _, p := range All() {
		want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", p.Name, strings.TrimPrefix("`"+p.Default+"`", "``"), p.Range(), p.Help)
	}
	want += "\n| Alias, mostly Open MPI's | Sets | Values |\n|---|---|---|\n"
	for _, p := range All() {
		for _, a := range p.aliases {
			want += fmt.Sprintf("| `%s` | `%s` | %s |\n", a.name, p.Name, a.kind.describe())
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(manual) != want {
		t.Error("docs/parameters.md is stale: run go test ./internal/param -update")
	}
}
