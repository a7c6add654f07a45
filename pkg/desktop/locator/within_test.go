package locator_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/locator"
)

// layouts give the nodes of the ith person. action gives that person's button, if there is one.
var layouts = map[string]func(i int, name string, action func(x, y int) []*node) []*node{
	"table rows": func(i int, name string, action func(x, y int) []*node) []*node {
		return []*node{row(group(api.RoleCell, "", text(name, 0, 30*i)), cell("active", 100, 30*i), el(api.RoleCell, "", 200, 30*i, action(200, 30*i)...))}
	},
	"bare cells": func(i int, name string, action func(x, y int) []*node) []*node {
		return append([]*node{cell(name, 0, 30*i), cell("active", 100, 30*i)}, action(200, 30*i)...)
	},
	"nameless rows": func(i int, name string, action func(x, y int) []*node) []*node {
		return []*node{box(append(action(100, 30*i), text(name, 0, 30*i))...)}
	},
	"nameless rows that start with the button": func(i int, name string, action func(x, y int) []*node) []*node {
		buttons := action(0, 30*i)
		return []*node{box(append(buttons, text(name, 100*len(buttons), 30*i))...)}
	},
	"flat rows": func(i int, name string, action func(x, y int) []*node) []*node {
		return append([]*node{text(name, 0, 30*i), text("active", 100, 30*i)}, action(200, 30*i)...)
	},
	"flat rows aligned right": func(i int, name string, action func(x, y int) []*node) []*node {
		return append([]*node{sized(text(name, i%50, 30*i), 80-i%50, 20)}, action(200, 30*i)...)
	},
	"flat cards": func(i int, name string, action func(x, y int) []*node) []*node {
		return append([]*node{heading(name, 0, 100*i), text("active", 0, 100*i+30)}, action(0, 100*i+60)...)
	},
	"flat cards whose titles wrap": func(i int, name string, action func(x, y int) []*node) []*node {
		return append([]*node{sized(text(name, 0, 100*i), 80, 20+22*(i%2))}, action(0, 100*i+60)...)
	},
	"flat cards in a grid": func(i int, name string, action func(x, y int) []*node) []*node {
		return append([]*node{heading(name, i%3*200, i/3*100)}, action(i%3*200, i/3*100+60)...)
	},
	"cards side by side": func(i int, name string, action func(x, y int) []*node) []*node {
		return []*node{sized(box(append([]*node{text(name, 200*i, 0)}, action(200*i+100, 0)...)...), 190, 20)}
	},
	"cards named after their first text": func(i int, name string, action func(x, y int) []*node) []*node {
		return []*node{group(api.RoleText, "", append([]*node{heading(name, 0, 100*i)}, action(0, 100*i+60)...)...)}
	},
	"named groups": func(i int, name string, action func(x, y int) []*node) []*node {
		return []*node{group("", name, append([]*node{text(name, 0, 100*i)}, action(0, 100*i+60)...)...)}
	},
}

func people(layout string, names []string, hasButton func(i int) bool) (nodes []*node) {
	for i, name := range names {
		nodes = append(nodes, layouts[layout](i, name, func(x, y int) []*node {
			if !hasButton(i) {
				return nil
			}
			return []*node{button("Delete#"+name, x, y)}
		})...)
	}
	return nodes
}

func TestInPicksItsOwnRowsButtonOrNone(t *testing.T) {
	names := []string{"Bob", "Bobby", "Bob Smith", "Rob"}
	wrappers := map[string]func(...*node) *node{
		"a page": page, "a box": box,
		"a section": func(nodes ...*node) *node { return page(group(api.RoleText, "", nodes...)) },
	}
	for layout := range layouts {
		for wrapper, wrap := range wrappers {
			if layout == "flat cards in a grid" && wrapper == "a box" {
				continue // only a page keeps the order of its cards
			}
			for buttons := range 1 << len(names) {
				has := func(i int) bool { return buttons>>i&1 == 1 }
				tree := window(wrap(people(layout, names, has)...))
				for i, name := range names {
					want := map[bool]string{true: name}[has(i)]
					if !assert.Equal(t, want, find(tree, api.Locator{Label: "Delete", In: name}), "%s in %s, buttons %04b, --in %s", layout, wrapper, buttons, name) {
						return
					}
				}
			}
		}
	}
}

func TestIn(t *testing.T) {
	alice := func() *node { return row(cell("Alice", 200, 100), button("Delete#alice", 300, 100)) }
	bob := func() *node { return row(cell("Bob", 200, 130)) }
	for name, c := range map[string]struct {
		tree *locator.Tree
		want string
	}{
		"a title does not widen a row":        {titled("Bob", alice(), row(cell("Bob", 200, 130), button("Delete#bob", 300, 130))), "bob"},
		"nor one that has no button":          {titled("Bob", alice(), bob()), ""},
		"nor does a list's selection":         {window(valued(group(api.RoleList, "", alice(), bob()), "Bob")), ""},
		"a search box names no row":           {window(box(valued(field("", 200, 0), "Bob"), alice())), ""},
		"a toolbar is in no row":              {window(button("Delete#tool", 0, 0), box(cell("Alice", 0, 50), cell("Bob", 0, 80))), ""},
		"a sidebar is not in the row next to": {window(text("Bob", 0, 100), box(alice(), row(cell("Eve", 200, 130), button("Delete#eve", 300, 130)))), "alice eve"},
		"a message of two lines": {window(button("Delete#outer", 0, 0),
			group(api.RoleDialog, "", text("Remove Bob?", 0, 100), text("It is final.", 0, 130), button("Delete#inner", 0, 160))), "inner"},
		"a subheading": {window(page(sized(heading("Bob", 0, 0), 80, 28), heading("Account", 0, 40), button("Delete#bob", 0, 70),
			sized(heading("Eve", 0, 100), 80, 28), button("Delete#eve", 0, 140))), "bob"},
		"a line that only one card has": {window(page(heading("One", 0, 0), text("Bob", 0, 30), heading("Two", 0, 60), button("Delete#two", 0, 90))), ""},
		"buttons that may come first": {window(page(button("Delete#alice", 0, 0), text("Alice", 0, 30), button("Delete#bob", 0, 60), text("Bob", 0, 90),
			button("Delete#eve", 0, 120), text("Eve", 0, 150))), "bob eve"},
	} {
		assert.Equal(t, c.want, find(c.tree, api.Locator{Label: "Delete", In: "Bob"}), name)
	}
}

func TestEverySuggestedLocatorPicksItsNode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	roles, labels := append(api.Roles(), "", "", ""), []string{"", "", "Bob", "Bob Smith", "Delete", "delete…", "1"}
	var grow func(depth int) *node
	grow = func(depth int) *node {
		n := el(roles[random.IntN(len(roles))], labels[random.IntN(len(labels))], 90*random.IntN(4), 25*random.IntN(6))
		n.Identity, n.Inline, n.Popup = fmt.Sprint(random.Int()), random.IntN(5) == 0, random.IntN(20) == 0
		for range random.IntN(depth + 1) {
			n.Children = append(n.Children, grow(depth-1))
		}
		return n
	}
	for range 300 {
		tree := window(grow(3), page(grow(3), grow(2)))
		find := func(l api.Locator) []*node { return tree.Find(desktop.Query{Locator: l}) }
		for _, n := range slices.Concat(find(api.Locator{Label: "Delete"}), find(api.Locator{Role: api.RoleButton})) {
			l := tree.LocatorFor(n, find)
			require.True(t, l.HasName(), "%s %q", n.Role, n.Label)
			matches := find(l)
			if l.Nth > 0 {
				matches = matches[l.Nth-1 : l.Nth]
			}
			require.Equal(t, n.Identity, identities(matches), l.Flags())
		}
	}
}

func BenchmarkFiveThousandRows(b *testing.B) {
	names := make([]string, 5000)
	for i := range names {
		names[i] = fmt.Sprint("User ", i)
	}
	for _, layout := range []string{"table rows", "flat rows", "flat cards"} {
		for _, in := range []string{"User 4000", "active"} {
			b.Run(layout+"/"+in, func(b *testing.B) {
				for b.Loop() {
					nodes := people(layout, names, func(int) bool { return true })
					find(window(page(nodes...)), api.Locator{Label: "Delete", In: in})
				}
			})
		}
	}
	b.Run("captions", func(b *testing.B) {
		for b.Loop() {
			var nodes []*node
			for i, name := range names {
				nodes = append(nodes, text(name, 0, 30*i), field("", 100, 30*i), check("", 200, 30*i))
			}
			window(page(nodes...))
		}
	})
}
