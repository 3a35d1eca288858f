package train

// DefaultSettings is part of [Recipe].
type DefaultSettings struct{}
