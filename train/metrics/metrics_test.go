package metrics_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/dendra/dendra/tensor/testkit"
	"github.com/dendra/dendra/train/metrics"
)

const scikitLearn = `
import json, sys
from sklearn import metrics as m
json.dump([[m.accuracy_score(t, p), m.balanced_accuracy_score(t, p), m.f1_score(t, p, average="macro"),
            m.precision_score(t, p, labels=[0], average="macro"), m.recall_score(t, p, labels=[0], average="macro")]
           for t, p in json.load(sys.stdin)], sys.stdout)
`

func TestScoresAreScikitLearns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	cases := make([][2][]int32, 100)
	for i := range cases {
		for range 1 + random.IntN(20) {
			cases[i] = [2][]int32{append(cases[i][0], random.Int32N(5)-1), append(cases[i][1], random.Int32N(4))}
		}
	}
	in, _ := json.Marshal(cases)
	python := exec.Command(testkit.Python(t, "sklearn"), "-W", "ignore", "-c", scikitLearn)
	python.Stdin = bytes.NewReader(in)
	out, err := python.Output()
	var want [][]float64
	if err != nil || json.Unmarshal(out, &want) != nil {
		t.Fatal(err, string(out))
	}
	for i, rows := range cases {
		c := metrics.New([]string{"a", "b", "c", "d"}, rows[0], rows[1])
		s, first := c.Scores(), c.PerClass()[0]
		got := []float64{s.Accuracy, s.Balanced, s.F1, first.Precision, first.Recall}
		if !slices.EqualFunc(got, want[i], func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
			t.Errorf("%v: got %v, want %v", rows, got, want[i])
		}
	}
}

func TestClassErrorFollowsTheOrder(t *testing.T) {
	c := metrics.New([]string{"B", "L", "R"}, []int32{1, 1, 0, 2, -1}, []int32{2, 1, 2, 2, 0})
	if natural, alphabetical := c.ClassError([]int{1, 0, 2}), c.ClassError([]int{0, 1, 2}); natural != 0.75 || alphabetical != 0.75 {
		t.Errorf("got %v and %v", natural, alphabetical)
	}
	if got := c.ClassError([]int{1, 2, 0}); got != 0.5 {
		t.Errorf("got %v", got)
	}
}

func TestAccuracyCannotHideARareClass(t *testing.T) {
	c := &metrics.Confusion{Classes: []string{"ok", "fault\x1b"}, Counts: [][]int{{975, 5}, {17, 3}}}
	var text strings.Builder
	if err := c.Print(&text); err != nil {
		t.Fatal(err)
	}
	const want = `accuracy 97.80% (majority rate 98.00%), balanced accuracy 57.24%, macro F1 60.16%

class        rows  recall  precision      F1  as ok  as "fault\x1b"
ok            980  99.49%     98.29%  98.88%    975               5
"fault\x1b"    20  15.00%     37.50%  21.43%     17               3

Accuracy is no better than always naming the commonest class.
Accuracy hides a poor recall: class "fault\x1b" is found in 3 of its 20 rows (15.00%).
`
	if text.String() != want {
		t.Errorf("got\n%s", text.String())
	}
}

func TestManyClassesShowTheWorst(t *testing.T) {
	var names []string
	var truth []int32
	for k := range int32(200) {
		names, truth = append(names, fmt.Sprint("c", k)), append(truth, k)
	}
	predicted := slices.Clone(truth)
	predicted[150] = 0
	var text strings.Builder
	err := metrics.New(names, truth, predicted).PrintClasses(&text)
	if lines := strings.Split(text.String(), "\n"); err != nil || len(lines) > 40 || !strings.HasPrefix(lines[1], "c150 ") {
		t.Errorf("got %v\n%s", err, text.String())
	}
}
