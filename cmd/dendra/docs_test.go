package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dendra/dendra/tensor/testkit"
)

const repository = "../.."

// eachPage runs a subtest on the text of each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	pages, _ := filepath.Glob(repository + "/docs/*.md")
	for _, path := range append(pages, repository+"/README.md", repository+"/CHANGELOG.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, path, string(text))
		})
	}
}

// The sh blocks of a page that start with dendra run in order, beside a copy of docs/examples.
func TestDocsCommandsRun(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		folder := t.TempDir()
		if err := os.CopyFS(filepath.Join(folder, "docs", "examples"), os.DirFS(repository+"/docs/examples")); err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```sh\n(dendra .*?)```").FindAllStringSubmatch(text, -1) {
			if strings.Contains(block[1], "dendra verify") {
				for _, tool := range []string{"cc", "iverilog", "yosys"} {
					testkit.Tool(t, tool)
				}
			}
			shell := exec.Command(testkit.Tool(t, "bash"), "-exo", "pipefail", "-c", block[1])
			shell.Dir = folder
			if out, err := shell.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		}
	})
}

// Commands that need the reader's own files cannot run here, but their verbs and flags must exist.
func TestDocsNameRealFlags(t *testing.T) {
	root := newRoot()
	root.InitDefaultCompletionCmd()
	eachPage(t, func(t *testing.T, _, text string) {
		for _, line := range regexp.MustCompile("(?m)(?:^ {4}|^\\$ |`|\\./)dendra ([a-z]+)([^`#|\n]*)").FindAllStringSubmatch(text, -1) {
			verb, _, err := root.Find(line[1:2])
			if err != nil {
				t.Errorf("%s: %v", line[0], err)
				continue
			}
			verb.InitDefaultHelpFlag()
			for _, flag := range regexp.MustCompile(` --([a-z-]+)`).FindAllStringSubmatch(line[2], -1) {
				if verb.Flag(flag[1]) == nil {
					t.Errorf("%s: there is no --%s", line[0], flag[1])
				}
			}
		}
	})
}

func TestDocsLinksLead(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Error(err)
			} else if link[2] != "" {
				page, _ := os.ReadFile(target)
				if !regexp.MustCompile(`(?im)^#+ \W*` + strings.ReplaceAll(link[2], "-", `\W+`) + `\W*$`).Match(page) {
					t.Errorf("%s has no heading %s", target, link[2])
				}
			}
		}
	})
}
