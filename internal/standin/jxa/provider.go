package jxa

import (
	"time"

	"github.com/dop251/goja"

	"tart-remote/internal/standin/screen"
	"tart-remote/internal/standin/tool"
)

func init() {
	export(foundation, map[string]any{"NSRunLoop": nsRunLoop{}, "NSDate": nsDate{}})
}

// dataProvider is a script's own class that implements NSPasteboardItemDataProvider.
type dataProvider struct {
	provide func(item nsPasteboardItem, kind nsString)
}

func (p dataProvider) Alloc() dataProvider { return p }
func (p dataProvider) Init() dataProvider  { return p }

func (b *bridge) registerSubclass(class *goja.Object) {
	var implementation goja.Callable
	if method, ok := class.Get("methods").ToObject(b.js).Get("pasteboard:item:provideDataForType:").(*goja.Object); ok {
		implementation, _ = goja.AssertFunction(method.Get("implementation"))
	}
	if implementation == nil {
		check(tool.Unmodelled("a subclass that is no data provider"))
	}
	export(foundation, map[string]any{class.Get("name").String(): dataProvider{func(item nsPasteboardItem, kind nsString) {
		must(implementation(goja.Undefined(), b.object(&nsPasteboard{}), b.object(item), b.object(kind)))
	}}})
}

// promisedBy is the provider of the text of the item that the script has made, if it has one.
var promisedBy *dataProvider

func (nsPasteboardItem) SetDataProviderForTypes(provider dataProvider, kinds nsArray) bool {
	if len(kinds) != 1 || kinds[0] != nsString(screen.PlainText) {
		check(tool.Unmodelled("a promise of %v", kinds))
	}
	promisedBy = &provider
	return true
}

type nsDate struct{ time.Time }

func (nsDate) DateWithTimeIntervalSinceNow(seconds float64) nsDate {
	return nsDate{time.Now().Add(time.Duration(seconds * float64(time.Second)))}
}

// nsRunLoop is the only place in which a provider is called.
type nsRunLoop struct{}

func (l nsRunLoop) CurrentRunLoop() nsRunLoop { return l }

func (nsRunLoop) RunUntilDate(end nsDate) {
	for ; time.Now().Before(end.Time); time.Sleep(10 * time.Millisecond) {
		if must(windowServer().Wanted()) {
			item := nsPasteboardItem{}
			promisedBy.provide(item, screen.PlainText)
			check(windowServer().Provide(item[screen.PlainText]))
		}
	}
}
