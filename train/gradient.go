package train

// GradientSettings is part of [Recipe].
type GradientSettings struct{}
