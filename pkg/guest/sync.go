package guest

import (
	"context"
	"time"
)

const syncLimit = 2 * time.Minute

// On macOS, sync only starts the writes. fsync_volume_np waits for those of the
// volume that file 3 is on: its flags are SYNC_VOLUME_FULLSYNC | SYNC_VOLUME_WAIT.
// Should that call fail, the writes get some seconds.
const syncScript = `sync || exit
[ "$(uname -s)" = Darwin ] || exit 0
[ "$(osascript -l JavaScript -e "$1" 3<"$HOME")" = 0 ] || sleep 3`

const awaitVolumeJS = `ObjC.bindFunction('fsync_volume_np', ['int', ['int', 'int']]); String($.fsync_volume_np(3, 3))`

// Sync returns once what the guest has written is on its disk.
func (c *Conn) Sync(ctx context.Context) error {
	_, err := c.Run(ctx, Script{Text: syncScript, Args: []string{awaitVolumeJS}, Timeout: syncLimit})
	return err
}
