package audit

import "cmp"

// Detail tells apart the requests that share an Op.
type Detail string

// The details.
const (
	// DetailMode and DetailOwner are what an OpSetattr sets.
	DetailMode  Detail = "mode"
	DetailOwner Detail = "owner"
	// DetailTimes is a change to a file's times alone. Truncating a file to the size that it has is one.
	DetailTimes Detail = "times"
	// DetailAgain is a write through an open that the log already has a change for.
	DetailAgain Detail = "again"
	// DetailUnchanged is the rename of a staged file that was dropped, since its target had the same bytes.
	DetailUnchanged Detail = "unchanged"
)

// DetailText returns whichever of Detail, LinkTarget, Xattr and Interim is set. It is the log's field "detail".
func (e *Event) DetailText() string {
	return cmp.Or(string(e.Detail), e.LinkTarget, e.Xattr, e.Interim)
}

// setDetailText is the inverse of DetailText. The event's Op and To say which field the text belongs in.
func (e *Event) setDetailText(text string) {
	switch {
	case e.Op == OpSymlink:
		e.LinkTarget = text
	case e.Op == OpXattr || e.Op == OpRead:
		e.Xattr = text
	case e.To != "" && Detail(text) != DetailUnchanged:
		e.Interim = text
	default:
		e.Detail = Detail(text)
	}
}
