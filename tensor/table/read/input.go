package read

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// input is the bytes of a file, a pipe or a sample.
type input struct {
	// known is what can be read any number of times: all but the rest of a long pipe.
	known *io.SectionReader
	rest  io.Reader
	// credit names the makers of a sample.
	credit string
	close  func() error
}

// pipeBuffer is the size up to which a pipe is as good as a file.
const pipeBuffer = 8 << 20

func inMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func openInput(path string, stdin io.Reader) (*input, error) {
	in := &input{rest: stdin, close: func() error { return nil }}
	if name, ok := strings.CutPrefix(path, samplePrefix); ok {
		text, credit, err := sample(name)
		in.known, in.rest, in.credit = inMemory([]byte(text)), nil, credit
		return in, err
	}
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		in.rest, in.close = f, f.Close
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			in.known, in.rest = io.NewSectionReader(f, 0, info.Size()), nil
			return in, nil
		}
	} else if stdin == nil {
		in.rest = os.Stdin
	}
	start, err := io.ReadAll(io.LimitReader(in.rest, pipeBuffer))
	if err != nil {
		_ = in.close()
		return nil, err
	}
	if in.known = inMemory(start); len(start) < pipeBuffer {
		in.rest = nil
	}
	return in, nil
}

// content is an input from its start, unpacked.
type content struct {
	*bufio.Reader
	// whole is nil unless the content can be read at any place.
	whole *io.SectionReader
	// taken counts the bytes that were read from the input.
	taken *counter
}

func (in *input) content() (*content, error) {
	c := &content{whole: in.known, taken: &counter{Reader: io.NewSectionReader(in.known, 0, in.known.Size())}}
	if in.rest != nil {
		c.whole, c.taken.Reader = nil, io.MultiReader(c.taken.Reader, in.rest)
	}
	if c.Reader = bufio.NewReader(c.taken); !c.startsWith("\x1f\x8b") {
		return c, nil
	}
	unpacked, err := gzip.NewReader(c.Reader)
	if err != nil {
		return nil, errGzip(err)
	}
	c.whole, c.Reader = nil, bufio.NewReader(&unpacker{counter{Reader: unpacked}, c.taken})
	return c, nil
}

func (c *content) startsWith(prefixes ...string) bool {
	start, _ := c.Peek(8) // an error comes back with the next read
	for _, prefix := range prefixes {
		if bytes.HasPrefix(start, []byte(prefix)) {
			return true
		}
	}
	return false
}

// random returns the content for reading at any place. That of a pipe is held in memory.
func (c *content) random() (*io.SectionReader, error) {
	if c.whole != nil {
		return c.whole, nil
	}
	data, err := io.ReadAll(c)
	return inMemory(data), err
}

// text returns the content as UTF-8. A byte-order mark overrides the named encoding.
func (c *content) text(name string) (io.Reader, error) {
	const mark = "\ufeff"
	named, err := htmlindex.Get(cmp.Or(name, "utf-8"))
	if err != nil {
		return nil, err
	}
	if c.startsWith(mark) {
		_, err := c.Discard(len(mark))
		return c, err
	} else if named == unicode.UTF8 && !c.startsWith("\xff\xfe", "\xfe\xff") {
		return c, nil // the parsers check it, and know the line
	}
	return transform.NewReader(c, unicode.BOMOverride(named.NewDecoder())), nil
}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

// unpacker limits what gzip gives, and keeps a file that is cut short from seeming to end.
type unpacker struct {
	out counter
	in  *counter
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.out.Read(p)
	if u.out.n > unpackedLimit(u.in.n) {
		return 0, errUnpacked
	} else if err != nil && !errors.Is(err, io.EOF) {
		return n, errGzip(err)
	}
	return n, err
}

func errGzip(cause error) error {
	return fmt.Errorf("the gzip data is damaged or cut short (%s)", cause.Error())
}
