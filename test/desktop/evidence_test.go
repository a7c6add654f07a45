package desktop_test

import (
	"encoding/json"
	"image"
	"image/jpeg"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/native"
	"tart-remote/pkg/api"
)

// failureRig runs commands in a folder of their own, with a secret in the variable TOKEN.
type failureRig struct {
	*testing.T
	vm  testkit.VM
	dir string
}

const (
	tokenCore = "9f8a7b6c5d"
	token     = `tok "` + tokenCore + `"`
)

func (r failureRig) run(args ...string) testkit.Result {
	cmd := r.vm.Command(args...)
	cmd.Dir, cmd.Env = r.dir, append(cmd.Env, "TOKEN="+token)
	return testkit.Run(r, cmd)
}

func (r failureRig) do(script string, flags ...string) testkit.Result {
	path := filepath.Join(r.TempDir(), "a.steps")
	require.NoError(r, os.WriteFile(path, []byte(script), 0o600))
	return r.run(append([]string{"do", path}, flags...)...)
}

// files has the content of each file by its base name, and checks that none holds the secret.
func (r failureRig) files() map[string]string {
	files := map[string]string{}
	require.NoError(r, filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[entry.Name()] = string(data)
		assert.NotContains(r, files[entry.Name()], tokenCore, path)
		return err
	}))
	return files
}

func (r failureRig) frameOf(field string) image.Rectangle {
	var listing api.Listing
	require.NoError(r, json.Unmarshal([]byte(r.vm.Run("elements", "--json", field).OK(r).Stdout), &listing))
	return listing.Elements[len(listing.Elements)-1].Frame.Image()
}

func isBlack(picture image.Image, area image.Rectangle) bool {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if r, g, b, _ := picture.At(x, y).RGBA(); r+g+b > 0 {
				return false
			}
		}
	}
	return true
}

func TestAFailureLeavesItsEvidence(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	form := desktop.OpenForm(apps.GTK3, "Shop")
	run := func(name string, test func(r failureRig)) {
		t.Run(name, func(t *testing.T) { test(failureRig{t, desktop.VM.In(t), t.TempDir()}) })
	}
	const missing = "click --text Ordr --timeout 0.1\n"

	run("with no flag, in the state folder", func(r failureRig) {
		result := r.do("get --text City\n"+missing).Exits(r, 5, "a.steps:2 (click", `button "Order"`)
		assert.Equal(r, "Paris\n", result.Stdout)
		assert.Empty(r, r.files())
		r.dir = filepath.Join(r.vm.State, "failures")
		assert.Contains(r, result.Stderr, "evidence is in "+r.dir)
		files := r.files()
		assert.Equal(r, image.Pt(native.Width, native.Height), testkit.PNG(r, files["failure.png"]).Bounds().Max)
		assert.Regexp(r, `(?s)window "Shop".*value="Paris".*"Item 30" offscreen`, files["failure-elements.txt"])
		assert.Contains(r, files["failure.log"], "supervisor.log")
	})

	run("beside JUnit, with the output, until a run passes", func(r failureRig) {
		r.vm.Feed(token, "guest", "cat >token").OK(r)
		r.do("guest cat token; echo broken >&2; exit 3\nfill --text Password --secret-env TOKEN", "--junit", "r.xml").Exits(r, 1, "exit code 3")
		files := r.files()
		assert.Contains(r, files, "r-failure.png")
		for _, part := range []string{"***", "broken", "exit code 3"} {
			assert.Contains(r, files["r.xml"], part)
		}
		r.do("key shift", "--junit", "r.xml").OK(r)
		assert.Len(r, r.files(), 1)
	})

	run("a set-up's secret is in none of a suite's results", func(r failureRig) {
		suite := r.TempDir()
		for name, text := range map[string]string{
			"_setup.steps": "fill --text Password --secret-env TOKEN",
			"a.steps":      "guest grep --color=always 7b token; false", // which splits the secret with escapes
		} {
			require.NoError(r, os.WriteFile(filepath.Join(suite, name), []byte(text), 0o600))
		}
		r.vm.Feed(token, "guest", "cat >token").OK(r)
		result := r.run("test", suite, "--setup", filepath.Join(suite, "_setup.steps"), "--report", "report", "--junit", "r.xml").Exits(r, 1)
		assert.Contains(r, result.Stdout, "  ***\n")
		assert.NotContains(r, result.Stdout+result.Stderr, tokenCore)
		assert.Contains(r, r.files()["r.xml"], "***")
	})

	run("an action with --screenshot", func(r failureRig) {
		click := strings.Fields(missing + "--screenshot")
		assert.Empty(r, r.run(append(click, "out.jpg")...).Exits(r, 5).Stdout)
		files := r.files()
		_, err := jpeg.Decode(strings.NewReader(files["out.jpg"]))
		require.NoError(r, err)
		assert.Contains(r, files["out-elements.txt"], `button "Order"`)
		testkit.PNG(r, r.run(append(click, "-")...).Exits(r, 5).Stdout)
		r.run("click", "9000", "9000", "--screenshot", "refused.png").Exits(r, 2)
		assert.Len(r, r.files(), 2)
	})

	run("a secret in a password field costs nothing", func(r failureRig) {
		script := "fill --text Password --secret-env TOKEN\ntype --secret-env TOKEN\nguest true\nclick --text Order\n" + missing
		assert.NotContains(r, r.do(script, "--report", "report", "--record").Exits(r, 5).Stderr, "warning")
		form.ExpectValue(r, "Password", token+token)
		files := r.files()
		for _, name := range []string{"failure.png", "failure.mp4", "failure-step-1.jpg", "failure-step-2.jpg", "failure-step-3.jpg", "failure-step-4.jpg"} {
			assert.NotEmpty(r, files[name], name)
			assert.Contains(r, files["index.html"], name)
		}
		assert.False(r, isBlack(testkit.PNG(r, files["failure.png"]), r.frameOf("Password")))
	})

	run("a secret that is first seen at the failure withholds every picture", func(r failureRig) {
		script := "key shift\nfill --text Password --secret-env TOKEN\nfill --text City " + shellescape.Quote(token) + "\n" + missing
		r.do(script, "--report", "report", "--junit", "r.xml").Exits(r, 5, "some steps have no picture")
		files := r.files()
		assert.True(r, isBlack(testkit.PNG(r, files["failure.png"]), r.frameOf("City")))
		assert.NotContains(r, files, "failure-step-1.jpg")
		r.vm.Run("fill", "--text", "City", "Paris").OK(r)
	})

	run("a secret in a plain field is blacked out, also behind a dialog", func(r failureRig) {
		field := r.frameOf("Customer")
		script := "fill --text Customer --secret-env TOKEN\nclick --text Order\nclick --text Reset\nwait --window 'Confirm reset'\n" +
			"expect --text Customer --window Shop --value x --timeout 0.1 --screenshot " + filepath.Join(r.dir, "out.png")
		result := r.do(script, "--report", "report", "--record").Exits(r, 5, `got "***"`, "no video", "some steps have no picture")
		assert.NotContains(r, result.Stderr, tokenCore)
		form.ExpectValue(r, "Customer", token)
		files := r.files()
		assert.True(r, isBlack(testkit.PNG(r, files["failure.png"]), field))
		assert.True(r, isBlack(testkit.PNG(r, files["out.png"]), field))
		assert.Contains(r, files, "failure-step-1.jpg")
		assert.NotContains(r, files, "failure-step-2.jpg")
		assert.NotContains(r, files, "failure.mp4")
		r.run("record", "stop", "left.mp4").Exits(r, 1)
		r.vm.Run("click", "--text", "Keep").OK(r)
		r.vm.Run("wait", "--gone", "Discard").OK(r)
	})

	run("a secret that an earlier run has left is in no picture", func(r failureRig) {
		field := r.frameOf("Customer")
		region := api.RectOf(field.Inset(-10)).String()
		r.run("screenshot", "--region", "0,0,"+strings.SplitN(region, ",", 3)[2], "other.png").OK(r)
		compare := []string{"expect", "--image", filepath.Join(r.dir, "other.png"), "--region", region, "--timeout", "0.1"}
		r.do("key shift\n"+strings.Join(compare, " ")+"\ntype --secret-env TOKEN", "--report", "report").Exits(r, 5)
		files := r.files()
		assert.Contains(r, files["failure-elements.txt"], `"Placed for ***"`)
		assert.NotContains(r, files, "failure-step-1.jpg")
		for _, name := range []string{"failure-actual.png", "failure-difference.png"} {
			assert.True(r, isBlack(testkit.PNG(r, files[name]), field.Sub(field.Inset(-10).Min)), name)
		}
		r.run(compare...).Exits(r, 5, filepath.Join(r.vm.State, "failures"), "failure-actual.png, failure-difference.png")
	})
}
