package read

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/dendra/dendra/tensor/table"
)

// sheetHead is the number of rows from which a sheet's width and its cells' formats are found.
const sheetHead = 250

// openWorkbook reads a sheet as delimited text, so that titles, headers and missing values are
// found in one way.
func (f *file) openWorkbook(c *content) (err error) {
	defer guard("xlsx", &err)
	whole, err := c.random()
	if err != nil {
		return err
	}
	limit := unpackedLimit(max(f.taken.n, f.input.known.Size()))
	if err := checkArchive(whole, limit); err != nil {
		return err
	}
	book, err := excelize.OpenReader(whole, excelize.Options{UnzipSizeLimit: limit})
	if book != nil {
		f.release = book.Close
	}
	if err != nil {
		return errDamaged("xlsx", err)
	}
	name, err := f.chooseSheet(book)
	if err != nil {
		return err
	}
	text, err := newSheetText(book, name, limit)
	if err != nil {
		return err
	}
	f.release = func() error { return errors.Join(text.rows.Close(), book.Close()) }
	f.place, f.report.Format = "row", "xlsx, sheet "+table.Quote(name)
	h, err := f.readHead(text)
	if err != nil {
		return err
	}
	return f.openDelimited(h, dialect{delimiter: '\t', sheet: true})
}

func checkArchive(whole *io.SectionReader, limit int64) error {
	archive, err := zip.NewReader(whole, whole.Size())
	if err != nil {
		return errDamaged("xlsx", err)
	}
	left, workbook := uint64(limit), false
	for _, member := range archive.File {
		if member.UncompressedSize64 > left {
			return errUnpacked
		}
		left, workbook = left-member.UncompressedSize64, workbook || strings.HasSuffix(strings.ToLower(member.Name), "workbook.xml")
	}
	if !workbook {
		return errors.New("this zip archive is not an xlsx workbook; unpack it, or save it as xlsx or CSV")
	}
	return nil
}

func (f *file) chooseSheet(book *excelize.File) (string, error) {
	names := book.GetSheetList()
	if given := f.options.Sheet; given != "" {
		if at := table.NewFinder(names).Find(given); at >= 0 {
			return names[at], nil
		} else if n, err := strconv.Atoi(given); err == nil && n >= 1 && n <= len(names) {
			return names[n-1], nil
		}
		return "", fmt.Errorf("--sheet: there is no sheet %s; the sheets are %s", table.Quote(given), table.List(names, 12))
	}
	if len(names) == 0 {
		return "", errEmpty
	} else if len(names) == 1 {
		return names[0], nil
	}
	chosen := max(0, slices.IndexFunc(names, func(name string) bool {
		visible, _ := book.GetSheetVisible(name)
		rows, _ := firstRows(book, name, 30, true)
		return visible && len(slices.DeleteFunc(rows, func(row []string) bool { return len(row) < 2 })) > 2
	}))
	f.notef("read the sheet %s; --sheet picks another of %s", table.Quote(names[chosen]), table.List(names, 6))
	return names[chosen], nil
}

// firstRows returns a sheet's first cells, as they are stored or as they are shown.
func firstRows(book *excelize.File, sheet string, n int, stored bool) (all [][]string, err error) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return nil, errDamaged("xlsx", err)
	}
	defer rows.Close()
	for len(all) < n && rows.Next() {
		row, err := rows.Columns(excelize.Options{RawCellValue: stored})
		if err != nil {
			return nil, errDamaged("xlsx", err)
		}
		all = append(all, row)
	}
	return all, nil
}

// sheetText reads a sheet as rows of equal width, with tabs between the cells. It takes the stored
// values, since those that are shown are rounded.
type sheetText struct {
	rows *excelize.Rows
	// convert holds, for each column, what turns a stored number back into a date or a truth value.
	convert []func(stored string) string
	// left is the number of bytes that may still be given.
	left int64
	// blank counts the empty rows that are held back, since those below the table are not part of it.
	blank  int
	buffer bytes.Buffer
	writer *csv.Writer
}

func newSheetText(book *excelize.File, sheet string, limit int64) (*sheetText, error) {
	stored, err := firstRows(book, sheet, sheetHead, true)
	if err != nil {
		return nil, err
	}
	shown, err := firstRows(book, sheet, sheetHead, false)
	if err != nil {
		return nil, err
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, errDamaged("xlsx", err)
	}
	t := &sheetText{left: limit}
	for i, row := range stored[:min(len(stored), len(shown))] {
		for len(t.convert) < len(row) {
			t.convert = append(t.convert, nil)
		}
		for j, cell := range row[:min(len(row), len(shown[i]))] {
			if text := shown[i][j]; text == cell || t.convert[j] != nil {
				continue
			} else if text == "TRUE" || text == "FALSE" {
				t.convert[j] = truthText
			} else if isDate(text) {
				t.convert[j] = dateText(properties.Date1904 != nil && *properties.Date1904)
			}
		}
	}
	t.writer = csv.NewWriter(&t.buffer)
	t.writer.Comma = '\t'
	if t.rows, err = book.Rows(sheet); err != nil {
		return nil, errDamaged("xlsx", err)
	}
	return t, nil
}

func truthText(stored string) string {
	switch stored {
	case "0":
		return "FALSE"
	case "1":
		return "TRUE"
	}
	return stored
}

func dateText(from1904 bool) func(string) string {
	return func(stored string) string {
		if days, err := strconv.ParseFloat(stored, 64); err == nil && days < 3e6 {
			if t, err := excelize.ExcelDateToTime(days, from1904); err == nil {
				return timeText(t)
			}
		}
		return stored
	}
}

func timeText(t time.Time) string {
	return strings.TrimSuffix(t.Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}

func (t *sheetText) Read(p []byte) (n int, err error) {
	defer guard("xlsx", &err)
	for t.buffer.Len() < len(p) && t.rows.Next() {
		row, err := t.rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return 0, errDamaged("xlsx", err)
		}
		if len(row) == 0 {
			t.blank++
			continue
		}
		for ; t.blank > 0; t.blank-- {
			if err := t.write(nil); err != nil {
				return 0, err
			}
		}
		if err := t.write(row); err != nil {
			return 0, err
		}
	}
	if err := t.rows.Error(); err != nil {
		return 0, errDamaged("xlsx", err)
	}
	return t.buffer.Read(p)
}

func (t *sheetText) write(row []string) error {
	for j, convert := range t.convert {
		if j == len(row) {
			row = append(row, "")
		} else if convert != nil {
			row[j] = convert(row[j])
		}
	}
	before := t.buffer.Len()
	err := t.writer.WriteAll([][]string{row})
	if t.left -= int64(t.buffer.Len() - before); t.left < 0 {
		return errUnpacked
	}
	return err
}
