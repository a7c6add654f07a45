package jxa

import (
	"encoding/base64"
	"io"
	"os"
	"unicode/utf8"

	"tart-remote/internal/standin/tool"
)

const utf8Encoding uint64 = 4

func init() {
	export(foundation, map[string]any{
		"NSString": nsString(""), "NSData": nsData{}, "NSNumber": nsNumber{}, "NSDictionary": nsDictionary{}, "NSFileHandle": nsFileHandle{},
		"NSUTF8StringEncoding": utf8Encoding,
		"NSMakeRange":          func(location, length int) nsRange { return nsRange{location, length} },
	})
}

type nsString string

func (nsString) Alloc() nsString { return "" }

func (nsString) InitWithDataEncoding(data nsData, encoding uint64) any {
	if encoding != utf8Encoding {
		check(tool.Unmodelled("the string encoding %d", encoding))
	}
	if !utf8.Valid(data) {
		return nil
	}
	return nsString(data)
}

func (s nsString) DataUsingEncoding(encoding uint64) nsData {
	if encoding != utf8Encoding {
		check(tool.Unmodelled("the string encoding %d", encoding))
	}
	return nsData(s)
}

type nsData []byte

func (nsData) Alloc() nsData { return nil }

func (nsData) InitWithBase64EncodedStringOptions(text nsString, _ uint64) any {
	data, err := base64.StdEncoding.DecodeString(string(text))
	if err != nil {
		return nil
	}
	return nsData(data)
}

func (d nsData) Base64EncodedStringWithOptions(uint64) nsString {
	return nsString(base64.StdEncoding.EncodeToString(d))
}

type nsNumber struct{ value any }

func (nsNumber) NumberWithBool(value bool) nsNumber { return nsNumber{value} }

type nsArray []any

func (a nsArray) Count() uint64 { return uint64(len(a)) }

func (a nsArray) ObjectAtIndex(i int) any {
	if i < 0 || i >= len(a) {
		check(tool.Exit(134, "NSRangeException: index %d beyond bounds", i))
	}
	return a[i]
}

type nsDictionary map[string]any

func (nsDictionary) DictionaryWithObjectForKey(value any, key nsString) nsDictionary {
	return nsDictionary{string(key): value}
}

type nsError struct{ description nsString }

func (e nsError) LocalizedDescription() nsString { return e.description }

type nsFileHandle struct{ file *os.File }

func (nsFileHandle) FileHandleWithStandardInput() nsFileHandle  { return nsFileHandle{os.Stdin} }
func (nsFileHandle) FileHandleWithStandardOutput() nsFileHandle { return nsFileHandle{os.Stdout} }

func (h nsFileHandle) ReadDataToEndOfFile() nsData { return must(io.ReadAll(h.file)) }

func (h nsFileHandle) WriteData(data nsData) { must(h.file.Write(data)) }
