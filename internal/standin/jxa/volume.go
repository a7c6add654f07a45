package jxa

import (
	"syscall"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

const syncVolumeWait = 2

func init() { export(undescribed, map[string]any{"fsync_volume_np": syncVolume}) }

// syncVolume returns an errno.
func syncVolume(file, flags int) int {
	var info syscall.Stat_t
	if syscall.Fstat(file, &info) != nil {
		return int(syscall.EBADF)
	}
	if flags&syncVolumeWait != 0 {
		check(tool.AskLaunchd("Sync", spec.None{}))
	}
	return 0
}
