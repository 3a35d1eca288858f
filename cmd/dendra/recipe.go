package main

import (
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train"
)

// recipeFlags holds a flag for each setting of train.Recipe.
type recipeFlags struct {
	// given holds the settings that are on the command line.
	given train.Values
}

// add declares the flags of the named settings, or of all.
func (f *recipeFlags) add(cmd *cobra.Command, only ...string) {
	f.given = train.Values{}
	for _, s := range train.Settings() {
		if only != nil && !slices.Contains(only, s.Name) {
			continue
		}
		flag := cmd.Flags().VarPF(settingFlag{s, f.given}, s.Name, "", s.Help)
		if s.Kind == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
		_ = cmd.RegisterFlagCompletionFunc(s.Name, cobra.FixedCompletions(slices.Concat(s.Choices, s.Words), cobra.ShellCompDirectiveNoFileComp))
	}
}

func (f *recipeFlags) recipe() (train.Recipe, error) { return train.NewRecipe(f.given) }

// settingFlag is the pflag.Value of a setting. The recipe checks what it is set to.
type settingFlag struct {
	train.Setting
	given train.Values
}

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
	addKernelsFlag(cmd, &f.kernels)
	cmd.Flags().StringVar(&f.device, "device", "cpu", "`device` to train on: cpu or cuda")
}

func addKernelsFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "kernels", "auto", "instruction `set`: auto, avx512, avx2, neon or go")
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
