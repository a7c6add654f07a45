package ide

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/cache"
	"tart-remote/pkg/download"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/wait"
)

const (
	downloadLimit = 3 * time.Hour
	checksumLimit = 10 * time.Minute
	progressEvery = time.Second
	// curlWriteError is curl's exit code when the disk does not take the file.
	curlWriteError = 23
)

// curlScript reads the URL from stdin, since it may hold a secret. It saves to $1, and fails
// after $2 seconds of silence.
const curlScript = `exec curl --fail --silent --show-error --location --globoff --proto =http,https --proto-redir =http,https \
	--connect-timeout "$2" --speed-limit 1 --speed-time "$2" --output "$1" --config -`

// webAddress refuses a file URL, which names a file that the guest cannot see.
func webAddress(build cache.Build) (string, error) {
	address, err := download.ParseURL(build.URL)
	if err != nil {
		return "", err
	}
	if address.Scheme == "file" {
		return "", api.Errorf(api.Usage, "this VM has no shared cache, so its guest downloads the IDE, and cannot read %s", download.Redact(build.URL)).
			WithFix("set TART_IDE_URL to an http:// or https:// address that the guest can reach, or use an image with the IDE in /Applications")
	}
	return address.String(), nil
}

// fetch is one download by the guest's own curl.
type fetch struct {
	conn                *guest.Conn
	name, address, file string
}

// run downloads the file, and checks it against a SHA-256 unless that is empty.
func (f fetch) run(ctx context.Context, sum string) error {
	api.Logf(ctx, "the guest is downloading %s", download.Redact(f.address))
	if err := f.curl(ctx); err != nil || sum == "" {
		return err
	}
	output, err := f.conn.Run(ctx, guest.Script{Text: `shasum -a 256 <"$1"`, Args: []string{f.file}, Timeout: checksumLimit})
	if err != nil {
		return fmt.Errorf("cannot check the download of %s: %w", f.name, err)
	}
	if got, _, _ := strings.Cut(output.Text(), " "); got != sum {
		return api.Errorf(api.Failed, "the guest's download of %s is damaged: its SHA-256 is %s, but the published one is %s", f.name, got, sum).
			WithFix("run the command again; if it fails again, check the guest's proxy or the mirror")
	}
	return nil
}

func (f fetch) curl(ctx context.Context) error {
	defer f.showProgress(ctx)()
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(f.address)
	_, err := f.conn.Run(ctx, guest.Script{
		Text: curlScript, Args: []string{f.file, strconv.Itoa(int(download.DefaultStall.Seconds()))},
		Stdin: strings.NewReader(`url = "` + quoted + "\"\n"), Timeout: downloadLimit, KillOnDisconnect: true,
	})
	if err == nil {
		return nil
	}
	failure := api.Errorf(api.AsError(err).Kind, "the guest cannot download %s: %w", download.Redact(f.address), err)
	switch exit, ended := errors.AsType[*guest.ExitError](err); {
	case !ended:
		return failure
	case exit.Code == curlWriteError:
		return failure.WithFix("check that the guest's disk has room, with `tart-remote guest df -h`")
	default:
		return failure.WithFix("check the address and the guest's network, set TART_IDE_URL to a disk image that the guest can reach, " +
			"or use an image with the IDE in /Applications")
	}
}

// showProgress reports the file's size until it is stopped.
func (f fetch) showProgress(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		_ = wait.Poll(ctx, progressEvery, func() (bool, error) { // it ends only with ctx
			output, _ := f.conn.Run(ctx, guest.Script{Text: `stat -f %z "$1"`, Args: []string{f.file}})
			if size, err := strconv.ParseInt(output.Text(), 10, 64); err == nil {
				api.Progress(ctx, "downloading "+f.name, size, -1)
			}
			return false, nil
		})
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}
