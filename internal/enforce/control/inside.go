package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/fuse"
)

// ErrNoRun is the error for a process that is not inside a run.
var ErrNoRun = errors.New("not inside a run")

// AskInside asks the run that this process is part of, or whose mount it works in.
func AskInside(q Question) (Answer, error) {
	for _, dir := range []string{os.Getenv(DirVariable), "."} {
		if answer, err := askThrough(dir, taggedQuestion{q, rand.Uint64()}); !errors.Is(err, ErrNoRun) {
			return answer, err
		}
	}
	return Answer{}, ErrNoRun
}

func askThrough(dir string, t taggedQuestion) (answer Answer, err error) {
	data := make([]byte, maxAnswerBytes)
	for {
		switch size, err := unix.Getxattr(dir, fuse.QuestionPrefix+t.String(), data); {
		case err == nil:
			return answer, json.Unmarshal(data[:size], &answer)
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
			time.Sleep(retryDelay)
		case errors.Is(err, unix.EBUSY), errors.Is(err, unix.ESHUTDOWN),
			errors.Is(err, unix.ENOTCONN), errors.Is(err, unix.ENXIO):
			return answer, unanswered(err)
		default:
			return answer, ErrNoRun
		}
	}
}

func unanswered(cause error) error {
	if errors.Is(cause, unix.EBUSY) {
		return fmt.Errorf("the run is already answering %d questions; ask again when one is done", maxOpen)
	}
	return errors.New("the run is ending; `roguard gate`, from outside it, will have its last word")
}
