package main

import (
	"reflect"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train"
)

// recipeFlags holds a flag for each setting of train.Recipe.
type recipeFlags struct {
	// given holds the settings that are on the command line.
	given train.Values
}

func (f *recipeFlags) add(cmd *cobra.Command) {
	f.given = train.Values{}
	for _, s := range train.Settings() {
		flag := cmd.Flags().VarPF(settingFlag{s, f.given}, s.Name, "", s.Help)
		if s.Kind == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
		_ = cmd.RegisterFlagCompletionFunc(s.Name, cobra.FixedCompletions(append(s.Choices, s.Words...), cobra.ShellCompDirectiveNoFileComp))
	}
}

func (f *recipeFlags) recipe() (train.Recipe, error) { return train.NewRecipe(f.given) }

// settingFlag is the pflag.Value of a setting. The recipe checks what it is set to.
type settingFlag struct {
	train.Setting
	given train.Values
}

var _ pflag.Value = settingFlag{}

func (s settingFlag) String() string { return s.Default }

func (s settingFlag) Set(text string) error {
	s.given[s.Name] = text
	return nil
}

func (s settingFlag) Type() string {
	switch {
	case s.Choices != nil:
		return "name"
	case s.Kind == reflect.Float64:
		return "float"
	}
	return s.Kind.String()
}

// engineFlags holds the flags that say where fits run.
type engineFlags struct {
	threads         int
	kernels, device string
}

func (f *engineFlags) add(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.threads, "threads", 0, "most threads to use (default: all that the process may)")
	cmd.Flags().StringVar(&f.kernels, "kernels", "auto", "instruction `set`: auto, avx512, avx2, neon or go")
	cmd.Flags().StringVar(&f.device, "device", "cpu", "`device` to train on: cpu or cuda")
}

func (f *engineFlags) options() (train.Options, error) {
	set, err := kernels.Parse(f.kernels)
	if err != nil {
		return train.Options{}, usageError{err}
	}
	if f.threads < 0 {
		return train.Options{}, usagef("--threads is %d, but cannot be negative", f.threads)
	}
	return train.Options{Threads: f.threads, Kernels: set, Device: f.device}, nil
}
