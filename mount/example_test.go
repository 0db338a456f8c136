package mount_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/mount"
	"github.com/roguard/roguard/policy"
)

// A program runs its agent under the guard, and then reads what happened.
func ExamplePrepare() {
	project, err := os.MkdirTemp("", "project")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(project)

	rules, err := policy.Load(project, policy.Options{Allow: []string{"notes.txt"}})
	if err != nil {
		panic(err)
	}
	agent := []string{"sh", "-c", "exec 2>/dev/null; echo a > notes.txt; echo b > config.yaml; exit 0"}
	command, err := mount.Prepare(mount.Config{Policy: rules}, mount.Confinement{}, agent)
	if err != nil {
		panic(err)
	}
	status, err := command.Run(context.Background(), nil)
	if err != nil {
		panic(err)
	}
	seal, err := command.Close()
	if err != nil {
		panic(err)
	}

	run, err := audit.Read(command.Log().Folder(), func(e audit.Event) error {
		if e.Op == audit.OpCreate {
			fmt.Println(e.Decision, e.Path)
		}
		return nil
	})
	if err != nil {
		panic(err)
	}
	fmt.Println("status:", status, "whole:", run.Damage == nil && run.Seal == seal)
	// Output:
	// allow notes.txt
	// deny config.yaml
	// status: 0 whole: true
}

// Attach guards a folder for every process, and OnEvent tells of each request as it is decided.
func ExampleAttach() {
	project, err := os.MkdirTemp("", "project")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(project)

	readOnly, err := policy.Load(project, policy.Options{})
	if err != nil {
		panic(err)
	}
	guard, err := mount.Attach(mount.Config{Policy: readOnly, OnEvent: func(e audit.Event) {
		fmt.Println(e.Decision, e.Op, e.Path)
	}}, "")
	if err != nil {
		panic(err)
	}
	refusal := exec.CommandContext(context.Background(), "mkdir", project+"/build").Run()
	if _, err := guard.Close(); err != nil {
		panic(err)
	}
	fmt.Println(refusal)
	// Output:
	// deny mkdir build
	// exit status 1
}
