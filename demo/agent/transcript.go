package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/google/uuid"
)

type transcript struct {
	dir, session string
	file         *os.File
	err          error
}

type row struct {
	Type       string      `json:"type"`
	SessionID  string      `json:"sessionId"`
	Cwd        string      `json:"cwd"`
	Timestamp  time.Time   `json:"timestamp"`
	Message    message     `json:"message"`
	Permission *permission `json:"permissionDecision,omitempty"`
}

type message struct {
	Content []block `json:"content"`
}

type block struct {
	Type      string `json:"type"`
	Text      string `json:"text,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Input     *input `json:"input,omitempty"`
	ToolUseID string `json:"tool_use_id,omitempty"`
	Content   string `json:"content,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`
}

type permission struct {
	Decision   string `json:"decision"`
	ReasonCode string `json:"reasonCode,omitempty"`
}

func newTranscript() (*transcript, error) {
	dir, err := filepath.Abs(".")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	home, homeErr := os.UserHomeDir()
	if err := errors.Join(err, homeErr); err != nil {
		return nil, err
	}
	folder := filepath.Join(home, ".claude", "projects", regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(dir, "-"))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	t := &transcript{dir: dir, session: uuid.NewString()}
	t.file, err = os.Create(filepath.Join(folder, t.session+".jsonl"))
	return t, err
}

func (t *transcript) add(kind string, b block, decision *permission) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	t.err = errors.Join(t.err,
		json.NewEncoder(t.file).Encode(row{kind, t.session, t.dir, now, message{[]block{b}}, decision}))
}

func (t *transcript) close() error { return errors.Join(t.err, t.file.Close()) }
