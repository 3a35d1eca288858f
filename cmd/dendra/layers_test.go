package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/dendra/dendra/"

// imports maps each package of the module, by its folder, to a list from go list.
func imports(t *testing.T, field string) map[string][]string {
	out, err := exec.Command("go", "list", "-tags", "cuda", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	lists := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		words := strings.Fields(line)
		lists[words[0]] = words[1:]
	}
	return lists
}

func TestImportsRunOneWay(t *testing.T) {
	layer := func(path string) int {
		return slices.Index([]string{"tensor", "kernels", "circuit", "models", "train", "bench", "cmd"}, strings.Split(path, "/")[1])
	}
	for path, list := range imports(t, "Imports") {
		if layer(path) < 0 {
			t.Errorf("%s is in none of the seven folders", path)
		}
		for _, imported := range list {
			if strings.HasPrefix(imported, "./") && layer(imported) > layer(path) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	}
}

func TestHeavyLibrariesStayOut(t *testing.T) {
	all := imports(t, "Deps")
	for path, barred := range map[string][]string{
		"./models":     {"gorgonia", "sqlite", "gonum", "excelize", "parquet", "os/exec"},
		"./train":      {"gorgonia", "sqlite", "excelize", "parquet"},
		"./cmd/dendra": {"gorgonia", "testkit"},
	} {
		if len(all[path]) == 0 {
			t.Fatalf("go list knows nothing of %s", path)
		}
		for _, word := range barred {
			if at := slices.IndexFunc(all[path], func(dep string) bool { return strings.Contains(dep, word) }); at >= 0 {
				t.Errorf("%s links %s", path, all[path][at])
			}
		}
	}
}
