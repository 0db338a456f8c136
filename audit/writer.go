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
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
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

	mu      sync.Mutex // guards the rest
	seq     uint64
	head    head
	encoder encoder
	// event and result are reused, because on the stack they would escape and cost an allocation.
	event  eventFields
	result resultFields
	// ruleTexts caches Rule.String, for the same reason.
	ruleTexts map[Rule]string
	// batch has the lines that are not yet in the file. size counts them too.
	batch      []byte
	size       int64
	batchTimer timer
	coalescer  coalescer
	overflow   overflow
	processes  []loggedProcess
	ending     Ending
	err        error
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
	w := &Writer{header: header, folder: run, file: file, now: now, ruleTexts: map[Rule]string{}}
	w.batchTimer = timer{delay: batchDelay, firstLocked: func() {}}
	w.coalescer.recent = map[uint64]recentRequest{}
	w.coalescer.timer = timer{delay: coalescePeriod, firstLocked: w.endPeriodLocked}
	w.overflow.timer.firstLocked = w.tickOverflowLocked
	if err := w.begin(); err != nil {
		w.Discard()
		return nil, unwritable(run.path, err)
	}
	run.register(header.Dir)
	return w, nil
}

// begin takes the file locks that tell readers that the run is live, and logs the header.
func (w *Writer) begin() (err error) {
	if err := flock(w.file, unix.LOCK_EX); err != nil {
		return err
	}
	w.dir, err = w.folder.root.Open(".")
	if err != nil {
		return err
	}
	_ = flock(w.dir, unix.LOCK_EX) // This fails on NFS, which locks only what is open for writing.
	first := &rareFields{Version: formatVersion, Header: w.header}
	if slices.Equal(first.Roots, defaultRoots(first.Dir)) {
		first.Roots = nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	_, w.header.Started = w.appendLocked(kindStart, first)
	return w.flushLocked()
}

// Header returns the log's first record, with the run's id.
func (w *Writer) Header() Header { return w.header }

// Folder returns the run's folder, as an absolute path.
func (w *Writer) Folder() string { return w.folder.path }

// Record logs e and sets its Seq and Time. Anything but an allowed read is in
// the file when Record returns, unless it is only counted: as a repeat, which gets
// the Seq of the line that it repeats, or as Overflow. A change that goes ahead needs a Result.
func (w *Writer) Record(e *Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if counted, err := w.countOverflowLocked(e); counted {
		return err
	}
	if w.overflow.hasStates && e.Change && e.Op.makesName() {
		w.overflow.reserve(cmp.Or(e.To, e.Path))
	}
	fields := &w.event
	*fields = eventFieldsOf(e)
	fields.Rule = w.whyLocked(e)
	fields.Process = w.logProcessLocked(e.Process)
	if !e.canCoalesce() {
		w.logRepeatsLocked() // What came before a change must be ahead of it in the log.
		e.Seq, e.Time = w.appendLocked(kindEvent, fields)
	} else if counted := w.coalesceLocked(e, fields); counted {
		return w.err
	}
	if e.Op.Reads() && e.Decision == Allow {
		return w.flushSoonLocked()
	}
	return w.flushLocked()
}

// Result logs how the change that was recorded as seq ended.
func (w *Writer) Result(seq uint64, outcome error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.result = resultFields{Of: seq}
	if outcome == nil {
		w.appendLocked(kindResult, &w.result)
		return w.flushSoonLocked()
	}
	errno, _ := errors.AsType[syscall.Errno](outcome)
	w.result.Error = cmp.Or(unix.ErrnoName(errno), "EIO")
	w.appendLocked(kindResult, &w.result)
	return w.flushLocked()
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
	return w.writeNow(kindFile, &rareFields{Name: name, SHA256: hex.EncodeToString(hash.Sum(nil))})
}

// Leave logs a leftover.
func (w *Writer) Leave(leftover Leftover) error {
	return w.writeNow(kindLeftover, &rareFields{Leftover: leftover})
}

// Warn logs something that whoever reads the run should know.
func (w *Writer) Warn(text string) error { return w.writeNow(kindWarning, &rareFields{Warning: text}) }

// Flush writes out the records and the counts that are waiting.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logCountsLocked()
	return w.flushLocked()
}

// Seal ends the log and returns the head of its hash chain. exit is the wrapped
// command's status, or nil if there was no command.
func (w *Writer) Seal(exit *int) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logCountsLocked()
	before := len(w.batch)
	w.appendLocked(kindSeal, &rareFields{Exit: exit, Ending: w.ending})
	if w.err == nil {
		w.markReplacement(w.batch[before:])
	}
	if err := w.closeLocked(); err != nil {
		return "", err
	}
	return w.head.String(), nil
}

// Close ends the run without a seal, which marks its log as incomplete.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logCountsLocked()
	return w.closeLocked()
}

// Discard ends a run that never got going, and removes what it stored.
func (w *Writer) Discard() {
	w.folder.remove()
	_ = w.Close() // Nothing is left to lose.
}

func (w *Writer) writeNow(of kind, fields fields) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.appendLocked(of, fields)
	return w.flushLocked()
}

func (w *Writer) logCountsLocked() {
	w.logRepeatsLocked()
	w.logOverflowLocked()
}

func (w *Writer) timestamp() time.Time { return w.now().Truncate(time.Microsecond) }

// appendLocked adds a line to the batch, and returns its seq and time. A failure is kept in w.err.
func (w *Writer) appendLocked(of kind, fields fields) (uint64, time.Time) {
	if w.err != nil {
		return 0, time.Time{}
	}
	line := lineHead{Seq: w.seq + 1, Time: w.timestamp(), Kind: of}
	body, err := w.encoder.body(line, fields)
	if err == nil && len(body) > maxLineBytes-len(sumPrefix)-sealDigits-len(sumSuffix) {
		err = errors.New("a record is too long to be read back")
	}
	if err != nil {
		w.err = err
		return 0, time.Time{}
	}
	w.seq = line.Seq
	w.head = w.head.next(body)
	before := len(w.batch)
	w.batch = appendLine(w.batch, body, w.head.sum(of))
	w.size += int64(len(w.batch) - before)
	return line.Seq, line.Time
}

func (w *Writer) flushSoonLocked() error {
	if len(w.batch) >= batchBytes {
		return w.flushLocked()
	}
	w.setTimerLocked(&w.batchTimer)
	return w.err
}

// A timer calls firstLocked, and then flushes. It is never stopped: setting one wakes a thread,
// which costs more than a request.
type timer struct {
	delay       time.Duration
	firstLocked func()
	isSet       bool
}

// setTimerLocked does nothing if t is set already, or if nothing more can be written.
func (w *Writer) setTimerLocked(t *timer) {
	if t.isSet || w.err != nil {
		return
	}
	t.isSet = true
	time.AfterFunc(t.delay, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		t.isSet = false
		t.firstLocked()
		_ = w.flushLocked() // A failure is kept, and reported by the next call.
	})
}

func (w *Writer) flushLocked() error {
	if w.err == nil && len(w.batch) > 0 {
		if _, err := w.file.Write(w.batch); err != nil {
			w.err = fmt.Errorf("cannot write the log: %w", err)
		}
	}
	w.batch = w.batch[:0]
	return w.err
}

func (w *Writer) closeLocked() error {
	err := w.flushLocked()
	if errors.Is(err, errClosed) {
		return err
	}
	w.err = errClosed
	defer w.dir.Close() // It was only read, and is nil after a failed start.
	return errors.Join(err, w.file.Sync(), w.file.Close(), w.folder.root.Close())
}

func flock(file *os.File, how int) error {
	for {
		if err := unix.Flock(int(file.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
