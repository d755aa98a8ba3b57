// Package serverlog reads Puppet Server's own log, in the layouts that its packages and OpenVox's have by default.
package serverlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ErrOtherLayout marks a log that cannot be read.
var ErrOtherLayout = errors.New("it does not have the default layout of Puppet Server's log: have logback.xml write one with the pattern " +
	"%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5p [%t] [%c{2}] %m%n")

// Entry is one message, with the lines that continue it.
type Entry struct {
	// Time is as the log has it, which is often without a zone.
	Time, Level, Thread, Logger, Message string
}

// IsError reports whether it was logged as an error.
func (e Entry) IsError() bool { return e.Level == "ERROR" }

// At returns the entry's time, in the zone if it names none. It is zero for one that no calendar has.
func (e Entry) At(zone *time.Location) time.Time {
	for _, layout := range []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(e.Time, " ", "T", 1), zone); err == nil {
			return at.UTC()
		}
	}
	return time.Time{}
}

var (
	// header allows for what grep, a container's log or the journal puts before it.
	header = regexp.MustCompile(`^.{0,100}?(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,]\d{3}(?:Z|[+-]\d\d:?\d\d)?) +(TRACE|DEBUG|INFO|WARN|ERROR) +(?:\[([^\]]+)\] )?\[((?:[a-z]\w*\.)+[\w$-]+|puppet-?server|jruby)\](?: Puppet)?(?: |$)`)
	// backtrace is a frame of Java's, of Ruby's or of a manifest.
	backtrace = regexp.MustCompile(`^\s*(?:at \S+\(|\.\.\. \d+ (?:more|common frames)|\S+:\d+:in [` + "`" + `']|/\S+\.e?pp:\d+$)`)
	// onNode ends the error of a compile.
	onNode = regexp.MustCompile(`(?m) on node (\S+)$`)
)

const (
	// maxLines bounds a message, since what follows the log's last line may be anything.
	maxLines = 12
	// A line over maxLine is read as several. Its header lies within maxHeader.
	maxLine, maxHeader = 32 << 10, 500
)

// Parse returns no entries for a text that is no such log.
func Parse(text []byte) (entries []Entry) {
	_, _ = Scan(bytes.NewReader(text), true, func(e Entry, _ int64) error { // Neither can fail.
		entries = append(entries, e)
		return nil
	})
	return entries
}

// Scan hands each entry to take, with the offset at which it ends, and returns how far it has read.
// Unless the log is finished, it leaves a last line that has no end yet.
func Scan(log io.Reader, finished bool, take func(e Entry, end int64) error) (read int64, err error) {
	var (
		entry *Entry
		lines int
		next  int64
	)
	scanner := bufio.NewScanner(log)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		length := bytes.IndexAny(data[:min(len(data), maxLine)], "\r\n") + 1
		switch {
		case length == 0 && (len(data) >= maxLine || atEOF && finished):
			length = min(len(data), maxLine)
		case length == 0, data[length-1] == '\r' && length == len(data) && !atEOF:
			return 0, nil, nil
		case bytes.HasPrefix(data[length-1:], []byte("\r\n")):
			length++
		}
		if next += int64(length); length == 0 {
			return 0, nil, nil
		}
		return length, data[:length], nil
	})
	for ; scanner.Scan(); read = next {
		line := strings.TrimRight(strings.ReplaceAll(strings.ToValidUTF8(scanner.Text(), "\uFFFD"), "\u00a0", " "), " \t\r\n")
		switch begun := entryOf(line); {
		case begun != nil:
			if entry != nil {
				if err := take(*entry, read); err != nil {
					return read, err
				}
			}
			entry, lines = begun, 1
		case entry == nil:
		case line == "":
			lines = maxLines
		case lines < maxLines && !backtrace.MatchString(line):
			entry.Message, lines = entry.Message+"\n"+line, lines+1
		case entry.IsError() && onNode.MatchString(line) && !onNode.MatchString(entry.Message):
			entry.Message += "\n" + line
		}
	}
	if err = scanner.Err(); err == nil && entry != nil {
		err = take(*entry, read)
	}
	return read, err
}

// entryOf returns nil for a line that begins none.
func entryOf(line string) *Entry {
	start := line[:min(len(line), maxHeader)]
	if !strings.Contains(start, " [") {
		return nil
	}
	groups := header.FindStringSubmatch(start)
	if groups == nil {
		return nil
	}
	return &Entry{Time: groups[1], Level: groups[2], Thread: groups[3], Logger: groups[4], Message: line[len(groups[0]):]}
}

// HasOtherLayout reports whether a text without entries is a server's log all the same.
func HasOtherLayout(text []byte) bool {
	return slices.ContainsFunc([]string{"puppetserver", "qtp", "jruby-"}, func(sign string) bool { return bytes.Contains(text, []byte(sign)) }) &&
		slices.ContainsFunc([]string{"Puppet Compiled ", "Initializing the JRuby service"}, func(sign string) bool { return bytes.Contains(text, []byte(sign)) })
}
