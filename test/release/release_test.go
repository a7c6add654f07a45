// Package release_test installs tart-remote outside the checkout, as its users do, and drives a VM with it.
package release_test

import (
	"debug/buildinfo"
	"debug/elf"
	"debug/macho"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/relay"
	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
	"tart-remote/pkg/builds"
)

// run runs a program in a folder, for as long as compiling on a cold cache takes.
func run(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	testkit.SkipIfShort(t, "a build for every platform")
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0"), &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%v: %s", argv, &stderr)
	return string(stdout)
}

func platformOf(t *testing.T, program string) string {
	t.Helper()
	info, err := buildinfo.ReadFile(program)
	require.NoError(t, err)
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	return settings["GOOS"] + "/" + settings["GOARCH"]
}

// callerOf runs a program through a symbolic link, with this machine's Go caches.
func callerOf(t *testing.T, mac *standin.Mac, program string) caller.Caller {
	t.Helper()
	c, _ := caller.OfMac(t, caller.SystemSSH, mac, relay.Network{})
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		c = c.With(name + "=" + strings.TrimSpace(run(t, c.Home, "go", "env", name)))
	}
	c = c.With("TART_OWNER=me", "TART_DRIVER=stock")
	c.Program = c.Path("on-path")
	require.NoError(t, os.Symlink(program, c.Program))
	return c
}

// claimAppleSilicon makes the stand-in ask for a real Mac's build. It cannot run that, but it shows which one is sent.
func claimAppleSilicon(t *testing.T, mac *standin.Mac) {
	t.Helper()
	mac.WriteFile("~/uname", "#!/bin/sh\necho Darwin arm64\n")
	mac.Run("chmod +x ~/uname; rm -rf ~/.tart-remote/builds; echo 'PATH=$HOME:$PATH' >~/.zshenv").OK(t)
}

// drive sets a fresh Mac up with a program, and types into a VM there in both ways.
func drive(t *testing.T, program string) {
	t.Helper()
	mac := standin.New(t, standin.Options{NoTartRemote: true, Cliclick: true})
	c := callerOf(t, mac, program)

	c.Run("install").OK(t)
	c.Run("vm-up").OK(t)
	c.Run("type", "linked, ").OK(t)
	mac.SSH("TART_VM=x TART_OWNER=me ~/bin/tart-remote type installed").OK(t)
	assert.Equal(t, "linked, installed", mac.Guest("x").Text())
	guests, err := filepath.Glob(mac.Path("~/bin/" + builds.Folder + "/*"))
	require.NoError(t, err)
	require.Len(t, guests, len(builds.Platforms())-1)
	for _, guest := range guests {
		assert.Equal(t, strings.Replace(filepath.Base(guest), "-", "/", 1), platformOf(t, guest))
	}

	claimAppleSilicon(t, mac)
	c.EndLinks()
	c.Run("ls").Exits(t, 1, "did not start")
	requireSignedWithUUID(t, mac.Path(mac.Run("print ~/.tart-remote/builds/*/tart-remote").OK(t).Line()))
}

func TestTheArchivesInstall(t *testing.T) {
	dist := t.TempDir()
	run(t, dist, filepath.Join(testkit.Root(t), "scripts/release"), "v1.2.3", ".")
	assert.Equal(t, 4, strings.Count(run(t, dist, "sha256sum", "--strict", "-c", "tart-remote-1.2.3-checksums.txt"), ": OK"))

	for _, platform := range builds.Platforms() {
		name := "tart-remote-1.2.3-" + string(platform.OS) + "-" + platform.Arch
		run(t, dist, "tar", "-xzf", name+".tar.gz")
		for _, other := range builds.Platforms() {
			program := builds.Name(other)
			if other == platform {
				program = "tart-remote"
			}
			assert.Equal(t, other.String(), platformOf(t, filepath.Join(dist, name, program)))
		}
	}
	requireSignedWithUUID(t, dist+"/tart-remote-1.2.3-darwin-arm64/tart-remote")

	own := dist + "/tart-remote-1.2.3-linux-" + runtime.GOARCH
	requireStatic(t, own+"/tart-remote")
	assert.Equal(t, "tart-remote 1.2.3\n", run(t, own, "./tart-remote", "--version"))
	assert.Contains(t, run(t, own, "cat", "man/tart-remote.1"), ".TH tart-remote 1")
	assert.Equal(t, "vm-up\n", run(t, own, "bash", "-c",
		`. completions/tart-remote.bash; COMP_WORDS=(tart-remote vm-u) COMP_CWORD=1; _tart_remote; echo "${COMPREPLY[@]}"`))
	run(t, own, "zsh", "-n", "completions/_tart-remote")

	drive(t, own+"/tart-remote")
}

func requireSignedWithUUID(t *testing.T, program string) {
	t.Helper()
	const uuid, codeSignature = 0x1b, 0x1d
	file, err := macho.Open(program)
	require.NoError(t, err)
	defer file.Close()
	var commands []uint32
	for _, load := range file.Loads {
		commands = append(commands, file.ByteOrder.Uint32(load.Raw()))
	}
	require.Equal(t, macho.CpuArm64, file.Cpu)
	require.Subset(t, commands, []uint32{uuid, codeSignature})
}

func requireStatic(t *testing.T, program string) {
	t.Helper()
	file, err := elf.Open(program)
	require.NoError(t, err)
	defer file.Close()
	require.Nil(t, file.Section(".interp"))
}

func TestAGitURLInstalls(t *testing.T) {
	// A repository of the files as they are now, committed or not.
	dir := t.TempDir()
	run(t, dir, "git", "init", "-q", "--bare", "origin.git")
	git := []string{"git", "--git-dir", dir + "/origin.git", "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@localhost"}
	run(t, testkit.Root(t), append(git, "add", "-A")...)
	run(t, testkit.Root(t), append(git, "commit", "-qm", "Test")...)

	run(t, dir, "git", "clone", "-q", "file://"+dir+"/origin.git", "clone")
	run(t, dir+"/clone", "go", "build", "-buildvcs=true", "-o", dir+"/tart-remote", "./cmd/tart-remote")

	drive(t, dir+"/tart-remote") // it compiles the other builds from the clone

	// After a change of branch, the clone no longer holds that program's source.
	run(t, dir+"/clone", "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "Other", "--allow-empty")
	require.NoError(t, os.RemoveAll(dir+"/clone/bin")) // what it compiled before is still right
	mac := standin.New(t, standin.Options{NoTartRemote: true})
	claimAppleSilicon(t, mac)
	c := callerOf(t, mac, dir+"/tart-remote")
	c.Run("ls").Exits(t, 1, "darwin/arm64", "other source", "scripts/install")
	assert.False(t, mac.Exists("~/.tart-remote/builds"))

	run(t, dir+"/clone", "scripts/install", "..")
	require.NoError(t, os.RemoveAll(dir+"/clone"))
	c.Run("ls").Exits(t, 1, "did not start")
	requireSignedWithUUID(t, mac.Path(mac.Run("print ~/.tart-remote/builds/*/tart-remote").OK(t).Line()))
}
