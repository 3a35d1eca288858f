package sweep

import (
	"cmp"
	"container/heap"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/train"
)

// Halving is successive halving: all trials run with a small budget, and the best with ever larger ones.
//
// The k-th trial of a rung goes on if it is among the best ⌈k/Eta⌉ of the first k, where the earlier
// of two equals wins. Later trials thus never change the fate of earlier ones, and a study that is
// extended equals one that was large from the start. The best of a rung always goes on.
type Halving struct {
	// Setting is the budget, such as evals or epochs, and Budgets its value at each rung.
	Setting string `json:"setting"`
	Budgets []int  `json:"budgets"`
	Eta     int    `json:"eta"`
}

// maxRungs is the most budgets that halving may have.
const maxRungs = 32

func (h *Halving) String() string {
	if h == nil {
		return "none"
	}
	return fmt.Sprintf("%s --eta %d", h.budgets(), h.Eta)
}

func (h *Halving) budgets() string {
	return h.Setting + "=" + strings.ReplaceAll(strings.Trim(fmt.Sprint(h.Budgets), "[]"), " ", ",")
}

// parseHalving reads NAME=A,B,C; or NAME=LO..HI, which is HI, HI/eta and so on down to LO; or NAME,
// which is three rungs up to the setting's value.
func parseHalving(text string, eta int, set train.Values, axes []Axis) (*Halving, error) {
	if text == "" && eta != 0 {
		return nil, mistakef("--eta has no effect without --halving")
	} else if text == "" {
		return nil, nil
	}
	name, budgets, given := strings.Cut(text, "=")
	h := &Halving{Setting: name, Eta: cmp.Or(eta, 3)}
	s, err := train.Lookup(name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--halving: %w", err)
	case h.Eta < 2 || h.Eta > 1000:
		return nil, mistakef("--eta is %d, but must be from 2 to 1000", eta)
	case s.Kind != reflect.Int || name == "seed":
		return nil, mistakef("--halving needs a budget such as evals or epochs, and %s is none", name)
	case slices.ContainsFunc(axes, func(a Axis) bool { return a.Name == name }):
		return nil, mistakef("%s is the budget of --halving, so it cannot be varied too", name)
	case !given:
		top := cmp.Or(set[name], s.Default)
		if set["preset"] == train.Paper {
			top = cmp.Or(set[name], s.Paper, s.Default)
		}
		high, err := strconv.Atoi(top)
		if err != nil {
			return nil, mistakef("%s is %s, so halving needs its range: --halving %[1]s=LO..HI", name, top)
		}
		budgets = fmt.Sprintf("%d..%d", max(high/h.Eta/h.Eta, int(s.Low)), high)
	}
	a, err := ParseAxis(name, budgets)
	if err != nil {
		return nil, fmt.Errorf("--halving: %w", err)
	}
	for _, value := range a.Values {
		budget, _ := strconv.Atoi(value)
		h.Budgets = append(h.Budgets, budget)
	}
	for budget := int(a.High); a.Values == nil && budget >= max(int(a.Low), 1); budget /= h.Eta {
		h.Budgets = append(h.Budgets, budget)
	}
	if slices.Sort(h.Budgets); len(h.Budgets) < 2 || len(h.Budgets) > maxRungs || h.Budgets[0] < 1 {
		return nil, mistakef("--halving %s needs 2 to %d budgets above 0; the ends of a range must differ by a factor of --eta %d at least", text, maxRungs, h.Eta)
	}
	if top, fixed := set[name]; fixed && top != strconv.Itoa(slices.Max(h.Budgets)) {
		return nil, mistakef("--%s %s is not the largest budget of --halving %s; drop it, or write --halving %[1]s", name, top, text)
	}
	return h, nil
}

// Rungs is 1 without halving.
func (p *Plan) Rungs() int {
	if p.Halving == nil {
		return 1
	}
	return len(p.Halving.Budgets)
}

// cost is the work of a trial at a rung, taken to grow as its budget.
func (p *Plan) cost(rung int) float64 {
	if p.Halving == nil {
		return 1
	}
	return float64(p.Halving.Budgets[rung])
}

// expected returns how many of n trials reach each rung, on average, if their order is random.
func (p *Plan) expected(n int) []int {
	counts := []int{n}
	for range p.Rungs() - 1 {
		eta, exact, sum := p.Halving.Eta, min(n, 10_000), 0.0
		for k := 1; k <= exact; k++ {
			sum += float64((k+eta-1)/eta) / float64(k)
		}
		n = int(math.Round(sum)) + (n-exact)/eta
		counts = append(counts, n)
	}
	return counts
}

// judge applies the rule of [Halving] to the scores of a rung, in the order of their trials.
type judge struct {
	eta int
	// best holds the top ⌈k/eta⌉ scores so far, and rest the others, negated.
	best, rest leastFirst
}

func (j *judge) promotes(score float64) bool {
	if k := len(j.best) + len(j.rest) + 1; len(j.best) < (k+j.eta-1)/j.eta {
		heap.Push(&j.best, math.Inf(-1)) // a new place, for which the best of the rest competes too
		if len(j.rest) > 0 {
			j.best[0] = -heap.Pop(&j.rest).(float64)
			heap.Fix(&j.best, 0)
		}
	}
	promoted := score > j.best[0]
	if promoted {
		score, j.best[0] = j.best[0], score
		heap.Fix(&j.best, 0)
	}
	if !math.IsInf(score, -1) {
		heap.Push(&j.rest, -score)
	}
	return promoted
}

type leastFirst []float64

func (h leastFirst) Len() int           { return len(h) }
func (h leastFirst) Less(i, j int) bool { return h[i] < h[j] }
func (h leastFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *leastFirst) Push(x any)        { *h = append(*h, x.(float64)) }

func (h *leastFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
