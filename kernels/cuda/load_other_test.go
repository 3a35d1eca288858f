//go:build !cuda && linux

package cuda

import (
	"strings"
	"testing"
)

func TestABuildWithoutTheTagSaysSo(t *testing.T) {
	if _, err := Open(t.Context(), 1); err == nil || !strings.Contains(err.Error(), "-tags cuda") {
		t.Errorf("got %v", err)
	}
}
