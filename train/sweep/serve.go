package sweep

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/sweep/store"
)

// The longest request, and the most requests that are scored together.
const (
	maxRequestBytes = 1 << 20
	maxRequests     = 256
)

// NewScorer reads and splits the data of a spec, whose axes, sampler and trials it ignores.
func NewScorer(spec Spec) (*Scorer, error) {
	s := newStudy(spec)
	if err := s.setBasics(spec); err != nil {
		return nil, err
	}
	if err := s.begin(spec); err != nil {
		return nil, err
	}
	return s.scorer, nil
}

type request struct {
	ID       json.RawMessage            `json:"id"`
	Settings map[string]json.RawMessage `json:"settings"`
}

type reply struct {
	ID    json.RawMessage `json:"id,omitempty"`
	Error string          `json:"error,omitempty"`
	*store.Figures
	Seconds float64 `json:"seconds,omitempty"`
}

// Serve answers each line {"id": …, "settings": {…}} with a line that has the id and the figures, or
// an error, until the input ends. A request's settings override the shared ones. Replies keep the order
// of the requests, and requests that arrive together share the cores.
func (s *Scorer) Serve(ctx context.Context, in io.Reader, out io.Writer, shared train.Values, o train.Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lines, scanner := make(chan []byte, maxRequests), bufio.NewScanner(in)
	scanner.Buffer(nil, maxRequestBytes)
	go func() {
		defer close(lines)
		for scanner.Scan() {
			if line := bytes.TrimSpace(scanner.Bytes()); len(line) > 0 {
				select {
				case lines <- bytes.Clone(line):
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case line, open := <-lines:
			if !open && errors.Is(scanner.Err(), bufio.ErrTooLong) {
				return fmt.Errorf("a request is longer than %d bytes", maxRequestBytes)
			} else if !open {
				return scanner.Err()
			}
			batch := [][]byte{line}
			for len(lines) > 0 && len(batch) < maxRequests {
				batch = append(batch, <-lines)
			}
			if err := s.answer(ctx, batch, out, shared, o); err != nil {
				return err
			}
		}
	}
}

// answer writes each reply as soon as it and all before it are ready.
func (s *Scorer) answer(ctx context.Context, lines [][]byte, out io.Writer, shared train.Values, o train.Options) error {
	replies, encoder := make([]reply, len(lines)), json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	var settings []train.Values
	var places []int
	for i, line := range lines {
		id, values, err := parseRequest(line)
		if replies[i].ID = id; err != nil {
			replies[i].Error = err.Error()
		} else {
			settings, places = append(settings, overlay(shared, values)), append(places, i)
		}
	}
	var failed error
	sent := 0
	send := func() {
		for ; sent < len(replies) && (replies[sent].Error != "" || replies[sent].Figures != nil); sent++ {
			failed = cmp.Or(failed, encoder.Encode(replies[sent]))
		}
	}
	send()
	err := s.Score(ctx, len(settings), func(k int) train.Values { return settings[k] }, o, func(k int, _ train.Values, r store.Result) {
		replies[places[k]] = reply{replies[places[k]].ID, r.Error, r.Figures, r.Seconds}
		send()
	})
	return cmp.Or(failed, err)
}

func parseRequest(line []byte) (id json.RawMessage, values train.Values, err error) {
	var r request
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&r); err == nil && decoder.InputOffset() < int64(len(line)) {
		err = errors.New("more follows the object")
	}
	if err != nil {
		return r.ID, nil, fmt.Errorf(`a request is one line such as {"id": 1, "settings": {"dendrites": 8}}: %w`, err)
	}
	values = train.Values{}
	for name, raw := range r.Settings {
		text := string(raw)
		if raw[0] == '"' {
			_ = json.Unmarshal(raw, &text) // the decoder has checked it
		}
		values[name] = text
	}
	return r.ID, values, nil
}
