package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/escape"
)

// LogName is the log's name in a run's folder.
const LogName = "audit.jsonl"

const (
	// Allowed reads and successful results wait at most this long, or for this many bytes.
	batchDelay = 50 * time.Millisecond
	batchBytes = 64 << 10
)

var errClosed = errors.New("the log is closed")

// A Writer records one run. It is safe for concurrent use. After its first
// failure to write, every call fails: a log with a hole in it proves nothing.
type Writer struct {
	// Immutable.
	header Header
	folder *runFolder
	file   *os.File // locked for as long as the run is live
	dir    *os.File // locked too, in case the log is replaced
	now    func() time.Time

	processCount atomic.Uint64

	mu        sync.Mutex // guards the rest
	seq       uint64
	head      head
	encoder   *encoder
	event     eventFields // here and not on the stack, from which they would escape
	result    resultFields
	spelled   map[Rule]escape.String // spares each event the joining of its rule's words
	batch     []byte
	flushDue  bool
	size      int64 // with the batch
	bursts    bursts
	overflow  overflow
	processes []introduced
	unswept   int
	err       error
}

// Create starts a run in folder, which must be new or empty, or if folder is ""
// in a new one under Store. The run is live until Seal, Close or Discard.
func Create(folder string, header Header) (*Writer, error) {
	if len(header.Roots) > 0 && header.Roots[0].Path != header.Dir {
		return nil, fmt.Errorf("the first root is %s; it must be Dir, %s", header.Roots[0].Path, header.Dir)
	}
	run, err := newRunFolder(folder, header.Dir, header.Mountpoint)
	if err != nil {
		return nil, err
	}
	header.ID = run.id
	return start(run, header, time.Now)
}

func start(run *runFolder, header Header, now func() time.Time) (*Writer, error) {
	file, err := run.root.OpenFile(LogName, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		// The folder may be another run's by now, so it is left as it is.
		_ = run.root.Close()
		return nil, unwritable(run.path, err)
	}
	if len(header.Roots) == 0 {
		header.Roots = defaultRoots(header.Dir)
	}
	w := &Writer{header: header, folder: run, file: file, now: now, encoder: newEncoder()}
	w.spelled = map[Rule]escape.String{}
	w.bursts.all = map[uint64]burst{}
	if err = flock(file, unix.LOCK_EX); err == nil {
		w.dir, err = run.root.Open(".")
	}
	if err == nil {
		_ = flock(w.dir, unix.LOCK_EX) // NFS locks only what is open for writing
		_, w.header.Started = w.append(kindStart, startFieldsOf(header))
		err = w.flush()
	}
	if err != nil {
		w.Discard()
		return nil, unwritable(run.path, err)
	}
	run.register(header.Dir)
	return w, nil
}

// Header returns the log's first record, with the run's id.
func (w *Writer) Header() Header { return w.header }

// Folder returns the run's folder, as an absolute path.
func (w *Writer) Folder() string { return w.folder.path }

// Record logs e and sets its Seq and Time. Anything but an allowed read is in
// the file when Record returns, unless it is only counted: as a repeat, which gets
// the Seq of its like, or as Overflow. A change that goes ahead needs a Result.
func (w *Writer) Record(e *Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if counted, err := w.overflows(e); counted {
		return err
	}
	if w.overflow.describes && e.Change && e.Op.makesName() {
		w.overflow.owe(cmp.Or(e.To, e.Path))
	}
	fields := &w.event
	*fields = eventFieldsOf(*e)
	fields.Rule = w.whyLocked(e)
	fields.Process = w.introduce(e.Process)
	if !e.canFold() {
		w.logCounts() // so that the log has what came before a change, before it
		e.Seq, e.Time = w.append(kindEvent, fields)
	} else if w.fold(e, fields) {
		return w.err
	}
	if e.Op.Reads() && e.Decision == Allow {
		return w.flushSoon()
	}
	return w.flush()
}

// Result logs how the change that was recorded as seq ended.
func (w *Writer) Result(seq uint64, outcome error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.result = (resultFields{Of: seq}); outcome == nil {
		w.append(kindResult, &w.result)
		return w.flushSoon()
	}
	errno, _ := errors.AsType[syscall.Errno](outcome)
	w.result.Error = cmp.Or(unix.ErrnoName(errno), "EIO")
	w.append(kindResult, &w.result)
	return w.flush()
}

// Store saves content in the run's folder, under a new slash-separated name,
// and logs its hash.
func (w *Writer) Store(name string, content io.Reader) error {
	if err := w.folder.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := w.folder.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash), content)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, w.folder.root.Remove(name))
	}
	return w.writeNow(kindFile, fileFields{escape.String(name), hex.EncodeToString(hash.Sum(nil))})
}

// Leave logs a leftover.
func (w *Writer) Leave(leftover Leftover) error {
	return w.writeNow(kindLeftover, leftoverFields{escape.String(leftover.Path), escape.String(leftover.Kept)})
}

// Warn logs something that whoever reads the run should know.
func (w *Writer) Warn(text string) error {
	return w.writeNow(kindWarning, warningOf(text))
}

// Flush writes out the records and the counts that are waiting.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logAllCounts()
	return w.flush()
}

// Seal ends the log and returns the head of its hash chain. exit is the wrapped
// command's status, or nil if there was no command.
func (w *Writer) Seal(exit *int) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logAllCounts()
	before := len(w.batch)
	if w.append(kindSeal, sealFields{exit}); w.err == nil {
		w.markReplacement(w.batch[before:])
	}
	if err := w.close(); err != nil {
		return "", err
	}
	return w.head.String(), nil
}

// Close ends the run without a seal, which marks its log as incomplete.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logAllCounts()
	return w.close()
}

// Discard ends a run that never got going, and removes what it stored.
func (w *Writer) Discard() {
	w.folder.remove()
	_ = w.Close() // nothing is left to lose
}

func (w *Writer) writeNow(of kind, fields fields) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.append(of, fields)
	return w.flush()
}

func (w *Writer) logAllCounts() {
	w.logCounts()
	w.logOverflow()
}

func (w *Writer) stampNow() stamp { return stamp(w.now().Truncate(time.Microsecond)) }

func (w *Writer) append(of kind, fields fields) (uint64, time.Time) {
	if w.err != nil {
		return 0, time.Time{}
	}
	line := lineHead{Seq: w.seq + 1, Time: w.stampNow(), Kind: of}
	body, err := w.encoder.body(line, fields)
	if err == nil && len(body) > maxLineBytes-len(sumPrefix)-sealDigits-len(sumSuffix) {
		err = errors.New("a record is too long to be read back")
	}
	if err != nil {
		w.err = err
		return 0, time.Time{}
	}
	w.seq, w.head = line.Seq, w.head.next(body)
	before := len(w.batch)
	w.batch = appendLine(w.batch, body, w.head.sum(of))
	w.size += int64(len(w.batch) - before)
	return line.Seq, time.Time(line.Time)
}

func (w *Writer) flushSoon() error {
	if len(w.batch) >= batchBytes {
		return w.flush()
	}
	// The timer is never stopped: setting one wakes a thread, which costs more than a request.
	if !w.flushDue && w.err == nil {
		w.flushDue = true
		time.AfterFunc(batchDelay, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.flushDue = false
			_ = w.flush() // a failure is kept, and reported by the next call
		})
	}
	return w.err
}

func (w *Writer) flush() error {
	if w.err == nil && len(w.batch) > 0 {
		if _, err := w.file.Write(w.batch); err != nil {
			w.err = fmt.Errorf("cannot write the log: %w", err)
		}
	}
	w.batch = w.batch[:0]
	return w.err
}

func (w *Writer) close() error {
	err := w.flush()
	if errors.Is(err, errClosed) {
		return err
	}
	w.err = errClosed
	defer w.dir.Close() // it was only read, and is nil after a failed start
	return errors.Join(err, w.file.Sync(), w.file.Close(), w.folder.root.Close())
}

func flock(file *os.File, how int) error {
	for {
		if err := unix.Flock(int(file.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
