package fuse

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

type drive func(r *rig) gofuse.Status

type gatedCall struct {
	op    audit.Op
	drive drive
}

func setattr(in gofuse.SetAttrInCommon) drive {
	return func(r *rig) gofuse.Status {
		in.InHeader = r.on("file")
		if in.Valid&gofuse.FATTR_FH != 0 {
			in.Fh = r.smuggle("file")
		}
		return r.SetAttr(nil, &gofuse.SetAttrIn{SetAttrInCommon: in}, &gofuse.AttrOut{})
	}
}

func rename(flags uint32) drive {
	return func(r *rig) gofuse.Status {
		r.on("file")
		in := &gofuse.RenameIn{InHeader: r.on("."), Newdir: gofuse.FUSE_ROOT_ID, Flags: flags}
		return r.Rename(nil, in, "file", "other")
	}
}

// changing holds every request that alters the tree, keyed by "Method" or "Method/variant".
var changing = map[string]gatedCall{
	"Open/truncating":     {audit.OpWrite, func(r *rig) gofuse.Status { return r.open(unix.O_WRONLY | unix.O_TRUNC) }},
	"Open/read-only, too": {audit.OpWrite, func(r *rig) gofuse.Status { return r.open(unix.O_RDONLY | unix.O_TRUNC) }},
	"SetAttr/mode":        {audit.OpSetattr, setattr(gofuse.SetAttrInCommon{Valid: gofuse.FATTR_MODE, Mode: 0o600})},
	"SetAttr/times":       {audit.OpSetattr, setattr(gofuse.SetAttrInCommon{Valid: gofuse.FATTR_MTIME, Mtime: 1})},
	"SetAttr/size":        {audit.OpTruncate, setattr(gofuse.SetAttrInCommon{Valid: gofuse.FATTR_SIZE})},
	"SetAttr/open size": {audit.OpTruncate, setattr(gofuse.SetAttrInCommon{
		Valid: gofuse.FATTR_SIZE | gofuse.FATTR_FH,
	})},
	"Rename":          {audit.OpRename, rename(0)},
	"Rename/exchange": {audit.OpRename, rename(unix.RENAME_EXCHANGE)},
	"Unlink": {audit.OpRemove, func(r *rig) gofuse.Status {
		return r.Unlink(nil, new(r.on(".")), "file")
	}},
	"Rmdir": {audit.OpRemove, func(r *rig) gofuse.Status {
		return r.Rmdir(nil, new(r.on(".")), "folder")
	}},
	"RemoveXAttr": {audit.OpXattr, func(r *rig) gofuse.Status {
		return r.RemoveXAttr(nil, new(r.on("file")), "user.old")
	}},
	"SetXAttr": {audit.OpXattr, func(r *rig) gofuse.Status {
		return r.SetXAttr(nil, &gofuse.SetXAttrIn{InHeader: r.on("file")}, "user.new", []byte("1"))
	}},
	"Create": {audit.OpCreate, func(r *rig) gofuse.Status {
		return r.Create(nil, &gofuse.CreateIn{InHeader: r.on("."), Mode: 0o644}, "new", &gofuse.CreateOut{})
	}},
	"Mkdir": {audit.OpMkdir, func(r *rig) gofuse.Status {
		return r.Mkdir(nil, &gofuse.MkdirIn{InHeader: r.on("."), Mode: 0o755}, "new", &gofuse.EntryOut{})
	}},
	"Mknod": {audit.OpMknod, func(r *rig) gofuse.Status {
		return r.Mknod(nil, &gofuse.MknodIn{InHeader: r.on("."), Mode: unix.S_IFIFO | 0o644}, "new", &gofuse.EntryOut{})
	}},
	"Symlink": {audit.OpSymlink, func(r *rig) gofuse.Status {
		return r.Symlink(nil, new(r.on(".")), "file", "new", &gofuse.EntryOut{})
	}},
	"Link": {audit.OpLink, func(r *rig) gofuse.Status {
		in := &gofuse.LinkIn{InHeader: r.on("."), Oldnodeid: r.on("file").NodeId}
		return r.Link(nil, in, "new", &gofuse.EntryOut{})
	}},
	"Write": {audit.OpWrite, func(r *rig) gofuse.Status {
		_, status := r.Write(nil, &gofuse.WriteIn{Fh: r.smuggle("file")}, []byte("x"))
		return status
	}},
	"Fallocate": {audit.OpWrite, func(r *rig) gofuse.Status {
		return r.Fallocate(nil, &gofuse.FallocateIn{Fh: r.smuggle("file"), Length: 99})
	}},
	"CopyFileRange": {audit.OpWrite, func(r *rig) gofuse.Status {
		in := &gofuse.CopyFileRangeIn{FhIn: r.smuggle("other"), FhOut: r.smuggle("file"), Len: 8}
		_, status := r.CopyFileRange(nil, in)
		return status
	}},
}

// opening holds the requests that give access and alter nothing yet.
var opening = map[string]gatedCall{
	"Open/read":  {audit.OpRead, func(r *rig) gofuse.Status { return r.open(unix.O_RDONLY) }},
	"Open/exec":  {audit.OpExec, func(r *rig) gofuse.Status { return r.open(unix.O_RDONLY | openToExec) }},
	"Open/write": {audit.OpWrite, func(r *rig) gofuse.Status { return r.open(unix.O_RDWR) }},
	"Readlink": {audit.OpRead, func(r *rig) gofuse.Status {
		_, status := r.Readlink(nil, new(r.on("link")))
		return status
	}},
}

// harmless holds the handlers that need no gate. Each is checked to be so.
var harmless = strings.Fields(`Lookup Forget GetAttr Statx StatFs Access GetXAttr ListXAttr
	OpenDir ReadDir ReadDirPlus ReleaseDir FsyncDir Read Lseek Flush Fsync Release
	GetLk SetLk SetLkw Ioctl Tmpfile Writev String SetDebug`)

// lifecycle holds the methods that no request reaches.
var lifecycle = []string{"Init", "OnUnmount"}

func TestEveryHandlerIsClassified(t *testing.T) {
	classified := slices.Concat(harmless, lifecycle)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(changing)), slices.Collect(maps.Keys(opening))) {
		method, _, _ := strings.Cut(key, "/")
		classified = append(classified, method)
	}
	slices.Sort(classified)
	var handlers []string
	for method := range reflect.TypeFor[*filesystem]().Methods() {
		handlers = append(handlers, method.Name)
	}
	assert.Equal(t, handlers, slices.Compact(classified), "list a new handler under changing, opening or harmless")
}

func TestEveryChangePassesTheGate(t *testing.T) {
	all := []string{"."}
	for name, call := range changing {
		t.Run(name, func(t *testing.T) {
			for _, c := range []struct {
				options  policy.Options
				status   gofuse.Status
				decision audit.Decision
			}{
				{everything, gofuse.OK, audit.Allow},
				{policy.Options{}, gofuse.EROFS, audit.Deny},
				{policy.Options{Allow: all, DenyRead: all}, gofuse.EROFS, audit.Deny},
				{policy.Options{Observe: true}, gofuse.OK, audit.WouldDeny},
			} {
				r := newRig(t, c.options)
				before := r.state()
				require.Equal(t, c.status, call.drive(r), "%+v", c.options)
				assert.Equal(t, c.status.Ok(), r.state() != before, "whether the tree changed under %+v", c.options)
				events := r.events()
				require.Len(t, events, 1)
				assert.Equal(t, call.op, events[0].Op)
				assert.Equal(t, c.decision, events[0].Decision)
				assert.Equal(t, c.status.Ok(), events[0].Changed())
				assert.False(t, events[0].Unconfirmed)
			}
		})
	}
}

func TestEveryOpenPassesTheGate(t *testing.T) {
	for name, call := range opening {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, everything)
			before := r.state()
			require.Equal(t, gofuse.OK, call.drive(r))
			assert.Equal(t, before, r.state())
			assert.False(t, slices.ContainsFunc(r.events(), audit.Event.Changed))

			r = newRig(t, policy.Options{Allow: []string{"."}, DenyRead: []string{"file", "link"}})
			refusal := map[bool]gofuse.Status{true: gofuse.EACCES, false: gofuse.EROFS}[call.op.Reads()]
			assert.Equal(t, refusal, call.drive(r))
			events := r.events()
			require.Len(t, events, 1)
			assert.Equal(t, call.op, events[0].Op)
			assert.Equal(t, audit.Deny, events[0].Decision)
		})
	}
}

func TestWhatCannotBeRecordedIsRefused(t *testing.T) {
	for name, call := range changing {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, policy.Options{Allow: []string{"."}, Observe: true})
			var faults []error
			r.server.config.OnFault = func(err error) { faults = append(faults, err) }
			before := r.state()
			require.NoError(t, r.log.Close())
			assert.Equal(t, gofuse.Status(unix.ENOTCONN), call.drive(r))
			assert.Equal(t, before, r.state())
			assert.Equal(t, []error{r.server.Close()}, faults)
		})
	}
}

// Each is called with everything writable, on a file and on a folder, with an
// open handle and with every size set, so that it could do harm if it wanted to.
func TestHarmlessHandlersChangeNothing(t *testing.T) {
	for _, name := range harmless {
		for _, path := range []string{"file", "."} {
			r := newRig(t, everything)
			header, handle, before := r.on(path), r.smuggle("file"), r.state()
			method := reflect.ValueOf(r.filesystem).MethodByName(name)
			var args []reflect.Value
			for in := range method.Type().Ins() {
				args = append(args, argument(in, header, handle))
			}
			method.Call(args)
			assert.Equal(t, before, r.state(), "%s on %s", name, path)
			assert.Empty(t, r.events(), "%s on %s", name, path)
		}
	}
}

func argument(of reflect.Type, header gofuse.InHeader, handle uint64) reflect.Value {
	for _, value := range []reflect.Value{
		reflect.ValueOf("file"), reflect.ValueOf(make([]byte, 64)), reflect.ValueOf([][]byte{[]byte("x")}),
		reflect.ValueOf(&header), reflect.ValueOf(gofuse.NewDirEntryList(make([]byte, 4096), 0)),
	} {
		if value.Type() == of {
			return value
		}
	}
	if of.Kind() != reflect.Pointer {
		return reflect.Zero(of)
	}
	in := reflect.New(of.Elem())
	for name, value := range map[string]reflect.Value{
		"InHeader": reflect.ValueOf(header), "Fh": reflect.ValueOf(handle),
		"Size": reflect.ValueOf(1), "Mode": reflect.ValueOf(0o644),
	} {
		if field := in.Elem().FieldByName(name); field.IsValid() {
			field.Set(value.Convert(field.Type()))
		}
	}
	return in
}
