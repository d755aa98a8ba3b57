// Package puppet reads the files that Puppet and OpenVox write.
package puppet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most that one input may hold after decompression.
const MaxSize = 64 << 20

var (
	// ErrTooLarge marks an input that is over one of the limits.
	ErrTooLarge = errors.New("it is over the limit")
	// ErrOverMaxSize is the one for [MaxSize].
	ErrOverMaxSize = fmt.Errorf("%w of 64 MiB after decompression", ErrTooLarge)

	// ErrEmpty marks an input that holds nothing but white space.
	ErrEmpty = errors.New("it is empty")

	// foreignLineEnd includes the doubled CR of a CRLF file that was converted once more.
	foreignLineEnd = regexp.MustCompile(`\r(?:\r?\n)?`)
)

// ReadFileText is [ReadText] on the file at path. It leaves the file closed for
// the parsing, because on Windows an open handle blocks the agent's rename.
func ReadFileText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var raw bytes.Buffer
	if info, err := file.Stat(); err == nil {
		raw.Grow(int(min(info.Size(), MaxSize)) + bytes.MinRead)
	}
	return readText(&raw, file)
}

// ReadText returns an input as UTF-8 with LF line ends, whether it was gzipped or
// not and whatever its byte-order mark.
func ReadText(input io.Reader) ([]byte, error) { return readText(new(bytes.Buffer), input) }

func readText(raw *bytes.Buffer, input io.Reader) ([]byte, error) {
	if _, err := Unpack(raw, input); err != nil {
		return nil, err
	}
	return Text(raw.Bytes())
}

// Unpack is the first half of [ReadText]: it copies an input, gzipped or not, and returns its size.
func Unpack(into io.Writer, input io.Reader) (int64, error) {
	buffered := bufio.NewReader(input)
	input = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return 0, describeReadError(err)
		}
		input = unzipped
	}
	size, err := io.Copy(into, io.LimitReader(input, MaxSize+1))
	if size > MaxSize {
		return 0, ErrOverMaxSize
	}
	return size, describeReadError(err)
}

// Text is the second half of [ReadText].
func Text(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return nil, fmt.Errorf("decode text: %w", err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, ErrEmpty
	}
	if bytes.IndexByte(text, '\r') >= 0 { // Replacing copies the text even if nothing matches.
		text = foreignLineEnd.ReplaceAllLiteral(text, []byte("\n"))
	}
	return text, nil
}

func describeReadError(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return cutOff("the data ends early")
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return fmt.Errorf("it is damaged (%w): copy it again", err)
	}
	return err
}

func cutOff(sign string) error {
	return fmt.Errorf("it is cut off (%s): copy the whole file again", sign)
}
