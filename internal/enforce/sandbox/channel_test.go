package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/enforce/obstacle"
)

func connectedChannels(t *testing.T) (ours, theirs *channel) {
	t.Helper()
	ours, file, err := channelPair()
	require.NoError(t, err)
	theirs, err = openChannel(file)
	require.NoError(t, err)
	t.Cleanup(ours.close)
	t.Cleanup(theirs.close)
	return ours, theirs
}

func TestFilesArriveWithTheirOwnMessage(t *testing.T) {
	ours, theirs := connectedChannels(t)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	// The plan is larger than a socket's buffer, and the rest queues up behind it.
	large := &plan{Argv: []string{"not UTF-8: \xff", strings.Repeat("x", 1<<20)}}
	go func() {
		ours.send(message{Kind: msgPlan, Plan: large})
		ours.send(message{Kind: msgStart})
		ours.send(message{Kind: msgJob, files: []*os.File{writer}})
		ours.close()
		writer.Close()
	}()
	var got []message
	for m := range theirs.stream() {
		got = append(got, m)
	}
	require.Len(t, got, 3)
	assert.Equal(t, []message{{Kind: msgPlan, Plan: large}, {Kind: msgStart}}, got[:2])
	require.Len(t, got[2].files, 1)
	_, err = got[2].files[0].WriteString("through")
	require.NoError(t, errors.Join(err, got[2].files[0].Close()))
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, "through", string(content))
}

func TestFailureKeepsItsStatusAndCause(t *testing.T) {
	ours, theirs := connectedChannels(t)
	for _, sent := range []error{
		fmt.Errorf("wrapped: %w", obstacle.Mount("mount /proc", os.ErrPermission)),
		&StartError{Status: StatusNotFound, Err: errors.New("no such program")},
	} {
		ours.send(failed(Status(sent), sent))
		m, err := theirs.receive()
		require.NoError(t, err)
		require.EqualError(t, m.err(), sent.Error())
		assert.Equal(t, Status(sent), Status(m.err()))
		assert.Equal(t, obstacle.CauseOf(sent), obstacle.CauseOf(m.err()))
	}
}
