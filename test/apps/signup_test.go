package apps_test

import (
	"os/exec"
	"runtime"
	"strconv"
	"testing"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
)

// TEST_RUNS sets how often the script runs in each browser. TEST_BUSY=1 keeps every processor busy.
func TestAScriptSignsUpByNames(t *testing.T) {
	var runs []appCase[*apps.Tab]
	for n := range testkit.Setting(t, "TEST_RUNS", 1) {
		runs = append(runs, appCase[*apps.Tab]{"run-" + strconv.Itoa(n+1), signUp})
	}
	inParallel(t, apps.Browsers(), func(t *testing.T, browser apps.Browser) {
		for range testkit.Setting(t, "TEST_BUSY", 0) * runtime.NumCPU() {
			// It ends with the test's process, even if that is killed.
			testkit.Start(t, exec.Command("sh", "-c", "while kill -0 $PPID; do :; done"))
		}
		runCases(t, func(d apps.Desktop) *apps.Tab { return d.OpenBrowser(browser) }, runs)
	})
}

func signUp(u user, tab *apps.Tab) {
	const password = `p4$$ "word"`
	u.WriteFile("my pictures/avatar.txt", "a picture")
	u.WriteFile("my pictures/avatar.txt.old", "another picture")
	tab.Show(u.t, readFile(u.t, "testdata/signup.html"))
	script := u.VM.Command("do", "testdata/signup.txt")
	script.Env = append(script.Env, "SIGNUP_PASSWORD="+password)

	tab.Navigates(u.t, func() { testkit.Run(u.t, script).OK(u.t) })

	tab.Events.Expect(u.t, "delete Bob", "submit", "name=Zoë O'Neil", "email=zoe@example.com", "pw="+password,
		"search=SPRING-20", "city=São Paulo", "country=Niger", "terms=on", "plan=pro",
		"bio=First line\r\nSecond line", "avatar=avatar.txt:a picture")
}
