package atspi

import (
	"context"

	"golang.org/x/sync/errgroup"

	"tart-remote/internal/helper/tree"
)

func (r *reader) addChildren(ctx context.Context, o object, it *item, set states) {
	const few = 50
	var count int32
	if set.any(stateManages) {
		count = optional(property[int32](ctx, o, "Accessible", "ChildCount"))
	}
	if count > few {
		it.Children = childrenAt(ctx, o, r.visibleCells(ctx, o, count))
	} else {
		it.Children = optional(call[[]reference](ctx, o, "Accessible.GetChildren"))
	}
	if it.Cut = len(it.Children) > tree.MaxChildren; it.Cut {
		it.Children = it.Children[:tree.MaxChildren]
	}
}

// visibleCells picks a long table's headers, and its cells from the row at the top
// of its frame to the row at the bottom. Listing them all can take an app minutes.
func (r *reader) visibleCells(ctx context.Context, table object, count int32) (indexes []int32) {
	const step, tries = 12, 8 // enough points to get past a header or a scroll bar
	frame := extents(ctx, table)
	probe := func(y, direction int, otherwise int32) int32 {
		for try := range tries {
			x, y := int32(frame.X+step), int32(y+direction*(1+step*try))
			cell := optional(call[reference](ctx, table, "Component.GetAccessibleAtPoint", x, y, onScreen))
			if cell.App == "" || cell.Path == nullPath {
				continue
			}
			if index, err := call[int32](ctx, r.object(cell), "Accessible.GetIndexInParent"); err == nil && index >= 0 {
				return index
			}
		}
		return otherwise
	}
	columns := max(optional(property[int32](ctx, table, "Table", "NColumns")), 1)
	first, last := probe(frame.Y, 1, 0)-columns, probe(frame.Y+frame.Height, -1, count)+2*columns
	for i := int32(0); i < min(last, count) && len(indexes) <= tree.MaxChildren; i++ {
		if i == columns {
			i = max(i, first)
		}
		indexes = append(indexes, i)
	}
	return indexes
}

const nullPath = "/org/a11y/atspi/null"

func childrenAt(ctx context.Context, parent object, indexes []int32) []reference {
	children := make([]reference, len(indexes))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, index := range indexes {
		group.Go(func() (err error) {
			children[i], err = call[reference](ctx, parent, "Accessible.GetChildAtIndex", index)
			return err
		})
	}
	_ = group.Wait() // a cell that is missing fails its description, which marks the walk as cut
	return children
}
