// Package control talks to a run that is still going. It carries questions and answers, runs the
// checks out of the agent's reach, logs how they end, and answers `roguard gate` and the hooks.
//
// From inside, a question is the name of an extended attribute on the mount. That
// needs no socket and no writable place, which a client's sandbox would deny, and only
// the mount's users can ask it. From outside, it goes to a socket in the run's folder.
// Either way it has room for a topic and two numbers, and nothing in it is believed.
package control

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// DirVariable names the guarded folder to the wrapped command, which may leave it.
const DirVariable = "ROGUARD_DIR"

// Topic is what a question is about.
type Topic string

// The topics. All but the first are a hook's.
const (
	Gate      Topic = "gate"
	Start     Topic = "start"
	AfterCall Topic = "after-call"
	Stop      Topic = "stop"
)

// A Question asks for the gate's evidence, or for what a hook should say.
type Question struct {
	Topic Topic
	// Call and Command mark the tool call that has just ended, as far as they are known.
	Call, Command Mark
}

// A Mark stands for a text. That of no text is 0.
type Mark uint64

// MarkOf returns text's.
func MarkOf(text string) Mark {
	if text == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(text))
	return Mark(binary.BigEndian.Uint64(sum[:]))
}

// An Answer is empty if there is nothing to say.
type Answer struct {
	// Note informs the agent, Objection sends it back to work, and Aside is for the user.
	Note      string `json:"note,omitempty"`
	Objection string `json:"objection,omitempty"`
	Aside     string `json:"aside,omitempty"`
	// Status is the gate's exit status.
	Status int `json:"status,omitempty"`
}

// A ticket is a question, and a number that tells it from the same one asked by another.
type ticket struct {
	Question
	number uint64
}

// This fits the 127 bytes that macOS allows a name.
const ticketFormat = "1 %s %x %x %x"

func (t ticket) String() string {
	return fmt.Sprintf(ticketFormat, t.Topic, t.Call, t.Command, t.number)
}

func parseTicket(text string) (t ticket, ok bool) {
	_, err := fmt.Sscanf(text, ticketFormat, &t.Topic, &t.Call, &t.Command, &t.number)
	return t, err == nil && t.String() == text && slices.Contains([]Topic{Gate, Start, AfterCall, Stop}, t.Topic)
}
