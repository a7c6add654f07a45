package jxa

import (
	"maps"
	"slices"

	"tart-remote/internal/standin/screen"
)

func init() {
	export(appKit, map[string]any{
		"NSPasteboard": &nsPasteboard{}, "NSPasteboardItem": nsPasteboardItem{}, "NSPasteboardTypeString": nsString(screen.PlainText),
	})
}

// nsPasteboard takes nothing from a process that has not cleared it first.
type nsPasteboard struct{ owned bool }

func (p *nsPasteboard) GeneralPasteboard() *nsPasteboard { return p }

func (*nsPasteboard) ChangeCount() uint64 { return uint64(desktop().Copies) }

func (p *nsPasteboard) ClearContents() uint64 {
	check(windowServer().CopyItems(nil))
	p.owned = true
	return p.ChangeCount()
}

// PrepareForNewContentsWithOptions is ClearContents, as there is no other device to keep the contents from.
func (p *nsPasteboard) PrepareForNewContentsWithOptions(uint64) uint64 { return p.ClearContents() }

func (*nsPasteboard) PasteboardItems() nsArray {
	check(windowServer().AwaitPromised())
	items := nsArray{}
	for _, item := range desktop().Pasteboard {
		items = append(items, nsPasteboardItem(item))
	}
	return items
}

func (*nsPasteboard) StringForType(kind nsString) any {
	check(windowServer().AwaitPromised())
	for _, item := range desktop().Pasteboard {
		if data, ok := item[string(kind)]; ok {
			return nsString(data)
		}
	}
	return nil
}

func (p *nsPasteboard) SetStringForType(text, kind nsString) bool {
	return p.SetDataForType(nsData(text), kind)
}

func (p *nsPasteboard) SetDataForType(data nsData, kind nsString) bool {
	items := desktop().Pasteboard
	if len(items) == 0 {
		items = []screen.Item{{}}
	}
	items[0][string(kind)] = data
	return p.owned && windowServer().CopyItems(items) == nil
}

func (p *nsPasteboard) WriteObjects(objects nsArray) bool {
	items := desktop().Pasteboard
	for _, object := range objects {
		item, ok := object.(nsPasteboardItem)
		if !ok {
			return false
		}
		items = append(items, screen.Item(item))
	}
	return p.owned && windowServer().CopyItems(items) == nil && (promisedBy == nil || windowServer().Promise() == nil)
}

type nsPasteboardItem screen.Item

func (nsPasteboardItem) Alloc() nsPasteboardItem  { return nsPasteboardItem{} }
func (i nsPasteboardItem) Init() nsPasteboardItem { return i }

func (i nsPasteboardItem) Types() nsArray {
	var types nsArray
	for _, kind := range slices.Sorted(maps.Keys(i)) {
		types = append(types, nsString(kind))
	}
	return types
}

func (i nsPasteboardItem) DataForType(kind nsString) any {
	if data, ok := i[string(kind)]; ok {
		return nsData(data)
	}
	return nil
}

func (i nsPasteboardItem) SetDataForType(data nsData, kind nsString) bool {
	i[string(kind)] = data
	return true
}

func (i nsPasteboardItem) SetStringForType(text, kind nsString) bool {
	return i.SetDataForType(nsData(text), kind)
}
