package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/sweep"
)

// readConfig sets each flag that the TOML file has and the command line has not, and returns the data.
// Paths in the file are relative to it.
func (v *sweepVerb) readConfig(cmd *cobra.Command, data []string) ([]string, error) {
	text, err := os.ReadFile(v.config)
	if err != nil {
		return nil, err
	}
	var keys map[string]any
	if err := toml.Unmarshal(text, &keys); err != nil {
		line := 1
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = bad.Position()
		}
		return nil, usagef("%s:%d: %w", v.config, line, err)
	}
	// A setting on the command line, fixed or varied, replaces whatever the file says of it.
	given := map[string]bool{"data": len(data) > 0}
	cmd.Flags().Visit(func(f *pflag.Flag) { given[f.Name] = f.Name != "vary" })
	for _, axis := range v.vary {
		name, _ := splitAxis(axis)
		given[name] = true
	}
	if given["folds"] || given["holdout"] {
		given["folds"], given["holdout"] = true, true
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		switch value := keys[key]; {
		case given[key]:
		case key == "data":
			for _, path := range configTexts(value) {
				data = append(data, v.besideConfig(path))
			}
		case key == "study":
			v.dir = v.besideConfig(fmt.Sprint(value))
		case key == "vary":
			err = v.varyFromConfig(value, given)
		default:
			err = setFromConfig(cmd.Flags(), key, value)
		}
		if err != nil {
			return nil, usagef("%s: %w", v.config, err)
		}
	}
	return data, nil
}

func (v *sweepVerb) besideConfig(path string) string {
	if filepath.IsAbs(path) || path == "-" || strings.HasPrefix(path, "sample:") {
		return path
	}
	return filepath.Join(filepath.Dir(v.config), path)
}

// configTexts spells a value, or each of an array's.
func configTexts(value any) (texts []string) {
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	}
	for _, item := range items {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

func (v *sweepVerb) varyFromConfig(value any, given map[string]bool) error {
	axes, isTable := value.(map[string]any)
	if !isTable {
		return errors.New(`vary is a table: write [vary], and below it lines such as dendrites = "4..64"`)
	}
	for name, values := range axes {
		text, isText := values.(string)
		if !isText {
			text = sweep.List(configTexts(values))
		}
		if !given[name] {
			v.vary = append(v.vary, name+"="+text)
		}
	}
	return nil
}

func setFromConfig(flags *pflag.FlagSet, key string, value any) error {
	flag := flags.Lookup(key)
	if flag == nil || key == "config" || key == "help" {
		names := []string{"data"}
		flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if nearest := train.Nearest(key, names); nearest != "" && flag == nil {
			return fmt.Errorf("there is no key %q; did you mean %s?", key, nearest)
		}
		return fmt.Errorf("there is no key %q; the keys are data, vary and the flags of 'dendra sweep --help'", key)
	}
	_, isTable := value.(map[string]any)
	_, isArray := value.([]any)
	list, takesList := flag.Value.(pflag.SliceValue)
	switch {
	case isTable || isArray && !takesList:
		return fmt.Errorf("%s takes one value; to try several, put it under [vary]", key)
	case takesList:
		flag.Changed = true
		return list.Replace(configTexts(value))
	}
	return flags.Set(key, fmt.Sprint(value))
}
