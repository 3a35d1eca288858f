// Command dendra trains small classifiers on tables and exports them as verified circuits.
//
// Each verb has one file, which parses, calls the library and prints. The command may import every
// dendra package that does not link Gorgonia.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dendra/dendra/train"
)

// The exit codes, besides 0 for success.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// verbs holds the constructor of each verb, in the order of the help.
var verbs = []func() *cobra.Command{
	newTrain, newPredict, newEval, newShow, newInspect, newExport, newVerify,
	newCV, newFrontier, newCompare, newSweep, newRefit, newServe, newReport, newBench, newInfo,
}

// usageError marks a mistake on the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	root := newRoot()
	// Whatever fails before a verb starts to run is a mistake on the command line.
	started := false
	for _, verb := range root.Commands() {
		if run := verb.RunE; run != nil {
			verb.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return run(cmd, args)
			}
		}
	}
	err := root.Execute()
	switch {
	case err == nil:
		return
	case errors.Is(err, context.Canceled):
		os.Exit(exitInterrupted)
	}
	fmt.Fprintln(os.Stderr, "dendra:", strings.Join(strings.FieldsFunc(err.Error(), func(r rune) bool { return r == '\n' || r == '\t' }), " "))
	if !started || errors.As(err, new(usageError)) || errors.As(err, new(*train.SettingError)) {
		os.Exit(exitUsage)
	}
	os.Exit(exitFailure)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "dendra",
		Short:         "Train small classifiers on tables and export them as verified circuits",
		Version:       release(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	cobra.EnableCommandSorting = false
	root.SetFlagErrorFunc(explainFlag)
	for _, verb := range verbs {
		root.AddCommand(verb())
	}
	return root
}

// explainFlag adds to a flag's error the flag that was probably meant, or where to look.
func explainFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if meant := train.Nearest(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), names); meant != "" {
			return usagef("%w; did you mean --%s?", err, meant)
		}
	}
	return usagef("%w; see '%s --help'", err, cmd.CommandPath())
}

// operands accepts exactly the named positional arguments.
func operands(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return usagef("%s is missing; usage: %s", names[len(args)], cmd.UseLine())
		}
		if len(args) > len(names) {
			return usagef("unexpected argument %q; usage: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}

// interruptible returns a context that the first Ctrl-C or SIGTERM cancels. A second one ends the
// process, as the first does in a verb that has nothing to save. A verb that returns the context's
// error exits with 130 and prints nothing more.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// notef tells the user something that is not part of the result.
func notef(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(fmt.Sprintf(format, args...))
}

// printJSON prints a result as one line.
func printJSON(cmd *cobra.Command, v any) error {
	out := json.NewEncoder(cmd.OutOrStdout())
	out.SetEscapeHTML(false)
	return out.Encode(v)
}
