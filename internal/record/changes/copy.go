package changes

import (
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// Copy makes name a private file with the first length bytes of a pinned one, or with a symbolic
// link's target: a run's folder must lead nowhere. It returns ENOSPC rather than eat into the disk's reserve.
func Copy(pin realfs.File, into realfs.Folder, name string, length int64) error {
	return copyContent(nil, pin, into, name, length, new(room))
}

// CopyRegardless is Copy, but may fill the disk.
func CopyRegardless(pin realfs.File, into realfs.Folder, name string, length int64) error {
	return copyContent(nil, pin, into, name, length, nil)
}

// copyContent leaves no file behind if it fails. interrupt and room may be nil.
func copyContent(
	interrupt realfs.Interrupt, pin realfs.File, into realfs.Folder, name string, length int64, room *room,
) error {
	stat, err := pin.Stat()
	if err != nil {
		return err
	}
	if !stat.IsRegular() {
		target, err := pin.Readlink()
		if err != nil {
			return err
		}
		return room.with(into, int64(len(target)), func() error { return into.WriteFile(name, target) })
	}
	source, err := Peek(pin)
	if err != nil {
		return err
	}
	defer source.Close()
	if length > int64(len(buffer{})) && clone(source, into, name, length) == nil {
		return nil
	}
	return room.with(into, min(length, stat.Allocated()), func() error {
		file, err := into.CopyRangeUntil(interrupt, name, source, 0, length)
		if err != nil {
			_ = into.Remove(name, false) // The first error is the one to tell.
			return err
		}
		file.Close()
		return nil
	})
}

// clone takes no room, on a disk that can share blocks.
func clone(source realfs.File, into realfs.Folder, name string, length int64) error {
	if err := into.Clone(name, source); err != nil {
		return err
	}
	err := truncate(into, name, length)
	if err != nil {
		_ = into.Remove(name, false) // A plain copy is tried next.
	}
	return err
}

func truncate(in realfs.Folder, name string, length int64) error {
	pin, err := in.Pin(name)
	if err != nil {
		return err
	}
	defer pin.Close()
	file, err := pin.Reopen(unix.O_WRONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Truncate(length)
}
