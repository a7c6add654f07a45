package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend/orchard"
)

// registration is what makes the MCP server known to an agent.
type registration struct {
	Agent skillAgent `json:"agent"`
	How   string     `json:"how"`
	Text  string     `json:"text"`
}

// mcpServer is an entry of mcpServers in an agent's settings.
type mcpServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
	// passed is what the server needs of the agent's environment, which Codex and
	// Gemini CLI would withhold.
	passed []passedVariable
}

type passedVariable struct {
	name  string
	value api.Secret
}

// geminiWouldCut reports whether Gemini CLI would change the value if its registration
// named the variable: it expands the result again, and no spelling prevents that.
func (v passedVariable) geminiWouldCut() bool { return strings.Contains(string(v.value), "$") }

// geminiWithholds reports whether Gemini CLI takes the name for a secret's. It passes
// other variables on unasked.
func (v passedVariable) geminiWithholds() bool {
	return strings.Contains(v.name, "KEY") || strings.Contains(v.name, "PASSWORD") || strings.Contains(v.name, "TOKEN")
}

func (j skillsJob) server(s *session) (server mcpServer, err error) {
	server = mcpServer{Command: programName, Args: []string{"mcp"}, passed: []passedVariable{{name: "SSH_AUTH_SOCK"}}}
	if !j.project { // a project's settings are shared, and this path is not
		if server.Command, err = os.Executable(); err != nil {
			return server, err
		}
	}
	sshConfig := s.sshConfig
	if sshConfig != "" {
		sshConfig, err = api.LocalPath(sshConfig)
	}
	for _, flag := range [][]string{{"--host", s.hostName}, {"--ssh-config", sshConfig}, {"--owner", j.owner}} {
		if flag[1] != "" {
			server.Args = append(server.Args, flag...)
		}
	}
	if s.target.Password != "" {
		server.passed = append(server.passed, passedVariable{"TART_PASS", s.target.Password})
	}
	for _, name := range []string{orchard.HomeVariable, orchard.URLVariable, orchard.AccountVariable, orchard.TokenVariable} {
		if value := os.Getenv(name); value != "" && s.hostIsCluster() {
			server.passed = append(server.passed, passedVariable{name, api.Secret(value)})
		}
	}
	if s.keychainPassword != "" {
		server.passed = append(server.passed, passedVariable{"TART_KEYCHAIN_PW", s.keychainPassword})
	}
	if login := s.registryLogin; login.Password != "" {
		server.passed = append(server.passed, passedVariable{name: api.RegistryHostVariable},
			passedVariable{api.RegistryUserVariable, api.Secret(login.User)}, passedVariable{api.RegistryPasswordVariable, login.Password})
	}
	return server, err
}

func (j skillsJob) register(ctx context.Context, a skillAgent, server mcpServer) registration {
	switch a {
	case claudeCode:
		// It passes on its whole environment, and some versions write the values of an env block into the file.
		scope := map[bool]string{false: "user", true: "project"}[j.project]
		return registration{a, "For MCP tools in Claude Code, run:",
			shellescape.QuoteCommand([]string{"claude", "mcp", "add-json", "-s", scope, programName, compactJSON(server)})}
	case codex:
		var names []string
		for _, v := range server.passed {
			names = append(names, v.name)
		}
		return registration{a, "For MCP tools in Codex, add to " + filepath.Join(j.base(), ".codex/config.toml") + ":",
			fmt.Sprintf("[mcp_servers.%s]\ncommand = %s\nargs = %s\nenv_vars = %s",
				programName, compactJSON(server.Command), compactJSON(server.Args), compactJSON(names))}
	default:
		server.Env = map[string]string{}
		for _, v := range server.passed {
			if !v.geminiWouldCut() {
				server.Env[v.name] = "$" + v.name
			} else if v.geminiWithholds() {
				api.Warn(ctx, api.Errorf(api.Failed, "Gemini CLI cannot pass %s to the MCP server, because its value has a $", v.name).
					WithFix("use the skills there, or a password without $"))
			}
		}
		return registration{a, `For MCP tools in Gemini CLI, add to "mcpServers" in ` + filepath.Join(j.base(), ".gemini/settings.json") + ":",
			fmt.Sprintf("%q: %s", programName, compactJSON(server))}
	}
}

// compactJSON is valid TOML too, for a string or a list of them.
func compactJSON[T string | []string | mcpServer](value T) string {
	encoded, _ := json.Marshal(value) // these types cannot fail
	return string(encoded)
}
