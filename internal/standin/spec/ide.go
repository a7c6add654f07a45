package spec

const (
	// Quarantine is a file that stands for its folder's com.apple.quarantine attribute.
	Quarantine = "._com.apple.quarantine"
	// IDEHangs is a file in a guest with the number of IDE launches that are yet to hang.
	IDEHangs = "/tmp/ide-hangs"
)
