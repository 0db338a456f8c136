package audit

// Caches says what became of the caches that the command could write, each by its absolute path.
type Caches struct {
	// Layered kept its writes from all but the project's later runs.
	Layered []string `json:"layered,omitempty"`
	// Changed are shared with the user's other work, and changed during the run, by the command or from outside.
	Changed []string `json:"changed,omitempty"`
	// Unknown are tools' caches that are shared too, show no change near their top, and are too large to tell.
	Unknown []string `json:"unknown,omitempty"`
}

// LeftCaches logs c, unless it is empty.
func (w *Writer) LeftCaches(c Caches) error {
	if len(c.Layered)+len(c.Changed)+len(c.Unknown) == 0 {
		return nil
	}
	return w.writeNow(kindCaches, &rareFields{Caches: &c})
}
