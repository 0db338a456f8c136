// Package echo raises inotify events on a FUSE mount for changes that were made beneath it.
//
// A server cannot send such events, but a system call on the mount raises them. So one thread that sees the mount, the
// player, makes the call that would have caused each change. The server knows that thread, and only pretends.
// Nor can a server hand the kernel a name before it asks, so the player also lists folders for it.
package echo

import (
	"encoding/gob"
	"net"
	"os"
)

// A Kind says what became of a name.
type Kind uint8

// The kinds of Change.
const (
	Modified Kind = iota
	Created
	Removed
	// listed is no change. It asks for the names in a folder.
	listed
)

// A Change is one that has already happened.
type Change struct {
	// Path is relative to the mount.
	Path string
	Kind Kind
	// Type is the S_IFMT part of the file's mode.
	Type uint32
}

// A Player is the server's handle on that thread. Only Close may be called beside another method.
type Player struct {
	conn    net.Conn
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// Open makes its own copy of the socket that Start returned.
func Open(socket *os.File) (*Player, error) {
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	return &Player{conn: conn, encoder: gob.NewEncoder(conn), decoder: gob.NewDecoder(conn)}, nil
}

// Thread returns the id by which the server will know the player's requests. It is due once, before all else.
func (p *Player) Thread() (id uint32, err error) {
	err = p.decoder.Decode(&id)
	return id, err
}

// Play returns when the player has made its calls, whether or not they worked.
func (p *Player) Play(change Change) error {
	if err := p.encoder.Encode(change); err != nil {
		return err
	}
	return p.decoder.Decode(new(bool))
}

// List returns when the player has read the names in a folder, which the kernel then has in its caches.
func (p *Player) List(folder string) error { return p.Play(Change{Path: folder, Kind: listed}) }

// Close makes the other methods fail, also if they are waiting.
func (p *Player) Close() { _ = p.conn.Close() }
