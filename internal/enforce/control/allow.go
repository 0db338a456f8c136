package control

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// This file has both ends of `roguard allow`. The server greets a caller with where its key is, the caller
// sends a request that is signed with that key, and the server replies. Only a process that no run confines can
// read the key, so it does not matter who can reach the socket, or what becomes of the caller's process id.

const (
	allowOrigin     = "roguard allow"
	maxPatternBytes = 16 << 10
	// maxStrangers bounds what refused callers can add to a run's log.
	maxStrangers = 5
)

// ErrNotTheUser is the error for a caller that is inside a run, or is another user.
var ErrNotTheUser = errors.New("only the user who started the run can widen it, from a terminal outside any run")

// A PatternError says what is wrong with one of the patterns. None was added.
type PatternError string

func (e PatternError) Error() string { return string(e) }

type (
	greeting struct {
		// Key is the number of the server's descriptor that holds it.
		Key int
		// Obstacle says why this run cannot be widened, or is "".
		Obstacle string
	}
	allowRequest struct {
		// Patterns has a zero byte between each two. As JSON strings they could not hold every name.
		Patterns  []byte
		Signature []byte
	}
	allowReply struct {
		Outcomes []policy.Widening
		Problem  PatternError
		Refused  bool
	}
)

// sign binds the key to one request for one run, so that whoever stands in for the socket learns nothing of use.
func sign(key, runID string, patterns []byte) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(runID + "\x00"))
	mac.Write(patterns)
	return mac.Sum(nil)
}

// Widen asks a live run to allow the patterns.
func Widen(ctx context.Context, run audit.Run, patterns []string) ([]policy.Widening, error) {
	request := allowRequest{Patterns: []byte(strings.Join(patterns, "\x00"))}
	if len(request.Patterns) > maxPatternBytes {
		return nil, PatternError(fmt.Sprintf("the patterns are over %d bytes; give fewer at once", maxPatternBytes))
	}
	conn, err := dial(ctx, run.Folder, allowSocket)
	if errors.Is(err, os.ErrPermission) {
		return nil, ErrNotTheUser
	} else if err != nil {
		return nil, errors.New("the run takes no rules: it is starting or ending, or its folder can hold no socket")
	}
	defer func() { _ = conn.Close() }()
	// A server that is stopped has been sent nothing, and so adds nothing when it goes on.
	_ = conn.SetReadDeadline(time.Now().Add(5 * patience))
	messages := json.NewDecoder(io.LimitReader(conn, 64*maxPatternBytes))
	var hello greeting
	if messages.Decode(&hello) != nil {
		return nil, errors.New("the run does not answer; if it was stopped with Ctrl-Z, resume it first")
	} else if hello.Obstacle != "" {
		return nil, errors.New(hello.Obstacle)
	}
	// Without the key it asks all the same, which puts the attempt on the record.
	server, _ := peerOf(conn)
	request.Signature = sign(readKey(server.pid, hello.Key), run.ID, request.Patterns)
	sendJSON(conn, request)
	_ = conn.SetReadDeadline(time.Time{})
	var reply allowReply
	switch err := messages.Decode(&reply); {
	case err != nil:
		return nil, errors.New("the run gave no answer; `roguard report` shows whether it added the rules")
	case reply.Refused:
		return nil, ErrNotTheUser
	case reply.Problem != "":
		return nil, reply.Problem
	}
	return reply.Outcomes, nil
}

func sendJSON(conn net.Conn, message any) {
	data, _ := json.Marshal(message) // These types always encode.
	send(conn, data)
}

// A peer is the other end of a connection, as it was when that was made.
type peer struct{ pid, uid int }

func peerOf(conn *net.UnixConn) (p peer, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return p, err
	}
	closed := raw.Control(func(fd uintptr) { p, err = peerOfSocket(int(fd)) })
	return p, errors.Join(closed, err)
}

// A key is a secret that only the user's unconfined processes can read.
type key struct {
	secret string
	// holder is nil if the system has no way to keep one.
	holder *os.File
}

func (s *Supervisor) listenForAllow() {
	k, err := newKey(s.log.Folder())
	hello := greeting{Key: int(k.holder.Fd())}
	if err != nil {
		hello.Obstacle = "this run cannot be widened: " + err.Error()
	}
	context.AfterFunc(s.ctx, func() { _ = k.holder.Close() })
	// Whoever tries to connect is told if this has failed.
	_ = s.listen(s.log.Folder(), allowSocket, func(conn *net.UnixConn) {
		sendJSON(conn, hello)
		_ = conn.SetReadDeadline(time.Now().Add(patience))
		var request allowRequest
		if hello.Obstacle == "" && json.NewDecoder(io.LimitReader(conn, 2*maxPatternBytes)).Decode(&request) == nil {
			caller, err := peerOf(conn)
			isUser := err == nil && caller.uid == os.Geteuid() &&
				hmac.Equal(request.Signature, sign(k.secret, s.log.Header().ID, request.Patterns))
			patterns := strings.Split(string(request.Patterns), "\x00")
			if isUser {
				sendJSON(conn, s.widen(patterns))
			} else if s.ctx.Err() == nil { // Once the run is ending, not even the user finds the key.
				sendJSON(conn, s.refuseStranger(caller, patterns))
			}
		}
	})
}

func (s *Supervisor) widen(patterns []string) allowReply {
	outcomes, err := s.server.Authority().Widen(allowOrigin, patterns)
	if err != nil {
		return allowReply{Problem: PatternError(strings.TrimPrefix(err.Error(), allowOrigin+": "))}
	}
	for _, outcome := range outcomes {
		if outcome.Already == (policy.Rule{}) && s.config.OnAllow != nil {
			s.config.OnAllow(outcome.Rule)
		}
	}
	s.server.Unstage()
	return allowReply{Outcomes: outcomes}
}

// refuseStranger only warns, since nothing says that the caller is this run's command.
func (s *Supervisor) refuseStranger(caller peer, patterns []string) allowReply {
	if s.strangers.Add(1) <= maxStrangers {
		s.warn("`roguard allow %s` was refused: process %d of user %d did not show that it is this run's user, "+
			"outside any run", escape.Clip(escape.Command(patterns), 120), caller.pid, caller.uid)
	}
	return allowReply{Refused: true}
}

// refuseInsider logs the attempt as a refusal of the caller's. It is a read, as the question was, and so
// does not count against a client's sandbox. Under `roguard mount` nobody is inside.
func (s *Supervisor) refuseInsider(caller *audit.Process) Answer {
	if s.log.Header().Tier == audit.TierMount {
		return Answer{}
	}
	e := audit.Event{
		Op: audit.OpRead, Path: ".", Xattr: "roguard.allow", Process: caller,
		Decision: audit.Deny, Reason: "only the user can widen the rules",
	}
	_ = s.log.Record(&e) // A failure is kept, and reported by the seal.
	return Answer{Objection: ErrNotTheUser.Error()}
}

// news tells of the rules that have been added since the agent last heard.
func (s *Supervisor) news() string {
	for {
		told := s.told.Load()
		added := s.server.Authority().Added()
		if s.told.CompareAndSwap(told, int64(len(added))) {
			return report.Added(s.log.Header(), added[told:])
		}
	}
}

// isLifted reports whether a rule has since been added that allows what was refused.
func (s *Supervisor) isLifted(refused audit.Event) bool {
	if s.told.Load() == 0 || !refused.ByDefault() {
		return false
	}
	rules := s.server.Authority().Now()
	root, name := rules.Holding(paths.Absolute(rules.Dir(), cmp.Or(refused.Refused, refused.Path)))
	return root != nil && root.Decide(policy.Write, name).Allowed
}
