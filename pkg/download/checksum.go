package download

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
)

const maxChecksumFile = 1 << 20

// checksumLine is what sha256sum prints: the sum, then a name that may be starred.
var checksumLine = regexp.MustCompile(`(?m)^[ \t\x{FEFF}]*([0-9a-fA-F]{64})(?:[ \t]+\*?(.*?))?[ \t\r]*$`)

// Checksum reads the SHA-256 of the named file from a published checksum file.
// With no name, that file must hold one sum.
func Checksum(ctx context.Context, address, name string) (string, error) {
	text, err := Bytes(ctx, address, maxChecksumFile)
	if err != nil {
		return "", err
	}
	lines := checksumLine.FindAllStringSubmatch(string(text), -1)
	for _, line := range lines {
		if path.Base(line[2]) == name || len(lines) == 1 && (name == "" || line[2] == "") {
			return strings.ToLower(line[1]), nil
		}
	}
	if name == "" {
		return "", fmt.Errorf("%s does not contain exactly one SHA-256", Redact(address))
	}
	return "", fmt.Errorf("%s contains no SHA-256 for %s", Redact(address), name)
}
