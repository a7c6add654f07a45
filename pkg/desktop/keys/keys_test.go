package keys_test

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

func spell(strokes []api.Stroke) string {
	var words []string
	for _, s := range strokes {
		words = append(words, map[api.StrokeKind]string{
			api.KeyDown: "↓" + string(s.Key), api.KeyUp: "↑" + string(s.Key), api.KeyTap: string(s.Key),
			api.KeyText: "<" + s.Text + ">", api.KeyPause: s.Pause.String(),
		}[s.Kind])
	}
	return strings.Join(words, " ")
}

var readable = map[string]string{
	"cmd+shift+a":                   "↓cmd ↓shift a ↑shift ↑cmd",
	"Cmd+A":                         "↓cmd a ↑cmd",
	"CTRL-C":                        "↓ctrl c ↑ctrl",
	"cmd + shift + s":               "↓cmd ↓shift s ↑shift ↑cmd",
	"cmd+,":                         "↓cmd , ↑cmd",
	"cmd++ cmd+- cmd+:":             "↓cmd + ↑cmd ↓cmd - ↑cmd ↓cmd : ↑cmd",
	"A + - 1":                       "A + - 1",
	" Return\tENTER Escape\r\n":     "return return esc",
	"Page_Down Prior alt+page-up":   "page-down page-up ↓alt page-up ↑alt",
	"BackSpace Delete ArrowLeft F5": "backspace fwd-delete left f5",
	"Control_L+slash KP_Enter":      "↓ctrl / ↑ctrl num-enter",
	"super option+shift":            "↓cmd ↑cmd ↓alt ↓shift ↑shift ↑alt",
	"⌘S ⌘, ⌘- ⌘+":                   "↓cmd s ↑cmd ↓cmd , ↑cmd ↓cmd - ↑cmd ↓cmd + ↑cmd",
	"⌃⌥⇧⌘F5 ⌘+s ⌘-s":                "↓ctrl ↓alt ↓shift ↓cmd f5 ↑cmd ↑shift ↑alt ↑ctrl ↓cmd s ↑cmd ↓cmd s ↑cmd",
	"⌘⌫ ⎋ ⇧← kd:⌘⇧":                 "↓cmd backspace ↑cmd esc ↓shift left ↑shift ↓cmd ↓shift ↑shift ↑cmd",
	"é":                             "<é>",

	"kd:cmd,shift t:a ku:cmd,shift kp:return w:100": "↓cmd ↓shift a ↑cmd ↑shift return 100ms",
	"kp:delete kp:fwd-delete kp:enter kp:arrow-up":  "backspace fwd-delete num-enter up",
	"kd:cmd t:A":                      "↓cmd A ↑cmd",
	"kd:cmd cmd+tab shift+tab ku:cmd": "↓cmd tab ↓shift tab ↑shift ↑cmd",
	"ku:fn":                           "1ms",
	`t:it's t:a:b t:"a b\n" t:'c d'`:  "<it's> <a:b> <a b\n> <c d>",
}

func TestKeysAreReadInBothForms(t *testing.T) {
	for text, want := range readable {
		strokes, err := keys.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, spell(strokes), text)
	}
}

func TestBadKeysAreRefusedWithTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		" ":                               "no key",
		"a hello":                         `"hello" is not a key`,
		"cmd+":                            `"cmd+" is not a key`,
		"a+b":                             `"a+b" is not a key`,
		"kd:a":                            `"a" is not a modifier`,
		"kp:nope":                         `"nope" is not a key`,
		"w:0":                             "not a pause",
		"w:-5":                            "not a pause",
		"w:40000 w:40000":                 "over the limit of 1m",
		"kd:cmd t:é":                      "no key that can be pressed with cmd",
		"c:10,10":                         "action of the pointer",
		"t:a\x1b":                         "control character",
		"t:\xff":                          "UTF-8",
		strings.Repeat("a ", 10_001):      "over the limit of 10000",
		"t:" + strings.Repeat("a", 1<<20): "over the limit",
	} {
		_, err := keys.Parse(text)
		require.ErrorContains(t, err, cause)
		assert.True(t, api.Usage.Is(err))
	}
}

func TestChordsAreWrittenAsChords(t *testing.T) {
	for _, text := range []string{"cmd+shift+a return", "ctrl+, shift", "kd:cmd tab tab ku:cmd", `t:"a b" w:5`} {
		strokes, err := keys.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, text, keys.Format(strokes))
	}
}

func TestAnyValidStrokesAreReadBackAsWritten(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		var strokes []api.Stroke
		var held []api.Key
		toggle := func(modifier api.Key) {
			if i := slices.Index(held, modifier); i >= 0 {
				held, strokes = slices.Delete(held, i, i+1), append(strokes, api.Stroke{Kind: api.KeyUp, Key: modifier})
			} else {
				held, strokes = append(held, modifier), append(strokes, api.Stroke{Kind: api.KeyDown, Key: modifier})
			}
		}
		for _, kind := range rapid.SliceOfN(rapid.IntRange(0, 5), 1, 20).Draw(t, "kinds") {
			switch {
			case kind <= 1:
				toggle(rapid.SampledFrom(api.Modifiers()).Draw(t, "modifier"))
			case kind == 2:
				strokes = append(strokes, api.Stroke{Kind: api.KeyTap, Key: rapid.SampledFrom(api.NamedKeys()).Draw(t, "key")})
			case kind == 3 && len(held) == 0:
				strokes = append(strokes, api.Stroke{Kind: api.KeyText, Text: rapid.StringMatching(`[ "'\\\n\t:+aé日😀]{1,6}`).Draw(t, "text")})
			case kind == 4:
				strokes = append(strokes, api.Stroke{Kind: api.KeyTap, Key: api.Key(rapid.StringMatching(`[!-~]`).Draw(t, "character"))})
			default:
				strokes = append(strokes, api.Stroke{Kind: api.KeyPause, Pause: 7 * time.Millisecond})
			}
		}
		for len(held) > 0 {
			toggle(held[len(held)-1])
		}
		again, err := keys.Parse(keys.Format(strokes))
		require.NoError(t, err)
		require.Equal(t, strokes, again, keys.Format(strokes))
	})
}

func FuzzWhatIsReadIsBalancedAndCanBeWritten(f *testing.F) {
	for text := range readable {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		strokes, err := keys.Parse(text)
		if err != nil {
			require.True(t, api.Usage.Is(err), "%v", err)
			return
		}
		down := map[api.Key]int{}
		for _, stroke := range strokes {
			down[stroke.Key] += map[api.StrokeKind]int{api.KeyDown: 1, api.KeyUp: -1}[stroke.Kind]
		}
		for key, count := range down {
			require.Zero(t, count, key)
		}
		again, err := keys.Parse(keys.Format(strokes))
		require.NoError(t, err)
		require.Equal(t, strokes, again)
	})
}
