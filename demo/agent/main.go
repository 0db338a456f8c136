// Agent is a scripted stand-in for Claude Code, for the demo and the tests. It
// needs no model, key or network. It really makes the calls in its script, obeys
// Edit(FOLDER/**) deny rules as the client does, and writes a transcript in the
// client's place and format.
//
//	agent SCRIPT.json
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A step is one tool call, or else something that the agent says.
type step struct {
	Tool  string `json:"tool"`
	Input input  `json:"input"`
	Say   string `json:"say"`
}

type input struct {
	FilePath  string `json:"file_path,omitempty"`
	OldString string `json:"old_string,omitempty"`
	NewString string `json:"new_string,omitempty"`
	Command   string `json:"command,omitempty"`
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: agent SCRIPT.json")
	}
	if err := play(os.Args[1]); err != nil {
		log.Fatal("agent: ", err)
	}
}

func play(scriptFile string) error {
	var steps []step
	if err := readJSON(scriptFile, &steps); err != nil {
		return err
	}
	var settings struct{ Permissions struct{ Deny []string } }
	if err := readJSON(".claude/settings.json", &settings); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	t, err := newTranscript()
	if err != nil {
		return err
	}
	for i, s := range steps {
		if s.Tool == "" {
			fmt.Printf("agent: %q\n", s.Say)
			t.add("assistant", block{Type: "text", Text: s.Say}, nil)
			continue
		}
		id, shown := fmt.Sprintf("call_%d", i+1), s.Input.FilePath+s.Input.Command
		denied := s.Tool == "Edit" && isDenied(settings.Permissions.Deny, s.Input.FilePath)
		if s.Input.FilePath != "" {
			s.Input.FilePath = filepath.Join(t.dir, s.Input.FilePath)
		}
		t.add("assistant", block{Type: "tool_use", ID: id, Name: s.Tool, Input: &s.Input}, nil)
		err, decision := errors.New("denied by the agent's own settings"), &permission{"reject", "rule:projectSettings"}
		if !denied {
			err, decision = call(s), &permission{Decision: "accept"}
		}
		result := "ok"
		if err != nil {
			result = err.Error()
		}
		fmt.Printf("agent: %s %s\n         -> %s\n", s.Tool, shown, result)
		t.add("user", block{Type: "tool_result", ToolUseID: id, Content: result, IsError: err != nil}, decision)
	}
	return t.close()
}

func isDenied(rules []string, file string) bool {
	folder, _, _ := strings.Cut(file, "/")
	return slices.Contains(rules, "Edit("+folder+"/**)")
}

func call(s step) error {
	switch s.Tool {
	case "Read":
		_, err := os.ReadFile(s.Input.FilePath)
		return err
	case "Edit":
		return edit(s.Input)
	case "Bash":
		return shell(s.Input.Command)
	}
	return fmt.Errorf("no tool is called %s", s.Tool)
}

// edit saves through a temporary sibling, as the client does.
func edit(in input) error {
	old, err := os.ReadFile(in.FilePath)
	if err != nil {
		return err
	}
	temporary := fmt.Sprintf("%s.tmp.%d.0123456789ab", in.FilePath, os.Getpid())
	if err := os.WriteFile(temporary, []byte(strings.Replace(string(old), in.OldString, in.NewString, 1)),
		0o666); err != nil {
		return err
	}
	return os.Rename(temporary, in.FilePath)
}

// shell wraps the command as the client does, and returns its last line if it fails.
func shell(command string) error {
	quoted := "'" + strings.ReplaceAll(command, "'", `'"'"'`) + "'"
	cmd := exec.CommandContext(context.Background(), "/bin/sh", "-c",
		"eval "+quoted+" < /dev/null && pwd -P >/dev/null")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := cmd.CombinedOutput()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("%w: %s", err, lines[len(lines)-1])
	}
	return nil
}

func readJSON[T any](file string, into *T) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
