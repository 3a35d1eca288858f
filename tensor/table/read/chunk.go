package read

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"
)

// chunkSize is the usual size of a block's text. With its cells it fits a core's cache.
const chunkSize = 256 << 10

// chunker cuts text into pieces that hold whole rows.
type chunker struct {
	text io.Reader
	size int
	// cut returns the length of the whole rows that its argument starts with.
	cut  func([]byte) int
	rest []byte
	done bool
}

func (c *chunker) fetch(b *block) error {
	text, end := append(b.text[:0], c.rest...), 0
	for size := c.size; end == 0; size = len(text) {
		if len(text) > MaxRowSize {
			return errRow
		}
		var err error
		if !c.done {
			if text, c.done, err = readMore(c.text, text, size); err != nil {
				return err
			}
		}
		if c.done && len(text) == 0 {
			return io.EOF
		} else if c.done {
			text = endLine(text)
			end = len(text)
		} else {
			end = c.cut(text)
		}
	}
	c.rest = append(c.rest[:0], text[end:]...)
	b.text = slices.Grow(text[:end], padding)
	return nil
}

// readMore appends n bytes, or what is left.
func readMore(r io.Reader, text []byte, n int) (_ []byte, done bool, err error) {
	text = slices.Grow(text, n+padding)
	got, err := io.ReadFull(r, text[len(text):len(text)+n])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		done, err = true, nil
	}
	return text[:len(text)+got], done, err
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// endLine gives the last line an end.
func endLine(text []byte) []byte {
	if len(text) > 0 && !isLineEnd(text[len(text)-1]) {
		return append(text, '\n')
	}
	return text
}

// cutLines returns the length of the whole lines in text. It never parts a CR from its LF.
func cutLines(text []byte) int {
	return bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1
}

// afterLineEnd returns the position after the LF, CR or CRLF at text[at].
func afterLineEnd(text []byte, at int) int {
	if text[at] == '\r' && at+1 < len(text) && text[at+1] == '\n' {
		return at + 2
	}
	return at + 1
}

// nextLine splits off the first line.
func nextLine(text []byte) (line, rest []byte) {
	for from := 0; from < len(text); from += 256 {
		// A short window keeps the search for an LF from running through a file that has only CRs.
		window := text[from:min(from+256, len(text))]
		end := bytes.IndexByte(window, '\n')
		if end >= 0 {
			window = window[:end]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			return text[:from+end], text[afterLineEnd(text, from+end):]
		}
	}
	return text, nil
}

func countLines(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

// eachLine passes the lines that are neither blank nor comments to use.
func (b *block) eachLine(comment byte, use func(line []byte) error) error {
	for rest := b.text; len(rest) > 0; b.lines++ {
		var line []byte
		line, rest = nextLine(rest)
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == comment {
			continue
		}
		if !utf8.Valid(line) {
			return errEncoding
		}
		if err := use(line); err != nil {
			return err
		}
	}
	return nil
}

var errEncoding = errors.New("the text is not UTF-8; name its encoding, as in --encoding windows-1252")

// validPrefix returns the length of the UTF-8 that text starts with.
func validPrefix(text []byte) int {
	if utf8.Valid(text) {
		return len(text)
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			return at
		}
		at += size
	}
}

// sparseChunkSize keeps a block to a few million cells where a row of two bytes can stand for many.
func sparseChunkSize(columns int) int { return min(chunkSize, max(4<<20/columns, 64)) }
