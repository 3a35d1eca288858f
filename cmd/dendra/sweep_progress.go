package main

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/dendra/dendra/train/sweep"
)

// sweepProgress is a live line on a terminal, and elsewhere a line now and then for the log.
type sweepProgress struct {
	*progress
	cmd        *cobra.Command
	start, due time.Time
}

const (
	firstLogLine = 5 * time.Second
	mostLogPause = 5 * time.Minute
)

func newSweepProgress(cmd *cobra.Command) *sweepProgress {
	s := &sweepProgress{newProgress("sweeping"), cmd, time.Now(), time.Now().Add(firstLogLine)}
	if s.bar != nil { // its own forecast looks at the last few seconds, in which no trial may end
		for _, option := range []progressbar.Option{progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionSetWidth(10)} {
			option(s.bar)
		}
	}
	return s
}

func (s *sweepProgress) show(p sweep.Progress) {
	text := p.String()
	if p.Share > 0 {
		text += ", " + roughly(p.Left.Seconds()) + " left"
	}
	if s.bar != nil {
		s.set(p.Share, text)
	} else if now := time.Now(); now.After(s.due) {
		notef(s.cmd, "%s", text)
		s.due = now.Add(min(now.Sub(s.start), mostLogPause))
	}
}

// note prints a line above the live one.
func (s *sweepProgress) note(text string) {
	if s.shown {
		_ = s.bar.Clear()
	}
	notef(s.cmd, "%s", text)
}

// roughly rounds a time to the digits that an estimate deserves.
func roughly(seconds float64) string {
	if days := seconds / (24 * 3600); days > 4 {
		return strconv.Itoa(int(math.Round(days))) + " days"
	}
	d := time.Duration(seconds * float64(time.Second))
	switch {
	case d > time.Hour:
		return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
	case d > 10*time.Second:
		return d.Round(time.Second).String()
	}
	return d.Round(100 * time.Millisecond).String()
}
