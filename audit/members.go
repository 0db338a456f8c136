package audit

import "time"

// A codec writes or reads the members of a line, one by one and without
// reflection. A member with a zero value is not in the line.
type codec interface {
	// word is for the format's own vocabulary, which needs no escapes.
	word(key string, value *string)
	text(key string, value *string)
	texts(key string, value *[]string)
	flag(key string, value *bool)
	seq(key string, value *uint64)
	number(key string, value *int)
	time(key string, value *time.Time)
}

// fields is one of a record's groups of fields. Their json tags define the format. For the groups
// that make up nearly all of a log, members repeats the tags in order, and the tests hold it to that.
type fields interface{ members(codec) }

func (*rareFields) members(codec) {} // They are left to reflection.

func (f *eventFields) members(c codec) {
	c.word("op", (*string)(&f.Op))
	c.text("path", &f.Path)
	c.text("to", &f.To)
	c.text("detail", &f.Detail)
	c.texts("aliases", &f.Aliases)
	c.flag("folder", &f.Folder)
	c.flag("replaces", &f.Replaces)
	c.flag("exchange", &f.Exchange)
	c.flag("change", &f.Change)
	c.seq("open", &f.Open)
	c.flag("staged", &f.Staged)
	c.flag("to_staged", &f.ToStaged)
	c.word("purpose", (*string)(&f.Purpose))
	c.text("target", &f.Target)
	c.word("decision", (*string)(&f.Decision))
	c.text("rule", &f.Rule)
	c.text("refused", &f.Refused)
	c.text("key", &f.Key)
	c.flag("routine", &f.Routine)
	c.seq("proc", &f.Process)
	c.number("count", &f.Count)
	c.time("first", &f.First)
	c.time("last", &f.Last)
}

func (f *resultFields) members(c codec) {
	c.seq("of", &f.Of)
	c.text("error", &f.Error)
}

func (f *processFields) members(c codec) {
	c.number("pid", &f.PID)
	c.number("sid", &f.SID)
	c.seq("parent", &f.Parent)
	c.text("exe", &f.Exe)
	c.texts("argv", &f.Argv)
	c.text("call", &f.Call)
	c.text("conversation", &f.Conversation)
	c.texts("homes", &f.Homes)
	c.flag("outsider", &f.Outsider)
}

func (f *stateFields) members(c codec) {
	c.text("entry", &f.Entry)
	c.word("type", (*string)(&f.Type))
	c.text("mode", &f.Mode)
	c.number("uid", &f.UID)
	c.number("gid", &f.GID)
	c.seq("inode", &f.Inode)
	c.seq("size", &f.Size)
	c.text("mtime", &f.Modified)
	c.text("atime", &f.Accessed)
	c.flag("linked", &f.Linked)
	c.text("xattrs", &f.Xattrs)
	c.text("content", &f.Content)
	c.seq("copy", &f.Copy)
	c.word("unsaved", (*string)(&f.Unsaved))
	c.flag("secret", &f.Secret)
	c.flag("old", &f.Old)
	c.flag("shared", &f.Shared)
	c.flag("checked_out", &f.CheckedOut)
}
