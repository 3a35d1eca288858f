package models_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
)

const cars = "testdata/v1-circuit.json"

func content(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t testing.TB, path string) *models.Model {
	t.Helper()
	m, err := models.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func written(t testing.TB, m *models.Model) string {
	t.Helper()
	var out strings.Builder
	if err := m.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func storedFiles(t testing.TB) []string {
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("there are no stored models")
	}
	return paths
}

// The files in testdata were written by earlier releases, and are never changed. Beside NAME.json
// stand the rows NAME.csv and, for each stage, NAME.STAGE.csv with what `dendra predict` printed.
func TestStoredModelsPredictAsTheyDid(t *testing.T) {
	for _, path := range storedFiles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			name, m := strings.TrimSuffix(path, ".json"), load(t, path)
			for _, stage := range m.Stages() {
				schema, _ := m.Schema(stage)
				rows, _, err := read.FileFor(name+".csv", schema, read.Options{})
				if err != nil {
					t.Fatal(err)
				}
				classes, err := m.Predict(rows, models.PredictOptions{Stage: stage})
				want, _ := csv.NewReader(strings.NewReader(content(t, name+"."+stage+".csv"))).ReadAll()
				if err != nil || len(want) == 0 || !slices.EqualFunc(classes, want[1:], func(k int32, row []string) bool { return m.Classes()[k] == row[0] }) {
					t.Errorf("the %s predicts %v (%v), and predicted %v", stage, classes, err, want)
				}
			}
			again, err := models.Read(strings.NewReader(written(t, m)))
			if err != nil || written(t, again) != written(t, m) {
				t.Errorf("it changes when it is written and read: %v", err)
			}
		})
	}
}

func TestRewrittenFileStillOpens(t *testing.T) {
	var object map[string]any
	if err := json.Unmarshal([]byte(content(t, cars)), &object); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.MarshalIndent(object, "", "\t")
	text := "\ufeff" + strings.NewReplacer("\n", "\r\n", "4.5", "45e-1").Replace(string(sorted))
	if m, err := models.Read(strings.NewReader(text)); err != nil || written(t, m) != written(t, load(t, cars)) {
		t.Error(err)
	}
}

var checksumLine = regexp.MustCompile(`\s*"checksum": "\w+",`)

func TestBadFiles(t *testing.T) {
	good := content(t, cars)
	open := checksumLine.ReplaceAllString(good, "")
	swap := func(text, old, with string) string { return strings.Replace(text, old, with, 1) }
	for text, want := range map[string]string{
		"":                                     "is empty",
		"size,class\n":                         "not a dendra model file",
		`{"a":1}`:                              "not a dendra model file",
		good + "{}":                            "is damaged: line",
		swap(good, "4.5", "4.6"):               "was altered",
		swap(good, "4.5", "4.5.6"):             "is damaged: line",
		swap(good, `: 1,`, `: 2, "more": {},`): "format version 2, from a newer dendra",
		swap(open, `"version": 1,`, ""):        "no format version",
		swap(open, `"label"`, `"title"`):       `unknown field "title"`,
		swap(open, "4.5", "1e99"):              "is damaged",
		swap(open, `"source":1`, `"source":2000000000`):     "is damaged",
		swap(open, `"label"`, `"kind": "forest", "label"`):  `no neuron of kind "forest"`,
		`{"format":"dendra-model","version":1,"label":"y"}`: "has no circuit",
	} {
		if _, err := models.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for:\n%s", err, want, text)
		}
	}
	for n := 1; n < len(strings.TrimSpace(good)); n++ {
		if _, err := models.Read(strings.NewReader(good[:n])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("the first %d bytes give %v", n, err)
		}
	}
}

func TestSave(t *testing.T) {
	m, folder := load(t, cars), t.TempDir()
	path, link := filepath.Join(folder, "model.json"), filepath.Join(folder, "latest.json")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink("model.json", link)); err != nil {
		t.Fatal(err)
	}
	if err := new(models.Model).Save(link); err == nil || content(t, path) != "old" {
		t.Errorf("an invalid model gave %v, and left %q", err, content(t, path))
	}
	if err := m.Save(link); err != nil || content(t, path) != written(t, m) {
		t.Errorf("saving through a link: %v", err)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the permissions became %v", info.Mode())
	}
	if left, _ := os.ReadDir(folder); len(left) != 2 {
		t.Errorf("the folder holds %v", left)
	}
	if err := m.Save(filepath.Join(folder, "none", "model.json")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

// predictAll applies each stage to rows of missing, ordinary and extreme values.
func predictAll(t *testing.T, m *models.Model) {
	for _, stage := range m.Stages() {
		fields, _ := m.Fields(stage)
		rows := &table.Table{Rows: 3}
		for _, f := range fields {
			c := table.Column{Name: f.Name, Values: []float32{table.Missing(), 0, -3e38}}
			if len(f.Categories) > 0 {
				c.Categories, c.Values[2] = f.Categories, float32(len(f.Categories)-1)
			}
			rows.Columns = append(rows.Columns, c)
		}
		classes, err := m.Predict(rows, models.PredictOptions{Stage: stage})
		if err == nil && (slices.Min(classes) < 0 || int(slices.Max(classes)) >= len(m.Classes())) {
			t.Fatalf("the %s predicts %v", stage, classes)
		}
	}
}

// Whatever number or list stands in a file, the model is refused or safe to use.
func TestEditedModelsAreRefusedOrSafe(t *testing.T) {
	value := regexp.MustCompile(`": ?(-?[\d.e-]+|\[[^][]*\])`)
	for _, path := range storedFiles(t) {
		text := checksumLine.ReplaceAllString(content(t, path), "")
		places := value.FindAllStringSubmatchIndex(text, -1)
		for i := 0; i < len(places); i += 1 + len(places)/60 {
			for _, with := range []string{"-1", "0", "3", "4000000000", "4611686018427387904", "null", "[]", "[99]"} {
				if m, err := models.Read(strings.NewReader(text[:places[i][2]] + with + text[places[i][3]:])); err == nil {
					predictAll(t, m)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range storedFiles(f) {
		f.Add([]byte(checksumLine.ReplaceAllString(content(f, path), "")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := models.Read(bytes.NewReader(data)); err == nil {
			predictAll(t, m)
			if _, err := models.Read(strings.NewReader(written(t, m))); err != nil {
				t.Fatal(err)
			}
		}
	})
}
