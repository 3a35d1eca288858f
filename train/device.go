package train

import "context"

func fitAllOnDevice(_ context.Context, _ int, _ func(int) Job, o Options, _ func(int, *Result, error)) error {
	return settingErrorf("this build has no device %q", o.Device)
}
