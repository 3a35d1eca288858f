//go:build cuda && linux

package cuda

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/dendra/dendra/kernels/cuda/cudatest"
)

// open returns a client of a session on the stand-in. When the test ends, all memory must be free.
func open(ctx context.Context, t *testing.T, cards int) *Client {
	t.Helper()
	cudatest.Use(t)
	s, err := Open(ctx, cards)
	if err != nil {
		t.Fatal(err)
	}
	cudatest.Take()
	t.Cleanup(func() {
		s.Close()
		if left := cudatest.Take().Allocated; left != 0 {
			t.Errorf("%d bytes are still allocated", left)
		}
	})
	return &Client{Session: s}
}

// sample is a random table, as the oracle and as a card take it.
type sample struct {
	rows     [][]float32
	positive []bool
	table    *Table
}

// newSample draws rows in batches of the given sizes. The first feature rises, so that tiles differ.
func newSample(seed uint64, features int, batches ...int) sample {
	random, s := rand.New(rand.NewPCG(seed, 0)), sample{table: NewTable(features, batches...)}
	for b, size := range batches {
		rows := make([][]float32, size)
		for r := range rows {
			rows[r] = []float32{float32(r) / float32(size)}
			for range features - 1 {
				rows[r] = append(rows[r], random.Float32())
			}
			positive := rows[r][0]+rows[r][features-1] > 1.2
			s.table.SetTarget(b, r, positive)
			s.positive = append(s.positive, positive)
		}
		for i := range features {
			values := make([]float32, size)
			for r := range rows {
				values[r] = rows[r][i]
			}
			s.table.SetFeature(b, i, values)
		}
		s.rows = append(s.rows, rows...)
	}
	return s
}

func (s sample) swarm(dendrites, particles, generations int) Swarm {
	return Swarm{Table: s.table, Dendrites: dendrites, Particles: particles, Phi: 0.1, Bound: 1.5, Evaluations: particles + generations*(particles/2), Seed: 7}
}

func ignore(int, float64) {}
