package kernels

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/dendra/dendra/tensor/testkit"
)

// The generator encodes NEON instructions itself. GNU objdump must read each as its comment says.
func TestNEONEncodingsDisassembleAsMeant(t *testing.T) {
	objdump := testkit.Tool(t, "aarch64-linux-gnu-objdump")
	source, err := os.ReadFile("generated_arm64.s")
	if err != nil {
		t.Fatal(err)
	}
	meant := regexp.MustCompile(`WORD \$(\w+) // (.*)`).FindAllStringSubmatch(string(source), -1)
	var code []byte
	for _, m := range meant {
		word, _ := strconv.ParseUint(m[1], 0, 32)
		code = binary.LittleEndian.AppendUint32(code, uint32(word))
	}
	path := filepath.Join(t.TempDir(), "words")
	if err := os.WriteFile(path, code, 0o600); err != nil {
		t.Fatal(err)
	}
	listing, err := exec.Command(objdump, "-D", "-b", "binary", "-m", "aarch64", "-M", "no-aliases", path).Output()
	read := regexp.MustCompile(`(?m)^ *\w+:\t\w{8} \t(\S+)\t(.*)$`).FindAllStringSubmatch(string(listing), -1)
	if err != nil || len(read) != len(meant) || len(meant) == 0 {
		t.Fatalf("objdump read %d of %d instructions: %v", len(read), len(meant), err)
	}
	for i, m := range meant {
		if got := read[i][1] + " " + read[i][2]; got != m[2] {
			t.Errorf("%s is %q, not %q", m[1], got, m[2])
		}
	}
}
