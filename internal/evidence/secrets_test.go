package evidence

import (
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func TestASecretIsHiddenHoweverItIsEscaped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune(`abXY19 "'\/+%&<>=é日😀` + "\n")
	for range 500 {
		runes := []rune("Q")
		for range random.IntN(30) {
			runes = append(runes, alphabet[random.IntN(len(alphabet))])
		}
		secret := string(runes) + "Z"
		secrets := NewSecrets([]string{secret})
		asJSON, err := json.Marshal(secret)
		require.NoError(t, err)
		for _, form := range []string{
			secret, url.QueryEscape(secret), url.PathEscape(secret), url.QueryEscape(inLatin1(secret)), html.EscapeString(secret),
			fmt.Sprintf("%q", secret), fmt.Sprintf("%+q", secret), string(asJSON), shellescape.Quote(secret),
		} {
			assert.Regexp(t, `^got ["']?\*\*\*["']? here$`, secrets.Hide("got "+form+" here"), "%q as %s", secret, form)
		}
	}
}

func TestASecretIsHiddenWhereATextWasCutThroughIt(t *testing.T) {
	const secret = "QZ7QZ8QZ9-QZ0QZ1-QZ2QZ3QZ4"
	secrets := NewSecrets([]string{secret})
	for shown := minCutStart; shown <= len(secret); shown++ {
		padding := func(limit int) string { return strings.Repeat(".", limit-shown) }
		assert.NotContains(t, secrets.Hide(fmt.Sprintf("got %.200q", padding(200)+secret)), "Q", shown)
		assert.NotContains(t, secrets.Hide(api.Element{Value: padding(80) + secret + "."}.Summary()), "Q", shown)

		var tail Tail
		fmt.Fprint(&tail, strings.Repeat("earlier\n", 5000), secret, padding(tailSize))
		assert.Equal(t, "…***"+padding(tailSize), tail.Text(secrets), shown)
	}
}

func TestWhatOnlyResemblesASecretStays(t *testing.T) {
	secrets := NewSecrets([]string{"password", "OpenSesame-2024"}, api.DefaultPassword, "guest-pw")
	const text = `text "Password", menuitem "Open…", admin`
	assert.Equal(t, text+" ***", secrets.Hide(text+" guest-pw"))
}

func TestAnErrorLosesItsSecretsAndKeepsItsData(t *testing.T) {
	const secret = "it's-a-token"
	err := api.Errorf(api.TimedOut, "got %q", secret).WithFix("try %s", secret).WithStep(2).WithCandidates([]api.Candidate{
		{Element: api.Element{Role: api.RoleButton, Label: "Copy", ID: secret}, Locator: api.Locator{Label: "Copy", In: secret}},
		{Element: api.Element{Role: api.RoleTextField, Value: secret}, Locator: api.Locator{Label: "Key"}},
	})
	assert.Equal(t, &api.Error{Kind: api.TimedOut, Message: `got "***"`, Fix: "try ***", Step: 2, Candidates: []api.Candidate{
		{Element: api.Element{Role: api.RoleButton, Label: "Copy", ID: "***"}},
		{Element: api.Element{Role: api.RoleTextField, Value: "***"}, Locator: api.Locator{Label: "Key"}},
	}}, NewSecrets([]string{secret}).HideError(err))
	assert.Equal(t, secret, err.Candidates[1].Value, "the original is not changed")
}

func TestAControlHoldsASecretThatItsAppHasReshaped(t *testing.T) {
	field := func(value string, states ...api.ElementState) api.Element {
		return api.Element{Role: api.RoleTextField, Value: value, States: states}
	}
	text := func(label string) api.Element { return api.Element{Role: api.RoleText, Label: label} }
	for name, c := range map[string]struct {
		secret   string
		source   api.Source
		elements []api.Element
		holds    []bool
	}{
		"in groups":         {"4111111122223333", api.FromTree, []api.Element{field("4111 1111 2222 3333"), field("4111")}, []bool{true, false}},
		"over three fields": {"a1b2c3", api.FromTree, []api.Element{field("x"), field("A1"), text("-"), field("B2"), field("C3")}, []bool{false, true, false, true, true}},
		"its start":         {"tok_8f3a91c2d7", api.FromTree, []api.Element{field("tok_8f3a", api.Focused)}, []bool{true}},
		"a user's name":     {"alice-2024!", api.FromTree, []api.Element{field("alice", api.Focused), text("alice")}, []bool{false, false}},
		"misread":           {"tok_8f3a91c2d7", api.FromOCR, []api.Element{text("$ echo t0k Bf3a9lc2d7"), text("$ echo token")}, []bool{true, false}},
	} {
		secrets := NewSecrets([]string{c.secret})
		assert.Equal(t, c.holds, secrets.holders(c.elements, c.source), name)
		for i, e := range secrets.hideElements(c.elements, c.source) {
			assert.Equal(t, c.holds[i], e.Label+e.Value == stars, name)
		}
	}
}

func TestASecretIsHiddenWhereATerminalsEscapesSplitIt(t *testing.T) {
	secrets := NewSecrets([]string{"7351"})
	for _, escape := range []string{"\x1b[m\x1b[K", "\x1b[01;31m", "\x1b(B", "\x1b]8;;file:///a\x1b\\", "\x1b]0;title\a"} {
		assert.Equal(t, "pin *** here", secrets.Hide("pin 73"+escape+"51 here"), "%q", escape)
	}
}
