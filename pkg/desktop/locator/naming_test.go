package locator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/locator"
)

func TestTheRobustLocatorIsTheLeastLikelyToPickAnotherControlLater(t *testing.T) {
	identified := func(n *node, id string) *node { return with(n, func(n *node) { n.ID = id }) }
	// table gives each row a button. That of the last row is the one to name.
	table := func(rows ...[]string) *locator.Tree {
		var nodes []*node
		for y, texts := range rows {
			var cells []*node
			for x, text := range texts {
				cells = append(cells, cell(text, 100*x, 30*y))
			}
			nodes = append(nodes, row(append(cells, button("Delete", 500, 30*y))...))
		}
		last := nodes[len(nodes)-1].Children
		last[len(last)-1].Identity = "it"
		return window(page(nodes...))
	}
	twins := func(id string) *locator.Tree {
		return window(button("Go", 0, 0), identified(button("Go#it", 0, 30), id))
	}
	for name, c := range map[string]struct {
		tree    *locator.Tree
		want    string
		fragile bool
	}{
		"the only row":           {table([]string{"Bob"}), "--text Delete --role button --in Bob", false},
		"a number and a status":  {table([]string{"1", "On", "Al"}, []string{"2", "On", "Cy"}, []string{"3", "Off", "Bob"}), "--text Delete --role button --in Bob", false},
		"a time":                 {table([]string{"09:15", "Al"}, []string{"09:40", "Bob"}), "--text Delete --role button --in Bob", false},
		"rows with only numbers": {table([]string{"1"}, []string{"2"}), "--text Delete --role button --in 2", true},
		"equal rows":             {table([]string{"Bob"}, []string{"Bob"}), "--text Delete --role button --nth 2", true},
		"a count":                {window(el(api.RoleLink, "Inbox (3)#it", 0, 0)), "--contains Inbox --role link", true},
		"a count to act on":      {window(button("Delete (3)#it", 0, 0)), "--text 'Delete (3)' --role button", false},
		"a number in brackets":   {window(el(api.RoleLink, "Order (1742)#it", 0, 0)), "--contains Order --role link", true},
		"an age":                 {window(el(api.RoleLink, "Bob, 5 min ago#it", 0, 0)), "--contains Bob --role link", true},
		"one row with a number":  {table([]string{"17"}), "--text Delete --role button --in 17", true},
		"a number that names":    {window(button("Delete invoice 41#it", 0, 0)), "--text 'Delete invoice 41' --role button", false},
		"a time that is chosen":  {window(button("Book 10:30#it", 0, 0)), "--text 'Book 10:30' --role button", false},
		"a written identifier":   {twins("goBack"), "--role button --id goBack", false},
		"a numbered identifier":  {twins("go-2"), "--text Go --role button --nth 2", true},
		"a framework's":          {twins(":rb:"), "--text Go --role button --nth 2", true},
	} {
		search := func(l api.Locator) []*node { return c.tree.Find(desktop.Query{Locator: l}) }
		naming := c.tree.RobustLocator(c.tree.ByIdentity("it"), search, false)
		assert.Equal(t, c.want, naming.Locator.Flags(), name)
		assert.Equal(t, naming.Locator.ID, c.tree.LocatorFor(c.tree.ByIdentity("it"), search).ID, "an error suggests no other identifier: %s", name)
		assert.Equal(t, c.fragile, naming.Fragile != "", name)
	}
}

func TestARowIsNamedAlikeInATraceAndInAnError(t *testing.T) {
	remove := with(button("Delete#it", 500, 30), func(n *node) { n.ID = "lastDelete" })
	tree := window(page(
		row(cell("Al", 0, 0), cell("Alfred", 100, 0), button("Delete", 500, 0)),
		row(cell("Bob", 0, 30), cell("Bob", 100, 30), remove),
	))
	search := func(l api.Locator) []*node { return tree.Find(desktop.Query{Locator: l}) }
	naming := tree.RobustLocator(tree.ByIdentity("it"), search, false)
	assert.Equal(t, "--text Delete --role button --in Bob", naming.Locator.Flags())
	assert.Equal(t, "--text Bob --nth 1", naming.Anchor.Flags(), "a text that shows twice is expected too")
	assert.Equal(t, "--text Delete --in Bob", tree.LocatorFor(tree.ByIdentity("it"), search).Flags())
}
