package search_test

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/dendra/dendra/tensor/testkit"
)

func TestOptimizerFromAnotherModule(t *testing.T) {
	command := exec.CommandContext(t.Context(), testkit.Tool(t, "go"), "run", "-C", "example", ".")
	command.Env = append(command.Environ(), "GOWORK=auto", "GOFLAGS=") // a workspace allows no -mod=mod
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var first, last float64
	if _, err := fmt.Sscanf(string(out), "error %f at first and %f after 10000 evaluations", &first, &last); err != nil || first < 0.1 || last > 0.04 {
		t.Errorf("the example did not learn (%v):\n%s", err, out)
	}
}
