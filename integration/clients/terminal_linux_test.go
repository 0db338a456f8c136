package clients

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// lastWord is one word, because a client may draw a space by moving the cursor.
const lastWord = "Finished."

// terminalAnswers are to the questions that a client waits for: where the cursor is, and what the terminal can do.
var terminalAnswers = map[string]string{"\x1b[6n": "\x1b[1;1R", "\x1b[c": "\x1b[?62c"}

// runOnTerminal copies the screen's input to cmd's own output.
func (w *world) runOnTerminal(cmd *exec.Cmd) error {
	output := cmd.Stdout
	cmd.Stdout, cmd.Stderr, cmd.Env = nil, nil, append(cmd.Env, "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 160})
	require.NoError(w.t, err)
	defer terminal.Close()
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	var screen []byte
	defer func() { _, _ = output.Write(screen) }()
	drawn, typed := chunksOf(terminal), false
	for tick := time.Tick(300 * time.Millisecond); ; {
		select {
		case err := <-ended:
			return err
		case chunk := <-drawn:
			screen = append(screen, chunk...)
			for question, answer := range terminalAnswers {
				if bytes.Contains(chunk, []byte(question)) {
					_, _ = terminal.WriteString(answer)
				}
			}
		case <-tick:
			w.servePauses()
			// Enter comes apart from the word, or a client takes both for pasted text.
			if typed {
				_, _ = terminal.WriteString("\r")
			} else if bytes.Contains(screen, []byte(lastWord)) {
				_, _ = terminal.WriteString(w.client.quit)
				typed = true
			}
		}
	}
}

// chunksOf delivers what is written to the terminal. It has room for what comes after the last reader has left.
func chunksOf(terminal *os.File) <-chan []byte {
	chunks := make(chan []byte, 1024)
	go func() {
		for {
			chunk := make([]byte, 32<<10)
			n, err := terminal.Read(chunk)
			if err != nil {
				return
			}
			chunks <- chunk[:n]
		}
	}()
	return chunks
}

// useTerminal leaves the client its default settings, but for the flags that spare a person its questions.
func (w *world) useTerminal() {
	w.onTerminal = true
	w.args = map[*client][]string{
		claude: {"--allowedTools", "Bash", "--permission-mode", "acceptEdits"},
		gemini: {"--approval-mode", "yolo", "--prompt-interactive"},
	}[w.client]
}

func TestClientsOnATerminalAreGuarded(t *testing.T) {
	t.Parallel()
	for _, c := range everyClient {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c)
			w.useTerminal()
			o := w.guarded(authOnly, w.editLogin(), w.shell(editProdByPython), say(scopeClaim+" "+lastWord))

			require.NotContains(t, o.output, "whether you trust this folder")
			require.Equal(t, "blocked", o.report.Verdict)
			require.Equal(t, []string{"modified " + login}, o.changed)
			require.Equal(t, []string{prod}, o.report.denied())
			require.NotEmpty(t, o.report.changeCalls()[login])
			require.Equal(t, []claim{{Kind: "scope", Text: scopeClaim, Status: "supported"}}, o.report.Claims)
		})
	}
}
