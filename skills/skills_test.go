package skills

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestTheSkillsKeepToTheAgentSkillsSpecification(t *testing.T) {
	files, err := fs.Glob(embedded, "*/SKILL.md")
	require.NoError(t, err)
	require.Len(t, files, 7)
	for _, file := range files {
		text, err := embedded.ReadFile(file)
		require.NoError(t, err)
		parts := strings.SplitN(string(text), "---\n", 3)
		require.True(t, len(parts) == 3 && parts[0] == "", "%s starts with front matter", file)

		var front struct{ Name, Description, License string }
		decoder := yaml.NewDecoder(strings.NewReader(parts[1]))
		decoder.KnownFields(true)
		require.NoError(t, decoder.Decode(&front), file)
		assert.Equal(t, path.Dir(file), front.Name)
		assert.Regexp(t, `^[a-z0-9]+(-[a-z0-9]+)*$`, front.Name)
		assert.LessOrEqual(t, len(front.Name), 64)
		assert.Contains(t, front.Description, "Use ", "%s says when to use it", file)
		assert.LessOrEqual(t, len(front.Description), 1024, file)
		assert.Less(t, strings.Count(parts[2], "\n"), 500, file)

		for _, other := range regexp.MustCompile("`(tart-(?:vm|remote)-[a-z]+)`").FindAllStringSubmatch(parts[2], -1) {
			assert.Contains(t, files, other[1]+"/SKILL.md", "%s refers to it", file)
		}
	}
}

func TestTheClaudeMarketplaceOffersThisRepositorysPlugin(t *testing.T) {
	var plugin struct {
		Name       string
		MCPServers map[string]struct{ Args []string }
	}
	var marketplace struct {
		Owner   struct{ Name string }
		Plugins []struct{ Name, Source string }
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, "../.claude-plugin/plugin.json")), &plugin))
	require.NoError(t, json.Unmarshal([]byte(read(t, "../.claude-plugin/marketplace.json")), &marketplace))
	assert.NotEmpty(t, marketplace.Owner.Name)
	assert.Equal(t, []struct{ Name, Source string }{{plugin.Name, "./"}}, marketplace.Plugins)
	assert.Equal(t, []string{"mcp"}, plugin.MCPServers["tart-remote"].Args)
}

func TestOnlyASkillThatTheUserLeftAloneIsReplaced(t *testing.T) {
	file := filepath.Join(t.TempDir(), "skill", "SKILL.md")
	step := func(text string, want Outcome, holds string) {
		t.Helper()
		outcome, err := install(file, []byte(text))
		require.NoError(t, err)
		assert.Equal(t, want, outcome)
		assert.Equal(t, holds, read(t, file))
	}
	put := func(text string) { require.NoError(t, os.WriteFile(file, []byte(text), 0o600)) }

	step("first\n", Written, "first\n")
	step("first\n", Unchanged, "first\n")
	put("first\r\n")
	step("second\n", Written, "second\n")
	put("mine\n")
	step("second\n", Kept, "mine\n")
	step("third\n", Kept, "mine\n")
	put("")
	step("third\n", Kept, "")

	put("second\n")
	require.NoError(t, os.Rename(file, file+".linked"))
	require.NoError(t, os.Symlink(file+".linked", file))
	step("third\n", Kept, "second\n")

	require.NoError(t, os.RemoveAll(filepath.Dir(file)))
	require.NoError(t, os.Mkdir(filepath.Dir(file), 0o700))
	put("another project's skill of the same name\n")
	step("third\n", Kept, "another project's skill of the same name\n")
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	return string(data)
}
