package setting

// Invalid is a mistake in the declaration.
type Invalid struct {
	// Path is below spec, so that the engine can add the file and line.
	Path    string
	Message string
}

func (i *Invalid) Error() string { return i.Message }
