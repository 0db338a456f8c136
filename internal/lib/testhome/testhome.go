// Package testhome keeps tests away from the home folder of whoever runs them.
package testhome

import (
	"errors"
	"os"
	"testing"
)

// Run is for TestMain. It runs the tests with an empty, throwaway HOME.
func Run(m *testing.M) {
	home, err := os.MkdirTemp("", "roguard-home")
	err = errors.Join(err, os.Setenv("HOME", home))
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		err = errors.Join(err, os.Unsetenv(name))
	}
	if err != nil {
		panic("cannot make a throwaway HOME: " + err.Error())
	}
	defer os.RemoveAll(home)
	m.Run()
}
