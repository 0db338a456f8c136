package scan

// Outline returns the folders that the first scan has read, nearest to the root first, and how many names they hold.
// It enters only those that are wanted, and leaves out any that would take the names past most. It waits for that
// scan without hurrying it, and returns nothing if giveUp is closed first.
func (t *Tracker) Outline(giveUp <-chan struct{}, isWanted func(folder string) bool, most int) ([]string, int) {
	select {
	case <-t.noted:
	case <-giveUp:
		return nil, 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var folders []string
	var names int
	for todo := []place{{".", *t.top.get(".")}}; len(todo) > 0; todo = todo[1:] {
		at := todo[0]
		size := len(at.inside.files) + len(at.inside.others)
		if at.inside.unread != "" || names+size > most {
			continue
		}
		folders = append(folders, at.path)
		names += size
		for name, e := range at.inside.others {
			if below := join(at.path, name); e != nil && e.inside != nil && isWanted(below) {
				todo = append(todo, place{below, *e})
			}
		}
	}
	return folders, names
}
