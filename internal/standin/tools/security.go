package tools

import (
	"bufio"
	"fmt"
	"os"
	"path"
	"strings"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

func init() { tool.Register("/usr/bin/security", tool.Host, security) }

const maxSecurityLine = 4096

// security -i exits with its last line's result, even if that line is blank, and does not run a
// line that lacks its newline.
func security(args []string) error {
	flags, command, err := tool.Getopt(args, "iv")
	if err != nil || !flags.Has('i') {
		return securityCommand(command)
	}
	code := 0
	for input := bufio.NewReader(os.Stdin); ; {
		line, err := input.ReadString('\n')
		if err != nil {
			return tool.Exit(code, "")
		}
		words := splitSecurityLine(line[:min(len(line), maxSecurityLine)-1])
		if code = 0; len(words) == 0 {
			continue
		}
		if flags.Has('v') {
			fmt.Fprintf(os.Stderr, "%s %q\n", words[0], words[1:])
		}
		code = tool.Report(securityCommand(words))
	}
}

// splitSecurityLine splits at white space. A quote opens only at the start of a word and ends it,
// and a backslash protects the next character everywhere.
func splitSecurityLine(line string) []string {
	var words []string
	for {
		if line = strings.TrimLeft(line, " \t\r"); line == "" {
			return words
		}
		ends := " \t\r"
		if line[0] == '"' || line[0] == '\'' {
			ends, line = line[:1], line[1:]
		}
		var word []byte
		for ; line != "" && !strings.Contains(ends, line[:1]); line = line[1:] {
			if line[0] == '\\' && len(line) > 1 {
				line = line[1:]
			}
			word = append(word, line[0])
		}
		words, line = append(words, string(word)), line[min(1, len(line)):]
	}
}

func securityCommand(words []string) error {
	if len(words) == 0 {
		return tool.Unmodelled("these options")
	}
	flags, keychains, err := tool.Getopt(words[1:], "p:")
	if err != nil || len(keychains) > 1 {
		return tool.Exit(2, "Usage: %s [-p password] [keychain]", words[0])
	}
	const file = spec.HostHome + "/Library/Keychains/login.keychain-db"
	if len(keychains) == 1 && strings.TrimSuffix(path.Base(keychains[0]), "-db") != "login.keychain" {
		return tool.Exit(50, "security: SecKeychainUnlock %s: The specified keychain could not be found.", keychains[0])
	}
	switch {
	case words[0] == "unlock-keychain" && flags['p'] != spec.KeychainPassword:
		return tool.Exit(51, "security: SecKeychainUnlock %s: The user name or passphrase you entered is not correct.", file)
	case words[0] == "unlock-keychain" && os.WriteFile(tool.UnlockMark(), nil, 0o644) == nil:
		return nil
	case words[0] == "unlock-keychain", words[0] == "show-keychain-info" && tool.KeychainLocked():
		return tool.Exit(36, "security: SecKeychainCopySettings %s: User interaction is not allowed.", file)
	case words[0] == "show-keychain-info":
		return tool.Exit(0, "Keychain \"%s\" no-timeout", file)
	}
	return tool.Unmodelled("the command %s", words[0])
}
