// Package watch tells of changes to real folders, whoever makes them.
package watch

// An ID names one watched folder. Watching it again gives the same ID.
type ID int32

// An Event says that something happened to Name in Folder, or to Folder itself if Name is "".
type Event struct {
	Folder ID
	Name   string
	Kind   Kind
}

// A Kind says what an Event is about.
type Kind uint8

// The kinds of Event.
const (
	// Touched is a change of metadata, and Written one of content.
	Touched Kind = iota
	Written
	// Renamed says that the name came, went, or now means another file.
	Renamed
	// Ended says that Folder is no longer watched.
	Ended
	// Missed says that events were lost, for any folder.
	Missed
)

// A Limit is a reason why folders cannot be watched that the user should hear of.
type Limit string

func (l Limit) Error() string { return string(l) }
