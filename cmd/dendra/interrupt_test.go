//go:build linux

package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/dendra/dendra/models"
)

// terminal opens a pseudo-terminal: a program writes to tty, and screen reads that.
func terminal(t *testing.T) (screen, tty *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip("there are no pseudo-terminals:", err)
	}
	t.Cleanup(func() { screen.Close() })
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		tty, err = os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return screen, tty
}

func TestLongRunShowsTimeLeftAndCtrlCSavesTheModel(t *testing.T) {
	screen, tty := terminal(t)
	path := filepath.Join(t.TempDir(), "model.json")
	cmd := exec.CommandContext(t.Context(), "dendra", "train", "sample:wdbc", "--preset", "paper", "--evals", "100000000", "--threads", "1", "-o", path)
	cmd.Stderr = tty
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	tty.Close()
	shown := bufio.NewReader(screen)
	if bar, err := shown.ReadString(']'); err != nil || !strings.Contains(bar, "training") || !strings.Contains(bar, "%") {
		t.Fatalf("no progress bar in %q: %v", bar, err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	var rest bytes.Buffer
	_, _ = rest.ReadFrom(shown) // ends with an error when the program closes its side
	_ = cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code != exitInterrupted || !strings.Contains(rest.String(), "saved the best model so far") {
		t.Errorf("exit code %d after %q", code, &rest)
	}
	if _, err := models.Load(path); err != nil {
		t.Error(err)
	}
}
