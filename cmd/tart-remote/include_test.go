package main

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// inFolderWith enters a new folder that has these files. A text of "-> TARGET" makes a link.
func inFolderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(dir)
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		}
	}
	return dir
}

func typedBy(t *testing.T, words ...string) (texts []string) {
	t.Helper()
	host, _, err := runOnFakeHost(t, "", words...)
	require.NoError(t, err)
	for _, batch := range host.batches {
		for _, step := range batch.Steps {
			texts = append(texts, step.Type.Text)
		}
	}
	return texts
}

func loaderForTests(vars map[string]string) *scriptLoader {
	return &scriptLoader{forTests: true, secrets: secretVariables{}, reader: script.NewReader(vars)}
}

func TestWhichValueAnIncludedParamGets(t *testing.T) {
	inFolderWith(t, map[string]string{
		"lib/_login": "param WHO guest\ntype ${WHO}",
		"lib/_uses":  "type ${WHO}\ninclude _login",
		"plain":      "include lib/_login\nINCLUDE lib/_login 'WHO=b c'\ninclude lib/_login",
		"declares":   "param WHO ann\nparam WHICH uses\ninclude lib/_${WHICH}\ninclude lib/_login WHO=${WHO}=2\ntype ${WHO}",
	})
	assert.Equal(t, []string{"guest", "b c", "guest"}, typedBy(t, "do", "plain"))
	assert.Equal(t, []string{"v", "b c", "v"}, typedBy(t, "do", "plain", "--var", "WHO=v"))
	assert.Equal(t, []string{"ann", "ann", "ann=2", "ann"}, typedBy(t, "do", "declares"))
	assert.Equal(t, []string{"v", "v", "v=2", "v"}, typedBy(t, "do", "declares", "--var", "WHO=v"))

	_, _, err := runOnFakeHost(t, "include lib/_login WHO=a", "do", "--var", "WHO=v")
	require.ErrorContains(t, err, "--var WHO has no effect")
}

func TestAnIncludeIsFoundBesideTheRealFileInAnyEncoding(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("type 日本\r\n")
	require.NoError(t, err)
	inFolderWith(t, map[string]string{
		"suite/test": "include _link", "suite/_link": "-> ../shared/first",
		"shared/first": "\ufeffinclude 'the second'\r\ninclude empty\r\ntype ü\r\n", "shared/the second": utf16, "shared/empty": "",
	})
	assert.Equal(t, []string{"日本", "ü"}, typedBy(t, "do", "suite/test"))
}

func TestAnErrorNamesItsFileAndEachInclude(t *testing.T) {
	dir := inFolderWith(t, map[string]string{
		"s/bad": "\nclik", "s/open": "key a\ntype it's", "s/fails": "param T never\nwait --text ${T}", "s/deep": "\n\ninclude bad",
		"s/a": "include b", "s/b": "include link", "s/link": "-> a", "s/own": "param OWN x", "s/wraps": "include own", "s/late": "type ${WHO}\nparam WHO b",
		"s/far": "-> ../other/far", "other/far": "include bad", "other/bad": "clik",
	})
	require.NoError(t, syscall.Mkfifo("s/pipe", 0o600))
	for line, want := range map[string]string{
		"include deep":                 `s/bad:2, included from s/deep:3, included from s/test:2: there is no command "clik"`,
		"include open":                 "s/open:2, included from s/test:2: a quote is not closed",
		"include fails":                "s/fails:2, included from s/test:2 (wait --text never): <never> came",
		"include far":                  dir + "/other/bad:1, included from s/far:1,",
		"include a":                    "s/b:1, included from s/a:1, included from s/test:2: the includes form a cycle: s/a -> s/b -> s/link",
		"include ../s/test":            "s/test:2: the includes form a cycle: s/test -> s/test",
		"include missing":              "s/test:2: cannot include s/missing: no such file",
		"include .":                    "s/test:2: cannot include s: it is not a regular file",
		"include pipe":                 "s/test:2: cannot include s/pipe: it is not a regular file",
		"include":                      "s/test:2: include needs FILE",
		"include own more":             `s/test:2: "more" is not NAME=VALUE`,
		"include own ${WHO}=a":         `s/test:2: "${WHO}" is not a name`,
		"include own ONW=a":            "s/test:2: s/own has no `param ONW`",
		"include own OWN=a OWN=b":      "s/test:2: OWN is given twice",
		"include late":                 "s/late:1, included from s/test:2: ${WHO} is used before its param, at s/late:2",
		"include wraps\nexec ${OWN}":   "s/test:3: ${OWN} is a param of s/own",
		"include own\nguest ls ${OWN}": "s/test:3: ${OWN} is a param of s/own, and is not visible outside it",
	} {
		require.NoError(t, os.WriteFile("s/test", []byte("param WHO a\n"+line), 0o600))
		_, _, err := runOnFakeHost(t, "", "do", "s/test")
		require.Error(t, err, line)
		assert.True(t, strings.HasPrefix(err.Error(), want), err.Error())
		assert.Equal(t, 2+strings.Count(line, "\n"), api.AsError(err).Step, line)
		assert.Equal(t, line != "include fails", api.Usage.Is(err), line)
	}
}

func TestTheLimitsHoldForTheWholeScript(t *testing.T) {
	files := map[string]string{
		"twice40": "", "deep200": "", "comment": "# " + strings.Repeat("a", 1<<20),
		"words": "exec" + strings.Repeat(" a", script.MaxWords-1),
	}
	doubling := []string{"param P0 aaaaaaaa"}
	for i := range 40 {
		files[fmt.Sprint("twice", i)] = strings.Repeat(fmt.Sprintf("include twice%d\n", i+1), 2)
		doubling = append(doubling, fmt.Sprintf("param P%d ${P%d}${P%[2]d}", i+1, i))
	}
	for i := range 200 {
		files[fmt.Sprint("deep", i)] = fmt.Sprint("include deep", i+1)
	}
	inFolderWith(t, files)
	for text, limit := range map[string]string{
		"include twice0":                        "10000 commands",
		"include deep0":                         "100 deep",
		strings.Join(doubling, "\n"):            "16777216 bytes",
		strings.Repeat("include comment\n", 17): "16777216 bytes",
		"include words":                         "1000000 words",
	} {
		_, _, err := runOnFakeHost(t, text, "do")
		require.ErrorContains(t, err, "over the limit of "+limit)
	}
}

// copyingHost has a guest that notes the files and scripts that it gets, and has any file.
type copyingHost struct {
	api.Host
	copyingVM
}

type copyingVM struct {
	fakeVM
	received []string
}

func (h *copyingHost) Machine(api.Target) api.Machine { return &h.copyingVM }

func (v *copyingVM) Push(_ context.Context, _ string, archive io.Reader) error {
	entries := tar.NewReader(archive)
	header, err := entries.Next()
	if err != nil {
		return err
	}
	text, err := io.ReadAll(entries)
	v.received = append(v.received, header.Name+": "+string(text))
	return err
}

func (v *copyingVM) Pull(_ context.Context, name string, archive io.Writer) error {
	entries := tar.NewWriter(archive)
	if err := entries.WriteHeader(&tar.Header{Name: name, Mode: 0o600}); err != nil {
		return err
	}
	return entries.Close()
}

func (v *copyingVM) Provision(_ context.Context, req api.ProvisionRequest) error {
	v.received = append(v.received, string(req.Script))
	return nil
}

func (v *copyingVM) StopRecording(_ context.Context, out api.VideoOutput) error { return out.Commit() }

func TestAPathIsRelativeToItsFileExceptAtTheTopOfDo(t *testing.T) {
	const lines = "screenshot a.png\nkey a --screenshot b.png\npush data x\nprovision --provision data\nprovision\npull log new/\n"
	home := inFolderWith(t, map[string]string{
		"data": "working", "s/data": "s", "s/lib/data": "lib", "of-the-variable": "variable",
		"s/test": lines + "key a --screenshot last.png\ninclude lib/_part", "s/lib/_part": lines, "s/video": "include lib/_video", "s/lib/_video": "record stop v.mp4",
	})
	t.Setenv("TART_PROVISION", "of-the-variable")
	play := func(forTests bool, name string) []string {
		host, loader := &copyingHost{}, loaderForTests(nil)
		loader.forTests = forTests
		s := &session{streams: streams{out: io.Discard, err: io.Discard}, globals: globals{stateDir: "state"}, host: func() api.Host { return host }}
		commands, err := loader.load(t.Context(), s, name)
		require.NoError(t, err)
		require.Nil(t, playScript(t.Context(), s, commands, playOptions{evidencePrefix: filepath.Join(home, "failure")}).Failure)
		return host.received
	}
	assertWritten := func(dirs ...string) {
		for _, dir := range dirs {
			for _, name := range []string{"a.png", "b.png", "new/log"} {
				require.NoError(t, os.Remove(filepath.Join(dir, name)))
			}
		}
	}
	t.Setenv("SSH_CONNECTION", "")
	assert.Equal(t, []string{"data: working", "working", "variable", "data: lib", "lib", "variable"}, play(false, "s/test"))
	assertWritten(".", "s/lib")

	t.Setenv("HOME", home) // as under `ssh HOST tart-remote test s`
	t.Setenv("SSH_CONNECTION", "set")
	t.Setenv("SSH_TTY", "")
	assert.Equal(t, []string{"data: s", "s", "variable", "data: lib", "lib", "variable"}, play(true, "s/test"))
	assertWritten("s", "s/lib")
	play(false, "s/video")
	assert.FileExists(t, "s/lib/v.mp4")
}

func TestATestIsCheckedMoreStrictly(t *testing.T) {
	inFolderWith(t, map[string]string{"here": "", "s/data": ""})
	load := func(text string) error {
		require.NoError(t, os.WriteFile("s/test", []byte(text), 0o600))
		_, err := loaderForTests(nil).load(t.Context(), &session{}, "s/test")
		return err
	}
	for line, cause := range map[string]string{
		"type '${x}'": "not declared", "type": "nothing in a test reads stdin", "guest": "guest with no command",
		"push here x": "s/here: no such file", "provision --provision here": "s/here: no such file",
		"push later x\npull x later": "no such file", "push shot x": "no such file",
		"ls": "ls cannot be run from a test", "doctor": "from a test", "vm-create": "from a test", "vm-gc": "from a test",
		"snapshot list": "--setup", "trace start": "--report", "record START": "--record", "record stop a.mp4": "--record",
		"click @e14": "means nothing in a test", "do x": "from a script", "test x": "from a script", "with true": "from a script",
	} {
		err := load("screenshot shots/a.png\n" + line)
		require.ErrorContains(t, err, "s/test:2: ", line)
		assert.Contains(t, err.Error()+fixOf(t, err), cause, line)
		assert.True(t, api.Usage.Is(err), line)
	}
	require.ErrorContains(t, load("param A b"), "s/test has no commands")
	for _, text := range []string{
		"push data x", "pull x got\npush got x\npush got/inside x", "key a --screenshot shots/a.png\npush shots/ x",
		"record 1 v.mp4\npush v.mp4 x", "vm-down\nvm-up", "guest echo ${HOME}",
	} {
		assert.NoError(t, load(text), text)
	}
}

func TestAnIncludedFileIsReadOnceForAllTests(t *testing.T) {
	inFolderWith(t, map[string]string{"_shared": "param WHO\ntype ${WHO}", "a": "include _shared WHO=a", "b": "include _shared"})
	loader := loaderForTests(map[string]string{"WHO": "b"})
	for _, name := range []string{"a", "b"} {
		commands, err := loader.load(t.Context(), &session{}, name)
		require.NoError(t, err)
		assert.Equal(t, "type "+name, commands[0].summary)
		require.NoError(t, os.WriteFile("_shared", []byte("nonsense"), 0o600))
	}
	assert.NoError(t, loader.checkVarsWereUsed())
}

func BenchmarkLoading200Tests(b *testing.B) {
	b.Chdir(b.TempDir())
	require.NoError(b, os.WriteFile("_shared", []byte("param WHO ann\n"+strings.Repeat("fill --text Name ${WHO}\n", 10)), 0o600))
	require.NoError(b, os.WriteFile("test", []byte("include _shared\n"+strings.Repeat("expect --text Saved\n", 10)), 0o600))
	for b.Loop() {
		loader := loaderForTests(nil)
		for range 200 {
			_, err := loader.load(b.Context(), &session{}, "test")
			require.NoError(b, err)
		}
	}
}
