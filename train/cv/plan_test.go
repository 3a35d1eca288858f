package cv_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
)

// labelled makes a table whose classes, and groups if any, are the letters of the texts.
func labelled(classes, groups string) *table.Table {
	t := &table.Table{Rows: len(classes), Label: table.NewLabels("y", strings.Split(classes, ""))}
	if groups != "" {
		t.Group = table.NewLabels("g", strings.Split(groups, ""))
	}
	return t
}

func mustSplit(t testing.TB, p cv.Plan, data *table.Table, seed int) *cv.Splits {
	t.Helper()
	s, err := p.Splits(data, seed)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func count(l *table.Labels, rows []int32) []int {
	counts := make([]int, len(l.Names))
	for _, row := range rows {
		counts[l.Index[row]]++
	}
	return counts
}

func TestSplitsKeepTheirPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 80).Draw(t, "rows")
		classes, groups := rapid.StringOfN(rapid.RuneFrom([]rune("aaaabbcd")), n, n, n).Draw(t, "classes"), ""
		if rapid.Bool().Draw(t, "grouped") {
			groups = rapid.StringOfN(rapid.RuneFrom([]rune("abcdefghijklmnopqrstuvwxyz")), n, n, n).Draw(t, "groups")
		}
		data, p := labelled(classes, groups), cv.Plan{Ordered: rapid.Bool().Draw(t, "ordered"), Repeats: 1}
		if rapid.Bool().Draw(t, "holdout") {
			p.Holdout = rapid.Float64Range(0.001, 0.999).Draw(t, "share")
		} else {
			p.Folds = rapid.IntRange(2, 12).Draw(t, "folds")
		}
		if !p.Ordered {
			p.Repeats = 2
		}
		s, err := p.Splits(data, rapid.IntRange(0, 99).Draw(t, "seed"))
		if errors.Is(err, cv.ErrTooSmall) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		tested := make([]int, n)
		for i := range s.Len() {
			training, test := s.Rows(i)
			all := slices.Sorted(slices.Values(slices.Concat(training, test)))
			if len(training) == 0 || len(test) == 0 || !slices.IsSorted(training) || !slices.IsSorted(test) ||
				len(slices.Compact(all)) != len(training)+len(test) || !p.Ordered && len(all) != n {
				t.Fatalf("split %d is no partition: %v, %v", i, training, test)
			}
			if p.Ordered && training[len(training)-1] > test[0] {
				t.Fatalf("split %d trains on the future: %v, %v", i, training, test)
			}
			for _, row := range test {
				tested[row]++
			}
			if data.Group != nil {
				inTest := count(data.Group, test)
				for g, rows := range count(data.Group, training) {
					if rows > 0 && inTest[g] > 0 {
						t.Fatalf("group %d is on both sides of split %d", g, i)
					}
				}
			} else if !p.Ordered {
				whole, share := count(data.Label, all), p.Holdout
				if p.Folds > 0 {
					share = 1 / float64(p.Folds)
				}
				for class, rows := range count(data.Label, test) {
					if math.Abs(float64(rows)-share*float64(whole[class])) >= 1+math.Ceil(p.Holdout) || p.Folds == 0 && rows == whole[class] {
						t.Fatalf("split %d tests %d of the %d rows of class %d", i, rows, whole[class], class)
					}
				}
			}
		}
		if p.Folds > 0 && !p.Ordered && (slices.Min(tested) != 2 || slices.Max(tested) != 2) {
			t.Fatalf("two repeats test the rows %v times", tested)
		}
	})
}

// Saved studies name their splits by seed, so these may never change.
func TestSplitsAreTheSameInEveryRelease(t *testing.T) {
	const classes, groups = "aabababbbaabbbab", "ppqqrrssttuuvvww"
	for _, c := range []struct {
		plan         cv.Plan
		groups, want string
	}{
		{cv.Plan{Folds: 3, Repeats: 2}, "", "[[3 5 7 8 9 13] [0 2 6 10 15] [1 4 11 12 14] [1 4 5 7 12 14] [3 8 9 11 13] [0 2 6 10 15]]"},
		{cv.Plan{Holdout: 0.25, Repeats: 2}, "", "[[1 4 6 14] [0 2 14 15]]"},
		{cv.Plan{Folds: 3}, groups, "[[8 9 10 11 12 13] [2 3 4 5] [0 1 6 7 14 15]]"},
		{cv.Plan{Holdout: 0.25, Repeats: 2}, groups, "[[4 5 10 11] [8 9 10 11]]"},
		{cv.Plan{Folds: 3, Ordered: true}, "", "[[4 5 6 7] [8 9 10 11] [12 13 14 15]]"},
		{cv.Plan{Holdout: 0.2, Ordered: true}, "", "[[13 14 15]]"},
	} {
		s := mustSplit(t, c.plan, labelled(classes, c.groups), 7)
		tests := make([][]int32, s.Len())
		for i := range slices.Backward(tests) {
			_, tests[i] = s.Rows(i)
		}
		if got := fmt.Sprint(tests); got != c.want {
			t.Errorf("%v: got %s want %s", c.plan, got, c.want)
		}
	}
}

func TestGroupsAreStratifiedAndRepeatsDiffer(t *testing.T) {
	var classes, groups []string
	for g := range 200 {
		for range 1 + g%7 {
			classes, groups = append(classes, fmt.Sprint(g%10 == 0)), append(groups, fmt.Sprint(g))
		}
	}
	data := &table.Table{Rows: len(classes), Label: table.NewLabels("y", classes), Group: table.NewLabels("g", groups)}
	for _, p := range []cv.Plan{{Folds: 4, Repeats: 5}, {Holdout: 0.25, Repeats: 20}} {
		s, seen := mustSplit(t, p, data, 1), map[string]bool{}
		for i := range s.Len() {
			training, test := s.Rows(i)
			seen[fmt.Sprint(test)] = true
			for class, whole := range count(data.Label, slices.Concat(training, test)) {
				if got := count(data.Label, test)[class]; math.Abs(float64(got)-float64(whole)/4) > 7 {
					t.Errorf("%v, split %d tests %d of %d rows of a class", p, i, got, whole)
				}
			}
		}
		if len(seen) != s.Len() {
			t.Errorf("%v has only %d different splits", p, len(seen))
		}
	}
}

func TestBadPlansAreRefused(t *testing.T) {
	for _, p := range []cv.Plan{
		{}, {Folds: 1}, {Folds: -3}, {Folds: 2, Holdout: 0.5}, {Holdout: 1}, {Holdout: math.NaN()}, {Holdout: -0.1},
		{Folds: 2, Repeats: -1}, {Folds: 2, Repeats: 2, Ordered: true}, {Folds: 1000, Repeats: 1000}, {Folds: 4, Repeats: math.MaxInt/2 + 1},
	} {
		if _, err := p.Splits(labelled("aabb", ""), 1); !errors.As(err, new(*train.SettingError)) {
			t.Errorf("%+v: got %v", p, err)
		}
	}
	for _, c := range []struct {
		plan            cv.Plan
		classes, groups string
	}{
		{cv.Plan{Folds: 5}, "aabb", ""}, {cv.Plan{Holdout: 0.2}, "abc", ""}, {cv.Plan{Holdout: 0.2}, "aabb", "pppp"},
		{cv.Plan{Folds: 3}, "aabb", "ppqq"}, {cv.Plan{Holdout: 0.5, Ordered: true}, "abab", "pqpq"},
	} {
		if _, err := c.plan.Splits(labelled(c.classes, c.groups), 1); !errors.Is(err, cv.ErrTooSmall) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestRareClassIsMentioned(t *testing.T) {
	got := mustSplit(t, cv.Plan{Folds: 3}, labelled("aaabbbcc", ""), 1).Notes
	want := []string{`class "c" has fewer rows than the 3 folds; a split's balanced accuracy and F1 cover only the classes in its test part`}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEveryHoldoutIsEquallyLikely(t *testing.T) {
	const each, ways = 100, 6 * 6
	s, seen := mustSplit(t, cv.Plan{Holdout: 0.5, Repeats: each * ways}, labelled("abababab", ""), 1), map[string]float64{}
	for i := range s.Len() {
		_, test := s.Rows(i)
		seen[fmt.Sprint(test)]++
	}
	chiSquare := 0.0
	for _, n := range seen {
		chiSquare += (n - each) * (n - each) / each
	}
	if len(seen) != ways || chiSquare > 66 { // the 99.9th percentile for 35 degrees of freedom
		t.Errorf("%d different holdouts, χ² = %.0f", len(seen), chiSquare)
	}
}
