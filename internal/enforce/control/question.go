// Package control talks to a run that is still going. It carries questions and answers, runs the
// checks out of the agent's reach, logs how they end, and answers `roguard gate`, `roguard allow` and the hooks.
//
// From inside, a question is the name of an extended attribute on the mount. That
// needs no socket and no writable place, which a client's sandbox would deny, and only
// the mount's users can ask it. From outside, it goes to a socket in the run's folder.
// Either way it has room for a topic and two numbers, and nothing in it is believed.
//
// `roguard allow` has a socket of its own, and must prove that no run confines it.
package control

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
)

// DirVariable names the guarded folder to the wrapped command, which may leave it.
const DirVariable = "ROGUARD_DIR"

// Topic is what a question is about.
type Topic string

// The topics. Gate is that of `roguard gate`, and the last three are a hook's. With Allow,
// `roguard allow` asks whether it is inside the run. The answer then has an Objection.
const (
	Gate      Topic = "gate"
	Allow     Topic = "allow"
	Start     Topic = "start"
	AfterCall Topic = "after-call"
	Stop      Topic = "stop"
)

// A Question asks for the gate's evidence, or for what a hook should say.
type Question struct {
	Topic Topic
	// Call and Command are of the tool call that has just ended, as far as they are known.
	// For a file tool, Command is HashOfFile.
	Call, Command Hash
}

// A Hash stands for a text that would not fit in a question.
type Hash uint64

// HashOf returns the hash of text, or 0 if text is empty.
func HashOf(text string) Hash {
	if text == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(text))
	return Hash(binary.BigEndian.Uint64(sum[:]))
}

// HashOfFile goes by the last name alone, since a tool may spell the folders otherwise than the log does.
func HashOfFile(name string) Hash { return HashOf("\x00" + path.Base(name)) }

// An Answer is empty if there is nothing to say.
type Answer struct {
	// Note informs the agent, Objection sends it back to work, and UserMessage is for the user.
	Note        string `json:"note,omitempty"`
	Objection   string `json:"objection,omitempty"`
	UserMessage string `json:"aside,omitempty"`
	// Status is the gate's exit status.
	Status int `json:"status,omitempty"`
}

// A taggedQuestion has a number that tells it from the same question of another caller.
type taggedQuestion struct {
	Question
	number uint64
}

// This fits the 127 bytes that macOS allows a name.
const questionFormat = "1 %s %x %x %x"

func (t taggedQuestion) String() string {
	return fmt.Sprintf(questionFormat, t.Topic, t.Call, t.Command, t.number)
}

func parseQuestion(text string) (t taggedQuestion, ok bool) {
	_, err := fmt.Sscanf(text, questionFormat, &t.Topic, &t.Call, &t.Command, &t.number)
	isKnown := slices.Contains([]Topic{Gate, Allow, Start, AfterCall, Stop}, t.Topic)
	return t, err == nil && isKnown && t.String() == text
}
