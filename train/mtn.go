package train

// MTNSettings is part of [Recipe].
type MTNSettings struct{}
